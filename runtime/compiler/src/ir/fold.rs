//! What an operation gives, where its own operands settle it.

use super::{Atom, Binary, Comparison, Op, Symbols};
use crate::interpret::evaluate;
use crate::scalar::{Constant, Scalar};

/// An atom that equals `op`, whose result has type `ty`: a constant, or one of its operands.
/// Float identities are left alone, since `x + 0.0` is not `x`.
pub fn fold(symbols: &Symbols, ty: Scalar, op: &Op) -> Option<Atom> {
    if let Some(value) = evaluate(op, ty, Atom::constant) {
        return Some(value.into());
    }
    match *op {
        Op::Copy(a) => Some(a),
        Op::Cast(a) | Op::Bits(a) if symbols.ty(a) == ty => Some(a),
        Op::Select(condition, a, b) => match (condition.integer(), a.integer(), b.integer()) {
            (Some(holds), ..) => Some(if holds != 0 { a } else { b }),
            (_, Some(1), Some(0)) if ty == Scalar::Bool => Some(condition),
            _ => (a == b).then_some(a),
        },
        Op::Binary(op, a, b) if !ty.is_float() => {
            binary(op, ty, a, b).or_else(|| binary(op, ty, b, a).filter(|_| op.commutes()))
        }
        Op::Compare(op, a, b) if !symbols.ty(a).is_float() => {
            let ty = symbols.ty(a);
            compare(op, ty, a, b).or_else(|| compare(op.mirrored(), ty, b, a))
        }
        Op::Overflows(op, a, b) => {
            let harmless = |atom: Atom| {
                atom.integer() == Some(0) || op == Binary::Mul && atom.integer() == Some(1)
            };
            (harmless(b) || op.commutes() && harmless(a)).then_some(Constant::bool(false).into())
        }
        _ => None,
    }
}

fn binary(op: Binary, ty: Scalar, a: Atom, b: Atom) -> Option<Atom> {
    use Binary::*;
    let zero = Constant::zero(ty).into();
    let ones = if ty == Scalar::Bool { 1 } else { Constant::integer(ty, -1).as_integer() };
    let (least, greatest) = ty.limits();
    match (op, b.integer()) {
        (Sub | Xor, _) if a == b => Some(zero),
        (And | Or | Min | Max, _) if a == b => Some(a),
        (Add | Sub | Or | Xor | Shl | Shr | RotateLeft, Some(0)) | (Mul | Div, Some(1)) => Some(a),
        (Mul | And, Some(0)) | (Rem, Some(1)) => Some(zero),
        (And, Some(n)) if n == ones => Some(a),
        (Or, Some(n)) if n == ones => Some(b),
        (Min, Some(n)) if n == greatest => Some(a),
        (Max, Some(n)) if n == least => Some(a),
        (Min, Some(n)) if n == least => Some(b),
        (Max, Some(n)) if n == greatest => Some(b),
        _ => None,
    }
}

fn compare(op: Comparison, ty: Scalar, a: Atom, b: Atom) -> Option<Atom> {
    use Comparison::*;
    let (least, greatest) = ty.limits();
    let holds = match (op, b.integer()) {
        _ if a == b => matches!(op, Eq | Le | Ge),
        (Lt | Ge, Some(n)) if n == least => op == Ge,
        (Gt | Le, Some(n)) if n == greatest => op == Le,
        (Eq, Some(1)) | (Ne, Some(0)) if ty == Scalar::Bool => return Some(a),
        _ => return None,
    };
    Some(Constant::bool(holds).into())
}

impl Binary {
    /// Whether integer operands may change places.
    pub fn commutes(self) -> bool {
        use Binary::*;
        matches!(self, Add | Mul | And | Or | Xor | Min | Max)
    }
}
