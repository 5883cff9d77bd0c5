//! Which integers can decide an index, a bound, a branch or a check.

use crate::Table;
use crate::ir::{Atom, Cell, Nest, Op, StmtKind, Var, walk};

pub struct Relevance {
    pub vars: Table<Var, bool>,
    pub cells: Table<Cell, bool>,
    /// The relevant variables that the host computes, in ascending order.
    pub host: Vec<Var>,
}

/// Follows operands backwards from each such use. It stops at floats and at loads, of which the
/// analysis knows nothing, so a coefficient that changes at each launch costs no new analysis.
pub fn relevance(nest: &Nest) -> Relevance {
    let symbols = &nest.symbols;
    let mut ops: Table<Var, Option<&Op>> = symbols.vars.ids().map(|_| None).collect();
    let mut inside: Table<Var, bool> = symbols.vars.ids().map(|_| false).collect();
    let mut writes: Table<Cell, Vec<Atom>> = symbols.cells.ids().map(|_| Vec::new()).collect();
    let mut pending = vec![nest.root.start, nest.root.end];
    pending.extend(&nest.group);
    inside[nest.root.counter] = true;
    walk(&nest.root.body, &mut |stmt| {
        if let Some(var) = stmt.defines() {
            inside[var] = true;
        }
        pending.extend(stmt.address().map(|address| address.index));
        match &stmt.kind {
            StmtKind::Let(var, op) => ops[*var] = Some(op),
            StmtKind::Declare(cell, value) | StmtKind::Write(cell, value) => {
                writes[*cell].push(*value);
            }
            StmtKind::If { condition, .. } => pending.push(*condition),
            StmtKind::For(each) => pending.extend([each.start, each.end]),
            StmtKind::Check(check) => pending.push(check.holds),
            _ => {}
        }
    });

    let mut vars: Table<Var, bool> = symbols.vars.ids().map(|_| false).collect();
    let mut cells: Table<Cell, bool> = symbols.cells.ids().map(|_| false).collect();
    while let Some(atom) = pending.pop() {
        let Atom::Var(var) = atom else { continue };
        if symbols.ty(atom).is_float() || std::mem::replace(&mut vars[var], true) {
            continue;
        }
        match ops[var] {
            Some(Op::Read(cell)) => {
                cells[*cell] = true;
                pending.append(&mut writes[*cell]);
            }
            Some(op) => op.for_each_operand(|operand| pending.push(operand)),
            None => {}
        }
    }
    let host = vars.ids().filter(|&var| vars[var] && !inside[var]).collect();
    Relevance { vars, cells, host }
}
