//! The device buffers of one launch, from its uploads to its downloads.

use super::operands::{Home, Operand, narrow};
use super::pool::{Busy, rounded};
use super::ranges::{aligned, hull, shifted};
use super::replica::{Fit, Pin};
use super::{Access, Block, Error, Footprint, Operands, Result};
use super::{allocate, download, limits, round_trip, upload};
use crate::backend::{Buffer, Queue};
use crate::device::Device;
use offload_compiler::Table;
use offload_compiler::ir::BufferId;
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::Arc;

/// How often a launch that fits starts again because other threads hold the memory.
const ATTEMPTS: usize = 10_000;

/// The footprints of a launch, on a device and ready for one queue.
///
/// If it is dropped without [`Lease::commit`], the host's copies count wherever they are current,
/// unless the device shares the host's memory.
pub(crate) struct Lease<'a> {
    device: &'static Device,
    queue: &'static Queue,
    slots: SmallVec<[Slot<'a>; 4]>,
    committed: bool,
    _busy: Busy,
}

/// The bytes that a launch moved.
#[derive(Clone, Debug, Default)]
pub(crate) struct Moved {
    pub up: usize,
    pub down: usize,
    /// The same two, for each buffer that moved.
    pub buffers: Vec<(BufferId, usize, usize)>,
}

/// What a launch does to one operand.
#[derive(Clone)]
struct Need<'a> {
    buffer: BufferId,
    operand: &'a Operand,
    touched: Range<usize>,
    written: Range<usize>,
    /// What must be current beforehand.
    supplied: Range<usize>,
}

struct Slot<'a> {
    need: Need<'a>,
    backing: Backing<'a>,
    uploaded: usize,
}

enum Backing<'a> {
    /// The host's own memory, from the start of the footprint.
    Wrapped(Buffer),
    /// A copy for this launch alone, from the aligned start of the footprint.
    Passing(Block),
    Resident(Pin, &'a Home),
}

impl<'a> Need<'a> {
    fn new(buffer: BufferId, operand: &'a Operand, footprint: &Footprint) -> Option<Need<'a>> {
        let all = 0..operand.host.bytes();
        let constant = operand.home.as_ref().is_some_and(|home| home.constant);
        let touched = if constant { all.clone() } else { narrow(&footprint.touched()) };
        assert!(touched.end <= all.end, "a footprint lies inside its buffer");
        let supplied = if footprint.overwritten { 0..0 } else { touched.clone() };
        let written = narrow(&footprint.written);
        (!touched.is_empty()).then_some(Need { buffer, operand, touched, written, supplied })
    }

    fn is_wrapped(&self, device: &Device) -> bool {
        device.shares_memory && self.operand.host.is_dense()
    }

    /// The range of the operand's storage that it and the others in `needs` touch, and whether it
    /// is the first of those.
    fn room(&self, needs: &[Need]) -> (Range<usize>, bool) {
        let Some(home) = &self.operand.home else { return (self.touched.clone(), true) };
        let (mut room, mut first) = (0..0, None);
        for other in needs {
            if let Some(theirs) = &other.operand.home
                && Arc::ptr_eq(&theirs.storage, &home.storage)
            {
                room = hull(&room, &shifted(&other.touched, theirs.offset));
                first = first.or(Some(other.buffer));
            }
        }
        (room, first == Some(self.buffer))
    }
}

impl Operands {
    fn needs(&self, footprints: &Table<BufferId, Footprint>) -> SmallVec<[Need<'_>; 4]> {
        let mut needs = SmallVec::new();
        for (id, operand) in self.iter() {
            if let Some(need) = Need::new(id, operand, &footprints[id]) {
                needs.push(need);
            }
        }
        needs
    }

    /// Whether a lease of these footprints fits on an empty `device`.
    pub fn fit(&self, device: &Device, footprints: &Table<BufferId, Footprint>) -> Result<()> {
        if self.fit_easily(device) {
            return Ok(());
        }
        self.fit_beside(device, footprints, 0)
    }

    /// The same, for a launch that is known to need `scratch` bytes of its own.
    pub fn fit_beside(
        &self,
        device: &Device,
        footprints: &Table<BufferId, Footprint>,
        scratch: usize,
    ) -> Result<()> {
        self.choose_fit(device, &self.needs(footprints), scratch).map(drop)
    }

    /// Whether all the arrays together would fit in half a buffer, as they mostly do.
    #[inline]
    fn fit_easily(&self, device: &Device) -> bool {
        let bytes: usize = self.iter().map(|(id, _)| rounded(self.largest_buffer(id))).sum();
        !self.divided && bytes <= limits(device).0 / 2
    }

    fn choose_fit(&self, device: &Device, needs: &[Need], scratch: usize) -> Result<Fit> {
        if self.fit_easily(device) {
            return Ok(Fit::Whole);
        }
        let (largest, limit) = limits(device);
        let (mut least, mut whole, mut wholes_fit) = (0, 0, !self.divided);
        for need in needs {
            if need.is_wrapped(device) {
                let (needed, limit) = (need.touched.len(), device.properties().buffer_bytes);
                if needed as u64 > limit {
                    return Err(Error::Shortage { needed, limit: limit as usize });
                }
            } else if let (room, true) = need.room(needs) {
                let needed = rounded(aligned(&room).len());
                if needed > largest {
                    return Err(Error::Shortage { needed, limit: largest });
                }
                let all = need.operand.home.as_ref().map_or(needed, |home| home.storage.bytes());
                (least, whole) = (least + needed, whole + rounded(all));
                wholes_fit &= rounded(all) <= largest;
            }
        }
        // A launch allocates a little more for itself: partial results, faults and prints.
        let room = limit.saturating_sub((limit / 32).min(16 << 20).max(scratch));
        match () {
            () if least > room => Err(Error::Shortage { needed: least, limit: room }),
            () if wholes_fit && whole <= room => Ok(Fit::Whole),
            () => Ok(Fit::Growing),
        }
    }

    /// Brings the footprints to `device`, where what `queue` gets next may use them.
    pub fn lease(
        &self,
        device: &'static Device,
        queue: &'static Queue,
        footprints: &Table<BufferId, Footprint>,
    ) -> Result<Lease<'_>> {
        let needs = self.needs(footprints);
        let mut fit = self.choose_fit(device, &needs, 0)?;
        let mut attempts = 0;
        loop {
            attempts += 1;
            match self.attempt(device, queue, &needs, fit) {
                Ok(Some(lease)) => return Ok(lease),
                Ok(None) => {}
                Err(Error::Shortage { .. })
                    if fit != Fit::Tight || attempts < ATTEMPTS && Busy::give_way() =>
                {
                    fit = Fit::Tight;
                    for need in &needs {
                        if let Some(home) = &need.operand.home {
                            home.storage.shrink(device, &need.room(&needs).0)?;
                        }
                    }
                }
                Err(error) => return Err(error),
            }
        }
    }

    /// `None` if another thread has replaced a replica meanwhile.
    fn attempt<'a>(
        &'a self,
        device: &'static Device,
        queue: &'static Queue,
        needs: &[Need<'a>],
        fit: Fit,
    ) -> Result<Option<Lease<'a>>> {
        let _busy = Busy::enter();
        // What is there already is pinned first, so that finding room for the rest spares it.
        let mut present = SmallVec::<[Option<Pin>; 4]>::new();
        for need in needs {
            let home = need.operand.home.as_ref().filter(|_| !need.is_wrapped(device));
            present.push(home.and_then(|home| home.storage.pinned(device, &need.room(needs).0)));
        }
        let mut slots = SmallVec::<[Slot; 4]>::new();
        for (need, present) in needs.iter().zip(&mut present) {
            let backing = match &need.operand.home {
                _ if need.is_wrapped(device) => Backing::Wrapped(wrap(device, need)?),
                Some(home) => {
                    let pin = || home.storage.pin(device, queue, &need.room(needs).0, fit);
                    Backing::Resident(present.take().map_or_else(pin, Ok)?, home)
                }
                None => Backing::Passing(allocate(device, queue, aligned(&need.touched).len())?),
            };
            slots.push(Slot { need: need.clone(), backing, uploaded: 0 });
        }
        for slot in &mut slots {
            let Some(uploaded) = self.supply(device, queue, slot)? else { return Ok(None) };
            slot.uploaded = uploaded;
        }
        Ok(Some(Lease { device, queue, slots, committed: false, _busy }))
    }

    fn supply(
        &self,
        device: &'static Device,
        queue: &'static Queue,
        Slot { need, backing, .. }: &Slot,
    ) -> Result<Option<usize>> {
        let host = &need.operand.host;
        let (uploaded, travels) = match backing {
            Backing::Wrapped(_) => (0, false),
            Backing::Passing(block) => {
                let offset = need.touched.start - aligned(&need.touched).start;
                upload(device, queue, host, need.supplied.clone(), (block, offset))?;
                (need.supplied.len(), round_trip::is_suspect(&host.addresses()))
            }
            Backing::Resident(pin, Home { storage, offset, .. }) => {
                let range = shifted(&need.supplied, *offset);
                let Some(uploaded) = storage.supply(pin, queue, &range)? else { return Ok(None) };
                if need.written.is_empty() {
                    pin.block.before_read(queue)?;
                } else {
                    pin.block.before_write(queue)?;
                }
                (uploaded, uploaded > 0 && storage.has_returned())
            }
        };
        if travels {
            round_trip::warn(self.at);
        }
        Ok(Some(uploaded))
    }

    /// Warns if the loop's host slices are an `Array` that keeps making the round trip. A lease
    /// does so itself, if it is taken on the thread that runs the loop.
    pub fn mind_round_trips(&self) {
        let mut passing = self.iter().filter(|(_, operand)| operand.home.is_none());
        if passing.any(|(_, operand)| round_trip::is_suspect(&operand.host.addresses())) {
            round_trip::warn(self.at);
        }
    }
}

fn wrap(device: &Device, need: &Need) -> Result<Buffer> {
    if let Some(Home { storage, offset, .. }) = &need.operand.home
        && !storage.allows(Access::Write)
    {
        // A fill that is about to be overwritten need never be written, unless another thread may
        // write it meanwhile.
        if !need.supplied.is_empty() || storage.is_on_a_device() || storage.is_divided() {
            storage.prepare(&shifted(&need.touched, *offset), Access::Read)?;
            storage.prepare(&shifted(&need.written, *offset), Access::Write)?;
        }
    }
    let address = need.operand.host.address().wrapping_add(need.touched.start);
    // SAFETY: the operand outlives the lease, which waits for its queue before it ends.
    Ok(unsafe {
        Buffer::wrap(&device.context, address, need.touched.len(), !need.written.is_empty())
    }?)
}

impl Lease<'_> {
    /// The device buffer, and the offset in the operand that its first byte has. `None` if the
    /// footprint is empty.
    pub fn binding(&self, buffer: BufferId) -> Option<(&Buffer, i64)> {
        let Slot { need, backing, .. } =
            self.slots.iter().find(|slot| slot.need.buffer == buffer)?;
        Some(match backing {
            Backing::Wrapped(wrapped) => (wrapped, need.touched.start as i64),
            Backing::Passing(block) => (block.buffer(), aligned(&need.touched).start as i64),
            Backing::Resident(pin, home) => {
                (pin.block.buffer(), pin.start as i64 - home.offset as i64)
            }
        })
    }

    /// Accepts what the queued kernels write. It waits for them only if they use the host's
    /// memory, or write what no `Array` or region holds.
    pub fn commit(mut self) -> Result<Moved> {
        self.committed = true;
        let mut waits = false;
        for Slot { need, backing, .. } in &self.slots {
            match backing {
                Backing::Resident(pin, home) if !need.written.is_empty() => {
                    pin.block.after_write(self.queue);
                    home.storage.written(pin, &shifted(&need.written, home.offset));
                }
                Backing::Resident(pin, _) => pin.block.after_read(self.queue),
                Backing::Wrapped(_) => waits = true,
                Backing::Passing(_) => {}
            }
        }
        if waits {
            self.finish_in_place()?;
        }
        let mut moved = Moved::default();
        for Slot { need, backing, uploaded } in &self.slots {
            let mut downloaded = 0;
            if let Backing::Passing(block) = backing
                && !need.written.is_empty()
            {
                let from = (block, need.written.start - aligned(&need.touched).start);
                block.after_write(self.queue);
                download(self.device, self.queue, from, &need.operand.host, need.written.clone())?;
                downloaded = need.written.len();
            }
            moved.add(need.buffer, *uploaded, downloaded);
        }
        Ok(moved)
    }

    fn finish_in_place(&self) -> Result<()> {
        let written = || {
            self.slots.iter().filter_map(|Slot { need, backing, .. }| match backing {
                Backing::Wrapped(wrapped) if !need.written.is_empty() => Some((need, wrapped)),
                _ => None,
            })
        };
        let published = written().try_for_each(|(_, wrapped)| self.queue.publish(wrapped));
        self.queue.fence().wait().and(published)?;
        for (need, _) in written() {
            if let Some(home) = &need.operand.home {
                home.storage.discard(&shifted(&need.written, home.offset));
            }
        }
        Ok(())
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        if self.committed {
            return;
        }
        for Slot { need, backing, .. } in &self.slots {
            match backing {
                // The caller is already dealing with a failure.
                Backing::Wrapped(_) => drop(self.queue.fence().wait()),
                Backing::Resident(pin, _) if need.written.is_empty() => {
                    pin.block.after_read(self.queue);
                }
                Backing::Resident(pin, home) => {
                    pin.block.after_write(self.queue);
                    home.storage.disregard(pin, &shifted(&need.written, home.offset));
                }
                Backing::Passing(_) => {}
            }
        }
    }
}

impl Moved {
    fn add(&mut self, buffer: BufferId, up: usize, down: usize) {
        (self.up, self.down) = (self.up + up, self.down + down);
        match self.buffers.iter_mut().find(|moved| moved.0 == buffer) {
            Some(moved) => *moved = (buffer, moved.1 + up, moved.2 + down),
            None if up + down > 0 => self.buffers.push((buffer, up, down)),
            None => {}
        }
    }

    /// Adds what another part of the same loop moved.
    pub fn merge(&mut self, other: &Moved) {
        for &(buffer, up, down) in &other.buffers {
            self.add(buffer, up, down);
        }
    }
}
