//! Pinned host buffers, through which large transfers go.

use super::{Result, lock};
use crate::backend::{Event, Pinned, Queue};
use crate::device::Device;
use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::sync::{Condvar, Mutex, PoisonError};

/// How a device's transfers are staged.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    /// A shorter transfer does not repay its threads.
    least: usize,
    stages_short: bool,
    pub piece: usize,
    pub pieces: usize,
}

/// Such an upload, a halo for one, goes through one piece, or it would wait for the kernels before it.
const SHORT: RangeInclusive<usize> = 16 << 10..=1 << 20;

impl Shape {
    pub fn stages_download(self, bytes: usize) -> bool {
        bytes >= self.least
    }

    pub fn stages_upload(self, bytes: usize) -> bool {
        bytes >= self.least || self.stages_short && SHORT.contains(&bytes)
    }

    pub fn of(device: &Device) -> Shape {
        if device.emulated {
            // Staging gains nothing here, so there is just enough of it to be exercised.
            Shape { least: 2 << 20, stages_short: false, piece: 256 << 10, pieces: 3 }
        } else {
            // On an H100, smaller pieces are much slower, and larger ones gain nothing.
            Shape { least: 6 << 20, stages_short: true, piece: 2 << 20, pieces: 48 }
        }
    }
}

#[derive(Default)]
pub(super) struct Staging {
    shelf: Mutex<Shelf>,
    returned: Condvar,
}

#[derive(Default)]
struct Shelf {
    /// The oldest comes first, each with the last transfer that uses it.
    pieces: VecDeque<(Pinned, Option<Event>)>,
    made: usize,
}

/// One pinned buffer that no transfer uses, until `transfer` is set.
pub(super) struct Piece<'a> {
    /// Only `drop` takes it.
    pinned: Option<Pinned>,
    pub transfer: Option<Event>,
    staging: &'a Staging,
}

impl Staging {
    /// `None` if all are taken and `wait` is false. A thread that holds a piece must not wait.
    pub fn take(
        &self,
        queue: &'static Queue,
        shape: Shape,
        wait: bool,
    ) -> Result<Option<Piece<'_>>> {
        let mut shelf = lock(&self.shelf);
        loop {
            let may_make = shelf.made < shape.pieces;
            let is_idle = |(_, transfer): &(_, Option<Event>)| {
                !may_make || transfer.as_ref().is_none_or(Event::has_ended)
            };
            if shelf.pieces.front().is_some_and(is_idle)
                && let Some((pinned, transfer)) = shelf.pieces.pop_front()
            {
                drop(shelf);
                let mut piece = Piece { pinned: Some(pinned), transfer, staging: self };
                piece.wait()?;
                return Ok(Some(piece));
            }
            if may_make {
                shelf.made += 1;
                drop(shelf);
                let pinned = Pinned::new(queue, shape.piece).inspect_err(|_| {
                    lock(&self.shelf).made -= 1;
                    self.returned.notify_one();
                })?;
                return Ok(Some(Piece { pinned: Some(pinned), transfer: None, staging: self }));
            }
            if !wait {
                return Ok(None);
            }
            shelf = self.returned.wait(shelf).unwrap_or_else(PoisonError::into_inner);
        }
    }
}

impl Piece<'_> {
    pub fn address(&self) -> *mut u8 {
        self.pinned.as_ref().expect("a piece has its buffer until it is dropped").address()
    }

    pub fn wait(&mut self) -> Result<()> {
        self.transfer.as_ref().map_or(Ok(()), Event::wait)?;
        self.transfer = None;
        Ok(())
    }
}

impl Drop for Piece<'_> {
    fn drop(&mut self) {
        let Some(pinned) = self.pinned.take() else { return };
        let mut shelf = lock(&self.staging.shelf);
        match self.transfer.take() {
            None => shelf.pieces.push_front((pinned, None)),
            transfer => shelf.pieces.push_back((pinned, transfer)),
        }
        self.staging.returned.notify_one();
    }
}
