//! Answers questions about formulas over the integers, within a budget of work.

mod formula;
mod linear;
mod omega;

pub use formula::Formula;
pub use linear::{Linear, Symbol, Terms, gcd};

use omega::{Stop, System};
use std::sync::Arc;

/// A maximum looks into no more disjunctions than this, since it visits every case.
const MAX_SPLITS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// There is no solution.
    Empty,
    /// There is one.
    Inhabited,
    Unknown,
}

impl From<Stop> for Verdict {
    fn from(stop: Stop) -> Verdict {
        match stop {
            Stop::Empty => Verdict::Empty,
            Stop::GaveUp => Verdict::Unknown,
        }
    }
}

/// The work that is left, in visits to a constraint. It is counted, not timed, so that an analysis
/// always gives the same result.
pub struct Budget {
    total: usize,
    question: usize,
}

impl Budget {
    /// For one phase of an analysis.
    pub fn new() -> Budget {
        Budget { total: 4_000_000, question: 0 }
    }

    pub fn is_spent(&self) -> bool {
        self.total == 0
    }

    fn allow(&mut self, work: usize) {
        self.question = work.min(self.total);
    }

    fn spend(&mut self, work: usize) -> Result<(), Stop> {
        self.total = self.total.saturating_sub(work);
        self.question = self.question.saturating_sub(work);
        if self.question == 0 { Err(Stop::GaveUp) } else { Ok(()) }
    }
}

/// Formulas that all hold.
#[derive(Clone, Default)]
pub struct Problem {
    system: System,
    /// One case of each holds. The earlier ones are split first.
    choices: Vec<Arc<[Formula]>>,
    contradictory: bool,
}

impl Problem {
    pub fn assume(&mut self, formula: Formula) {
        match formula {
            Formula::Constant(holds) => self.contradictory |= !holds,
            Formula::NonNegative(form) => self.system.inequalities.push(form),
            Formula::Zero(form) => self.system.equalities.push(form),
            Formula::All(parts) => parts.iter().for_each(|part| self.assume(part.clone())),
            Formula::Any(cases) if self.choices.contains(&cases) => {}
            Formula::Any(cases) => self.choices.push(cases),
        }
    }

    pub fn solve(self, budget: &mut Budget) -> Verdict {
        budget.allow(100_000);
        self.search(budget)
    }

    /// A bound of `form` that is no more than `ceiling`, which is one already. It is `None` if there
    /// is no solution.
    pub fn maximum(self, form: &Linear, ceiling: i128, budget: &mut Budget) -> Option<i128> {
        budget.allow(5_000);
        self.climb(form, ceiling, MAX_SPLITS, budget)
    }

    fn search(self, budget: &mut Budget) -> Verdict {
        if self.contradictory {
            return Verdict::Empty;
        }
        if self.choices.is_empty() {
            return self.system.solve(budget);
        }
        match self.system.clone().solve(budget) {
            Verdict::Empty => return Verdict::Empty,
            _ if budget.question == 0 => return Verdict::Unknown,
            _ => {}
        }
        // One case that cannot be ruled out settles it: the whole is not empty for all we know.
        let mut verdicts = self.cases().map(|case| case.search(budget));
        verdicts.find(|&verdict| verdict != Verdict::Empty).unwrap_or(Verdict::Empty)
    }

    fn climb(
        self,
        form: &Linear,
        ceiling: i128,
        splits: usize,
        budget: &mut Budget,
    ) -> Option<i128> {
        if self.contradictory {
            return None;
        }
        let ceiling = match self.system.clone().maximum(form, budget) {
            Ok(maximum) => maximum.min(ceiling),
            Err(Stop::Empty) => return None,
            Err(Stop::GaveUp) => return Some(ceiling),
        };
        if self.choices.is_empty() || splits == 0 {
            return Some(ceiling);
        }
        let mut highest = None;
        for case in self.cases() {
            highest = highest.max(case.climb(form, ceiling, splits - 1, budget));
            if highest == Some(ceiling) {
                break;
            }
        }
        highest
    }

    /// The problem under each case of its first disjunction.
    fn cases(mut self) -> impl Iterator<Item = Problem> {
        let cases = self.choices.remove(0);
        (0..cases.len()).map(move |k| {
            let mut case = self.clone();
            case.assume(cases[k].clone());
            case
        })
    }
}
