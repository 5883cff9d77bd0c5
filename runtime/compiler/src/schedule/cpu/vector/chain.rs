//! Values that a loop only ever combines into. Each lane keeps a part, and they meet at the end.

use super::lanes;
use crate::interpret::identity;
use crate::ir::*;
use crate::kernel::combine;
use crate::scalar::Scalar;
use crate::schedule::restructure::Effects;
use crate::schedule::structure::{Extreme, any_order};
use std::collections::BTreeSet;

#[derive(Clone, Copy, Debug)]
pub struct Chain {
    /// Where the parts go in the end, if not back to the cell.
    reduction: Option<ReductionId>,
    /// What the body updates. A reduction has one after [`into_cells`].
    cell: Option<Cell>,
    how: Combine,
    ty: Scalar,
}

impl Chain {
    /// Declares the vector of parts, and pairs it with the cell that it stands for.
    pub(super) fn begin(&self, b: &mut Builder, lanes: u8) -> (Cell, Cell) {
        let nothing = lanes::splat(b, identity(self.how, self.ty).into(), lanes);
        (self.cell.expect("every chain has a cell by now"), b.declare(nothing))
    }

    /// Whether it matters if an iteration runs twice.
    pub(super) fn counts(&self) -> bool {
        matches!(self.how, Combine::Add | Combine::Mul | Combine::Xor)
    }

    /// `partials` has the vector of each width.
    pub(super) fn finish(&self, b: &mut Builder, partials: impl Iterator<Item = Cell>) {
        let parts = partials.map(|partial| vec![b.read(partial)]).collect();
        let total = lanes::meet(b, parts, |b, x, y| vec![combine(b, self.how, x[0], y[0])])[0];
        if let Some(reduction) = self.reduction {
            b.push(StmtKind::Accumulate(reduction, vec![total]));
        } else if let Some(cell) = self.cell {
            let held = b.read(cell);
            let total = combine(b, self.how, held, total);
            b.write(cell, total);
        }
    }
}

/// What passes between iterations of `each`, its extremes aside, if all of it may combine in any order.
pub fn chains(symbols: &Symbols, each: &For, fast_math: bool) -> Option<Vec<Chain>> {
    let mut reductions = BTreeSet::new();
    walk(&each.body, &mut |stmt| {
        if let StmtKind::Accumulate(reduction, _) = stmt.kind {
            reductions.insert(reduction);
        }
    });
    let reductions = reductions.into_iter().map(|id| {
        let Reduction { combine: how, ty, ref companions, .. } = symbols.reductions[id];
        companions.is_empty().then_some(Chain { reduction: Some(id), cell: None, how, ty })
    });
    let mut cells = Effects::of(&each.body).written;
    Extreme::all(&each.body)
        .iter()
        .flat_map(|it| &it.cells)
        .for_each(|cell| _ = cells.remove(cell));
    let cells = cells.into_iter().map(|cell| {
        let (how, ty) = (any_order(symbols, each, cell, fast_math)?, symbols.cells[cell].ty);
        Some(Chain { reduction: None, cell: Some(cell), how, ty })
    });
    reductions.chain(cells).collect()
}

/// Gives each reduction a cell, and makes `body` update that.
pub fn into_cells(symbols: &mut Symbols, body: &mut Block, chains: &mut [Chain]) {
    for mut stmt in std::mem::take(body) {
        stmt.blocks_mut().for_each(|inner| into_cells(symbols, inner, chains));
        let StmtKind::Accumulate(reduction, values) = &stmt.kind else {
            body.push(stmt);
            continue;
        };
        let chain = chains.iter_mut().find(|chain| chain.reduction == Some(*reduction));
        let chain = chain.expect("every reduction of the loop has a chain");
        let cell = *chain.cell.get_or_insert_with(|| symbols.cell(chain.ty));
        let mut b = Builder::new(symbols, stmt.origin);
        let held = b.read(cell);
        let updated = combine(&mut b, chain.how, held, values[0]);
        b.write(cell, updated);
        body.extend(b.finish());
    }
    // A guess may have removed a reduction's only update.
    for chain in chains {
        chain.cell.get_or_insert_with(|| symbols.cell(chain.ty));
    }
}
