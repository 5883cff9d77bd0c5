//! Finds the owner of what lies at a place: an `Array`, a region, or nobody.

use super::Place;
use crate::holding::{Entry, Holding, Indexing};
use crate::memory::{Access, Host, Storage, or_panic};
use offload_compiler::Table;
use offload_compiler::ir::{self, Path, PathId, Step};
use offload_compiler::types::Type;
use std::ops::Range;
use std::sync::Arc;

/// The host memory of a buffer that is an array, and its storage.
///
/// # Safety
/// `places` must be the live ends of `paths`, which must be those of the buffer's nest. They must
/// stay as they are, unused by anything else, for as long as the result is used.
pub(super) unsafe fn operand(
    buffer: &ir::Buffer,
    paths: &Table<PathId, Path>,
    places: &Table<PathId, Place>,
) -> Option<(Host, Option<Arc<Storage>>)> {
    let (path, bytes, indexing) = match buffer.storage {
        ir::Storage::Slice(path) => {
            let Place { len, ref grid, .. } = places[path];
            let indexing = if grid.is_some() { Indexing::Other } else { Indexing::Slice(len) };
            (path, len * buffer.element.plain_size()?, indexing)
        }
        ir::Storage::Inline { path, bytes } => (path, bytes, indexing(buffer, bytes)),
        _ => return None,
    };
    let place = &places[path];
    let bytes = if place.address.is_null() { 0 } else { bytes };
    // SAFETY: the place is live, and the caller keeps it so.
    let host = unsafe { Host::spanning(place.address, bytes, place.len, place.grid.as_deref()) };
    let storage = match place.name.holding {
        _ if bytes == 0 => None,
        // SAFETY: the place is live, and so is the `Array` whose `Arc` this came from.
        _ if !place.storage.is_null() => Some(unsafe { Storage::shared(place.storage) }),
        Some(holding) => {
            let is_sized = matches!(buffer.storage, ir::Storage::Inline { .. });
            held(holding, &host, (indexing, is_sized), (paths, places, path))
        }
        None => None,
    };
    Some((host, storage))
}

fn indexing(buffer: &ir::Buffer, bytes: usize) -> Indexing {
    match buffer.element {
        Type::Array { len, stride, .. } if len * stride == bytes => Indexing::Slice(len),
        _ if buffer.element.plain_size() == Some(bytes) => Indexing::Unknown,
        _ => Indexing::Other,
    }
}

/// The region's storage for `host`, which lies at the end of the path.
fn held(
    holding: &Holding,
    host: &Host,
    (indexing, is_sized): (Indexing, bool),
    (paths, places, end): (&Table<PathId, Path>, &Table<PathId, Place>, PathId),
) -> Option<Arc<Storage>> {
    if let Some(storage) = holding.find(host) {
        return Some(storage);
    }
    let Some((entries, captured)) = holding.keeper(places[end].name.fields) else {
        places[end].name.settle();
        return None;
    };
    // A scalar is mostly passed by value, and is not worth an entry that every use must settle.
    if indexing == Indexing::Unknown && host.bytes() <= size_of::<u64>() {
        entries.release(|entry| entry.overlaps(host));
        return None;
    }
    let (mut steps, mut route) = (Vec::new(), Vec::new());
    for path in std::iter::successors(Some(end), |&path| paths[path].parent) {
        route.push(places[path].address.addr());
        match &paths[path].step {
            Step::Capture(_) => break,
            Step::Project(_, field) | Step::Offset(_, field) => steps.push(field.clone()),
            Step::Element { .. } | Step::Each { .. } => steps.push("[..]".to_owned()),
            Step::Follow(_) => {}
        }
    }
    let captured = captured.iter().map(|&field| field.to_owned());
    let fields: Vec<_> = captured.chain(steps.into_iter().rev()).collect();
    // Parts of this place that earlier loops used on their own.
    entries.release(|entry| entry.meets(&fields) && entry.overlaps(host));
    let storage = Storage::borrowed(host.clone());
    entries.hold(Entry { fields, route, indexing, is_sized, storage: storage.clone() });
    Some(storage)
}

/// Visits every storage that may have bytes at a live place.
#[inline]
fn owners(place: &Place, mut visit: impl FnMut(&Storage)) {
    // SAFETY: a place's storage lives as long as the place does.
    if let Some(storage) = unsafe { place.storage.as_ref() } {
        visit(storage);
    } else if let Some(holding) = place.name.holding {
        holding.each(&[], visit);
    }
}

/// Lets the host read these bytes of a place.
#[inline]
pub(crate) fn fetch(place: &Place, range: Range<usize>) {
    reach(place, range, Access::Read);
}

/// Lets the host do `access` to these bytes of a place.
#[inline]
pub(crate) fn reach(place: &Place, range: Range<usize>, access: Access) {
    owners(place, |storage| {
        let start = place.address.addr();
        let part = storage.part_at(&(start + range.start..start + range.end));
        if !part.is_empty() {
            or_panic(storage.prepare(&part, access));
        }
    });
}

/// Whether an `Array` or a region keeps what lies here on the device between loops.
pub(crate) fn is_resident(place: &Place) -> bool {
    !place.storage.is_null() || place.name.holding.is_some()
}

/// Whether a device has some of the place, or of anything else under its variable.
pub(crate) fn is_on_a_device(place: &Place) -> bool {
    let mut found = false;
    owners(place, |storage| found |= storage.is_on_a_device());
    found
}
