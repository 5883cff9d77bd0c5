//! Where a device cannot tell what the plain loop would do. It checks for the case, and the launch
//! then leaves the loop to the host. See [`Doubt`].

use super::writer::{Writer, count};
use super::{Elaborator, Flow, Stop};
use crate::ir::{
    self, Atom, Block, Builder, Comparison, Doubt, FaultKind, For, Label, Op, Stmt, StmtKind,
    Storage, Symbols, Var,
};
use crate::kernel::rewrite;
use std::collections::HashSet;

/// The rounds after which a loop that the plain loop may never reach is taken to be endless.
const ROUNDS: usize = 1 << 24;
/// The same, where the host knows the bounds, and so they hold for the earlier iterations too.
const KNOWN_ROUNDS: usize = 1 << 36;

impl Writer {
    /// Leaves the loop to the host unless `holds`.
    pub fn doubt_unless(&self, holds: Atom, doubt: Doubt) -> Flow<()> {
        self.check(FaultKind::Doubt(doubt), holds, &[])
    }
}

impl Elaborator<'_> {
    /// The plain loop runs if any iteration gets here.
    pub(super) fn leave_to_host<T>(&self) -> Flow<T> {
        self.ir.doubt_unless(super::writer::FALSE, Doubt::Host).and(Err(Stop::Diverged))
    }
    /// Runs `what`, which the plain loop evaluates or not by the running value of a reduction.
    pub(super) fn speculated<T>(
        &mut self,
        what: &str,
        run: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Flow<T> {
        let ir = self.ir;
        let (mut block, value) = self.nested(true, run)?;
        let (mut labels, mut leaves) = (HashSet::new(), false);
        ir::walk_mut(&mut block.statements, &mut |stmt| {
            labels.extend(stmt.label());
            match &mut stmt.kind {
                StmtKind::Break(label) | StmtKind::Continue(label) => {
                    leaves |= !labels.contains(label);
                }
                StmtKind::Check(check) => {
                    ir.symbols().checks[check.id].kind = FaultKind::Doubt(Doubt::Skipped);
                    check.operands.clear();
                }
                _ => {}
            }
        });
        if leaves || ir.acts(&block.statements) {
            return ir.refuse(format!("{what} writes, prints or jumps; move that out of it"));
        }
        self.speculated_loops.extend(labels);
        ir.splice(block);
        value.ok_or(Stop::Diverged)
    }

    /// Gives a limit to each loop that the plain loop may never reach: those that are speculated,
    /// and all of them if it may have ended with an overflow that no item sees.
    pub(super) fn limit_rounds(&mut self, root: &mut For) {
        let all = self.watches_overflow();
        if !all && self.speculated_loops.is_empty() {
            return;
        }
        let mut symbols = self.ir.symbols();
        let varying = varying(&symbols, root);
        let limited = |label: Label| all || self.speculated_loops.contains(&label);
        rewrite(&mut symbols, &mut root.body, &mut |b, mut stmt| {
            match &mut stmt.kind {
                StmtKind::For(each) if limited(each.label) => limit_for(b, each, &varying),
                StmtKind::Loop(label, body) if limited(*label) => limit_loop(b, body),
                _ => {}
            }
            b.block.push(stmt);
        });
        if all {
            limit_for(&mut Builder::new(&mut symbols, root.origin), root, &varying);
        }
    }
}

/// The check is one that the analysis proves of most loops.
fn limit_for(b: &mut Builder, each: &mut For, varying: &HashSet<Var>) {
    let known =
        [each.start, each.end].iter().all(|b| b.var().is_none_or(|v| !varying.contains(&v)));
    let check = b.nested(|b| {
        let done = b.sub(each.counter, each.start);
        let mut holds = b.compare(Comparison::Lt, done, count(ROUNDS));
        if known {
            let trips = b.sub(each.end, each.start);
            let modest = b.compare(Comparison::Le, trips, count(KNOWN_ROUNDS));
            holds = b.or(modest, holds);
        }
        b.check(FaultKind::Doubt(Doubt::Endless), holds, Vec::new());
    });
    each.body.splice(0..0, check);
}

fn limit_loop(b: &mut Builder, body: &mut Block) {
    let rounds = b.declare(count(0));
    let check = b.nested(|b| {
        let done = b.read(rounds);
        let holds = b.compare(Comparison::Lt, done, count(ROUNDS));
        b.check(FaultKind::Doubt(Doubt::Endless), holds, Vec::new());
        let next = b.add(done, count(1));
        b.write(rounds, next);
    });
    body.splice(0..0, check);
}

/// The variables that may differ from one iteration to the next.
fn varying(symbols: &Symbols, root: &For) -> HashSet<Var> {
    let mut varying = HashSet::from([root.counter]);
    ir::walk(&root.body, &mut |stmt: &Stmt| {
        let mut varies = match &stmt.kind {
            StmtKind::Let(_, Op::Load(from)) => !matches!(
                symbols.buffers[from.buffer].storage,
                Storage::Inline { .. } | Storage::Table(_)
            ),
            StmtKind::Let(_, op) => !op.is_pure(),
            _ => true,
        };
        stmt.for_each_operand(|atom| varies |= atom.var().is_some_and(|v| varying.contains(&v)));
        varying.extend(stmt.defines().filter(|_| varies));
    });
    varying
}
