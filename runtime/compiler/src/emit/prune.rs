//! Removes what has no effect.

use crate::ir::*;
use std::collections::HashSet;

/// Removes unused variables, cells that are never read, and the blocks that this leaves empty.
pub(crate) fn prune(block: &mut Block) {
    let mut before = usize::MAX;
    loop {
        let mut read = HashSet::new();
        walk(block, &mut |stmt| {
            if let StmtKind::Let(_, Op::Read(cell)) = stmt.kind {
                read.insert(cell);
            }
        });
        if read.len() == before {
            return;
        }
        before = read.len();
        backwards(block, &read, &mut HashSet::new());
    }
}

fn backwards(block: &mut Block, read: &HashSet<Cell>, used: &mut HashSet<Var>) {
    block.reverse();
    block.retain_mut(|stmt| {
        stmt.blocks_mut().for_each(|inner| backwards(inner, read, used));
        let needed = match &stmt.kind {
            StmtKind::Let(var, _) => used.contains(var),
            StmtKind::Declare(cell, _) | StmtKind::Write(cell, _) => read.contains(cell),
            StmtKind::If { .. } | StmtKind::For(_) | StmtKind::Labelled(..) => {
                stmt.blocks().any(|inner| !inner.is_empty())
            }
            _ => true,
        };
        if needed {
            stmt.for_each_operand(|atom| used.extend(atom.var()));
        }
        needed
    });
    block.reverse();
}
