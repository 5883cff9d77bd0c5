//! The vectors, masks, matrices and quaternions of `glam`.

mod build;
mod geometry;
mod mask;
mod matrix;
mod quaternion;
mod swizzle;
mod vector;

use super::{Nature, shape};
use crate::describe::index::{Indexed, Whole};
use crate::describe::operator::op;
use crate::describe::shape::{Shape, field};
use crate::{Value, offload};
use offload_compiler::syntax::{Arithmetic, Operator};
use offload_compiler::types::{Operand, Overload, Type};
use std::iter::Empty;
use std::ops::{Add, IndexMut, Mul};

pub use swizzle::Swizzles;

crate::describe::decoy::exports!([Swizzles] [] [geometry, mask, matrix, quaternion, vector]);

const LANES: [&str; 4] = ["x", "y", "z", "w"];
const TIMES: Operator = Operator::Binary(Arithmetic::Mul);

/// A vector or an array of `T`s, which a routine can index.
pub trait Row<T>:
    Value
    + Default
    + IndexMut<usize, Output = T>
    + Indexed<op::Index, usize, Whole>
    + Indexed<op::Index, usize>
    + Indexed<op::IndexMut, usize>
{
}

impl<T: Value, const N: usize> Row<T> for [T; N] where Self: Default {}

/// A `T` that starts with one `Part` for each name.
fn consecutive<T, Part: Shape>(
    nature: Nature,
    names: &[&'static str],
    operators: Vec<Overload>,
) -> Type {
    assert!(names.len() * size_of::<Part>() <= size_of::<T>(), "the parts lie within the whole");
    let fields =
        names.iter().enumerate().map(|(k, name)| field::<Part>(name, k * size_of::<Part>()));
    shape::<T>(nature, fields.collect(), operators)
}

fn other<T>() -> Operand {
    Operand::Other(typeid::of::<T>())
}

/// What has a `sum` and a `product`.
pub trait Ring: Value + Add<Output = Self> + Mul<Output = Self> {
    const ZERO: Self;
    const ONE: Self;
}

fn totals<T: Ring>() -> Vec<Overload> {
    super::overloads! {
        Operator::Sum, Operand::Own => sum<T>;
        Operator::Product, Operand::Own => product<T>;
    }
}

#[offload(routine)]
fn sum<T: Ring>(terms: Empty<T>) -> T {
    terms.fold(T::ZERO, |sum, term| sum + term)
}

#[offload(routine)]
fn product<T: Ring>(factors: Empty<T>) -> T {
    factors.fold(T::ONE, |product, factor| product * factor)
}
