//! Picks out of a block the definitions that something needs, or that a loop need not repeat.

use super::Effects;
use crate::ir::*;
use std::collections::HashSet;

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
