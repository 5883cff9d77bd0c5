//! Branches, loops and jumps. Where lanes agree they stay as they are, and elsewhere become masks.

use super::lanes::{any_of, splat, within};
use super::widen::Widener;
use super::{leave_if, repeat};
use crate::ir::*;
use crate::scalar::Constant;
use crate::schedule::restructure::Effects;

impl Widener<'_> {
    pub fn block(&mut self, b: &mut Builder, block: &[Stmt], mask: Option<Atom>) {
        for (at, stmt) in block.iter().enumerate() {
            self.stmt(b, stmt, mask);
            let rest = &block[at + 1..];
            let gone = self.departures(stmt);
            if !rest.is_empty() && !gone.is_empty() {
                let mask = remaining(b, mask, &gone);
                return self.masked(b, rest, mask);
            }
        }
    }

    /// The cells that hold the lanes which have jumped out of `stmt`.
    fn departures(&self, stmt: &Stmt) -> Vec<Cell> {
        let escapes = Effects::of_one(stmt).escapes;
        let cells =
            escapes.iter().flat_map(|label| [self.left.get(label), self.skipping.get(label)]);
        cells.flatten().copied().collect()
    }

    /// Runs `block` in the lanes of a mask that may be empty.
    fn masked(&mut self, b: &mut Builder, block: &[Stmt], mask: Atom) {
        let mut needs_a_lane = |stmt: &Stmt| match &stmt.kind {
            StmtKind::Let(_, Op::Binary(op, ..)) => {
                matches!(op, Binary::Div | Binary::Rem | Binary::Pow | Binary::Atan2)
            }
            StmtKind::Let(_, Op::Unary(op, _)) => matches!(op, Unary::Math(_)),
            _ => stmt.address().is_some() || stmt.label().is_some(),
        };
        let mask = splat(b, mask, self.lanes);
        if any(block, &mut needs_a_lane) {
            let some = any_of(b, mask);
            b.when(some, |b| self.block(b, block, Some(mask)));
        } else {
            self.block(b, block, Some(mask));
        }
    }

    pub fn branch(&mut self, b: &mut Builder, test: Atom, sides: [&Block; 2], mask: Option<Atom>) {
        let condition = self.first(test);
        if self.strides.is_invariant(test) {
            let [then, otherwise] = sides.map(|side| b.nested(|b| self.block(b, side, mask)));
            return b.branch(condition, then, otherwise);
        }
        for (side, taken) in sides.into_iter().zip([condition, b.not(condition)]) {
            if !side.is_empty() {
                let mask = within(b, mask, taken);
                self.masked(b, side, mask);
            }
        }
    }

    pub fn jump(&mut self, b: &mut Builder, jump: &StmtKind, mask: Option<Atom>) {
        let parts = self.strides.parts(jump);
        match jump {
            StmtKind::Break(label) if parts => depart(b, self.left[label], mask),
            StmtKind::Continue(label) if parts => depart(b, self.skipping[label], mask),
            StmtKind::Break(label) => b.push(StmtKind::Break(self.names.labels[label])),
            StmtKind::Continue(label) => b.push(StmtKind::Continue(self.names.labels[label])),
            _ => unreachable!("only jumps come here"),
        }
    }

    /// A `For`, a `Loop` or a `Labelled`.
    pub fn scope(&mut self, b: &mut Builder, stmt: &Stmt, mask: Option<Atom>) {
        let label = stmt.label().expect("a scope has a label");
        let mut gone = self.departures(stmt);
        if self.strides.diverges(label) {
            gone.push(self.no_lanes(b));
            self.left.extend(gone.last().map(|&cell| (label, cell)));
        } else {
            gone.clear();
        }
        let agree =
            |each: &For| [each.start, each.end].iter().all(|&x| self.strides.is_invariant(x));
        match &stmt.kind {
            StmtKind::For(each) if agree(each) => {
                let own = b.symbols.labels.push(None);
                let (start, end) = (self.first(each.start), self.first(each.end));
                let wide = b.make_for(start, end, |b, counter| {
                    self.names.vars.insert(each.counter, counter);
                    self.round(b, [label, own], &each.body, mask, &gone);
                });
                b.push(StmtKind::For(For { label: own, unroll: each.unroll, ..wide }));
            }
            StmtKind::For(each) => {
                let rounds = b.declare(b.like(each.start, 0));
                repeat(b, |b, own| {
                    let done = b.read(rounds);
                    let more = b.add(done, b.like(done, 1));
                    b.write(rounds, more);
                    let counter = b.add(self.first(each.start), done);
                    self.names.vars.insert(each.counter, counter);
                    let (counter, end) = (self.all(b, each.counter.into()), self.all(b, each.end));
                    let finished = b.compare(Comparison::Ge, counter, end);
                    depart(b, self.left[&label], Some(finished));
                    self.round(b, [label, own], &each.body, mask, &gone);
                });
            }
            StmtKind::Loop(_, body) => {
                repeat(b, |b, own| self.round(b, [label, own], body, mask, &gone))
            }
            StmtKind::Labelled(_, body) => {
                let own = b.symbols.labels.push(None);
                self.names.labels.insert(label, own);
                let body = b.nested(|b| self.block(b, body, mask));
                b.push(StmtKind::Labelled(own, body));
            }
            _ => unreachable!("only scopes come here"),
        }
    }

    /// One round of a loop, in the lanes that are not `gone`. The loop ends when all are.
    fn round(
        &mut self,
        b: &mut Builder,
        [label, own]: [Label; 2],
        body: &[Stmt],
        mut mask: Option<Atom>,
        gone: &[Cell],
    ) {
        self.names.labels.insert(label, own);
        if !gone.is_empty() {
            let live = remaining(b, mask, gone);
            let some = any_of(b, live);
            leave_if(b, own, Comparison::Eq, some, Constant::bool(false).into());
            mask = Some(live);
        }
        if self.strides.is_continued(label) {
            let skipping = self.no_lanes(b);
            self.skipping.insert(label, skipping);
        }
        self.block(b, body, mask);
    }

    fn no_lanes(&self, b: &mut Builder) -> Cell {
        let none = splat(b, Constant::bool(false).into(), self.lanes);
        b.declare(none)
    }
}

/// Adds the lanes of `mask` to those in `cell`.
fn depart(b: &mut Builder, cell: Cell, mask: Option<Atom>) {
    let before = b.read(cell);
    let after = b.or(before, mask.unwrap_or(Constant::bool(true).into()));
    b.write(cell, after);
}

/// The lanes of `mask` that are in none of the cells, of which there is at least one.
fn remaining(b: &mut Builder, mask: Option<Atom>, gone: &[Cell]) -> Atom {
    let without = |mask, &cell| {
        let gone = b.read(cell);
        let stays = b.not(gone);
        Some(within(b, mask, stays))
    };
    gone.iter().fold(mask, without).expect("there is a cell")
}
