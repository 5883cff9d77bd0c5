//! Masks. The lanes of an aligned one are words of zeros or of ones.

use super::{LANES, Row, consecutive};
use crate::describe::foreign::{Nature, give_up, methods, overloads, regroup};
use crate::describe::shape::shapes;
use crate::describe::value::values;
use crate::{Value, offload};
use glam::{BVec2, BVec3, BVec3A, BVec4, BVec4A};
use offload_compiler::syntax::{Arithmetic, Operator};
use offload_compiler::types::{Operand, Type};

pub trait Mask: Value {
    const N: usize;
    type Bools: Row<bool>;
}

macro_rules! masks {
    ($($mask:ident $lanes:literal $describe:ident;)*) => {$(
        impl Mask for $mask {
            const N: usize = $lanes;
            type Bools = [bool; $lanes];
        }
        shapes! { [] $mask => $describe::<Self>(); }
        values! { [] $mask; }
    )*};
}

masks! {
    BVec2 2 plain;
    BVec3 3 plain;
    BVec4 4 plain;
    BVec3A 3 aligned;
    BVec4A 4 aligned;
}

fn plain<T: Mask>() -> Type {
    consecutive::<T, bool>(Nature::Lanes, &LANES[..T::N], Vec::new())
}

/// It has no lanes, since `From` makes a 1 of each word of ones.
fn aligned<T: Mask>() -> Type {
    let operators = overloads! {
        Operator::Binary(Arithmetic::BitAnd), Operand::Own => both<T>;
        Operator::Binary(Arithmetic::BitOr), Operand::Own => either<T>;
        Operator::Binary(Arithmetic::BitXor), Operand::Own => one<T>;
        Operator::Not, Operand::Own => not<T>;
    };
    consecutive::<T, u32>(Nature::Record, &LANES[..T::N], operators)
}

methods! {
    Masks<T: Mask> for [BVec2 BVec3 BVec4 BVec3A BVec4A] {
        by [any() all() bitmask()]
        at [test(_) = lane]
    }
    Bools<T: Mask> for [BVec2 BVec3 BVec4] {
        make [from_array(_)]
    }
    Two<T: Mask> for [BVec2] { make [new(_ _)] }
    Three<T: Mask> for [BVec3] { make [new(_ _ _)] }
    Four<T: Mask> for [BVec4] { make [new(_ _ _ _)] }
}

#[offload(routine)]
pub(super) fn mask<M: Value>(lanes: usize, holds: impl Fn(usize) -> bool) -> M {
    let words: [u32; 4] = std::array::from_fn(|k| if k < lanes && holds(k) { u32::MAX } else { 0 });
    regroup(words)
}

#[offload(routine)]
fn lane<T: Mask>(mask: T, index: usize) -> bool {
    if index >= T::N {
        give_up();
    }
    let lanes: T::Bools = regroup(mask);
    lanes[index]
}

#[offload(routine)]
fn bitmask<T: Mask>(mask: T) -> u32 {
    (0..T::N).fold(0, |bits, k| bits | (lane(mask, k) as u32) << k)
}

#[offload(routine)]
fn any<T: Mask>(mask: T) -> bool {
    (0..T::N).fold(false, |any, k| any | lane(mask, k))
}

#[offload(routine)]
fn all<T: Mask>(mask: T) -> bool {
    (0..T::N).fold(true, |all, k| all & lane(mask, k))
}

#[offload(routine)]
fn both<T: Mask>(a: T, b: T) -> T {
    mask(T::N, |k| lane(a, k) & lane(b, k))
}

#[offload(routine)]
fn either<T: Mask>(a: T, b: T) -> T {
    mask(T::N, |k| lane(a, k) | lane(b, k))
}

#[offload(routine)]
fn one<T: Mask>(a: T, b: T) -> T {
    mask(T::N, |k| lane(a, k) ^ lane(b, k))
}

#[offload(routine)]
fn not<T: Mask>(a: T) -> T {
    mask(T::N, |k| !lane(a, k))
}
