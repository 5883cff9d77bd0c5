//! Classifies a loop by the cells that it carries from one round to the next.

use super::{Draft, Extreme, Phases, Refusal};
use crate::ir::*;
use crate::schedule::restructure::Effects;
use std::collections::HashSet;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Carry {
    /// Its rounds may be shared out in any way. With no folds it is a map.
    Folds(Vec<Fold>),
    /// The loop also looks at these cells, but what each round adds to them may be summed in any way.
    Running(Vec<(Cell, Combine)>),
    /// These cells must see the rounds in order. What they take in may be computed in any.
    InOrder(Vec<Cell>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Fold {
    Combine(Cell, Combine),
    Extreme(Extreme),
}

impl Carry {
    /// `None` if more than cells passes between rounds, or they decide where a round goes.
    pub fn of(draft: &Draft, each: &For) -> Option<Carry> {
        if !draft.carries_only_cells(each) {
            return None;
        }
        let (carried, extremes) = (Effects::of(&each.body).written, Extreme::all(&each.body));
        let taken = |cell: &&Cell| extremes.iter().any(|extreme| extreme.cells.contains(cell));
        let folds = |&cell: &Cell| {
            let how = any_order(&draft.symbols, each, cell, draft.request.nest.fast_math)?;
            Some(Fold::Combine(cell, how))
        };
        let rest: Option<Vec<_>> = carried.iter().filter(|cell| !taken(cell)).map(folds).collect();
        match rest {
            Some(rest) => {
                Some(Carry::Folds(extremes.into_iter().map(Fold::Extreme).chain(rest).collect()))
            }
            None => {
                let (phases, cells) = (Phases::of(&each.body), Vec::from_iter(carried));
                Carry::running(draft, each, phases.gains(&cells), &cells).or_else(|| {
                    phases.chain_is_total(&draft.symbols).then_some(Carry::InOrder(cells))
                })
            }
        }
    }

    fn running(draft: &Draft, each: &For, gains: Block, cells: &[Cell]) -> Option<Carry> {
        let acts = !Effects::of(&gains).stored.is_empty();
        let gains = For { body: gains, ..each.clone() };
        let how = |&cell: &Cell| {
            Some((cell, any_order(&draft.symbols, &gains, cell, draft.request.nest.fast_math)?))
        };
        cells.iter().map(how).collect::<Option<_>>().filter(|_| !acts).map(Carry::Running)
    }

    /// The first sum of the loop that only its rounding keeps in order.
    pub fn refusal(&self, draft: &Draft, each: &For) -> Option<Refusal> {
        let Carry::InOrder(cells) = self else { return None };
        let sums = |&&cell: &&Cell| {
            draft.symbols.cells[cell].ty.is_float()
                && combined(&Phases::of(&each.body).gains(&[cell]), cell) == Some(Combine::Add)
        };
        cells
            .iter()
            .find(sums)
            .filter(|_| !draft.request.nest.fast_math)
            .map(|&cell| Refusal::FloatSum(cell))
    }

    /// Whether sharing out the rounds changes the last bits of a result.
    pub fn rounds_differently(&self, symbols: &Symbols) -> bool {
        match self {
            Carry::Folds(folds) => folds.iter().any(|fold| fold.is_inexact(symbols)),
            Carry::Running(cells) => {
                cells.iter().any(|(cell, _)| symbols.cells[*cell].ty.is_float())
            }
            Carry::InOrder(_) => false,
        }
    }
}

impl Fold {
    pub fn cells(&self) -> &[Cell] {
        match self {
            Fold::Combine(cell, _) => std::slice::from_ref(cell),
            Fold::Extreme(extreme) => &extreme.cells,
        }
    }

    fn is_inexact(&self, symbols: &Symbols) -> bool {
        matches!(*self, Fold::Combine(cell, _) if symbols.cells[cell].ty.is_float())
    }
}

/// How a loop combines values into `cell`, if it may do that in any order.
pub fn any_order(symbols: &Symbols, each: &For, cell: Cell, fast_math: bool) -> Option<Combine> {
    let how = combined(&each.body, cell)?;
    let exact = !symbols.cells[cell].ty.is_float() || matches!(how, Combine::Min | Combine::Max);
    (exact || fast_math && how == Combine::Add || each.reorderable.contains(&cell)).then_some(how)
}

/// The one way in which `body` updates `cell`, if nothing else depends on the cell's value.
fn combined(body: &[Stmt], cell: Cell) -> Option<Combine> {
    let (mut running, mut ways, mut pure) = (HashSet::new(), HashSet::new(), true);
    walk(body, &mut |stmt| {
        let is = |atom: Atom| atom.var().is_some_and(|var| running.contains(&var));
        let way = match stmt.kind {
            StmtKind::Write(to, value) if to == cell => return pure &= is(value),
            StmtKind::Let(_, Op::Read(from)) if from == cell => None,
            _ if !stmt.operands().into_iter().any(is) => return,
            StmtKind::Let(_, Op::Copy(_)) => None,
            StmtKind::Let(_, Op::Select(c, x, y)) if !is(c) && is(x) && is(y) => None,
            StmtKind::Let(_, Op::MulAdd(x, y, _)) if !is(x) && !is(y) => Some(Combine::Add),
            StmtKind::Let(_, Op::Binary(Binary::Sub, x, y)) if is(x) && !is(y) => {
                Some(Combine::Add)
            }
            StmtKind::Let(_, Op::Binary(op, x, y)) if is(x) != is(y) => match Combine::of(op) {
                None => return pure = false,
                how => how,
            },
            _ => return pure = false,
        };
        ways.extend(way);
        running.extend(stmt.defines());
    });
    ways.iter().next().copied().filter(|_| pure && ways.len() == 1)
}
