//! The rounds of a loop, as blocks that make sense without it.

use super::{Atom, Block, For, Label, Origin, Renamer, Stmt, StmtKind, Symbols, any, walk_mut};
use crate::scalar::Constant;
use std::ops::Range;

impl For {
    /// Takes its body. A `Continue` becomes a jump to the end of that.
    pub fn take_round(&mut self, symbols: &mut Symbols) -> Block {
        without_continue(symbols, self.label, std::mem::take(&mut self.body), self.origin)
    }

    /// A copy of one round, with names of its own. A `Break` of the loop stays as it is.
    pub fn round(&self, symbols: &mut Symbols, counter: impl Into<Atom>) -> Block {
        let copy = Renamer::replacing(self.counter, counter).block(symbols, &self.body);
        without_continue(symbols, self.label, copy, self.origin)
    }

    /// What stands for the loop, if these are all its counters.
    pub fn unrolled(&self, symbols: &mut Symbols, counters: Range<u64>) -> StmtKind {
        let rounds = counters.flat_map(|it| self.round(symbols, Constant::u64(it)));
        StmtKind::Labelled(self.label, rounds.collect())
    }
}

/// The `body` of the loop `label`, with a labelled block to leave in place of each `Continue`.
fn without_continue(symbols: &mut Symbols, label: Label, mut body: Block, origin: Origin) -> Block {
    let continues = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Continue(to) if to == label);
    let Some(first) =
        body.iter().position(|stmt| any(std::slice::from_ref(stmt), &mut |s| continues(s)))
    else {
        return body;
    };
    let (round, mut rest) = (symbols.labels.push(None), body.split_off(first));
    walk_mut(&mut rest, &mut |stmt| {
        if continues(stmt) {
            stmt.kind = StmtKind::Break(round);
        }
    });
    body.push(Stmt::new(StmtKind::Labelled(round, rest), origin));
    body
}
