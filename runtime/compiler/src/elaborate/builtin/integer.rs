//! The methods of the integer types.

use super::convert::primitive_target;
use crate::elaborate::loops::Directions;
use crate::elaborate::value::Value;
use crate::elaborate::writer::{FALSE, Writer, count, number};
use crate::elaborate::{Elaborator, Flow};
use crate::ir::{Atom, Binary, FaultKind, Unary};
use crate::scalar::Scalar;
use crate::syntax::{Arithmetic, Method};

const NOT_POSITIVE: &str = "argument of integer logarithm must be positive";

/// What a `wrapping_`, `checked_`, `saturating_` or `overflowing_` method does on overflow.
#[derive(Clone, Copy, PartialEq)]
enum Policy {
    Wrap,
    Check,
    Saturate,
    Report,
}

/// The operations that come under several policies.
#[derive(Clone, Copy)]
enum Operation {
    Binary(Binary),
    Euclid(Binary),
    AddSigned,
    Neg,
    Abs,
    Pow,
}

fn policy_of(method: Method) -> Option<(Policy, Operation)> {
    use {Binary::*, Method as M, Operation as O, Policy::*};
    Some(match method {
        M::WrappingAdd => (Wrap, O::Binary(Add)),
        M::WrappingSub => (Wrap, O::Binary(Sub)),
        M::WrappingMul => (Wrap, O::Binary(Mul)),
        M::WrappingDiv => (Wrap, O::Binary(Div)),
        M::WrappingRem => (Wrap, O::Binary(Rem)),
        M::WrappingShl => (Wrap, O::Binary(Shl)),
        M::WrappingShr => (Wrap, O::Binary(Shr)),
        M::WrappingNeg => (Wrap, O::Neg),
        M::WrappingAbs => (Wrap, O::Abs),
        M::WrappingPow => (Wrap, O::Pow),
        M::WrappingAddSigned => (Wrap, O::AddSigned),
        M::SaturatingAdd => (Saturate, O::Binary(Add)),
        M::SaturatingSub => (Saturate, O::Binary(Sub)),
        M::SaturatingMul => (Saturate, O::Binary(Mul)),
        M::SaturatingNeg => (Saturate, O::Neg),
        M::SaturatingAbs => (Saturate, O::Abs),
        M::SaturatingPow => (Saturate, O::Pow),
        M::SaturatingAddSigned => (Saturate, O::AddSigned),
        M::CheckedAdd => (Check, O::Binary(Add)),
        M::CheckedSub => (Check, O::Binary(Sub)),
        M::CheckedMul => (Check, O::Binary(Mul)),
        M::CheckedDiv => (Check, O::Binary(Div)),
        M::CheckedRem => (Check, O::Binary(Rem)),
        M::CheckedShl => (Check, O::Binary(Shl)),
        M::CheckedShr => (Check, O::Binary(Shr)),
        M::CheckedDivEuclid => (Check, O::Euclid(Div)),
        M::CheckedRemEuclid => (Check, O::Euclid(Rem)),
        M::CheckedNeg => (Check, O::Neg),
        M::CheckedAbs => (Check, O::Abs),
        M::CheckedPow => (Check, O::Pow),
        M::CheckedAddSigned => (Check, O::AddSigned),
        M::OverflowingAdd => (Report, O::Binary(Add)),
        M::OverflowingSub => (Report, O::Binary(Sub)),
        M::OverflowingMul => (Report, O::Binary(Mul)),
        _ => return None,
    })
}

impl Writer {
    /// `x.rem_euclid(y)` or `x.div_euclid(y)`, for operands that can be divided.
    fn euclid(&self, op: Binary, x: Atom, y: Atom) -> Atom {
        let (plain, rest) = (self.binary(op, x, y), self.rem(x, y));
        if !self.ty(x).is_signed() {
            return plain;
        }
        let step = match op {
            Binary::Rem => self.abs(y),
            _ => self.select(self.is_negative(y), self.like(x, 1), self.like(x, -1)),
        };
        self.select(self.is_negative(rest), self.add(plain, step), plain)
    }

    /// Exchanges neighbouring groups of bits, for each width from `narrowest` up.
    fn mirror(&self, x: Atom, narrowest: u32) -> Atom {
        let ty = self.ty(x);
        let widths = (narrowest.ilog2()..ty.bits().ilog2()).map(|power| 1 << power);
        let mirrored = widths.fold(self.cast(ty.unsigned(), x), |bits, width: i128| {
            let mask = self.like(bits, i128::from(u64::MAX) / ((1 << width) + 1));
            let width = self.like(bits, width);
            self.or(self.shl(self.and(bits, mask), width), self.and(self.shr(bits, width), mask))
        });
        self.cast(ty, mirrored)
    }

    /// One step of Newton's method from a float's root lands on the root or just above it.
    fn isqrt(&self, x: Atom) -> Atom {
        let wide = if self.ty(x).size() == 8 { Scalar::U64 } else { Scalar::U32 };
        let (n, one) = (self.cast(wide, x), number(wide, 1));
        let guess =
            self.max(self.cast(wide, self.unary(Unary::Sqrt, self.cast(Scalar::F32, n))), one);
        let root = self.shr(self.add(guess, self.div(n, guess)), one);
        let root = self.min(root, number(wide, (1 << (wide.bits() / 2)) - 1));
        self.cast(self.ty(x), self.sub(root, self.cast(wide, self.lt(n, self.mul(root, root)))))
    }

    fn bit_count(&self, op: Unary, x: Atom) -> Atom {
        self.cast(Scalar::U32, self.unary(op, x))
    }
}

impl Elaborator<'_> {
    pub(super) fn integer_method(
        &mut self,
        method: Method,
        x: Atom,
        arguments: &[Atom],
    ) -> Flow<Value> {
        use Method::*;
        let ir = self.ir;
        if let Some((policy, operation)) = policy_of(method) {
            return self.under_policy(
                policy,
                operation,
                x,
                arguments.first().copied().unwrap_or(x),
            );
        }
        let ty = ir.ty(x);
        let (zero, one) = (ir.like(x, 0), ir.like(x, 1));
        let atom = match (method, arguments) {
            (Abs, []) if ty.is_signed() => ir.check_negation(x).map(|()| ir.abs(x))?,
            (Signum, []) if ty.is_signed() => ir.min(ir.max(x, ir.like(x, -1)), one),
            (UnsignedAbs, []) => ir.cast(ty.unsigned(), ir.abs(x)),
            (IsPositive, []) => ir.lt(zero, x),
            (IsNegative, []) => ir.is_negative(x),
            (CastSigned, []) => ir.cast(ty.signed(), x),
            (CastUnsigned, []) => ir.cast(ty.unsigned(), x),
            (CountOnes, []) => ir.bit_count(Unary::CountOnes, x),
            (CountZeros, []) => ir.bit_count(Unary::CountOnes, ir.not(x)),
            (LeadingZeros, []) => ir.bit_count(Unary::LeadingZeros, x),
            (LeadingOnes, []) => ir.bit_count(Unary::LeadingZeros, ir.not(x)),
            (TrailingZeros, []) => ir.bit_count(Unary::TrailingZeros, x),
            (TrailingOnes, []) => ir.bit_count(Unary::TrailingZeros, ir.not(x)),
            (ReverseBits, []) => ir.mirror(x, 1),
            (SwapBytes, []) => ir.mirror(x, 8),
            (IsPowerOfTwo, []) => ir.eq(ir.unary(Unary::CountOnes, x), one),
            (NextPowerOfTwo, []) => {
                let ones = ir.shr(ir.like(x, -1), ir.unary(Unary::LeadingZeros, ir.sub(x, one)));
                ir.arithmetic(Arithmetic::Add, ir.select(ir.le(x, one), zero, ones), one)?
            }
            (Isqrt, []) => {
                ir.require(ir.le(zero, x), "argument of integer square root cannot be negative")?;
                ir.isqrt(x)
            }
            (Ilog2, []) => {
                ir.require(ir.lt(zero, x), NOT_POSITIVE)?;
                let top = number(Scalar::U32, (ty.bits() - 1).into());
                ir.sub(top, ir.bit_count(Unary::LeadingZeros, x))
            }
            (Ilog10, []) => {
                ir.require(ir.lt(zero, x), NOT_POSITIVE)?;
                (1..=ty.limits().1.ilog10()).fold(number(Scalar::U32, 0), |digits, power| {
                    ir.add(digits, ir.cast(Scalar::U32, ir.le(ir.like(x, 10i128.pow(power)), x)))
                })
            }
            (_, []) => {
                let target = primitive_target(method).map_or_else(|| self.no_method(method), Ok)?;
                return Ok(ir.to_primitive(x, target));
            }
            (Pow, &[exponent]) if !ir.ty(exponent).is_signed() => {
                let (power, overflows) = self.power(x, exponent)?;
                ir.check_overflow(Arithmetic::Mul, overflows).map(|()| power)?
            }
            (RotateLeft, &[n]) => ir.binary(Binary::RotateLeft, x, ir.cast(ty, n)),
            (RotateRight, &[n]) => ir.binary(Binary::RotateLeft, x, ir.cast(ty, ir.neg(n))),
            (AbsDiff, &[y]) => ir.cast(ty.unsigned(), ir.sub(ir.max(x, y), ir.min(x, y))),
            (RemEuclid, &[y]) => {
                ir.arithmetic(Arithmetic::Rem, x, y).map(|_| ir.euclid(Binary::Rem, x, y))?
            }
            (DivEuclid, &[y]) => {
                ir.arithmetic(Arithmetic::Div, x, y).map(|_| ir.euclid(Binary::Div, x, y))?
            }
            (DivCeil, &[y]) if !ty.is_signed() => {
                let whole = ir.arithmetic(Arithmetic::Div, x, y)?;
                ir.add(whole, ir.cast(ty, ir.ne(ir.rem(x, y), zero)))
            }
            (NextMultipleOf, &[y]) if !ty.is_signed() => {
                let rest = ir.arithmetic(Arithmetic::Rem, x, y)?;
                ir.arithmetic(
                    Arithmetic::Add,
                    x,
                    ir.select(ir.is_zero(rest), zero, ir.sub(y, rest)),
                )?
            }
            (IsMultipleOf, &[y]) if !ty.is_signed() => {
                ir.is_zero(ir.select(ir.is_zero(y), x, ir.rem(x, ir.max(y, one))))
            }
            (Midpoint, &[y]) => {
                let floor = ir.add(ir.shr(ir.xor(x, y), one), ir.and(x, y));
                // A signed midpoint rounds towards zero.
                ir.add(floor, ir.and(ir.cast(ty, ir.is_negative(floor)), ir.xor(x, y)))
            }
            (MulAdd, &[a, b]) => {
                ir.arithmetic(Arithmetic::Add, ir.arithmetic(Arithmetic::Mul, x, a)?, b)?
            }
            _ => return self.no_method(method),
        };
        Ok(atom.into())
    }

    fn under_policy(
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
            Operation::Binary(Binary::Sub) if !ty.is_signed() => {
                (ir.sub(x, y), ir.lt(x, y), ir.not(FALSE))
            }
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
                if policy == Policy::Wrap {
                    let kind = if op == Binary::Div { Arithmetic::Div } else { Arithmetic::Rem };
                    ir.check(FaultKind::ZeroDivisor(kind), ir.ne(y, ir.like(y, 0)), &[])?;
                }
                // Dividing `MIN` by one gives just what wrapping gives for minus one.
                let fails = ir.or(ir.is_zero(y), ir.quotient_overflows(x, y));
                let y = ir.select(fails, ir.like(y, 1), y);
                let euclid = matches!(operation, Operation::Euclid(_));
                (if euclid { ir.euclid(op, x, y) } else { ir.binary(op, x, y) }, fails, FALSE)
            }
            Operation::AddSigned => {
                let sum = ir.add(x, ir.cast(ty, y));
                (sum, ir.xor(ir.lt(sum, x), ir.is_negative(y)), ir.is_negative(y))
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
    fn power(&mut self, base: Atom, exponent: Atom) -> Flow<(Atom, Atom)> {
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
