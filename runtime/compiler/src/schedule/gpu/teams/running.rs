//! Gives each member's run of rounds the values that the runs before it leave in the cells.

use super::rounds::{Deal, Round};
use super::tree::{Sums, Tree, count};
use crate::interpret::identity;
use crate::ir::*;
use crate::kernel::combine;
use crate::scalar::Scalar;

impl Deal<'_> {
    /// Each member sums what each of its runs adds, and a tree sums that over the members before it.
    pub fn scan(
        &self,
        b: &mut Builder,
        running: &[(Cell, Combine)],
        rounds: &mut [Round],
        run: u64,
    ) {
        let cells: Vec<_> = running.iter().map(|&(cell, _)| cell).collect();
        let (mut values, chain) = (read(b, &cells), self.phases.gains(&cells));
        let mut gains = vec![Vec::new(); cells.len()];
        for run in rounds.chunks(run as usize) {
            for &(cell, how) in running {
                b.write(cell, identity(how, b.symbols.cells[cell].ty));
            }
            for round in run {
                let chain = round.renamer.clone().block(b.symbols, &chain);
                b.branch(round.exists, chain, Block::new());
            }
            gains.iter_mut().zip(read(b, &cells)).for_each(|(all, gain)| all.push(gain));
        }
        let tree = Tree::new(b, self.member);
        let sums = |(&(cell, how), gains): (_, Vec<Atom>)| match count(b.symbols, &chain, cell) {
            Some(most) => tree.count(b, &gains, most * run),
            None => gains.into_iter().map(|gain| tree.sum(b, how, gain)).collect(),
        };
        let sums: Vec<_> = running.iter().zip(gains).map(sums).collect();
        for (position, run) in rounds.chunks_mut(run as usize).enumerate() {
            for ((&(cell, how), value), sums) in running.iter().zip(&mut values).zip(&sums) {
                let Sums { earlier, all } = sums[position];
                let both = combine(b, how, *value, earlier);
                let first = b.select(self.member.leads, *value, both);
                b.write(cell, first);
                *value = combine(b, how, *value, all);
            }
            self.conclude(b, run);
        }
        cells.iter().zip(values).for_each(|(&cell, value)| b.write(cell, value));
    }

    /// Whether the rounds store at counters. Neighbouring members should then take neighbouring rounds.
    pub fn packs(&self, symbols: &Symbols, running: &[(Cell, Combine)], body: &[Stmt]) -> bool {
        let mut at_counter = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Store(address, _) if self.member.forms.is_stateful(address.index));
        any(body, &mut at_counter)
            && running
                .iter()
                .all(|&(cell, _)| count(symbols, &self.phases.gains(&[cell]), cell).is_some())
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
