//! The devices that loops run on.

mod choice;
mod survey;

pub(crate) use choice::{able, chosen, native};
pub use survey::{DeviceReport, devices};

use crate::backend::{self, Adapter, Context, Kind, Lane, Properties, Queue};
use crate::report::profile;
use crate::settings::{self, Profile};
use offload_compiler::target::{Family, Target};
use std::cell::Cell;
use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

/// More threads than this share queues.
const SEATS: usize = 16;

static HAS_OWN_MEMORY: AtomicBool = AtomicBool::new(false);

/// Whether any open device works on copies.
#[inline]
pub(crate) fn any_has_own_memory() -> bool {
    HAS_OWN_MEMORY.load(Ordering::Relaxed)
}

/// An open device. The same hardware is another `Device` when it emulates a GPU.
pub(crate) struct Device {
    /// Counts the devices in the order in which they were opened.
    pub id: usize,
    /// Its number in the list that users see, if it is a driver's.
    index: Option<usize>,
    pub context: Context,
    pub target: Target,
    /// Kernels work on host memory in place.
    pub shares_memory: bool,
    pub emulated: bool,
    /// By the thread's seat, by whether they are timed, and by lane.
    queues: [[[OnceLock<&'static Queue>; 3]; 2]; SEATS],
}

impl Device {
    fn open(
        index: Option<usize>,
        adapter: Adapter,
        emulate: bool,
    ) -> backend::Result<&'static Device> {
        static OPEN: Mutex<Vec<&'static Device>> = Mutex::new(Vec::new());
        let Properties { kind, target: own, .. } = adapter.properties();
        let (is_cpu, index) = (*kind == Kind::Cpu, index.filter(|_| !own.native));
        let emulated = emulate && is_cpu;
        let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(device) = open.iter().find(|d| (d.index, d.emulated) == (index, emulated)) {
            return Ok(device);
        }
        let device = &*Box::leak(Box::new(Device {
            id: open.len(),
            index,
            context: Context::new(adapter)?,
            target: if emulated && !own.native { as_gpu(own) } else { own.clone() },
            shares_memory: is_cpu && !emulated,
            emulated,
            queues: Default::default(),
        }));
        HAS_OWN_MEMORY.fetch_or(!device.shares_memory, Ordering::Relaxed);
        open.push(device);
        Ok(device)
    }

    pub fn properties(&self) -> &'static Properties {
        self.context.properties
    }

    /// This thread's queue. It changes when the profile is turned on or off.
    #[inline]
    pub fn queue(&'static self, lane: Lane) -> backend::Result<&'static Queue> {
        let timed = !matches!(settings::current().profile, Profile::Off);
        let slot = &self.queues[seat()][usize::from(timed)][lane as usize];
        if let Some(queue) = slot.get() {
            return Ok(queue);
        }
        let queue = Queue::new(&self.context, lane, timed.then_some(profile::record))?;
        Ok(slot.get_or_init(|| queue))
    }

    /// The most that may be allocated here, under the settings in force.
    pub fn memory_limit(&self) -> u64 {
        settings::current().memory.unwrap_or(u64::MAX).min(self.properties().memory_bytes)
    }
}

/// A CPU with the limits of a common GPU, so that it gets the same kernels.
fn as_gpu(cpu: &Target) -> Target {
    Target {
        family: Family::Gpu,
        max_group: cpu.max_group.min(1024),
        max_items: [1024, 1024, 64].map(|items| cpu.max_group.min(items)),
        local_bytes: cpu.local_bytes.min(48 << 10),
        constant_bytes: cpu.constant_bytes.min(64 << 10),
        vector_bytes: 4,
        ..cpu.clone()
    }
}

#[inline]
fn seat() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    thread_local! {
        // With no destructor, it can be read while the thread's other locals are dropped.
        static SEAT: Cell<Option<usize>> = const { Cell::new(None) };
    }
    SEAT.get().unwrap_or_else(|| {
        let seat = NEXT.fetch_add(1, Ordering::Relaxed) % SEATS;
        SEAT.set(Some(seat));
        seat
    })
}

impl PartialEq for Device {
    fn eq(&self, other: &Device) -> bool {
        self.id == other.id
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let emulated = if self.emulated { ", emulating a GPU" } else { "" };
        match self.index {
            Some(index) => write!(f, "device {index} ({}{emulated})", self.properties().name),
            None if self.emulated => write!(f, "the native back end, on copies"),
            None => write!(f, "the native back end"),
        }
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The name of the device that loops run on, or of the first of several. `None` is the host.
///
/// With default settings, a loop may run on the native back end or on the host instead, while that
/// is faster.
///
/// # Panics
/// If the settings name a device that does not exist.
///
/// ```
/// let name = offload::device_name().unwrap_or("the host");
/// assert!(!name.is_empty());
/// ```
pub fn device_name() -> Option<&'static str> {
    chosen(&settings::current()).first().map(|device| device.properties().name.as_str())
}

/// Waits for the loops that any thread has queued.
///
/// Results never need this, since using an array waits for it. A timer does.
///
/// # Panics
/// If a device has failed.
///
/// ```
/// let start = std::time::Instant::now();
/// // .. offloaded loops over `Array`s ..
/// offload::wait();
/// println!("{:?}", start.elapsed());
/// ```
#[track_caller]
pub fn wait() {
    if let Err(error) = backend::finish_all() {
        panic!("offload: a device failed while it ran queued loops: {error}");
    }
}
