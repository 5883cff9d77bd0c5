//! Takes a nest to spaces in a normal form, so that its spelling does not decide its shape.
//!
//! A transform is one function from a space to the spaces that replace it. It judges for itself
//! whether it applies, and whether it pays at the sizes at hand. Each element keeps the plain
//! loop's order of operations, except in a fold whose order is free.

mod checks;
mod collapse;
mod edges;
mod extremes;
mod flatten;
mod mask;
mod rebase;
mod safety;
mod settle;
mod split;
mod spread;
mod sums;
mod tabulate;
mod unflatten;
mod unroll;
mod values;
mod warm;

pub use mask::mask;
pub use values::number_values;

use super::restructure::peel;
use super::structure::{Draft, Space};
use super::{Request, keeps_order};
use crate::emit::{Fusion, fuse};
use crate::ir::{Label, Nest, Renamer, prune};
use crate::kernel::Given;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Transform {
    Rebase,
    Settle,
    Extremes,
    Screen,
    Suspect,
    Spread,
    Unflatten,
    Sums,
    Tabulate,
    Flatten,
    Collapse,
    Split,
    Edges,
    Unroll,
    Warm,
}

type Apply = fn(&mut Draft, &Space) -> Option<Vec<Space>>;

impl Transform {
    /// Those that come before any shape is chosen, in their order.
    pub const NORMALISING: [Transform; 13] = {
        use Transform::*;
        [
            Rebase, Settle, Extremes, Screen, Suspect, Spread, Unflatten, Sums, Tabulate, Flatten,
            Collapse, Split, Edges,
        ]
    };

    /// The function, and what a report says of it.
    fn entry(self) -> (Apply, &'static str) {
        match self {
            Self::Rebase => (rebase::apply, "inner loops of one length count from zero"),
            Self::Settle => (settle::apply, "an index that stays in range needs no check"),
            Self::Extremes => (extremes::apply, "the best element so far stays in a register"),
            Self::Screen => (checks::screen, "a short kernel makes the checks beforehand"),
            Self::Suspect => (checks::suspect, "a second kernel finds the fault if a check fails"),
            Self::Spread => (spread::apply, "nested parallel loops become axes"),
            Self::Unflatten => (unflatten::apply, "a quotient and a remainder become two axes"),
            Self::Sums => (sums::apply, "updates of one element are added up first"),
            Self::Tabulate => (tabulate::apply, "the sums of an inner loop are made as one table"),
            Self::Flatten => (flatten::apply, "guards become selections"),
            Self::Collapse => {
                (collapse::apply, "the axes are grouped by the values that they share")
            }
            Self::Split => (split::apply, "long inner loops are cut into chunks"),
            Self::Edges => (edges::apply, "the interior runs without the rules for the edges"),
            Self::Unroll => (unroll::apply, "inner loops are unrolled"),
            Self::Warm => (warm::apply, "rows that all points read are fetched ahead"),
        }
    }
}

impl fmt::Display for Transform {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.entry().1)
    }
}

/// The spaces of a nest, after some transforms.
#[derive(Clone)]
pub struct Variant<'a> {
    pub draft: Draft<'a>,
    pub spaces: Vec<Space>,
    pub transforms: Vec<Transform>,
    /// One that stopped on the way is only there to be tested, in its best shape.
    pub finished: bool,
}

impl<'a> Variant<'a> {
    /// The space whose one axis is the offloaded loop.
    pub fn new(request: &'a Request<'a>, nest: &Nest, given: &Given, polled: &[Label]) -> Self {
        let mut draft = Draft::new(request, nest, given, !polled.is_empty());
        let (axis, body) = peel(&mut draft.symbols, nest.root.clone());
        let whole = Space { axes: vec![axis], ordered: keeps_order(&body), body, gate: None };
        Variant { draft, spaces: vec![whole], transforms: Vec::new(), finished: true }
    }

    /// Applies a transform wherever it will, and says whether that was anywhere.
    pub fn run(&mut self, transform: Transform) -> bool {
        let mut made = false;
        for space in std::mem::take(&mut self.spaces) {
            let replacement = transform.entry().0(&mut self.draft, &space);
            made |= replacement.is_some();
            self.spaces.extend(replacement.unwrap_or_else(|| vec![space]));
        }
        if made {
            self.spaces.iter_mut().for_each(|space| prune(&mut space.body));
            self.transforms.push(transform);
        }
        made
    }
}

/// Gives each space variables of its own, and fuses its products. Both come before any shape, so
/// that all shapes compute the same.
pub fn separate(draft: &mut Draft, spaces: &mut [Space]) {
    for (position, space) in spaces.iter_mut().enumerate() {
        if position > 0 {
            let mut renamer = Renamer::default();
            for axis in &mut space.axes {
                let fresh = draft.symbols.vars.push(draft.symbols.vars[axis.counter].clone());
                renamer.vars.insert(std::mem::replace(&mut axis.counter, fresh), fresh.into());
            }
            space.body = draft.copy(&mut renamer, &space.body);
        }
        if draft.request.nest.fast_math && Fusion::of(draft.request.target) == Fusion::Required {
            fuse(&mut draft.symbols, &mut space.body, Fusion::Required);
            prune(&mut space.body);
        }
    }
}
