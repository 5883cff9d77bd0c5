//! Unrolls inner loops, so that their loads can be shared between rounds and made wide, and so that
//! private arrays become registers.

use super::number_values;
use crate::ir::*;
use crate::schedule::restructure::{Effects, take_invariants};
use crate::schedule::structure::{Draft, Space};

/// A loop of at most this many rounds, such as a filter's side or a short row, is unrolled whole.
const SHORT: u64 = 32;
/// So is one of this many, in a space that has private arrays.
const ARRAY: u64 = 64;
/// The most statements that one loop grows to.
const BUDGET: usize = 1200;

pub fn apply(draft: &mut Draft, space: &Space) -> Option<Vec<Space>> {
    let arrays = any(&space.body, &mut |stmt| matches!(stmt.kind, StmtKind::Allocate(_)));
    let mut body = unrolled(draft, space.body.clone(), if arrays { ARRAY } else { SHORT });
    if space.ordered || body == space.body {
        return None;
    }
    number_values(&draft.symbols, &mut body);
    crate::simplify::private_arrays(&mut draft.symbols, &mut body);
    Some(vec![Space { body, ..space.clone() }])
}

/// Each innermost loop of `block` is unrolled whole if it has at most `short` rounds, or else in part.
fn unrolled(draft: &mut Draft, block: Block, short: u64) -> Block {
    let mut out = Block::new();
    for mut stmt in block {
        stmt.blocks_mut().for_each(|inner| *inner = unrolled(draft, std::mem::take(inner), short));
        if let StmtKind::For(each) = &mut stmt.kind
            && short == ARRAY
            && draft.trips(each).is_some_and(|trips| trips > 0)
        {
            // The driver leaves so many loads in the loop, to save registers.
            out.extend(take_invariants(&mut each.body, each.counter));
        }
        let copies = match &stmt.kind {
            StmtKind::For(each) => copies(draft, each, short),
            _ => None,
        };
        out.extend(copies.unwrap_or_else(|| vec![stmt]));
    }
    out
}

fn copies(draft: &mut Draft, each: &For, short: u64) -> Option<Block> {
    let Effects { loaded, stored, escapes, .. } = Effects::of(&each.body);
    let size = 1 + size(&each.body);
    let stays = any(&each.body, &mut |inner| {
        matches!(inner.kind, StmtKind::Allocate(_)) || inner.label().is_some()
    });
    let moves = !loaded.is_empty() || short == ARRAY && !stored.is_empty();
    let trips = draft.trips(each).filter(|_| moves && !stays && escapes.is_empty())?;
    let mut b = draft.builder();
    match (trips, if size <= 24 { 8 } else { 4 }) {
        (1.., _) if trips <= short && size * trips as usize <= BUDGET => {
            rounds(&mut b, each, each.start, trips)
        }
        (_, factor) if trips > 11 && size * (factor + 1) <= BUDGET => {
            in_steps(&mut b, each.clone(), factor as u64)
        }
        _ => return None,
    }
    Some(b.finish())
}

fn rounds(b: &mut Builder, each: &For, first: Atom, count: u64) {
    for round in 0..count {
        let counter = b.add(first, b.like(first, round.into()));
        let copy = each.round(b.symbols, counter);
        b.block.extend(copy);
    }
}

fn in_steps(b: &mut Builder, mut each: For, factor: u64) {
    let (zero, size) = (b.like(each.start, 0), b.like(each.start, factor.into()));
    let end = b.max(each.start, each.end);
    let trips = b.sub(end, each.start);
    let steps = b.div(trips, size);
    b.for_each(zero, steps, |b, step| {
        let offset = b.mul(step, size);
        let first = b.add(each.start, offset);
        rounds(b, &each, first, factor);
    });
    let done = b.mul(steps, size);
    each.start = b.add(each.start, done);
    b.push(StmtKind::For(each));
}
