//! Puts a question to the solver, with the part of the model that bears on it.

use super::Interval;
use super::model::{Context, Depth, Model, Source, Support};
use super::solver::{Budget, Formula, Linear, Problem, Symbol, Verdict};
use std::collections::VecDeque;

/// Limits on what one question takes from the model, which keep its cost level in a long body.
/// To leave something out is safe: it only allows more solutions.
const MAX_DEFINITIONS: usize = 48;
const MAX_BRANCHES: usize = 40;
const MAX_CHECKS: usize = 16;

/// One of the two iterations that a question compares.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    First,
    Second,
}

pub struct Question<'a> {
    model: &'a Model,
    /// The two sides are in the same iteration of the loops down to this depth.
    shared: Depth,
    problem: Problem,
    support: Support,
    seen: Vec<Symbol>,
    undefined: VecDeque<(Symbol, Side)>,
    definitions: usize,
    /// A solution is something that really happens.
    faithful: bool,
}

impl<'a> Question<'a> {
    pub fn new(model: &'a Model, shared: Depth) -> Self {
        Question {
            model,
            shared,
            problem: Problem::default(),
            support: 0,
            seen: Vec::new(),
            undefined: VecDeque::new(),
            definitions: 0,
            faithful: true,
        }
    }

    /// `form` as it is on one side, in the question's own symbols.
    pub fn form(&mut self, form: &Linear, side: Side) -> Linear {
        form.renamed(|symbol| self.symbol(symbol, side))
    }

    /// Assumes a formula in the question's own symbols.
    pub fn suppose(&mut self, formula: Formula) {
        self.problem.assume(formula);
    }

    /// Assumes a formula of the model's on one side.
    fn assume(&mut self, formula: &Formula, side: Side) {
        let formula = formula.renamed(&mut |symbol| self.symbol(symbol, side));
        self.problem.assume(formula);
    }

    fn symbol(&mut self, symbol: Symbol, side: Side) -> Symbol {
        let meaning = &self.model.symbols[symbol];
        let second = side == Side::Second && meaning.depth > self.shared;
        let renamed = Symbol(symbol.0 * 2 + u32::from(second));
        if !self.seen.contains(&renamed) {
            self.seen.push(renamed);
            self.support |= meaning.support;
            self.faithful &= meaning.faithful;
            let Interval { low, high } = meaning.range;
            let value = Linear::symbol(renamed);
            self.problem.assume(Formula::NonNegative(value.clone().offset(-low)));
            self.problem.assume(Formula::NonNegative(value.negated().offset(high)));
            self.undefined.push_back((symbol, side));
        }
        renamed
    }

    fn define(&mut self) {
        while let Some((symbol, side)) = self.undefined.pop_front() {
            let Some(definition) = &self.model.symbols[symbol].definition else { continue };
            self.definitions += 1;
            if self.definitions <= MAX_DEFINITIONS {
                self.assume(definition, side);
            } else {
                self.faithful = false;
            }
        }
    }

    /// Assumes the facts of `context` that are connected to what has been asked so far.
    pub fn enter(&mut self, context: Context, side: Side) {
        self.define();
        let (mut taken, mut branches, mut checks) = (Vec::new(), MAX_BRANCHES, MAX_CHECKS);
        loop {
            let support = self.support;
            let chain = self.model.chain(context).take_while(|(_, fact)| fact.reach & support != 0);
            for (id, fact) in chain.filter(|(_, fact)| fact.support & support != 0) {
                let room = if fact.source == Source::Check { &mut checks } else { &mut branches };
                if *room == 0 {
                    self.faithful = false;
                } else if !taken.contains(&id) {
                    *room -= 1;
                    taken.push(id);
                    self.assume(&fact.formula, side);
                }
            }
            self.define();
            if self.support == support {
                return;
            }
        }
    }

    pub fn solve(self, budget: &mut Budget) -> Verdict {
        match self.problem.solve(budget) {
            Verdict::Inhabited if !self.faithful => Verdict::Unknown,
            verdict => verdict,
        }
    }
}

impl Model {
    /// Whether `goal` is shown to hold in `context`.
    pub fn proves(&self, context: Context, goal: &Formula, budget: &mut Budget) -> bool {
        match goal {
            Formula::Constant(true) => true,
            Formula::All(parts) => parts.iter().all(|part| self.proves(context, part, budget)),
            Formula::NonNegative(form) if self.range(form).is_some_and(|r| r.low >= 0) => true,
            _ if budget.is_spent() => false,
            _ => {
                let mut question = Question::new(self, Depth::MAX);
                question.assume(&goal.negated(), Side::First);
                question.enter(context, Side::First);
                question.solve(budget) == Verdict::Empty
            }
        }
    }

    /// Whether the solver could bound `form` more tightly than the symbols' ranges do.
    pub fn constrains(&self, context: Context, form: &Linear) -> bool {
        let defined = |symbol| self.symbols[symbol].definition.is_some();
        self.reach(context) & self.support(form) != 0 || form.symbols().any(defined)
    }

    /// Narrows `range`, which bounds `form`, by `context`. It is `None` if the context is never reached.
    pub fn narrow(
        &self,
        context: Context,
        form: &Linear,
        range: Interval,
        budget: &mut Budget,
    ) -> Option<Interval> {
        if budget.is_spent() {
            return Some(range);
        }
        let mut question = Question::new(self, Depth::MAX);
        let form = question.form(form, Side::First);
        question.enter(context, Side::First);
        let high = question.problem.clone().maximum(&form, range.high, budget)?;
        let low = -question.problem.maximum(&form.negated(), -range.low, budget)?;
        (low <= high).then_some(Interval { low, high })
    }
}
