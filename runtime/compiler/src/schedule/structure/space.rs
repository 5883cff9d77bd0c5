//! The points that a kernel covers, and what it does at each.

use crate::ir::*;
use crate::kernel::{Gate, Given};
pub use crate::schedule::restructure::Axis;
use crate::schedule::restructure::slice;

/// `body`, once for each point of a box. Neighbours on the last axis are neighbours in memory,
/// unless the space is ordered: its axes are then in the plain loop's order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Space {
    pub axes: Vec<Axis>,
    pub body: Block,
    /// Otherwise a check that fails only raises a suspicion, and the body goes on.
    pub ordered: bool,
    pub gate: Option<Gate>,
}

impl Axis {
    pub fn of(each: &For) -> Axis {
        Axis { label: each.label, counter: each.counter, start: each.start, end: each.end }
    }

    pub fn start(&self, given: &Given) -> u64 {
        given.number(self.start)
    }

    pub fn trips(&self, given: &Given) -> u64 {
        given.trips(self.start, self.end)
    }

    /// The loop along it.
    pub fn around(&self, body: Block) -> For {
        For::new(self.label, self.counter, self.start, self.end, body, Origin::NONE)
    }
}

impl Space {
    /// The axis along which items are neighbours.
    pub fn x(&self) -> &Axis {
        self.axes.last().expect("a space has an axis")
    }

    /// The axis before that.
    pub fn y(&self) -> Option<&Axis> {
        self.axes.iter().rev().nth(1)
    }

    pub fn points(&self, given: &Given) -> f64 {
        self.axes.iter().map(|axis| axis.trips(given) as f64).product()
    }

    /// Another space that runs under the same conditions.
    pub fn with(&self, axes: Vec<Axis>, body: Block) -> Space {
        Space { axes, body, ordered: self.ordered, gate: self.gate }
    }

    /// What computes `wanted`, of the outermost `Let`s of the body and of its loop `each`.
    pub fn slice(&self, each: &For, wanted: &[Atom]) -> Block {
        let opened = self.body.iter().flat_map(|stmt| match stmt.label() == Some(each.label) {
            true => &each.body[..],
            false => std::slice::from_ref(stmt),
        });
        slice(&opened.cloned().collect::<Block>(), wanted)
    }

    /// The outermost loops of the body, and their positions in it.
    pub fn loops(&self) -> impl Iterator<Item = (usize, &For)> {
        self.body.iter().enumerate().filter_map(|(position, stmt)| match &stmt.kind {
            StmtKind::For(each) => Some((position, each)),
            _ => None,
        })
    }
}
