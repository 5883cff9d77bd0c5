//! Puts the arguments of a message together again from the scalars that a kernel recorded.

use super::slot::Slot;
use crate::describe::value::Data;
use crate::place::Place;
use offload_compiler::Table;
use offload_compiler::ir::{PathId, Shown};
use offload_compiler::scalar::Constant;
use std::cell::Cell;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

/// The arguments of one message, to be taken in order.
pub struct Arguments<'a> {
    layouts: Cell<&'a [Shown]>,
    operands: Cell<&'a [Constant]>,
    places: &'a Table<PathId, Place<'a>>,
}

impl<'a> Arguments<'a> {
    /// # Safety
    /// The layouts must be those of the types that will be taken, and `places` must be live.
    pub(super) unsafe fn new(
        layouts: &'a [Shown],
        operands: &'a [Constant],
        places: &'a Table<PathId, Place<'a>>,
    ) -> Self {
        Arguments { layouts: Cell::new(layouts), operands: Cell::new(operands), places }
    }

    /// The next argument, without its references, which formatting looks through.
    pub fn take<T: Show<Kind> + ?Sized, Kind>(&self, _: Slot<T>) -> T::Owned {
        let (layout, rest) = self.layouts.get().split_first().expect("one layout an argument");
        self.layouts.set(rest);
        T::rebuild(self, layout)
    }

    fn operand(&self) -> Constant {
        let (first, rest) = self.operands.get().split_first().expect("one operand a scalar");
        self.operands.set(rest);
        *first
    }

    fn skip(&self, layout: &Shown) {
        match layout {
            Shown::Plain(scalars) => self.operands.set(&self.operands.get()[scalars.len()..]),
            Shown::Option(payload) => {
                self.operand();
                self.skip(payload);
            }
            Shown::Host(_) => {}
        }
    }

    fn text<T: Text>(&self, layout: &Shown) -> T::Owned {
        let Shown::Host(path) = layout else { unreachable!("text stays on the host") };
        // SAFETY: by the contract of `new`, the path leads to a live capture of this type.
        unsafe { &*self.places[*path].address.cast::<T>() }.owned()
    }
}

/// What a message can show. `Kind` only keeps the impls apart.
#[diagnostic::on_unimplemented(
    message = "a message in an offloaded loop cannot show a `{Self}`",
    label = "the device cannot record this",
    note = "show numbers, other values, `Option`s of them, or strings from outside the loop"
)]
pub trait Show<Kind> {
    type Owned;

    fn rebuild(arguments: &Arguments, layout: &Shown) -> Self::Owned;
}

pub enum Plain {}
pub enum Written {}
pub struct Behind<Kind>(PhantomData<Kind>);

/// What a device records.
pub trait Recorded<Kind> {
    type Owned;

    fn rebuild(arguments: &Arguments, layout: &Shown) -> Self::Owned;
}

impl<T: Data> Recorded<Plain> for T {
    type Owned = T;

    fn rebuild(arguments: &Arguments, layout: &Shown) -> T {
        let Shown::Plain(scalars) = layout else { unreachable!("a value is plain data") };
        let mut value = MaybeUninit::<T>::zeroed();
        for &(offset, scalar) in scalars {
            let bytes = arguments.operand().bits().to_le_bytes();
            assert!(offset + scalar.size() <= size_of::<T>(), "the layout is that of the type");
            // SAFETY: it was just checked that the scalar lies within the value.
            unsafe {
                value.as_mut_ptr().cast::<u8>().add(offset).copy_from(bytes.as_ptr(), scalar.size())
            };
        }
        // SAFETY: every scalar of the type now holds a value that the loop made of that type.
        unsafe { value.assume_init() }
    }
}

/// What is no plain data, since it holds a reference.
pub trait Borrows {}
impl<T: ?Sized> Borrows for &T {}
impl<T: ?Sized> Borrows for &mut T {}
impl<T: Borrows> Borrows for Option<T> {}

impl<Kind, T: Recorded<Kind> + Borrows> Recorded<Behind<Kind>> for Option<T> {
    type Owned = Option<T::Owned>;

    fn rebuild(arguments: &Arguments, layout: &Shown) -> Self::Owned {
        let Shown::Option(payload) = layout else { unreachable!("an option has a flag") };
        if arguments.operand().bits() != 0 {
            return Some(T::rebuild(arguments, payload));
        }
        arguments.skip(payload);
        None
    }
}

macro_rules! references {
    ($($ty:ty),*) => {$(
        impl<Kind, T: Recorded<Kind>> Recorded<Behind<Kind>> for $ty {
            type Owned = T::Owned;

            fn rebuild(arguments: &Arguments, layout: &Shown) -> T::Owned {
                T::rebuild(arguments, layout)
            }
        }

        impl<T: Text + ?Sized> Text for $ty {
            type Owned = T::Owned;

            fn owned(&self) -> T::Owned {
                T::owned(self)
            }
        }
    )*};
}
references!(&T, &mut T);

/// What the host reads for itself.
pub trait Text {
    type Owned;

    fn owned(&self) -> Self::Owned;
}

macro_rules! texts {
    ($($ty:ty),*) => {$(
        impl Text for $ty {
            type Owned = <$ty as ToOwned>::Owned;

            fn owned(&self) -> Self::Owned {
                self.to_owned()
            }
        }
    )*};
}
texts!(str, String);

#[diagnostic::do_not_recommend]
impl<Kind, T: Recorded<Kind>> Show<Behind<Kind>> for T {
    type Owned = T::Owned;

    fn rebuild(arguments: &Arguments, layout: &Shown) -> T::Owned {
        <T as Recorded<Kind>>::rebuild(arguments, layout)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Text> Show<Written> for T {
    type Owned = T::Owned;

    fn rebuild(arguments: &Arguments, layout: &Shown) -> T::Owned {
        arguments.text::<T>(layout)
    }
}
