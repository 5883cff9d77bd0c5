//! Describes types to the compiler.

use super::choice;
use super::layer::Layer;
use super::pointer::Pointer;
use crate::Value;
use crate::describe::foreign::complex;
use offload_compiler::scalar::{Constant, Scalar};
use offload_compiler::types::{Derives, Enum, Field, Overload, Struct, StructKind, Type};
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
    note = "derive `offload::Value` for a struct or an enum of your own, and bound a type parameter by it; of any other type, take what the loop needs before it",
    note = "the types of `glam` 0.30, `half` 2 and `ndarray` 0.17 need the feature of that name in `offload-rs`"
)]
pub unsafe trait Shape {
    #[doc(hidden)]
    fn __shape() -> Type;

    /// Those of a `Complex` of this type, which only a number has.
    #[doc(hidden)]
    fn __complex_operators() -> Vec<Overload> {
        Vec::new()
    }
}

macro_rules! shapes {
    ($([$($generics:tt)*] $ty:ty => $shape:expr;)*) => {$(
        // SAFETY: sizes and offsets come from rustc, and each accessor is made for this type.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($generics)*> $crate::describe::shape::Shape for $ty {
            #[inline]
            fn __shape() -> offload_compiler::types::Type {
                $shape
            }
        }
    )*};
}
pub(crate) use shapes;

macro_rules! numbers {
    ($($ty:ty = $scalar:ident),*) => {$(
        // SAFETY: the scalar is the type itself.
        #[diagnostic::do_not_recommend]
        unsafe impl Shape for $ty {
            fn __shape() -> Type {
                Type::Scalar(Scalar::$scalar)
            }

            #[inline]
            fn __complex_operators() -> Vec<Overload> {
                complex::operators::<$ty>()
            }
        }
    )*};
}
numbers!(i8 = I8, i16 = I16, i32 = I32, i64 = I64, isize = ISIZE, f32 = F32, f64 = F64);
numbers!(u8 = U8, u16 = U16, u32 = U32, u64 = U64, usize = USIZE);

shapes! {
    [] bool => Type::Scalar(Scalar::Bool);
    [] i128 => wide::<Self>(true);
    [] u128 => wide::<Self>(false);
    [] char => Type::Enum(Enum::character());
    [] () => structure::<Self>(StructKind::Tuple, Vec::new());
    [] Ordering => ordering();
    [T: ?Sized] PhantomData<T> => structure::<Self>(StructKind::Tuple, Vec::new());

    [T: Value] Range<T> => structure::<Self>(
        StructKind::Range,
        vec![field::<T>("start", offset_of!(Self, start)), field::<T>("end", offset_of!(Self, end))],
    );
    [T: Shape, E: Shape] Result<T, E> => choice::result::<T, E>();
    [T: Shape, const N: usize] [T; N] => Self::around(T::__shape());
    [T: Shape] [T] => Self::around(T::__shape());
    [T: Shape] Option<T> => Self::around(T::__shape());
    [P: Pointer<Pointee: Shape>] P => Self::around(P::Pointee::__shape());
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

pub(crate) fn field<T: Shape>(name: &'static str, offset: usize) -> Field {
    Field { name, offset, ty: T::__shape() }
}

fn wide<T>(signed: bool) -> Type {
    structure::<T>(
        StructKind::Wide { signed },
        vec![field::<u64>("low", 0), field::<u64>("high", 8)],
    )
}

pub(super) fn structure<T>(kind: StructKind, fields: Vec<Field>) -> Type {
    Type::Struct(Arc::new(layout::<T>(kind, fields)))
}

pub(crate) fn layout<T>(kind: StructKind, fields: Vec<Field>) -> Struct {
    let (id, name, size) = (typeid::of::<T>(), type_name::<T>(), size_of::<T>());
    Struct { id, name, kind, size, fields, derives: Derives::ALL, operators: Vec::new() }
}

pub(crate) fn opaque<T: ?Sized>() -> Type {
    opaque_with(typeid::of::<T>(), type_name::<T>(), std::mem::needs_drop::<T>())
}

fn opaque_with(id: std::any::TypeId, name: &'static str, drops: bool) -> Type {
    super::closure::pointer(id).unwrap_or(Type::Opaque { id, name, drops })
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
        derives: Derives::ALL,
        operators: Vec::new(),
    }))
}
