//! `OFFLOAD_PROFILE`: times every command with the device's own events, and reports at exit.

mod table;
mod trace;

use super::{Location, emit};
use crate::backend::{self, Command, Event};
use crate::settings::{self, Profile};
use std::cell::Cell;
use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::time::{Duration, Instant};
use trace::{Activity, Timeline, Track};

/// What one loop has cost, or the copies that host code caused between loops.
#[derive(Default)]
struct Row {
    calls: u64,
    plain_calls: u64,
    builds: u64,
    build_time: Duration,
    kernels: u64,
    kernel_time: Duration,
    /// The times that the host has waited for a device.
    waits: u64,
    copies: u64,
    copy_time: Duration,
    uploaded: u64,
    downloaded: u64,
    traffic: Traffic,
}

/// What the kernels of a loop do, as far as its sizes tell.
#[derive(Clone, Copy, Default)]
pub(crate) struct Traffic {
    /// The footprints that are read, and those that are written.
    pub bytes: f64,
    pub flops: f64,
    /// Some trip count or branch hangs on the data.
    pub guessed: bool,
}

struct Pending {
    at: Option<Location>,
    queue: &'static backend::Track,
    command: Command,
    queued: Instant,
    event: Event,
}

#[derive(Default)]
struct Record {
    rows: BTreeMap<Option<Location>, Row>,
    pending: VecDeque<Pending>,
    wants_table: bool,
    timeline: Option<(PathBuf, Timeline)>,
}

static RECORD: Mutex<Option<Record>> = Mutex::new(None);

thread_local! {
    static LOOP: Cell<Option<Location>> = const { Cell::new(None) };
}

/// While it lives, this thread's commands count towards one loop.
pub(crate) struct Attribution(Option<Location>);

pub(crate) fn attribute(at: impl Into<Option<Location>>) -> Attribution {
    Attribution(LOOP.replace(at.into()))
}

/// The loop that this thread works for.
pub(crate) fn attributed() -> Option<Location> {
    LOOP.get()
}

impl Drop for Attribution {
    fn drop(&mut self) {
        LOOP.set(self.0);
    }
}

fn lock() -> MutexGuard<'static, Option<Record>> {
    RECORD.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Changes the record, if the profile is on.
fn note(change: impl FnOnce(&mut Record)) {
    static AT_EXIT: Once = Once::new();
    let wanted = &settings::current().profile;
    if *wanted == Profile::Off || crate::fork::is_stranded() {
        return;
    }
    AT_EXIT.call_once(report_at_exit);
    let mut record = lock();
    let record = record.get_or_insert_default();
    match wanted {
        Profile::Trace(path) => {
            record.timeline.get_or_insert_with(|| (path.clone(), Timeline::new()));
        }
        _ => record.wants_table = true,
    }
    change(record);
}

/// Notes one call of a loop: what it did on a device, or `None` if the plain loop ran.
pub(crate) fn call(at: Location, traffic: Option<Traffic>) {
    note(|record| {
        let row = record.rows.entry(Some(at)).or_default();
        row.calls += 1;
        let Some(traffic) = traffic else { return row.plain_calls += 1 };
        row.traffic.bytes += traffic.bytes;
        row.traffic.flops += traffic.flops;
        row.traffic.guessed |= traffic.guessed;
    });
}

/// Notes that the host has waited for the results of a loop, or of whichever loop wrote an array.
pub(crate) fn wait(at: Option<Location>) {
    note(|record| record.rows.entry(at).or_default().waits += 1);
}

/// Notes the work on a program since `start`: a build, or else loading or saving its binary.
pub(crate) fn build(at: Location, start: Instant, cached: bool) {
    let took = start.elapsed();
    note(|record| {
        let row = record.rows.entry(Some(at)).or_default();
        row.builds += u64::from(!cached);
        row.build_time += took;
        if let Some((_, timeline)) = &mut record.timeline {
            timeline.add(Track::Host, Some(at), Activity::Build { cached }, start, took);
        }
    });
}

/// Notes a command that has just been queued.
pub(crate) fn record(
    queue: &'static backend::Track,
    command: Command,
    queued: Instant,
    event: Event,
) {
    // Handlers run last first, and the report must come before the driver shuts down.
    static AFTER_THE_DRIVER: Once = Once::new();
    AFTER_THE_DRIVER.call_once(report_at_exit);
    note(|record| {
        record.pending.push_back(Pending { at: attributed(), queue, command, queued, event });
        while record.pending.front().is_some_and(|oldest| oldest.event.has_ended()) {
            record.resolve_oldest();
        }
    });
}

impl Record {
    fn resolve_oldest(&mut self) {
        let Some(Pending { at, queue, command, queued, event }) = self.pending.pop_front() else {
            return;
        };
        let times = event.times();
        let took = Duration::from_nanos(times.end.saturating_sub(times.start));
        let row = self.rows.entry(at).or_default();
        match command {
            Command::Kernel { builds, .. } => {
                row.kernels += 1;
                if builds {
                    row.build_time +=
                        Duration::from_nanos(times.start.saturating_sub(times.queued));
                }
            }
            Command::Upload(bytes) => row.uploaded += bytes as u64,
            Command::Download(bytes) => row.downloaded += bytes as u64,
            Command::Internal(_) => {}
        }
        if let Command::Upload(_) | Command::Download(_) = command {
            row.copies += 1;
            row.copy_time += took;
        } else {
            row.kernel_time += took;
        }
        if let Some((_, timeline)) = &mut self.timeline {
            let start = timeline.host_time(queue, queued, times);
            timeline.add(Track::Queue(queue), at, Activity::Command(command), start, took);
        }
    }
}

fn report_at_exit() {
    extern "C" fn report() {
        if crate::fork::is_stranded() {
            // The record is the parent's.
            return;
        }
        let Some(mut record) = lock().take() else { return };
        // The commands of a lost device show no time.
        let _ = backend::finish_all();
        while !record.pending.is_empty() {
            record.resolve_oldest();
        }
        if record.wants_table {
            emit(&table::render(&record.rows));
        }
        if let Some((path, timeline)) = record.timeline
            && let Err(error) = timeline.write(&path)
        {
            // A logger may need thread-locals, which are gone by now.
            emit(&format!("offload: warning: the profile is not in {}: {error}", path.display()));
        }
    }
    // SAFETY: the function does not unwind.
    unsafe { libc::atexit(report) };
}
