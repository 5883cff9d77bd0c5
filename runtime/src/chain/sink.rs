//! Where a device puts what a loop pushes or a chain collects, until the host hands it on.

use crate::Array;
use crate::describe::call::Builtin;
use crate::describe::search::Taking;
use crate::describe::shape::Shape;
use crate::describe::slot::{Slot, never};
use crate::describe::value::Data;
use crate::launch::Launch;
use crate::place::{Target, accessor};
use offload_compiler::types::Type;
use std::cell::{RefMut, UnsafeCell};
use std::sync::{Arc, MutexGuard, RwLockWriteGuard};

/// A launch knows only its address, so the function that makes room comes first.
#[repr(C)]
pub struct Sink<T> {
    grow: unsafe fn(*const u8, usize),
    elements: UnsafeCell<Option<Array<T>>>,
}

// SAFETY: the accessor is made for this type, and leads to the array's elements.
#[diagnostic::do_not_recommend]
unsafe impl<T: Element> Shape for Sink<T> {
    fn __shape() -> Type {
        let follow = accessor(|sink| {
            // SAFETY: an accessor is only called with the address of the type that it was made for.
            let elements = unsafe { &*(*sink.cast::<Sink<T>>()).elements.get() };
            elements.as_ref().map_or(Target::slice::<T>(&[]), Array::target)
        });
        Type::Pointer { target: Arc::new(<[T]>::__shape()), follow, owns: true }
    }
}

impl<T> Sink<T> {
    /// It allocates nothing until a device needs room.
    #[inline]
    pub fn empty() -> Sink<T> {
        // SAFETY: only `grow` calls this, and with the same contract.
        let grow = |sink: *const u8, len| unsafe {
            *(*sink.cast::<Sink<T>>()).elements.get() = Some(Array::unwritten(len));
        };
        Sink { grow, elements: UnsafeCell::new(None) }
    }

    /// # Safety
    /// The launch that captured the sink must have run on a device.
    pub unsafe fn gather<C>(&mut self, how: Gathering<C, T>) -> C {
        (how.gather)(self.elements.get_mut().take().unwrap_or_default())
    }

    /// In a shadow: gives a pushed value the type of the elements.
    pub fn takes(&self, _: T) {}

    /// Puts what the plain loop made in the place of the device's elements, for `OFFLOAD_CHECK`.
    #[inline]
    pub fn witness(&mut self, launch: &mut Launch, plain: &[T]) {
        if launch.is_checked() {
            let Target { address, len, .. } =
                self.elements.get_mut().as_ref().map_or(Target::NOWHERE, Array::target);
            if len != plain.len() {
                launch.note_lengths(len, plain.len());
            } else if len > 0 {
                // SAFETY: the array is the sink's own, and has this length.
                unsafe { address.cast::<T>().copy_from_nonoverlapping(plain.as_ptr(), len) };
            }
        }
    }
}

#[diagnostic::on_unimplemented(
    message = "a device cannot collect or push a `{Self}`",
    label = "not a number or another `offload::Value`",
    note = "if the items are references, put `.copied()` before the consumer; for a struct of your own, derive `offload::Value`; for a `Vec`, make a fixed array",
    note = "to keep a chain on the host, put `#[offload(seq)]` on its statement"
)]
pub trait Element: Data {}

#[diagnostic::do_not_recommend]
impl<T: Data> Element for T {}

/// In a shadow: confirms that a device can fill the sink.
pub fn fillable<T: Element>(_: Slot<Sink<T>>) {}

#[diagnostic::on_unimplemented(
    message = "a device cannot collect into a `{Self}`",
    label = "not a `Vec`, a `Box<[T]>` or an `offload::Array`",
    note = "collect into a `Vec` and convert that, or keep the chain on the host with `#[offload(seq)]` on its statement"
)]
pub trait Gathered {
    type Element;

    fn gather(elements: Array<Self::Element>) -> Self;

    fn elements(&self) -> &[Self::Element];
}

macro_rules! gathered {
    ($($ty:ty, |$array:ident| $gather:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T> Gathered for $ty {
            type Element = T;

            fn gather($array: Array<T>) -> Self {
                $gather
            }

            fn elements(&self) -> &[T] {
                self
            }
        }
    )*};
}

gathered! {
    Vec<T>, |array| array.into_vec();
    Box<[T]>, |array| array.into_vec().into();
    Array<T>, |array| array;
}

/// What [`Gathered`] offers, with no bound. So a wrong collection is one error, however it is used.
pub struct Gathering<C, T> {
    gather: fn(Array<T>) -> C,
    pub elements: fn(&C) -> &[T],
}

/// The only place that asks for the bound.
#[inline]
pub fn gathering<C: Gathered>() -> Gathering<C, C::Element> {
    Gathering { gather: C::gather, elements: C::elements }
}

/// A `Vec` or an `Array`, behind pointers that have no `push` or `extend` of their own.
#[diagnostic::on_unimplemented(
    message = "an offloaded loop can only push onto a `Vec` or an `Array`, and this is a `{Self}`",
    label = "not a `Vec` or an `offload::Array`",
    note = "push onto a `Vec`, and hand its elements on after the loop; to keep a chain on the host, put `#[offload(seq)]` on its statement"
)]
pub trait Grows {
    type Element;
    /// The meaning of `push`. Where the bound fails this has no type, and rustc says no more.
    type Push<'a>
    where
        Self: Sized + 'a;

    fn length(&self) -> usize;

    fn elements_from(&self, start: usize) -> &[Self::Element];

    fn take_over(&mut self, more: Array<Self::Element>);
}

#[diagnostic::do_not_recommend]
impl<T> Grows for Vec<T> {
    type Element = T;
    type Push<'a>
        = Taking<&'a mut Self, Builtin>
    where
        Self: 'a;

    fn length(&self) -> usize {
        self.len()
    }

    fn elements_from(&self, start: usize) -> &[T] {
        &self[start..]
    }

    fn take_over(&mut self, more: Array<T>) {
        let mut more = more.into_vec();
        if self.is_empty() && self.capacity() <= more.len() {
            *self = more;
        } else {
            self.append(&mut more);
        }
    }
}

#[diagnostic::do_not_recommend]
impl<T: Copy> Grows for Array<T> {
    type Element = T;
    type Push<'a>
        = Taking<&'a mut Self, Builtin>
    where
        Self: 'a;

    fn length(&self) -> usize {
        self.len()
    }

    fn elements_from(&self, start: usize) -> &[T] {
        &self[start..]
    }

    fn take_over(&mut self, mut more: Array<T>) {
        self.append(&mut more);
    }
}

macro_rules! grows {
    ($($ty:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<V: Grows> Grows for $ty {
            type Element = V::Element;
            type Push<'a> = V::Push<'a> where Self: 'a;

            fn length(&self) -> usize {
                V::length(self)
            }

            fn elements_from(&self, start: usize) -> &[V::Element] {
                V::elements_from(self, start)
            }

            fn take_over(&mut self, more: Array<V::Element>) {
                V::take_over(self, more);
            }
        }
    )*};
}
grows!(&mut V, Box<V>, RefMut<'_, V>, MutexGuard<'_, V>, RwLockWriteGuard<'_, V>);

/// The elements so far.
#[inline]
pub fn contents<V: Grows>(vector: &V) -> &dyn Grows<Element = V::Element> {
    vector
}

/// Moves a sink's elements to the end of the vector that it stands for.
///
/// # Safety
/// As for [`Sink::gather`].
pub unsafe fn append<V: Grows>(vector: &mut V, sink: &mut Sink<V::Element>) {
    // SAFETY: a device has run the launch, so every element is written.
    vector.take_over(unsafe { sink.gather(gathering()) });
}

/// In a shadow: gives the sink the type of the vector's elements, and is the meaning of its `push`.
pub fn grows<'a, V: Grows>(_: &'a V, _: &Sink<V::Element>) -> V::Push<'a> {
    never()
}
