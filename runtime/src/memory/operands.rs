//! The buffers of a launch, each with its owner: an `Array`, a region, or nobody.

use super::ranges::shifted;
use super::{ALIGNMENT, Access, Edition, Footprint, Host, Result, Storage, lock};
use crate::device::Device;
use crate::report::Location;
use offload_compiler::Table;
use offload_compiler::ir::{self, BufferId, Nest};
use offload_compiler::slab::Rectangle;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};

/// The host's side of every buffer of one launch.
#[derive(Clone)]
pub(crate) struct Operands {
    /// Private buffers have none.
    pub(super) all: Table<BufferId, Option<Operand>>,
    /// Each device is to get a part of each array, and needs no room for the rest.
    pub(super) divided: bool,
    /// The loop.
    pub(super) at: Location,
}

#[derive(Clone)]
pub(super) struct Operand {
    pub host: Host,
    pub home: Option<Home>,
}

/// The storage that an operand is a part of.
#[derive(Clone)]
pub(super) struct Home {
    pub storage: Arc<Storage>,
    pub offset: usize,
    /// It is a constant of the loop's, and all of it is needed.
    pub constant: bool,
}

impl Operands {
    /// `find` gives the host memory of each of the nest's arrays, and the storage that it lies in.
    pub fn new(
        nest: &Nest,
        find: impl Fn(&ir::Buffer) -> Option<(Host, Option<Arc<Storage>>)>,
    ) -> Operands {
        let operand = |buffer: &ir::Buffer| {
            if let ir::Storage::Table(table) = &buffer.storage {
                return Some(constant(table));
            }
            let (host, storage) = find(buffer)?;
            let home = storage.map(|storage| {
                let offset = host.address().addr() - storage.address().addr();
                Home { storage, offset, constant: false }
            });
            Some(Operand { host, home })
        };
        Operands {
            all: nest.symbols.buffers.values().map(operand).collect(),
            divided: false,
            at: Location::of(&nest.symbols, nest.root.origin),
        }
    }

    /// Buffers of several loops, numbered anew in the order given. There must be one.
    pub fn gather<'a>(parts: impl IntoIterator<Item = (&'a Operands, BufferId)>) -> Operands {
        let mut parts = parts.into_iter().peekable();
        let at = parts.peek().expect("there is a buffer").0.at;
        let all = parts.map(|(operands, buffer)| operands.all[buffer].clone()).collect();
        Operands { all, divided: false, at }
    }

    /// Those of a nest that is made from others. `source` finds the arrays among theirs.
    pub fn composed<'a>(
        nest: &Nest,
        at: Location,
        source: impl Fn(BufferId) -> Option<(&'a Operands, BufferId)>,
    ) -> Operands {
        let operand = |(id, buffer): (BufferId, &ir::Buffer)| match &buffer.storage {
            ir::Storage::Table(table) => Some(constant(table)),
            _ => source(id).and_then(|(operands, theirs)| operands.all[theirs].clone()),
        };
        Operands { all: nest.symbols.buffers.iter().map(operand).collect(), divided: false, at }
    }

    /// Adds a buffer that is all of a storage which owns its memory.
    pub fn push(&mut self, storage: &Arc<Storage>) {
        let home = Some(Home { storage: storage.clone(), offset: 0, constant: false });
        self.all.push(Some(Operand { host: storage.lock().host.clone(), home }));
    }

    /// Whether a buffer is the same unbroken memory as one of another loop's, with the same owner.
    pub fn is_same(&self, buffer: BufferId, (others, theirs): (&Operands, BufferId)) -> bool {
        let identity = |operands: &Operands, buffer| {
            let host = operands.host(buffer).filter(|host| host.is_dense())?;
            Some((host.addresses(), operands.home(buffer).map(|home| Arc::as_ptr(&home.storage))))
        };
        identity(self, buffer).is_some_and(|ours| Some(ours) == identity(others, theirs))
    }

    /// A name for what a leased buffer holds, if it has one.
    pub fn contents(&self, buffer: BufferId) -> Option<(Edition, usize)> {
        self.home(buffer).and_then(|home| Some((home.storage.edition()?, home.offset)))
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (BufferId, &Operand)> {
        self.all.iter().filter_map(|(id, operand)| Some((id, operand.as_ref()?)))
    }

    fn home(&self, buffer: BufferId) -> Option<&Home> {
        self.all.get(buffer)?.as_ref()?.home.as_ref()
    }

    /// The host memory of a buffer. Under an `Array` or a region it may be stale.
    pub fn host(&self, buffer: BufferId) -> Option<&Host> {
        self.all.get(buffer)?.as_ref().map(|operand| &operand.host)
    }

    pub fn bytes(&self, buffer: BufferId) -> usize {
        self.host(buffer).map_or(0, Host::bytes)
    }

    /// About the size that the buffer has on a device at most. A pooled one may be a quarter more.
    pub fn largest_buffer(&self, buffer: BufferId) -> usize {
        self.home(buffer).map_or(self.bytes(buffer), |home| home.storage.bytes())
    }

    /// Whether an `Array` or a region keeps the buffer on the device between loops.
    pub fn is_resident(&self, buffer: BufferId) -> bool {
        self.home(buffer).is_some()
    }

    /// Waits for the threads that use other halves of its arrays, and holds them off in turn.
    pub fn take_turns(&self) -> impl Sized {
        let homes = self.iter().filter_map(|(_, operand)| operand.home.as_ref());
        let mut divided: Vec<_> =
            homes.map(|home| &*home.storage).filter(|it| it.is_divided()).collect();
        // One order for all threads.
        divided.sort_by_key(|storage| std::ptr::from_ref(*storage));
        divided.dedup_by_key(|storage| std::ptr::from_ref(*storage));
        divided.into_iter().map(Storage::take_turn).collect::<Vec<_>>()
    }

    /// Whether `device` needs a copy of none of the buffers.
    pub fn are_in_place(&self, device: &Device) -> bool {
        device.shares_memory && self.iter().all(|(_, operand)| operand.host.is_dense())
    }

    /// A power of two, up to [`ALIGNMENT`], that divides the device address of index 0.
    pub fn alignment(&self, buffer: BufferId, device: &Device) -> usize {
        let address = match self.host(buffer) {
            Some(host) if device.shares_memory && host.is_dense() => host.address().addr(),
            _ => self.home(buffer).map_or(0, |home| home.offset),
        };
        1 << (address | ALIGNMENT).trailing_zeros()
    }

    /// Lets the host do `access` to a range of a buffer.
    pub fn prepare(&self, buffer: BufferId, range: &Range<u64>, access: Access) -> Result<()> {
        let Some(home) = self.home(buffer) else { return Ok(()) };
        home.storage.prepare(&shifted(&narrow(range), home.offset), access)
    }

    /// Makes a buffer plain host memory to the leases that follow, which stay within `footprint`.
    pub fn detach(&mut self, buffer: BufferId, footprint: &Footprint) -> Result<()> {
        self.prepare(buffer, &footprint.read, Access::Read)?;
        self.prepare(buffer, &footprint.written, Access::Write)?;
        if let Some(operand) = &mut self.all[buffer] {
            operand.home = None;
        }
        Ok(())
    }

    /// Keeps a buffer of plain host memory on the devices between the leases that follow, until
    /// the result is dropped.
    pub fn attach(&mut self, buffer: BufferId) -> Option<Attached> {
        let operand = self.all[buffer].as_mut().filter(|operand| operand.home.is_none())?;
        let storage = Storage::borrowed(operand.host.clone());
        operand.home = Some(Home { storage: storage.clone(), offset: 0, constant: false });
        Some(Attached(storage))
    }

    /// Makes a buffer of plain host memory stand for a rectangle of itself.
    pub fn pack(&mut self, buffer: BufferId, rows: Rectangle) {
        if let Some(operand) = &mut self.all[buffer] {
            assert!(operand.home.is_none());
            operand.host = operand.host.rectangle(rows);
        }
    }

    /// Tells the leases that follow that each device gets only a part of each array.
    pub fn divide(&mut self) {
        self.divided = true;
    }
}

/// Host memory that is resident for a while. Dropping this leaves the host's copy as it is.
pub(crate) struct Attached(Arc<Storage>);

impl Attached {
    pub fn copy_back(self) -> Result<()> {
        self.0.give_back()
    }
}

impl Drop for Attached {
    fn drop(&mut self) {
        self.0.abandon();
    }
}

pub(super) fn narrow(range: &Range<u64>) -> Range<usize> {
    range.start as usize..range.end as usize
}

/// A constant stays on the devices, since the nest that has it lasts as long as the process.
fn constant(table: &Arc<[u8]>) -> Operand {
    type Kept = (Arc<[u8]>, Arc<Storage>);
    static CONSTANTS: Mutex<BTreeMap<usize, Kept>> = Mutex::new(BTreeMap::new());
    // SAFETY: the map keeps the table alive, and no loop writes it.
    let host = unsafe { Host::new(table.as_ptr().cast_mut(), table.len()) };
    let keep = || (table.clone(), Storage::borrowed(host.clone()));
    let storage = lock(&CONSTANTS).entry(table.as_ptr().addr()).or_insert_with(keep).1.clone();
    Operand { host, home: Some(Home { storage, offset: 0, constant: true }) }
}
