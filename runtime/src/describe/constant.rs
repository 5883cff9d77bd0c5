//! Constants and statics, which are read once, when their loop is described.

use super::answer::Answer;
use super::derived::Variants;
use super::probe::{Probe, levels};
use super::shape::Shape;
use super::slot::{Seen, Slot, conjure, never};
use crate::place::{Target, follow};
use offload_compiler::facts::{Datum, Fact};
use offload_compiler::scalar::{Constant, Scalar};
use offload_compiler::syntax::Local;
use offload_compiler::types::{ChoiceKind, Type};
use std::sync::Arc;

/// `constant(slot, &X, |read| read(&X)).0` is `X`, and gives the slot a closure that reads it.
pub fn constant<'a, T, F>(_: Slot<(F, Slot<T>)>, _: &T, _: F) -> &'a mut Seen<T>
where
    T: Shape + ?Sized,
    F: Fn(fn(&T) -> Fact) -> Fact + Copy,
{
    never()
}

/// The value that [`constant`] saw.
pub fn value<T, F>(_: Slot<(F, Slot<T>)>) -> Answer
where
    T: Shape + ?Sized,
    F: Fn(fn(&T) -> Fact) -> Fact + Copy,
{
    || match conjure::<F>() {
        Some(read) => read(fact::<T>),
        None => Fact::Unusable("it uses a variable that a macro declares".to_owned()),
    }
}

/// The same, for a name that a pattern may have bound as `LOCAL`: then the closure captures it.
pub fn value_or_local<const LOCAL: u32, T, F>(_: Slot<(F, Slot<T>)>) -> Answer
where
    T: Shape + ?Sized,
    F: Fn(fn(&T) -> Fact) -> Fact + Copy,
{
    || conjure::<F>().map_or(Fact::Local(Local(LOCAL)), |read| read(fact::<T>))
}

/// Gives a value the type of a slot.
pub fn tied<T>(_: Slot<T>, value: &T) -> &T {
    value
}

/// Whether a name in a pattern is a constant, by whether a closure that reads it captures nothing.
pub fn pattern<F: Fn() -> Fact + Copy>(_: Slot<F>) -> Answer {
    || conjure::<F>().map_or(Fact::Binding, |read| read())
}

/// What the name `None` may mean in a pattern, where nothing else would settle its type.
pub trait Nothing: Shape {}
impl Nothing for Option<()> {}
impl<T: Variants + Shape> Nothing for T {}

pub fn nothing<T: Nothing>(value: T) -> T {
    value
}

/// One instance of a generic enum. A unit variant in a pattern is taken to be of that instance, since
/// nothing else would settle its type either.
pub trait Instance {}

levels! {
    OfInstance<T> for &Probe<T> where [T: Instance] {
        fn __settle() -> () {}
    }
    OfOwnType<T> for Probe<T> where [] {
        fn __settle() -> () {}
    }
    HasDefault<T> for &Probe<T> where [T: Shape + Default] {
        fn __default() -> Fact {
            if std::mem::needs_drop::<T>() { no_default::<T>() } else { fact(&T::default()) }
        }
    }
    NoDefault<T> for Probe<T> where [] {
        fn __default() -> Fact { no_default::<T>() }
    }
}

fn no_default<T>() -> Fact {
    Fact::Unusable(format!(
        "a device cannot make the default `{}`; derive `offload::Value` for a type of your own, or \
         give the value to `unwrap_or` or `mem::replace`",
        std::any::type_name::<T>()
    ))
}

pub(crate) fn fact<T: Shape + ?Sized>(value: &T) -> Fact {
    let Target { address, len, .. } = Target::of(value);
    // SAFETY: the shape is that of the value.
    match unsafe { datum(&T::__shape(), address, len) } {
        Some(datum) => Fact::Constant(datum),
        None => Fact::Unusable(format!(
            "a constant of type `{}` is not plain data",
            std::any::type_name::<T>()
        )),
    }
}

/// # Safety
/// `address` must point to a live value of type `ty`, with `len` elements if it is a slice.
unsafe fn datum(ty: &Type, address: *const u8, len: usize) -> Option<Datum> {
    // SAFETY: by this function's contract, and since each accessor belongs to its type.
    unsafe {
        Some(match ty {
            Type::Slice(element) => {
                let bytes = bytes(element, address, len)?;
                Datum::Slice { element: Type::clone(element), len, bytes }
            }
            Type::Pointer { target, follow: step, .. } => {
                let to = follow(step, address);
                if !to.storage.is_null() {
                    return None;
                }
                Datum::Reference(Box::new(datum(target, to.address, to.len)?))
            }
            Type::Choice(option) if option.kind == ChoiceKind::Option => {
                let some = &option.variants[1];
                let to = follow(some.follow.as_ref()?, address).address;
                Datum::Option(if to.is_null() {
                    None
                } else {
                    Some(datum(&some.payload, to, 0)?.into())
                })
            }
            _ => Datum::Plain { ty: ty.clone(), bytes: bytes(ty, address, 1)? },
        })
    }
}

/// Copies scalar by scalar, since padding may not be read.
///
/// # Safety
/// `address` must point to `count` live values of type `element`.
unsafe fn bytes(element: &Type, address: *const u8, count: usize) -> Option<Arc<[u8]>> {
    let size = element.plain_size()?;
    let mut bytes = vec![0; size * count];
    // SAFETY: it is only asked for a scalar that lies there.
    let at =
        |offset, ty: Scalar| unsafe { std::slice::from_raw_parts(address.add(offset), ty.size()) };
    let tag = |offset, ty| Constant::from_bytes(ty, at(offset, ty)).bits();
    for k in 0..count {
        element.each_live_scalar(k * size, &tag, &mut |offset, ty| {
            bytes[offset..][..ty.size()].copy_from_slice(at(offset, ty))
        });
    }
    Some(bytes.into())
}
