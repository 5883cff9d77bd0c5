//! What `collapse`, `copyin` and `copyout` ask of a loop.

use super::place::{Names, Place};
use super::trace::{Access, Action, Guard, Trace};
use super::{Diagnostic, visit};
use crate::syntax::*;

/// Checks the `collapse` clauses of a loop and of those inside it, and gives the nest's depth.
pub fn collapse(each: &For, errors: &mut Vec<Diagnostic>) -> u32 {
    let mut inner = 0;
    visit::in_block(&each.body, &mut |expr| inner = inner.max(depth_within(expr, errors)));
    let Some((count, at)) = each.clauses.collapse else { return inner + 1 };
    let collapsed = std::iter::successors(Some(each), |each| only_inner_loop(each));
    if count > inner + 1 {
        let depth = inner + 1;
        let message = format!(
            "`collapse({count})` needs {count} nested `for` loops, but this nest has {depth}: \
             lower the number, or leave the clause out"
        );
        errors.push(Diagnostic::new(at, message));
    } else if let Some(seq) = collapsed.take(count as usize).find_map(|each| each.clauses.seq) {
        let message = format!(
            "`seq` keeps this loop in order, but `collapse({count})` says that it is parallel: \
             remove one of them"
        );
        errors.push(Diagnostic::new(seq, message).note(at, "the loops are collapsed here"));
    }
    inner + 1
}

fn depth_within(expr: &Expr, errors: &mut Vec<Diagnostic>) -> u32 {
    if let ExprKind::For(each) = &expr.kind {
        return collapse(each, errors);
    }
    let mut depth = 0;
    visit::children(expr, &mut |child| depth = depth.max(depth_within(child, errors)));
    depth
}

/// The `for` among the statements of a loop's body, if there is just one.
pub fn only_inner_loop(each: &For) -> Option<&For> {
    let statements = each.body.statements.iter().filter_map(|statement| match statement {
        Statement::Expr(expr) => Some(expr),
        _ => None,
    });
    let mut loops =
        statements.chain(each.body.value.as_deref()).filter_map(|expr| match &expr.kind {
            ExprKind::For(inner) => Some(&**inner),
            _ => None,
        });
    loops.next().filter(|_| loops.next().is_none())
}

pub fn data(unit: &Unit, trace: &Trace, errors: &mut Vec<Diagnostic>) {
    let UnitKind::Loop { clauses, .. } = &unit.kind else { return };
    let names = Names { locals: &unit.locals, captures: &unit.captures };
    let operands: Vec<_> = clauses
        .data
        .iter()
        .filter_map(|clause| Some((clause, Place::of(&clause.operand)?)))
        .collect();
    for (clause, operand) in &operands {
        // Which section an access falls in is known only at the launch.
        let sharers = operands.iter().filter(|(_, other)| other.overlaps(operand));
        if clause.section.is_some() && sharers.count() > 1 {
            continue;
        }
        let mut accesses = trace.accesses.iter().filter(|access| {
            access.location.outline().is_some_and(|place| place.overlaps(operand))
        });
        let (name, text) = (operand.name(names), &clause.text);
        let error = match clause.kind {
            DataKind::CopyIn => accesses.find(|access| access.action.writes()).map(|write| {
                let message = format!(
                    "this writes to `{name}`, but `{text}` says that the device only reads it: \
                     use `copy({name})`"
                );
                Diagnostic::new(write.at, message)
            }),
            DataKind::CopyOut if clause.first_use => {
                accesses.next().filter(|first| reads_old_value(first, operand)).map(|read| {
                    let message = format!(
                        "this reads the old value of `{name}`, but `{text}` says that the device \
                         only writes it: use `copy({name})`"
                    );
                    Diagnostic::new(read.at, message)
                })
            }
            _ => None,
        };
        errors.extend(error.map(|error| error.note(clause.at, "the clause is here")));
    }
}

/// Whether the first access in the text is a read that is also the first in time. Under a guard in
/// an inner loop, it may follow a write of an earlier round.
fn reads_old_value(first: &Access, operand: &Place) -> bool {
    let is_element = first.location.steps.len() > operand.steps.len();
    matches!(first.action, Action::Read | Action::Update)
        && is_element
        && (first.guard == Guard::None || first.depth == 1)
}
