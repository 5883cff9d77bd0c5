//! Teams: several items share a point, and split an inner reduction whose order may change.

use super::access::Accesses;
use super::inner::Inner;
use super::jam::Jam;
use super::space::Space;
use super::speculate;
use super::sweep::{Cut, Sweep, Tile, digits};
use crate::interpret::identity;
use crate::ir::*;
use crate::kernel::{Kernel, Module, combine};
use crate::scalar::{Constant, Scalar};
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Teams {
    pub reduction: Inner,
    /// The items in a team, and the teams in a group. Both are powers of two.
    pub size: u64,
    pub count: u64,
    /// The neighbouring points of one team, which share what they load. There is one unless the
    /// space has `accesses`, and the loop's bounds are the host's.
    pub points: u64,
    /// An ordered space has none.
    pub accesses: Option<Accesses>,
    /// A team lies within one of NVIDIA's warps, and adds up without local memory or a barrier.
    pub shuffles: bool,
    /// The loop has checks, and several of its rounds run before they are looked at.
    pub speculates: bool,
}

/// One item's part of a cell at one point, and where the team's parts meet.
#[derive(Clone, Copy)]
struct Share {
    cell: Cell,
    how: Combine,
    ty: Scalar,
    own: Cell,
    local: BufferId,
}

/// A body, cut around its inner reduction.
#[derive(Clone, Copy)]
struct Parts<'a> {
    before: &'a [Stmt],
    each: &'a For,
    after: &'a [Stmt],
}

impl Teams {
    pub fn cut(&self, space: &Space) -> Cut {
        let mut spans = vec![1; space.axes.len()];
        spans[space.axes.len() - 1] = self.count * self.points;
        Cut { items: (self.size * self.count) as usize, spans, lead: 0, barriers: true }
    }

    pub fn kernel(&self, module: &mut Module, space: &Space, sweep: Sweep) -> Kernel {
        let is_inner = |stmt: &Stmt| stmt.label() == Some(self.reduction.label);
        let position = space.body.iter().position(is_inner).expect("the loop is in the body");
        let StmtKind::For(each) = &space.body[position].kind else { unreachable!("it is a `for`") };
        let parts =
            Parts { before: &space.body[..position], each, after: &space.body[position + 1..] };
        let (cut, x, mut shares) = (self.cut(space), space.axes.len() - 1, Vec::new());
        let kernel = sweep.kernel(module, space, &cut, |b, tile| {
            let at = digits(b, tile.item, &[self.count, self.size]);
            let within = b.mul(at[0], tile.number(self.points));
            let mut point = tile.corner.clone();
            point[x] = b.add(point[x], within);
            for &(cell, how) in self.reduction.cells.iter().cycle().take(self.shares()) {
                let ty = b.symbols.cells[cell].ty;
                let local = b.symbols.local("shares", ty, cut.items);
                shares.push(Share { cell, how, ty, local, own: b.declare(identity(how, ty)) });
            }
            let inside = tile.contains(b, &point);
            let part = b.nested(|b| {
                b.when(inside, |b| self.part(b, space, tile, &point, (at[1], parts), &shares));
            });
            tile.section(b, part);
            self.exchange(b, tile, &shares);
            let leads = b.compare(Comparison::Eq, at[1], tile.number(0));
            let rest = b.nested(|b| {
                for shares in shares.chunks(self.reduction.cells.len()) {
                    let inside = tile.contains(b, &point);
                    let concludes = b.and(inside, leads);
                    b.when(concludes, |b| self.conclude(b, tile, &point, parts, shares));
                    point[x] = b.add(point[x], tile.number(1));
                }
            });
            tile.section(b, rest);
            if sweep.limit.is_some() && !self.shuffles {
                b.push(StmtKind::Barrier);
            }
        });
        module.shuffled.extend(shares.iter().filter(|_| self.shuffles).map(|share| share.local));
        kernel
    }

    /// The values that each item hands in.
    pub fn shares(&self) -> usize {
        self.points as usize * self.reduction.cells.len()
    }

    /// One member's rounds of the loop, at each of the team's points from `first` on.
    fn part(
        &self,
        b: &mut Builder,
        space: &Space,
        tile: &Tile,
        first: &[Atom],
        (member, parts): (Atom, Parts),
        shares: &[Share],
    ) {
        tile.note_order(b, first);
        note_step(b, tile, Constant::u64(0).into());
        let body = b.nested(|b| {
            b.block.extend_from_slice(parts.before);
            for &(cell, how) in &self.reduction.cells {
                b.write(cell, identity(how, b.symbols.cells[cell].ty));
            }
            self.rounds(b, tile, member, parts.each);
        });
        let x = first.len() - 1;
        let Some(accesses) = &self.accesses else {
            // The body keeps its labels, by which its loop may be polled.
            tile.define_counters(b, first);
            b.block.extend(body);
            return shares.iter().for_each(|share| hand_in(b, share, share.cell));
        };
        let offsets = (0..self.points as i32).collect::<Vec<_>>();
        let mut jam = Jam::new(&body, [offsets.clone(), vec![0]], tile.renamer(b, first), accesses);
        // A point over the edge repeats the last one, and is never concluded.
        let last = b.sub(tile.trips[x], tile.number(1));
        let counter = |&k: &i32| {
            let offset = b.add(first[x], tile.number(k));
            let offset = if k > 0 { b.min(offset, last) } else { offset };
            tile.counter(b, x, offset)
        };
        let counters: Vec<_> = offsets.iter().map(counter).collect();
        jam.bind(space.x().counter, 0, &counters);
        jam.block(b, &body);
        for (point, shares) in shares.chunks(self.reduction.cells.len()).enumerate() {
            shares.iter().for_each(|share| hand_in(b, share, jam.cell(point, share.cell)));
        }
    }

    /// Every `size`th round of `each`, from the `member`th on.
    fn rounds(&self, b: &mut Builder, tile: &Tile, member: Atom, each: &For) {
        let [zero, one, size] = [0, 1, self.size.into()].map(|value| b.like(each.start, value));
        let member = b.cast(b.ty(each.start), member);
        let end = b.max(each.start, each.end);
        let trips = b.sub(end, each.start);
        let (whole, rest) = (b.div(trips, size), b.rem(trips, size));
        let extra = b.compare(Comparison::Lt, member, rest);
        let extra = b.select(extra, one, zero);
        let rounds = b.add(whole, extra);
        let own = b.make_for(zero, rounds, |b, round| {
            let first = b.mul(round, size);
            let offset = b.add(first, member);
            let step = b.add(offset, one);
            note_step(b, tile, step);
            b.push(StmtKind::Let(each.counter, Op::Binary(Binary::Add, each.start, offset)));
            b.block.extend_from_slice(&each.body);
        });
        let own = For { label: each.label, ..own };
        match &tile.order {
            Some(order) if self.speculates => speculate::apply(b, own, order.step),
            _ => b.push(StmtKind::For(own)),
        }
    }

    /// Puts the members' shares where the first of them can see them, or adds them up at once.
    fn exchange(&self, b: &mut Builder, tile: &Tile, shares: &[Share]) {
        let publish = |b: &mut Builder, share: &Share| {
            let own = b.read(share.own);
            b.store(Address::new(share.local, tile.item), own);
            own
        };
        if !self.shuffles {
            shares.iter().for_each(|share| _ = publish(b, share));
            return b.push(StmtKind::Barrier);
        }
        for level in 0..self.size.ilog2() {
            let partner = b.binary(Binary::Xor, tile.item, tile.number(1 << level));
            for share in shares {
                let own = publish(b, share);
                let other = b.load(share.ty, Address::new(share.local, partner));
                let both = combine(b, share.how, own, other);
                b.write(share.own, both);
            }
        }
    }

    /// The first member adds the team's shares to the cells, and runs what follows the loop.
    fn conclude(
        &self,
        b: &mut Builder,
        tile: &Tile,
        point: &[Atom],
        parts: Parts,
        shares: &[Share],
    ) {
        note_step(b, tile, Constant::u64(u64::MAX).into());
        let mut renamer = tile.renamer(b, point);
        let mut before = renamer.block(b.symbols, parts.before);
        retain(&mut before, &mut |stmt| !matches!(stmt.kind, StmtKind::Check(_)));
        b.block.extend(before);
        let add = |b: &mut Builder, share: &Share, other: Atom| {
            let held = b.read(renamer.cell(share.cell));
            let combined = combine(b, share.how, held, other);
            b.write(renamer.cell(share.cell), combined);
        };
        if self.shuffles {
            for share in shares {
                let all = b.read(share.own);
                add(b, share, all);
            }
        } else {
            b.for_each(tile.number(0), tile.number(self.size), |b, member| {
                let item = b.add(tile.item, member);
                for share in shares {
                    let other = b.load(share.ty, Address::new(share.local, item));
                    add(b, share, other);
                }
            });
        }
        let after = renamer.block(b.symbols, parts.after);
        b.block.extend(after);
    }
}

fn hand_in(b: &mut Builder, share: &Share, from: Cell) {
    let value = b.read(from);
    b.write(share.own, value);
}

fn note_step(b: &mut Builder, tile: &Tile, step: Atom) {
    if let Some(order) = &tile.order {
        let step = b.cast(Scalar::U64, step);
        b.write(order.step, step);
    }
}

impl fmt::Display for Teams {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Teams { count, size, points, .. } = *self;
        write!(f, "teams of {size} items share an inner reduction, {count} to a group")?;
        if points > 1 {
            write!(f, ", {points} iterations a team")?;
        }
        Ok(())
    }
}
