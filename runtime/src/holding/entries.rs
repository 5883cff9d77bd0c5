//! The arrays that a region keeps under one variable.

use super::Span;
use super::pending;
use crate::memory::{Access, Host, Storage};
use std::cell::RefCell;
use std::sync::Arc;

#[derive(Default)]
pub(crate) struct Entries {
    all: RefCell<Vec<Entry>>,
    scratch: RefCell<Vec<Scratch>>,
}

/// One array. Its host memory stays where it is, and unused, until the entry is removed.
pub(crate) struct Entry {
    pub fields: Vec<String>,
    /// The address of each place on the way from the capture to the array.
    pub route: Vec<usize>,
    pub indexing: Indexing,
    /// It is a struct or a fixed array. Code that has a reference to one may read it at any time.
    pub is_sized: bool,
    pub storage: Arc<Storage>,
}

/// What `[..]` and `len()` mean on the place of an entry.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Indexing {
    /// They are those of a slice of this many elements.
    Slice(usize),
    /// `len()` reads no element, and an index may reach any.
    Other,
    /// They are the user's own.
    Unknown,
}

/// The operand of a `create` clause.
struct Scratch {
    fields: &'static [&'static str],
    referent: Option<usize>,
}

impl Entry {
    /// Whether it is the place, lies inside it, or contains it.
    pub fn meets(&self, fields: &[impl AsRef<str>]) -> bool {
        self.fields.iter().zip(fields).all(|(ours, theirs)| ours == theirs.as_ref())
    }

    /// Whether it is the place, or lies inside it.
    pub fn is_under(&self, fields: &[&str]) -> bool {
        self.fields.len() >= fields.len() && self.meets(fields)
    }

    fn is(&self, fields: &[&str]) -> bool {
        self.fields.len() == fields.len() && self.meets(fields)
    }

    pub fn overlaps(&self, host: &Host) -> bool {
        !self.storage.part_at(&host.addresses()).is_empty()
    }
}

impl Entries {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.all.borrow().is_empty()
    }

    /// Gives the host the place, each part of it, and what contains it.
    #[track_caller]
    pub fn settle(&self, fields: &[&str]) {
        self.release(|entry| entry.meets(fields));
    }

    /// The same, but for an array at that very place whose `len()` reads no element.
    #[track_caller]
    pub fn settle_len(&self, fields: &[&str]) {
        let spared = |entry: &Entry| entry.is(fields) && entry.indexing != Indexing::Unknown;
        self.release(|entry| entry.meets(fields) && !spared(entry));
    }

    /// Gives the host what an index selects at the place.
    #[track_caller]
    pub fn reach(&self, fields: &[&str], span: &dyn Fn(usize) -> Option<Span>) {
        let mut stays = None;
        for entry in self.all.borrow().iter().filter(|entry| entry.is(fields)) {
            if let Indexing::Slice(len) = entry.indexing
                && let Some(span) = span(len)
            {
                let (range, size) = (span.range(), entry.storage.bytes() / len.max(1));
                entry.storage.index(range.start * size..range.end * size, Access::Write);
                // Once the host has it all, later uses need not come here.
                stays = entry.storage.is_on_a_device().then_some(Arc::as_ptr(&entry.storage));
            }
        }
        self.release(|entry| entry.meets(fields) && stays != Some(Arc::as_ptr(&entry.storage)));
    }

    pub fn scratch(&self, fields: &'static [&'static str], referent: Option<usize>) {
        self.scratch.borrow_mut().push(Scratch { fields, referent });
    }

    /// The storage that has all of `host`, if there is one.
    pub fn find(&self, host: &Host) -> Option<Arc<Storage>> {
        let all = self.all.borrow();
        all.iter().find(|entry| entry.storage.has(host)).map(|entry| entry.storage.clone())
    }

    /// Every storage that meets the place.
    pub fn each(&self, fields: &[&str], visit: impl FnMut(&Storage)) {
        let all = self.all.borrow();
        all.iter().filter(|it| it.meets(fields)).map(|entry| &*entry.storage).for_each(visit);
    }

    pub fn any(&self, chosen: impl FnMut(&Entry) -> bool) -> bool {
        self.all.borrow().iter().any(chosen)
    }

    pub fn hold(&self, entry: Entry) {
        self.all.borrow_mut().push(entry);
    }

    pub fn take(&self, mut chosen: impl FnMut(&Entry) -> bool) -> Vec<Entry> {
        self.all.borrow_mut().extract_if(.., |entry| chosen(entry)).collect()
    }

    /// Copies the chosen entries back, and forgets them.
    #[track_caller]
    pub fn release(&self, mut chosen: impl FnMut(&Entry) -> bool) {
        if self.any(&mut chosen) {
            pending::flush();
        }
        // Every one lets go of its host memory before a failure of any is reported.
        let mut result = Ok(());
        for entry in self.take(chosen) {
            result = result.and(entry.storage.give_back());
        }
        if let Err(error) = result
            && !std::thread::panicking()
        {
            error.spoilt();
        }
    }

    pub fn close(&self) {
        for Scratch { fields, referent } in self.scratch.take() {
            let unmoved = |entry: &Entry| referent.is_none_or(|at| entry.route.contains(&at));
            for entry in self.take(|entry| entry.is_under(fields) && unmoved(entry)) {
                entry.storage.abandon();
            }
        }
        self.release(|_| true);
    }
}
