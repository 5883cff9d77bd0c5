//! Stages in local memory the values of an inner loop that a whole row or column of points shares.
//!
//! The loop runs a few rounds at a time. While the group works on one batch, the loads of the next
//! are on their way to registers, and then go to the other half of the local arrays.

use super::access::WIDE;
use super::jam::Jam;
use super::live::{Batches, Limit};
use super::matrix::{self, Operand};
use super::reuse::Side;
use super::sweep::{Tile, digits};
use crate::ir::*;
use crate::scalar::{Constant, Scalar};
use crate::schedule::structure::Space;

/// One side of a tile, in one kernel.
pub struct Panel<'a> {
    pub side: &'a Side,
    /// Its position among the space's axes.
    pub axis: usize,
    pub span: u64,
    /// Where in the tile this item's runs of points start, and their length.
    pub runs: Vec<Atom>,
    pub run: u64,
}

/// The loop of one kernel.
pub struct Pipeline<'a> {
    pub space: &'a Space,
    pub tile: &'a Tile<'a>,
    pub panels: [Panel<'a>; 2],
    pub items: u64,
    /// The rounds in a batch. The loop has at least one batch.
    pub depth: u64,
    /// Some rounds are left after the last whole batch.
    pub remainder: bool,
    /// The sum that the matrix units make.
    pub matrix: Option<Cell>,
    pub limits: &'a [Limit],
}

/// One load's worth of a panel, which this item brings in for every batch.
struct Fetch {
    /// Within the batch, and within the tile.
    round: Atom,
    offset: Atom,
    /// One for each of the side's loads.
    cells: Vec<Cell>,
}

/// A panel's state while the loop is written.
struct Stage<'a> {
    panel: &'a Panel<'a>,
    /// The definitions that its values need.
    lets: Block,
    /// One for each of the side's values.
    locals: Vec<BufferId>,
    fetches: Vec<Fetch>,
}

impl Stage<'_> {
    fn operand(&self) -> Operand<'_> {
        let Panel { side, span, runs, .. } = self.panel;
        Operand { local: self.locals[0], pitch: side.pitch(*span), runs }
    }
}

impl Pipeline<'_> {
    pub fn write(&self, jam: &mut Jam, b: &mut Builder, each: &For) {
        let tile = self.tile;
        let stages = self.panels.each_ref().map(|panel| self.stage(b, panel, each));
        let [one, depth] = [1, self.depth.into()].map(|value| b.like(each.start, value));
        let start = jam.shared(each.start);
        let end = b.max(start, jam.shared(each.end));
        let trips = b.sub(end, start);
        let batches = b.div(trips, depth);
        let first_round = |b: &mut Builder, batch: Atom| {
            let done = b.mul(batch, depth);
            b.add(start, done)
        };
        let half = |b: &mut Builder, batch: Atom| {
            let odd = b.and(batch, one);
            let odd = b.cast(b.ty(tile.item), odd);
            b.mul(odd, tile.number(self.depth))
        };
        // The last batch is brought in twice. A branch around that costs a sixth of a product's speed.
        let last = b.sub(batches, one);
        let fetch = |b: &mut Builder, batch: Atom| {
            let batch = b.min(batch, last);
            let first = first_round(b, batch);
            stages.iter().for_each(|stage| self.fetch(b, stage, each, first));
            first
        };
        let deposit = |b: &mut Builder, batch: Atom, first: Atom| {
            let half = half(b, batch);
            stages.iter().for_each(|stage| self.deposit(b, stage, each, first, half));
            b.push(StmtKind::Barrier);
        };
        let staged = |stmt: &&Stmt| {
            stmt.defines().is_some_and(|v| self.panels.iter().any(|p| p.side.values.contains(&v)))
        };
        let mut rest: Block = each.body.iter().filter(|stmt| !staged(stmt)).cloned().collect();
        prune(&mut rest);
        let (space, spans) = (self.space, self.panels.each_ref().map(|panel| panel.span));
        let all = Batches { space, each, tile, spans, start, depth, count: batches };
        let [first, end] = all.within(b, self.limits);
        let fetched = fetch(b, first);
        deposit(b, first, fetched);
        b.for_each(first, end, |b, batch| {
            let next = b.add(batch, one);
            let fetched = fetch(b, next);
            let (first, half) = (first_round(b, batch), half(b, batch));
            let step = self.matrix.map_or(1, |_| matrix::ROUNDS);
            let mut rounds =
                b.make_for(tile.number(0), tile.number(self.depth / step), |b, round| {
                    let round = b.mul(round, tile.number(step));
                    let row = b.add(half, round);
                    if let Some(sum) = self.matrix {
                        return matrix::rounds(
                            b,
                            jam,
                            sum,
                            &stages.each_ref().map(Stage::operand),
                            tile.item,
                            row,
                        );
                    }
                    stages.iter().enumerate().for_each(|(axis, s)| self.read(b, jam, s, axis, row));
                    let round = b.cast(b.ty(first), round);
                    jam.share(each.counter, b.add(first, round));
                    jam.block(b, &rest);
                });
            rounds.unroll = true;
            b.push(StmtKind::For(rounds));
            deposit(b, next, fetched);
        });
        if self.remainder {
            let left = first_round(b, batches);
            jam.rounds(b, each, left);
        }
    }

    fn stage<'a>(&self, b: &mut Builder, panel: &'a Panel, each: &For) -> Stage<'a> {
        let Panel { side, span, .. } = *panel;
        let values: Vec<Atom> = side.values.iter().map(|&var| var.into()).collect();
        let len = (2 * self.depth * side.pitch(span)) as usize;
        let locals = values.iter().map(|&var| b.symbols.local("panel", b.ty(var), len)).collect();
        let fetch = |turn: u64| {
            let number = b.add(self.tile.item, self.tile.number(turn * self.items));
            let [outer, inner] =
                if side.by_rounds { [span, self.depth] } else { [self.depth, span] };
            let at = digits(b, number, &[outer, inner / side.lanes]);
            let along = b.mul(at[1], self.tile.number(side.lanes));
            let (round, offset) = if side.by_rounds { (along, at[0]) } else { (at[0], along) };
            let mut cell = |&load: &Var| {
                let ty = b.ty(load);
                let zero = b.define(ty, side.lanes as u8, Op::Copy(Constant::zero(ty).into()));
                b.declare(zero)
            };
            Fetch { round, offset, cells: side.loads.iter().map(&mut cell).collect() }
        };
        let fetches = (0..span * self.depth / side.lanes / self.items).map(fetch).collect();
        Stage { panel, lets: self.space.slice(each, &values), locals, fetches }
    }

    /// A renamer for one lane of a fetch. What hangs over the edge repeats the last points inside.
    fn at(
        &self,
        b: &mut Builder,
        panel: &Panel,
        fetch: &Fetch,
        round: (Var, Atom),
        lane: u64,
    ) -> Renamer {
        let (tile, side) = (self.tile, panel.side);
        let (further, width) =
            if side.by_rounds { ([lane, 0], 1) } else { ([0, lane], side.lanes) };
        let mut point = tile.corner.clone();
        let offset = b.add(point[panel.axis], fetch.offset);
        let last = b.sub(tile.trips[panel.axis], tile.number(width));
        let offset = b.min(offset, last);
        point[panel.axis] = b.add(offset, tile.number(further[1]));
        let mut renamer = tile.renamer(b, &point);
        let within = b.add(fetch.round, tile.number(further[0]));
        let within = b.cast(b.ty(round.1), within);
        renamer.vars.insert(round.0, b.add(round.1, within));
        renamer
    }

    fn fetch(&self, b: &mut Builder, stage: &Stage, each: &For, first: Atom) {
        let side = stage.panel.side;
        for fetch in &stage.fetches {
            let mut renamer = self.at(b, stage.panel, fetch, (each.counter, first), 0);
            let lets = renamer.block(b.symbols, &stage.lets);
            for (stmt, copy) in stage.lets.iter().zip(lets) {
                let load = side.loads.iter().position(|&load| stmt.defines() == Some(load));
                if let Some((k, address)) = load.zip(copy.address()) {
                    let (ty, lanes) = (b.ty(side.loads[k]), side.lanes as u8);
                    let value = b.define(ty, lanes, Op::Load(Address { aligned: true, ..address }));
                    b.write(fetch.cells[k], value);
                }
                b.block.push(copy);
            }
        }
    }

    fn deposit(&self, b: &mut Builder, stage: &Stage, each: &For, first: Atom, half: Atom) {
        let Panel { side, span, .. } = *stage.panel;
        let is_load = |stmt: &&Stmt| stmt.defines().is_some_and(|var| side.loads.contains(&var));
        let lets: Block = stage.lets.iter().filter(|stmt| !is_load(stmt)).cloned().collect();
        for fetch in &stage.fetches {
            let mut lane = |lane: u64| {
                let mut renamer = self.at(b, stage.panel, fetch, (each.counter, first), lane);
                for (&load, &cell) in side.loads.iter().zip(&fetch.cells) {
                    let fetched = b.read(cell);
                    renamer.vars.insert(load, b.op(b.ty(load), Op::Lane(fetched, lane as u8)));
                }
                let lets = renamer.block(b.symbols, &lets);
                b.block.extend(lets);
                renamer
            };
            let lanes: Vec<_> = (0..side.lanes).map(&mut lane).collect();
            let row = b.add(half, fetch.round);
            let row = b.mul(row, self.tile.number(side.pitch(span)));
            let index = b.add(row, fetch.offset);
            for (&var, &local) in side.values.iter().zip(&stage.locals) {
                let values: Vec<_> = lanes.iter().map(|lane| lane.atom(var.into())).collect();
                if side.by_rounds || values.len() == 1 {
                    for (k, value) in (0..).zip(values) {
                        let index = b.add(index, self.tile.number(k * side.pitch(span)));
                        b.store(Address::new(local, index), value);
                    }
                } else {
                    let address = local_address(local, index, b.ty(var), side.lanes);
                    let packed = b.op(b.ty(var), Op::Pack(values));
                    b.store(address, packed);
                }
            }
        }
    }

    /// Binds a side's values for one round, from its `row` of the local arrays.
    fn read(&self, b: &mut Builder, jam: &mut Jam, stage: &Stage, axis: usize, row: Atom) {
        let Panel { side, span, ref runs, run, .. } = *stage.panel;
        let row = b.mul(row, self.tile.number(side.pitch(span)));
        for (&var, &local) in side.values.iter().zip(&stage.locals) {
            let (ty, mut values) = (b.ty(var), Vec::new());
            for &start in runs {
                let address = local_address(local, b.add(row, start), ty, run);
                let loaded = b.define(ty, run as u8, Op::Load(address)).into();
                values.extend((0..run as u8).map(|lane| b.op(ty, Op::Lane(loaded, lane))));
            }
            jam.bind(var, axis, &values);
        }
    }
}

/// An index that is a multiple of `lanes`, in an array that is aligned for a wide access.
fn local_address(buffer: BufferId, index: Atom, ty: Scalar, lanes: u64) -> Address {
    Address { aligned: ty.size() * lanes as usize <= WIDE, ..Address::new(buffer, index) }
}
