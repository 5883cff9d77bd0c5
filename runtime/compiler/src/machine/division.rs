//! Integer division. It never traps, so it may be hoisted like any other operation.

use super::{Translator, lane_type};
use crate::ir::{Binary, Comparison};
use crate::scalar::{Constant, Scalar};
use cranelift_codegen::ir::{InstBuilder, Value};

impl Translator<'_> {
    /// `op` is `Div` or `Rem`, of scalars.
    pub(super) fn divide(&mut self, op: Binary, ty: Scalar, x: Value, by: Value) -> Value {
        let known = self.g.integer(by).map(|bits| Constant::from_bits(ty, bits).as_integer());
        let Some(divisor @ 1..) = known else { return self.by_instruction(op, ty, x, by) };
        let quotient = self.by_constant(ty, x, divisor as u64);
        if op == Binary::Div {
            return quotient;
        }
        let whole = self.multiple(quotient, divisor as u64);
        self.g.pure().isub(x, whole)
    }

    /// The divisors that trap become 1. No kernel uses the result for 0, nor that of `MIN / -1`.
    fn by_instruction(&mut self, op: Binary, ty: Scalar, x: Value, by: Value) -> Value {
        let [zero, one, minus_one] = [0, 1, -1].map(|n| self.constant(Constant::integer(ty, n)));
        if !ty.is_signed() {
            let by = self.g.pure().umax(by, one);
            let ins = self.g.pure();
            return if op == Binary::Div { ins.udiv(x, by) } else { ins.urem(x, by) };
        }
        let [is_zero, negates] = [zero, minus_one].map(|n| self.compare(Comparison::Eq, ty, by, n));
        let traps = self.g.pure().bor(is_zero, negates);
        let by = self.g.pure().select(traps, one, by);
        if op == Binary::Rem {
            return self.g.pure().srem(x, by);
        }
        let (quotient, negated) = (self.g.pure().sdiv(x, by), self.g.pure().ineg(x));
        self.g.pure().select(negates, negated, quotient)
    }

    fn by_constant(&mut self, ty: Scalar, x: Value, divisor: u64) -> Value {
        if ty.is_signed() {
            let top = self.constant(Constant::integer(ty, i128::from(ty.bits()) - 1));
            let (sign, size) = (self.g.pure().sshr(x, top), self.g.pure().iabs(x));
            let quotient = self.by_constant(ty.unsigned(), size, divisor);
            let flipped = self.g.pure().bxor(quotient, sign);
            return self.g.pure().isub(flipped, sign);
        }
        let bits = divisor.ilog2();
        let shift = self.word(bits.into());
        if divisor.is_power_of_two() {
            return self.g.pure().ushr(x, shift);
        }
        if ty.size() < 8 {
            // A reciprocal of 64 bits, rounded up, is exact for every operand of 32.
            let (x, reciprocal) =
                (self.cast(ty, Scalar::U64, x), self.word(u64::MAX / divisor + 1));
            let quotient = self.g.pure().umulhi(x, reciprocal);
            return self.g.pure().ireduce(lane_type(ty), quotient);
        }
        // Granlund and Montgomery's reciprocal has 65 bits. The average adds the top one's share.
        let excess = (2u128 << bits) - u128::from(divisor);
        let reciprocal = self.word(((excess << 64) / u128::from(divisor) + 1) as u64);
        let (low, one) = (self.g.pure().umulhi(x, reciprocal), self.word(1));
        let rest = self.g.pure().isub(x, low);
        let half = self.g.pure().ushr(rest, one);
        let average = self.g.pure().iadd(half, low);
        self.g.pure().ushr(average, shift)
    }
}
