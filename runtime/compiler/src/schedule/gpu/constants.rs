//! Finds the small arrays that suit constant memory: all items read the same element at a time.

use crate::ir::*;
use crate::schedule::Placement;
use crate::schedule::structure::{Draft, Space};
use std::collections::BTreeMap;

pub fn choose(draft: &Draft, spaces: &[Space]) -> Vec<BufferId> {
    let (Draft { request, symbols, .. }, mut suits) = (draft, BTreeMap::new());
    for space in spaces {
        let forms = draft.forms(space);
        walk(&space.body, &mut |stmt| {
            let Some(address) = stmt.address() else { return };
            let everywhere =
                space.axes.iter().all(|axis| !forms.depends(address.index, axis.counter));
            *suits.entry(address.buffer).or_insert(true) &=
                matches!(stmt.kind, StmtKind::Let(..)) && everywhere;
        });
    }
    // The nest's own tables may take half of the memory, and each counts as an argument.
    let buffers = symbols.buffers.values();
    let tables = buffers.filter(|buffer| matches!(buffer.storage, Storage::Table(_))).count();
    let arguments = (request.target.constant_arguments as usize).saturating_sub(tables);
    let room = request.target.constant_bytes / 2 / Placement::SMALL;
    let small = |&(buffer, suits): &(BufferId, bool)| {
        suits && symbols.buffers[buffer].is_captured() && request.placement(buffer).small
    };
    let chosen = suits.into_iter().filter(small).map(|(buffer, _)| buffer);
    chosen.take(arguments.min(room as usize)).collect()
}
