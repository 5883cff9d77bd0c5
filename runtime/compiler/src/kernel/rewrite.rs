//! Replacing statements with what a builder makes of them.

use crate::ir::{Block, Builder, Origin, Stmt, Symbols};

/// Passes each statement of `block`, innermost first, to `replace`, which appends what stands for it.
pub fn rewrite(
    symbols: &mut Symbols,
    block: &mut Block,
    replace: &mut impl FnMut(&mut Builder, Stmt),
) {
    let mut b = Builder::new(symbols, Origin::NONE);
    for mut stmt in std::mem::take(block) {
        stmt.blocks_mut().for_each(|inner| rewrite(b.symbols, inner, replace));
        b.origin = stmt.origin;
        replace(&mut b, stmt);
    }
    *block = b.finish();
}
