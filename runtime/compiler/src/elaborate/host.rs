//! What the captures lead to: paths, the inputs that the host reads, and buffers.

use super::value::{Closure, Host, Memory, Place, Value};
use super::{Captures, Elaborator, Flow, Unit};
use crate::Table;
use crate::facts::Captured;
use crate::ir::{Atom, Buffer, BufferId, Input, Origin, Path, PathId, Step, Storage, Term, Var};
use crate::scalar::Scalar;
use crate::syntax::{CaptureId, CaptureKind, UnitKind};
use crate::types::{Accessor, Type};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

/// Makes sure that one place on the host has one path, and so one buffer.
#[derive(Default)]
pub struct Registry {
    paths: HashMap<(Option<PathId>, Key), PathId>,
    trails: Table<PathId, Trail>,
    pub inputs: Vec<(Var, Input)>,
    known: HashMap<Input, Var>,
    buffers: HashMap<PathId, BufferId>,
    closures: HashMap<PathId, Rc<Closure>>,
    /// Places that the loop copies as a whole, though it goes on to read the original.
    copied: HashSet<PathId>,
    pub sections: HashMap<BufferId, Vec<Section>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Capture(CaptureId),
    Follow,
    Part(String),
    Element(Term),
    Each,
}

pub(super) struct Trail {
    pub name: String,
    /// The place whose own bytes hold this one.
    pub within: Option<PathId>,
}

/// The elements of a buffer that a clause allows.
#[derive(Clone)]
pub struct Section {
    pub clause: String,
    pub start: Atom,
    pub end: Atom,
    /// The same limits as addresses.
    pub addresses: (Atom, Atom),
}

/// A buffer of `element`s.
pub fn buffer_of(name: String, storage: Storage, element: &Type) -> Buffer {
    fn scalars(ty: &Type, found: &mut HashSet<Scalar>) {
        match ty {
            Type::Array { element, .. } => scalars(element, found),
            Type::Struct(layout) => {
                layout.fields.iter().for_each(|field| scalars(&field.ty, found))
            }
            _ => ty.each_scalar(0, &mut |_, scalar| {
                found.insert(scalar);
            }),
        }
    }
    fn aligned(ty: &Type, unit: usize) -> bool {
        match ty {
            Type::Array { element, .. } => aligned(element, unit),
            Type::Struct(layout) => {
                layout.size % unit == 0
                    && layout.fields.iter().all(|f| f.offset % unit == 0 && aligned(&f.ty, unit))
            }
            _ => true,
        }
    }
    let mut found = HashSet::new();
    scalars(element, &mut found);
    let only = found.iter().next().copied().filter(|_| found.len() == 1);
    let uniform = only.filter(|scalar| aligned(element, scalar.size()));
    Buffer { name, storage, element: element.clone(), uniform }
}

impl Elaborator<'_> {
    pub(super) fn path(
        &mut self,
        parent: Option<PathId>,
        key: Key,
        step: Step,
        trail: Trail,
    ) -> PathId {
        *self.host.paths.entry((parent, key)).or_insert_with(|| {
            self.host.trails.push(trail);
            self.ir.symbols().paths.push(Path { parent, step })
        })
    }

    pub(super) fn name_of(&self, path: PathId) -> String {
        self.host.trails[path].name.clone()
    }

    /// Whether the loop has come to a field of this name, by way of the struct that holds it.
    pub(super) fn reaches_field(&self, name: &str) -> bool {
        self.host.trails.values().any(|trail| trail.within.is_some() && trail.name == name)
    }

    pub(super) fn capture(&mut self, id: CaptureId) -> Flow<Place> {
        let Unit { described, captures, .. } = self.frame.unit.clone();
        let (Some(capture), Some(captured)) =
            (described.unit.captures.get(id), described.captures.get(id))
        else {
            return self.ir.unsupported("this variable");
        };
        let parent = match (captures, captured) {
            (Captures::Listed(parent), _) => parent,
            (Captures::Carried(closure), Captured::Place(ty)) => {
                return Ok(Place::Host(Host { ty: ty.clone(), ..closure }));
            }
            _ => return self.ir.unsupported("this closure"),
        };
        let trail = Trail { name: capture.name.clone(), within: None };
        let path = self.path(parent, Key::Capture(id), Step::Capture(id), trail);
        match captured {
            Captured::Place(ty) => {
                if let CaptureKind::Copy = capture.kind {
                    self.host.copied.insert(path);
                }
                Ok(Place::Host(Host { path, ty: ty.clone(), row: None }))
            }
            Captured::Closure(described) => {
                let UnitKind::Closure(syntax) = &described.unit.kind else {
                    return self.ir.unsupported(format_args!("`{}`", capture.name));
                };
                let closure = self.host.closures.entry(path).or_insert_with(|| {
                    let (id, described) = (self.ir.unit(described), Rc::new((**described).clone()));
                    let unit = Unit {
                        id,
                        described,
                        captures: Captures::Listed(Some(path)),
                        is_foreign: false,
                    };
                    Rc::new(Closure { unit, syntax: syntax.clone(), locals: HashMap::new() })
                });
                Ok(Place::Value(Value::Closure(closure.clone())))
            }
        }
    }

    /// The target of a pointer, or the elements of a grid.
    pub(super) fn follow(&mut self, from: &Host, follow: &Accessor, ty: &Type) -> Host {
        let trail = Trail { name: self.name_of(from.path), within: None };
        let path = self.path(Some(from.path), Key::Follow, Step::Follow(follow.clone()), trail);
        Host { path, ty: ty.clone(), row: from.row }
    }

    /// The payload of a choice that is not plain data.
    pub(super) fn host_payload(
        &mut self,
        from: &Host,
        variant: &str,
        follow: &Accessor,
        ty: &Type,
    ) -> Host {
        let trail = Trail { name: self.name_of(from.path), within: Some(from.path) };
        let (key, step) = (Key::Part(variant.to_owned()), Step::Follow(follow.clone()));
        Host { path: self.path(Some(from.path), key, step, trail), ty: ty.clone(), row: from.row }
    }

    pub(super) fn host_part(
        &mut self,
        whole: &Host,
        offset: usize,
        name: &str,
        ty: &Type,
    ) -> Place {
        self.step_into(whole, name, ty, Step::Offset(offset, name.to_owned()))
    }

    pub(super) fn host_field(
        &mut self,
        whole: &Host,
        name: &str,
        ty: &Type,
        to: &Accessor,
    ) -> Place {
        self.step_into(whole, name, ty, Step::Project(to.clone(), name.to_owned()))
    }

    fn step_into(&mut self, whole: &Host, part: &str, ty: &Type, step: Step) -> Place {
        let name = match whole.ty {
            Type::Array { .. } => format!("{}[{part}]", self.name_of(whole.path)),
            _ => format!("{}.{part}", self.name_of(whole.path)),
        };
        let trail = Trail { name, within: Some(whole.path) };
        let path = self.path(Some(whole.path), Key::Part(part.to_owned()), step, trail);
        Place::Host(Host { path, ty: ty.clone(), row: whole.row })
    }

    pub(super) fn input(&mut self, input: Input, ty: Scalar) -> Atom {
        let var = *self.host.known.entry(input).or_insert_with(|| {
            let var = self.ir.symbols().var(ty);
            let of = |path: PathId| &self.host.trails[path].name;
            let name = match input {
                Input::Scalar(path, 0) => of(path).clone(),
                Input::Scalar(path, _) => format!("{}[..]", of(path)),
                Input::Len(path) => format!("{}.len()", of(path)),
                Input::Exists(path) => format!("{}.is_some()", of(path)),
                Input::Extent(path, axis) => format!("{}.shape()[{axis}]", of(path)),
                Input::Stride(path, axis) => format!("{}.strides()[{axis}]", of(path)),
                Input::First(path) => format!("{}.first", of(path)),
                Input::Slab => unreachable!("only the runtime cuts slabs"),
            };
            self.ir.name(var.into(), &name);
            self.host.inputs.push((var, input));
            var
        });
        var.into()
    }

    /// The start of the buffer that is a slice, a fixed array or a scalar on the host.
    ///
    /// A struct is never one: each of its fields is a buffer apart, so that no two overlap.
    pub(super) fn buffer(&mut self, host: &Host) -> Flow<Memory> {
        let Host { path, ref ty, row } = *host;
        let element = match ty {
            Type::Slice(element) | Type::Array { element, .. } => element,
            _ => ty,
        };
        let name = self.name_of(path);
        if element.plain_size().is_none() {
            return self.ir.refuse(format!(
                "`{name}` holds something other than plain data; use one flat array of numbers, \
                 or of a type that derives `offload::Value`"
            ));
        }
        if let Some(row) = row {
            return self.gathered(host, row, element);
        }
        let storage = match ty.plain_size() {
            Some(bytes) => Storage::Inline { path, bytes },
            None => Storage::Slice(path),
        };
        let buffer = *(self.host.buffers.entry(path))
            .or_insert_with(|| self.ir.symbols().buffers.push(buffer_of(name, storage, element)));
        Ok(Memory::start(buffer, ty))
    }

    /// Lets the original stand for a copy of `path`, which holds while the loop writes neither.
    pub(super) fn stand_in_for_copy(&mut self, path: PathId) {
        self.host.copied.insert(path);
    }

    /// Refuses a write, at `origin`, to something that stands for a copy.
    pub(super) fn forbid_write_to_copy(&self, buffer: BufferId, origin: Origin) -> Flow<()> {
        let Storage::Inline { path, .. } = self.ir.symbols().buffers[buffer].storage else {
            return Ok(());
        };
        let mut holders = std::iter::successors(Some(path), |&path| self.host.trails[path].within);
        let Some(copied) = holders.find(|path| self.host.copied.contains(path)) else {
            return Ok(());
        };
        self.ir.refuse_at(origin, format!(
            "`{}` is both copied as a whole and written; borrow it, or copy only the parts that \
             the loop needs",
            self.name_of(copied)
        ))
    }
}
