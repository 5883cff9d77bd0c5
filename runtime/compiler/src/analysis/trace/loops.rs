//! Loops: their counters, and the cells that they carry.

use super::value::{Integer, Value};
use super::{Flow, State, Tracer};
use crate::analysis::Interval;
use crate::analysis::model::Source;
use crate::analysis::solver::{Formula, Linear};
use crate::analysis::survey::{Step, Updates};
use crate::ir::{Cell, Comparison, For, Label, Stmt};
use crate::scalar::Scalar;
use std::rc::Rc;

/// That a cell stays on one side of the value it had before a `Loop`. It is assumed at the top of
/// the body, and must be shown wherever the body goes round again.
#[derive(Clone)]
pub struct Hypothesis {
    label: Label,
    cell: Cell,
    side: Comparison,
    first: Linear,
}

impl Tracer<'_> {
    pub(super) fn for_loop(&mut self, each: &For) {
        let (start, end) = (self.narrowed(each.start), self.narrowed(each.end));
        let (mut first, mut limit) = (start.bounds.low, end.bounds.high);
        if let Some(window) = self.subject.window.filter(|window| window.label == each.label) {
            (first, limit) = (first.max(window.start.into()), limit.min(window.end.into()));
        }
        let length = end.form.minus(&start.form);
        let lengths = self.trace.model.range(&length).and_then(|range| self.narrow(&length, range));
        let trips = lengths.map_or(i128::MAX, |lengths| lengths.high).min(limit - first);
        if trips <= 0 {
            return;
        }
        self.trace.max_trips[each.label] = trips as u64;

        let (before, jumps) = (self.state.clone(), self.jumps.len());
        let shape = &self.subject.survey.loops[each.label];
        self.depth += 1;
        let symbol = self.trace.model.opaque(Interval::new(first, limit - 1), self.depth);
        self.trace.model.symbols[symbol].faithful = true;
        let counter = self.symbol(symbol);
        self.state.sure &= shape.leaves.is_none();
        for (bound, how) in [(&start, Comparison::Ge), (&end, Comparison::Lt)] {
            if bound.bounds.single().is_none() {
                self.assume(Formula::compare(&counter.form, how, &bound.form), Source::Control);
                self.state.sure = false;
            }
        }
        let rounds = Integer {
            form: counter.form.minus(&start.form),
            bounds: Interval::new(0, limit - 1 - start.bounds.low),
        };
        self.bind(each.counter, Rc::new(Value::Exact(counter)), self.depth);
        self.carry(each.label, |tracer, _, first, steps, ty| {
            tracer.stepped(first, steps, ty, &rounds, !shape.continues)
        });
        self.loops.push((each.label, symbol));
        self.block(&each.body);
        self.loops.pop();
        self.leave(each.label, before, jumps);
    }

    pub(super) fn open_loop(&mut self, label: Label, body: &[Stmt]) {
        let (before, jumps) = (self.state.clone(), self.jumps.len());
        self.depth += 1;
        self.state.sure = false;
        self.carry(label, |tracer, cell, first, steps, ty| {
            tracer.monotone(label, cell, first, steps, ty)
        });
        if self.block(body) == Flow::Continues {
            self.test_hypotheses(label);
        }
        self.hypotheses.retain(|hypothesis| hypothesis.label != label);
        self.leave(label, before, jumps);
    }

    fn leave(&mut self, label: Label, before: State, jumps: usize) {
        self.depth -= 1;
        self.take_jumps(label);
        self.state = State { sure: before.sure && self.jumps.len() == jumps, ..before };
        self.carry(label, |_, _, _, _, _| None);
    }

    /// Gives each cell that the loop writes a value that holds in any iteration. `stepping` may know
    /// one from the cell's first value and its steps.
    fn carry(
        &mut self,
        label: Label,
        mut stepping: impl FnMut(&mut Self, Cell, &Value, &[Step], Scalar) -> Option<Value>,
    ) {
        for (cell, updates) in &self.subject.survey.loops[label].carried {
            let Some(first) = self.cell(*cell) else { continue };
            let ty = self.subject.nest.symbols.cells[*cell].ty;
            let value = match updates {
                Updates::Steps(steps) => stepping(self, *cell, &first, steps, ty),
                Updates::Irregular => None,
            };
            let value = value.unwrap_or_else(|| self.unknown(ty, self.depth));
            self.set_cell(*cell, Rc::new(value));
        }
    }

    /// The least and the most that `steps` add in one iteration, if any of them may be skipped.
    fn drift(&self, steps: &[Step]) -> Option<Interval> {
        steps.iter().try_fold(Interval::point(0), |sum, step| {
            let by = self.known(step.by)? * if step.subtracts { -1 } else { 1 };
            sum.plus(Interval::point(by).hull(Interval::point(0)))
        })
    }

    /// A cell after `rounds` iterations of a `for`. They are `whole` if none is cut short.
    fn stepped(
        &mut self,
        first: &Value,
        steps: &[Step],
        ty: Scalar,
        rounds: &Integer,
        whole: bool,
    ) -> Option<Value> {
        let (first, drift) = (self.exact(first, ty), self.drift(steps)?);
        let after = |by: i128| first.form.combine(1, &rounds.form, by);
        if whole && steps.iter().all(|step| step.unconditional) {
            return Some(self.congruent(after(drift.low + drift.high)?, ty));
        }
        let bounds = first.bounds.plus(drift.times(rounds.bounds)?)?;
        let (least, most) = (after(drift.low)?, after(drift.high)?);
        let model = &self.trace.model;
        if !bounds.fits(ty) || model.range(&least).and(model.range(&most)).is_none() {
            return None;
        }
        let value = self.somewhere_in(bounds, self.depth);
        for (how, limit) in [(Comparison::Ge, least), (Comparison::Le, most)] {
            self.assume(Formula::compare(&value.form, how, &limit), Source::Control);
        }
        Some(Value::Exact(value))
    }

    /// A cell at the top of a `Loop` that only raises it or only lowers it.
    fn monotone(
        &mut self,
        label: Label,
        cell: Cell,
        first: &Value,
        steps: &[Step],
        ty: Scalar,
    ) -> Option<Value> {
        let drift = self.drift(steps).filter(|_| !self.refuted.contains(&(label, cell)))?;
        let (first, (low, high)) = (self.exact(first, ty), ty.limits());
        let (side, bounds) = match drift {
            Interval { low: 0, .. } => (Comparison::Ge, Interval::new(first.bounds.low, high)),
            Interval { high: 0, .. } => (Comparison::Le, Interval::new(low, first.bounds.high)),
            _ => return None,
        };
        let value = self.somewhere_in(bounds, self.depth);
        self.assume(Formula::compare(&value.form, side, &first.form), Source::Control);
        self.hypotheses.push(Hypothesis { label, cell, side, first: first.form });
        Some(Value::Exact(value))
    }

    /// Called where the loop `label` goes round again.
    pub(super) fn test_hypotheses(&mut self, label: Label) {
        let tested = self.hypotheses.iter().filter(|hypothesis| hypothesis.label == label);
        for Hypothesis { cell, side, first, .. } in tested.cloned().collect::<Vec<_>>() {
            let value = self.cell(cell).expect("a hypothesis is about a traced cell");
            let value = self.exact(&value, self.subject.nest.symbols.cells[cell].ty);
            if !self.proves(&Formula::compare(&value.form, side, &first)) {
                self.refuted.push((label, cell));
            }
        }
    }
}
