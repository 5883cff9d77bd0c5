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
    Choice(Arc<Choice>),
    Struct(Arc<Struct>),
    /// `[T; N]`. The element need not be plain: `[Vec<f32>; 3]` is one too.
    Array {
        element: Arc<Type>,
        len: usize,
        stride: usize,
    },
    /// `[T]` of plain data, which is only ever the target of a pointer.
    Slice(Arc<Type>),
    /// `[T]` of anything else: vectors, or structs that derive nothing.
    List {
        element: Arc<Type>,
        stride: usize,
    },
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
        /// It is no reference, so a clone may have a target of its own.
        owns: bool,
    },

    /// Any other type. Its fields are reached through [`crate::facts::Fact::Field`].
    Opaque {
        id: TypeId,
        name: &'static str,
        drops: bool,
    },
}

impl Type {
    /// Of a struct or an enum.
    pub fn derives(&self) -> Option<Derives> {
        match self {
            Type::Enum(it) => Some(it.derives),
            Type::Choice(it) => Some(it.derives),
            Type::Struct(it) => Some(it.derives),
            _ => None,
        }
    }

    /// The identity of a struct, an enum or an opaque type.
    pub fn id(&self) -> Option<TypeId> {
        match self {
            Type::Enum(it) => Some(it.id),
            Type::Choice(it) => Some(it.id),
            Type::Struct(it) => Some(it.id),
            Type::Opaque { id, .. } => Some(*id),
            _ => None,
        }
    }

    /// The size of plain data: scalars, and enums, structs and arrays of nothing else.
    pub fn plain_size(&self) -> Option<usize> {
        match self {
            Type::Scalar(scalar) => Some(scalar.size()),
            Type::Enum(layout) => Some(layout.tag.size()),
            Type::Choice(layout) => layout.packing.map(|packing| packing.size),
            Type::Struct(layout) => {
                let plain = layout.fields.iter().all(|field| field.ty.plain_size().is_some());
                plain.then_some(layout.size)
            }
            Type::Array { element, len, stride } => element.plain_size().map(|_| len * stride),
            _ => None,
        }
    }

    /// Calls `visit` with the byte offset and type of each scalar in plain data, in field order.
    /// A choice consists of words.
    pub fn each_scalar(&self, offset: usize, visit: &mut impl FnMut(usize, Scalar)) {
        match self {
            Type::Scalar(scalar) => visit(offset, *scalar),
            Type::Enum(layout) => visit(offset, layout.tag),
            Type::Choice(layout) => {
                if let Some(Packing { size, word, .. }) = layout.packing {
                    (0..size).step_by(word.size()).for_each(|at| visit(offset + at, word));
                }
            }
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

    /// The same for the scalars that one value has: of a choice, its tag and its variant's fields.
    /// `read` gives the bits of a tag, or `u64::MAX` to pass over the fields.
    pub fn each_live_scalar(
        &self,
        offset: usize,
        read: &dyn Fn(usize, Scalar) -> u64,
        visit: &mut dyn FnMut(usize, Scalar),
    ) {
        match self {
            Type::Choice(layout) => {
                let Some(Packing { tag, .. }) = layout.packing else { return };
                let mark = read(offset + tag.offset, tag.ty);
                visit(offset + tag.offset, tag.ty);
                let marked = |mark| layout.variants.iter().find(|variant| variant.mark == mark);
                if let Some(variant) =
                    marked(Some(mark)).or_else(|| marked(None).filter(|_| mark != u64::MAX))
                {
                    variant.payload.each_live_scalar(offset + variant.offset, read, visit);
                }
            }
            Type::Struct(layout) => {
                for field in &layout.fields {
                    field.ty.each_live_scalar(offset + field.offset, read, visit);
                }
            }
            Type::Array { element, len, stride } => {
                (0..*len).for_each(|k| element.each_live_scalar(offset + k * stride, read, visit));
            }
            _ => self.each_scalar(offset, &mut |at, scalar| visit(at, scalar)),
        }
    }

    /// Whether this type, or any that its plain data holds, passes `test`.
    pub fn contains(&self, test: &dyn Fn(&Type) -> bool) -> bool {
        test(self)
            || match self {
                Type::Choice(layout) => layout.variants.iter().any(|it| it.payload.contains(test)),
                Type::Struct(layout) => layout.fields.iter().any(|it| it.ty.contains(test)),
                Type::Array { element, .. } => element.contains(test),
                _ => false,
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
    pub derives: Derives,
    pub operators: Vec<Overload>,
}

/// The standard traits that are known to act field by field, where the type has them.
#[derive(Clone, Copy, Debug)]
pub struct Derives {
    pub clone: bool,
    pub equal: bool,
    /// `PartialOrd`.
    pub order: bool,
    /// `Ord` as well.
    pub total: bool,
    /// It has a `Deref`, which is never derived.
    pub derefs: bool,
}

impl Derives {
    pub const ALL: Derives =
        Derives { clone: true, equal: true, order: true, total: true, derefs: false };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StructKind {
    /// `()` is the tuple without fields.
    Tuple,

    /// `std::ops::Range`, with `start` and `end`.
    Range,
    /// A struct that derives `Value`.
    Derived,
    /// `u128` or `i128`, as its low and its high half.
    Wide { signed: bool },
    /// A type of another crate, which the runtime describes. With `lanes`, an operator that has no
    /// routine acts on each field, and `From` converts to and from whatever has the same scalars.
    Foreign { lanes: bool },
}

#[derive(Clone, Debug)]
pub struct Field {
    /// Without `r#`. The fields of a tuple are named `0`, `1` and so on.
    pub name: &'static str,
    pub offset: usize,
    pub ty: Type,
}

/// An enum with fields: `Option`, `Result`, or one that derives `Value`.
#[derive(Clone, Debug)]
pub struct Choice {
    pub id: TypeId,
    pub name: &'static str,
    pub kind: ChoiceKind,
    /// In the order of their declaration.
    pub variants: Vec<Variant>,
    /// Only plain data has one.
    pub packing: Option<Packing>,
    pub derives: Derives,
    pub operators: Vec<Overload>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChoiceKind {
    Option,
    Result,
    Derived,
}

#[derive(Clone, Debug)]
pub struct Variant {
    pub name: &'static str,
    pub fields: Vec<&'static str>,
    /// Its only field, or else a tuple of its fields.
    pub payload: Type,
    pub offset: usize,
    /// What the tag holds. The variant in whose own field the tag lies has every other value.
    pub mark: Option<u64>,
    /// Without a packing: leads to the payload, if this is the variant.
    pub follow: Option<Accessor>,
}

/// How a choice lies in memory. Its variants overlap, so a device accesses it only in whole words.
#[derive(Clone, Copy, Debug)]
pub struct Packing {
    pub size: usize,
    pub word: Scalar,
    pub tag: Tag,
}

#[derive(Clone, Copy, Debug)]
pub struct Tag {
    pub offset: usize,
    /// Unsigned. rustc may have widened the tag, with zeros.
    pub ty: Scalar,
}

/// A fieldless enum: one that derives `Value`, or `std::cmp::Ordering`. A `char` is one that lists
/// no variants.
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
    pub derives: Derives,
    pub operators: Vec<Overload>,
}

/// An operator routine with this type, by value, on its left. Generic code finds it here.
#[derive(Clone, Debug)]
pub struct Overload {
    pub operator: Operator,
    pub right: Operand,
    pub routine: Routine,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// The type itself, or nothing.
    Own,
    Scalar(Scalar),
    Other(TypeId),
    /// A number on the left, with the type on the right.
    Before(Scalar),
}

impl Enum {
    pub fn character() -> Arc<Enum> {
        Arc::new(Enum {
            id: TypeId::of::<char>(),
            name: "char",
            tag: Scalar::U32,
            variants: Vec::new(),
            equal: Some(|a, b| a == b),
            order: Some(|a, b| a.partial_cmp(&b)),
            derives: Derives::ALL,
            operators: Vec::new(),
        })
    }
}
/// Host code that leads from one place to another. Only the runtime looks inside.
#[derive(Clone, Debug)]
pub struct Accessor(pub Arc<dyn Any + Send + Sync>);
