//! Moves code from the symbols of one nest to those of another.

use super::{Block, BufferId, Cell, Label, Op, Origin, StmtKind, Symbols, UnitId, Var, walk_mut};
use crate::{Id, Table};

/// Where the copies of one nest's variables, cells, labels and units start among another's.
pub struct Import {
    vars: u32,
    cells: u32,
    labels: u32,
    units: u32,
}

impl Import {
    pub fn new(into: &mut Symbols, from: &Symbols) -> Import {
        Import {
            vars: append(&mut into.vars, &from.vars),
            cells: append(&mut into.cells, &from.cells),
            labels: append(&mut into.labels, &from.labels),
            units: append(&mut into.units, &from.units),
        }
    }

    pub fn var(&self, var: Var) -> Var {
        Var(self.vars + var.0)
    }

    pub fn label(&self, label: Label) -> Label {
        Label(self.labels + label.0)
    }

    pub fn origin(&self, origin: Origin) -> Origin {
        Origin { unit: UnitId(self.units + origin.unit.0), ..origin }
    }

    /// Checks, messages and reductions keep their numbers.
    pub fn rename(&self, block: &mut Block, buffers: &Table<BufferId, BufferId>) {
        let cell = |cell: &mut Cell| cell.0 += self.cells;
        walk_mut(block, &mut |stmt| {
            stmt.origin = self.origin(stmt.origin);
            stmt.map_operands(|atom| atom.var().map_or(atom, |old| self.var(old).into()));
            if let Some(address) = stmt.address_mut() {
                address.buffer = buffers[address.buffer];
            }
            match &mut stmt.kind {
                StmtKind::Let(defined, op) => {
                    *defined = self.var(*defined);
                    if let Op::Read(read) = op {
                        cell(read);
                    }
                }
                StmtKind::Atomic { old: Some(old), .. } => *old = self.var(*old),
                StmtKind::Declare(old, _) | StmtKind::Write(old, _) => cell(old),
                StmtKind::Allocate(buffer) => *buffer = buffers[*buffer],
                StmtKind::For(each) => {
                    (each.label, each.counter) = (self.label(each.label), self.var(each.counter));
                    each.origin = stmt.origin;
                    each.reorderable.iter_mut().for_each(cell);
                }
                StmtKind::Loop(old, _)
                | StmtKind::Labelled(old, _)
                | StmtKind::Break(old)
                | StmtKind::Continue(old) => *old = self.label(*old),
                _ => {}
            }
        });
    }
}

/// Copies a table to the end of another, and gives the place of its first entry there.
fn append<I: Id, T: Clone>(into: &mut Table<I, T>, from: &Table<I, T>) -> u32 {
    let first = into.len() as u32;
    for entry in from.values() {
        into.push(entry.clone());
    }
    first
}
