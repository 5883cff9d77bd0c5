//! What the expansion of a chain, or of a loop that pushes or leaves, does around its launch.

mod lazy;
mod parallel;
mod sink;
mod source;
mod total;

pub use lazy::{item_at, lazy_map, lazy_zip, resumed};
pub use parallel::*;
pub use sink::{Sink, append, contents, fillable, gathering, grows};
pub use source::{AnySource, Source};
pub use total::{Seed, no_factors, no_terms, reducible, witness_total};

use crate::describe::slot::Slot;
use crate::report::{Location, explain};
use crate::settings;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Gives the plain chain, the device's result and the shadow one type.
#[inline(always)]
pub fn tie<T>(_: Slot<T>, value: T) -> T {
    value
}

/// What `?` may leave an offloaded loop with.
#[diagnostic::on_unimplemented(
    message = "in an offloaded loop, `?` takes an `Option` or a `Result`, and this is a `{Self}`",
    note = "test with `if`, and `return` the value, which may be any Rust"
)]
pub trait Optional {}

#[diagnostic::do_not_recommend]
impl<T> Optional for Option<T> {}
#[diagnostic::do_not_recommend]
impl<T, E> Optional for Result<T, E> {}

/// In a shadow: confirms the operand of a `?`.
pub fn optional<T: Optional>(_: Slot<T>) {}

/// Lists, once, the chains of a function that stay on the host for want of a mark.
#[inline]
pub fn unmarked_chains(listed: &AtomicBool, file: &'static str, lines: &[u32]) {
    if !listed.load(Relaxed) && settings::current().explain && !listed.swap(true, Relaxed) {
        lines.iter().for_each(|&line| explain::unmarked_chain(Location { file, line }));
    }
}
