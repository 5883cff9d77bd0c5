//! The arrays that a region holds under one variable.

use crate::array::span::Span;
use crate::memory::{Access, Host, Storage};
use std::cell::RefCell;
use std::sync::Arc;

/// The arrays that a region holds under one variable.
#[derive(Default)]
pub struct Holding {
    entries: RefCell<Vec<Entry>>,
    scratch: RefCell<Vec<Scratch>>,
}

/// One array. Its host memory stays where it is, and unused, until the entry is removed.
pub(crate) struct Entry {
    pub fields: Vec<String>,
    /// The address of each place on the way from the capture to the array.
    pub route: Vec<usize>,
    pub indexing: Indexing,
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
}

impl Holding {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.entries.borrow().is_empty()
    }

    /// Comes before host code uses the place, a part of it, or what contains it.
    #[inline]
    #[track_caller]
    pub fn settle(&self, fields: &[&str]) {
        if !self.is_empty() {
            self.release(|entry| entry.meets(fields));
        }
    }

    /// Comes before `len()` and its like, which read no element of an array at that place.
    #[inline]
    #[track_caller]
    pub fn settle_len(&self, fields: &[&str]) {
        if !self.is_empty() {
            let spared = |entry: &Entry| entry.is(fields) && entry.indexing != Indexing::Unknown;
            self.release(|entry| entry.meets(fields) && !spared(entry));
        }
    }

    /// Comes before host code reads or writes `place[index]`, and returns the index.
    #[inline]
    #[track_caller]
    pub fn touch<I>(&self, fields: &[&str], index: I) -> I {
        if !self.is_empty() {
            self.reach(fields, &|len| Span::of(&index, len));
        }
        index
    }

    #[track_caller]
    fn reach(&self, fields: &[&str], span: &dyn Fn(usize) -> Option<Span>) {
        let mut stays = None;
        for entry in self.entries.borrow().iter().filter(|entry| entry.is(fields)) {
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

    /// The place is not copied back when this guard is dropped. If the place is a reference,
    /// `referent` is where it points now, and it is copied back if it then points elsewhere.
    pub fn scratch(&self, fields: &'static [&'static str], referent: Option<*const u8>) {
        let referent = referent.map(<*const u8>::addr);
        self.scratch.borrow_mut().push(Scratch { fields, referent });
    }

    /// The storage that has all of `host`, if there is one.
    pub(crate) fn find(&self, host: &Host) -> Option<Arc<Storage>> {
        let entries = self.entries.borrow();
        entries.iter().find(|entry| entry.storage.has(host)).map(|entry| entry.storage.clone())
    }

    /// Every storage that it holds.
    pub(crate) fn each(&self, visit: impl FnMut(&Storage)) {
        self.entries.borrow().iter().map(|entry| &*entry.storage).for_each(visit);
    }

    pub(super) fn any(&self, chosen: impl FnMut(&Entry) -> bool) -> bool {
        self.entries.borrow().iter().any(chosen)
    }

    pub(crate) fn hold(&self, entry: Entry) {
        self.entries.borrow_mut().push(entry);
    }

    pub(crate) fn take(&self, mut chosen: impl FnMut(&Entry) -> bool) -> Vec<Entry> {
        self.entries.borrow_mut().extract_if(.., |entry| chosen(entry)).collect()
    }

    /// Copies the chosen entries back, and forgets them.
    #[track_caller]
    pub(crate) fn release(&self, chosen: impl FnMut(&Entry) -> bool) {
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

    pub(super) fn close(&self) {
        if self.is_empty() {
            return;
        }
        for Scratch { fields, referent } in self.scratch.take() {
            let unmoved = |entry: &Entry| referent.is_none_or(|at| entry.route.contains(&at));
            for entry in self.take(|entry| entry.is_under(fields) && unmoved(entry)) {
                entry.storage.abandon();
            }
        }
        self.release(|_| true);
    }
}
