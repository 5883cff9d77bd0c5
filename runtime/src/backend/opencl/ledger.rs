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
    /// For each queue, the oldest first.
    pages: Mutex<Vec<VecDeque<Entry>>>,
    failure: OnceLock<Error>,
}

/// The place of one queue in its ledger.
#[derive(Clone, Copy, Debug)]
pub(super) struct Page(usize);

#[derive(Debug)]
struct Entry {
    call: &'static str,
    event: Event,
}

impl Ledger {
    fn pages(&self) -> MutexGuard<'_, Vec<VecDeque<Entry>>> {
        self.pages.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn new_page(&self) -> Page {
        let mut pages = self.pages();
        pages.push(VecDeque::new());
        Page(pages.len() - 1)
    }

    pub fn enter(&self, page: Page, call: &'static str, event: Event) {
        self.pages()[page.0].push_back(Entry { call, event });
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
            while let Some(Entry { call, event }) = page.front()
                && let Some(ending) = event.ending()
            {
                if let Err(status) = ending {
                    self.failure.get_or_init(|| Error::of_command(call, status));
                }
                page.pop_front();
            }
        }
        self.verdict()
    }
}
