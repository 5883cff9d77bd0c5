//! Copies between host memory and a device.
//!
//! A driver copies pageable memory at a fraction of the bus's speed, and so does one thread. So a
//! large transfer goes in pieces through pinned buffers, which several threads fill or empty while
//! the device copies the others.

use super::crew::{self, Tickets};
use super::staging::{Piece, Shape};
use super::{Block, Host, Pool, Result};
use crate::backend::Queue;
use crate::device::Device;
use std::ops::Range;
use std::slice;

/// Copies `range` of `host` to `offset` in `block`. It returns when the host may change the bytes.
pub(crate) fn upload(
    device: &'static Device,
    queue: &'static Queue,
    host: &Host,
    range: Range<usize>,
    (block, offset): (&Block, usize),
) -> Result<()> {
    assert!(range.end <= host.bytes());
    if range.is_empty() {
        return Ok(());
    }
    block.before_write(queue)?;
    Pool::of(device).uploaded.add(range.len());
    let (shape, buffer) = (Shape::of(device), block.buffer());
    let result = if !shape.stages_upload(range.len()) {
        let mut packed = vec![0; if host.is_dense() { 0 } else { range.len() }];
        let mut from = host.address().wrapping_add(range.start);
        if !host.is_dense() {
            from = packed.as_mut_ptr();
            // SAFETY: there is room for the range.
            unsafe { host.load(range.clone(), from) };
        }
        // SAFETY: the range lies in the host's memory, or has been copied to `packed`.
        let from = unsafe { slice::from_raw_parts(from, range.len()) };
        queue.write(buffer, offset, from).map_err(Into::into)
    } else {
        in_pieces(&range, shape, |next| {
            while let Some(part) = next() {
                let mut piece = take(device, queue, shape)?;
                let (at, len) = (offset + part.start - range.start, part.len());
                // SAFETY: the part is no longer than a piece, which is not used again until its
                // transfer has ended.
                unsafe {
                    host.load(part, piece.address());
                    piece.transfer = Some(queue.start_write(buffer, at, piece.address(), len)?);
                }
            }
            Ok(())
        })
    };
    block.after_write(queue);
    result
}

/// Copies from `offset` in `block` to `range` of `host`, after all that `queue` holds.
pub(crate) fn download(
    device: &'static Device,
    queue: &'static Queue,
    (block, offset): (&Block, usize),
    host: &Host,
    range: Range<usize>,
) -> Result<()> {
    assert!(range.end <= host.bytes());
    if range.is_empty() {
        return Ok(());
    }
    block.before_read(queue)?;
    Pool::of(device).downloaded.add(range.len());
    let (shape, buffer) = (Shape::of(device), block.buffer());
    if !shape.stages_download(range.len()) {
        if host.is_dense() {
            let to = host.address().wrapping_add(range.start);
            // SAFETY: the range lies in the host's memory.
            let to = unsafe { slice::from_raw_parts_mut(to, range.len()) };
            return Ok(queue.read(buffer, offset, to)?);
        }
        let mut packed = vec![0; range.len()];
        queue.read(buffer, offset, &mut packed)?;
        // SAFETY: it is as long as the range.
        unsafe { host.store(range, packed.as_ptr()) };
        return Ok(());
    }
    in_pieces(&range, shape, |next| {
        let empty = |(mut piece, part): (Piece, Range<usize>)| {
            // SAFETY: the transfer has put the part there.
            piece.wait().map(|()| unsafe { host.store(part, piece.address()) })
        };
        let mut arriving = None;
        while let Some(part) = next() {
            let mut piece = match Pool::of(device).staging.take(queue, shape, false)? {
                Some(piece) => piece,
                None => {
                    arriving.take().map_or(Ok(()), empty)?;
                    take(device, queue, shape)?
                }
            };
            let (at, to) = (offset + part.start - range.start, piece.address());
            // SAFETY: as in `upload`.
            piece.transfer = Some(unsafe { queue.start_read(buffer, at, to, part.len()) }?);
            arriving.replace((piece, part)).map_or(Ok(()), empty)?;
        }
        arriving.map_or(Ok(()), empty)
    })
}

fn take(device: &'static Device, queue: &'static Queue, shape: Shape) -> Result<Piece<'static>> {
    Ok(Pool::of(device).staging.take(queue, shape, true)?.expect("it has waited for one"))
}

/// Runs `work` on some threads, which between them draw each piece of `range` once.
fn in_pieces(
    range: &Range<usize>,
    shape: Shape,
    work: impl Fn(&dyn Fn() -> Option<Range<usize>>) -> Result<()> + Sync,
) -> Result<()> {
    let count = range.len().div_ceil(shape.piece);
    let tickets = Tickets::new(count);
    let piece = |at| {
        let start = range.start + at * shape.piece;
        start..range.end.min(start + shape.piece)
    };
    let threads = count.min(crew::copiers());
    let run = |_| work(&|| tickets.draw().map(piece)).inspect_err(|_| tickets.cancel());
    crew::run(threads, run).into_iter().collect()
}
