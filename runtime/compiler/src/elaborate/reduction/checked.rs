//! Integer sums and products under overflow checks. Only the final value can be held to them.

use crate::elaborate::Flow;
use crate::elaborate::update::Step;
use crate::elaborate::writer::{Position, Writer, number};
use crate::ir::{Atom, Combine};
use crate::scalar::Scalar;
use crate::syntax::Arithmetic;

impl Writer {
    /// `value` wrapped to 64 bits and, if it is that wide itself, its nearest multiple of 2^32.
    /// The sums of these give the true sum of up to 2^32 terms of any size.
    pub fn sum_parts(&self, value: Atom, negated: bool) -> Vec<(Combine, Atom)> {
        let mut parts = vec![self.cast(Scalar::I64, value)];
        if self.ty(value).size() == 8 {
            let half = self.and(self.shr(value, self.like(value, 31)), self.like(value, 1));
            parts.push(
                self.cast(Scalar::I64, self.add(self.shr(value, self.like(value, 32)), half)),
            );
        }
        let signed = |part| (Combine::Add, if negated { self.neg(part) } else { part });
        parts.into_iter().map(signed).collect()
    }

    pub fn checked_sum(&self, held: Atom, sums: &[Atom], steps: &[(Step, Position)]) -> Flow<Atom> {
        let ty = self.ty(held);
        let parts = self.sum_parts(held, false).into_iter().zip(sums);
        let totals: Vec<_> = parts.map(|((_, own), &sum)| self.add(own, sum)).collect();
        let (mut least, mut greatest) = ty.limits();
        let mut measure = totals[0];
        if let [wrapped, high] = totals[..] {
            let shift = number(Scalar::I64, 32);
            measure = self.add(high, self.shr(self.sub(wrapped, self.shl(high, shift)), shift));
            (least, greatest) = (least >> 32, greatest >> 32);
        }
        let above = self.lt(self.like(measure, greatest), measure);
        let below = self.lt(measure, self.like(measure, least));
        for (overflows, negated) in [(above, false), (below, true)] {
            let likely = steps.iter().find(|(step, _)| step.negated == negated);
            let (step, position) = likely.unwrap_or(&steps[0]);
            self.restore(*position);
            self.check_overflow(step.operator(), overflows)?;
        }
        Ok(self.cast(ty, totals[0]))
    }

    /// The product wraps, and a rough one in floats shows whether it did.
    pub fn product_parts(&self, value: Atom) -> Vec<(Combine, Atom)> {
        vec![(Combine::Mul, value), (Combine::Mul, self.cast(Scalar::F32, value))]
    }

    pub fn checked_product(&self, held: Atom, products: &[Atom]) -> Flow<Atom> {
        let product = self.mul(held, products[0]);
        let rough = self.mul(self.cast(Scalar::F32, held), products[1]);
        // A zero factor after an infinite product gives a NaN, which is rightly no overflow.
        let gap = self.abs(self.sub(rough, self.cast(Scalar::F32, product)));
        let half_turn = number(Scalar::F32, 1 << (self.ty(held).bits() - 1));
        self.check_overflow(Arithmetic::Mul, self.le(half_turn, gap)).map(|()| product)
    }
}
