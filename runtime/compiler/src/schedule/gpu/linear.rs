//! Indices as sums of counters times numbers, with the values of one launch.

use super::space::Space;
use crate::analysis::Interval;
use crate::ir::*;
use crate::kernel::Given;
use crate::scalar::{Constant, Scalar};
use std::collections::{BTreeMap, HashMap};

/// No index comes near this, and products of two such numbers fit an `i128`.
const LARGEST: i128 = 1 << 48;

/// `constant` plus each counter times its coefficient. A 64-bit integer counts as signed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Linear {
    pub constant: i128,
    pub terms: BTreeMap<Var, i128>,
}

impl Linear {
    pub fn along(&self, counter: Var) -> i128 {
        self.terms.get(&counter).copied().unwrap_or(0)
    }

    fn plus(mut self, other: &Linear, factor: i128) -> Linear {
        self.constant += factor * other.constant;
        for (&counter, coefficient) in &other.terms {
            *self.terms.entry(counter).or_default() += factor * coefficient;
        }
        self.terms.retain(|_, coefficient| *coefficient != 0);
        self
    }
}

/// The linear variables of some spaces.
pub struct Forms<'a> {
    symbols: &'a Symbols,
    given: &'a Given<'a>,
    forms: HashMap<Var, Linear>,
    counters: HashMap<Var, Interval>,
}

impl<'a> Forms<'a> {
    pub fn new(symbols: &'a Symbols, spaces: &[Space], given: &'a Given<'a>) -> Forms<'a> {
        let mut forms = Forms { symbols, given, forms: HashMap::new(), counters: HashMap::new() };
        for space in spaces {
            for axis in &space.axes {
                let low = i128::from(axis.start(given));
                forms.count(axis.counter, low, low + i128::from(axis.trips(given)));
            }
            walk(&space.body, &mut |stmt| forms.visit(stmt));
        }
        forms
    }

    pub fn of(&self, atom: impl Into<Atom>) -> Option<Linear> {
        let atom = atom.into();
        if let Some(form) = atom.var().and_then(|var| self.forms.get(&var)) {
            return Some(form.clone());
        }
        let value = self.given.value(atom).filter(|value| value.ty().is_integer())?;
        let constant = signed(value);
        (constant.abs() < LARGEST).then(|| Linear { constant, terms: BTreeMap::new() })
    }

    /// The values that `atom` takes anywhere in the box, whatever guards it.
    pub fn range(&self, atom: impl Into<Atom>) -> Option<Interval> {
        Some(self.span(&self.of(atom)?))
    }

    /// The remainder of `index` modulo `width`, if it is the same whenever each counter is its
    /// `base` plus a multiple of its `step`.
    pub fn phase(
        &self,
        index: &Linear,
        width: i128,
        base_and_step: impl Fn(Var) -> Option<(i128, i128)>,
    ) -> Option<i128> {
        let mut first = index.constant;
        for (&counter, coefficient) in &index.terms {
            let (base, step) = base_and_step(counter).unwrap_or((0, 1));
            if coefficient * step % width != 0 {
                return None;
            }
            first += coefficient * base;
        }
        Some(first.rem_euclid(width))
    }

    fn span(&self, form: &Linear) -> Interval {
        let mut span = Interval::point(form.constant);
        for (counter, coefficient) in &form.terms {
            let range = self.counters[counter];
            let (a, b) = (coefficient * range.low, coefficient * range.high);
            span = Interval { low: span.low + a.min(b), high: span.high + a.max(b) };
        }
        span
    }

    fn count(&mut self, counter: Var, start: i128, end: i128) {
        if start.max(end) < LARGEST {
            self.counters.insert(counter, Interval { low: start, high: start.max(end - 1) });
            self.forms.insert(counter, Linear { constant: 0, terms: [(counter, 1)].into() });
        }
    }

    fn visit(&mut self, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::For(each) => {
                if let (Some(start), Some(end)) = (self.range(each.start), self.range(each.end))
                    && start.low.min(end.low) >= 0
                {
                    self.count(each.counter, start.low, end.high);
                }
            }
            StmtKind::Let(var, op) => {
                let ty = self.symbols.vars[*var].ty;
                let Some(form) = self.operation(op).filter(|_| ty.is_integer()) else { return };
                let small = form.terms.values().chain([&form.constant]).all(|n| n.abs() < LARGEST);
                let ty = if ty.size() == 8 { Scalar::I64 } else { ty };
                if small && self.span(&form).fits(ty) {
                    self.forms.insert(*var, form);
                }
            }
            _ => {}
        }
    }

    fn operation(&self, op: &Op) -> Option<Linear> {
        match *op {
            Op::Copy(a) | Op::Cast(a) => self.of(a),
            Op::Binary(Binary::Add, a, b) => Some(self.of(a)?.plus(&self.of(b)?, 1)),
            Op::Binary(Binary::Sub, a, b) => Some(self.of(a)?.plus(&self.of(b)?, -1)),
            Op::Binary(Binary::Mul, a, b) => {
                let (a, b) = (self.of(a)?, self.of(b)?);
                let (factor, other) = if a.terms.is_empty() { (a, b) } else { (b, a) };
                factor.terms.is_empty().then(|| Linear::default().plus(&other, factor.constant))
            }
            Op::Binary(op @ (Binary::Max | Binary::Div), a, b) => {
                let number = |atom| self.of(atom).filter(|f| f.terms.is_empty() && f.constant >= 0);
                let (a, b) = (number(a)?.constant, number(b)?.constant);
                let constant = if op == Binary::Max { a.max(b) } else { a.checked_div(b)? };
                Some(Linear { constant, terms: BTreeMap::new() })
            }
            _ => None,
        }
    }
}

/// An integer's value. One of 64 bits counts as signed, which its wrapping arithmetic allows.
pub fn signed(value: Constant) -> i128 {
    if value.ty().size() == 8 { (value.bits() as i64).into() } else { value.as_integer() }
}
