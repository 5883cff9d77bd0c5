//! What decides whether the checks that remain in a nest hold.

use super::Proof;
use crate::ir::{BufferId, Nest, StmtKind, Var, retain, walk, walk_mut};
use crate::simplify;
use std::collections::BTreeSet;

/// A launch with one proof faults as the last did, if these are as they were.
pub struct Deciders {
    /// The loop only reads them.
    pub buffers: Vec<BufferId>,
    /// Of the host's.
    pub vars: Vec<Var>,
}

impl Deciders {
    /// `None` if a check depends on something that the loop changes.
    pub fn of(nest: &Nest, proof: &Proof) -> Option<Deciders> {
        let mut slice = Nest { prologue: Vec::new(), epilogue: Vec::new(), ..nest.clone() };
        retain(&mut slice.root.body, &mut |stmt| match &stmt.kind {
            StmtKind::Check(check) => proof.remains(check.id),
            StmtKind::Store(address, _) => nest.symbols.buffers[address.buffer].is_private(),
            StmtKind::Atomic { old, .. } => old.is_some(),
            StmtKind::Accumulate(..) | StmtKind::Print(..) => false,
            _ => true,
        });
        walk_mut(&mut slice.root.body, &mut |stmt| {
            if let StmtKind::Check(check) = &mut stmt.kind {
                check.operands.clear();
            }
        });
        simplify::remove_dead(&mut slice);
        let (mut buffers, mut vars) = (BTreeSet::new(), BTreeSet::new());
        walk(&slice.root.body, &mut |stmt| {
            buffers.extend(stmt.address().map(|address| address.buffer));
            stmt.for_each_operand(|atom| vars.extend(atom.var()));
        });
        walk(&slice.root.body, &mut |stmt| _ = stmt.defines().map(|var| vars.remove(&var)));
        vars.remove(&nest.root.counter);
        buffers.retain(|&id| nest.symbols.buffers[id].is_captured());
        let is_steady = buffers.iter().all(|&id| proof.footprint(id).written.is_empty());
        is_steady.then(|| Deciders { buffers: Vec::from_iter(buffers), vars: Vec::from_iter(vars) })
    }
}
