//! Finds out whether commands failed. Only a command's event tells: `clFinish` and later commands
//! may succeed all the same.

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
    /// How many came before those.
    closed: u64,
}

#[derive(Debug)]
struct Entry {
    call: &'static str,
    event: Event,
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

    /// Gives the number of commands that the page has had.
    pub fn enter(&self, page: Page, call: &'static str, event: Event) -> u64 {
        let entries = &mut self.pages()[page.0];
        entries.open.push_back(Entry { call, event });
        entries.closed + entries.open.len() as u64
    }

    /// The last of the page's first so many `commands` that has not ended.
    pub fn last_running(&self, page: Page, commands: u64) -> Option<Event> {
        let Entries { open, closed } = &self.pages()[page.0];
        let mut entries = open.iter().take(commands.saturating_sub(*closed) as usize);
        entries.rfind(|entry| !entry.event.has_ended()).map(|entry| entry.event.clone())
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
            while let Some(Entry { call, event }) = page.open.front()
                && let Some(ending) = event.ending()
            {
                if let Err(status) = ending {
                    self.failure.get_or_init(|| Error::of_command(call, status));
                }
                page.open.pop_front();
                page.closed += 1;
            }
            // A command that blocks may fail without having waited for those before it.
            if let Some(Entry { call, event }) = page.open.back()
                && let Some(Err(status)) = event.ending()
            {
                self.failure.get_or_init(|| Error::of_command(call, status));
            }
        }
        self.verdict()
    }
}
