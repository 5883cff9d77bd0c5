//! Shifts and masks, as multiplication and division by powers of two.

use super::Tracer;
use super::arithmetic::Target;
use super::value::{Integer, Value};
use crate::analysis::Interval;
use crate::analysis::solver::gcd;
use crate::ir::{Atom, Binary};

impl Tracer<'_> {
    pub(super) fn shift_left(&mut self, a: Atom, count: Atom, target: Target) -> Option<Value> {
        let factors = self.shift_counts(count, target).map(|count| 1 << count);
        let factor = Value::Exact(self.somewhere_in(factors, target.depth));
        let a = self.operand(a);
        self.ring(Binary::Mul, &a, &factor, target)
    }

    fn shift_counts(&mut self, count: Atom, target: Target) -> Interval {
        let (counts, width) = (self.narrowed(count).bounds, i128::from(target.ty.bits()));
        if counts.low.div_euclid(width) == counts.high.div_euclid(width) {
            counts.map(|count| count.rem_euclid(width))
        } else {
            Interval::new(0, width - 1)
        }
    }

    /// It is `None` if nothing is known of the result.
    pub(super) fn bitwise(
        &mut self,
        how: Binary,
        a: Atom,
        b: Atom,
        target: Target,
    ) -> Option<Integer> {
        match how {
            Binary::Shr => {
                let (a, counts) = (self.integer(a), self.shift_counts(b, target));
                if let Some(count) = counts.single() {
                    return Some(self.divide(&a, 1 << count, true).0);
                }
                let by = |count| a.bounds.map(|end| end >> count);
                Some(self.somewhere_in(by(counts.low).hull(by(counts.high)), target.depth))
            }
            Binary::And => {
                let (a, b) = (self.integer(a), self.integer(b));
                for (value, mask) in [(&a, &b), (&b, &a)] {
                    if let Some(field) =
                        mask.bounds.single().and_then(|m| self.field(value, m, target))
                    {
                        return Some(field);
                    }
                }
                let ceilings = [a.bounds, b.bounds].into_iter().filter(|bounds| bounds.low >= 0);
                let high = ceilings.map(|bounds| bounds.high).min()?;
                Some(self.somewhere_in(Interval::new(0, high), target.depth))
            }
            Binary::Or | Binary::Xor => {
                let (a, b) = (self.narrowed(a), self.narrowed(b));
                if apart(&a, &b) || apart(&b, &a) {
                    let (form, bounds) = (a.form.combine(1, &b.form, 1)?, a.bounds.plus(b.bounds)?);
                    return self.fitting(&form, bounds.within(Interval::of(target.ty)), target.ty);
                }
                let both = a.bounds.hull(b.bounds);
                let high = (1 << (128 - both.high.max(0).leading_zeros())) - 1;
                (both.low >= 0).then(|| self.somewhere_in(Interval::new(0, high), target.depth))
            }
            _ => None,
        }
    }

    /// `value & mask`, if the mask is one run of ones.
    fn field(&mut self, value: &Integer, mask: i128, target: Target) -> Option<Integer> {
        let (bits, mask) = (target.ty.bits(), mask & ((1 << target.ty.bits()) - 1));
        if mask == 0 {
            return Some(Integer::constant(0));
        }
        let (low, high) = (mask.trailing_zeros(), 128 - mask.leading_zeros());
        if mask != (1 << high) - (1 << low) {
            return None;
        }
        let kept = if high == bits { value.clone() } else { self.divide(value, 1 << high, true).1 };
        if low == 0 {
            return Some(kept);
        }
        let (upper, _) = self.divide(&kept, 1 << low, true);
        self.fitting(&upper.form.scaled(1 << low)?, upper.bounds.scaled(1 << low)?, target.ty)
    }
}

/// Whether all the ones of `lower` lie below all those of `upper`.
fn apart(upper: &Integer, lower: &Integer) -> bool {
    let zeros = gcd(upper.form.divisor(), upper.form.constant).trailing_zeros().min(64);
    lower.bounds.low >= 0 && lower.bounds.high < 1 << zeros
}
