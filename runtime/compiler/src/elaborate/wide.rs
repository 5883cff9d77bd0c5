//! `u128` and `i128`, as pairs of `u64`.

use super::builtin::{Operation, Policy, policy_of};
use super::value::{Form, Value};
use super::writer::{FALSE, Writer, count, number};
use super::{Elaborator, Flow};
use crate::ir::{Atom, Binary, FaultKind, Unary};
use crate::scalar::{Constant, Scalar};
use crate::syntax::{Arithmetic, Literal, Method};

#[derive(Clone, Copy)]
pub struct Wide {
    low: Atom,
    high: Atom,
    signed: bool,
}

impl From<Wide> for Value {
    fn from(x: Wide) -> Value {
        Value::Parts(Form::Wide { signed: x.signed }, vec![x.low.into(), x.high.into()])
    }
}

impl Wide {
    fn of(value: u128, signed: bool) -> Wide {
        let [low, high] =
            [value as u64, (value >> 64) as u64].map(|half| Constant::u64(half).into());
        Wide { low, high, signed }
    }

    fn like(self, value: u128) -> Wide {
        Wide::of(value, self.signed)
    }

    fn least(self) -> Wide {
        self.like(u128::from(self.signed) << 127)
    }

    fn greatest(self) -> Wide {
        self.like(u128::MAX >> u32::from(self.signed))
    }

    fn unsigned(self) -> Wide {
        Wide { signed: false, ..self }
    }
}

impl Writer {
    fn each_half(&self, a: Wide, b: Wide, op: impl Fn(Atom, Atom) -> Atom) -> Wide {
        Wide { low: op(a.low, b.low), high: op(a.high, b.high), ..a }
    }

    fn wide_select(&self, condition: Atom, a: Wide, b: Wide) -> Wide {
        self.each_half(a, b, |a, b| self.select(condition, a, b))
    }

    fn wide_eq(&self, a: Wide, b: Wide) -> Atom {
        self.and(self.eq(a.low, b.low), self.eq(a.high, b.high))
    }

    fn wide_lt(&self, a: Wide, b: Wide) -> Atom {
        let [x, y] =
            [a.high, b.high].map(|it| if a.signed { self.cast(Scalar::I64, it) } else { it });
        self.or(self.lt(x, y), self.and(self.eq(x, y), self.lt(a.low, b.low)))
    }

    /// `cmp`, as the tag of an `Ordering`.
    pub fn wide_order(&self, a: Wide, b: Wide) -> Atom {
        self.order(self.wide_lt(b, a), self.wide_lt(a, b))
    }

    fn has_sign(&self, x: Wide) -> Atom {
        if x.signed { self.is_negative(self.cast(Scalar::I64, x.high)) } else { FALSE }
    }

    fn wide_add(&self, a: Wide, b: Wide) -> Wide {
        let low = self.add(a.low, b.low);
        Wide {
            low,
            high: self.add(self.add(a.high, b.high), self.cast(Scalar::U64, self.lt(low, a.low))),
            ..a
        }
    }

    fn wide_sub(&self, a: Wide, b: Wide) -> Wide {
        let borrow = self.cast(Scalar::U64, self.lt(a.low, b.low));
        Wide { low: self.sub(a.low, b.low), high: self.sub(self.sub(a.high, b.high), borrow), ..a }
    }

    fn negated_if(&self, condition: Atom, x: Wide) -> Wide {
        self.wide_select(condition, self.wide_sub(x.like(0), x), x)
    }

    fn wide_magnitude(&self, x: Wide) -> Wide {
        self.negated_if(self.has_sign(x), x).unsigned()
    }

    /// The high and the low 32 bits.
    fn digits(&self, x: Atom) -> (Atom, Atom) {
        (self.shr(x, count(32)), self.and(x, count(u32::MAX as usize)))
    }

    /// The high half of a product.
    fn mul_high(&self, a: Atom, b: Atom) -> Atom {
        let ((a1, a0), (b1, b0)) = (self.digits(a), self.digits(b));
        let (carry, rest) =
            self.digits(self.add(self.mul(a1, b0), self.shr(self.mul(a0, b0), count(32))));
        self.add(
            self.add(self.mul(a1, b1), carry),
            self.shr(self.add(self.mul(a0, b1), rest), count(32)),
        )
    }

    fn wide_mul(&self, a: Wide, b: Wide) -> Wide {
        let cross = self.add(self.mul(a.high, b.low), self.mul(a.low, b.high));
        Wide {
            low: self.mul(a.low, b.low),
            high: self.add(self.mul_high(a.low, b.low), cross),
            ..a
        }
    }

    fn product_overflows(&self, a: Wide, b: Wide) -> Atom {
        let (x, y) = (self.wide_magnitude(a), self.wide_magnitude(b));
        let (product, carried) = (self.wide_mul(x, y), self.mul_high(x.low, y.low));
        let both = self.and(self.ne(x.high, count(0)), self.ne(y.high, count(0)));
        let cross =
            self.ne(self.or(self.mul_high(x.high, y.low), self.mul_high(x.low, y.high)), count(0));
        let limit =
            self.wide_select(self.xor(self.has_sign(a), self.has_sign(b)), a.least(), a.greatest());
        self.or(
            self.or(both, cross),
            self.or(self.lt(product.high, carried), self.wide_lt(limit.unsigned(), product)),
        )
    }

    /// The count is a `u64`, and is taken modulo 128.
    fn wide_shift(&self, op: Binary, x: Wide, by: Atom) -> Wide {
        let (far, rest) = (self.ne(self.and(by, count(64)), count(0)), self.not(by));
        if op == Binary::Shl {
            let (low, spilt) = (self.shl(x.low, by), self.shr(self.shr(x.low, count(1)), rest));
            let near = Wide { low, high: self.or(self.shl(x.high, by), spilt), ..x };
            return self.wide_select(far, Wide { low: count(0), high: low, ..x }, near);
        }
        let top = self.cast(if x.signed { Scalar::I64 } else { Scalar::U64 }, x.high);
        let high = self.cast(Scalar::U64, self.shr(top, self.cast(self.ty(top), by)));
        let near = Wide {
            low: self.or(self.shr(x.low, by), self.shl(self.shl(x.high, count(1)), rest)),
            high,
            ..x
        };
        self.wide_select(
            far,
            Wide { low: high, high: self.neg(self.cast(Scalar::U64, self.has_sign(x))), ..x },
            near,
        )
    }

    /// A quotient that fits 64 bits, by Knuth's long division in digits of 32.
    fn short_quotient(&self, x: Wide, divisor: Atom) -> Atom {
        let shift = self.unary(Unary::LeadingZeros, divisor);
        let (x, divisor) = (self.wide_shift(Binary::Shl, x, shift), self.shl(divisor, shift));
        let ((d1, d0), (x1, x0), base) = (self.digits(divisor), self.digits(x.low), count(32));
        let d1 = self.max(d1, count(1));
        let digit = |top: Atom, next: Atom| {
            let mut guess = self.div(top, d1);
            let mut rest = self.sub(top, self.mul(guess, d1));
            for _ in 0..2 {
                let exceeds = self.lt(self.or(self.shl(rest, base), next), self.mul(guess, d0));
                let is_large = self.or(self.ne(self.shr(guess, base), count(0)), exceeds);
                let lower =
                    self.cast(Scalar::U64, self.and(self.is_zero(self.shr(rest, base)), is_large));
                (guess, rest) = (self.sub(guess, lower), self.add(rest, self.mul(lower, d1)));
            }
            (guess, self.sub(self.or(self.shl(top, base), next), self.mul(guess, divisor)))
        };
        let (high, rest) = digit(x.high, x1);
        self.or(self.shl(high, base), digit(rest, x0).0)
    }

    /// The unsigned quotient by a divisor of 64 bits.
    fn quotient_by_half(&self, x: Wide, divisor: Atom) -> Wide {
        let divisor = self.max(divisor, count(1));
        let rest = Wide { high: self.rem(x.high, divisor), ..x };
        Wide { low: self.short_quotient(rest, divisor), high: self.div(x.high, divisor), ..x }
    }

    /// The unsigned quotient by a larger one. An estimate from its top bits is at most one too great.
    fn quotient_by_whole(&self, x: Wide, y: Wide) -> Wide {
        let shift = self.unary(Unary::LeadingZeros, y.high);
        let (half, top) = (
            self.wide_shift(Binary::Shr, x, count(1)),
            self.wide_shift(Binary::Shl, y, shift).high,
        );
        let guess = self.shr(self.short_quotient(half, top), self.not(shift));
        let below = Wide { low: self.sub(self.max(guess, count(1)), count(1)), ..x.like(0) };
        let is_enough = self.wide_lt(self.wide_sub(x, self.wide_mul(below, y)), y);
        self.wide_select(is_enough, below, self.wide_add(below, x.like(1)))
    }

    /// The wrapped result, whether it is wrong, and if so whether the true one is too low.
    fn wrapped(&self, op: Binary, a: Wide, b: Wide) -> (Wide, Atom, Atom) {
        let differ = self.xor(self.has_sign(a), self.has_sign(b));
        let flips = |result| self.xor(self.has_sign(a), self.has_sign(result));
        match (op, a.signed) {
            (Binary::Mul, _) => (self.wide_mul(a, b), self.product_overflows(a, b), differ),
            (Binary::Add, false) => {
                let sum = self.wide_add(a, b);
                (sum, self.wide_lt(sum, a), FALSE)
            }
            (Binary::Add, true) => {
                let sum = self.wide_add(a, b);
                (sum, self.and(self.not(differ), flips(sum)), self.has_sign(a))
            }
            (_, false) => (self.wide_sub(a, b), self.wide_lt(a, b), self.not(FALSE)),
            (_, true) => {
                let rest = self.wide_sub(a, b);
                (rest, self.and(differ, flips(rest)), self.has_sign(a))
            }
        }
    }

    fn wide_zeros(&self, op: Unary, near: Atom, far: Atom) -> Atom {
        self.add(
            self.unary(op, near),
            self.select(self.is_zero(near), self.unary(op, far), count(0)),
        )
    }

    /// 2^64, as a float of this type.
    fn half_range(&self, ty: Scalar) -> Atom {
        number(ty, 1 << 64)
    }
}

impl Elaborator<'_> {
    pub(super) fn wide(&mut self, value: Value) -> Flow<Wide> {
        match self.data(value)? {
            Value::Parts(Form::Wide { signed }, halves) => Ok(Wide {
                low: self.atom(halves[0].clone())?,
                high: self.atom(halves[1].clone())?,
                signed,
            }),
            Value::Host(host) => self.refuse_opaque(&host),
            _ => self.ir.unsupported("this operation"),
        }
    }

    pub(super) fn wide_literal(
        &self,
        literal: &Literal,
        form: Form,
        negative: bool,
    ) -> Flow<Value> {
        let (value, signed) = match (literal, form) {
            (&Literal::Integer(value), Form::Wide { signed }) => (value.into(), signed),
            (&Literal::Wide(value), Form::Wide { signed }) => (value, signed),
            _ => return self.ir.unsupported("this literal"),
        };
        Ok(Wide::of(if negative { value.wrapping_neg() } else { value }, signed).into())
    }

    /// `value as u128`, or `as i128`.
    pub(super) fn widened(&mut self, value: Value, form: Form) -> Flow<Value> {
        let (ir, Form::Wide { signed }) = (self.ir, form) else {
            return self.ir.unsupported("this cast");
        };
        let x = match self.data(value)? {
            Value::Scalar(x) | Value::Enum(_, x) => x,
            wide => return Ok(Wide { signed, ..self.wide(wide)? }.into()),
        };
        let ty = ir.ty(x);
        if !ty.is_float() {
            let high = if ty.is_signed() {
                ir.neg(ir.cast(Scalar::U64, ir.is_negative(x)))
            } else {
                count(0)
            };
            return Ok(Wide { low: ir.cast(Scalar::U64, x), high, signed }.into());
        }
        let size = if signed { ir.abs(x) } else { x };
        let scaled = ir.div(size, ir.half_range(ty));
        let high = ir.cast(Scalar::U64, scaled);
        let whole = Wide {
            low: ir.cast(Scalar::U64, ir.sub(size, ir.mul(ir.cast(ty, high), ir.half_range(ty)))),
            high,
            signed,
        };
        let (is_negative, is_huge) =
            (ir.is_negative(x), ir.le(number(ty, 1 << (64 - u32::from(signed))), scaled));
        let limit = ir.wide_select(is_negative, whole.least(), whole.greatest());
        Ok(ir.wide_select(is_huge, limit, ir.negated_if(is_negative, whole)).into())
    }

    /// `value as ty`.
    pub(super) fn narrowed(&mut self, value: Value, ty: Scalar) -> Flow<Atom> {
        let (ir, x) = (self.ir, self.wide(value)?);
        if !ty.is_float() {
            return Ok(ir.cast(ty, x.low));
        }
        // The bits that are shifted out only break a tie, so there is one rounding.
        let size = ir.wide_magnitude(x);
        let shift = ir.unary(Unary::LeadingZeros, size.high);
        let top = ir.wide_shift(Binary::Shl, size, shift);
        let rounded = ir.cast(ty, ir.or(top.high, ir.cast(Scalar::U64, ir.ne(top.low, count(0)))));
        let scale = ir.mul(ir.cast(ty, ir.shl(count(1), ir.not(shift))), number(ty, 2));
        let float = ir.select(ir.is_zero(size.high), rounded, ir.mul(rounded, scale));
        Ok(ir.select(ir.has_sign(x), ir.neg(float), float))
    }

    /// `try_from` between integers, of which one has 128 bits.
    pub(super) fn try_wide(&mut self, value: Value, to: &crate::types::Type) -> Flow<Value> {
        use crate::types::Type;
        let signed = match &value {
            Value::Scalar(x) => self.ir.ty(*x).is_signed(),
            wide => self.wide(wide.clone())?.signed,
        };
        let (ir, from) = (self.ir, self.widened(value, Form::Wide { signed })?);
        let result = match to {
            Type::Scalar(ty) if ty.is_integer() => self.narrowed(from.clone(), *ty)?.into(),
            Type::Struct(layout) => self.widened(from.clone(), Form::of(layout))?,
            _ => return ir.unsupported("this conversion"),
        };
        let signed = match &result {
            Value::Scalar(x) => ir.ty(*x).is_signed(),
            wide => self.wide(wide.clone())?.signed,
        };
        let back = self.widened(result.clone(), Form::Wide { signed })?;
        let (from, back) = (self.wide(from)?, self.wide(back)?);
        Ok(result
            .some_if(ir.and(ir.wide_eq(from, back), ir.eq(ir.has_sign(from), ir.has_sign(back)))))
    }

    pub(super) fn wide_not(&mut self, x: Value) -> Flow<Value> {
        let x = self.wide(x)?;
        Ok(self.ir.each_half(x, x, |half, _| self.ir.not(half)).into())
    }

    pub(super) fn wide_negation(&mut self, x: Value) -> Flow<Value> {
        let (ir, x) = (self.ir, self.wide(x)?);
        if ir.overflow_checks() {
            ir.check(FaultKind::NegOverflow, ir.not(ir.wide_eq(x, x.least())), &[])?;
        }
        Ok(ir.wide_sub(x.like(0), x).into())
    }

    pub(super) fn wide_arithmetic(
        &mut self,
        op: Arithmetic,
        left: Value,
        right: Value,
    ) -> Flow<Value> {
        use Arithmetic::*;
        let (ir, binary, a) = (self.ir, super::operator::binary_of(op), self.wide(left)?);
        let b = self.widened(right, Form::Wide { signed: a.signed })?;
        let b = self.wide(b)?;
        Ok(match op {
            BitAnd | BitOr | BitXor => ir.each_half(a, b, |a, b| ir.binary(binary, a, b)),
            Shl | Shr => {
                ir.check_overflow(op, ir.not(ir.wide_lt(b.unsigned(), b.like(128))))?;
                ir.wide_shift(binary, a, b.low)
            }
            Add | Sub | Mul => {
                let (result, overflows, _) = ir.wrapped(binary, a, b);
                ir.check_overflow(op, overflows).map(|()| result)?
            }
            Div | Rem => {
                ir.check(FaultKind::ZeroDivisor(op), ir.not(ir.wide_eq(b, b.like(0))), &[])?;
                if a.signed {
                    let overflows =
                        ir.and(ir.wide_eq(a, a.least()), ir.wide_eq(b, b.like(u128::MAX)));
                    ir.check(FaultKind::Overflow(op), ir.not(overflows), &[])?;
                }
                let (x, y) = (ir.wide_magnitude(a), ir.wide_magnitude(b));
                let size = self.branch(
                    ir.is_zero(y.high),
                    |_| Ok(ir.quotient_by_half(x, y.low).into()),
                    |_| Ok(ir.quotient_by_whole(x, y).into()),
                )?;
                let quotient = Wide {
                    signed: a.signed,
                    ..ir.negated_if(ir.xor(ir.has_sign(a), ir.has_sign(b)), self.wide(size)?)
                };
                if op == Div { quotient } else { ir.wide_sub(a, ir.wide_mul(quotient, b)) }
            }
        }
        .into())
    }

    pub(super) fn wide_method(
        &mut self,
        method: Method,
        receiver: Value,
        arguments: &[Value],
    ) -> Flow<Value> {
        let (ir, x) = (self.ir, self.wide(receiver.clone())?);
        let bits = |atom| Ok(ir.cast(Scalar::U32, atom).into());
        match (policy_of(method), method, arguments) {
            (
                Some((policy, Operation::Binary(op @ (Binary::Add | Binary::Sub | Binary::Mul)))),
                _,
                [y],
            ) => {
                let (wrapped, fails, low) = ir.wrapped(op, x, self.wide(y.clone())?);
                Ok(match policy {
                    Policy::Wrap => wrapped.into(),
                    Policy::Check => Value::from(wrapped).some_if(ir.not(fails)),
                    Policy::Saturate => ir
                        .wide_select(fails, ir.wide_select(low, x.least(), x.greatest()), wrapped)
                        .into(),
                    Policy::Report => Value::tuple([wrapped.into(), fails.into()]),
                })
            }
            (
                Some((Policy::Wrap, Operation::Binary(op @ (Binary::Shl | Binary::Shr)))),
                _,
                [by],
            ) => Ok(ir.wide_shift(op, x, self.size(by.clone())?).into()),
            (_, Method::CheckedDiv | Method::CheckedRem, [divisor]) => {
                let y = self.wide(divisor.clone())?;
                let overflows = ir.and(ir.wide_eq(x, x.least()), ir.wide_eq(y, y.like(u128::MAX)));
                let fails = ir.or(
                    ir.wide_eq(y, y.like(0)),
                    if x.signed { overflows } else { super::writer::FALSE },
                );
                let op =
                    if method == Method::CheckedDiv { Arithmetic::Div } else { Arithmetic::Rem };
                let harmless = ir.wide_select(fails, y.like(1), y);
                Ok(self.wide_arithmetic(op, receiver, harmless.into())?.some_if(ir.not(fails)))
            }
            (_, Method::RotateLeft | Method::RotateRight, [by]) => {
                let by = self.size(by.clone())?;
                let by = if method == Method::RotateLeft { by } else { ir.neg(by) };
                let right = ir.wide_shift(Binary::Shr, x.unsigned(), ir.neg(by));
                Ok(ir
                    .each_half(ir.wide_shift(Binary::Shl, x, by), right, |a, b| ir.or(a, b))
                    .into())
            }
            (_, Method::WrappingNeg, []) => Ok(ir.wide_sub(x.like(0), x).into()),
            (_, Method::Abs, []) => self
                .wide_negation(receiver)
                .and_then(|it| Ok(ir.wide_select(ir.has_sign(x), self.wide(it)?, x).into())),
            (_, Method::UnsignedAbs, []) => Ok(ir.wide_magnitude(x).into()),
            (_, Method::IsNegative, []) => Ok(ir.has_sign(x).into()),
            (_, Method::CountOnes, []) => {
                bits(ir.add(ir.unary(Unary::CountOnes, x.low), ir.unary(Unary::CountOnes, x.high)))
            }
            (_, Method::LeadingZeros, []) => {
                bits(ir.wide_zeros(Unary::LeadingZeros, x.high, x.low))
            }
            (_, Method::TrailingZeros, []) => {
                bits(ir.wide_zeros(Unary::TrailingZeros, x.low, x.high))
            }
            (_, Method::RemEuclid, [y]) => {
                let rest = self.wide_arithmetic(Arithmetic::Rem, receiver, y.clone())?;
                let (rest, y) = (self.wide(rest)?, self.wide(y.clone())?);
                Ok(ir
                    .wide_select(ir.has_sign(rest), ir.wide_add(rest, ir.wide_magnitude(y)), rest)
                    .into())
            }
            _ => self.ir.refuse(format!(
                "a device has no `{}` on 128 bits; write it with operators",
                method.name()
            )),
        }
    }
}
