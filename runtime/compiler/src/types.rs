//! Rust types, as rustc lays them out. The runtime describes each one through a trait.

use crate::facts::Routine;
use crate::scalar::{Constant, Scalar};
use crate::syntax::Operator;
use std::any::{Any, TypeId};
use std::cmp::Ordering;
use std::sync::Arc;

/// The type of something that a loop names.
#[derive(Clone, Debug)]
pub enum Type {
    Scalar(Scalar),
    Enum(Arc<Enum>),
    Struct(Arc<Struct>),
    /// `[T; N]`. The element need not be plain: `[Vec<f32>; 3]` is one too.
    Array {
        element: Arc<Type>,
        len: usize,
        stride: usize,
    },
    /// `[T]`, which is only ever the target of a pointer.
    Slice(Arc<Type>),
    /// An `ndarray` array or view. `follow` leads to its elements, as a slice that spans them.
    Grid {
        element: Arc<Type>,
        rank: usize,
        follow: Accessor,
    },
    /// Anything that dereferences: `&T`, `&mut T`, `Box<T>`, `Vec<T>`, `Array<T>`, a view.
    Pointer {
        target: Arc<Type>,
        follow: Accessor,
    },
    /// It has no layout that can be relied on. `follow` leads to the payload, if there is one.
    Option {
        payload: Arc<Type>,
        follow: Accessor,
    },
    /// Any other type. Its fields are reached through [`crate::facts::Fact::Field`].
    Opaque {
        id: TypeId,
        name: &'static str,
    },
}

impl Type {
    /// The size of plain data: scalars, and enums, structs and arrays of nothing else.
    pub fn plain_size(&self) -> Option<usize> {
        match self {
            Type::Scalar(scalar) => Some(scalar.size()),
            Type::Enum(layout) => Some(layout.tag.size()),
            Type::Struct(layout) => {
                let plain = layout.fields.iter().all(|field| field.ty.plain_size().is_some());
                plain.then_some(layout.size)
            }
            Type::Array { element, len, stride } => element.plain_size().map(|_| len * stride),
            _ => None,
        }
    }

    /// Calls `visit` with the byte offset and type of each scalar in plain data, in field order.
    pub fn each_scalar(&self, offset: usize, visit: &mut impl FnMut(usize, Scalar)) {
        match self {
            Type::Scalar(scalar) => visit(offset, *scalar),
            Type::Enum(layout) => visit(offset, layout.tag),
            Type::Struct(layout) => {
                for field in &layout.fields {
                    field.ty.each_scalar(offset + field.offset, visit);
                }
            }
            Type::Array { element, len, stride } => {
                (0..*len).for_each(|k| element.each_scalar(offset + k * stride, visit));
            }
            _ => {}
        }
    }
}

/// A struct or a tuple.
#[derive(Clone, Debug)]
pub struct Struct {
    pub id: TypeId,
    pub name: &'static str,
    pub kind: StructKind,
    pub size: usize,
    /// In the order of their declaration.
    pub fields: Vec<Field>,
    pub operators: Vec<Overload>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StructKind {
    /// `()` is the tuple without fields.
    Tuple,
    /// `num_complex::Complex`, with `re` and `im`.
    Complex,
    /// `std::ops::Range`, with `start` and `end`.
    Range,
    /// A struct that derives `Value`.
    Derived,
}

#[derive(Clone, Debug)]
pub struct Field {
    /// Without `r#`. The fields of a tuple are named `0`, `1` and so on.
    pub name: &'static str,
    pub offset: usize,
    pub ty: Type,
}

/// A fieldless enum: one that derives `Value`, or `std::cmp::Ordering`.
#[derive(Clone, Debug)]
pub struct Enum {
    pub id: TypeId,
    pub name: &'static str,
    /// The integer in memory. It is signed if a discriminant is negative, so `as` is a cast of it.
    pub tag: Scalar,
    pub variants: Vec<Constant>,
    /// What the type's own `==` says of two variants, by their positions. It may be hand-written.
    pub equal: Option<fn(usize, usize) -> bool>,
    /// The same for `partial_cmp`.
    pub order: Option<fn(usize, usize) -> Option<Ordering>>,
    pub operators: Vec<Overload>,
}

/// An operator routine with this type, by value, on its left. Generic code finds it here.
#[derive(Clone, Debug)]
pub struct Overload {
    pub operator: Operator,
    /// The right operand: a float, or else the type itself or nothing.
    pub right: Option<Scalar>,
    pub routine: Routine,
}

/// Host code that leads from one place to another. Only the runtime looks inside.
#[derive(Clone, Debug)]
pub struct Accessor(pub Arc<dyn Any + Send + Sync>);
