//! The methods of the integer types.

use super::convert::primitive_target;
use super::overflow::policy_of;
use crate::elaborate::value::Value;
use crate::elaborate::writer::{Writer, count, number};
use crate::elaborate::{Elaborator, Flow};
use crate::ir::{Atom, Binary, Unary};
use crate::scalar::Scalar;
use crate::syntax::{Arithmetic, Method};

const NOT_POSITIVE: &str = "argument of integer logarithm must be positive";

impl Writer {
    /// `x.rem_euclid(y)` or `x.div_euclid(y)`, for operands that can be divided.
    pub fn euclid(&self, op: Binary, x: Atom, y: Atom) -> Atom {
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

    fn ilog2(&self, x: Atom) -> Atom {
        let top = number(Scalar::U32, (self.ty(x).bits() - 1).into());
        self.sub(top, self.bit_count(Unary::LeadingZeros, x))
    }

    fn ilog10(&self, x: Atom) -> Atom {
        (1..=self.ty(x).limits().1.ilog10()).fold(number(Scalar::U32, 0), |digits, power| {
            self.add(digits, self.cast(Scalar::U32, self.le(self.like(x, 10i128.pow(power)), x)))
        })
    }

    /// One less than the next power of two, which always fits.
    fn below_power_of_two(&self, x: Atom) -> Atom {
        let one = self.like(x, 1);
        let ones = self.shr(self.like(x, -1), self.unary(Unary::LeadingZeros, self.sub(x, one)));
        self.select(self.le(x, one), self.like(x, 0), ones)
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
                ir.arithmetic(Arithmetic::Add, ir.below_power_of_two(x), one)?
            }
            (CheckedNextPowerOfTwo, []) => {
                let power = ir.add(ir.below_power_of_two(x), one);
                return Ok(Value::from(power).some_if(ir.ne(power, zero)));
            }
            (Isqrt, []) => {
                ir.require(ir.le(zero, x), "argument of integer square root cannot be negative")?;
                ir.isqrt(x)
            }
            (CheckedIsqrt, []) => return Ok(Value::from(ir.isqrt(x)).some_if(ir.le(zero, x))),
            (Ilog2, []) => ir.require(ir.lt(zero, x), NOT_POSITIVE).map(|()| ir.ilog2(x))?,
            (Ilog10, []) => ir.require(ir.lt(zero, x), NOT_POSITIVE).map(|()| ir.ilog10(x))?,
            (CheckedIlog2, []) => return Ok(Value::from(ir.ilog2(x)).some_if(ir.lt(zero, x))),
            (CheckedIlog10, []) => return Ok(Value::from(ir.ilog10(x)).some_if(ir.lt(zero, x))),
            (Ilog, &[base]) => {
                ir.require(ir.lt(one, base), "base of integer logarithm must be at least 2")?;
                ir.require(ir.lt(zero, x), NOT_POSITIVE)?;
                self.ilog(x, base)?
            }
            (CheckedIlog, &[base]) => {
                let defined = ir.and(ir.lt(one, base), ir.lt(zero, x));
                return Ok(Value::from(self.ilog(x, base)?).some_if(defined));
            }
            (CheckedNextMultipleOf, &[y]) if !ty.is_signed() => {
                let rest = ir.rem(x, ir.max(y, one));
                let more = ir.select(ir.is_zero(rest), zero, ir.sub(y, rest));
                let fails = ir.or(ir.is_zero(y), ir.overflows(Binary::Add, x, more));
                return Ok(Value::from(ir.add(x, more)).some_if(ir.not(fails)));
            }
            (UnboundedShl, &[n]) => ir.select(ir.shift_fits(x, n), ir.shl(x, ir.cast(ty, n)), zero),
            (UnboundedShr, &[n]) => {
                let fill = ir.select(ir.is_negative(x), ir.like(x, -1), zero);
                ir.select(ir.shift_fits(x, n), ir.shr(x, ir.cast(ty, n)), fill)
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

    /// How often `base`, or two if that is more, goes into `x`.
    fn ilog(&mut self, x: Atom, base: Atom) -> Flow<Atom> {
        let ir = self.ir;
        let base = ir.max(base, ir.like(x, 2));
        let (rest, digits) = (ir.declare(x), ir.declare(number(Scalar::U32, 0)));
        self.repeat(count(ir.ty(x).bits() as usize), &mut |this, _, trip| {
            this.jump_if(ir.lt(ir.read(rest), base), trip.out)?;
            ir.write(rest, ir.div(ir.read(rest), base));
            ir.write(digits, ir.add(ir.read(digits), number(Scalar::U32, 1)));
            Ok(())
        })?;
        Ok(ir.read(digits))
    }
}
