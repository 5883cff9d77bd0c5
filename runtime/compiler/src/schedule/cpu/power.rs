//! Takes `f32` powers of vectors through `f64`, which is several times quicker than pocl's `pow`.
//!
//! The spare bits absorb the error that the logarithm's product magnifies. Whatever is not a
//! positive finite base with a finite exponent is still left to `pow`.

use crate::ir::*;
use crate::kernel::rewrite;
use crate::scalar::{Constant, Scalar};

pub fn widen_powers(symbols: &mut Symbols, body: &mut Block) {
    rewrite(symbols, body, &mut |b, stmt| {
        let StmtKind::Let(var, Op::Binary(Binary::Pow, x, y)) = stmt.kind else {
            return b.block.push(stmt);
        };
        let lanes = b.symbols.lanes(var.into());
        if b.ty(var) != Scalar::F32 || lanes == 1 {
            return b.block.push(stmt);
        }
        let (base, exponent) = (b.cast(Scalar::F64, x), b.cast(Scalar::F64, y));
        let logarithm = b.unary(Unary::Math(Math::Ln), base);
        let product = b.mul(logarithm, exponent);
        let power = b.unary(Unary::Math(Math::Exp), product);
        let power = b.cast(Scalar::F32, power);
        let result = b.declare(power);
        let size = b.unary(Unary::Abs, product);
        let ordinary = b.compare(Comparison::Lt, size, Constant::float(Scalar::F64, f64::INFINITY));
        let special = b.not(ordinary);
        let special = b.op(Scalar::Bool, Op::Any(special));
        b.when(special, |b| {
            let exact = b.binary(Binary::Pow, x, y);
            let merged = b.select(ordinary, power, exact);
            b.write(result, merged);
        });
        b.push(StmtKind::Let(var, Op::Read(result)));
    });
}
