//! Scalars that the host has yet to learn: the results of reductions, and arithmetic on those.
//!
//! The user's variable holds a stale number meanwhile. The macro puts [`Tracked::settle`] before each
//! use of it, but for a loop that takes it and for plain float arithmetic, which gives another such
//! variable. That arithmetic still runs, on the stale numbers, where it can have no effect.

mod captured;
mod formula;
mod steps;

pub(crate) use captured::Scalars;
pub(crate) use formula::Totals;
pub use steps::{Step, formula};

use crate::describe::slot::{Slot, number};
use formula::Formula;
use offload_compiler::scalar::{Constant, Scalar};
use std::cell::RefCell;
use std::rc::Rc;

/// What a variable's value is, while the variable does not hold it.
#[derive(Default)]
pub struct Later(RefCell<Option<Rc<Formula>>>);

/// A variable that has a [`Later`].
pub struct Tracked<'a, T> {
    later: &'a Later,
    place: *mut T,
}

impl Later {
    /// Returns `value`, which the variable gets next. It is stale if there is a formula.
    #[inline(always)]
    pub fn define<T>(&self, formula: Option<Rc<Formula>>, value: T) -> T {
        self.0.replace(formula);
        value
    }

    #[inline(always)]
    pub fn is_pending(&self) -> bool {
        self.0.borrow().is_some()
    }

    fn formula(&self) -> Option<Rc<Formula>> {
        self.0.borrow().clone()
    }

    #[cold]
    #[track_caller]
    fn take(&self) -> u64 {
        self.0.take().expect("it is pending").value().bits()
    }
}

impl<'a, T> Tracked<'a, T> {
    /// # Safety
    /// `place` must be a mutable variable that outlives the uses of this. While `later` is pending
    /// nothing may refer to the variable, and the formula must be of its type.
    #[inline(always)]
    pub unsafe fn new(later: &'a Later, place: *mut T) -> Self {
        Tracked { later, place }
    }

    /// Comes before host code uses the variable. It is all inlined, so that the variable's address
    /// stays unknown to other code.
    #[inline(always)]
    #[track_caller]
    pub fn settle(&self) {
        if number::<T>(Slot::NEW).is_some() && self.later.is_pending() {
            let bytes = self.later.take().to_le_bytes();
            // SAFETY: by the contract of `new`. No number is longer than a word.
            unsafe {
                self.place.cast::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), size_of::<T>())
            };
        }
    }
}

/// # Safety
/// A number of this type must lie at `place`, which need not be aligned.
#[inline(always)]
unsafe fn read(place: *const u8, ty: Scalar) -> Constant {
    let mut bytes = [0; 8];
    // SAFETY: a number of this type lies there, and none is longer than `bytes`.
    unsafe { place.copy_to_nonoverlapping(bytes.as_mut_ptr(), ty.size()) };
    Constant::from_bits(ty, u64::from_le_bytes(bytes))
}
