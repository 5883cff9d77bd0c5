//! The guards of data regions, and of the parameters through which regions reach.
//!
//! A guard borrows nothing, since that would reject valid host code. It knows an array's address
//! from the launch that uses it until host code next names it, and the macro puts a call of
//! [`Guard::settle`] or one of its finer forms before each such use.

mod call;
mod callee;
mod idle;
pub(crate) mod kind;
mod swap;

pub use crate::holding::{Holding, Name};
pub use crate::place::lent::{Argument, Call, CallSite, Passing};
pub use call::{end_call, pause_call, resume_call};
pub use callee::{Function, Offloaded, Parameter, Plain, Witness, accept};
pub use idle::Idle;
pub use kind::Kind;
pub use swap::{Swapped, swap};

use crate::holding::Span;
use std::marker::PhantomData;

/// What host code tells of its uses of a variable. It is `None` for a parameter that no caller
/// holds, and a value of its own so that the optimiser can take that test out of loops.
#[derive(Clone, Copy)]
pub struct Guard<'a>(pub Option<&'a Holding>);

impl Guard<'_> {
    /// Comes before host code uses the place, a part of it, or what contains it.
    #[inline]
    #[track_caller]
    pub fn settle(self, fields: &[&'static str]) {
        if let Some(holding) = self.0 {
            holding.settle(fields);
        }
    }

    /// Comes before `len()` and its like, which read no element of an array at that place.
    #[inline]
    #[track_caller]
    pub fn settle_len(self, fields: &[&'static str]) {
        if let Some(holding) = self.0.filter(|holding| !holding.is_at_rest()) {
            holding.settle_len(fields);
        }
    }

    /// Comes before host code reads or writes `place[index]`, and returns the index.
    #[inline]
    #[track_caller]
    pub fn touch<I>(self, fields: &[&'static str], index: I) -> I {
        #[cold]
        #[track_caller]
        fn reach<I>(holding: &Holding, fields: &[&'static str], index: I) -> I {
            holding.reach(fields, &|len| Span::of(&index, len));
            index
        }
        match self.0 {
            Some(holding) if !holding.is_at_rest() => reach(holding, fields, index),
            _ => index,
        }
    }

    /// The place is not copied back when the region ends. If the place is a reference, `referent`
    /// is where it points now, and it is copied back if it then points elsewhere.
    pub fn scratch(self, fields: &'static [&'static str], referent: Option<*const u8>) {
        if let Some(holding) = self.0 {
            holding.own.scratch(fields, referent.map(<*const u8>::addr));
        }
    }
}

/// Holds the arrays under one variable, and copies them back on every way out of the region.
///
/// `Root` is the variable's type. Since this has a destructor, whatever the variable borrows stays
/// borrowed to the end of the region, and cannot be freed under another name.
pub struct Resident<'a, Root: ?Sized> {
    holding: &'a Holding,
    root: PhantomData<Root>,
}

impl<'a, Root: ?Sized> Resident<'a, Root> {
    /// The pointer only gives the type.
    #[inline]
    pub fn new(holding: &'a Holding, _: *const Root) -> Self {
        holding.is_open.set(true);
        Resident { holding, root: PhantomData }
    }
}

impl<Root: ?Sized> Drop for Resident<'_, Root> {
    #[inline]
    fn drop(&mut self) {
        self.holding.is_open.set(false);
        self.holding.own.close();
    }
}
