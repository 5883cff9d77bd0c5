//! A nest as mathematics: its symbols, the facts that hold at each point, and its accesses.

use super::Interval;
use super::solver::{Formula, Linear, Symbol};
use crate::Table;
use crate::ir::{Atom, BufferId, Label, Origin};
use crate::scalar::Scalar;

crate::id::ids! {
    FactId;
}

/// The number of loops around a point. The root's body has depth 1.
pub type Depth = usize;

/// The last of the facts that hold at a point.
pub type Context = Option<FactId>;

/// One bit for each symbol that something depends on. Distant symbols share a bit, which only makes
/// unrelated facts look related.
pub type Support = u128;

#[derive(Debug, Default)]
pub struct Model {
    pub symbols: Table<Symbol, Meaning>,
    pub facts: Table<FactId, Fact>,
    pub accesses: Vec<Access>,
}

/// Whatever values the earlier symbols have in their ranges, some value of this one satisfies its
/// range and its definition. Both may therefore be assumed anywhere.
#[derive(Debug)]
pub struct Meaning {
    pub range: Interval,
    pub definition: Option<Formula>,
    /// It keeps its value during one iteration of the loop at this depth.
    pub depth: Depth,
    pub support: Support,
    /// It does not depend on data, so each value that the model allows does occur.
    pub faithful: bool,
}

#[derive(Debug)]
pub struct Fact {
    pub formula: Formula,
    pub source: Source,
    pub support: Support,
    pub before: Context,
    /// The support of this fact and of all before it.
    pub reach: Support,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// A loop's bounds, or a branch.
    Control,
    /// A check that has passed.
    Check,
}

#[derive(Debug)]
pub struct Access {
    pub buffer: BufferId,
    pub kind: AccessKind,
    pub atom: Atom,
    pub ty: Scalar,
    /// In the buffer's units, as is the width.
    pub index: Linear,
    pub width: i128,
    pub bounds: Interval,
    pub context: Context,
    /// The `for` loops around it with their counters, outermost first.
    pub loops: Vec<(Label, Symbol)>,
    /// It happens for every value in the ranges of those counters, unless a check fails.
    pub sure: bool,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AccessKind {
    Load,
    Store,
    Atomic,
}

impl Access {
    pub fn counter(&self, label: Label) -> Option<Symbol> {
        self.loops.iter().find(|each| each.0 == label).map(|each| each.1)
    }
}

impl Model {
    /// A symbol of which only the range is known.
    pub fn opaque(&mut self, range: Interval, depth: Depth) -> Symbol {
        let support = 1 << (self.symbols.len() % Support::BITS as usize);
        self.symbols.push(Meaning { range, definition: None, depth, support, faithful: false })
    }

    /// A symbol that is a function of earlier ones.
    pub fn define(
        &mut self,
        range: Interval,
        definition: impl FnOnce(&Linear) -> Formula,
    ) -> Symbol {
        let symbol = self.opaque(range, 0);
        let definition = definition(&Linear::symbol(symbol));
        let (mut depth, mut support, mut faithful) = (0, 0, true);
        definition.each_symbol(|used| {
            if used != symbol {
                let used = &self.symbols[used];
                depth = depth.max(used.depth);
                support |= used.support;
                faithful &= used.faithful;
            }
        });
        let definition = Some(definition);
        self.symbols[symbol] = Meaning { range, definition, depth, support, faithful };
        symbol
    }

    /// The context in which `formula` holds as well.
    pub fn assume(&mut self, before: Context, formula: Formula, source: Source) -> Context {
        match formula {
            Formula::Constant(true) => before,
            Formula::All(parts) => parts
                .iter()
                .fold(before, |context, part| self.assume(context, part.clone(), source)),
            formula => {
                let support = self.formula_support(&formula);
                let reach = support | self.reach(before);
                Some(self.facts.push(Fact { formula, source, support, before, reach }))
            }
        }
    }

    /// The facts of `context`, the latest first.
    pub fn chain(&self, context: Context) -> impl Iterator<Item = (FactId, &Fact)> {
        std::iter::successors(context, |&id| self.facts[id].before).map(|id| (id, &self.facts[id]))
    }

    pub fn reach(&self, context: Context) -> Support {
        context.map_or(0, |id| self.facts[id].reach)
    }

    pub fn support(&self, form: &Linear) -> Support {
        form.symbols().fold(0, |support, symbol| support | self.symbols[symbol].support)
    }

    pub fn formula_support(&self, formula: &Formula) -> Support {
        let mut support = 0;
        formula.each_symbol(|symbol| support |= self.symbols[symbol].support);
        support
    }

    pub fn depth(&self, form: &Linear) -> Depth {
        form.symbols().map(|symbol| self.symbols[symbol].depth).max().unwrap_or(0)
    }

    /// The bounds that follow from the symbols' ranges alone, unless they are too large to work with.
    pub fn range(&self, form: &Linear) -> Option<Interval> {
        const LIMIT: i128 = 1 << 100;
        form.terms.iter().try_fold(Interval::point(form.constant), |sum, &(symbol, c)| {
            let small = sum.magnitude() < LIMIT && c.abs() < LIMIT;
            let sum = sum.plus(self.symbols[symbol].range.scaled(c)?)?;
            (small && sum.magnitude() < LIMIT).then_some(sum)
        })
    }
}
