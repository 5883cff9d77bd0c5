//! With default settings, decides whether a loop over host data is worth a launch.
//!
//! A loop starts on the host, and is timed there. It moves up to the native back end, and then to
//! a driver, once it has taken long enough to repay what that costs to start. From then on each size
//! runs wherever it has been fastest. All this holds only where every side gives the same bits.

use super::estimate::Estimate;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::time::Instant;

/// No device gains on a loop that is shorter than this. All times are in nanoseconds.
const LAUNCH: f64 = 15e3;

/// One call that is `long` moves up at once. Shorter ones must add up to `repaid`.
#[derive(Clone, Copy)]
struct Price {
    long: f64,
    repaid: f64,
}

/// About what it takes to make machine code.
const NATIVE: Price = Price { long: 1e6, repaid: 2e6 };
/// About what a driver takes to start and to load a kernel.
const DRIVER: Price = Price { long: 10e6, repaid: 100e6 };
/// A CPU's driver builds for most of a second, and gains only its wider vectors on native code.
const SECOND_COMPILER: Price = Price { long: 20e9, repaid: 5e9 };

/// What an operation takes until it has been measured, and in well vectorised code.
const USUAL_RATE: f64 = 0.2;
const GOOD_RATE: f64 = 0.1;
/// Even unoptimised code does this many operations within a launch.
const FEW_OPERATIONS: f64 = 2e3;
/// The first calls on a device build the kernel and touch new memory.
const WARM_UP: u32 = 3;
/// A side that lost by less than this factor is tried again. It gets several calls in a row, since
/// the first finds the data in the other side's caches.
const CLOSE: f64 = 3.0;
const RETRY_EVERY: u32 = 256;
const RETRY_FOR: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Host,
    Native,
    /// The devices that the settings choose.
    Driver,
}

/// What there is besides the host.
#[derive(Clone, Copy)]
pub(crate) struct Offer<'a> {
    /// Those of the native back end, if there is one.
    pub cores: Option<u32>,
    /// Asking starts the drivers.
    pub driver: &'a dyn Fn() -> Driver,
}

/// What kind of device a driver has for the loop.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Driver {
    None,
    Cpu,
    Other,
}

pub(crate) struct Worth {
    /// The time that calls took which a higher side might have shortened.
    spent: AtomicU64,
    /// By the logarithm of the operations, and by side.
    sizes: [[Rate; 3]; 48],
    /// The digest of the last sizes that were trivial. A false match would cost only speed.
    pub trivial: AtomicU64,
}

/// Time for one operation. Threads may lose each other's samples, which does no harm.
#[derive(Default)]
struct Rate {
    bits: AtomicU32,
    samples: AtomicU32,
}

/// Times one call.
#[derive(Clone, Copy)]
pub(crate) struct Stopwatch {
    worth: &'static Worth,
    side: Side,
    operations: f64,
    start: Instant,
}

impl Rate {
    fn samples(&self) -> u32 {
        self.samples.load(Relaxed)
    }

    fn get(&self) -> Option<f64> {
        (self.samples() > 0).then(|| f32::from_bits(self.bits.load(Relaxed)).into())
    }

    /// Noise only ever adds time, so the rate falls at once and rises slowly.
    fn add(&self, sample: f64) {
        let rate = self.get().map_or(sample, |old| sample.min(old * 1.25));
        self.bits.store((rate.max(1e-9) as f32).to_bits(), Relaxed);
        self.samples.store(self.samples().checked_add(1).unwrap_or(WARM_UP), Relaxed);
    }
}

/// The best that any of these has been.
fn least<'a>(rates: impl IntoIterator<Item = &'a Rate>) -> Option<f64> {
    rates.into_iter().filter_map(Rate::get).reduce(f64::min)
}

impl Worth {
    pub fn new() -> Worth {
        let (spent, trivial) = Default::default();
        Worth { spent, sizes: std::array::from_fn(|_| Default::default()), trivial }
    }

    fn size(&self, operations: f64) -> &[Rate; 3] {
        &self.sizes[((operations as u64 | 1).ilog2() as usize).min(self.sizes.len() - 1)]
    }

    /// Whether the loop is so short that it need not even be timed.
    #[inline]
    pub fn is_trivial(&self, Estimate { operations, guessed, .. }: Estimate) -> bool {
        let short = |rate| rate * operations < LAUNCH;
        let host = || self.size(operations)[Side::Host as usize].get();
        !guessed && (operations < FEW_OPERATIONS || host().is_some_and(short))
    }

    pub fn side(&self, estimate: Estimate, Offer { cores, driver }: Offer) -> Side {
        let price = || match (cores, driver()) {
            (Some(_), Driver::None) => None,
            (Some(_), Driver::Cpu) => Some(SECOND_COMPILER),
            _ => Some(DRIVER),
        };
        let is_repaid = |side, price| self.is_repaid(side, estimate.operations, price);
        if is_repaid(Side::Driver, DRIVER)
            && price().is_some_and(|price| is_repaid(Side::Driver, price))
            && self.wins(Side::Driver, estimate, cores.unwrap_or(1))
        {
            Side::Driver
        } else if cores.is_some()
            && is_repaid(Side::Native, NATIVE)
            && self.wins(Side::Native, estimate, 1)
        {
            Side::Native
        } else {
            Side::Host
        }
    }

    fn is_repaid(&self, side: Side, operations: f64, price: Price) -> bool {
        let (lower, own) = self.size(operations).split_at(side as usize);
        let call = operations * least(lower).unwrap_or(USUAL_RATE);
        let spent = self.spent.load(Relaxed) as f64;
        call >= LAUNCH && (own[0].samples() > 0 || call >= price.long || spent >= price.repaid)
    }

    /// Whether `side` has this call, and not those below it, which have so many `cores`.
    fn wins(&self, side: Side, Estimate { operations, guessed, .. }: Estimate, cores: u32) -> bool {
        let rates = self.size(operations);
        let (lower, own) = (&rates[..side as usize], &rates[side as usize]);
        match (least(lower), own.get().filter(|_| own.samples() >= WARM_UP)) {
            (_, None) => true,
            (Some(lower), Some(own)) => {
                let calls =
                    rates[..=side as usize].iter().map(Rate::samples).fold(0, u32::wrapping_add);
                let close = lower.max(own) < CLOSE * lower.min(own);
                let retries = calls.is_power_of_two() || calls % RETRY_EVERY < RETRY_FOR;
                (own < lower) != (close && retries)
            }
            // One core does not beat them all at a long loop.
            (None, Some(own)) if side == Side::Native && own * operations >= DRIVER.long => true,
            // The others are tried only if they could win, since they may be a thousand times slower.
            (None, Some(own)) => {
                let at_other_sizes = least(self.sizes.iter().flat_map(|it| &it[..side as usize]));
                let good = GOOD_RATE / f64::from(cores);
                guessed || own < at_other_sizes.map_or(good, |rate| rate.min(good))
            }
        }
    }

    pub fn start(&'static self, side: Side, estimate: Estimate) -> Stopwatch {
        Stopwatch { worth: self, side, operations: estimate.operations, start: Instant::now() }
    }

    fn record(&self, side: Side, operations: f64, took: f64) {
        self.size(operations)[side as usize].add(took / operations.max(1.0));
        if side != Side::Driver && took >= LAUNCH {
            self.spent.fetch_add(took as u64, Relaxed);
        }
    }
}

impl Stopwatch {
    /// Leaves out the time so far, which went to the jobs of other loops.
    pub(crate) fn restarted(self) -> Stopwatch {
        Stopwatch { start: Instant::now(), ..self }
    }

    /// Stops those of loops that have run as one since `start`. Each gets its share of the work.
    pub fn share(all: &[Option<Stopwatch>], start: Instant) {
        let operations: f64 = all.iter().flatten().map(|it| it.operations).sum();
        let rate = start.elapsed().as_nanos() as f64 / operations.max(1.0);
        all.iter()
            .flatten()
            .for_each(|it| it.worth.record(it.side, it.operations, rate * it.operations));
    }

    pub(crate) fn stop(self) {
        self.worth.record(self.side, self.operations, self.start.elapsed().as_nanos() as f64);
    }
}

impl Offer<'_> {
    /// Where a loop runs whose rounding may depend on that. It must be the same on every call and
    /// in every run, so only sizes count. `resident` is the size of the arrays that a device may
    /// hold, and the loops of a `blocked` region must not part.
    pub fn side_by_size(self, estimate: Estimate, resident: u64, blocked: bool) -> Side {
        let (operations, has_native) = (estimate.operations, self.cores.is_some());
        let is_huge = !blocked && operations * USUAL_RATE >= SECOND_COMPILER.long;
        match resident {
            0 if operations < 1e5 || operations < 2e6 && !has_native => Side::Host,
            0 if operations < 2e6 => Side::Native,
            // Fetching these costs no more than reading the reduction's result would.
            1..=0x4_0000 if operations < 5e4 => Side::Host,
            _ if has_native && !is_huge && (self.driver)() == Driver::Cpu => Side::Native,
            _ => Side::Driver,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GPU_ALONE: Offer = Offer { cores: None, driver: &|| Driver::Other };

    /// The sides of `calls` calls, which take these times on the host and on the device.
    fn sides(operations: f64, host: f64, device: f64, calls: usize) -> Vec<Side> {
        let (worth, estimate) = (Worth::new(), Estimate { operations, ..Estimate::default() });
        let call = |_| {
            let side = if worth.is_trivial(estimate) {
                Side::Host
            } else {
                worth.side(estimate, GPU_ALONE)
            };
            worth.record(side, operations, if side == Side::Host { host } else { device });
            side
        };
        (0..calls).map(call).collect()
    }

    fn launches(sides: &[Side]) -> usize {
        sides.iter().filter(|&&side| side == Side::Driver).count()
    }

    #[test]
    fn a_short_loop_never_leaves_the_host() {
        assert_eq!(launches(&sides(1e5, 5e3, 3e4, 100_000)), 0);
    }

    #[test]
    fn a_longer_one_moves_once_it_has_repaid_the_build() {
        let sides = sides(1e7, 1e6, 1e5, 200);
        assert_eq!((launches(&sides[..100]), launches(&sides[100..])), (0, 100));
    }

    #[test]
    fn a_long_one_never_meets_the_host() {
        assert_eq!(launches(&sides(1e10, 3e9, 1e7, 50)), 50);
    }

    #[test]
    fn a_host_that_lost_while_it_was_disturbed_comes_back() {
        let (worth, estimate) = (Worth::new(), Estimate { operations: 1e6, ..Estimate::default() });
        let mut last = Side::Host;
        let call = |number| {
            let side = worth.side(estimate, GPU_ALONE);
            let slow = number < 600 || last == Side::Driver;
            let host = if slow { 3e5 } else { 1e5 };
            worth.record(side, estimate.operations, if side == Side::Host { host } else { 2e5 });
            last = side;
            side
        };
        let sides: Vec<_> = (0..2000).map(call).collect();
        assert!(launches(&sides[400..600]) > 190 && launches(&sides[1000..]) < 30);
    }

    #[test]
    fn a_host_that_was_quick_at_another_size_is_tried() {
        let worth = Worth::new();
        (0..5000).for_each(|_| worth.record(Side::Host, 1e6, 2.5e4));
        let call = |_| {
            let side = worth.side(Estimate { operations: 4e6, ..Estimate::default() }, GPU_ALONE);
            worth.record(side, 4e6, if side == Side::Host { 1e5 } else { 2e5 });
            side
        };
        assert!(launches(&(0..200).map(call).collect::<Vec<_>>()) < 20);
    }

    #[test]
    fn a_device_that_is_slower_is_left() {
        assert_eq!(launches(&sides(1e6, 1e5, 1e6, 5000)), WARM_UP as usize);
        assert_eq!(launches(&sides(1e9, 1e8, 1e9, 50)), WARM_UP as usize);
    }

    /// How many calls each side gets, given the time that each takes.
    fn shares(driver: &dyn Fn() -> Driver, times: [f64; 3], calls: usize) -> [usize; 3] {
        let operations = times[0] / USUAL_RATE;
        let (worth, estimate) = (Worth::new(), Estimate { operations, ..Estimate::default() });
        let mut shares = [0; 3];
        for _ in 0..calls {
            let side = worth.side(estimate, Offer { cores: Some(8), driver });
            worth.record(side, operations, times[side as usize]);
            shares[side as usize] += 1;
        }
        shares
    }

    #[test]
    fn a_middling_loop_soon_runs_natively_and_starts_no_driver() {
        let never = || unreachable!("the drivers have started");
        assert_eq!(shares(&never, [1e5, 2e4, 1e4], 1000), [20, 980, 0]);
    }

    #[test]
    fn a_driver_for_the_cpu_must_repay_more_than_a_gpu() {
        let times = [5e6, 1e6, 1e5];
        assert_eq!(shares(&|| Driver::Other, times, 10_000), [0, 100, 9900]);
        assert_eq!(shares(&|| Driver::Cpu, times, 10_000), [0, 5000, 5000]);
        assert_eq!(shares(&|| Driver::None, times, 10_000), [0, 10_000, 0]);
    }

    #[test]
    fn a_gpu_that_beats_one_core_but_not_all_is_left() {
        assert_eq!(shares(&|| Driver::Other, [1e8, 1e7, 4e7], 100), [0, 97, 3]);
    }
}
