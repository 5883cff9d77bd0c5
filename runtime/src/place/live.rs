//! A nest with the captures of one call. Making one is unsafe, and all that follows from it is not.

use super::{Capture, Place, current, find, locate, owner};
use crate::memory::Operands;
use offload_compiler::Table;
use offload_compiler::ir::{Input, Nest, PathId};
use offload_compiler::scalar::{Constant, Scalar};
use std::ops::Deref;

#[derive(Clone, Copy)]
pub(crate) struct Live<'a> {
    nest: &'static Nest,
    captures: &'a [Capture<'a>],
}

/// The ends of a live nest's paths.
pub(crate) struct Places<'a> {
    nest: &'static Nest,
    ends: Table<PathId, Place<'a>>,
}

impl<'a> Live<'a> {
    /// # Safety
    /// `captures` must be live, and those that the nest's paths start from. What they lead to must
    /// stay in place, unused by anything else, until every job made of it has run, and what a region
    /// holds until that settles it. Only the nest's own inputs may be asked for, with their types.
    #[inline]
    pub unsafe fn new(nest: &'static Nest, captures: &'a [Capture<'a>]) -> Self {
        Live { nest, captures }
    }

    pub fn captures(self) -> &'a [Capture<'a>] {
        self.captures
    }

    /// The value of one input, without the cost of finding every place.
    #[inline]
    pub fn input(self, input: Input, ty: Scalar) -> Constant {
        // SAFETY: the input is the nest's, so its path starts from these live captures.
        input.path().map_or(Constant::zero(ty), |path| unsafe {
            current(input, ty, &find(&self.nest.symbols.paths, self.captures, path))
        })
    }

    #[inline]
    pub fn locate(self) -> Places<'a> {
        // SAFETY: the paths start from these live captures.
        Places { nest: self.nest, ends: unsafe { locate(&self.nest.symbols.paths, self.captures) } }
    }
}

impl Places<'_> {
    #[inline]
    pub fn input(&self, input: Input, ty: Scalar) -> Constant {
        // SAFETY: the input is the nest's, and this is the live end of its path.
        let read = |path| unsafe { current(input, ty, &self.ends[path]) };
        input.path().map_or(Constant::zero(ty), read)
    }

    /// The nest's buffers, which regions then hold.
    pub fn operands(&self) -> Operands {
        let paths = &self.nest.symbols.paths;
        // SAFETY: the buffers, the paths and their ends are one nest's, which was live for this.
        Operands::new(self.nest, |buffer| unsafe { owner::operand(buffer, paths, &self.ends) })
    }
}

impl<'a> Deref for Places<'a> {
    type Target = Table<PathId, Place<'a>>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.ends
    }
}
