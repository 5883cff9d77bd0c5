//! The range of each buffer that a launch reads and writes.

use super::model::{Access, AccessKind, Model};
use super::proof::hull;
use super::{Footprint, Sizes};
use crate::Table;
use crate::ir::{Buffer, BufferId, Storage, Symbols};
use std::collections::HashMap;
use std::ops::Range;

/// Padding is looked for only in elements up to this size.
const MAX_PADDED: usize = 1024;

pub fn footprints(
    symbols: &Symbols,
    model: &Model,
    sizes: &Sizes,
    can_fault: bool,
) -> Table<BufferId, Footprint> {
    let mut accesses: Table<BufferId, Vec<&Access>> =
        symbols.buffers.ids().map(|_| vec![]).collect();
    model.accesses.iter().for_each(|access| accesses[access.buffer].push(access));
    let footprint = |(id, buffer): (BufferId, &Buffer)| {
        let size = match &buffer.storage {
            Storage::Slice(_) | Storage::Inline { .. } => sizes[id],
            Storage::Table(bytes) => bytes.len() as u64,
            _ => return Footprint::default(),
        };
        let span = |but: AccessKind| {
            let accesses = accesses[id].iter().filter(|access| access.kind != but);
            accesses.fold(0..0, |span, access| hull(&span, &elements(buffer, access, size)))
        };
        let (read, written) = (span(AccessKind::Store), span(AccessKind::Load));
        let overwritten = !can_fault
            && read.is_empty()
            && !written.is_empty()
            && covers(model, buffer, &accesses[id], &written);
        Footprint { read, written, overwritten }
    };
    symbols.buffers.iter().map(footprint).collect()
}

/// The bytes of the elements that `access` may touch in a buffer of `size` bytes.
fn elements(buffer: &Buffer, access: &Access, size: u64) -> Range<u64> {
    let unit = buffer.unit() as i128;
    let element = buffer.element.plain_size().map_or(unit, |size| size.max(1) as i128);
    let (start, end) = (access.bounds.low * unit, (access.bounds.high + access.width) * unit);
    let whole = |bytes: i128| (bytes / element * element).clamp(0, size.into()) as u64;
    let range = whole(start)..whole(end + element - 1);
    if range.is_empty() { 0..0 } else { range }
}

/// Whether the unconditional ones among `stores` reach every scalar in the bytes `written`.
fn covers(model: &Model, buffer: &Buffer, stores: &[&Access], written: &Range<u64>) -> bool {
    let (unit, starts) = (buffer.unit() as i128, scalar_starts(buffer));
    let mut groups = HashMap::<_, Vec<Range<i128>>>::new();
    for store in stores.iter().filter(|store| store.sure) {
        if store.index.symbols().all(|symbol| store.loops.iter().any(|each| each.1 == symbol))
            && let Some(range) = model.range(&store.index)
        {
            let (start, end) = (range.low * unit, (range.low + store.width) * unit);
            let end = padded(start, end, &starts, store.index.divisor() * unit);
            groups.entry(&store.index.terms).or_default().push(start..end);
        }
    }
    let mut covered = Vec::new();
    for (terms, mut runs) in groups {
        let mut axes: Vec<_> = (terms.iter())
            .map(|&(symbol, c)| (c.abs() * unit, model.symbols[symbol].range))
            .filter(|(_, range)| range.single().is_none())
            .collect();
        axes.sort_unstable_by_key(|axis| axis.0);
        // A run that is as long as a stride joins its own copies along that axis.
        for (stride, range) in axes {
            runs = merged(runs);
            runs.retain(|run| run.end - run.start >= stride);
            runs.iter_mut().for_each(|run| run.end += stride * (range.high - range.low));
        }
        covered.append(&mut runs);
    }
    let (start, end) = (i128::from(written.start), i128::from(written.end));
    merged(covered).iter().any(|run| run.start <= start && end <= run.end)
}

/// The offset of each scalar in an element that may have padding, and then the element's size.
fn scalar_starts(buffer: &Buffer) -> Vec<i128> {
    let mut starts = Vec::new();
    if let Some(size @ 1..=MAX_PADDED) = buffer.element.plain_size() {
        buffer.element.each_scalar(0, &mut |offset, _| starts.push(offset as i128));
        starts.sort_unstable();
        starts.push(size as i128);
    }
    starts
}

/// The end of the scalar at `start..end` with the padding after it, for a store whose addresses
/// differ by multiples of `stride`.
fn padded(start: i128, end: i128, starts: &[i128], stride: i128) -> i128 {
    let Some(&size) = starts.last().filter(|&&size| stride % size == 0) else { return end };
    let offset = start.rem_euclid(size);
    starts.iter().find(|&&next| next > offset).map_or(end, |next| start + next - offset)
}

fn merged(mut runs: Vec<Range<i128>>) -> Vec<Range<i128>> {
    runs.sort_unstable_by_key(|run| run.start);
    runs.dedup_by(|next, run| {
        let joins = next.start <= run.end;
        if joins {
            run.end = run.end.max(next.end);
        }
        joins
    });
    runs
}
