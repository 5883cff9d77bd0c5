//! Under `fast_math`, fuses a product with the sum or difference that uses it.

use crate::ir::*;
use crate::kernel::rewrite;
use crate::target::Target;
use std::collections::HashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fusion {
    /// Write `fma`, so that the result does not depend on the driver's choices.
    Required,
    /// Put both in one expression, which the driver fuses if the processor has the instruction.
    Allowed,
}

impl Fusion {
    pub fn of(target: &Target) -> Fusion {
        if target.runs_on_cpu { Fusion::Allowed } else { Fusion::Required }
    }
}

pub(crate) fn fuse(symbols: &mut Symbols, block: &mut Block, fusion: Fusion) {
    let mut products = HashMap::new();
    rewrite(symbols, block, &mut |b, stmt| {
        let StmtKind::Let(var, Op::Binary(op, left, right)) = stmt.kind else {
            return b.block.push(stmt);
        };
        let (ty, lanes) = (b.ty(var), b.symbols.lanes(var.into()));
        if op == Binary::Mul && ty.is_float() {
            products.insert(Atom::from(var), (left, right));
        }
        let factors = |atom| products.get(&atom).filter(|_| b.symbols.lanes(atom) == lanes);
        let (mut x, y, mut other, on_right) = match (op, factors(left), factors(right)) {
            (Binary::Add | Binary::Sub, _, Some(&(x, y))) => (x, y, left, true),
            (Binary::Add | Binary::Sub, Some(&(x, y)), _) => (x, y, right, false),
            _ => return b.block.push(stmt),
        };
        let fused = if fusion == Fusion::Required {
            if op == Binary::Sub {
                let negated = if on_right { &mut x } else { &mut other };
                *negated = b.unary(Unary::Neg, *negated);
            }
            Op::MulAdd(x, y, other)
        } else {
            let product = b.define(ty, lanes, Op::Binary(Binary::Mul, x, y)).into();
            if on_right { Op::Binary(op, other, product) } else { Op::Binary(op, product, other) }
        };
        b.push(StmtKind::Let(var, fused));
    });
}
