//! Identities that look at how an operation's operands were made. All hold with wrapping.

use super::forward::Forward;
use crate::interpret::binary;
use crate::ir::{Atom, Binary, Comparison, Op, Unary};
use crate::scalar::Scalar;

impl Forward<'_> {
    /// A simpler operation with the same value.
    pub fn rewrite(&mut self, ty: Scalar, op: Op) -> Op {
        match op {
            Op::Unary(Unary::Not, a) => match self.definition(a) {
                Some(&Op::Unary(Unary::Not, inner)) => Op::Copy(inner),
                Some(&Op::Compare(op, x, y)) if !self.symbols.ty(x).is_float() => {
                    Op::Compare(op.negated(), x, y)
                }
                _ => op,
            },
            Op::Binary(how, a, b) if ty.is_integer() => self.arithmetic(how, a, b).unwrap_or(op),
            Op::Cast(a) if ty.is_integer() => match self.definition(a) {
                Some(&Op::Cast(inner)) if self.cast_is_needless(inner, a, ty) => Op::Cast(inner),
                _ => op,
            },
            Op::Select(condition, a, b) if condition.var().is_some() && a != b => {
                self.select(ty, condition, a, b).unwrap_or(op)
            }
            _ => op,
        }
    }

    /// Whether `first as _ as last` is `first as last`: the middle type keeps all the bits needed.
    fn cast_is_needless(&self, first: Atom, middle: Atom, last: Scalar) -> bool {
        let (first, middle) = (self.symbols.ty(first), self.symbols.ty(middle));
        first.is_integer() && middle.is_integer() && middle.size() >= last.size()
    }

    fn arithmetic(&self, op: Binary, a: Atom, b: Atom) -> Option<Op> {
        use Binary::{Add, Mul, Sub};
        if op.commutes() && a.constant().is_some() && b.var().is_some() {
            return Some(self.arithmetic(op, b, a).unwrap_or(Op::Binary(op, b, a)));
        }
        let &Op::Binary(inner, x, y) = self.definition(a)? else { return None };
        match (inner, op, y.constant().zip(b.constant())) {
            (Add, Sub, _) | (Sub, Add, _) if y == b => Some(Op::Copy(x)),
            (Add, Sub, _) if x == b => Some(Op::Copy(y)),
            (Add, Add, Some((y, b))) | (Mul, Mul, Some((y, b))) => {
                Some(Op::Binary(op, x, binary(op, y, b).into()))
            }
            _ => None,
        }
    }

    fn select(&mut self, ty: Scalar, condition: Atom, a: Atom, b: Atom) -> Option<Op> {
        if ty == Scalar::Bool {
            let mut not = || self.value(ty, Op::Unary(Unary::Not, condition));
            return match (a.integer(), b.integer()) {
                (_, Some(0)) => Some(Op::Binary(Binary::And, condition, a)),
                (Some(1), _) => Some(Op::Binary(Binary::Or, condition, b)),
                (Some(_), _) => Some(Op::Binary(Binary::And, not(), b)),
                (_, Some(_)) => Some(Op::Binary(Binary::Or, not(), a)),
                _ => None,
            };
        }
        match *self.definition(condition)? {
            Op::Unary(Unary::Not, inner) => Some(Op::Select(inner, b, a)),
            Op::Compare(op, x, y) if ty.is_integer() && [(x, y), (y, x)].contains(&(a, b)) => {
                match if a == x { op } else { op.mirrored() } {
                    Comparison::Lt | Comparison::Le => Some(Op::Binary(Binary::Min, a, b)),
                    Comparison::Gt | Comparison::Ge => Some(Op::Binary(Binary::Max, a, b)),
                    Comparison::Eq | Comparison::Ne => None,
                }
            }
            _ => None,
        }
    }
}
