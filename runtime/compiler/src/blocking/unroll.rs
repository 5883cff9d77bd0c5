//! Unrolls the loops over a stencil's neighbours, so that each access has one offset.

use super::sweep::Axis;
use crate::analysis::Proof;
use crate::ir::{Block, Label, Nest, Stmt, StmtKind, Symbols};
use std::ops::Range;

/// A body that would be longer than this is left alone.
const MAX_STATEMENTS: u64 = 4096;

/// The counters of each loop that is no axis.
pub type Trips = Vec<(Label, Range<u64>)>;

/// It is `None` unless the bounds of all those loops are fixed, and few enough.
pub fn trips(nest: &Nest, proof: &Proof, axes: &[Axis]) -> Option<Trips> {
    fn measure(block: &[Stmt], proof: &Proof, axes: &[Axis], trips: &mut Trips) -> Option<u64> {
        block.iter().try_fold(0, |sum: u64, stmt| {
            let copies = match &stmt.kind {
                StmtKind::Loop(..) => return None,
                StmtKind::For(each) if axes.iter().all(|axis| axis.label != each.label) => {
                    let known = |atom| Some(proof.interval(atom)?.single()? as u64);
                    let (start, end) = (known(each.start)?, known(each.end)?);
                    trips.push((each.label, start..end));
                    end.saturating_sub(start)
                }
                _ => 1,
            };
            let inner: Option<u64> =
                stmt.blocks().map(|block| measure(block, proof, axes, trips)).sum();
            let size = (inner? + 1).checked_mul(copies)?.checked_add(sum)?;
            (size <= MAX_STATEMENTS).then_some(size)
        })
    }
    let mut trips = Trips::new();
    measure(&nest.root.body, proof, axes, &mut trips).map(|_| trips)
}

/// The same nest each time for the same `trips`. It keeps its checks.
pub fn unrolled(nest: &Nest, trips: &Trips) -> Nest {
    let mut nest = nest.clone();
    expand(&mut nest.symbols, &mut nest.root.body, trips);
    nest
}

fn expand(symbols: &mut Symbols, block: &mut Block, trips: &Trips) {
    for stmt in block {
        stmt.blocks_mut().for_each(|inner| expand(symbols, inner, trips));
        if let StmtKind::For(each) = &stmt.kind
            && let Some((_, counters)) = trips.iter().find(|trips| trips.0 == each.label)
        {
            stmt.kind = each.unrolled(symbols, counters.clone());
        }
    }
}
