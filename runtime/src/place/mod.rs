//! Follows a nest's paths from a loop's captures to host memory.
//!
//! Only raw pointers are used on the way, so that a place keeps the right to be written.

pub(crate) mod lent;
mod live;
mod owner;

pub(crate) use crate::memory::Grid;
pub(crate) use live::{Live, Places};
pub(crate) use owner::{fetch, is_on_a_device, is_resident, reach};

use crate::holding::Name;
use crate::memory::Storage;
use offload_compiler::ir::{Input, Path, PathId, Step, Term};
use offload_compiler::scalar::{Constant, Scalar};
use offload_compiler::types::Accessor;
use offload_compiler::{Id, Table};
use std::ptr;
use std::sync::Arc;

/// A place that a loop uses, or the `[Capture; N]` of a closure that it calls.
#[derive(Clone, Copy)]
pub struct Capture<'a> {
    address: *const u8,
    name: Name<'a>,
}

// SAFETY: a capture is only read by the launch that it is passed to, which is `unsafe`. These let a
// future that defines a closure stay `Send`.
unsafe impl Send for Capture<'_> {}
// SAFETY: as above.
unsafe impl Sync for Capture<'_> {}

impl<'a> Capture<'a> {
    /// A place that no region holds.
    #[inline]
    pub fn new<T>(place: *const T) -> Self {
        Capture::held(place, Name { holding: None, fields: &[] })
    }

    /// A place whose arrays a region holds under `name`.
    #[inline]
    pub fn held<T>(place: *const T, name: Name<'a>) -> Self {
        Capture { address: place.cast(), name }
    }

    pub(crate) fn address(&self) -> *const u8 {
        self.address
    }

    pub(crate) fn name(&self) -> Name<'a> {
        self.name
    }
}

/// Where one step leads.
pub struct Target {
    pub(crate) address: *mut u8,
    pub(crate) len: usize,
    pub(crate) storage: *const Storage,
    pub(crate) grid: Option<Box<Grid>>,
}

impl Target {
    pub(crate) const NOWHERE: Target = Target::at(ptr::null::<u8>());

    pub(crate) const fn at<T>(address: *const T) -> Target {
        Target { address: address as *mut u8, len: 0, storage: ptr::null(), grid: None }
    }

    /// `len` is the second word of a wide pointer: a slice's length, or an object's table.
    pub(crate) fn of<T: ?Sized>(pointer: *const T) -> Target {
        let mut words = [0usize; 2];
        // SAFETY: a pointer is one word or two.
        unsafe { words.as_mut_ptr().cast::<*const T>().write(pointer) };
        assert_eq!(words[0], pointer.addr(), "a wide pointer starts with its address");
        Target { len: words[1], ..Target::at(pointer.cast::<u8>()) }
    }

    pub(crate) fn slice<T>(elements: *const [T]) -> Target {
        Target { len: elements.len(), ..Target::at(elements.cast::<T>()) }
    }
}

/// One step, from the address of a value of the type that it was made for.
pub(crate) type Follow = unsafe fn(*const u8) -> Target;

pub(crate) fn accessor(follow: Follow) -> Accessor {
    Accessor(Arc::new(follow))
}

/// The end of a path, at one launch.
#[derive(Clone)]
pub(crate) struct Place<'a> {
    /// Null beyond a `None`. Under a `storage` or a `name`, what lies here may be stale.
    pub address: *mut u8,
    /// The elements of a slice, or of a grid's span.
    pub len: usize,
    /// The `Array` whose host elements these are, or null.
    pub storage: *const Storage,
    pub grid: Option<Box<Grid>>,
    /// The name of the capture that the path starts from. Its later steps add their own fields.
    pub name: Name<'a>,
}

impl<'a> Place<'a> {
    fn of(capture: &Capture<'a>) -> Self {
        Place::new(Target::at(capture.address), capture.name)
    }

    fn new(Target { address, len, storage, grid }: Target, name: Name<'a>) -> Self {
        Place { address, len, storage, grid, name }
    }

    /// An element of a list, which is nowhere if there is none such.
    pub(crate) fn element(&self, index: u64, stride: usize) -> Self {
        let at = |index| Target::at(self.address.wrapping_add(index * stride));
        Place::new(
            usize::try_from(index)
                .ok()
                .filter(|&index| index < self.len)
                .map_or(Target::NOWHERE, at),
            self.name,
        )
    }
}

/// # Safety
/// `paths` must come from the description of the loop whose live `captures` these are.
pub(crate) unsafe fn locate<'a>(
    paths: &Table<PathId, Path>,
    captures: &[Capture<'a>],
) -> Table<PathId, Place<'a>> {
    let mut places = Table::<PathId, Place>::with_capacity(paths.len());
    for Path { parent, step } in paths.values() {
        // SAFETY: a parent comes before its paths, so its live end is in the table.
        places.push(unsafe { take(step, parent.map(|parent| &places[parent]), paths, captures) });
    }
    places
}

/// The end of one path.
///
/// # Safety
/// As for [`locate`].
pub(crate) unsafe fn find<'a>(
    paths: &Table<PathId, Path>,
    captures: &[Capture<'a>],
    path: PathId,
) -> Place<'a> {
    let Path { parent, step } = &paths[path];
    // SAFETY: the step starts from its parent's end, which is found from the same live captures.
    unsafe {
        take(step, parent.map(|parent| find(paths, captures, parent)).as_ref(), paths, captures)
    }
}

/// The value of a term.
///
/// # Safety
/// As for [`locate`].
pub(crate) unsafe fn evaluate(
    term: &Term,
    paths: &Table<PathId, Path>,
    captures: &[Capture],
) -> Constant {
    term.evaluate(&|input, ty| {
        // SAFETY: a term's inputs lie on these paths, and each is read at its own end.
        input.path().map_or(Constant::zero(ty), |path| unsafe {
            current(input, ty, &find(paths, captures, path))
        })
    })
}

/// The value of an input, wherever that is current.
///
/// # Safety
/// `place` must be the live end of the input's path.
#[inline]
pub(crate) unsafe fn current(input: Input, ty: Scalar, place: &Place) -> Constant {
    if let Input::Scalar(_, offset) = input {
        fetch(place, offset..offset + ty.size());
    }
    // SAFETY: by this function's contract, and the scalar has just been made current.
    unsafe { read(input, ty, place) }
}

/// # Safety
/// `from` must be the live end of the path that `step` continues.
#[inline]
pub(crate) unsafe fn take<'a>(
    step: &Step,
    from: Option<&Place<'a>>,
    paths: &Table<PathId, Path>,
    captures: &[Capture<'a>],
) -> Place<'a> {
    match (from, step) {
        (None, Step::Capture(id)) => Place::of(&captures[id.index()]),
        (None, _) => unreachable!("a path starts at a capture"),
        (Some(from), _) if from.address.is_null() => from.clone(),
        (Some(closure), Step::Capture(id)) => {
            // SAFETY: the place of a closure is the array of its captures.
            let capture = unsafe { &*closure.address.cast::<Capture>().add(id.index()) };
            // A region that holds a closure holds what it captures.
            let name = Name { holding: closure.name.holding, ..capture.name };
            Place::new(Target::at(capture.address), name)
        }
        (Some(from), Step::Follow(step) | Step::Project(step, _)) => {
            // SAFETY: the step was made for the type that the description gives `from`.
            Place::new(unsafe { follow(step, from.address) }, from.name)
        }
        (Some(list), Step::Element { index, stride }) => {
            // SAFETY: the term's paths come before this one.
            list.element(unsafe { evaluate(index, paths, captures) }.bits(), *stride)
        }
        // There is no one such place.
        (Some(list), Step::Each { .. }) => Place::new(Target::NOWHERE, list.name),
        (Some(from), Step::Offset(bytes, _)) => {
            Place { address: from.address.wrapping_add(*bytes), ..from.clone() }
        }
    }
}

/// # Safety
/// `from` must point to a live value of the type that `step` was made for.
pub(crate) unsafe fn follow(step: &Accessor, from: *const u8) -> Target {
    let follow = step.0.downcast_ref::<Follow>().expect("every accessor is made by `accessor`");
    // SAFETY: the step was made for the type of the live value at `from`.
    unsafe { follow(from) }
}

/// The value of an input of type `ty`.
///
/// # Safety
/// `place` must be the live end of the input's path. The scalar that an [`Input::Scalar`] names must
/// be current on the host.
#[inline]
unsafe fn read(input: Input, ty: Scalar, place: &Place) -> Constant {
    let grid = place.grid.as_deref();
    let integer = match input {
        Input::Scalar(..) if place.address.is_null() => 0,
        Input::Scalar(_, offset) => {
            // SAFETY: by this function's contract, a scalar of this type lies there.
            let bytes = unsafe { std::slice::from_raw_parts(place.address.add(offset), ty.size()) };
            return Constant::from_bytes(ty, bytes);
        }
        Input::Len(_) => place.len as i128,
        Input::Exists(_) => i128::from(!place.address.is_null()),
        Input::Extent(_, axis) => grid.map_or(0, |grid| grid.extents[axis] as i128),
        Input::Stride(_, axis) => grid.map_or(0, |grid| grid.strides[axis] as i128),
        Input::Slab => 0,
        Input::First(_) => grid.map_or(0, |grid| grid.first as i128),
    };
    Constant::integer(ty, integer)
}

/// Gives a sink room for `len` elements.
///
/// # Safety
/// `sink` must be a live `Sink` that nothing else uses meanwhile. The caller must then write every
/// element, or else have the plain loop run.
pub(crate) unsafe fn grow(sink: *const u8, len: usize) {
    // SAFETY: the first field of any sink is the function for its own type.
    unsafe { sink.cast::<unsafe fn(*const u8, usize)>().read()(sink, len) }
}
