//! Copies of blocks, with names of their own.

use super::{Atom, Block, BufferId, Cell, Label, Op, Stmt, StmtKind, Symbols, Var, walk_mut};
use std::collections::HashMap;

/// Copies statements. Whatever they define (variables, cells, labels, private buffers) gets a fresh
/// name, which is recorded here. Entries made beforehand replace what they only use.
#[derive(Clone, Debug, Default)]
pub struct Renamer {
    pub vars: HashMap<Var, Atom>,
    pub cells: HashMap<Cell, Cell>,
    pub labels: HashMap<Label, Label>,
    pub buffers: HashMap<BufferId, BufferId>,
}

impl Renamer {
    /// A renamer that puts `atom` in the place of `var`.
    pub fn replacing(var: Var, atom: impl Into<Atom>) -> Renamer {
        Renamer { vars: HashMap::from([(var, atom.into())]), ..Renamer::default() }
    }

    /// What stands for `atom` in the copy.
    pub fn atom(&self, atom: Atom) -> Atom {
        atom.var().and_then(|var| self.vars.get(&var).copied()).unwrap_or(atom)
    }

    pub fn cell(&self, cell: Cell) -> Cell {
        self.cells.get(&cell).copied().unwrap_or(cell)
    }

    pub fn block(&mut self, symbols: &mut Symbols, block: &[Stmt]) -> Block {
        let mut copy = block.to_vec();
        walk_mut(&mut copy, &mut |stmt| self.rename(symbols, stmt));
        copy
    }

    fn rename(&mut self, symbols: &mut Symbols, stmt: &mut Stmt) {
        stmt.map_operands(|atom| self.atom(atom));
        if let Some(address) = stmt.address_mut() {
            address.buffer = *self.buffers.get(&address.buffer).unwrap_or(&address.buffer);
        }
        match &mut stmt.kind {
            StmtKind::Let(var, op) => {
                if let Op::Read(cell) = op {
                    *cell = self.cell(*cell);
                }
                self.fresh_var(symbols, var);
            }
            StmtKind::Atomic { old: Some(var), .. } => self.fresh_var(symbols, var),
            StmtKind::Declare(cell, _) => {
                let fresh = symbols.cells.push(symbols.cells[*cell].clone());
                self.cells.insert(std::mem::replace(cell, fresh), fresh);
            }
            StmtKind::Write(cell, _) => *cell = self.cell(*cell),
            StmtKind::Allocate(buffer) => {
                let fresh = symbols.buffers.push(symbols.buffers[*buffer].clone());
                self.buffers.insert(std::mem::replace(buffer, fresh), fresh);
            }
            StmtKind::For(each) => {
                self.fresh_var(symbols, &mut each.counter);
                self.fresh_label(symbols, &mut each.label);
                each.reorderable.iter_mut().for_each(|cell| *cell = self.cell(*cell));
            }
            StmtKind::Loop(label, _) | StmtKind::Labelled(label, _) => {
                self.fresh_label(symbols, label);
            }
            StmtKind::Break(label) | StmtKind::Continue(label) => {
                *label = *self.labels.get(label).unwrap_or(label);
            }
            _ => {}
        }
    }

    fn fresh_var(&mut self, symbols: &mut Symbols, var: &mut Var) {
        let fresh = symbols.vars.push(symbols.vars[*var].clone());
        self.vars.insert(std::mem::replace(var, fresh), fresh.into());
    }

    fn fresh_label(&mut self, symbols: &mut Symbols, label: &mut Label) {
        let fresh = symbols.labels.push(symbols.labels[*label].clone());
        self.labels.insert(std::mem::replace(label, fresh), fresh);
    }
}
