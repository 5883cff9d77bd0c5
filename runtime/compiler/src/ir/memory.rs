//! Buffers, and the ways from a loop's captures to host memory.

use super::{Atom, Binary, BufferId, Op, PathId};
use crate::scalar::{Constant, Scalar};
use crate::syntax::CaptureId;
use crate::types::{Accessor, Type};
use std::sync::Arc;

/// An array of plain data.
#[derive(Clone, Debug)]
pub struct Buffer {
    /// In the user's words: `self.u`.
    pub name: String,
    pub storage: Storage,
    pub element: Type,
    /// The type of every scalar in an element, if they agree. Addresses then count in scalars of
    /// that type, and otherwise in bytes.
    pub uniform: Option<Scalar>,
}

impl Buffer {
    /// Whether each iteration has its own.
    pub fn is_private(&self) -> bool {
        matches!(self.storage, Storage::Private { .. })
    }

    /// Whether it is the program's own memory: a slice, or inline data.
    pub fn is_captured(&self) -> bool {
        matches!(self.storage, Storage::Slice(_) | Storage::Inline { .. })
    }

    /// Its bytes, unless only a launch knows them.
    pub fn fixed_bytes(&self) -> Option<usize> {
        match &self.storage {
            Storage::Inline { bytes, .. }
            | Storage::Private { bytes }
            | Storage::Local { bytes } => Some(*bytes),
            Storage::Table(bytes) => Some(bytes.len()),
            Storage::Slice(_) | Storage::Scratch => None,
        }
    }

    /// The bytes in one step of an address.
    pub fn unit(&self) -> usize {
        self.uniform.map_or(1, Scalar::size)
    }
}

#[derive(Clone, Debug)]
pub enum Storage {
    /// The slice at the end of a path, or the span of a grid.
    Slice(PathId),
    /// The plain data at the end of a path: a scalar, a struct, a fixed array.
    Inline { path: PathId, bytes: usize },
    /// A constant.
    Table(Arc<[u8]>),
    /// One for each run of its `Allocate`.
    Private { bytes: usize },
    /// In a kernel: one for each work-group.
    Local { bytes: usize },
    /// In a kernel: device memory that lasts for the launch.
    Scratch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub buffer: BufferId,
    /// A `u64`, in the buffer's units. In a kernel it may be of any integer type, and with several
    /// lanes it gathers or scatters.
    pub index: Atom,
    /// In a kernel: this access of several lanes is aligned to its whole size.
    pub aligned: bool,
    /// In a CPU's kernel: later accesses go on through the buffer, so it should be fetched ahead.
    pub streams: bool,
    /// In a CPU's kernel: the driver must not merge this load of a scalar with others.
    pub alone: bool,
}

impl Address {
    pub fn new(buffer: BufferId, index: impl Into<Atom>) -> Address {
        Address { buffer, index: index.into(), aligned: false, streams: false, alone: false }
    }
}

/// A place on the host. A path that leads through `None` holds zeros and empty slices.
#[derive(Clone, Debug)]
pub struct Path {
    /// It comes earlier in the table. Only a capture of the offloaded loop has none.
    pub parent: Option<PathId>,
    pub step: Step,
}

#[derive(Clone, Debug)]
pub enum Step {
    /// A capture of the loop, or of the closure at the parent.
    Capture(CaptureId),
    /// The target of a pointer, the elements of a grid, or the payload of an `Option`.
    Follow(Accessor),
    /// A field of an opaque struct, and its name.
    Project(Accessor, String),
    /// A field or an element at a known byte offset, and its name or index.
    Offset(usize, String),
    /// The element of a list at an index that the host works out, or nothing if that is too large.
    Element { index: Term, stride: usize },
    /// Every element of a list, followed if `padded` by absent ones, up to the longest list's
    /// length. Only a [`crate::premise::Column`] gathers what lies beyond.
    Each { stride: usize, padded: bool },
}

/// An integer that the host can work out from a launch's places alone.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    Constant(Constant),
    Input(Input, Scalar),
    Binary(Binary, Box<[Term; 2]>),
    Cast(Scalar, Box<Term>),
}

impl Term {
    pub fn evaluate(&self, read: &dyn Fn(Input, Scalar) -> Constant) -> Constant {
        let (op, ty) = match self {
            Term::Constant(constant) => return *constant,
            Term::Input(input, ty) => return read(*input, *ty),
            Term::Binary(op, operands) => {
                let [a, b] = operands.each_ref().map(|operand| operand.evaluate(read));
                (Op::Binary(*op, a.into(), b.into()), a.ty())
            }
            Term::Cast(ty, operand) => (Op::Cast(operand.evaluate(read).into()), *ty),
        };
        crate::interpret::evaluate(&op, ty, Atom::constant).expect("the operands are constants")
    }
}

/// Something that the host reads at each launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    /// The scalar at this byte offset from the end of a path, of the variable's type.
    Scalar(PathId, usize),
    /// The elements in a slice, or in the span of a grid.
    Len(PathId),
    /// Whether a path leads through no `None`.
    Exists(PathId),
    /// The length of one axis of the grid whose elements the path leads to.
    Extent(PathId, usize),
    /// The step along one axis, in elements, as an `i64`.
    Stride(PathId, usize),
    /// Where in the span the element at index zero lies.
    First(PathId),
    /// A bound or an offset of one slab, which the runtime sets. It is read from no place.
    Slab,
}

impl Input {
    /// The place that it is read from.
    #[inline]
    pub fn path(self) -> Option<PathId> {
        use Input::*;
        match self {
            Scalar(path, _) | Extent(path, _) | Stride(path, _) => Some(path),
            Len(path) | Exists(path) | First(path) => Some(path),
            Slab => None,
        }
    }
}
