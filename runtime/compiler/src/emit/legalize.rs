//! Rewrites the operations that OpenCL C lacks, or that drivers get wrong, in terms of others.
//!
//! Afterwards a `Cast` from a float to an integer is only reached with a value in range, no `bool`
//! is loaded, stored or ordered, no address or atomic update has lanes, and a power of -1/2 stands
//! for `rsqrt`.

use super::power;
use crate::ir::*;
use crate::kernel::rewrite;
use crate::scalar::{Constant, Scalar};
use std::collections::HashMap;

/// `keeps` says which operations the back end would rather have as they are, given their result.
pub(crate) fn legalize(
    symbols: &mut Symbols,
    block: &mut Block,
    keeps: impl Fn(&Symbols, &Register, &Op) -> bool,
) {
    let floors = power::floors(block);
    rewrite(symbols, block, &mut |b, stmt| match &stmt.kind {
        StmtKind::Let(var, op) if keeps(b.symbols, &b.symbols.vars[*var], op) => b.block.push(stmt),
        StmtKind::Let(var, op) => match operation(b, *var, op, &floors) {
            Some(value) => b.push(StmtKind::Let(*var, Op::Copy(value))),
            None => b.block.push(stmt),
        },
        StmtKind::Store(address, value) => store(b, *address, *value),
        &StmtKind::Atomic { address, combine, value, old } if b.symbols.lanes(value) > 1 => {
            let width = b.ty(value).size() / b.symbols.buffers[address.buffer].unit();
            for k in 0..b.symbols.lanes(value) {
                let offset = b.like(address.index, (usize::from(k) * width) as i128);
                let address = Address::new(address.buffer, b.add(address.index, offset));
                let value = lane(b, value, k);
                b.push(StmtKind::Atomic { address, combine, value, old });
            }
        }
        _ => b.block.push(stmt),
    });
}

fn operation(b: &mut Builder, var: Var, op: &Op, floors: &HashMap<Atom, f64>) -> Option<Atom> {
    let (ty, lanes) = (b.ty(var), b.symbols.lanes(var.into()));
    let zero = Constant::zero(ty);
    Some(match *op {
        Op::Load(address) if ty == Scalar::Bool => {
            let byte = load(b, Scalar::U8, lanes, address);
            b.compare(Comparison::Ne, byte, Constant::zero(Scalar::U8))
        }
        Op::Load(address) if b.symbols.lanes(address.index) > 1 => load(b, ty, lanes, address),
        Op::Cast(a) | Op::Bits(a) if b.ty(a) == ty => a,
        Op::Cast(a) | Op::Bits(a) if b.ty(a) == Scalar::Bool => number(b, ty, a),
        Op::Cast(a) | Op::Bits(a) if ty == Scalar::Bool => {
            b.compare(Comparison::Ne, a, Constant::zero(b.ty(a)))
        }
        Op::Cast(a) if b.ty(a).is_float() && ty.is_integer() => saturate(b, ty, a),
        Op::Compare(comparison, x, y) if b.ty(x) == Scalar::Bool => {
            let (x, y) = (number(b, Scalar::I32, x), number(b, Scalar::I32, y));
            b.compare(comparison, x, y)
        }
        Op::Binary(Binary::Min | Binary::Mul, x, y) if ty == Scalar::Bool => b.and(x, y),
        Op::Binary(Binary::Max, x, y) if ty == Scalar::Bool => b.or(x, y),
        Op::Binary(Binary::RotateLeft, x, count) => {
            let (x, count) = (b.cast(ty.unsigned(), x), b.cast(ty.unsigned(), count));
            let back = b.unary(Unary::Neg, count);
            let (high, low) = (b.binary(Binary::Shl, x, count), b.binary(Binary::Shr, x, back));
            let rotated = b.or(high, low);
            b.cast(ty, rotated)
        }
        Op::Unary(Unary::TrailingZeros, x) => {
            let (below, clear) = (b.sub(x, Constant::integer(ty, 1)), b.not(x));
            let trailing = b.and(below, clear);
            b.unary(Unary::CountOnes, trailing)
        }
        Op::Unary(Unary::Abs, x) if ty.is_integer() => {
            let (negative, negated) = (b.compare(Comparison::Lt, x, zero), b.unary(Unary::Neg, x));
            b.select(negative, negated, x)
        }
        Op::Binary(op @ (Binary::Pow | Binary::PowInt), x, y) => {
            power::expand(b, op, x, y, floors.contains_key(&x))?
        }
        Op::Overflows(op, x, y) => overflows(b, op, x, y)?,
        _ => return None,
    })
}

/// A `bool` as 0 or 1.
fn number(b: &mut Builder, ty: Scalar, flag: Atom) -> Atom {
    let one = if ty.is_float() { Constant::float(ty, 1.0) } else { Constant::integer(ty, 1) };
    b.select(flag, one, Constant::zero(ty))
}

fn load(b: &mut Builder, ty: Scalar, lanes: u8, address: Address) -> Atom {
    if b.symbols.lanes(address.index) == 1 {
        return b.define(ty, lanes, Op::Load(address)).into();
    }
    let mut scalar = |k| {
        let index = lane(b, address.index, k);
        b.load(ty, Address::new(address.buffer, index))
    };
    let scalars = (0..lanes).map(&mut scalar).collect();
    b.op(ty, Op::Pack(scalars))
}

fn store(b: &mut Builder, address: Address, value: Atom) {
    let value = if b.ty(value) == Scalar::Bool { number(b, Scalar::U8, value) } else { value };
    match b.symbols.lanes(address.index) {
        1 => b.store(address, value),
        lanes => (0..lanes).for_each(|k| {
            let (index, value) = (lane(b, address.index, k), lane(b, value, k));
            b.store(Address::new(address.buffer, index), value);
        }),
    }
}

pub fn lane(b: &mut Builder, atom: Atom, k: u8) -> Atom {
    if b.symbols.lanes(atom) == 1 { atom } else { b.op(b.ty(atom), Op::Lane(atom, k)) }
}

/// Rust's `as` from a float to an integer. Drivers disagree on NaN in `convert_T_sat`.
fn saturate(b: &mut Builder, ty: Scalar, x: Atom) -> Atom {
    let (float, (least, greatest)) = (b.ty(x), ty.limits());
    // Both limits are zero or powers of two, so they are exact.
    let low = Constant::float(float, least as f64);
    let high = Constant::float(float, (greatest + 1) as f64);
    let (above, below) = (b.compare(Comparison::Gt, x, low), b.compare(Comparison::Lt, x, high));
    let inside = b.and(above, below);
    let safe = b.select(inside, x, Constant::zero(float));
    let mut value = b.cast(ty, safe);
    for (comparison, limit, result) in
        [(Comparison::Ge, high, greatest), (Comparison::Le, low, least)]
    {
        if result != 0 {
            let beyond = b.compare(comparison, x, limit);
            value = b.select(beyond, Constant::integer(ty, result), value);
        }
    }
    value
}

/// Leaves the product of 64-bit integers, which takes `mul_hi`.
fn overflows(b: &mut Builder, op: Binary, x: Atom, y: Atom) -> Option<Atom> {
    let ty = b.ty(x);
    if op == Binary::Mul {
        if ty.size() == 8 {
            return None;
        }
        let wide = if ty.is_signed() { Scalar::I64 } else { Scalar::U64 };
        let (x, y) = (b.cast(wide, x), b.cast(wide, y));
        let exact = b.mul(x, y);
        let wrapped = b.cast(ty, exact);
        let wrapped = b.cast(wide, wrapped);
        return Some(b.compare(Comparison::Ne, exact, wrapped));
    }
    let result = b.binary(op, x, y);
    Some(match (op, ty.is_signed()) {
        (Binary::Add, false) => b.compare(Comparison::Lt, result, x),
        (_, false) => b.compare(Comparison::Lt, x, y),
        // The sign changed, although the other operand could only have taken it further that way.
        (_, true) => {
            let changed = b.binary(Binary::Xor, result, x);
            let other = b.binary(Binary::Xor, y, if op == Binary::Add { result } else { x });
            let both = b.and(changed, other);
            b.compare(Comparison::Lt, both, Constant::zero(ty))
        }
    })
}
