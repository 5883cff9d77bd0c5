//! Compares a device's faults with the plain loop's panics.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::{modes, on_host};

/// What a panic said, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Panic {
    pub message: String,
    pub file: String,
    pub line: u32,
}

thread_local! {
    static EXPECTING: Cell<bool> = const { Cell::new(false) };
    static LAST: RefCell<Option<Panic>> = const { RefCell::new(None) };
}

/// Runs `work`, which must panic, and prints nothing of that.
#[track_caller]
pub fn panic_of<R>(work: impl FnOnce() -> R) -> Panic {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            let Some(location) = info.location().filter(|_| EXPECTING.get()) else {
                return usual(info);
            };
            let (payload, file) = (info.payload(), location.file().to_owned());
            let text = payload.downcast_ref::<&str>().map(|text| text.to_string());
            let message = text.or(payload.downcast_ref().cloned()).unwrap_or_default();
            LAST.set(Some(Panic { message, file, line: location.line() }));
        }));
    });
    let outer = EXPECTING.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    EXPECTING.set(outer);
    assert!(outcome.is_err(), "there was no panic");
    LAST.take().expect("the panic began on this thread")
}

/// Requires `work` to panic alike with the plain loops and in every mode. No kernel need run,
/// since the host foresees some faults.
#[track_caller]
pub fn same_panic<R>(work: impl Fn() -> R) -> Panic {
    let expected = on_host(|| panic_of(&work));
    for mode in modes() {
        assert_eq!(mode.settings().scope(|| panic_of(&work)), expected, "in the mode {mode:?}");
    }
    expected
}
