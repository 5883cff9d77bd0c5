//! The one definition of what each operation gives.

use crate::ir::{Atom, Binary, Combine, Comparison, Math, Op, Unary};
use crate::scalar::{Constant, Scalar};
use std::cmp::Ordering;

/// The result of `op`, which has type `ty`. It is `None` if `value` does not know an operand, or
/// if the operation reads a cell, memory or the grid.
pub fn evaluate(op: &Op, ty: Scalar, value: impl Fn(Atom) -> Option<Constant>) -> Option<Constant> {
    Some(match *op {
        Op::Copy(a) => value(a)?,
        Op::Unary(op, a) => unary(op, value(a)?),
        Op::Binary(op, a, b) => binary(op, value(a)?, value(b)?),
        Op::Compare(op, a, b) => Constant::bool(compare(op, value(a)?, value(b)?)),
        Op::Overflows(op, a, b) => Constant::bool(overflows(op, value(a)?, value(b)?)),
        Op::MulAdd(a, b, c) => mul_add(value(a)?, value(b)?, value(c)?),
        Op::Select(condition, a, b) => value(if value(condition)?.bits() != 0 { a } else { b })?,
        Op::Cast(a) => cast(value(a)?, ty),
        Op::Bits(a) => Constant::from_bits(ty, value(a)?.bits()),
        Op::Read(_) | Op::Load(_) | Op::Reduced(..) | Op::WorkItem(..) => return None,
        Op::Pack(_) | Op::Lane(..) | Op::Any(_) | Op::Shuffle(..) | Op::Matrix(..) => return None,
    })
}

/// Computes `$result` in the float type of the first constant, so that it rounds as Rust's does.
macro_rules! in_float {
    ($first:ident $(, $rest:ident)* => $result:expr) => {
        if $first.ty() == Scalar::F32 {
            let $first = f32::from_bits($first.bits() as u32);
            $(let $rest = f32::from_bits($rest.bits() as u32);)*
            Constant::from_bits(Scalar::F32, f32::to_bits($result).into())
        } else {
            let $first = f64::from_bits($first.bits());
            $(let $rest = f64::from_bits($rest.bits());)*
            Constant::from_bits(Scalar::F64, f64::to_bits($result))
        }
    };
}

pub fn unary(op: Unary, a: Constant) -> Constant {
    let ty = a.ty();
    if ty.is_float() {
        return float_unary(op, a);
    }
    let result = match op {
        Unary::Not if ty == Scalar::Bool => a.as_integer() ^ 1,
        Unary::Not => !a.as_integer(),
        Unary::Neg => -a.as_integer(),
        Unary::Abs => a.as_integer().abs(),
        Unary::CountOnes => a.bits().count_ones().into(),
        Unary::LeadingZeros => (a.bits().leading_zeros() - (64 - ty.bits())).into(),
        Unary::TrailingZeros => a.bits().trailing_zeros().min(ty.bits()).into(),
        _ => unreachable!("{op:?} takes a float"),
    };
    Constant::integer(ty, result)
}

fn float_unary(op: Unary, a: Constant) -> Constant {
    in_float!(a => match op {
        Unary::Neg => -a,
        Unary::Abs => a.abs(),
        Unary::Sqrt => a.sqrt(),
        Unary::Floor => a.floor(),
        Unary::Ceil => a.ceil(),
        Unary::Trunc => a.trunc(),
        Unary::Round => a.round(),
        Unary::RoundTiesEven => a.round_ties_even(),
        Unary::Math(function) => match function {
            Math::Cbrt => a.cbrt(),
            Math::Exp => a.exp(),
            Math::Exp2 => a.exp2(),
            Math::ExpM1 => a.exp_m1(),
            Math::Ln => a.ln(),
            Math::Ln1p => a.ln_1p(),
            Math::Log2 => a.log2(),
            Math::Log10 => a.log10(),
            Math::Sin => a.sin(),
            Math::Cos => a.cos(),
            Math::Tan => a.tan(),
            Math::Asin => a.asin(),
            Math::Acos => a.acos(),
            Math::Atan => a.atan(),
            Math::Sinh => a.sinh(),
            Math::Cosh => a.cosh(),
            Math::Tanh => a.tanh(),
            Math::Asinh => a.asinh(),
            Math::Acosh => a.acosh(),
            Math::Atanh => a.atanh(),
        },
        _ => unreachable!("{op:?} takes an integer"),
    })
}

pub fn binary(op: Binary, a: Constant, b: Constant) -> Constant {
    let ty = a.ty();
    if ty.is_float() {
        return float_binary(op, a, b);
    }
    let (x, y) = (a.as_integer(), b.as_integer());
    let count = b.bits() as u32 & (ty.bits() - 1);
    let result = match op {
        Binary::Add => x + y,
        Binary::Sub => x - y,
        Binary::Mul => x.wrapping_mul(y),
        Binary::Div | Binary::Rem if y == 0 || y == -1 && x == ty.limits().0 => 0,
        Binary::Div => x / y,
        Binary::Rem => x % y,
        Binary::And => x & y,
        Binary::Or => x | y,
        Binary::Xor => x ^ y,
        Binary::Shl => x << count,
        Binary::Shr => x >> count,
        Binary::RotateLeft => x << count | i128::from(a.bits()) >> (ty.bits() - count),
        Binary::Min => x.min(y),
        Binary::Max => x.max(y),
        _ => unreachable!("{op:?} takes floats"),
    };
    Constant::integer(ty, result)
}

fn float_binary(op: Binary, a: Constant, b: Constant) -> Constant {
    if op == Binary::PowInt {
        return in_float!(a => a.powi(b.as_integer() as i32));
    }
    in_float!(a, b => match op {
        Binary::Add => a + b,
        Binary::Sub => a - b,
        Binary::Mul => a * b,
        Binary::Div => a / b,
        Binary::Rem => a % b,
        Binary::Min => a.min(b),
        Binary::Max => a.max(b),
        Binary::CopySign => a.copysign(b),
        Binary::Pow => a.powf(b),
        Binary::Atan2 => a.atan2(b),
        Binary::Hypot => a.hypot(b),
        _ => unreachable!("{op:?} takes integers"),
    })
}

fn mul_add(a: Constant, b: Constant, c: Constant) -> Constant {
    in_float!(a, b, c => a.mul_add(b, c))
}

pub fn compare(op: Comparison, a: Constant, b: Constant) -> bool {
    let order = if a.ty().is_float() {
        a.as_float().partial_cmp(&b.as_float())
    } else {
        Some(a.as_integer().cmp(&b.as_integer()))
    };
    match op {
        Comparison::Eq => order.is_some_and(Ordering::is_eq),
        Comparison::Ne => !order.is_some_and(Ordering::is_eq),
        Comparison::Lt => order.is_some_and(Ordering::is_lt),
        Comparison::Le => order.is_some_and(Ordering::is_le),
        Comparison::Gt => order.is_some_and(Ordering::is_gt),
        Comparison::Ge => order.is_some_and(Ordering::is_ge),
    }
}

pub fn overflows(op: Binary, a: Constant, b: Constant) -> bool {
    let (x, y) = (a.as_integer(), b.as_integer());
    let exact = match op {
        Binary::Add => x + y,
        Binary::Sub => x - y,
        Binary::Mul => x.saturating_mul(y),
        _ => unreachable!("{op:?} has no test for overflow"),
    };
    let (least, greatest) = a.ty().limits();
    exact < least || exact > greatest
}

/// Rust's `as`.
pub fn cast(a: Constant, ty: Scalar) -> Constant {
    match (a.ty().is_float(), ty) {
        (true, _) if ty.is_float() => Constant::float(ty, a.as_float()),
        (true, _) => {
            let (least, greatest) = ty.limits();
            Constant::integer(ty, (a.as_float() as i128).clamp(least, greatest))
        }
        // Going through `f64` would round twice.
        (false, Scalar::F32) => Constant::float(ty, (a.as_integer() as f32).into()),
        (false, Scalar::F64) => Constant::float(ty, a.as_integer() as f64),
        (false, Scalar::Bool) => Constant::bool(a.bits() != 0),
        (false, _) => Constant::integer(ty, a.as_integer()),
    }
}

/// What a place holds after an update with `value`.
pub fn combine(how: Combine, held: Constant, value: Constant) -> Constant {
    match how.operation() {
        Ok(op) => binary(op, held, value),
        Err(comparison) if compare(comparison, value, held) => value,
        Err(_) => held,
    }
}

/// What no updates combine to.
pub fn identity(how: Combine, ty: Scalar) -> Constant {
    let (least, greatest) = ty.limits();
    let (float, integer) = match how {
        Combine::Add | Combine::Or | Combine::Xor => (-0.0, 0),
        Combine::Mul => (1.0, 1),
        Combine::And => (f64::NAN, if ty.is_signed() { -1 } else { greatest }),
        Combine::Min => (f64::NAN, greatest),
        Combine::Max => (f64::NAN, least),
        Combine::Replace(Comparison::Lt | Comparison::Le) => (f64::INFINITY, greatest),
        Combine::Replace(_) => (f64::NEG_INFINITY, least),
    };
    if ty.is_float() { Constant::float(ty, float) } else { Constant::integer(ty, integer) }
}
