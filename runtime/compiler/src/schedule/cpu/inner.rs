//! The vectoriser alone, for a caller that shares the iterations among items by itself.

use super::loops::Loops;
use super::search::Search;
use crate::ir::*;
use crate::kernel::Given;
use crate::schedule::restructure::Freedom;
use crate::schedule::{Request, prepare};

/// Which loops of a nest run in vectors. It holds no size.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Inner {
    freedom: Freedom,
    loops: Loops,
}

impl Inner {
    /// For a nest of which no check remains.
    pub fn choose(request: &Request) -> Inner {
        let Request { proof, values, .. } = *request;
        let (Nest { symbols, root, .. }, _) = prepare(request.nest, &[], None);
        let (freedom, given) =
            (Freedom::of(request.nest, proof), Given { values, proof, window: None });
        let mut search = Search { symbols, freedom, request, given: &given };
        let loops = search.vectors(&[Stmt::new(StmtKind::For(root), Origin::NONE)]);
        Inner { freedom: search.freedom, loops }
    }

    /// The work of `root` for one item. It is the nest's root without its checks, under the nest's
    /// own names, and the bounds of its loops may have been narrowed.
    pub fn apply(&self, symbols: &mut Symbols, root: For, fast_math: bool) -> Block {
        let mut b = Builder::new(symbols, root.origin);
        let root = vec![Stmt::new(StmtKind::For(root), b.origin)];
        self.loops.block(&mut b, root, &mut self.freedom.clone(), fast_math);
        b.finish()
    }
}
