//! Who keeps the arrays under one variable: a region of this function, or a caller.

mod entries;
mod loan;
pub(crate) mod pending;
mod span;

pub(crate) use entries::{Entries, Entry, Indexing};
pub(crate) use loan::{Fields, Lender, Loan, Window};
pub(crate) use span::Span;

use crate::memory::{Host, Storage, or_panic};
use std::cell::{Cell, RefCell};
use std::sync::Arc;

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

/// The arrays under one variable.
#[derive(Default)]
pub struct Holding {
    pub(crate) own: Entries,
    /// A region of this function is running, so `own` may take arrays.
    pub(crate) is_open: Cell<bool>,
    /// While a caller keeps the arrays, `own` has none.
    pub(crate) loan: RefCell<Option<Loan>>,
    /// Host code may point the variable at other arrays, of which the caller knows nothing.
    pub(crate) rebinds: Cell<bool>,
}

impl Holding {
    /// The entries that know the place by a name, and that name.
    pub(crate) fn keeper(&self, fields: &[&'static str]) -> Option<(&Entries, Fields)> {
        match &*self.loan.borrow() {
            Some(Loan::Place(lender)) => Some(lender.extended(fields)),
            Some(_) => None,
            None => self.is_open.get().then(|| (&self.own, fields.into())),
        }
    }

    /// Comes before host code uses the place, a part of it, or what contains it.
    #[track_caller]
    pub(crate) fn settle(&self, fields: &[&'static str]) {
        let mut loan = self.loan.borrow_mut();
        match &*loan {
            None if self.own.is_empty() => {}
            None => self.own.settle(fields),
            Some(lent) if self.rebinds.get() && fields.is_empty() => {
                lent.settle(fields);
                *loan = None;
            }
            Some(lent) => lent.settle(fields),
        }
    }

    #[track_caller]
    pub(crate) fn settle_len(&self, fields: &[&'static str]) {
        if let Some((entries, fields)) = self.keeper(fields) {
            entries.settle_len(&fields);
        }
    }

    /// Comes before host code takes a shared reference to the place, which leaves copies valid.
    #[track_caller]
    pub(crate) fn show(&self, fields: &[&'static str]) {
        match self.keeper(fields) {
            Some((entries, fields)) => entries.each(&fields, |storage| or_panic(storage.show())),
            None => self.settle(fields),
        }
    }

    /// Whether host code has nothing to wait for, whatever it does to an element.
    #[inline]
    pub(crate) fn is_at_rest(&self) -> bool {
        self.loan.borrow().as_ref().map_or(self.own.is_empty(), Loan::is_at_rest)
    }

    /// Comes before host code reads or writes what an index selects.
    #[track_caller]
    pub(crate) fn reach(&self, fields: &[&'static str], span: &dyn Fn(usize) -> Option<Span>) {
        match &*self.loan.borrow() {
            Some(loan) => loan.reach(fields, span),
            None => self.own.reach(fields, span),
        }
    }

    /// The storage that has all of `host`, if there is one.
    pub(crate) fn find(&self, host: &Host) -> Option<Arc<Storage>> {
        self.loan.borrow().as_ref().map_or_else(|| self.own.find(host), |loan| loan.find(host))
    }

    /// Every storage that may have bytes of the place.
    pub(crate) fn each(&self, fields: &[&'static str], visit: impl FnMut(&Storage)) {
        match &*self.loan.borrow() {
            Some(loan) => loan.each(fields, visit),
            None => self.own.each(fields, visit),
        }
    }

    /// Gives the host the structs and fixed arrays at the place. The compiler may read those
    /// through a reference before any hook has run.
    #[track_caller]
    pub(crate) fn settle_sized(&self, fields: &[&'static str]) {
        if let Some((entries, fields)) = self.keeper(fields) {
            entries.release(|entry: &Entry| entry.is_sized && entry.meets(&fields));
        }
    }
}
