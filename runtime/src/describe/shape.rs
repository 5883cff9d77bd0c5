//! Describes types to the compiler.

use super::place::{Target, accessor};
use super::pointer::Pointer;
use crate::Value;
use num_complex::Complex;
use offload_compiler::scalar::{Constant, Scalar};
use offload_compiler::types::{Enum, Field, Struct, StructKind, Type};
use std::any::type_name;
use std::cmp::Ordering;
use std::marker::PhantomData;
use std::mem::offset_of;
use std::ops::Range;
use std::sync::Arc;

/// A type that a loop can use as a whole.
///
/// # Safety
/// The offsets and accessors of the shape must be true of the type.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used in an offloaded loop",
    label = "a device cannot hold this",
    note = "a loop takes `bool`, numbers to 64 bits, types that derive `offload::Value`, and tuples, arrays, slices and vectors of those; a type parameter needs the bound `offload::Value`",
    note = "a device cannot follow the pointers in `Vec<Vec<T>>`: keep the rows in one flat `Vec<T>`, and index it as `a[row * width + column]`"
)]
pub unsafe trait Shape {
    #[doc(hidden)]
    fn __shape() -> Type;

    /// The elements in a slice.
    #[doc(hidden)]
    fn __len(_: *const Self) -> usize {
        0
    }
}

macro_rules! shapes {
    ($([$($generics:tt)*] $ty:ty => $shape:expr;)*) => {$(
        // SAFETY: sizes and offsets come from rustc, and each accessor is made for this type.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($generics)*> Shape for $ty {
            fn __shape() -> Type {
                $shape
            }
        }
    )*};
}

shapes! {
    [] bool => Type::Scalar(Scalar::Bool);
    [] i8 => Type::Scalar(Scalar::I8);
    [] i16 => Type::Scalar(Scalar::I16);
    [] i32 => Type::Scalar(Scalar::I32);
    [] i64 => Type::Scalar(Scalar::I64);
    [] isize => Type::Scalar(Scalar::ISIZE);
    [] u8 => Type::Scalar(Scalar::U8);
    [] u16 => Type::Scalar(Scalar::U16);
    [] u32 => Type::Scalar(Scalar::U32);
    [] u64 => Type::Scalar(Scalar::U64);
    [] usize => Type::Scalar(Scalar::USIZE);
    [] f32 => Type::Scalar(Scalar::F32);
    [] f64 => Type::Scalar(Scalar::F64);
    [] () => structure::<Self>(StructKind::Tuple, Vec::new());
    [] Ordering => ordering();
    [T: ?Sized] PhantomData<T> => structure::<Self>(StructKind::Tuple, Vec::new());
    [T: Value] Complex<T> => structure::<Self>(
        StructKind::Complex,
        vec![field::<T>("re", offset_of!(Self, re)), field::<T>("im", offset_of!(Self, im))],
    );
    [T: Value] Range<T> => structure::<Self>(
        StructKind::Range,
        vec![field::<T>("start", offset_of!(Self, start)), field::<T>("end", offset_of!(Self, end))],
    );
    [T: Shape, const N: usize] [T; N] =>
        Type::Array { element: Arc::new(T::__shape()), len: N, stride: size_of::<T>() };
    [T: Shape] Option<T> =>
        Type::Option { payload: Arc::new(T::__shape()), follow: accessor(payload::<T>) };
    [P: Pointer<Pointee: Shape>] P =>
        Type::Pointer { target: Arc::new(P::Pointee::__shape()), follow: accessor(pointee::<P>) };
}

// SAFETY: the length is the slice's own.
#[diagnostic::do_not_recommend]
unsafe impl<T: Value> Shape for [T] {
    fn __shape() -> Type {
        Type::Slice(Arc::new(T::__shape()))
    }

    fn __len(slice: *const Self) -> usize {
        slice.len()
    }
}

/// Calls a macro with the positions and type parameters of each size of tuple.
macro_rules! each_tuple {
    ($each:ident) => {
        $crate::describe::shape::each_tuple!(
            $each [] 0 A 1 B 2 C 3 D 4 E 5 F 6 G 7 H 8 I 9 J 10 K 11 L
        );
    };
    ($each:ident [$($done:tt)*]) => {};
    ($each:ident [$($done:tt)*] $index:tt $part:ident $($rest:tt)*) => {
        $each!($($done)* $index $part);
        $crate::describe::shape::each_tuple!($each [$($done)* $index $part] $($rest)*);
    };
}
pub(crate) use each_tuple;

macro_rules! tuple_shapes {
    ($($index:tt $part:ident)*) => {
        shapes! {
            [$($part: Shape),*] ($($part,)*) => structure::<Self>(
                StructKind::Tuple,
                vec![$(field::<$part>(stringify!($index), offset_of!(Self, $index))),*],
            );
        }
    };
}
each_tuple!(tuple_shapes);

pub(super) fn field<T: Shape>(name: &'static str, offset: usize) -> Field {
    Field { name, offset, ty: T::__shape() }
}

fn structure<T>(kind: StructKind, fields: Vec<Field>) -> Type {
    Type::Struct(Arc::new(layout::<T>(kind, fields)))
}

pub(super) fn layout<T>(kind: StructKind, fields: Vec<Field>) -> Struct {
    let (id, name, size) = (typeid::of::<T>(), type_name::<T>(), size_of::<T>());
    Struct { id, name, kind, size, fields, operators: Vec::new() }
}

/// A pointer to something opaque, or to a pointer to it.
pub(super) fn pointer<P: Pointer>(target: Type) -> Type {
    // SAFETY: an accessor is only called with the address of the type that it was made for.
    let follow = accessor(|address| Target::at(unsafe { P::pointee(address.cast()) }.cast::<u8>()));
    Type::Pointer { target: Arc::new(target), follow }
}

/// # Safety
/// `address` must point to a live `P`.
unsafe fn pointee<P: Pointer<Pointee: Shape>>(address: *const u8) -> Target {
    // SAFETY: by this function's contract.
    let (pointee, storage) = unsafe { (P::pointee(address.cast()), P::owner(address.cast())) };
    Target { len: Shape::__len(pointee), storage: storage.0, ..Target::at(pointee.cast::<u8>()) }
}

pub(super) fn opaque<T: ?Sized>() -> Type {
    Type::Opaque { id: typeid::of::<T>(), name: type_name::<T>() }
}

/// # Safety
/// `address` must point to a live `Option<T>`.
unsafe fn payload<T>(address: *const u8) -> Target {
    // SAFETY: by this function's contract.
    let option = unsafe { &*address.cast::<Option<T>>() };
    // The reference only gives the offset: the place keeps the rights of `address`.
    option.as_ref().map_or(Target::NOWHERE, |payload| {
        Target::at(address.with_addr(std::ptr::from_ref(payload).addr()))
    })
}

fn ordering() -> Type {
    let variants = [Ordering::Less, Ordering::Equal, Ordering::Greater];
    Type::Enum(Arc::new(Enum {
        id: typeid::of::<Ordering>(),
        name: type_name::<Ordering>(),
        tag: Scalar::I8,
        variants: variants.map(|variant| Constant::integer(Scalar::I8, variant as i128)).into(),
        equal: Some(|a, b| a == b),
        order: Some(|a, b| a.partial_cmp(&b)),
        operators: Vec::new(),
    }))
}
