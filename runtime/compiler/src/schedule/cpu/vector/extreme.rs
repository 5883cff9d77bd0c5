//! The best element of a loop so far, in each lane.
//!
//! A lane keeps its key and the time at which it found that. What follows from the time, such as
//! a position, is worked out once, for the winner.

use super::lanes;
use crate::ir::*;
use crate::scalar::{Constant, Scalar};
use crate::schedule::restructure::{Effects, slice};
use crate::schedule::structure::{Extreme, Timed};

/// Times fit an `i32` in a loop with no more iterations.
pub const MOST_TRIPS: u64 = i32::MAX as u64;

pub struct Best {
    /// The cells of the scalar loop.
    timed: Timed,
    /// Those that each lane has: the key first, and a time of their own last.
    cells: Vec<Cell>,
    /// The other cells with their new values, and what computes those from the loop's counter.
    derived: Vec<(Cell, Atom)>,
    lets: Block,
    /// The time of a vector's first lane, counted from one. It stands for all the lanes.
    pub now: Var,
}

impl Best {
    /// Has `each` note when it finds its extremes, and gives the body for its vectors.
    pub fn all(b: &mut Builder, each: &mut For) -> (Vec<Best>, Block) {
        let (mut body, extremes) = (each.body.clone(), Extreme::all(&each.body));
        let all = extremes.iter().map(|extreme| Best::new(b, extreme, each, &mut body)).collect();
        (all, body)
    }

    fn new(b: &mut Builder, extreme: &Extreme, each: &mut For, body: &mut Block) -> Best {
        let derive = |&cell: &Cell| Some((cell, derivation(body, cell)?));
        let derived: Vec<_> = extreme.cells[1..].iter().filter_map(derive).collect();
        let lets = slice(body, &Vec::from_iter(derived.iter().map(|it| it.1)));
        let is_kept = |cell: &Cell| derived.iter().all(|it| it.0 != *cell);
        body.retain(|stmt| !matches!(stmt.kind, StmtKind::Write(cell, _) if !is_kept(&cell)));

        let is_wide = b.symbols.cells[extreme.cells[0]].ty.size() == 8;
        let ty = if is_wide { Scalar::I64 } else { Scalar::I32 };
        let (time, now) = (b.symbols.cell(ty), b.symbols.var(ty));
        body.extend(b.nested(|b| {
            let done = b.sub(each.counter, each.start);
            let begun = b.add(done, b.like(done, 1));
            b.push(StmtKind::Let(now, Op::Cast(begun)));
            extreme.follow(b, time, now.into());
        }));
        let cells = extreme.cells.iter().copied().filter(is_kept).chain([time]).collect();
        Best { timed: extreme.timed(b, each, Scalar::U64), cells, derived, lets, now }
    }

    /// Declares a vector for each of the lanes' cells, and pairs it with that cell.
    pub fn begin(&self, b: &mut Builder, lanes: u8) -> Vec<(Cell, Cell)> {
        let pair = |(at, &cell): (usize, &Cell)| {
            let first = match at + 1 == self.cells.len() {
                true => Constant::zero(b.symbols.cells[cell].ty).into(),
                false => b.read(cell),
            };
            let first = lanes::splat(b, first, lanes);
            (cell, b.declare(first))
        };
        self.cells.iter().enumerate().map(pair).collect()
    }

    /// Merges what [`Best::begin`] gave for each width into the scalar loop's cells.
    pub fn finish(&self, b: &mut Builder, counter: Var, start: Atom, widths: &[&[(Cell, Cell)]]) {
        let (last, never) = (self.cells.len() - 1, b.like(self.now, 0));
        let read = |pairs: &&[(Cell, Cell)]| {
            let mut parts: Vec<_> = pairs.iter().map(|&(_, partial)| b.read(partial)).collect();
            let offsets = lanes::ramp(b, never, 1, b.symbols.lanes(parts[last]));
            let (own, is_set) =
                (b.add(parts[last], offsets), b.compare(Comparison::Gt, parts[last], never));
            parts[last] = b.select(is_set, own, never);
            parts
        };
        let parts = widths.iter().map(read).collect();
        let best = lanes::meet(b, parts, |b, x, y| self.timed.merge(b, x, y));
        let is_set = b.compare(Comparison::Gt, best[last], never);
        b.when(is_set, |b| {
            let begun = b.cast(Scalar::U64, best[last]);
            let set_in = b.add(start, begun);
            let winner = b.sub(set_in, b.like(set_in, 1));
            let mut names = Renamer::replacing(counter, winner);
            let lets = names.block(b.symbols, &self.lets);
            b.block.extend(lets);
            let kept = self.cells.iter().copied().zip(best);
            let derived = self.derived.iter().map(|&(cell, value)| (cell, names.atom(value)));
            let values: Vec<_> = kept.chain(derived).collect();
            let value =
                |cell: &Cell| values.iter().find(|it| it.0 == *cell).map_or(set_in, |it| it.1);
            let found: Vec<_> = self.timed.cells.iter().map(value).collect();
            let held: Vec<_> = self.timed.cells.iter().map(|&cell| b.read(cell)).collect();
            let best = self.timed.merge(b, &held, &found);
            self.timed.cells.iter().zip(best).for_each(|(&cell, value)| b.write(cell, value));
        });
    }
}

/// The value that replaces that of an extreme's `cell`, if it can be worked out after the loop.
fn derivation(body: &[Stmt], cell: Cell) -> Option<Atom> {
    let written = body.iter().find_map(|stmt| match stmt.kind {
        StmtKind::Write(to, value) if to == cell => Some(value),
        _ => None,
    })?;
    let &Op::Select(_, new, _) = *definitions(body).get(&written)? else { return None };
    let (lets, all) = (slice(body, &[new]), Effects::of(body));
    let Effects { mut free, read, loaded, .. } = Effects::of(&lets);
    free.extend(new.var().filter(|_| lets.is_empty()));
    (read.is_empty() && loaded.is_disjoint(&all.stored) && free.is_subset(&all.free)).then_some(new)
}
