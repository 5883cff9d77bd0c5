//! The copies of a storage on devices.

use super::column::Column;
use super::pool::Busy;
use super::ranges::{Pieces, Ranges, aligned, contains, hull};
use super::storage::State;
use super::{
    Block, Host, Pattern, Pool, Result, Storage, allocate, crew, download, limits, or_panic, upload,
};
use crate::backend::{Fence, Lane, Queue};
use crate::device::Device;
use std::alloc::Layout;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

/// Uploading this many bytes again costs less than a second transfer.
const BRIDGE: usize = 16 << 10;

/// Room on one device for a range of an array.
pub(super) struct Replica {
    device: &'static Device,
    /// It cannot be evicted while it is shared.
    block: Arc<Block>,
    span: Range<usize>,
    /// What is current here.
    pub valid: Ranges,
}

/// A replica's buffer, which stays on its device while this lives.
pub(super) struct Pin {
    pub block: Arc<Block>,
    /// Where in the array the buffer starts.
    pub start: usize,
}

/// How much of an array a new replica gets room for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fit {
    /// All of it, so that it never has to grow.
    Whole,
    /// What is needed now, and what the device has already.
    Growing,
    /// What is needed now, even if a larger replica has to go for it.
    Tight,
}

impl Replica {
    fn pin(&self) -> Pin {
        Pin { block: self.block.clone(), start: self.span.start }
    }

    pub fn spans(&self, range: &Range<usize>) -> bool {
        contains(&self.span, range)
    }

    fn at(&self, range: &Range<usize>) -> (&Block, usize) {
        (&self.block, range.start - self.span.start)
    }

    fn queue(&self) -> Result<&'static Queue> {
        let writer = self.block.last_write().map(Fence::queue);
        Ok(writer.map_or_else(|| self.device.queue(Lane::Compute), Ok)?)
    }

    /// A queue on which a read waits for the last write of the block, and for nothing later.
    fn way_down(&self) -> Result<&'static Queue> {
        match self.block.last_write() {
            Some(write) if !write.is_latest() => {
                write.wait()?;
                Ok(self.device.queue(Lane::Download)?)
            }
            _ => self.queue(),
        }
    }

    pub fn download(&self, host: &Host, range: Range<usize>) -> Result<()> {
        download(self.device, self.way_down()?, self.at(&range), host, range)
    }

    pub fn download_column(&self, host: &Host, column: &Column) -> Result<()> {
        column.download((self.device, self.way_down()?), self.at(&column.first), host)
    }

    pub fn fill(&mut self, pattern: &Pattern, range: &Range<usize>) -> Result<()> {
        for part in self.valid.missing(range) {
            pattern.write_to_device(self.device, self.queue()?, self.at(&part), &part)?;
            self.valid.insert(&part);
        }
        Ok(())
    }

    /// Copies what `source`, on the same device, has of this one's span.
    fn copy_from(&mut self, source: &Replica, queue: &'static Queue) -> Result<()> {
        source.block.before_read(queue)?;
        self.block.before_write(queue)?;
        let result = source.valid.within(&self.span).into_iter().try_for_each(|part| {
            let ((from, at), (to, offset)) = (source.at(&part), self.at(&part));
            queue.copy((from.buffer(), at), (to.buffer(), offset), part.len())?;
            self.valid.insert(&part);
            Ok(())
        });
        source.block.after_read(queue);
        self.block.after_write(queue);
        result
    }
}

impl State {
    fn position(&self, device: &Device) -> Option<usize> {
        self.replicas.iter().position(|replica| replica.device == device)
    }

    /// Fetches what would be lost if the replica at `at` had only `kept`.
    fn rescue(&mut self, at: usize, kept: &Range<usize>) -> Result<()> {
        for outside in [0..kept.start, kept.end..self.host.bytes()] {
            for part in self.replicas[at].valid.within(&outside) {
                self.filled.missing(&part).iter().try_for_each(|part| self.fetch(part))?;
            }
        }
        Ok(())
    }

    /// Makes `range` current in the replica at `at`, and returns the bytes that it uploaded.
    fn supply(&mut self, at: usize, queue: &'static Queue, range: &Range<usize>) -> Result<usize> {
        if self.replicas[at].valid.covers(range) {
            return Ok(0);
        }
        let mut uploads = Pieces::new();
        for lacking in self.replicas[at].valid.missing(range) {
            let replica = &mut self.replicas[at];
            for part in self.filled.within(&lacking) {
                self.pattern.write_to_device(replica.device, queue, replica.at(&part), &part)?;
                replica.valid.insert(&part);
            }
            for part in self.filled.missing(&lacking) {
                // What another device has comes by way of the host.
                self.fetch(&part)?;
                match uploads.last_mut() {
                    Some(last)
                        if part.start - last.end <= BRIDGE
                            && !self.stale.meets(&(last.end..part.start)) =>
                    {
                        last.end = part.end;
                    }
                    _ => uploads.push(part),
                }
            }
        }
        let replica = &mut self.replicas[at];
        let mut rest = &uploads[..];
        while let Some(part) = rest.first() {
            let (column, to) = (Column::leading(rest), replica.at(part));
            match &column {
                Some(column) => column.upload((replica.device, queue), &self.host, to)?,
                None => upload(replica.device, queue, &self.host, part.clone(), to)?,
            }
            let sent;
            (sent, rest) = rest.split_at(column.map_or(1, |column| column.rows));
            sent.iter().for_each(|part| replica.valid.insert(part));
        }
        Ok(uploads.iter().map(Range::len).sum())
    }
}

impl Storage {
    /// The first so many `words` of a block, which kernels have been queued to write.
    pub fn of_words(device: &'static Device, block: Block, words: usize) -> Arc<Storage> {
        let host = Box::leak(vec![0u64; words].into_boxed_slice());
        let (layout, span) = (Layout::for_value(host), 0..size_of_val(host));
        // SAFETY: that is a box's allocation, and nothing else has it.
        let storage = unsafe { Storage::owned(host.as_mut_ptr().cast(), span.end, layout) };
        let (block, mut valid) = (Arc::new(block), Ranges::default());
        valid.insert(&span);
        let mut state = storage.lock();
        state.stale.insert(&span);
        state.replicas.push(Replica { device, block, span, valid });
        drop(state);
        storage.note_use();
        Pool::of(device).admit(&storage);
        storage
    }

    pub(super) fn last_use(&self) -> u64 {
        self.last_use.load(Ordering::Relaxed)
    }

    fn note_use(&self) {
        static CLOCK: AtomicU64 = AtomicU64::new(1);
        self.last_use.store(CLOCK.fetch_add(1, Ordering::Relaxed), Ordering::Relaxed);
    }

    /// The replica on `device`, if it has room for `range`.
    pub(super) fn pinned(&self, device: &Device, range: &Range<usize>) -> Option<Pin> {
        self.note_use();
        let state = self.lock();
        Some(&state.replicas[state.position(device)?]).filter(|r| r.spans(range)).map(Replica::pin)
    }

    /// A replica on `device` that has room for `range`.
    pub(super) fn pin(
        self: &Arc<Self>,
        device: &'static Device,
        queue: &'static Queue,
        range: &Range<usize>,
        fit: Fit,
    ) -> Result<Pin> {
        self.note_use();
        let state = self.lock();
        let old = state.position(device).map(|at| &state.replicas[at]);
        if let Some(old) = old.filter(|old| old.spans(range)) {
            return Ok(old.pin());
        }
        let span = match (fit, old.map(|old| hull(&old.span, range))) {
            (Fit::Whole, _) => 0..self.bytes(),
            (Fit::Growing, Some(both)) if both.len() <= limits(device).0 => aligned(&both),
            _ => aligned(range),
        };
        drop(state);
        let block = Arc::new(allocate(device, queue, span.len())?);
        let mut new = Replica { device, block, span, valid: Ranges::default() };
        let mut state = self.lock();
        if let Some(at) = state.position(device) {
            if state.replicas[at].spans(range) {
                // Another reader was quicker.
                return Ok(state.replicas[at].pin());
            }
            state.rescue(at, &new.span)?;
            new.copy_from(&state.replicas[at], queue)?;
            state.replicas.swap_remove(at);
        }
        let pin = new.pin();
        state.replicas.push(new);
        drop(state);
        Pool::of(device).admit(self);
        Ok(pin)
    }

    /// Makes `range` current in a pinned replica, and returns the bytes that it uploaded. It gives
    /// `None` if another reader has replaced the replica meanwhile.
    pub(super) fn supply(
        &self,
        pin: &Pin,
        queue: &'static Queue,
        range: &Range<usize>,
    ) -> Result<Option<usize>> {
        let mut state = self.lock();
        state.prefetch = Default::default();
        let at = state.replicas.iter().position(|replica| Arc::ptr_eq(&replica.block, &pin.block));
        at.map(|at| state.supply(at, queue, range)).transpose()
    }

    /// A kernel has written `range` of a pinned replica, which is now its only copy.
    pub(super) fn written(&self, pin: &Pin, range: &Range<usize>) {
        let state = &mut *self.lock();
        state.edition.advance();
        state.stale.insert(range);
        state.filled.remove(range);
        for replica in &mut state.replicas {
            if Arc::ptr_eq(&replica.block, &pin.block) {
                replica.valid.insert(range);
            } else {
                replica.valid.remove(range);
            }
        }
    }

    /// Whether this upload ends one round trip too many.
    pub(super) fn has_returned(&self) -> bool {
        let state = &mut *self.lock();
        state.trips.returns(state.host.addresses())
    }

    /// A kernel may have written `range` of a pinned replica, and the host's copy is to count
    /// wherever it is current.
    pub(super) fn disregard(&self, pin: &Pin, range: &Range<usize>) {
        let state = &mut *self.lock();
        state.edition.advance();
        for replica in state.replicas.iter_mut().filter(|r| Arc::ptr_eq(&r.block, &pin.block)) {
            for part in state.stale.missing(range).iter().chain(&state.filled.within(range)) {
                replica.valid.remove(part);
            }
        }
    }

    /// Gives up the replica on `device`, unless it is pinned. Returns the bytes that this frees.
    pub(super) fn evict(&self, device: &Device) -> Result<usize> {
        self.evict_if(device, |_| true)
    }

    /// Gives up the replica on `device`, unless it spans just what `range` needs.
    pub(super) fn shrink(&self, device: &Device, range: &Range<usize>) -> Result<usize> {
        self.evict_if(device, |span| *span != aligned(range))
    }

    fn evict_if(&self, device: &Device, chosen: impl Fn(&Range<usize>) -> bool) -> Result<usize> {
        let mut state = self.lock();
        let Some(at) = state.position(device) else { return Ok(0) };
        let elsewhere = state.confined.is_some_and(|owner| owner != thread::current().id());
        let Replica { block, span, .. } = &state.replicas[at];
        if elsewhere || Arc::strong_count(block) > 1 || !chosen(span) {
            return Ok(0);
        }
        state.rescue(at, &(0..0))?;
        Ok(state.replicas.swap_remove(at).block.buffer().bytes())
    }

    /// Takes the value of `source`, which is as long, copying on the devices what they have.
    #[track_caller]
    pub fn copy_from(self: &Arc<Self>, source: &Arc<Storage>) {
        or_panic(self.try_copy_from(source));
    }

    /// Brings a `source` that no device has to the one that has this. Its elements would go there
    /// anyway, and this way they need not go again for the next copy.
    fn draw(&self, source: &Arc<Storage>) {
        let all = 0..self.bytes();
        let device = match &self.lock().replicas[..] {
            [only] if !only.valid.is_empty() && only.spans(&all) => only.device,
            _ => return,
        };
        let is_roomy = all.len() <= limits(device).1 / 8;
        if is_roomy && !source.is_on_a_device() && source.lock().filled.is_empty() {
            // What does not get there is copied on the host.
            let _ = device.queue(Lane::Compute).map_err(Into::into).and_then(|queue| {
                source.supply(&source.pin(device, queue, &all, Fit::Whole)?, queue, &all)
            });
        }
    }

    fn try_copy_from(self: &Arc<Self>, source: &Arc<Storage>) -> Result<()> {
        let (all, _busy) = (0..self.bytes(), Busy::enter());
        let held = |r: &Replica| (!r.valid.is_empty()).then(|| (r.device, r.span.clone(), r.pin()));
        self.draw(source);
        let held: Vec<_> = source.lock().replicas.iter().filter_map(held).collect();
        // What there is no room for is copied on the host.
        let room = |(device, span, _): &(&'static Device, Range<usize>, Pin)| {
            let queue = device.queue(Lane::Compute).ok()?;
            let roomy = span.len() <= limits(device).1 / 2;
            Some((*device, queue, roomy.then(|| self.pin(device, queue, span, Fit::Tight))?.ok()?))
        };
        let pins: Vec<_> = held.iter().filter_map(room).collect();

        let (from, to) = (&mut *source.lock(), &mut *self.lock());
        let mut copies = Vec::new();
        let mut lacking = Ranges::default();
        lacking.insert(&all);
        from.filled.within(&all).iter().for_each(|part| lacking.remove(part));
        for (device, queue, _) in &pins {
            if let (Some(theirs), Some(ours)) = (from.position(device), to.position(device)) {
                let parts = from.replicas[theirs].valid.within(&to.replicas[ours].span);
                parts.iter().for_each(|part| lacking.remove(part));
                copies.push((theirs, ours, *queue));
            }
        }
        let lacking = lacking.within(&all);
        lacking.iter().try_for_each(|part| from.fetch(part))?;

        to.forget(&all);
        to.stale.insert(&all);
        (to.filled, to.pattern) = (from.filled.clone(), from.pattern.clone());
        for part in lacking {
            let (to_host, from_host) = (&to.host, &from.host);
            // SAFETY: the two are as long, and this part of the source is current.
            crew::in_parts(&part, |part| unsafe {
                to_host.store(part.clone(), from_host.address().add(part.start));
            });
            to.stale.remove(&part);
        }
        // After a failure here some bytes are nowhere, and any use of those panics.
        for (theirs, ours, queue) in copies {
            to.replicas[ours].copy_from(&from.replicas[theirs], queue)?;
        }
        Ok(())
    }
}
