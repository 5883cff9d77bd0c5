//! Runs one computation with the plain loops and offloaded, and times both.

use std::fmt;
use std::time::{Duration, Instant};

use offload::{Devices, Settings};

/// How long a computation took in each way. Its `Display` gives the speed-ups.
pub struct Timings {
    /// With the plain loops.
    pub plain: Duration,
    /// Offloaded, from data on the host to results on the host.
    pub with_transfers: Duration,
    /// Offloaded, with the data staying on the device.
    pub resident: Duration,
}

impl fmt::Display for Timings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let device = offload::device_name().unwrap_or("none, so the plain loops ran");
        let [plain, moved, resident] =
            [self.plain, self.with_transfers, self.resident].map(|it| it.as_secs_f64() * 1e3);
        writeln!(f, "device: {device}")?;
        writeln!(f, "plain loops       {plain:10.2} ms")?;
        writeln!(f, "with transfers    {moved:10.2} ms {:8.2}×", plain / moved)?;
        write!(f, "without transfers {resident:10.2} ms {:8.2}×", plain / resident)
    }
}

/// The results of a [`race`].
pub struct Race<R> {
    /// What the plain loops gave.
    pub plain: R,
    /// What the offloaded loops gave.
    pub offloaded: R,
    /// How long they took.
    pub timings: Timings,
}

/// Runs `work` with the plain loops.
pub fn on_host<R>(work: impl FnOnce() -> R) -> R {
    Settings::default().device(Devices::Host).scope(work)
}

/// The time of `work`, the loops that it leaves queued included.
pub fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    offload::wait();
    start.elapsed()
}

/// Times `compute` on what `set_up` gives. `result` reads the outcome, and so brings it to the host.
pub fn race<State, T: Clone>(
    set_up: impl Fn() -> State,
    compute: impl Fn(&mut State),
    result: impl Fn(&State) -> &[T],
) -> Race<Vec<T>> {
    let from_the_start = || {
        let mut state = set_up();
        let time = timed(|| {
            compute(&mut state);
            result(&state);
        });
        (result(&state).to_vec(), time, state)
    };
    let (plain, plain_time, _) = on_host(from_the_start);
    // The first run builds the kernels and leaves the data on the device.
    let (_, _, mut state) = from_the_start();
    let resident = (0..2).map(|_| timed(|| compute(&mut state))).fold(Duration::MAX, Ord::min);
    drop(state);
    let (offloaded, with_transfers, _) = from_the_start();
    Race { plain, offloaded, timings: Timings { plain: plain_time, with_transfers, resident } }
}
