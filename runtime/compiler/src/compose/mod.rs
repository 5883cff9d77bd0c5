//! Makes one nest of what a program spreads over several loops and the host's code between them.
//!
//! Each result is an ordinary nest, which is proved and scheduled as any other is.

mod formula;
mod fusion;
pub mod late;

pub use formula::{Term, evaluate};
pub use fusion::{Map, Member, array_of, fuse, is_legal, scalar_of};

use crate::ir::{Block, For, Stmt, StmtKind, Symbols, retain, walk, walk_mut};

/// The loop that is all of `each`'s body, but for values and for checks, which are all proved.
pub fn only_loop(each: &For) -> Option<&For> {
    let mut work = each
        .body
        .iter()
        .filter(|stmt| !matches!(stmt.kind, StmtKind::Let(..) | StmtKind::Check(_)));
    match (&work.next()?.kind, work.next()) {
        (StmtKind::For(inner), None) => Some(inner),
        _ => None,
    }
}

/// Takes the body of `each`, as a block that makes sense without the loop.
pub fn iteration(symbols: &mut Symbols, each: &mut For) -> Block {
    let continues =
        |stmt: &Stmt| matches!(stmt.kind, StmtKind::Continue(label) if label == each.label);
    let (mut body, mut jumps) = (std::mem::take(&mut each.body), false);
    walk(&body, &mut |stmt| jumps |= continues(stmt));
    if !jumps {
        return body;
    }
    let round = symbols.labels.push(None);
    walk_mut(&mut body, &mut |stmt| {
        if continues(stmt) {
            stmt.kind = StmtKind::Break(round);
        }
    });
    vec![Stmt::new(StmtKind::Labelled(round, body), each.origin)]
}

/// Drops the checks, which are all proved, and what only they used.
pub fn drop_checks(block: &mut Block) {
    retain(block, &mut |stmt| !matches!(stmt.kind, StmtKind::Check(_)));
    crate::emit::prune(block);
}
