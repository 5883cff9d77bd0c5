//! Gives each member's run of rounds the values that the runs before it leave in the cells.

use super::rounds::{Deal, Round};
use crate::interpret::identity;
use crate::ir::*;
use crate::kernel::combine;
use crate::scalar::Scalar;

impl Deal<'_> {
    /// Each member sums what its own run adds, and a tree sums that over the members before each.
    pub fn scan(&self, b: &mut Builder, running: &[(Cell, Combine)], run: &mut [Round]) {
        let cells: Vec<_> = running.iter().map(|&(cell, _)| cell).collect();
        let (before, gains) = (read(b, &cells), self.phases.gains(&cells));
        for &(cell, how) in running {
            b.write(cell, identity(how, b.symbols.cells[cell].ty));
        }
        for round in &*run {
            let gains = round.renamer.clone().block(b.symbols, &gains);
            b.branch(round.exists, gains, Block::new());
        }
        let (size, item) =
            (self.member.teams.size, b.op(Scalar::U32, Op::WorkItem(WorkItem::LocalId, 0)));
        let own = b.cast(Scalar::U32, self.member.number);
        let leader = b.sub(item, own);
        let last = b.add(leader, b.like(item, i128::from(size) - 1));
        // Whether there is a member so far back, and its `sum`.
        let fetch = |b: &mut Builder, sum: Atom, distance: u64| {
            let distance = b.like(item, distance.into());
            let (exists, back) = (b.compare(Comparison::Ge, own, distance), b.min(own, distance));
            let source = b.sub(item, back);
            (exists, b.op(b.ty(sum), Op::Shuffle(sum, source)))
        };
        let mut after = Vec::new();
        for (&(cell, how), before) in running.iter().zip(before) {
            let mut sum = b.read(cell);
            for level in 0..size.ilog2() {
                let (exists, earlier) = fetch(b, sum, 1 << level);
                let both = combine(b, how, earlier, sum);
                sum = b.select(exists, both, sum);
            }
            let all = b.op(b.ty(sum), Op::Shuffle(sum, last));
            after.push(combine(b, how, before, all));
            let (exists, earlier) = fetch(b, sum, 1);
            let both = combine(b, how, before, earlier);
            let first = b.select(exists, both, before);
            b.write(cell, first);
        }
        self.conclude(b, run);
        cells.iter().zip(after).for_each(|(&cell, value)| b.write(cell, value));
    }

    /// In each turn all members take the cells through their own run, and keep what one of them got.
    pub fn relay(&self, b: &mut Builder, cells: &[Cell], run: &mut [Round]) {
        let (size, item) =
            (self.member.teams.size, b.op(Scalar::U32, Op::WorkItem(WorkItem::LocalId, 0)));
        let (own, values) = (b.cast(Scalar::U32, self.member.number), read(b, cells));
        let (leader, received): (_, Vec<_>) =
            (b.sub(item, own), values.into_iter().map(|value| b.declare(value)).collect());
        let turns = b.make_for(b.like(item, 0), b.like(item, size.into()), |b, turn| {
            let (mine, source) = (b.compare(Comparison::Eq, turn, own), b.add(leader, turn));
            for (value, &cell) in read(b, cells).into_iter().zip(&received) {
                let held = b.read(cell);
                let value = b.select(mine, value, held);
                b.write(cell, value);
            }
            for round in &*run {
                let chain = round.renamer.clone().block(b.symbols, &self.phases.chain);
                b.branch(round.exists, chain, Block::new());
            }
            for (value, &cell) in read(b, cells).into_iter().zip(cells) {
                let value = b.op(b.ty(value), Op::Shuffle(value, source));
                b.write(cell, value);
            }
        });
        b.push(StmtKind::For(For { unroll: true, ..turns }));
        if !self.phases.results.is_empty() {
            let passed_on = read(b, cells);
            for (&cell, &from) in cells.iter().zip(&received) {
                let value = b.read(from);
                b.write(cell, value);
            }
            self.conclude(b, run);
            cells.iter().zip(passed_on).for_each(|(&cell, value)| b.write(cell, value));
        }
    }
}

fn read(b: &mut Builder, cells: &[Cell]) -> Vec<Atom> {
    cells.iter().map(|&cell| b.read(cell)).collect()
}
