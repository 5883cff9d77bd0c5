//! Removes what no effect depends on.

use crate::ir::*;
use std::collections::HashMap;

pub fn remove(nest: &mut Nest) {
    super::blocks(nest).into_iter().for_each(remove_overwritten);
    let Nest { symbols, inputs, prologue, root, epilogue, group, .. } = nest;
    let bounds = group.iter().copied().chain([root.start, root.end]).filter_map(Atom::var);
    let essential = |stmt: &Stmt| match stmt.kind {
        StmtKind::Allocate(buffer) | StmtKind::Store(Address { buffer, .. }, _) => {
            !symbols.buffers[buffer].is_private()
        }
        _ => stmt.has_effect(),
    };
    let needed = keep(&mut [prologue, &mut root.body, epilogue], bounds.map(Need::Var), essential);
    inputs.retain(|&(var, _)| needed.contains(&Need::Var(var)));
}

/// Removes each write to a cell that another follows, with only straight code between them.
fn remove_overwritten(block: &mut Block) {
    let mut next_write: HashMap<Cell, usize> = HashMap::new();
    let mut kept = vec![true; block.len()];
    for position in (0..block.len()).rev() {
        match block[position].kind {
            StmtKind::Write(cell, _) => {
                kept[position] = *next_write.entry(cell).or_insert(position) == position;
            }
            StmtKind::Declare(cell, _) => {
                if let Some(next) = next_write.remove(&cell)
                    && let StmtKind::Write(_, value) = block[next].kind
                {
                    block[next].kind = StmtKind::Declare(cell, value);
                    kept[position] = false;
                }
            }
            StmtKind::Let(_, Op::Read(cell)) => _ = next_write.remove(&cell),
            StmtKind::Let(..) | StmtKind::Store(..) | StmtKind::Check(_) => {}
            _ => {
                next_write = HashMap::new();
                block[position].blocks_mut().for_each(remove_overwritten);
            }
        }
    }
    let mut kept = kept.into_iter();
    block.retain(|_| kept.next() == Some(true));
}
