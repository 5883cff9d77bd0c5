//! Parts a loop's body by what must wait for the rounds before.

use crate::ir::*;
use crate::schedule::restructure::Effects;
use std::collections::BTreeSet;

/// Running each in turn is running the body.
#[derive(Default)]
pub struct Phases {
    /// What depends on no carried cell.
    pub terms: Block,
    /// What takes the carried cells from one round to the next.
    pub chain: Block,
    /// What uses their values, and does not lead back to them.
    pub results: Block,
}

/// What some statements touch, apart from variables.
#[derive(Default)]
struct Touched {
    cells: BTreeSet<Cell>,
    loaded: BTreeSet<BufferId>,
    stored: BTreeSet<BufferId>,
}

impl Touched {
    fn by(stmt: &Stmt, effects: &Effects) -> Touched {
        let (loaded, mut stored) = (effects.loaded.clone(), effects.stored.clone());
        let mut cells = &effects.read | &effects.written;
        match stmt.kind {
            StmtKind::Declare(cell, _) => _ = cells.insert(cell),
            StmtKind::Allocate(buffer) => _ = stored.insert(buffer),
            _ => {}
        }
        Touched { cells, loaded, stored }
    }

    fn meets(&self, other: &Touched) -> bool {
        !self.cells.is_disjoint(&other.cells)
            || !self.stored.is_disjoint(&(&other.loaded | &other.stored))
            || !self.loaded.is_disjoint(&other.stored)
    }

    fn add(&mut self, other: &Touched) {
        self.cells.extend(&other.cells);
        self.loaded.extend(&other.loaded);
        self.stored.extend(&other.stored);
    }
}

impl Phases {
    /// A jump to the next round makes all of `body` its chain.
    pub fn of(body: &[Stmt]) -> Phases {
        let all = Effects::of(body);
        if !all.escapes.is_empty() {
            return Phases { chain: body.to_vec(), ..Phases::default() };
        }
        // A cell of one round that waits for the carried ones must start afresh whenever they do.
        let mut waiting = all.written.clone();
        loop {
            let phases = Phases::part(body, &all.written, &waiting);
            let late = [&phases.chain, &phases.results].map(|it| Effects::of(it).written);
            let known = waiting.len();
            waiting.extend(late.into_iter().flatten());
            if waiting.len() == known {
                return phases;
            }
        }
    }

    fn part(body: &[Stmt], carried: &BTreeSet<Cell>, waiting: &BTreeSet<Cell>) -> Phases {
        let mut phases = Phases::default();
        let from = |cells: &BTreeSet<Cell>| {
            (Touched { cells: cells.clone(), ..Touched::default() }, BTreeSet::new())
        };
        let ((mut touched, mut vars), mut late) = (from(waiting), Vec::new());
        for stmt in body {
            let effects = Effects::of_one(stmt);
            let own = Touched::by(stmt, &effects);
            if own.meets(&touched) || !effects.free.is_disjoint(&vars) {
                touched.add(&own);
                vars.extend(stmt.defines());
                late.push((stmt, own, effects.free));
            } else {
                phases.terms.push(stmt.clone());
            }
        }
        (touched, vars) = from(carried);
        for (stmt, own, free) in late.into_iter().rev() {
            if own.meets(&touched) || stmt.defines().is_some_and(|var| vars.contains(&var)) {
                touched.add(&own);
                vars.extend(free);
                phases.chain.push(stmt.clone());
            } else {
                phases.results.push(stmt.clone());
            }
        }
        phases.chain.reverse();
        phases.results.reverse();
        phases
    }

    /// The part of the chain that updates `cells`, without its checks.
    pub fn gains(&self, cells: &[Cell]) -> Block {
        let mut gains = self.chain.clone();
        remove_checks(&mut gains);
        keep_needed(&mut gains, BTreeSet::new(), cells.iter().copied().collect());
        gains
    }

    /// Whether the chain may run from any values of the cells, and changes nothing else.
    pub fn chain_is_total(&self, symbols: &Symbols) -> bool {
        !any(&self.chain, &mut |stmt| match &stmt.kind {
            StmtKind::Let(var, Op::Binary(Binary::Div | Binary::Rem, _, divisor)) => {
                symbols.vars[*var].ty.is_integer() && divisor.integer().is_none_or(|by| by < 1)
            }
            StmtKind::Let(_, op) => matches!(op, Op::Load(_)),
            StmtKind::Declare(..) | StmtKind::Write(..) | StmtKind::If { .. } => false,
            _ => true,
        })
    }
}
