//! Computes once what copies of a block have in common, and folds what their constants settle.

use crate::ir::*;
use crate::scalar::Scalar;
use crate::schedule::restructure::Effects;
use std::collections::HashMap;

pub fn number_values(symbols: &Symbols, body: &mut Block) {
    let mut pass = Numbering {
        symbols,
        effects: Effects::of(body),
        known: HashMap::new(),
        same: HashMap::new(),
        cells: HashMap::new(),
    };
    pass.block(body);
    prune(body);
}

struct Numbering<'a> {
    symbols: &'a Symbols,
    effects: Effects,
    /// The operations whose results are in scope.
    known: HashMap<(Op, Scalar), Atom>,
    same: HashMap<Atom, Atom>,
    /// What the cells hold here, where that is known.
    cells: HashMap<Cell, Atom>,
}

impl Numbering<'_> {
    fn block(&mut self, block: &mut Block) {
        let mut own = Vec::new();
        for stmt in block {
            stmt.map_operands(|atom| self.same.get(&atom).copied().unwrap_or(atom));
            let written: Vec<_> =
                stmt.blocks().flat_map(|inner| Effects::of(inner).written).collect();
            self.cells.retain(|cell, _| !written.contains(cell));
            for inner in stmt.blocks_mut() {
                self.block(inner);
                self.cells.retain(|cell, _| !written.contains(cell));
            }
            match stmt.kind {
                StmtKind::Declare(cell, value) | StmtKind::Write(cell, value) => {
                    self.cells.insert(cell, value);
                }
                StmtKind::Let(var, Op::Read(cell)) => {
                    self.same.extend(self.cells.get(&cell).map(|&value| (var.into(), value)))
                }
                _ => {}
            }
            let StmtKind::Let(var, op) = &stmt.kind else { continue };
            if op.is_pure() || matches!(op, Op::Load(_)) && self.effects.spares(op) {
                let key = (op.clone(), self.symbols.vars[*var].ty);
                match fold(self.symbols, key.1, op).or_else(|| self.known.get(&key).copied()) {
                    Some(value) => _ = self.same.insert((*var).into(), value),
                    None => {
                        self.known.insert(key.clone(), (*var).into());
                        own.push(key);
                    }
                }
            }
        }
        own.iter().for_each(|key| _ = self.known.remove(key));
    }
}
