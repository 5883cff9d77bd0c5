//! Cuts a loop into slabs: boxes of its iterations, each with a smaller footprint.
//!
//! The root is narrowed by a [`Window`]. An inner loop is narrowed by a [`Recipe`], which rewrites
//! the nest to take the loop's bounds from the host. Where a slab needs a few columns of many rows,
//! the recipe also moves the addresses into a buffer in which those rows lie end to end.

mod affine;
mod axis;
mod packing;
mod recipe;
mod search;
#[cfg(test)]
mod tests;

pub use axis::{Axis, axes, may_never_end, root};
pub use packing::Rectangle;
pub use recipe::Recipe;
pub use search::{Room, Streaming, Uncuttable, stream};

use crate::analysis::{Conflict, Proof, Sizes, Window, analyse};
use crate::ir::{BufferId, Nest, Values};
use crate::scalar::{Constant, Scalar};
use packing::Packing;
use std::ops::Range;

/// A loop at one launch.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub nest: &'a Nest,
    pub values: &'a Values,
    pub sizes: &'a Sizes,
    /// The part of the root that is to run, if not all of it is.
    pub window: Option<Window>,
    /// Of all that is to run.
    pub proof: &'a Proof,
}

/// One way to cut a loop. Its slabs are numbered in the order of the root's iterations.
pub struct Cutting<'a> {
    subject: Subject<'a>,
    /// The root comes first, whether or not it is cut.
    axes: Vec<Axis>,
    packings: Vec<Packing>,
    /// The nest with its inner loops narrowed, and its addresses as they were.
    narrowed: Option<Nest>,
}

/// One slab of the nest that [`Cutting::recipe`] makes.
pub struct Slab {
    pub window: Window,
    pub values: Values,
    /// What each packed buffer stands for.
    pub rectangles: Vec<(BufferId, Rectangle)>,
}

impl<'a> Cutting<'a> {
    /// Cuts along `axes`, and packs nothing. The first must be the root.
    pub fn new(subject: Subject<'a>, mut axes: Vec<Axis>) -> Cutting<'a> {
        axes.retain(|axis| axis.label == subject.nest.root.label || axis.parts() > 1);
        let mut cutting = Cutting { subject, axes, packings: Vec::new(), narrowed: None };
        cutting.narrowed = cutting.recipe().map(|recipe| recipe.apply(subject.nest));
        cutting
    }

    pub fn count(&self) -> usize {
        self.axes.iter().map(Axis::parts).product()
    }

    pub fn packs(&self, buffer: BufferId) -> bool {
        self.packings.iter().any(|packing| packing.buffer == buffer)
    }

    /// `None` if the nest serves as it is.
    pub fn recipe(&self) -> Option<Recipe> {
        let narrowed: Vec<_> = self.axes[1..].iter().map(|axis| axis.label).collect();
        let packed: Vec<_> = self.packings.iter().map(Packing::shift).collect();
        (!narrowed.is_empty() || !packed.is_empty()).then_some(Recipe { narrowed, packed })
    }

    pub fn slab(&self, number: usize) -> Result<Slab, Conflict> {
        let (window, mut values) = self.bounds(number);
        let mut rectangles = Vec::new();
        if !self.packings.is_empty() {
            let proof = self.prove(number)?;
            for packing in &self.packings {
                let (rectangle, numbers) = packing.at(&proof);
                for number in numbers {
                    values.push(Some(Constant::integer(Scalar::I64, number)));
                }
                rectangles.extend(rectangle.map(|rectangle| (packing.buffer, rectangle)));
            }
        }
        Ok(Slab { window, values, rectangles })
    }

    pub fn window(&self, number: usize) -> Window {
        self.bounds(number).0
    }

    /// The root's window, and the values with the bounds of the inner loops.
    fn bounds(&self, mut number: usize) -> (Window, Values) {
        let mut ranges: Vec<Range<u64>> = Vec::new();
        for axis in self.axes.iter().rev() {
            ranges.insert(0, axis.part(number % axis.parts()));
            number /= axis.parts();
        }
        let mut values = self.subject.values.clone();
        for bound in ranges[1..].iter().flat_map(|range| [range.start, range.end]) {
            values.push(Some(Constant::u64(bound)));
        }
        (Window { label: self.axes[0].label, start: ranges[0].start, end: ranges[0].end }, values)
    }

    /// The proof of a slab, with footprints in the arrays' own addresses.
    pub fn prove(&self, number: usize) -> Result<Proof, Conflict> {
        let (window, values) = self.bounds(number);
        let nest = self.narrowed.as_ref().unwrap_or(self.subject.nest);
        analyse(nest, &values, self.subject.sizes, Some(window))
    }
}
