//! What a loop that leaves early may do, and what the consumer of a chain may be given.

use super::Diagnostic;
use super::place::Names;
use super::spelling::{comparator, fold};
use super::trace::{Action, Trace};
use crate::Table;
use crate::syntax::*;

/// Checks the step of a `fold` or a `reduce`, and the comparator of an extreme.
pub fn consumers(root: &For, names: Names, errors: &mut Vec<Diagnostic>) {
    let Some(Expr { kind: ExprKind::Consume(consume), .. }) = visit::sole(&root.body) else {
        return;
    };
    let Some(argument) = &consume.closure else { return };
    let Some((closure, locals)) = definition(argument, names) else { return };
    let is_in_place = matches!(argument.kind, ExprKind::Closure(_));
    match consume.kind {
        Consumer::Fold(_) | Consumer::Reduce(_) => {
            if let Err(unfit) = fold::updates(closure, 0, true, locals) {
                let at = if is_in_place { unfit.at } else { argument.at };
                errors.push(Diagnostic::new(at, format!("{}; {STAY}", unfit.message)));
            }
        }
        Consumer::ExtremeBy { .. } if comparator::recognise(closure).is_none() => {
            errors.push(Diagnostic::new(argument.at, format!("{}; {STAY}", comparator::ADVICE)));
        }
        Consumer::Extreme { .. } | Consumer::ExtremeBy { .. } => {}
    }
}

const STAY: &str = "or keep the chain on the host, with `#[offload(seq)]` on its statement";

fn definition<'a>(
    closure: &'a Expr,
    names: Names<'a>,
) -> Option<(&'a Closure, &'a Table<Local, Binding>)> {
    match &closure.kind {
        ExprKind::Closure(closure) => Some((closure, names.locals)),
        ExprKind::Capture(id) => match &names.captures[*id].kind {
            CaptureKind::Closure(Some(unit)) => match &unit.kind {
                UnitKind::Closure(closure) => Some((closure, &unit.locals)),
                _ => None,
            },
            _ => None,
        },
        _ => None,
    }
}

/// Iterations beyond an exit may run, so they must leave no trace.
pub fn exits(unit: &Unit, trace: &Trace, errors: &mut Vec<Diagnostic>) {
    let UnitKind::Loop { root, .. } = &unit.kind else { return };
    let mut exits = Vec::new();
    visit::in_block(&root.body, &mut |expr| find_exits(expr, &mut exits));
    let Some(&exit) = exits.first() else { return };
    let write = trace.accesses.iter().find(|access| {
        matches!(access.action, Action::Write { .. } | Action::Swap)
            && access.location.indices().next().is_some()
    });
    if let Some(write) = write {
        let message = format!(
            "this would leave a loop that writes `{}`, and later iterations may have run by then: \
             find the place first, with `position` or a loop that writes no array, and let this \
             loop end there",
            write.name
        );
        let note = format!("`{}` is written here", write.name);
        errors.push(Diagnostic::new(exit, message).note(write.at, note));
    } else if let Some(scan) = root.clauses.reductions.iter().find(|clause| clause.scans) {
        let message = "this would leave a loop with a `scan`: store the running values in one loop, \
                       and search them in another";
        errors.push(Diagnostic::new(exit, message).note(scan.at, "the `scan` is declared here"));
    }
}

fn find_exits(expr: &Expr, exits: &mut Vec<Mark>) {
    match expr.kind {
        ExprKind::Closure(_) => {}
        ExprKind::Exit | ExprKind::Try(..) => exits.push(expr.at),
        _ => visit::children(expr, &mut |child| find_exits(child, exits)),
    }
}
