//! The accesses of a nest, for passes that need the distances between them.

use super::model::{Access, AccessKind, Model};
use super::solver::{Budget, Linear};
use super::{Interval, Proof};
use crate::ir::{Atom, BufferId, Label};
use crate::scalar::Scalar;

/// One load, store or atomic update that may happen. Distances are in the buffer's units.
#[derive(Clone, Copy)]
pub struct Touch<'a> {
    model: &'a Model,
    access: &'a Access,
}

impl Proof {
    /// The accesses to all but private buffers, in the order of the text.
    pub fn touches(&self) -> impl Iterator<Item = Touch<'_>> + Clone {
        self.model.accesses.iter().map(|access| Touch { model: &self.model, access })
    }
}

impl Touch<'_> {
    pub fn buffer(&self) -> BufferId {
        self.access.buffer
    }

    /// The index of its address.
    pub fn index(&self) -> Atom {
        self.access.atom
    }

    pub fn ty(&self) -> Scalar {
        self.access.ty
    }

    pub fn width(&self) -> i128 {
        self.access.width
    }

    pub fn reads(&self) -> bool {
        self.access.kind != AccessKind::Store
    }

    pub fn writes(&self) -> bool {
        self.access.kind != AccessKind::Load
    }

    /// Whether every iteration of the loops around it, whose bounds are fixed, makes it.
    pub fn is_unconditional(&self) -> bool {
        self.access.sure
    }

    /// The multiple of the loop's counter that the index contains outright.
    pub fn stride(&self, label: Label) -> i128 {
        self.access.counter(label).map_or(0, |counter| self.access.index.coefficient(counter))
    }

    /// Bounds of the loop's counter at this access. It is `None` outside the loop.
    pub fn counter(&self, label: Label) -> Option<Interval> {
        self.bounds(&Linear::symbol(self.access.counter(label)?))
    }

    /// Bounds of what is left of the index without these multiples of these loops' counters.
    pub fn offsets(&self, strides: impl IntoIterator<Item = (Label, i128)>) -> Option<Interval> {
        let rest =
            strides.into_iter().try_fold(self.access.index.clone(), |rest, (label, stride)| {
                rest.combine(1, &Linear::symbol(self.access.counter(label)?), -stride)
            });
        self.bounds(&rest?)
    }

    fn bounds(&self, form: &Linear) -> Option<Interval> {
        let (range, context) = (self.model.range(form)?, self.access.context);
        if !self.model.constrains(context, form) {
            return Some(range);
        }
        self.model.narrow(context, form, range, &mut Budget::new()).or(Some(range))
    }
}
