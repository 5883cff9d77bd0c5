//! Lets device copies follow their arrays through a swap.

use super::{Entry, Holding, Name};
use crate::time_block::TimeBlock;
use std::any::type_name_of_val;

/// Comes just before `callee` is called on the objects `x` and `y`, which lie at `left` and
/// `right`. If it is `mem::swap`, nothing moves.
///
/// # Safety
/// The pointers must be those that the callee gets, and the call must follow at once.
#[track_caller]
pub unsafe fn swap<F, T, U>(
    callee: &F,
    x: *const T,
    y: *const U,
    left: Name,
    right: Name,
    time_block: Option<&TimeBlock>,
) {
    let genuine = typeid::of::<T>() == typeid::of::<U>() && is_mem_swap(type_name_of_val(callee));
    let sides = [(left, x.cast::<u8>()), (right, y.cast::<u8>())];
    // SAFETY: by this function's contract.
    unsafe { exchange(genuine, sides, size_of::<T>(), time_block) }
}

fn is_mem_swap(callee: &str) -> bool {
    callee.strip_prefix("core::mem::swap").is_some_and(|rest| rest.starts_with('<'))
}

/// # Safety
/// If `genuine`, the `size` bytes at the two addresses must be exchanged next.
#[track_caller]
unsafe fn exchange(
    genuine: bool,
    [(left, x), (right, y)]: [(Name, *const u8); 2],
    size: usize,
    time_block: Option<&TimeBlock>,
) {
    // Recorded steps may stay so while arrays only change their names.
    let flush = || time_block.map_or((), TimeBlock::flush);
    let (true, Some(ours), Some(theirs)) = (genuine, left.holding, right.holding) else {
        flush();
        left.settle();
        return right.settle();
    };
    let sides = [
        Side { holding: ours, fields: left.fields, object: x, size },
        Side { holding: theirs, fields: right.fields, object: y, size },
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
            // SAFETY: by this function's contract.
            unsafe { sides[at].hand_over(entry, &sides[1 - at]) };
        }
    }
}

struct Side<'a> {
    holding: &'a Holding,
    fields: &'static [&'static str],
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
