//! Constants and statics, which are read once, when their loop is described.

use super::answer::Answer;
use super::derived::Variants;
use super::place::follow;
use super::shape::Shape;
use super::slot::{Seen, Slot, conjure, never};
use offload_compiler::facts::{Datum, Fact};
use offload_compiler::syntax::Local;
use offload_compiler::types::Type;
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

pub(super) fn fact<T: Shape + ?Sized>(value: &T) -> Fact {
    let (address, len) = (std::ptr::from_ref(value).cast(), T::__len(value));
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
            Type::Pointer { target, follow: step } => {
                let to = follow(step, address);
                if !to.storage.is_null() {
                    return None;
                }
                Datum::Reference(Box::new(datum(target, to.address, to.len)?))
            }
            Type::Option { payload, follow: step } => {
                let to = follow(step, address).address;
                let value = if to.is_null() { None } else { Some(datum(payload, to, 0)?.into()) };
                Datum::Option { payload: Type::clone(payload), value }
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
    for k in 0..count {
        element.each_scalar(k * size, &mut |offset, scalar| {
            // SAFETY: a scalar lies there.
            let from = unsafe { std::slice::from_raw_parts(address.add(offset), scalar.size()) };
            bytes[offset..][..from.len()].copy_from_slice(from);
        });
    }
    Some(bytes.into())
}
