//! Unroll-and-jam: several iterations of a parallel loop at once, sharing what they have in common.

use super::Freedom;
use crate::ir::*;
use crate::schedule::stride::{Stride, Strides};

/// The work of `body` for each of `copies` as its `counter`. Inner loops whose bounds are the same
/// for all run once, and what is invariant is computed once, under its old name.
///
/// No jump may leave `body`, and it may not write a cell from outside.
pub fn jam(
    symbols: &mut Symbols,
    body: &[Stmt],
    counter: Var,
    copies: &[Atom],
    freedom: &mut Freedom,
) -> Block {
    let strides = Strides::along(symbols, body, counter, freedom);
    let copies = copies.iter().map(|&value| Renamer::replacing(counter, value)).collect();
    let mut jammer = Jammer { symbols, strides, copies };
    let jammed = jammer.block(body);
    for mut copy in jammer.copies {
        copy.vars.remove(&counter);
        freedom.inherit(&copy);
    }
    jammed
}

struct Jammer<'a> {
    symbols: &'a mut Symbols,
    strides: Strides,
    copies: Vec<Renamer>,
}

impl Jammer<'_> {
    fn block(&mut self, block: &[Stmt]) -> Block {
        let mut jammed = Block::new();
        for stmt in block {
            if self.is_shared(stmt) {
                let mut shared = stmt.clone();
                shared.blocks_mut().for_each(|inner| *inner = self.block(inner));
                if let StmtKind::For(each) = &mut shared.kind {
                    let cells = std::mem::take(&mut each.reorderable);
                    for copy in &self.copies {
                        each.reorderable.extend(cells.iter().map(|&cell| copy.cell(cell)));
                    }
                }
                // The difference of two values with one stride is invariant: any copy's will do.
                shared.map_operands(|atom| self.copies[0].atom(atom));
                jammed.push(shared);
            } else {
                for copy in &mut self.copies {
                    jammed.extend(copy.block(self.symbols, std::slice::from_ref(stmt)));
                }
            }
        }
        jammed
    }

    fn is_shared(&self, stmt: &Stmt) -> bool {
        match &stmt.kind {
            StmtKind::Let(var, _) => self.strides.is_invariant(*var),
            StmtKind::Declare(cell, _) | StmtKind::Write(cell, _) => {
                self.strides.of_cell(*cell) == Stride::Invariant
            }
            StmtKind::If { condition, .. } => self.strides.is_invariant(*condition),
            StmtKind::Break(_) | StmtKind::Continue(_) | StmtKind::Barrier => true,
            _ => stmt.label().is_some_and(|label| {
                !self.strides.diverges(label) && !self.strides.is_continued(label)
            }),
        }
    }
}
