//! Makes one nest of what a program spreads over several loops and the host's code between them.
//!
//! Each result is an ordinary nest, which is proved and scheduled as any other is.

mod formula;
mod fusion;
pub mod late;

pub use formula::{Term, evaluate};
pub use fusion::{Map, Member, array_of, fuse, is_legal, scalar_of};

use crate::ir::{Block, For, StmtKind, prune, remove_checks};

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

/// Drops the checks, which are all proved, and what only they used.
pub fn drop_checks(block: &mut Block) {
    remove_checks(block);
    prune(block);
}
