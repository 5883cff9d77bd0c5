//! Runs a box of iterations as nested loops, some of them jammed or in vectors.

use super::chunk::Cut;
use super::rows::Rows;
use super::vector::{Vectors, vectorise};
use crate::ir::*;
use crate::schedule::restructure::{Freedom, take_invariants};
use crate::schedule::structure::Space;

/// A chunk of a loop with nothing but a few operations in it is at least this long.
const LIGHT_CHUNK: u64 = 256;
/// The sides of a block: along the blocked axis, and along the last.
const BLOCK: [u64; 2] = [256, 32];

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Loops {
    /// None of these loops lies inside another.
    pub vectors: Vec<(Label, Vectors)>,
    /// An axis outside them all, of which so many iterations run at once.
    pub jammed: Option<Rows>,
    /// An axis that is cut into blocks together with the last.
    pub blocked: Option<Label>,
}

/// The space as one loop in another, with each definition as far out as it goes. No axis is empty.
pub fn nest(space: &Space, origin: Origin) -> Block {
    space.axes.iter().rev().fold(space.body.clone(), |mut body, axis| {
        let mut outer = take_invariants(&mut body, axis.counter);
        let each = For::new(axis.label, axis.counter, axis.start, axis.end, body, origin);
        outer.push(Stmt::new(StmtKind::For(each), origin));
        outer
    })
}

impl Loops {
    pub fn cuts(&self, space: &Space) -> Vec<Cut> {
        let light = !any(&space.body, &mut |stmt| stmt.label().is_some());
        let cuts = space.axes.iter().enumerate().map(|(at, axis)| {
            let lanes = self.vectors_of(axis.label).map_or(1, |how| how.lanes[0]);
            let copies = self
                .jammed
                .filter(|jammed| jammed.axis == axis.label)
                .map_or(1, |rows| rows.copies);
            if self.blocked.is_some_and(|label| label == axis.label || at + 1 == space.axes.len()) {
                let most = BLOCK[usize::from(at + 1 == space.axes.len())].max(lanes.into());
                return Cut { granule: most, most };
            }
            let least = if light && at + 1 == space.axes.len() { LIGHT_CHUNK } else { 1 };
            Cut::multiples_of(least.max(lanes.max(copies).into()))
        });
        cuts.collect()
    }

    pub fn vectors_of(&self, label: Label) -> Option<&Vectors> {
        self.vectors.iter().find(|(of, _)| *of == label).map(|(_, how)| how)
    }

    pub fn apply(&self, b: &mut Builder, space: &Space, freedom: &mut Freedom, fast_math: bool) {
        self.block(b, nest(space, b.origin), freedom, fast_math);
    }

    pub fn block(&self, b: &mut Builder, block: Block, freedom: &mut Freedom, fast_math: bool) {
        for mut stmt in block {
            let how = stmt.label().and_then(|label| self.vectors_of(label));
            let rows = self.jammed.filter(|jammed| Some(jammed.axis) == stmt.label());
            match (stmt.kind, how, rows) {
                (StmtKind::For(each), Some(how), _) => vectorise(b, each, how, freedom, fast_math),
                (StmtKind::For(each), _, Some(rows)) => {
                    rows.apply(b, each, freedom, |b, body, freedom| {
                        self.block(b, body, freedom, fast_math)
                    });
                }
                (kind, ..) => {
                    stmt.kind = kind;
                    for inner in stmt.blocks_mut() {
                        let scalar = std::mem::take(inner);
                        *inner = b.nested(|b| self.block(b, scalar, freedom, fast_math));
                    }
                    b.block.push(stmt);
                }
            }
        }
    }

    pub fn describe(&self, symbols: &Symbols) -> Vec<String> {
        let name = |label: Label| match symbols.labels.get(label) {
            Some(Some(name)) => format!("the loop over `{name}`"),
            _ => "a loop".to_owned(),
        };
        let jammed = self.jammed.iter().map(|&Rows { axis, copies, .. }| {
            format!("{} is unrolled and jammed {copies} times", name(axis))
        });
        let vectors = self.vectors.iter().map(|(label, how)| {
            let edges =
                if how.guesses.is_empty() { "" } else { ", its interior split from its edges" };
            format!("{} runs in vectors of {} lanes{edges}", name(*label), how.lanes[0])
        });
        let blocked = self.blocked.map(|label| format!("{} is blocked for the cache", name(label)));
        jammed.chain(blocked).chain(vectors).collect()
    }
}
