//! Passes on only the records among the updates of a reduction with companions.
//!
//! An item sees its iterations in order, so an update that does not beat the item's best cannot be
//! the one that the plain loop keeps. One predictable branch then replaces the full update.

use crate::ir::*;
use crate::kernel::rewrite;
use std::collections::BTreeMap;

pub fn screen(symbols: &mut Symbols, body: &mut Block) {
    let mut cells = BTreeMap::new();
    rewrite(symbols, body, &mut |b, stmt| {
        let StmtKind::Accumulate(reduction, values) = &stmt.kind else { return b.block.push(stmt) };
        let (Combine::Replace(how), [value, _, ..]) =
            (b.symbols.reductions[*reduction].combine, &values[..])
        else {
            return b.block.push(stmt);
        };
        let (ty, value) = (b.ty(*value), *value);
        let best = *cells.entry(*reduction).or_insert_with(|| b.symbols.cell(ty));
        // A tie passes, as does a NaN, so that a first value equal to the identity is not lost.
        let worse = match how {
            Comparison::Gt | Comparison::Ge => Comparison::Lt,
            _ => Comparison::Gt,
        };
        let held = b.read(best);
        let loses = b.compare(worse, value, held);
        let passes = b.not(loses);
        b.when(passes, |b| {
            let raised = crate::kernel::combine(b, Combine::Replace(how), held, value);
            b.write(best, raised);
            b.block.push(stmt);
        });
    });
    let declare = |(reduction, cell): (ReductionId, Cell)| {
        let Reduction { combine, ty, .. } = symbols.reductions[reduction];
        let nothing = crate::interpret::identity(combine, ty);
        Stmt::new(StmtKind::Declare(cell, nothing.into()), Origin::NONE)
    };
    body.splice(0..0, cells.into_iter().map(declare));
}
