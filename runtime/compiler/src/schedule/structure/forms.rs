//! Integers as sums of terms, and their ranges, with the values of one launch.
//!
//! All of it holds anywhere in a space's box, whatever guards or checks come first, so it survives
//! every transform that a proof does not. A 64-bit integer counts as signed.

use super::Space;
use crate::analysis::Interval;
use crate::ir::*;
use crate::kernel::Given;
use crate::scalar::{Constant, Scalar};
use crate::schedule::restructure::Effects;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

/// No index comes near this, and products of two such numbers fit an `i128`.
const LARGEST: i128 = 1 << 56;

/// `constant` plus each term times its coefficient. A term is a counter, or a variable that is no
/// such sum, as a quotient or a loaded value is not.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Linear {
    pub constant: i128,
    pub terms: BTreeMap<Var, i128>,
    /// The counters on which terms of the second kind depend.
    bent: BTreeSet<Var>,
}

impl Linear {
    /// What one step of a counter adds, if that is always the same.
    pub fn along(&self, counter: Var) -> Option<i128> {
        (!self.bent.contains(&counter)).then(|| self.terms.get(&counter).copied().unwrap_or(0))
    }

    /// Its remainder modulo `width`, if that is the same whenever each of these counters is its
    /// first value plus a multiple of its step.
    pub fn phase(&self, width: i128, counters: &[(Var, i128, i128)]) -> Option<i128> {
        let mut phase = self.constant;
        for (term, by) in &self.terms {
            let found = counters.iter().find(|(counter, ..)| counter == term);
            let (first, step) = found.map_or((0, 1), |&(_, first, step)| (first, step));
            phase += (by * step % width == 0).then_some(by * first)?;
        }
        Some(phase.rem_euclid(width))
    }

    fn number(constant: i128) -> Linear {
        Linear { constant, ..Linear::default() }
    }

    fn plus(mut self, other: &Linear, factor: i128) -> Linear {
        self.constant += factor * other.constant;
        for (&term, coefficient) in &other.terms {
            *self.terms.entry(term).or_default() += factor * coefficient;
        }
        self.terms.retain(|_, coefficient| *coefficient != 0);
        self.bent.extend(&other.bent);
        self
    }
}

/// The variables of one space.
#[derive(Default)]
pub struct Forms {
    forms: HashMap<Var, Linear>,
    /// Of the terms.
    ranges: HashMap<Var, Interval>,
    /// The counters that each variable is computed from.
    counters: HashMap<Var, BTreeSet<Var>>,
    /// The variables that come from a cell, or from memory that the space writes.
    stateful: HashSet<Var>,
    /// Those, and the ones that come from any memory.
    loaded: HashSet<Var>,
    /// All that each of these cells ever holds.
    cells: HashMap<Cell, Interval>,
    /// The terms that are the lesser of two numbers.
    minima: HashMap<Var, [Atom; 2]>,
}

impl Forms {
    pub fn new(symbols: &Symbols, space: &Space, given: &Given) -> Forms {
        Forms::default().survey(symbols, space, given)
    }

    /// Also knows the range of a cell that takes only values which have one.
    pub fn with_cells(symbols: &Symbols, space: &Space, given: &Given) -> Forms {
        let (forms, ops) = (Forms::new(symbols, space, given), definitions(&space.body));
        let mut pending = Vec::new();
        walk(&space.body, &mut |stmt| {
            if let StmtKind::Declare(cell, value) | StmtKind::Write(cell, value) = stmt.kind {
                pending.push((cell, value));
            }
        });
        let (mut hulls, mut seen) = (HashMap::<Cell, Option<Interval>>::new(), HashSet::new());
        while let Some((cell, value)) = pending.pop() {
            match ops.get(&value) {
                _ if !seen.insert((cell, value)) => {}
                Some(&&Op::Read(read)) if read == cell => {}
                Some(&&Op::Select(_, a, b)) => pending.extend([(cell, a), (cell, b)]),
                _ => {
                    let range = forms.range(value);
                    let hull = hulls.entry(cell).or_insert(range);
                    *hull = hull.zip(range).map(|(hull, range)| hull.hull(range));
                }
            }
        }
        let cells: HashMap<_, _> =
            hulls.into_iter().filter_map(|(cell, hull)| Some((cell, hull?))).collect();
        if cells.is_empty() {
            forms
        } else {
            Forms { cells, ..Forms::default() }.survey(symbols, space, given)
        }
    }

    fn survey(self, symbols: &Symbols, space: &Space, given: &Given) -> Forms {
        let (mut forms, effects) = (self, Effects::of(&space.body));
        for &var in &effects.free {
            let value = given.value(var).filter(|value| value.ty().is_integer()).map(signed);
            match value.filter(|value| value.abs() < LARGEST) {
                Some(value) => _ = forms.forms.insert(var, Linear::number(value)),
                None => forms.opaque(var, any_value(symbols.vars[var].ty)),
            }
        }
        for axis in &space.axes {
            let low = i128::from(axis.start(given));
            forms.count(axis.counter, Some((low, low + i128::from(axis.trips(given)))));
        }
        walk(&space.body, &mut |stmt| forms.visit(symbols, stmt, &effects));
        forms
    }

    /// The form of an integer that comes from no cell, and from no memory that changes.
    pub fn of(&self, atom: impl Into<Atom>) -> Option<Linear> {
        let atom = atom.into();
        self.form(atom).filter(|_| !self.is_stateful(atom))
    }

    pub fn range(&self, atom: impl Into<Atom>) -> Option<Interval> {
        Some(self.span(&self.form(atom.into())?))
    }

    /// The range of a number that is never negative, and so means the same in either signedness.
    pub fn natural(&self, atom: impl Into<Atom>) -> Option<Interval> {
        self.range(atom).filter(|range| range.low >= 0)
    }

    /// The range of a number, if it is ordered as a comparison in `ty` orders it.
    pub fn ordered(&self, ty: Scalar, atom: Atom) -> Option<Interval> {
        if ty.is_signed() { self.range(atom) } else { self.natural(atom) }
    }

    /// The range of `a - b`.
    pub fn gap(&self, a: Atom, b: Atom) -> Option<Interval> {
        let apart = |a| Some(self.span(&self.form(a)?.plus(&self.form(b)?, -1)));
        let gap = apart(a)?;
        let each = a.var().and_then(|a| self.minima.get(&a)).map(|operands| operands.map(apart));
        let Some([Some(x), Some(y)]) = each else { return Some(gap) };
        Some(Interval {
            low: gap.low.max(x.low.min(y.low)),
            high: gap.high.min(x.high).min(y.high),
        })
    }

    /// What one step of `counter` adds to `atom`, if that is always the same.
    pub fn step(&self, atom: impl Into<Atom>, counter: Var) -> Option<i128> {
        self.of(atom)?.along(counter)
    }

    pub fn is_stateful(&self, atom: Atom) -> bool {
        atom.var().is_some_and(|var| self.stateful.contains(&var))
    }

    pub fn is_loaded(&self, atom: Atom) -> bool {
        atom.var().is_some_and(|var| self.loaded.contains(&var))
    }

    /// Whether a loop's bound has a range that follows from the counters alone.
    pub fn is_smooth(&self, bound: Atom) -> bool {
        !self.is_loaded(bound) && self.natural(bound).is_some()
    }

    /// Whether a value of any type may change with `counter`.
    pub fn depends(&self, atom: impl Into<Atom>, counter: Var) -> bool {
        let atom = atom.into();
        let counters = atom.var().and_then(|var| self.counters.get(&var));
        self.is_stateful(atom) || counters.is_some_and(|counters| counters.contains(&counter))
    }

    fn form(&self, atom: Atom) -> Option<Linear> {
        match atom {
            Atom::Var(var) => self.forms.get(&var).cloned(),
            Atom::Const(value) if value.ty().is_float() => None,
            Atom::Const(value) => {
                Some(signed(value)).filter(|value| value.abs() < LARGEST).map(Linear::number)
            }
        }
    }

    fn span(&self, form: &Linear) -> Interval {
        let mut span = Interval::point(form.constant);
        for (term, coefficient) in &form.terms {
            let range = self.ranges[term];
            let (a, b) = (coefficient * range.low, coefficient * range.high);
            span = Interval { low: span.low + a.min(b), high: span.high + a.max(b) };
        }
        span
    }

    fn count(&mut self, counter: Var, bounds: Option<(i128, i128)>) {
        self.counters.entry(counter).or_default().insert(counter);
        self.forms.remove(&counter);
        if let Some((start, end)) = bounds.filter(|(start, end)| *start.max(end) < LARGEST) {
            self.ranges.insert(counter, Interval { low: start, high: start.max(end - 1) });
            self.forms
                .insert(counter, Linear { terms: [(counter, 1)].into(), ..Linear::default() });
        }
    }

    /// Makes a term of a variable, if it has a range.
    fn opaque(&mut self, var: Var, range: Option<Interval>) {
        let Some(range) = range.filter(|range| range.magnitude() < LARGEST) else { return };
        let bent = self.counters.get(&var).cloned().unwrap_or_default();
        let term = Linear { constant: 0, terms: [(var, 1)].into(), bent };
        self.ranges.insert(var, range);
        self.forms.insert(var, range.single().map_or(term, Linear::number));
    }

    fn visit(&mut self, symbols: &Symbols, stmt: &Stmt, effects: &Effects) {
        let Some(var) = stmt.defines() else { return };
        let operands = stmt.operands();
        let counters = operands.iter().filter_map(|atom| self.counters.get(&atom.var()?));
        self.counters.insert(var, counters.flatten().copied().collect());
        let from_memory =
            !matches!(&stmt.kind, StmtKind::Let(_, op) if op.is_pure()) && stmt.label().is_none();
        if from_memory || operands.iter().any(|&atom| self.is_loaded(atom)) {
            self.loaded.insert(var);
        }
        let op = match &stmt.kind {
            StmtKind::For(each) => {
                if operands.iter().any(|&atom| self.is_stateful(atom)) {
                    self.stateful.insert(var);
                }
                let bounds = self.natural(each.start).zip(self.natural(each.end));
                self.count(var, bounds.map(|(start, end)| (start.low, end.high)));
                // The rounds over a sparse row start anywhere.
                let start = each.start.var().filter(|start| self.loaded.contains(start));
                if let Some((form, start)) = self.forms.get_mut(&var).zip(start) {
                    form.bent.clone_from(&self.counters[&start]);
                }
                return;
            }
            StmtKind::Let(_, op) => Some(op),
            _ => None,
        };
        if op.is_none_or(|op| matches!(op, Op::Read(_)) || !effects.spares(op))
            || operands.iter().any(|&atom| self.is_stateful(atom))
        {
            self.stateful.insert(var);
        }
        let ty = symbols.vars[var].ty;
        if !ty.is_integer() {
            return;
        }
        let holds = |range: &Interval| range.fits(if ty.size() == 8 { Scalar::I64 } else { ty });
        let exact = |form: &Linear| {
            form.terms.values().chain([&form.constant]).all(|n| n.abs() < LARGEST)
                && Some(self.span(form)).is_some_and(|s| holds(&s) && s.magnitude() < LARGEST)
        };
        match op.and_then(|op| self.sum(op)).filter(exact) {
            Some(form) => _ = self.forms.insert(var, form),
            None => {
                let range = op.and_then(|op| self.bound(ty, op)).filter(holds);
                if let Some(&Op::Binary(Binary::Min, a, b)) = op
                    && self.natural(a).and(self.natural(b)).is_some()
                {
                    self.minima.insert(var, [a, b]);
                }
                self.opaque(var, range.or(any_value(ty)));
            }
        }
    }

    fn sum(&self, op: &Op) -> Option<Linear> {
        match *op {
            Op::Copy(a) | Op::Cast(a) => self.form(a),
            Op::Binary(Binary::Add, a, b) => Some(self.form(a)?.plus(&self.form(b)?, 1)),
            Op::Binary(Binary::Sub, a, b) => Some(self.form(a)?.plus(&self.form(b)?, -1)),
            Op::Binary(Binary::Mul, a, b) => {
                let (a, b) = (self.form(a)?, self.form(b)?);
                let (factor, other) = if a.terms.is_empty() { (a, b) } else { (b, a) };
                factor.terms.is_empty().then(|| Linear::default().plus(&other, factor.constant))
            }
            // This keeps the end of `..=a` from going round.
            Op::Binary(Binary::Min, a, b) => self
                .form(a)
                .filter(|_| self.natural(a).zip(b.integer()).is_some_and(|(a, b)| a.high <= b)),
            Op::Binary(Binary::Shl, a, b) => {
                let by = b.integer().filter(|by| (0..8).contains(by))?;
                Some(Linear::default().plus(&self.form(a)?, 1 << by))
            }
            _ => None,
        }
    }

    /// The range of an operation that is no sum.
    fn bound(&self, ty: Scalar, op: &Op) -> Option<Interval> {
        let up_to = |high| Some(Interval { low: 0, high });
        match *op {
            Op::Read(cell) => self.cells.get(&cell).copied(),
            Op::Select(_, a, b) => Some(self.range(a)?.hull(self.range(b)?)),
            Op::Binary(op @ (Binary::Min | Binary::Max), a, b) => {
                let pick = if op == Binary::Min { i128::min } else { i128::max };
                match (self.ordered(ty, a), self.ordered(ty, b)) {
                    (Some(a), Some(b)) => {
                        Some(Interval { low: pick(a.low, b.low), high: pick(a.high, b.high) })
                    }
                    (a, b) if op == Binary::Min && !ty.is_signed() => up_to(a.or(b)?.high),
                    _ => None,
                }
            }
            Op::Binary(Binary::And, a, b) => up_to(self.natural(b).or(self.natural(a))?.high),
            Op::Binary(Binary::Mul, a, b) => {
                let (a, b) = (self.natural(a)?, self.natural(b)?);
                Some(Interval { low: a.low * b.low, high: a.high * b.high })
            }
            Op::Binary(Binary::Div, a, b) => {
                let (a, b) = (self.natural(a)?, self.natural(b).filter(|b| b.low > 0)?);
                Some(Interval { low: a.low / b.high, high: a.high / b.low })
            }
            Op::Binary(Binary::Rem, a, b) => {
                let most = self.natural(b).filter(|b| b.low > 0)?.high - 1;
                let negative = ty.is_signed() && self.natural(a).is_none();
                Some(Interval { low: if negative { -most } else { 0 }, high: most })
            }
            Op::Binary(Binary::Shr, a, b) => {
                let by = self.natural(b)?.single().filter(|&by| by < ty.bits().into())?;
                Some(self.natural(a)?.map(|value| value >> by))
            }
            _ => None,
        }
    }
}

fn any_value(ty: Scalar) -> Option<Interval> {
    let (low, high) = ty.is_integer().then(|| ty.limits())?;
    Some(Interval { low, high })
}

/// An integer's value. One of 64 bits counts as signed, which its wrapping arithmetic allows.
pub fn signed(value: Constant) -> i128 {
    if value.ty().size() == 8 { (value.bits() as i64).into() } else { value.as_integer() }
}
