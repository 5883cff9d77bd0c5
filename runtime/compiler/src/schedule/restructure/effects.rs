//! What a block does to the world around it.

use crate::ir::*;
use std::collections::BTreeSet;

/// The effects of a block, at any depth. Cells and labels of its own are left out.
#[derive(Clone, Debug, Default)]
pub struct Effects {
    pub loaded: BTreeSet<BufferId>,
    /// Those that are updated atomically too.
    pub stored: BTreeSet<BufferId>,
    /// The private arrays that it makes.
    pub allocated: BTreeSet<BufferId>,
    pub read: BTreeSet<Cell>,
    pub written: BTreeSet<Cell>,
    /// The targets of the jumps that leave the block.
    pub escapes: BTreeSet<Label>,
    /// The variables that it uses and does not define.
    pub free: BTreeSet<Var>,
    pub accumulates: bool,
    pub checks: bool,
    pub prints: bool,
}

impl Effects {
    pub fn of(block: &[Stmt]) -> Effects {
        let mut effects = Effects::default();
        let (mut vars, mut cells, mut labels) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        walk(block, &mut |stmt| {
            stmt.for_each_operand(|atom| {
                effects.free.extend(atom.var().filter(|var| !vars.contains(var)));
            });
            vars.extend(stmt.defines());
            labels.extend(stmt.label());
            match stmt.kind {
                StmtKind::Let(_, Op::Load(address)) => effects.loaded.extend([address.buffer]),
                StmtKind::Let(_, Op::Read(cell)) if !cells.contains(&cell) => {
                    effects.read.insert(cell);
                }
                StmtKind::Declare(cell, _) => cells.extend([cell]),
                StmtKind::Write(cell, _) if !cells.contains(&cell) => {
                    effects.written.insert(cell);
                }
                StmtKind::Allocate(buffer) => effects.allocated.extend([buffer]),
                StmtKind::Store(address, _) => effects.stored.extend([address.buffer]),
                StmtKind::Atomic { address, old, .. } => {
                    effects.stored.insert(address.buffer);
                    effects.loaded.extend(old.map(|_| address.buffer));
                }
                StmtKind::Break(label) | StmtKind::Continue(label) if !labels.contains(&label) => {
                    effects.escapes.insert(label);
                }
                StmtKind::Accumulate(..) => effects.accumulates = true,
                StmtKind::Check(_) => effects.checks = true,
                StmtKind::Print(..) => effects.prints = true,
                _ => {}
            }
        });
        effects
    }

    pub fn of_one(stmt: &Stmt) -> Effects {
        Effects::of(std::slice::from_ref(stmt))
    }

    /// Whether a whole body leaves no trace.
    pub fn is_idle(&self) -> bool {
        self.stored.is_empty() && !self.accumulates && !self.checks
    }

    /// Whether `op` gives the same value before, during and after the block.
    pub fn spares(&self, op: &Op) -> bool {
        match op {
            Op::Load(address) => !self.stored.contains(&address.buffer),
            Op::Read(cell) => !self.written.contains(cell),
            _ => true,
        }
    }

    /// Whether the block changes nothing but cells.
    pub fn only_computes(&self) -> bool {
        self.stored.is_empty() && !self.accumulates && !self.prints
    }
}
