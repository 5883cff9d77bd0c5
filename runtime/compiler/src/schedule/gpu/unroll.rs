//! Unrolls inner loops, so that their loads can be shared between rounds and made wide.

use super::space::Space;
use crate::ir::*;
use crate::kernel::{Given, rewrite};
use crate::schedule::restructure::Effects;

/// A loop of at most this many rounds, such as a filter's side, is unrolled whole.
const SHORT: u64 = 11;
/// The most statements that one loop grows to.
const BUDGET: usize = 1200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unroll {
    /// It has exactly this many rounds.
    Whole(u64),
    /// This many rounds at a time, and then the rest.
    By(u64),
}

pub fn choose(spaces: &[Space], given: &Given) -> Vec<(Label, Unroll)> {
    let mut chosen = Vec::new();
    for space in spaces.iter().filter(|space| !space.ordered) {
        visit(&space.body, given, &mut chosen);
    }
    chosen
}

/// Gives the statements that `block` will have.
fn visit(block: &[Stmt], given: &Given, chosen: &mut Vec<(Label, Unroll)>) -> usize {
    let mut size = |stmt: &Stmt| {
        let before = chosen.len();
        let size = 1 + stmt.blocks().map(|inner| visit(inner, given, chosen)).sum::<usize>();
        let StmtKind::For(each) = &stmt.kind else { return size };
        let effects = Effects::of(&each.body);
        let whole = |label| {
            chosen[before..].iter().any(|c| matches!(c, (l, Unroll::Whole(_)) if *l == label))
        };
        let stays = any(&each.body, &mut |inner| {
            matches!(inner.kind, StmtKind::Allocate(_)) || inner.label().is_some_and(|l| !whole(l))
        });
        let known = given.value(each.start).and(given.value(each.end)).is_some();
        if stays || !known || !effects.escapes.is_empty() || effects.loaded.is_empty() {
            return size;
        }
        let (unroll, copies) = match given.trips(each.start, each.end) {
            trips @ 1..=SHORT => (Unroll::Whole(trips), trips),
            _ if size <= 24 => (Unroll::By(8), 9),
            _ => (Unroll::By(4), 5),
        };
        if size * copies as usize > BUDGET {
            return size;
        }
        chosen.push((each.label, unroll));
        size * copies as usize
    };
    block.iter().map(&mut size).sum()
}

pub fn apply(symbols: &mut Symbols, spaces: &mut [Space], unrolled: &[(Label, Unroll)]) {
    for space in spaces {
        rewrite(symbols, &mut space.body, &mut |b, stmt| {
            let chosen = unrolled.iter().find(|(label, _)| stmt.label() == Some(*label));
            match (stmt.kind, chosen) {
                (StmtKind::For(each), Some(&(_, Unroll::Whole(trips)))) => {
                    rounds(b, &each, each.start, trips);
                }
                (StmtKind::For(each), Some(&(_, Unroll::By(factor)))) => in_steps(b, each, factor),
                (kind, _) => b.push(kind),
            }
        });
    }
}

fn rounds(b: &mut Builder, each: &For, first: Atom, count: u64) {
    for round in 0..count {
        let counter = b.add(first, b.like(first, round.into()));
        let copy = Renamer::replacing(each.counter, counter).block(b.symbols, &each.body);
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
