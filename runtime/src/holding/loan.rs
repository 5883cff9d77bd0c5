//! What a parameter has of a caller's arrays, for the length of one call.

use super::Span;
use super::{Entries, Entry, Indexing};
use crate::memory::{Access, Host, Storage};
use smallvec::SmallVec;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;

pub(crate) type Fields = SmallVec<[&'static str; 4]>;

#[derive(Clone)]
pub(crate) enum Loan {
    /// The parameter leads to the caller's place, so its fields go by the caller's names.
    Place(Lender),
    /// It is a window on the array at the caller's place.
    Part(Lender, Window, Window),
    /// It is a window on an `Array`, which the host may use in this way.
    Array(Arc<Storage>, Access, Window),
}

/// A place in a region that is running further up the stack.
#[derive(Clone)]
pub(crate) struct Lender {
    entries: NonNull<Entries>,
    fields: Fields,
}

/// The elements of a slice or of a grid.
#[derive(Clone)]
pub(crate) struct Window {
    pub host: Host,
    pub indexing: Indexing,
}

impl Lender {
    /// # Safety
    /// `entries` must stay in place for as long as this, a clone or what they give is used.
    pub unsafe fn new((entries, fields): (&Entries, Fields)) -> Lender {
        Lender { entries: entries.into(), fields }
    }

    fn entries<'a>(&self) -> &'a Entries {
        // SAFETY: by the contract of `new`.
        unsafe { self.entries.as_ref() }
    }

    pub fn extended<'a>(&self, more: &[&'static str]) -> (&'a Entries, Fields) {
        (self.entries(), self.fields.iter().chain(more).copied().collect())
    }
}

impl Window {
    /// The addresses that an index selects, if it is a slice's and in bounds.
    fn select(&self, span: &dyn Fn(usize) -> Option<Span>) -> Option<Range<usize>> {
        let Indexing::Slice(len) = self.indexing else { return None };
        let (range, size) = (span(len)?.range(), self.host.bytes() / len.max(1));
        let start = self.host.address().addr();
        Some(start + range.start * size..start + range.end * size)
    }
}

impl Loan {
    #[track_caller]
    pub fn settle(&self, fields: &[&'static str]) {
        match self {
            Loan::Place(lender) => {
                let (entries, fields) = lender.extended(fields);
                entries.settle(&fields);
            }
            Loan::Part(lender, ..) => lender.entries().settle(&lender.fields),
            Loan::Array(storage, access, _) if storage.allows(*access) => {}
            Loan::Array(storage, access, window) => {
                storage.lend(storage.part_at(&window.host.addresses()), *access)
            }
        }
    }

    #[inline]
    pub fn is_at_rest(&self) -> bool {
        match self {
            Loan::Place(lender) | Loan::Part(lender, ..) => lender.entries().is_empty(),
            Loan::Array(storage, access, _) => storage.allows(*access),
        }
    }

    #[track_caller]
    pub fn reach(&self, fields: &[&'static str], span: &dyn Fn(usize) -> Option<Span>) {
        let (storage, access, window) = match self {
            Loan::Place(lender) => {
                let (entries, fields) = lender.extended(fields);
                return entries.reach(&fields, span);
            }
            Loan::Part(lender, _, window) => {
                (lender.entries().find(&window.host), Access::Write, window)
            }
            Loan::Array(storage, access, window) => (Some(storage.clone()), *access, window),
        };
        let stays = storage.zip(window.select(span)).is_some_and(|(storage, addresses)| {
            storage.index(storage.part_at(&addresses), access);
            storage.is_on_a_device() || matches!(self, Loan::Array(..))
        });
        if !stays {
            self.settle(fields);
        }
    }

    /// The storage that has all of `host`. A part brings the whole array into its region, so that
    /// every other part finds it there.
    pub fn find(&self, host: &Host) -> Option<Arc<Storage>> {
        match self {
            Loan::Place(lender) => lender.entries().find(host),
            Loan::Part(lender, whole, _) => lender.entries().find(host).or_else(|| {
                self.settle(&[]);
                let storage =
                    whole.host.has(host).then(|| Storage::borrowed(whole.host.clone()))?;
                lender.entries().hold(Entry {
                    fields: lender.fields.iter().map(|&field| field.into()).collect(),
                    route: vec![whole.host.address().addr()],
                    indexing: whole.indexing,
                    is_sized: false,
                    storage: storage.clone(),
                });
                Some(storage)
            }),
            Loan::Array(storage, ..) => storage.has(host).then(|| storage.clone()),
        }
    }

    pub fn each(&self, fields: &[&'static str], mut visit: impl FnMut(&Storage)) {
        match self {
            Loan::Place(lender) => {
                let (entries, fields) = lender.extended(fields);
                entries.each(&fields, visit);
            }
            Loan::Part(lender, ..) => lender.entries().each(&lender.fields, visit),
            Loan::Array(storage, ..) => visit(storage),
        }
    }
}
