//! The best element of a loop so far, and what goes with it.

use crate::ir::*;
use crate::scalar::{Constant, Scalar};
use crate::schedule::restructure::Effects;
use std::collections::HashMap;

/// `if value OP key { cells = .. }`. The first of the cells is the key.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Extreme {
    pub comparison: Comparison,
    pub cells: Vec<Cell>,
    /// The outermost variable of the loop's body that says whether the round replaces them.
    pub replaces: Var,
}

/// A cell, with its old value and its new one.
type Replaced = (Cell, Atom, Atom);

impl Extreme {
    /// Those whose cells the outermost statements of `body` read and select, and use in no other way.
    pub fn all(body: &[Stmt]) -> Vec<Extreme> {
        let Effects { written: carried, escapes, .. } = Effects::of(body);
        if !escapes.is_empty() {
            return Vec::new();
        }
        let (ops, mut uses) = (definitions(body), HashMap::<Atom, usize>::new());
        let mut accesses = HashMap::<Cell, usize>::new();
        walk(body, &mut |stmt| {
            stmt.for_each_operand(|atom| *uses.entry(atom).or_default() += 1);
            if let StmtKind::Let(_, Op::Read(cell)) | StmtKind::Write(cell, _) = stmt.kind {
                *accesses.entry(cell).or_default() += 1;
            }
        });
        // For each condition, the cells that it replaces.
        let mut selected: Vec<(Atom, Vec<Replaced>)> = Vec::new();
        for stmt in body {
            if let StmtKind::Write(cell, value) = stmt.kind
                && carried.contains(&cell)
                && accesses[&cell] == 2
                && let Some(&&Op::Select(condition, new, old)) = ops.get(&value)
                && ops.get(&old) == Some(&&Op::Read(cell))
                && uses[&value] == 1
            {
                match selected.iter_mut().find(|(other, _)| *other == condition) {
                    Some((_, cells)) => cells.push((cell, old, new)),
                    None => selected.push((condition, vec![(cell, old, new)])),
                }
            }
        }
        let extreme = |(condition, mut cells): (Atom, Vec<Replaced>)| {
            let tests = match **ops.get(&condition)? {
                Op::Binary(Binary::And, a, b) => {
                    [a, b].into_iter().filter(|a| uses[a] == 1).collect()
                }
                _ => vec![condition],
            };
            let (key, comparison) = tests.iter().find_map(|test| {
                let Op::Compare(op, a, b) = **ops.get(test)? else { return None };
                cells.iter().enumerate().find_map(|(k, &(_, old, new))| match (a, b) {
                    _ if (a, b) == (new, old) => Some((k, op)),
                    _ => ((a, b) == (old, new)).then(|| (k, op.mirrored())),
                })
            })?;
            cells.swap(0, key);
            let unseen = |(k, cell): (usize, &Replaced)| uses[&cell.1] == 1 + usize::from(k == 0);
            let sound = !matches!(comparison, Comparison::Eq | Comparison::Ne)
                && uses[&condition] == cells.len()
                && cells.iter().enumerate().all(unseen);
            let (cells, replaces) = (cells.iter().map(|cell| cell.0).collect(), condition.var()?);
            sound.then_some(Extreme { comparison, cells, replaces })
        };
        selected.into_iter().filter_map(extreme).collect()
    }

    /// Appends what sets `cell` to `value` in a round that replaces the extreme.
    pub fn follow(&self, b: &mut Builder, cell: Cell, value: Atom) {
        let held = b.read(cell);
        let value = b.select(self.replaces, value, held);
        b.write(cell, value);
    }

    /// Has the loop note when it sets the extreme, as a number of type `ty`.
    pub fn timed(&self, b: &mut Builder, each: &mut For, ty: Scalar) -> Timed {
        let set_in = b.declare(Constant::zero(ty));
        each.body.extend(b.nested(|b| {
            let round = b.cast(ty, each.counter);
            let round = b.add(round, b.like(round, 1));
            self.follow(b, set_in, round);
        }));
        let cells = self.cells.iter().copied().chain([set_in]).collect();
        Timed { comparison: self.comparison, cells }
    }
}

/// An extreme whose rounds may be shared out in any way.
#[derive(Clone, Debug)]
pub struct Timed {
    comparison: Comparison,
    /// The last is one more than the round that set the others, or zero. It settles ties.
    pub cells: Vec<Cell>,
}

impl Timed {
    /// The cells' values over two shares of the rounds.
    pub fn merge(&self, b: &mut Builder, own: &[Atom], other: &[Atom]) -> Vec<Atom> {
        // Under `<` the first of equal keys wins, and under `<=` the last.
        let (strictly, tie) = match self.comparison {
            Comparison::Le => (Comparison::Lt, Comparison::Gt),
            Comparison::Ge => (Comparison::Gt, Comparison::Gt),
            comparison => (comparison, Comparison::Lt),
        };
        let better = b.compare(strictly, other[0], own[0]);
        let equal = b.compare(Comparison::Eq, other[0], own[0]);
        let preferred = b.compare(tie, other[own.len() - 1], own[own.len() - 1]);
        let wins_tie = b.and(equal, preferred);
        let wins = b.or(better, wins_tie);
        own.iter().zip(other).map(|(&own, &other)| b.select(wins, other, own)).collect()
    }
}
