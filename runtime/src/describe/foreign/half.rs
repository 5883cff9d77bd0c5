//! `half::f16` and `half::bf16`. As on the host, arithmetic is that of `f32`, rounded once more.

use super::{Nature, methods, overloads, regroup, shape};
use crate::describe::shape::{field, shapes};
use crate::describe::value::values;
use crate::{Value, offload};
use half::{bf16, f16};
use offload_compiler::scalar::Scalar;
use offload_compiler::syntax::{Arithmetic, Method, Operator};
use offload_compiler::types::{Operand, Type};
use std::cmp::Ordering;
use std::iter::Empty;

const SIGN: u16 = 0x8000;

pub trait Half: Value {
    /// It is the upper half of an `f32`.
    const IS_BRAIN: bool;
    const INFINITY: u16;
}

impl Half for f16 {
    const IS_BRAIN: bool = false;
    const INFINITY: u16 = f16::INFINITY.to_bits();
}

impl Half for bf16 {
    const IS_BRAIN: bool = true;
    const INFINITY: u16 = bf16::INFINITY.to_bits();
}

shapes! {
    [] f16 => describe::<f16>();
    [] bf16 => describe::<bf16>();
}
values! { [] f16; [] bf16; }

/// The methods that `num_traits::Float` has too are listed here, where generic code finds them.
fn describe<T: Half>() -> Type {
    use {Arithmetic::*, Operand::Own, Operator::Binary};
    let operators = overloads! {
        Binary(Add), Own => add<T>;
        Binary(Sub), Own => sub<T>;
        Binary(Mul), Own => mul<T>;
        Binary(Div), Own => div<T>;
        Binary(Rem), Own => rem<T>;
        Operator::Neg, Own => neg<T>;
        Operator::Equal, Own => eq<T>;
        Operator::Order, Own => partial_cmp<T>;
        Operator::Sum, Own => sum<T>;
        Operator::Product, Own => product<T>;
        Operator::From, Operand::Scalar(Scalar::U8) => from_byte<T, u8>;
        Operator::From, Operand::Scalar(Scalar::I8) => from_byte<T, i8>;
        Operator::Into, Operand::Scalar(Scalar::F32) => to_f32<T>;
        Operator::Into, Operand::Scalar(Scalar::F64) => to_f64<T>;
        Operator::Method(Method::Min), Own => min<T>;
        Operator::Method(Method::Max), Own => max<T>;
        Operator::Method(Method::Copysign), Own => copysign<T>;
        Operator::Method(Method::Signum), Own => signum<T>;
        Operator::Method(Method::TotalCmp), Own => total_cmp<T>;
        Operator::Method(Method::IsNan), Own => is_nan<T>;
        Operator::Method(Method::IsInfinite), Own => is_infinite<T>;
        Operator::Method(Method::IsFinite), Own => is_finite<T>;
        Operator::Method(Method::IsSignNegative), Own => is_sign_negative<T>;
        Operator::Method(Method::IsSignPositive), Own => is_sign_positive<T>;
    };
    shape::<T>(Nature::Encoded, vec![field::<u16>("0", 0)], operators)
}

methods! {
    Halves<T: Half> for [f16 bf16] {
        make [from_bits(_)]
        cast [to_bits()]
        new [from_f32(_) from_f64(_)]
        by [to_f32() to_f64()]
        known [
            min(_) max(_) copysign(_) signum() is_nan() is_infinite() is_finite() is_sign_negative()
            is_sign_positive()
        ]
    }
}

/// How `f16::from_f64` rounds, which depends on the processor.
#[derive(Clone, Copy, PartialEq, Value)]
enum Rounding {
    Once,
    ThroughF32,
    /// It looks only at the upper half of the bits, as `bf16::from_f64` always does.
    Truncating,
}

impl Default for Rounding {
    fn default() -> Rounding {
        let breaks_tie =
            |power| f16::from_f64(1.0 + 0.5f64.powi(11) + 0.5f64.powi(power)) != f16::ONE;
        match (breaks_tie(22), breaks_tie(40)) {
            (_, true) => Rounding::Once,
            (true, false) => Rounding::ThroughF32,
            (false, false) => Rounding::Truncating,
        }
    }
}

#[offload(routine)]
fn bits<T: Half>(x: T) -> u16 {
    regroup(x)
}

#[offload(routine)]
fn to_f32<T: Half>(x: T) -> f32 {
    let all = bits(x) as u32;
    if T::IS_BRAIN {
        return f32::from_bits(all << 16);
    }
    let size = all & 0x7fff;
    let bias: u32 = if size >= 0x7c00 { 224 << 23 } else { 112 << 23 };
    let (small, usual) =
        ((size as f32 * (f32::EPSILON / 2.0)).to_bits(), (size << 13).wrapping_add(bias));
    f32::from_bits((all ^ size) << 16 | if size < 0x400 { small } else { usual })
}

#[offload(routine)]
fn to_f64<T: Half>(x: T) -> f64 {
    to_f32(x) as f64
}

/// Drops the lowest bits, and rounds a tie to the even side.
#[offload(routine)]
fn shortened(bits: u32, by: u32) -> u32 {
    bits.wrapping_add((1 << (by - 1)) - 1).wrapping_add(bits >> by & 1) >> by
}

#[offload(routine)]
fn from_f32<T: Half>(x: f32) -> T {
    let size = x.abs().to_bits();
    let (rounded, nan) = if T::IS_BRAIN {
        (shortened(size, 16), size >> 16 | 0x40)
    } else {
        // At a half, the last bit of an `f32` is that of a subnormal `f16`.
        let small = (x.abs() + 0.5).to_bits() & 0x7ff;
        let usual = shortened(size.wrapping_sub(112 << 23), 13).min(0x7c00);
        (if size < 113 << 23 { small } else { usual }, size >> 13 & 0x3ff | 0x7e00)
    };
    regroup((x.to_bits() ^ size) >> 16 | if x.is_nan() { nan } else { rounded })
}

#[offload(routine)]
fn from_f64<T: Half>(x: f64) -> T {
    let upper = x.to_bits() >> 32 << 32;
    let kept = match if T::IS_BRAIN { Rounding::Truncating } else { Rounding::default() } {
        Rounding::ThroughF32 => x,
        _ if !x.is_finite() => x,
        Rounding::Truncating => f64::from_bits(upper),
        Rounding::Once => f64::from_bits(upper | ((x.to_bits() != upper) as u64) << 31),
    };
    // Among its own subnormals an `f32` would round first.
    let step = f32::MIN_POSITIVE as f64 / 128.0;
    let is_tiny = T::IS_BRAIN && kept.abs() < f32::MIN_POSITIVE as f64;
    from_f32(if is_tiny { (kept / step).round_ties_even() * step } else { kept } as f32)
}

#[offload(routine)]
fn from_byte<T: Half, B: Value>(byte: B) -> T {
    from_f32(regroup(byte))
}

macro_rules! arithmetic {
    ($($name:ident $operator:tt)*) => {$(
        #[offload(routine)]
        fn $name<T: Half>(a: T, b: T) -> T {
            from_f32(to_f32(a) $operator to_f32(b))
        }
    )*};
}
arithmetic!(add + sub - mul * div / rem %);

#[offload(routine)]
fn neg<T: Half>(x: T) -> T {
    regroup(bits(x) ^ SIGN)
}

#[offload(routine)]
fn eq<T: Half>(a: &T, b: &T) -> bool {
    to_f32(*a) == to_f32(*b)
}

#[offload(routine)]
fn partial_cmp<T: Half>(a: &T, b: &T) -> Option<Ordering> {
    to_f32(*a).partial_cmp(&to_f32(*b))
}

#[offload(routine)]
fn total_cmp<T: Half>(a: T, b: &T) -> Ordering {
    let key = |x: T| bits(x) ^ if is_sign_negative(x) { u16::MAX } else { SIGN };
    key(a).cmp(&key(*b))
}

#[offload(routine)]
fn sum<T: Half>(terms: Empty<T>) -> T {
    from_f32(terms.map(to_f32).sum())
}

#[offload(routine)]
fn product<T: Half>(factors: Empty<T>) -> T {
    from_f32(factors.map(to_f32).product())
}

#[offload(routine)]
fn min<T: Half>(a: T, b: T) -> T {
    if is_nan(a) | (to_f32(b) < to_f32(a)) { b } else { a }
}

#[offload(routine)]
fn max<T: Half>(a: T, b: T) -> T {
    if is_nan(a) | (to_f32(b) > to_f32(a)) { b } else { a }
}

#[offload(routine)]
fn copysign<T: Half>(size: T, sign: T) -> T {
    regroup(bits(size) & !SIGN | bits(sign) & SIGN)
}

#[offload(routine)]
fn signum<T: Half>(x: T) -> T {
    if is_nan(x) { x } else { copysign(from_f32(1.0), x) }
}

#[offload(routine)]
fn is_nan<T: Half>(x: T) -> bool {
    bits(x) & !SIGN > T::INFINITY
}

#[offload(routine)]
fn is_infinite<T: Half>(x: T) -> bool {
    bits(x) & !SIGN == T::INFINITY
}

#[offload(routine)]
fn is_finite<T: Half>(x: T) -> bool {
    bits(x) & !SIGN < T::INFINITY
}

#[offload(routine)]
fn is_sign_negative<T: Half>(x: T) -> bool {
    bits(x) >= SIGN
}

#[offload(routine)]
fn is_sign_positive<T: Half>(x: T) -> bool {
    bits(x) < SIGN
}
