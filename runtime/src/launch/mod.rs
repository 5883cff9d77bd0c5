//! Runs one loop: on a device if it can and should, or else by leaving it to the caller.

mod call;
mod check;
mod columns;
mod doubt;
mod ordered;
mod premises;
mod prints;
mod side;
mod site;
mod snapshot;
mod stand_in;

pub use crate::job::observe::{LastSchedule, kernels_launched, last_schedule, launches_given_up};
pub use site::LoopSite;
pub use stand_in::{Room, StandIn};

use crate::backlog::Backlog;
use crate::job::{Stop, Stopwatch, observe};
use crate::later::{Later, Scalars};
use crate::place::Capture;
use crate::report::explain::{self, Stayed};
use crate::report::profile;
use crate::settings::{self, Profile};
use call::Call;
use check::Check;
use offload_compiler::facts::Described;

/// What became of a launch.
#[must_use]
pub struct Launch {
    plain: Option<Plain>,
    stop: Option<u64>,
}

/// The position at which a loop that ran on a device has left off.
type Exit = Option<u64>;

/// What follows the plain loop.
enum Plain {
    Alone,
    Timed(Stopwatch),
    Checked(Box<Check>),
}

/// Why the plain loop runs.
enum Declined {
    /// As it should.
    Stayed(Stayed, Plain),
    /// It is the one to meet a fault that the host foresees, or to leave under `OFFLOAD_CHECK`.
    Fault,
    Check(Box<Check>),
    Stop(Stop),
}

impl From<Stop> for Declined {
    fn from(stop: Stop) -> Declined {
        Declined::Stop(stop)
    }
}

impl Launch {
    /// Whether the caller must run the plain loop, and then call [`Launch::finish`].
    #[inline]
    pub fn runs_plain(&self) -> bool {
        self.plain.is_some()
    }

    /// The position of the iteration that leaves the loop, or of the item that a chain picks, if
    /// a device has found one. Everything before it has had its effect.
    #[inline]
    pub fn stop(&self) -> Option<usize> {
        self.stop.map(|position| position as usize)
    }

    #[inline]
    pub(crate) fn is_checked(&self) -> bool {
        matches!(self.plain, Some(Plain::Checked(_)))
    }

    pub(crate) fn forgo_check(&mut self) {
        if let Some(Plain::Checked(check)) = &mut self.plain {
            check.forgo();
        }
    }

    pub(crate) fn note_lengths(&mut self, device: usize, plain: usize) {
        if let Some(Plain::Checked(check)) = &mut self.plain {
            check.note_lengths(device, plain);
        }
    }

    #[inline]
    pub fn finish(self) {
        match self.plain {
            None | Some(Plain::Alone) => {}
            Some(Plain::Timed(stopwatch)) => stopwatch.stop(),
            Some(Plain::Checked(check)) => check.compare(),
        }
    }
}

/// What lies around one call of a loop.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    /// Its `if` clause.
    pub condition: bool,
    pub backlog: Option<&'a Backlog>,
    /// Another loop of the backlog follows, and the captures outlive the backlog.
    pub may_wait: bool,
    /// The captures that are tracked variables, by their numbers.
    pub tracked: &'a [(usize, &'a Later)],
}

/// Runs a loop on the device, or leaves it to the caller.
///
/// # Safety
/// `describe` must describe the loop whose live `captures` these are, and what they lead to must
/// stay in place until [`Launch::finish`]. The `setting` must be true of them.
#[track_caller]
pub unsafe fn launch(
    site: &'static LoopSite,
    describe: fn() -> Described,
    captures: &[Capture],
    setting: &Setting,
) -> Launch {
    let (settings, instance) = (settings::current(), site.instance(describe));
    let site = &site.reported;
    let Setting { condition, backlog, may_wait, tracked } = *setting;
    // SAFETY: the setting is true of these live captures.
    let scalars = unsafe { Scalars::new(tracked, captures) };
    let call = Call { settings: &settings, instance, backlog, may_wait, scalars, columns: None };
    // SAFETY: the instance is that of `describe`, whose captures these are.
    let result = unsafe { call.offload(captures, condition) };
    if result.is_err() || !may_wait {
        call.flush();
    }
    let declined = match result {
        Ok(stop) => {
            scalars.accept_copies();
            return Launch { plain: None, stop };
        }
        Err(Declined::Stayed(why, Plain::Timed(stopwatch))) if backlog.is_some() => {
            Declined::Stayed(why, Plain::Timed(stopwatch.restarted()))
        }
        Err(declined) => declined,
    };
    if let Declined::Fault | Declined::Stayed(Stayed::Doubt, _) = declined {
        observe::count_given_up();
    }
    let plain = match declined {
        Declined::Stayed(why, plain) => {
            if settings.explain && site.is_first(why) {
                explain::stayed(site.at, why);
            }
            plain
        }
        Declined::Fault => Plain::Alone,
        Declined::Check(check) => Plain::Checked(check),
        Declined::Stop(Stop::Fallback(why)) if !settings.strict => {
            site.fallback(&why);
            Plain::Alone
        }
        Declined::Stop(stop) => stop.panic(site.at),
    };
    if !matches!(settings.profile, Profile::Off) && !matches!(plain, Plain::Checked(_)) {
        profile::call(site.at, None);
    }
    // SAFETY: the captures are still this instance's, and live.
    unsafe { instance.settle(captures) };
    Launch { plain: Some(plain), stop: None }
}
