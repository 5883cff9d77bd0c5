//! Computes beforehand, as one product, the sums that a loop only folds or searches.
//!
//! The distances from each point to each centre are such sums. As a table they can be tiled.

use crate::ir::*;
use crate::schedule::restructure::Effects;
use crate::schedule::structure::{Axis, Draft, Phases, Sharing, Space};
use std::collections::BTreeSet;

/// The most entries in a table.
const ENTRIES: f64 = (1 << 27) as f64;
/// A shorter sum costs less than its entry does.
const LONG: u64 = 24;

pub fn apply(draft: &mut Draft, space: &Space) -> Option<Vec<Space>> {
    let arrays = any(&space.body, &mut |stmt| matches!(stmt.kind, StmtKind::Allocate(_)));
    space
        .loops()
        .filter(|_| !space.ordered && !arrays)
        .find_map(|(position, each)| tabulate(draft, space, position, each))
}

fn tabulate(draft: &mut Draft, space: &Space, position: usize, each: &For) -> Option<Vec<Space>> {
    let (trips, points) = (draft.trips(each)?, space.points(&draft.given()));
    let Phases { mut terms, chain, results } = Phases::of(&each.body);
    // What follows the sum stays with the loop, along with anything that changes memory.
    let after = terms.split_off(terms.iter().rposition(|stmt| stmt.label().is_some())? + 1);
    let rest = [after, chain, results].concat();
    let (needs, declared) = (
        Effects::of(&rest),
        terms.iter().filter_map(|stmt| match stmt.kind {
            StmtKind::Declare(cell, _) => Some(cell),
            _ => None,
        }),
    );
    let sums: Vec<_> =
        declared.filter(|cell| needs.read.contains(cell) || needs.written.contains(cell)).collect();
    let mut body = space.body[..position].to_vec();
    remove_checks(&mut body);
    body.extend_from_slice(&terms);
    keep_needed(&mut body, BTreeSet::new(), sums.iter().copied().collect());
    let mut table = space.with(space.axes.iter().copied().chain([Axis::of(each)]).collect(), body);
    let reads_cells = terms.iter().any(|stmt| matches!(stmt.kind, StmtKind::Let(_, Op::Read(_))));
    let stands_alone =
        Effects::of(&table.body).loaded.is_disjoint(&Effects::of(&space.body).stored)
            && Effects::of(&terms).only_computes()
            && !reads_cells;
    let rounds = Sharing::find(draft, &table).and_then(|sharing| draft.trips(sharing.nest[0]))?;
    let fits = (1.0..=ENTRIES).contains(&(points * trips as f64 * sums.len() as f64));
    if !stands_alone || !fits || !draft.wants(rounds >= LONG && trips >= 32 && points >= 32.0) {
        return None;
    }
    let (numbering, entry, entries) = draft.numbering(&table.axes);
    let sums: Vec<_> = sums
        .into_iter()
        .map(|cell| (cell, draft.scratch("sums", draft.symbols.cells[cell].ty, entries)))
        .collect();
    let mut b = draft.builder();
    b.block.clone_from(&numbering);
    for &(cell, buffer) in &sums {
        let sum = b.read(cell);
        b.store(Address::new(buffer, entry), sum);
    }
    table.body.append(&mut b.block);
    b.block = terms
        .into_iter()
        .filter(|stmt| matches!(stmt.kind, StmtKind::Let(..)))
        .chain(numbering)
        .collect();
    for (cell, buffer) in sums {
        let sum = b.load(b.symbols.cells[cell].ty, Address::new(buffer, entry));
        b.push(StmtKind::Declare(cell, sum));
    }
    b.block.extend(rest);
    let mut folded = space.clone();
    folded.body[position].kind = StmtKind::For(For { body: b.finish(), ..each.clone() });
    Some(vec![table, folded])
}
