//! Keeps vector code from waiting for ever where the plain loop would have faulted.
//!
//! A lane that never finishes would keep an earlier one from reaching its fault. So a loop without
//! a modest bound gives up after a while, and the scalar loop takes the iteration from its start.

use super::interior::{require, while_undoable};
use crate::analysis::Proof;
use crate::ir::*;
use crate::kernel::rewrite;
use crate::scalar::Constant;

/// The rounds after which a loop gives up.
const ROUNDS: u64 = 1 << 20;

/// The loops of `body` that need a limit, unless one comes too late to start the iteration again.
pub fn endless_loops(body: &[Stmt], proof: &Proof, faults: bool) -> Option<Vec<Label>> {
    let (mut labels, mut in_time) = (Vec::new(), true);
    while_undoable(body, true, &mut |stmt, undoable| {
        let endless = match &stmt.kind {
            StmtKind::For(each) => proof.max_trips(each.label) > 1 << 32,
            kind => matches!(kind, StmtKind::Loop(..)),
        };
        if endless && faults {
            labels.extend(stmt.label());
            in_time &= undoable;
        }
    });
    in_time.then_some(labels)
}

/// Has each of these loops count its rounds, and check the count.
pub fn limit(symbols: &mut Symbols, body: &mut Block, loops: &[Label]) {
    let mut b = Builder::new(symbols, Origin::NONE);
    let rounds = b.declare(Constant::u64(0));
    rewrite(b.symbols, body, &mut |b, mut stmt| {
        if stmt.label().is_some_and(|label| loops.contains(&label)) {
            let count = b.nested(|b| {
                let before = b.read(rounds);
                let now = b.add(before, Constant::u64(1));
                b.write(rounds, now);
                require(b, Comparison::Lt, now, Constant::u64(ROUNDS).into());
            });
            stmt.blocks_mut().for_each(|inner| drop(inner.splice(0..0, count.clone())));
        }
        b.block.push(stmt);
    });
    body.splice(0..0, b.finish());
}
