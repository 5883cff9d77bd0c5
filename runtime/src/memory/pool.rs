//! Allocates device memory: from freed buffers, then from the driver, then by eviction.

use super::block::Memory;
use super::staging::Staging;
use super::usage::Counter;
use super::{ALIGNMENT, Block, Error, Result, Storage, lock};
use crate::backend::{Buffer, Queue};
use crate::device::Device;
use crate::fork;
use std::cell::Cell;
use std::collections::VecDeque;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, Weak};
use std::time::{Duration, Instant};

/// The most freed buffers that are kept.
const SPARES: usize = 128;

/// How long an allocation waits for other threads to let go of device memory.
const PATIENCE: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_micros(200);

/// The memory of one device.
#[derive(Default)]
pub(super) struct Pool {
    stock: Mutex<Stock>,
    /// Every storage that has a replica here, and some that no longer do.
    tenants: Mutex<Vec<Weak<Storage>>>,
    pub(super) staging: Staging,
    pub(super) uploaded: Counter,
    pub(super) downloaded: Counter,
    /// That of the device which was opened next.
    next: OnceLock<Box<Pool>>,
}

#[derive(Default)]
struct Stock {
    /// In every buffer that exists, the spare ones included.
    bytes: usize,
    /// The oldest comes first.
    spare: VecDeque<Memory>,
    spare_bytes: usize,
    /// The most bytes that were ever in use at once.
    busiest: usize,
    /// The greatest value of `bytes` since it was last asked for.
    peak: usize,
}

enum Found {
    Spare(Memory),
    /// The bytes are counted, and the driver is yet to be asked.
    Room,
    /// This spare buffer is in the way.
    Surplus(Memory),
    Nothing,
}

impl Stock {
    fn find(&mut self, queue: &Queue, bytes: usize, limit: usize) -> Found {
        // Near the limit, a buffer that is too long could crowd out the launch's other ones.
        let roomy = self.bytes + bytes <= limit / 2;
        let longest = bytes + if roomy { bytes / 4 } else { (bytes / 64).min(64 << 10) };
        let fits = |memory: &Memory| (bytes..=longest).contains(&memory.buffer.bytes());
        let has_room = self.bytes + bytes <= limit;
        let ready = self.spare.iter().rposition(|spare| fits(spare) && spare.is_ready_for(queue));
        let chosen = ready.or_else(|| self.spare.iter().position(fits));
        if self.bytes <= limit
            && let Some(memory) = chosen.and_then(|at| self.take(at))
        {
            return Found::Spare(memory);
        }
        // Spare buffers of sizes that are no longer asked for must not pile up.
        let busiest = self.busiest.max(self.bytes - self.spare_bytes + bytes);
        if (!has_room || self.spare_bytes > 2 * busiest || self.spare.len() >= SPARES)
            && let Some(memory) = self.take(0)
        {
            return Found::Surplus(memory);
        }
        if !has_room {
            return Found::Nothing;
        }
        self.bytes += bytes;
        self.busiest = busiest;
        self.peak = self.peak.max(self.bytes);
        Found::Room
    }

    fn take(&mut self, at: usize) -> Option<Memory> {
        let memory = self.spare.remove(at)?;
        self.spare_bytes -= memory.buffer.bytes();
        Some(memory)
    }
}

impl Pool {
    #[inline]
    pub(super) fn of(device: &Device) -> &'static Pool {
        static FIRST: OnceLock<Box<Pool>> = OnceLock::new();
        let follow = |link: &'static OnceLock<Box<Pool>>| &**fork::get_or_init(link, Box::default);
        (0..device.id).fold(follow(&FIRST), |pool, _| follow(&pool.next))
    }

    pub(super) fn take_back(&self, memory: Memory) {
        let mut stock = lock(&self.stock);
        stock.spare_bytes += memory.buffer.bytes();
        stock.spare.push_back(memory);
        let surplus = if stock.spare.len() > SPARES { stock.take(0) } else { None };
        drop(stock);
        surplus.into_iter().for_each(|memory| self.free(memory));
    }

    fn free(&self, memory: Memory) {
        let bytes = memory.buffer.bytes();
        memory.free();
        lock(&self.stock).bytes -= bytes;
    }

    /// The bytes allocated now, and the most that were since the last call. It frees the spares.
    pub(super) fn take_usage(&self) -> (usize, usize) {
        let bytes = lock(&self.stock).bytes;
        self.purge();
        let stock = &mut *lock(&self.stock);
        stock.busiest = stock.bytes;
        (bytes, std::mem::replace(&mut stock.peak, stock.bytes))
    }

    pub(super) fn admit(&self, storage: &Arc<Storage>) {
        let mut tenants = lock(&self.tenants);
        if tenants.len() == tenants.capacity() {
            tenants.retain(|tenant| tenant.strong_count() > 0);
            tenants.sort_unstable_by_key(Weak::as_ptr);
            tenants.dedup_by(|a, b| a.ptr_eq(b));
            let room = tenants.len();
            tenants.reserve(room);
        }
        tenants.push(Arc::downgrade(storage));
    }

    /// Moves at least `bytes` to the host if it can, the longest unused first. Says whether it
    /// moved anything.
    fn evict(&self, device: &'static Device, bytes: usize) -> Result<bool> {
        let mut tenants: Vec<_> = lock(&self.tenants).iter().filter_map(Weak::upgrade).collect();
        tenants.sort_by_cached_key(|tenant| tenant.last_use());
        // Small arrays leave in batches, or each of them would cost a pass over all the others.
        let (mut freed, batch) = (0, limits(device).1 / 32);
        for tenant in tenants {
            if freed >= bytes && freed + tenant.bytes() > batch {
                break;
            }
            freed += tenant.evict(device)?;
        }
        Ok(freed > 0)
    }

    /// Frees every spare buffer, and says whether there was one.
    fn purge(&self) -> bool {
        let mut stock = lock(&self.stock);
        let spare = std::mem::take(&mut stock.spare);
        stock.spare_bytes = 0;
        drop(stock);
        spare.into_iter().map(|memory| self.free(memory)).count() > 0
    }
}

/// The most that one buffer may hold, and the most that all may.
pub(crate) fn limits(device: &Device) -> (usize, usize) {
    let narrow = |bytes: u64| usize::try_from(bytes).unwrap_or(usize::MAX);
    let all = narrow(device.memory_limit());
    (narrow(device.properties().buffer_bytes).min(all), all)
}

/// The bytes that an allocation of `bytes` counts for.
pub(crate) fn rounded(bytes: usize) -> usize {
    bytes.max(1).next_multiple_of(ALIGNMENT)
}

/// Device memory with unspecified contents, which `queue` may write at once.
pub(crate) fn allocate(
    device: &'static Device,
    queue: &'static Queue,
    bytes: usize,
) -> Result<Block> {
    let (pool, bytes, (largest, limit)) = (Pool::of(device), rounded(bytes), limits(device));
    if bytes > largest {
        return Err(Error::Shortage { needed: bytes, limit: largest });
    }
    let _busy = Busy::enter();
    let mut deadline = None;
    let memory = loop {
        let found = lock(&pool.stock).find(queue, bytes, limit);
        match found {
            Found::Spare(memory) => break memory,
            Found::Surplus(memory) => pool.free(memory),
            Found::Room => match create(queue, bytes) {
                Ok(buffer) => break Memory::new(buffer),
                Err(error) => {
                    lock(&pool.stock).bytes -= bytes;
                    // Other processes may have taken some of the device's memory.
                    if !(error.is_out_of_memory() && (pool.purge() || pool.evict(device, bytes)?)) {
                        return Err(error.into());
                    }
                }
            },
            Found::Nothing => {
                let needed = lock(&pool.stock).bytes + bytes;
                let deadline = *deadline.get_or_insert_with(|| Instant::now() + PATIENCE);
                let hope = pool.evict(device, needed.saturating_sub(limit))?
                    || Instant::now() < deadline && Busy::wait_for_others()
                    || pool.purge()
                    || lock(&pool.stock).bytes + bytes <= limit;
                if !hope {
                    return Err(Error::Shortage { needed, limit });
                }
            }
        }
    };
    let block = Block::new(memory, pool);
    block.before_write(queue)?;
    Ok(block)
}

fn create(queue: &'static Queue, bytes: usize) -> crate::backend::Result<Buffer> {
    let buffer = Buffer::new(queue.context(), bytes)?;
    // NVIDIA's driver allocates at the first use. Here a failure can still be answered by eviction.
    queue.fill(&buffer, 0, 4, &[0; 4])?;
    Ok(buffer)
}

/// The threads that hold device memory which cannot be evicted, and those of them that wait.
static BUSY: AtomicUsize = AtomicUsize::new(0);
static WAITING: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static DEPTH: Cell<usize> = const { Cell::new(0) };
}

/// Tells other threads that memory which they cannot evict now will be let go of soon.
/// Like a lock's guard, it stays on its thread.
pub(crate) struct Busy(PhantomData<MutexGuard<'static, ()>>);

impl Busy {
    pub fn enter() -> Busy {
        if DEPTH.replace(DEPTH.get() + 1) == 0 {
            BUSY.fetch_add(1, Ordering::SeqCst);
        }
        Busy(PhantomData)
    }

    /// Pauses, unless this thread is the last busy one that does not wait. That one gives up what
    /// it holds, so that the others get on.
    fn wait_for_others() -> bool {
        let waiting = WAITING.fetch_add(1, Ordering::SeqCst) + 1;
        let others = BUSY.load(Ordering::SeqCst) > waiting;
        if others {
            std::thread::sleep(POLL);
        }
        WAITING.fetch_sub(1, Ordering::SeqCst);
        others
    }

    /// Pauses if this thread holds nothing and another does, and says whether it did.
    pub fn give_way() -> bool {
        let others = DEPTH.get() == 0 && BUSY.load(Ordering::SeqCst) > 0;
        if others {
            std::thread::sleep(2 * POLL);
        }
        others
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        if DEPTH.replace(DEPTH.get() - 1) == 1 {
            BUSY.fetch_sub(1, Ordering::SeqCst);
        }
    }
}
