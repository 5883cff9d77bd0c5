//! Finds out whether commands failed. On most drivers only a command's event tells: `clFinish` and
//! later commands may succeed all the same.

use super::{Error, Event, Result};
use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

/// The commands of one context that are not yet known to have ended well.
///
/// One failure condemns them all, and every later one, since OpenCL then promises nothing of the
/// context.
#[derive(Debug, Default)]
pub(super) struct Ledger {
    /// One for each queue.
    pages: Mutex<Vec<Entries>>,
    failure: OnceLock<Error>,
}

/// The place of one queue in its ledger.
#[derive(Clone, Copy, Debug)]
pub(super) struct Page(usize);

#[derive(Debug, Default)]
struct Entries {
    /// The oldest comes first.
    open: VecDeque<Entry>,
    /// So many of the queue's first commands are known to have ended.
    closed: u64,
}

#[derive(Debug)]
struct Entry {
    call: &'static str,
    event: Event,
    /// So many of the queue's first commands have ended when this has.
    covers: u64,
}

/// How to learn that some of a queue's first commands have ended.
pub(super) enum Sign {
    Seen,
    Event(Event),
    /// No event follows them.
    None,
}

impl Ledger {
    fn pages(&self) -> MutexGuard<'_, Vec<Entries>> {
        self.pages.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn new_page(&self) -> Page {
        let mut pages = self.pages();
        pages.push(Entries::default());
        Page(pages.len() - 1)
    }

    /// `count` counts the command, and gives those that it covers. No audit comes between that and
    /// its entry.
    pub fn enter(&self, page: Page, call: &'static str, event: Event, count: impl FnOnce() -> u64) {
        let entries = &mut self.pages()[page.0];
        entries.open.push_back(Entry { call, event, covers: count() });
    }

    /// The earliest sign that the page's first so many `commands` have ended.
    pub fn sign(&self, page: Page, commands: u64) -> Sign {
        let Entries { open, closed } = &self.pages()[page.0];
        if *closed >= commands {
            return Sign::Seen;
        }
        let first = open.iter().find(|entry| entry.covers >= commands);
        first.map_or(Sign::None, |entry| Sign::Event(entry.event.clone()))
    }

    /// The failure that is already known, if there is one.
    #[inline]
    pub fn verdict(&self) -> Result<()> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    /// Looks at every command that has ended. It must follow each wait, and covers all queues,
    /// since what was waited for may have used the work of another.
    pub fn audit(&self) -> Result<()> {
        for page in self.pages().iter_mut() {
            while let Some(Entry { call, event, covers }) = page.open.front()
                && let Some(ending) = event.ending()
            {
                if let Err(status) = ending {
                    self.failure.get_or_init(|| Error::of_command(call, status));
                }
                page.closed = page.closed.max(*covers);
                page.open.pop_front();
            }
            // A command that blocks may fail without having waited for those before it.
            if let Some(Entry { call, event, .. }) = page.open.back()
                && let Some(Err(status)) = event.ending()
            {
                self.failure.get_or_init(|| Error::of_command(call, status));
            }
        }
        self.verdict()
    }
}
