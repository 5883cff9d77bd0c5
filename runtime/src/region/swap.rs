//! Lets device copies follow their arrays through a swap.

use crate::backlog::Backlog;
use crate::holding::Fields;
use crate::holding::{Entries, Entry, Name};
use std::any::type_name_of_val;

/// One side of a swap.
#[derive(Clone, Copy)]
pub struct Swapped<'a> {
    pub name: Name<'a>,
    /// It is the variable itself, and not a field of it or what it points to.
    pub is_variable: bool,
}

/// Comes just before `callee` is called on the objects `x` and `y`, which lie at `left` and
/// `right`. If it is `mem::swap`, nothing moves.
///
/// # Safety
/// The pointers must be those that the callee gets, and the call must follow at once.
#[inline]
#[track_caller]
pub unsafe fn swap<F, T, U>(
    callee: &F,
    x: *const T,
    y: *const U,
    left: Swapped,
    right: Swapped,
    steps: Option<&Backlog>,
) {
    if left.name.holding.is_none() && right.name.holding.is_none() && steps.is_none() {
        return;
    }
    let genuine = typeid::of::<T>() == typeid::of::<U>() && is_mem_swap(type_name_of_val(callee));
    let sides = [(left, x.cast::<u8>()), (right, y.cast::<u8>())];
    // SAFETY: a genuine `mem::swap` exchanges just these bytes, and follows at once.
    unsafe { exchange(genuine, sides, size_of::<T>(), steps) }
}

fn is_mem_swap(callee: &str) -> bool {
    callee.strip_prefix("core::mem::swap").is_some_and(|rest| rest.starts_with('<'))
}

/// # Safety
/// If `genuine`, the `size` bytes at the two addresses must be exchanged next.
#[track_caller]
unsafe fn exchange(
    genuine: bool,
    [(left, x), (right, y)]: [(Swapped, *const u8); 2],
    size: usize,
    steps: Option<&Backlog>,
) {
    // Recorded steps may stay so while arrays only change their names.
    let flush = || steps.map_or((), Backlog::flush);
    if genuine && exchange_loans(left, right) {
        return;
    }
    let (true, Some((ours, our_fields)), Some((theirs, their_fields))) =
        (genuine, left.keeper(), right.keeper())
    else {
        flush();
        left.name.settle();
        return right.name.settle();
    };
    let sides = [
        Side { holding: ours, fields: &our_fields, object: x, size },
        Side { holding: theirs, fields: &their_fields, object: y, size },
    ];
    for side in &sides {
        // Plain data that contains the object is about to change in part.
        let contains = |entry: &Entry| entry.meets(side.fields) && !entry.is_under(side.fields);
        let inside = |entry: &Entry| side.offset(entry.storage.address().addr()).is_some();
        if side.holding.any(|entry| contains(entry) || inside(entry)) {
            flush();
            side.holding.release(contains);
        }
    }
    let leaving = sides.each_ref().map(|side| side.holding.take(|e| e.is_under(side.fields)));
    for (at, entries) in leaving.into_iter().enumerate() {
        for entry in entries {
            // SAFETY: the two objects are exchanged next, so this one's bytes move to the other.
            unsafe { sides[at].hand_over(entry, &sides[1 - at]) };
        }
    }
}

/// Two parameters that change places take along what their callers have lent.
fn exchange_loans(left: Swapped, right: Swapped) -> bool {
    let [Some(ours), Some(theirs)] =
        [left, right].map(|it| it.name.holding.filter(|_| it.is_lent_variable()))
    else {
        return false;
    };
    ours.loan.swap(&theirs.loan);
    true
}

impl<'a> Swapped<'a> {
    fn is_lent_variable(self) -> bool {
        self.is_variable && self.name.holding.is_some_and(|it| it.loan.borrow().is_some())
    }

    /// A caller knows its arrays by names that a swap of this function's variables leaves alone.
    fn keeper(self) -> Option<(&'a Entries, Fields)> {
        self.name.holding.filter(|_| !self.is_lent_variable())?.keeper(self.name.fields)
    }
}

struct Side<'a> {
    holding: &'a Entries,
    fields: &'a [&'static str],
    object: *const u8,
    size: usize,
}

impl Side<'_> {
    /// Where in the object an address lies.
    fn offset(&self, address: usize) -> Option<usize> {
        address.checked_sub(self.object.addr()).filter(|&offset| offset < self.size)
    }

    /// # Safety
    /// The bytes of this side's object must move to the other's next.
    unsafe fn hand_over(&self, mut entry: Entry, to: &Side) {
        let moved = |address| self.offset(address).map(|offset| to.object.wrapping_add(offset));
        if self.fields != to.fields {
            entry.fields.splice(..self.fields.len(), to.fields.iter().map(|&field| field.into()));
        }
        for address in &mut entry.route {
            *address = moved(*address).map_or(*address, <*const u8>::addr);
        }
        if let Some(address) = moved(entry.storage.address().addr()) {
            // SAFETY: the elements lie inside the object, and move with it.
            unsafe { entry.storage.relocate(address.cast_mut()) };
        }
        to.holding.hold(entry);
    }
}
