//! The guards of data regions.
//!
//! A guard borrows nothing, since that would reject valid host code. It knows an array's address
//! from the launch that uses it until host code next names it, and the macro puts a call of
//! [`Holding::settle`] or one of its finer forms before each such use.

mod holding;
mod swap;

pub use holding::Holding;
pub(crate) use holding::{Entry, Indexing};
pub use swap::swap;

use std::marker::PhantomData;
use std::ops::Deref;

/// A place under a variable.
#[derive(Clone, Copy)]
pub struct Name<'a> {
    /// `None` if no region holds the variable.
    pub holding: Option<&'a Holding>,
    /// The fields that lead from the variable to the place. Pointers on the way are skipped.
    pub fields: &'static [&'static str],
}

impl Name<'_> {
    /// Gives the place back to the host.
    #[inline]
    #[track_caller]
    pub(crate) fn settle(self) {
        if let Some(holding) = self.holding {
            holding.settle(self.fields);
        }
    }
}

/// Holds the arrays under one variable, and copies them back on every way out of the region.
///
/// `Root` is the variable's type. Since the guard has a destructor, whatever the variable borrows
/// stays borrowed to the end of the region, and cannot be freed under another name.
pub struct Resident<Root: ?Sized> {
    holding: Holding,
    root: PhantomData<Root>,
}

impl<Root: ?Sized> Resident<Root> {
    /// The pointer only gives the type.
    #[inline]
    pub fn new(_: *const Root) -> Self {
        Resident { holding: Holding::default(), root: PhantomData }
    }
}

impl<Root: ?Sized> Deref for Resident<Root> {
    type Target = Holding;

    #[inline]
    fn deref(&self) -> &Holding {
        &self.holding
    }
}

impl<Root: ?Sized> Drop for Resident<Root> {
    #[inline]
    fn drop(&mut self) {
        self.holding.close();
    }
}
