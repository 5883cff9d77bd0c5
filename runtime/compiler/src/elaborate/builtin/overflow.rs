//! The `wrapping_`, `checked_`, `saturating_` and `overflowing_` methods of the integer types.

use crate::elaborate::loops::Directions;
use crate::elaborate::value::Value;
use crate::elaborate::writer::{FALSE, TRUE, count, number};
use crate::elaborate::{Elaborator, Flow};
use crate::ir::{Atom, Binary, FaultKind, Unary};
use crate::scalar::Scalar;
use crate::syntax::{Arithmetic, Method};

/// What a `wrapping_`, `checked_`, `saturating_` or `overflowing_` method does on overflow.
#[derive(Clone, Copy, PartialEq)]
pub enum Policy {
    Wrap,
    Check,
    Saturate,
    Report,
}

/// The operations that come under several policies.
#[derive(Clone, Copy)]
pub enum Operation {
    Binary(Binary),
    Euclid(Binary),
    /// With an operand of the other signedness.
    Mixed(Binary),
    Neg,
    Abs,
    Pow,
}

/// The two halves of such a method's name.
pub fn policy_of(method: Method) -> Option<(Policy, Operation)> {
    let (policy, operation) = method.name().split_once('_')?;
    let policy = match policy {
        "wrapping" => Policy::Wrap,
        "checked" => Policy::Check,
        "saturating" => Policy::Saturate,
        "overflowing" => Policy::Report,
        _ => return None,
    };
    let operation = match operation {
        "add" => Operation::Binary(Binary::Add),
        "sub" => Operation::Binary(Binary::Sub),
        "mul" => Operation::Binary(Binary::Mul),
        "div" => Operation::Binary(Binary::Div),
        "rem" => Operation::Binary(Binary::Rem),
        "shl" => Operation::Binary(Binary::Shl),
        "shr" => Operation::Binary(Binary::Shr),
        "div_euclid" => Operation::Euclid(Binary::Div),
        "rem_euclid" => Operation::Euclid(Binary::Rem),
        "add_signed" | "add_unsigned" => Operation::Mixed(Binary::Add),
        "sub_signed" | "sub_unsigned" => Operation::Mixed(Binary::Sub),
        "neg" => Operation::Neg,
        "abs" => Operation::Abs,
        "pow" => Operation::Pow,
        _ => return None,
    };
    Some((policy, operation))
}

impl Elaborator<'_> {
    pub(super) fn under_policy(
        &mut self,
        policy: Policy,
        operation: Operation,
        x: Atom,
        y: Atom,
    ) -> Flow<Value> {
        let ir = self.ir;
        let ty = ir.ty(x);
        // The wrapped result, whether it is wrong, and if so whether the true one is too low.
        let (wrapped, fails, low) = match operation {
            Operation::Binary(Binary::Sub) if !ty.is_signed() => (ir.sub(x, y), ir.lt(x, y), TRUE),
            Operation::Binary(op @ (Binary::Add | Binary::Sub)) => {
                (ir.binary(op, x, y), ir.overflows(op, x, y), ir.is_negative(x))
            }
            Operation::Binary(op @ Binary::Mul) => {
                (ir.mul(x, y), ir.overflows(op, x, y), ir.is_negative(ir.xor(x, y)))
            }
            Operation::Binary(op @ (Binary::Shl | Binary::Shr)) => {
                (ir.binary(op, x, ir.cast(ty, y)), ir.not(ir.shift_fits(x, y)), FALSE)
            }
            Operation::Binary(op) | Operation::Euclid(op) => {
                if policy != Policy::Check {
                    let kind = if op == Binary::Div { Arithmetic::Div } else { Arithmetic::Rem };
                    ir.check(FaultKind::ZeroDivisor(kind), ir.ne(y, ir.like(y, 0)), &[])?;
                }
                // Dividing `MIN` by one gives just what wrapping gives for minus one.
                let fails = ir.or(ir.is_zero(y), ir.quotient_overflows(x, y));
                let y = ir.select(fails, ir.like(y, 1), y);
                let euclid = matches!(operation, Operation::Euclid(_));
                (if euclid { ir.euclid(op, x, y) } else { ir.binary(op, x, y) }, fails, FALSE)
            }
            Operation::Mixed(op) => {
                let (result, backwards) = (ir.binary(op, x, ir.cast(ty, y)), ir.is_negative(y));
                match op {
                    Binary::Add => (result, ir.xor(ir.lt(result, x), backwards), backwards),
                    _ => (result, ir.xor(ir.lt(x, result), backwards), ir.not(backwards)),
                }
            }
            Operation::Neg if !ty.is_signed() => (ir.neg(x), ir.not(ir.is_zero(x)), FALSE),
            Operation::Neg => (ir.neg(x), ir.is_least(x), FALSE),
            Operation::Abs => (ir.abs(x), ir.is_least(x), FALSE),
            Operation::Pow => {
                let (power, overflows) = self.power(x, y)?;
                let odd = ir.not(ir.is_zero(ir.and(y, ir.like(y, 1))));
                (power, overflows, ir.and(ir.is_negative(x), odd))
            }
        };
        let (least, greatest) = ty.limits();
        Ok(match (policy, operation) {
            (Policy::Wrap, _) => wrapped.into(),
            // In this form the analysis can bound an index.
            (Policy::Saturate, Operation::Binary(Binary::Sub)) if !ty.is_signed() => {
                ir.sub(ir.max(x, y), y).into()
            }
            (Policy::Saturate, _) => ir
                .select(fails, ir.select(low, number(ty, least), number(ty, greatest)), wrapped)
                .into(),
            (Policy::Check, _) => Value::from(wrapped).some_if(ir.not(fails)),
            (Policy::Report, _) => Value::tuple([wrapped.into(), fails.into()]),
        })
    }

    /// The wrapped power, and whether it wrapped.
    pub(super) fn power(&mut self, base: Atom, exponent: Atom) -> Flow<(Atom, Atom)> {
        let ir = self.ir;
        let exponent = ir.cast(Scalar::U64, exponent);
        let digits = ir.sub(count(64), ir.unary(Unary::LeadingZeros, exponent));
        let (power, wrapped) = (ir.declare(ir.like(base, 1)), ir.declare(FALSE));
        let times = |factor: Atom| {
            let before = ir.read(power);
            ir.write(wrapped, ir.or(ir.read(wrapped), ir.overflows(Binary::Mul, before, factor)));
            ir.write(power, ir.mul(before, factor));
        };
        // From the highest digit down, every partial power is at most the whole in size.
        self.counted((count(0), digits), &Directions::NONE, &mut |_, k, _| {
            let digit = ir.and(ir.shr(exponent, ir.sub(ir.sub(digits, count(1)), k)), count(1));
            times(ir.read(power));
            times(ir.select(ir.is_zero(digit), ir.like(base, 1), base));
            Ok(())
        })?;
        Ok((ir.read(power), ir.read(wrapped)))
    }
}
