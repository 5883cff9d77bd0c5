//! Picks out of a block the definitions that something needs, or that a loop need not repeat.

use super::Effects;
use crate::ir::*;
use std::collections::{BTreeSet, HashSet};

/// The outermost `Let`s of `block` that `wanted` are computed from, in order.
pub fn slice(block: &[Stmt], wanted: &[Atom]) -> Block {
    let mut needed: HashSet<Var> = wanted.iter().filter_map(|atom| atom.var()).collect();
    let mut kept = Block::new();
    for stmt in block.iter().rev() {
        if matches!(&stmt.kind, StmtKind::Let(var, _) if needed.contains(var)) {
            stmt.for_each_operand(|atom| needed.extend(atom.var()));
            kept.push(stmt.clone());
        }
    }
    kept.reverse();
    kept
}

/// Leaves only the checks and jumps of `block`, and what they, `vars` and `cells` depend on. A store
/// stays if something that stays loads from its buffer.
pub fn keep_needed(block: &mut Block, vars: BTreeSet<Var>, cells: BTreeSet<Cell>) {
    let (mut needs, mut all) = (Needs { vars, cells, buffers: BTreeSet::new() }, Vec::new());
    walk(block, &mut |stmt| all.push(stmt));
    let mut before = None;
    while before.replace(needs.clone()).as_ref() != Some(&needs) {
        for stmt in all.iter().rev() {
            if needs.include(stmt) {
                stmt.for_each_operand(|atom| needs.vars.extend(atom.var()));
                needs.buffers.extend(stmt.address().map(|address| address.buffer));
                if let StmtKind::Let(_, Op::Read(cell)) = stmt.kind {
                    needs.cells.insert(cell);
                }
            }
        }
    }
    retain(block, &mut |stmt| needs.include(stmt));
}

#[derive(Clone, PartialEq)]
struct Needs {
    vars: BTreeSet<Var>,
    cells: BTreeSet<Cell>,
    buffers: BTreeSet<BufferId>,
}

impl Needs {
    fn include(&self, stmt: &Stmt) -> bool {
        match stmt.kind {
            StmtKind::Let(var, _) | StmtKind::Atomic { old: Some(var), .. }
                if self.vars.contains(&var) =>
            {
                true
            }
            StmtKind::Declare(cell, _) | StmtKind::Write(cell, _) => self.cells.contains(&cell),
            StmtKind::Allocate(buffer) => self.buffers.contains(&buffer),
            StmtKind::Store(address, _) | StmtKind::Atomic { address, .. } => {
                self.buffers.contains(&address.buffer)
            }
            StmtKind::Check(_) | StmtKind::Break(_) | StmtKind::Continue(_) => true,
            _ => stmt.blocks().flatten().any(|inner| self.include(inner)),
        }
    }
}

/// Whether a loop's bounds, which `lets` compute, change so smoothly with the outer indices that a
/// box around them is not much larger than they are.
pub fn is_smooth(lets: &[Stmt], each: &For) -> bool {
    use Binary::*;
    slice(lets, &[each.start, each.end]).iter().all(|stmt| match stmt.kind {
        StmtKind::Let(_, Op::Binary(op, ..)) => matches!(op, Add | Sub | Mul | Min | Max),
        StmtKind::Let(_, Op::Compare(op, ..)) => !matches!(op, Comparison::Eq | Comparison::Ne),
        StmtKind::Let(_, Op::Select(_, a, b)) => a.integer() == Some(0) || b.integer() == Some(0),
        _ => matches!(stmt.kind, StmtKind::Let(_, Op::Copy(_) | Op::Cast(_))),
    })
}

/// Removes the `Let`s, at any depth, that nothing in `block` uses.
pub fn prune(block: &mut Block) {
    fn sweep(block: &mut Block, used: &mut HashSet<Var>) {
        block.reverse();
        block.retain_mut(|stmt| {
            if matches!(&stmt.kind, StmtKind::Let(var, _) if !used.contains(var)) {
                return false;
            }
            stmt.blocks_mut().for_each(|inner| sweep(inner, used));
            stmt.for_each_operand(|atom| used.extend(atom.var()));
            true
        });
        block.reverse();
    }
    sweep(block, &mut HashSet::new());
}

/// Takes out of a loop's `body` the `Let`s that every iteration reaches, with the same result.
/// They may load and divide, so they may run only if the loop does.
pub fn take_invariants(body: &mut Block, counter: Var) -> Block {
    let effects = Effects::of(body);
    let mut changing = HashSet::from([counter]);
    let mut reached = true;
    let (invariants, rest) = std::mem::take(body).into_iter().partition(|stmt| {
        let invariant = match &stmt.kind {
            StmtKind::Let(_, op) => {
                let own_cell = matches!(op, Op::Read(cell) if !effects.read.contains(cell));
                let changes = |atom: Atom| atom.var().is_some_and(|var| changing.contains(&var));
                let harmless =
                    op.is_pure() && !matches!(op, Op::Binary(Binary::Div | Binary::Rem, ..));
                (reached || harmless)
                    && !own_cell
                    && effects.spares(op)
                    && !op.operands().into_iter().any(changes)
            }
            _ => {
                let effects = Effects::of_one(stmt);
                reached &= effects.escapes.is_empty() && !effects.checks;
                false
            }
        };
        changing.extend(stmt.defines().filter(|_| !invariant));
        invariant
    });
    *body = rest;
    invariants
}
