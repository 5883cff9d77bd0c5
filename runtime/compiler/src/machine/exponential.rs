//! `exp` of an `f32` under `fast_math`, in vectors and to within two units in the last place.

use crate::ir::*;
use crate::kernel::rewrite;
use crate::scalar::Constant;
use crate::scalar::Scalar::{F32, I32};
use std::f64::consts::{LN_2, LOG2_E};

/// Beyond these the result is zero or infinite.
const LIMITS: [f64; 2] = [-104.0, 89.0];
/// `ln 2` without its last bits, so that its product with an exponent is exact.
const LN_2_HIGH: f64 = 0.693_359_375;
/// Adding this rounds a number to a whole one, which then stands in the lowest bits.
const SHIFTER: f64 = (3 << 22) as f64;

pub fn inline(symbols: &mut Symbols, body: &mut Block) {
    rewrite(symbols, body, &mut |b, stmt| match stmt.kind {
        StmtKind::Let(var, Op::Unary(Unary::Math(Math::Exp), x)) if b.ty(x) == F32 => {
            let power = exponential(b, x);
            b.push(StmtKind::Let(var, Op::Copy(power)));
        }
        _ => b.block.push(stmt),
    });
}

/// With `x = n ln 2 + r`, it is `2^n (1 + r + r²/2 + ..)`. A NaN goes through every step.
fn exponential(b: &mut Builder, mut x: Atom) -> Atom {
    let number = |value| Atom::from(Constant::float(F32, value));
    let mul_add = |b: &mut Builder, x: Atom, y: Atom, z: Atom| {
        let product = b.mul(x, y);
        b.add(product, z)
    };
    for (beyond, limit) in [Comparison::Lt, Comparison::Gt].into_iter().zip(LIMITS.map(number)) {
        let is_beyond = b.compare(beyond, x, limit);
        x = b.select(is_beyond, limit, x);
    }
    let shifted = mul_add(b, x, number(LOG2_E), number(SHIFTER));
    let n = b.sub(shifted, number(SHIFTER));
    let r = mul_add(b, n, number(-LN_2_HIGH), x);
    let r = mul_add(b, n, number(LN_2_HIGH - LN_2), r);
    let term = |k: u32| number(1.0 / f64::from((1..=k).product::<u32>()));
    let mut power = (0..7).rev().fold(term(7), |sum, k| mul_add(b, sum, r, term(k)));

    // Near the ends of the range `2^n` is no normal number, but each of two halves is.
    let (bits, one) = (b.bits(I32, shifted), Constant::integer(I32, 1));
    let exponents =
        b.sub(bits, Constant::integer(I32, i128::from((SHIFTER as f32).to_bits()) - 254));
    let half = b.binary(Binary::Shr, exponents, one);
    for exponent in [half, b.sub(exponents, half)] {
        let scale = b.binary(Binary::Shl, exponent, Constant::integer(I32, 23));
        let scale = b.bits(F32, scale);
        power = b.mul(power, scale);
    }
    power
}
