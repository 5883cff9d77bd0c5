//! Finds an inner reduction whose order may change.

use super::space::Space;
use crate::ir::*;
use crate::schedule::restructure::Effects;
use std::collections::HashMap;

/// An outermost loop of a body that only combines values into cells.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Inner {
    pub label: Label,
    pub cells: Vec<(Cell, Combine)>,
}

impl Inner {
    /// The first loop of the body, if it is such a loop and what comes before it can run twice.
    pub fn find<'a>(
        symbols: &Symbols,
        space: &'a Space,
        fast_math: bool,
    ) -> Option<(Inner, &'a For)> {
        let position = space.body.iter().position(|stmt| matches!(stmt.kind, StmtKind::For(_)))?;
        let StmtKind::For(each) = &space.body[position].kind else { return None };
        let (upto, inside) = (Effects::of(&space.body[..=position]), Effects::of(&each.body));
        let unsuited = any(&space.body, &mut |stmt| match &stmt.kind {
            StmtKind::Allocate(_) | StmtKind::Print(..) | StmtKind::Loop(..) => true,
            StmtKind::Accumulate(_, values) => values.len() > 1,
            _ => false,
        });
        if unsuited
            || each.claim == Claim::Seq
            || !upto.only_computes()
            || !inside.escapes.is_empty()
        {
            return None;
        }
        let reorders = |&cell: &Cell| {
            let how = combined(&each.body, cell)?;
            let exact =
                !symbols.cells[cell].ty.is_float() || matches!(how, Combine::Min | Combine::Max);
            let allowed = each.reorderable.contains(&cell) || fast_math && how == Combine::Add;
            (exact || allowed).then_some((cell, how))
        };
        let cells: Vec<_> = inside.written.iter().map(reorders).collect::<Option<_>>()?;
        (!cells.is_empty()).then_some((Inner { label: each.label, cells }, each))
    }
}

/// The one way in which `body` combines values into `cell`, if it has no other use for it.
fn combined(body: &[Stmt], cell: Cell) -> Option<Combine> {
    // For each running value, how many writes of the cell came before the read that it stems from.
    let mut running: HashMap<Atom, usize> = HashMap::new();
    let (mut how, mut sound, mut writes) = (None, true, 0);
    walk(body, &mut |stmt| {
        let uses: Vec<_> = stmt.operands().iter().map(|atom| running.get(atom).copied()).collect();
        let (read, step) = match (&stmt.kind, &uses[..]) {
            (StmtKind::Let(_, Op::Read(read)), _) if *read == cell => (writes, None),
            (StmtKind::Write(written, _), _) if *written == cell => {
                sound &= uses == [Some(writes)];
                return writes += 1;
            }
            // A value that is read outside a loop and written inside it would count many times.
            (StmtKind::For(_), [None, None]) => return writes += 1,
            _ if uses.iter().all(Option::is_none) => return,
            (StmtKind::Let(_, Op::Select(..)), &[None, Some(a), Some(b)]) if a == b => (a, None),
            (StmtKind::Let(_, Op::MulAdd(..)), &[None, None, Some(read)])
            | (StmtKind::Let(_, Op::Binary(Binary::Sub, ..)), &[Some(read), None]) => {
                (read, Some(Combine::Add))
            }
            (StmtKind::Let(_, Op::Binary(op, ..)), &([Some(read), None] | [None, Some(read)])) => {
                let step = match op {
                    Binary::Add => Combine::Add,
                    Binary::Mul => Combine::Mul,
                    Binary::And => Combine::And,
                    Binary::Or => Combine::Or,
                    Binary::Xor => Combine::Xor,
                    Binary::Min => Combine::Min,
                    Binary::Max => Combine::Max,
                    _ => return sound = false,
                };
                (read, Some(step))
            }
            _ => return sound = false,
        };
        sound &= step.is_none_or(|step| *how.get_or_insert(step) == step);
        running.extend(stmt.defines().map(|var| (var.into(), read)));
    });
    how.filter(|_| sound)
}
