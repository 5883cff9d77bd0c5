//! Vectors, and their methods that work lane by lane or combine the lanes.

use super::build::{is_sse2, without_assertions};
use super::mask::mask;
use super::{LANES, Ring, Row, consecutive, totals};
use crate::describe::foreign::{Nature, give_up, methods, number, overloads, regroup};
use crate::describe::index::Indexed;
use crate::describe::method::{Integer, Primitive};
use crate::describe::shape::shapes;
use crate::describe::value::values;
use crate::{Value, offload};
use glam::{
    DVec2, DVec3, DVec4, IVec2, IVec3, IVec4, UVec2, UVec3, UVec4, Vec2, Vec3, Vec3A, Vec4,
};
use num_traits::{Euclid, Float, Num, NumOps};
use num_traits::{
    SaturatingAdd, SaturatingMul, SaturatingSub, WrappingAdd, WrappingMul, WrappingSub,
};
use offload_compiler::syntax::{Arithmetic, Operator};
use offload_compiler::types::{Operand, Overload};
use std::ops::Neg;

pub trait Vector:
    Ring + Row<<Self as Vector>::Lane> + NumOps + NumOps<<Self as Vector>::Lane>
{
    type Lane: Value + Num + PartialOrd;
    type Bools: Row<bool>;
    const N: usize;
    /// It may use the processor's own vectors.
    const IS_ALIGNED: bool;
}

pub trait Real: Value + Float + Primitive + Euclid {}
impl Real for f32 {}
impl Real for f64 {}

pub trait Floats: Vector<Lane: Real> + Neg<Output = Self> {}
impl<T: Vector<Lane: Real> + Neg<Output = Self>> Floats for T {}

pub trait Integers: Vector<Lane = i32> {}
impl<T: Vector<Lane = i32>> Integers for T {}

pub trait Counts: Vector<Lane: Integer + Ord + Wraps> {}
impl<T: Vector<Lane: Integer + Ord + Wraps>> Counts for T {}

pub trait Wraps:
    WrappingAdd + WrappingSub + WrappingMul + SaturatingAdd + SaturatingSub + SaturatingMul
{
}
impl Wraps for i32 {}
impl Wraps for u32 {}

macro_rules! vectors {
    ($($vector:ident [$lane:ty; $lanes:literal] $is_aligned:literal $operators:ident;)*) => {$(
        impl Vector for $vector {
            type Lane = $lane;
            type Bools = [bool; $lanes];
            const N: usize = $lanes;
            const IS_ALIGNED: bool = $is_aligned;
        }
        impl Ring for $vector {
            const ZERO: Self = Self::ZERO;
            const ONE: Self = Self::ONE;
        }
        impl Row<$lane> for $vector {}
        #[diagnostic::do_not_recommend]
        impl<Mode, Demand> Indexed<Mode, usize, Demand> for $vector {}
        shapes! { [] $vector => consecutive::<Self, $lane>(Nature::Lanes, &LANES[..$lanes], $operators::<Self>()); }
        values! { [] $vector; }
    )*};
}

vectors! {
    Vec2 [f32; 2] false totals;
    Vec3 [f32; 3] false totals;
    Vec3A [f32; 3] true with_remainders;
    Vec4 [f32; 4] true with_remainders;
    DVec2 [f64; 2] false totals;
    DVec3 [f64; 3] false totals;
    DVec4 [f64; 4] false totals;
    IVec2 [i32; 2] false totals;
    IVec3 [i32; 3] false totals;
    IVec4 [i32; 4] false totals;
    UVec2 [u32; 2] false totals;
    UVec3 [u32; 3] false totals;
    UVec4 [u32; 4] false totals;
}

fn with_remainders<T: Floats>() -> Vec<Overload> {
    let rem = Operator::Binary(Arithmetic::Rem);
    let remainders = overloads! {
        rem, Operand::Own => modulo<T>;
        rem, number::<T::Lane>(Operand::Scalar) => modulo_number<T>;
        rem, number::<T::Lane>(Operand::Before) => number_modulo<T>;
    };
    [totals::<T>(), remainders].concat()
}

methods! {
    Any<T: Vector> for [Vec2 Vec3 Vec3A Vec4 DVec2 DVec3 DVec4 IVec2 IVec3 IVec4 UVec2 UVec3 UVec4] {
        make [from_array(_)]
        at_cast [to_array()]
        new [splat(_) select(_ _ _) from_slice(_)]
        by [
            map(_) with_x(_) = with[0] with_y(_) = with[1] dot(_) length_squared() min(_) max(_) clamp(_ _)
            min_element() max_element() min_position() max_position() element_sum() element_product()
            write_to_slice(_)
        ]
        to [cmpeq(_) cmpne(_) cmplt(_) cmple(_) cmpgt(_) cmpge(_)]
    }
    Two<T: Vector> for [Vec2 DVec2 IVec2 UVec2] {
        make [new(_ _)]
        cast [extend(_)]
        at_cast [as_vec2() as_dvec2() as_ivec2() as_uvec2()]
    }
    Three<T: Vector> for [Vec3 Vec3A DVec3 IVec3 UVec3] {
        make [new(_ _ _)]
        cast [extend(_) to_vec3() to_vec3a()]
        at_cast [as_vec3() as_vec3a() as_dvec3() as_ivec3() as_uvec3()]
    }
    Four<T: Vector> for [Vec4 DVec4 IVec4 UVec4] {
        make [new(_ _ _ _)]
        at_cast [as_vec4() as_dvec4() as_ivec4() as_uvec4()]
        by [with_w(_) = with[3]]
    }
    Deep<T: Vector> for [Vec3 Vec3A Vec4 DVec3 DVec4 IVec3 IVec4 UVec3 UVec4] {
        cast [truncate()]
        by [with_z(_) = with[2]]
    }
    Signed<T: Integers> for [IVec2 IVec3 IVec4] {
        by [abs() = whole_abs signum() = whole_signum div_euclid(_) = whole_quotient rem_euclid(_) = whole_remainder]
    }
    Counted<T: Counts> for [IVec2 IVec3 IVec4 UVec2 UVec3 UVec4] {
        by [
            manhattan_distance(_) chebyshev_distance(_) wrapping_add(_) wrapping_sub(_) wrapping_mul(_)
            saturating_add(_) saturating_sub(_) saturating_mul(_)
        ]
    }
    Rounded<T: Floats> for [Vec2 Vec3 Vec3A Vec4 DVec2 DVec3 DVec4] {
        by [
            abs() signum() copysign(_) div_euclid(_) rem_euclid(_) round() floor() ceil() trunc() fract()
            fract_gl() recip() exp() exp2() ln() log2() powf(_) mul_add(_ _) is_finite() is_nan()
        ]
    }
}

/// Whether it rounds as SSE2 has it.
#[offload(routine)]
pub(super) fn is_wide<T: Vector>(_: T) -> bool {
    T::IS_ALIGNED && is_sse2()
}

#[offload(routine)]
pub(super) fn lanewise<T: Vector>(lane: impl Fn(usize) -> T::Lane) -> T {
    let mut vector = T::ZERO;
    for k in 0..T::N {
        vector[k] = lane(k);
    }
    vector
}

#[offload(routine)]
pub(super) fn splat<T: Vector>(value: T::Lane) -> T {
    regroup([value; 4])
}

#[offload(routine)]
fn select<T: Vector>(mask: T::Bools, a: T, b: T) -> T {
    let mask: T::Bools = regroup(mask);
    lanewise(|k| if mask[k] { a[k] } else { b[k] })
}

#[offload(routine)]
fn from_slice<T: Vector>(lanes: &[T::Lane]) -> T {
    if lanes.len() < T::N {
        give_up();
    }
    lanewise(|k| lanes[k])
}

#[offload(routine)]
fn write_to_slice<T: Vector>(vector: T, lanes: &mut [T::Lane]) {
    if lanes.len() < T::N {
        give_up();
    }
    for k in 0..T::N {
        lanes[k] = vector[k];
    }
}

#[offload(routine)]
fn map<T: Vector>(vector: T, change: fn(T::Lane) -> T::Lane) -> T {
    lanewise(|k| change(vector[k]))
}

#[offload(routine)]
fn with<T: Vector, const K: usize>(mut vector: T, lane: T::Lane) -> T {
    vector[K] = lane;
    vector
}

#[offload(routine)]
pub(super) fn dot<T: Vector>(a: T, b: T) -> T::Lane {
    if is_wide(a) && T::N == 4 {
        let terms = a * b;
        return (terms[0] + terms[2]) + (terms[1] + terms[3]);
    }
    (1..T::N).fold(a[0] * b[0], |sum, k| sum + a[k] * b[k])
}

#[offload(routine)]
pub(super) fn length_squared<T: Vector>(vector: T) -> T::Lane {
    dot(vector, vector)
}

#[offload(routine)]
fn gap<T: Counts>(a: T, b: T, k: usize) -> u32 {
    regroup(a[k].max(b[k]).wrapping_sub(&a[k].min(b[k])))
}

#[offload(routine)]
fn manhattan_distance<T: Counts>(a: T, b: T) -> u32 {
    (0..T::N).fold(0, |sum, k| sum + gap(a, b, k))
}

#[offload(routine)]
fn chebyshev_distance<T: Counts>(a: T, b: T) -> u32 {
    (0..T::N).fold(0, |most, k| gap(a, b, k).max(most))
}

#[offload(routine)]
fn element_sum<T: Vector>(v: T) -> T::Lane {
    if is_wide(v) {
        return (v[0] + v[1]) + (v[2] + if T::N == 4 { v[3] } else { T::ZERO[0] });
    }
    (1..T::N).fold(v[0], |sum, k| sum + v[k])
}

#[offload(routine)]
fn element_product<T: Vector>(v: T) -> T::Lane {
    if is_wide(v) && T::N == 4 {
        return (v[0] * v[1]) * (v[2] * v[3]);
    }
    (1..T::N).fold(v[0], |product, k| product * v[k])
}

/// With a NaN on either side, the second wins.
macro_rules! extremes {
    ($($name:ident $element:ident $position:ident $beats:tt $ties:tt;)*) => {$(
        #[offload(routine)]
        fn $name<T: Vector>(a: T, b: T) -> T {
            // Other processors' vectors treat a NaN otherwise.
            is_wide(a);
            lanewise(|k| if a[k] $beats b[k] { a[k] } else { b[k] })
        }

        #[offload(routine)]
        fn $element<T: Vector>(v: T) -> T::Lane {
            let better = |a: T::Lane, b: T::Lane| if a $beats b { a } else { b };
            if is_wide(v) {
                return better(better(v[0], v[2]), better(v[1], v[T::N - 1]));
            }
            (0..T::N - 1).rev().fold(v[T::N - 1], |best, k| better(v[k], best))
        }

        #[offload(routine)]
        fn $position<T: Vector>(v: T) -> usize {
            if T::N == 2 {
                return if v[0] $ties v[1] { 0 } else { 1 };
            }
            (1..T::N).fold((0, v[0]), |best, k| if v[k] $beats best.1 { (k, v[k]) } else { best }).0
        }
    )*};
}
extremes! {
    min min_element min_position < <=;
    max max_element max_position > >=;
}

#[offload(routine)]
fn clamp<T: Vector>(vector: T, low: T, high: T) -> T {
    without_assertions();
    min(max(vector, low), high)
}

macro_rules! comparisons {
    ($($name:ident $operator:tt)*) => {$(
        #[offload(routine)]
        fn $name<T: Vector, R: Value>(a: T, b: T) -> R {
            mask(T::N, |k| a[k] $operator b[k])
        }
    )*};
}
comparisons!(cmpeq == cmpne != cmplt < cmple <= cmpgt > cmpge >=);

/// Each applies a method of numbers to the lanes.
macro_rules! lanewise {
    ($bound:ident: $($name:ident($($other:ident),*) = $method:ident $(($borrow:tt))?;)*) => {$(
        lanewise!(@one $bound $name $method [$($other)*] [$($borrow)?]);
    )*};
    (@one $bound:ident $name:ident $method:ident [$($other:ident)*] []) => {
        #[offload(routine)]
        fn $name<T: $bound>(vector: T $(, $other: T)*) -> T {
            lanewise(|k| vector[k].$method($($other[k]),*))
        }
    };
    (@one $bound:ident $name:ident $method:ident [$other:ident] [&]) => {
        #[offload(routine)]
        fn $name<T: $bound>(vector: T, $other: T) -> T {
            lanewise(|k| vector[k].$method(&$other[k]))
        }
    };
}
lanewise! { Integers:
    whole_abs() = abs;
    whole_signum() = signum;
    whole_quotient(by) = div_euclid;
    whole_remainder(by) = rem_euclid;
}
lanewise! { Counts:
    wrapping_add(other) = wrapping_add(&);
    wrapping_sub(other) = wrapping_sub(&);
    wrapping_mul(other) = wrapping_mul(&);
    saturating_add(other) = saturating_add(&);
    saturating_sub(other) = saturating_sub(&);
    saturating_mul(other) = saturating_mul(&);
}
lanewise! { Floats:
    abs() = abs;
    signum() = signum;
    copysign(sign) = copysign;
    div_euclid(by) = div_euclid(&);
    rem_euclid(by) = rem_euclid(&);
    recip() = recip;
    exp() = exp;
    exp2() = exp2;
    ln() = ln;
    log2() = log2;
    mul_add(factor, term) = mul_add;
}

#[offload(routine)]
fn powf<T: Floats>(vector: T, exponent: T::Lane) -> T {
    lanewise(|k| vector[k].powf(exponent))
}

/// With SSE2 a lane passes through an integer, which has no negative zero.
#[offload(routine)]
fn whole<T: Floats>(vector: T, rounded: impl Fn(T::Lane) -> T::Lane) -> T {
    let whole: T = lanewise(|k| rounded(vector[k]));
    if is_wide(vector) { whole + T::ZERO } else { whole }
}

#[offload(routine)]
fn round<T: Floats>(vector: T) -> T {
    whole(vector, |x| {
        let narrow: f32 = regroup(x);
        if is_wide(vector) { regroup(narrow.round_ties_even()) } else { x.round() }
    })
}

#[offload(routine)]
fn floor<T: Floats>(vector: T) -> T {
    whole(vector, |x| x.floor())
}

#[offload(routine)]
fn ceil<T: Floats>(vector: T) -> T {
    whole(vector, |x| x.ceil())
}

#[offload(routine)]
fn trunc<T: Floats>(vector: T) -> T {
    whole(vector, |x| x.trunc())
}

#[offload(routine)]
fn fract<T: Floats>(vector: T) -> T {
    vector - trunc(vector)
}

#[offload(routine)]
fn fract_gl<T: Floats>(vector: T) -> T {
    vector - floor(vector)
}

#[offload(routine)]
fn modulo<T: Floats>(a: T, b: T) -> T {
    if is_wide(a) { a - floor(a / b) * b } else { lanewise(|k| a[k] % b[k]) }
}

#[offload(routine)]
fn modulo_number<T: Floats>(a: T, b: T::Lane) -> T {
    modulo(a, splat(b))
}

#[offload(routine)]
fn number_modulo<T: Floats>(a: T::Lane, b: T) -> T {
    modulo(splat(a), b)
}

#[offload(routine)]
pub(super) fn is_finite<T: Floats>(vector: T) -> bool {
    (0..T::N).fold(true, |all, k| all & vector[k].is_finite())
}

#[offload(routine)]
pub(super) fn is_nan<T: Floats>(vector: T) -> bool {
    (0..T::N).fold(false, |any, k| any | vector[k].is_nan())
}
