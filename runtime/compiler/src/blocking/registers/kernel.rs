//! The kernel that takes a tile through the stages of a pass.

use super::patch::{Overlap, Patch, small};
use super::shape::{Plane, Shape, points};
use super::{Number, Region};
use crate::blocking::round::{Draft, Imported, Round, Slot, number};
use crate::blocking::stencil::{MAX_AXES, Point, Tap, Zone};
use crate::blocking::{fusion, unroll};
use crate::compose;
use crate::ir::{
    Address, Atom, Block, BufferId, Builder, Comparison, Op, Origin, Renamer, StmtKind, Symbols,
    Var, retain, walk_mut,
};
use crate::scalar::{Constant, Scalar};
use std::collections::{BTreeMap, BTreeSet};

/// One stage's code for one cell, in the kernel's names.
struct Body {
    block: Block,
    /// Its `bound` variables are the counters.
    names: Imported,
    /// The accesses that are in registers. The index of each address is its position here.
    taps: Vec<(Plane, Tap)>,
    /// Where each cell of the rims lies: a local buffer, and a row of one scalar for each item.
    rims: BTreeMap<(Plane, Point), (BufferId, i64)>,
    overlap: Overlap,
    /// The lines on which some tap has another offset.
    edges: BTreeMap<Zone, Overlap>,
    /// The stage writes the whole patch, and no such line crosses it.
    is_plain: Atom,
}

impl Shape {
    pub fn kernel(
        &self,
        symbols: &mut Symbols,
        draft: &mut Draft<fusion::Number>,
        round: &Round,
    ) -> Block {
        let mut b = Builder::new(symbols, Origin::NONE);
        let mut patch = Patch::new(&mut b, self, draft);
        let slots: BTreeSet<Slot> = self.planes.iter().map(|plane| plane.slot).collect();
        slots.iter().for_each(|&slot| patch.load(&mut b, slot));

        let handed = self.handed(if self.separate { |a, b| a + b } else { usize::max });
        let mut local: BTreeMap<Scalar, (BufferId, i64)> = (handed.into_iter())
            .map(|(ty, cells)| (ty, (b.symbols.local("rims", ty, cells * self.items()), 0)))
            .collect();
        let mut bodies = Vec::new();
        for (at, stage) in self.stages.iter().enumerate() {
            let mut rims = BTreeMap::new();
            for (ty, rim) in self.rims(stage) {
                let (buffer, taken) = local.get_mut(&ty).expect("each type of a rim has a buffer");
                let first = *taken;
                *taken += if self.separate { rim.len() as i64 } else { 0 };
                rims.extend(rim.into_iter().zip((first..).map(|row| (*buffer, row))));
            }
            bodies.push(patch.body(&mut b, round, at, rims));
        }
        let [rounds, stages] =
            [fusion::Number::Rounds, fusion::Number::Stages].map(|n| patch.draft.number(&mut b, n));
        b.for_each(number(0), rounds, |b, turn| {
            for (at, body) in bodies.iter().enumerate() {
                let stage = round.stage_number(b, turn, at);
                let runs = b.compare(Comparison::Lt, stage, stages);
                patch.hand_over(b, body);
                b.when(runs, |b| {
                    body.names.read_scalars(b, turn);
                    patch.compute(b, at, body);
                });
                if !self.separate && !body.rims.is_empty() {
                    b.push(StmtKind::Barrier);
                }
            }
        });

        let taps = self.stages.iter().flat_map(|stage| stage.taps());
        let written: Vec<Plane> =
            taps.filter(|(_, tap)| tap.writes).map(|(plane, _)| plane).collect();
        for slot in slots.into_iter().filter(|&slot| written.iter().any(|plane| plane.slot == slot))
        {
            patch.store(&mut b, slot, &written);
        }
        b.finish()
    }
}

impl Patch<'_> {
    fn body(
        &mut self,
        b: &mut Builder,
        round: &Round,
        at: usize,
        rims: BTreeMap<(Plane, Point), (BufferId, i64)>,
    ) -> Body {
        let stage = &self.shape.stages[at];
        let mut nest = unroll::unrolled(round.stages[at].nest, &stage.form.trips);
        // What lies between the loops of the axes has no effect, so each cell can do it again.
        let (mut block, mut counters) = (Block::new(), BTreeMap::new());
        let mut each = nest.root;
        loop {
            counters.insert(each.label, each.counter);
            if counters.len() == stage.form.axes.len() {
                block.extend(each.take_round(&mut nest.symbols));
                break;
            }
            let at = each.body.iter().position(|stmt| matches!(stmt.kind, StmtKind::For(_)));
            block.extend(each.body.drain(..at.expect("the axes are nested")));
            let StmtKind::For(inner) = each.body.swap_remove(0).kind else { unreachable!() };
            each = inner;
        }

        let (mut taps, mut unreached) = (Vec::new(), BTreeSet::new());
        let in_registers = |buffer: BufferId| stage.planes.keys().any(|plane| plane.0 == buffer);
        walk_mut(&mut block, &mut |stmt| {
            let defined = stmt.defines();
            let Some(address) = stmt.address_mut().filter(|address| in_registers(address.buffer))
            else {
                return;
            };
            match (stage.form.taps.get(&(address.buffer, address.index)), defined) {
                (Some(tap), _) => {
                    address.index = Constant::u64(taps.len() as u64).into();
                    taps.push((stage.planes[&(address.buffer, tap.field)], tap.clone()));
                }
                (None, Some(var)) => {
                    stmt.kind = StmtKind::Let(
                        var,
                        Op::Copy(Constant::zero(nest.symbols.vars[var].ty).into()),
                    );
                }
                (None, None) => {
                    address.index = Constant::u64(u64::MAX).into();
                    unreached.insert((address.buffer, address.index));
                }
            }
        });
        retain(&mut block, &mut |stmt| {
            stmt.address().is_none_or(|at| !unreached.contains(&(at.buffer, at.index)))
        });
        compose::drop_checks(&mut block);

        let counters: Vec<Var> = stage.form.axes.iter().map(|label| counters[label]).collect();
        let names = self.draft.import(b.symbols, (round, at), &nest.symbols, &mut block, &counters);
        let zones: BTreeSet<Zone> =
            taps.iter().flat_map(|it| &it.1.exceptions).map(|it| it.0).collect();
        let edges: BTreeMap<_, _> =
            zones.into_iter().map(|it| (it, self.overlap(b, Region::Edge(at, it)))).collect();
        let overlap = self.overlap(b, Region::Stage(at));
        let is_whole = overlap.is_whole(b, self.shape.patch);
        let is_plain = edges.values().fold(is_whole, |is_plain, edge| {
            let crosses = edge.has_any(b);
            let misses = b.not(crosses);
            b.and(is_plain, misses)
        });
        Body { block, names, taps, rims, overlap, edges, is_plain }
    }

    fn hand_over(&self, b: &mut Builder, body: &Body) {
        for (cell, &(buffer, row)) in &body.rims {
            let (value, index) = (
                b.read(self.registers[cell]),
                b.add(self.item, small(row * self.shape.items() as i64)),
            );
            b.store(Address::new(buffer, index), value);
        }
        if !body.rims.is_empty() {
            b.push(StmtKind::Barrier);
        }
    }

    fn compute(&mut self, b: &mut Builder, at: usize, body: &Body) {
        let size = self.shape.patch;
        let whole =
            b.nested(|b| points(size).for_each(|cell| self.cell(b, at, body, (cell, false))));
        let by_cell = b.nested(|b| {
            for cell in points(size) {
                let inside = body.overlap.has(b, cell);
                b.when(inside, |b| self.cell(b, at, body, (cell, true)));
            }
        });
        b.branch(body.is_plain, whole, by_cell);
    }

    /// One iteration of a stage's loops.
    fn cell(&mut self, b: &mut Builder, at: usize, body: &Body, (cell, at_edge): (Point, bool)) {
        let mut renamer = Renamer::default();
        for (&counter, axis) in body.names.bound.iter().zip(self.shape.axes()) {
            let shift = self.get(b, Number::Shift(at, axis));
            let coordinate = self.coordinate(b, axis, cell[axis]);
            let value = b.sub(coordinate, shift);
            renamer.vars.insert(counter, b.cast(Scalar::U64, value));
        }
        let mut copy = renamer.block(b.symbols, &body.block);
        let planes = &self.shape.planes;
        crate::kernel::rewrite(b.symbols, &mut copy, &mut |b, mut stmt| {
            let address = stmt
                .address()
                .filter(|at| planes.iter().any(|plane| plane.slot.input() == at.buffer));
            if let Some(tap) = address.and_then(|address| address.index.integer()) {
                let (plane, ref tap) = body.taps[tap as usize];
                stmt.kind = match stmt.kind {
                    StmtKind::Let(var, _) => {
                        let mut value = self.read(b, body, plane, cell, tap.offset);
                        for (zone, offset) in tap.exceptions.iter().filter(|_| at_edge) {
                            let other = self.read(b, body, plane, cell, *offset);
                            let [usual, other] = [value, other].map(|op| b.op(plane.ty, op));
                            value = Op::Select(body.edges[zone].has(b, cell), other, usual);
                        }
                        StmtKind::Let(var, value)
                    }
                    StmtKind::Store(_, value) => {
                        StmtKind::Write(self.registers[&(plane, cell)], value)
                    }
                    _ => unreachable!("a stencil makes no atomic updates"),
                };
            }
            b.block.push(stmt);
        });
        b.block.extend(copy);
    }

    fn read(&self, b: &mut Builder, body: &Body, plane: Plane, cell: Point, offset: Point) -> Op {
        let (owner, cell) = self.shape.owner(cell, offset);
        if owner == [0; MAX_AXES] {
            return Op::Read(self.registers[&(plane, cell)]);
        }
        // Beyond the edge of the tile any item will do: what it spoils is in the halo.
        let distance =
            (0..MAX_AXES).fold(0, |distance, axis| distance * self.shape.group[axis] + owner[axis]);
        let (items, (buffer, row)) = (self.shape.items() as i64, body.rims[&(plane, cell)]);
        let neighbour: Atom = b.add(self.item, small(distance.rem_euclid(items)));
        let neighbour = b.and(neighbour, small(items - 1));
        Op::Load(Address::new(buffer, b.add(neighbour, small(row * items))))
    }
}
