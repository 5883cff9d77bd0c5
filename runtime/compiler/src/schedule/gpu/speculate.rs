//! Runs several rounds of a checked loop without a branch between them, so that their loads overlap.
//!
//! A check only switches off the rest of its round. The loop has no effect but on cells, so if one
//! fails, the loop runs again as it was written, and meets the fault in its proper order.

use crate::ir::*;
use crate::scalar::Constant;
use std::collections::HashSet;

/// The rounds that run together.
pub const ROUNDS: i128 = 4;

/// Whether `body` is straight code that may run on any values once its loads are switched off.
pub fn suits(symbols: &Symbols, body: &[Stmt]) -> bool {
    let harmless = |stmt: &Stmt| match &stmt.kind {
        StmtKind::Let(var, Op::Binary(Binary::Div | Binary::Rem, ..)) => {
            symbols.vars[*var].ty.is_float()
        }
        StmtKind::Let(..) | StmtKind::Write(..) | StmtKind::Check(_) => true,
        _ => false,
    };
    // An address or a check that follows from a cell would have to wait for the rounds before.
    let late = from_cells(body);
    let waits = |(stmt, &late): (&Stmt, &bool)| {
        late && (stmt.address().is_some() || matches!(stmt.kind, StmtKind::Check(_)))
    };
    body.len() <= 64 && body.iter().all(harmless) && !body.iter().zip(&late).any(waits)
}

/// Whether each statement reads or writes a cell, or depends on one that does.
fn from_cells(body: &[Stmt]) -> Vec<bool> {
    let mut tainted = HashSet::new();
    let mut follows = |stmt: &Stmt| {
        let late = matches!(stmt.kind, StmtKind::Write(..) | StmtKind::Let(_, Op::Read(_)))
            || stmt.operands().iter().any(|atom| tainted.contains(atom));
        tainted.extend(stmt.defines().filter(|_| late).map(Atom::from));
        late
    };
    body.iter().map(&mut follows).collect()
}

/// One of the rounds that run together.
struct Round {
    renamer: Renamer,
    exists: Atom,
    /// It exists, and has passed its checks so far.
    live: Atom,
}

/// Appends `each`, which starts at zero and whose body [`suits`]. Only a fault reads `step`.
pub fn apply(b: &mut Builder, each: For, step: Cell) {
    let [zero, one, width] = [0, 1, ROUNDS].map(|value| b.like(each.end, value));
    let padded = b.add(each.end, b.like(one, ROUNDS - 1));
    let (batches, failed) = (b.div(padded, width), b.declare(Constant::bool(false)));
    let late = from_cells(&each.body);
    let part = |wanted: bool| each.body.iter().zip(&late).filter(move |(_, late)| **late == wanted);
    let leave = b.symbols.labels.push(None);
    let batches = b.make_for(zero, batches, |b, batch| {
        let first = b.mul(batch, width);
        let round = |k| {
            let counter = b.add(first, b.like(first, k));
            let exists = b.compare(Comparison::Lt, counter, each.end);
            Round { renamer: Renamer::replacing(each.counter, counter), exists, live: exists }
        };
        let mut rounds: Vec<_> = (0..ROUNDS).map(round).collect();
        for (stmt, _) in part(false) {
            rounds.iter_mut().for_each(|round| round.run(b, stmt));
        }
        for round in &mut rounds {
            let needed = part(true)
                .filter(|(stmt, _)| !matches!(stmt.kind, StmtKind::Write(cell, _) if cell == step));
            needed.for_each(|(stmt, _)| round.run(b, stmt));
        }
        let stops = rounds.iter().fold(Constant::bool(false).into(), |any, round| {
            let stopped = b.binary(Binary::Xor, round.exists, round.live);
            b.or(any, stopped)
        });
        b.when(stops, |b| {
            b.write(failed, Constant::bool(true));
            b.push(StmtKind::Break(leave));
        });
    });
    b.push(StmtKind::For(For { label: leave, ..batches }));
    let failed = b.read(failed);
    b.when(failed, |b| b.push(StmtKind::For(each)));
}

impl Round {
    fn run(&mut self, b: &mut Builder, stmt: &Stmt) {
        let copy = self.renamer.block(b.symbols, std::slice::from_ref(stmt)).remove(0);
        match copy.kind {
            StmtKind::Check(check) => self.live = b.and(self.live, check.holds),
            StmtKind::Let(var, Op::Load(address)) => {
                let cell = b.declare(Constant::zero(b.ty(var)));
                b.when(self.live, |b| {
                    let value = b.load(b.ty(var), address);
                    b.write(cell, value);
                });
                b.push(StmtKind::Let(var, Op::Read(cell)));
            }
            StmtKind::Write(cell, value) => {
                let held = b.read(cell);
                let value = b.select(self.exists, value, held);
                b.write(cell, value);
            }
            _ => b.block.push(copy),
        }
    }
}
