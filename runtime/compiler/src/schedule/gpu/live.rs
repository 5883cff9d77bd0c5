//! The rounds of a tile's loop that matter to any of its points.
//!
//! A triangle runs as its box, under a guard. A comparison of two sums of counters that fails at the
//! most favourable corner of a tile fails throughout it, so the tile skips those rounds.

use super::sweep::Tile;
use crate::ir::*;
use crate::schedule::restructure::Effects;
use crate::schedule::structure::{Forms, Space};
use std::cmp::Ordering;
use std::collections::{BTreeSet, HashMap};

/// A search settles this many bits of a batch's number.
const BITS: u32 = 24;

/// A test without which a round at a point has no effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Limit {
    test: Var,
    /// Whether it comes nearer to holding along x and along y, and from round to round.
    axes: [Ordering; 2],
    rounds: Ordering,
}

/// The limits of `each`, an outermost loop of the space with so many rounds.
pub fn limits(
    symbols: &Symbols,
    space: &Space,
    forms: &Forms,
    each: &For,
    trips: u64,
) -> Vec<Limit> {
    let ops = definitions(&space.body);
    let Some(y) = space.y().filter(|_| trips < 1 << BITS) else { return Vec::new() };
    let of_rounds = each.body.iter().filter_map(|stmt| match stmt.kind {
        StmtKind::Let(..) => None,
        StmtKind::Write(cell, value) => Some(match ops.get(&value) {
            Some(&&Op::Select(guard, _, old))
                if ops.get(&old) == Some(&&Op::Read(cell))
                    && each.body.iter().any(|stmt| stmt.defines() == old.var()) =>
            {
                conjuncts(&ops, guard)
            }
            _ => BTreeSet::new(),
        }),
        _ => Some(BTreeSet::new()),
    });
    let effects = space.body.iter().filter(|stmt| {
        let effects = Effects::of_one(stmt);
        !effects.only_computes() || effects.checks
    });
    let of_points = effects.map(|stmt| match &stmt.kind {
        StmtKind::If { condition, otherwise, .. } if otherwise.is_empty() => {
            conjuncts(&ops, *condition)
        }
        _ => BTreeSet::new(),
    });
    let limit = |test: Var| {
        let (lesser, greater) = match **ops.get(&test.into())? {
            Op::Compare(Comparison::Lt | Comparison::Le, a, b) => (a, b),
            Op::Compare(Comparison::Gt | Comparison::Ge, a, b) => (b, a),
            _ => return None,
        };
        let is_sum = |it| !forms.is_loaded(it) && forms.ordered(symbols.ty(it), it).is_some();
        let trend =
            |counter| Some(forms.step(greater, counter)?.cmp(&forms.step(lesser, counter)?));
        let axes = [trend(space.x().counter)?, trend(y.counter)?];
        let rounds = trend(each.counter)?;
        (is_sum(lesser) && is_sum(greater)).then_some(Limit { test, axes, rounds })
    };
    (&common(of_rounds) | &common(of_points)).into_iter().filter_map(limit).collect()
}

fn conjuncts(ops: &HashMap<Atom, &Op>, guard: Atom) -> BTreeSet<Var> {
    let (mut found, mut pending) = (BTreeSet::new(), Vec::from_iter(guard.var()));
    while let Some(var) = pending.pop() {
        if found.insert(var)
            && let Some(&&Op::Binary(Binary::And, a, b)) = ops.get(&var.into())
        {
            pending.extend(a.var().into_iter().chain(b.var()));
        }
    }
    found
}

fn common(sets: impl Iterator<Item = BTreeSet<Var>>) -> BTreeSet<Var> {
    sets.reduce(|a, b| &a & &b).unwrap_or_default()
}

/// The whole batches of a loop, in one tile.
pub struct Batches<'a> {
    pub space: &'a Space,
    pub each: &'a For,
    pub tile: &'a Tile<'a>,
    /// The tile's points along x and along y.
    pub spans: [u64; 2],
    /// The first round, the rounds in a batch, and the number of batches.
    pub start: Atom,
    pub depth: Atom,
    pub count: Atom,
}

impl Limit {
    /// Whether later tiles have more to do. They should then start first.
    pub fn grows_along_y(&self) -> bool {
        self.axes[1].is_gt()
    }
}

impl Batches<'_> {
    /// The first batch that matters, and the one after the last.
    pub fn within(&self, b: &mut Builder, limits: &[Limit]) -> [Atom; 2] {
        let (mut first, mut end) = (b.like(self.count, 0), self.count);
        for limit in limits {
            let leading = self.leading(b, limit);
            match limit.rounds.is_gt() {
                true => first = b.max(first, leading),
                false => end = b.min(end, leading),
            }
        }
        [first, end]
    }

    /// How many batches come before a test starts to hold in the tile, or before it stops.
    fn leading(&self, b: &mut Builder, limit: &Limit) -> Atom {
        let Batches { space, each, tile, count, .. } = *self;
        let mut point = tile.corner.clone();
        for k in (0..2).filter(|&k| limit.axes[k].is_gt()) {
            let axis = point.len() - 1 - k;
            let far = b.add(point[axis], tile.number(self.spans[k] - 1));
            let last = b.sub(tile.trips[axis], tile.number(1));
            point[axis] = b.min(far, last);
        }
        let (lets, mut renamer) =
            (space.slice(each, &[limit.test.into()]), tile.renamer(b, &point));
        let [zero, one, bits, top] = [0, 1, BITS.into(), 1 << (BITS - 1)].map(|n| b.like(count, n));
        let found = b.declare(zero);
        b.for_each(zero, bits, |b, bit| {
            let (so_far, step) = (b.read(found), b.binary(Binary::Shr, top, bit));
            let more = b.add(so_far, step);
            let more = b.min(more, count);
            let rounds = b.mul(more, self.depth);
            let end = b.add(self.start, rounds);
            let round = b.sub(end, if limit.rounds.is_gt() { one } else { self.depth });
            renamer.vars.insert(each.counter, round);
            let lets = renamer.block(b.symbols, &lets);
            b.block.extend(lets);
            let [a, c] = if limit.rounds.is_gt() { [so_far, more] } else { [more, so_far] };
            let next = b.select(renamer.atom(limit.test.into()), a, c);
            b.write(found, next);
        });
        b.read(found)
    }
}
