//! Runs one loop: on a device if it can and should, or else by leaving it to the caller.

pub(crate) mod build;
mod candidates;
mod check;
mod columns;
mod doubt;
mod estimate;
mod execute;
mod fused;
mod guard;
mod host;
mod job;
mod observe;
mod ordered;
mod passed;
mod premises;
mod prepared;
mod prints;
mod rounding;
mod search;
mod site;
mod snapshot;
mod stand_in;
mod worth;

pub(crate) use execute::Bindings;
pub(crate) use job::{Job, Outcome, Stop};
pub(crate) use observe::count_kernels;
pub use observe::{LastSchedule, kernels_launched, last_schedule, launches_given_up};
pub(crate) use prepared::Plan;
pub use site::LoopSite;
pub use stand_in::{Room, StandIn};
pub(crate) use worth::Stopwatch;

use crate::backend::{self, Kind, fork};
use crate::backlog::{self, Answer, Backlog};
use crate::describe::place::{self, Capture, Place};
use crate::device::Device;
use crate::later::{Later, Scalars, Totals};
use crate::report::explain::{self, Stayed};
use crate::report::{self, profile};
use crate::settings::{self, Active, Devices, Profile};
use crate::{device, memory, stack};
use check::Check;
use columns::Columns;
use doubt::Ending;
use estimate::{Estimate, Known};
use offload_compiler::Table;
use offload_compiler::compose::late::Use;
use offload_compiler::facts::Described;
use offload_compiler::interpret::{self, Failure};
use offload_compiler::ir::{FaultKind, Input, PathId, Values};
use offload_compiler::premise::Premises;
use prepared::Prepared;
use rounding::Rounding;
use site::Instance;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use worth::{Driver, Offer, Side};

type Places<'a> = Table<PathId, Place<'a>>;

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
    let Setting { condition, backlog, may_wait, tracked } = *setting;
    // SAFETY: by this function's contract.
    let scalars = unsafe { Scalars::new(tracked, captures) };
    let call = Call { settings: &settings, instance, backlog, may_wait, scalars, columns: None };
    // SAFETY: by this function's contract.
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
            if site.is_first(Stayed::Fallback) {
                report::warn(Some(site.at), format_args!("this loop runs on the host: {why}"));
            }
            Plain::Alone
        }
        Declined::Stop(stop) => stop.panic(site.at),
    };
    if !matches!(settings.profile, Profile::Off) && !matches!(plain, Plain::Checked(_)) {
        profile::call(site.at, None);
    }
    // SAFETY: by this function's contract.
    unsafe { instance.settle(captures) };
    Launch { plain: Some(plain), stop: None }
}

#[derive(Clone, Copy)]
struct Call<'a> {
    settings: &'a Active,
    instance: &'static Instance,
    backlog: Option<&'a Backlog>,
    may_wait: bool,
    scalars: Scalars<'a>,
    columns: Option<&'a Columns>,
}

impl Call<'_> {
    #[inline]
    #[track_caller]
    /// Finishes the earlier loops, and learns the numbers that they give.
    fn catch_up(self) {
        self.flush();
        self.scalars.settle(|_| true);
    }

    fn flush(self) {
        if let Some(backlog) = self.backlog {
            backlog.flush();
        }
    }

    /// # Safety
    /// As for [`launch`].
    #[inline]
    unsafe fn offload(self, captures: &[Capture], condition: bool) -> Result<Exit, Declined> {
        if !condition {
            return Err(Declined::Stayed(Stayed::Condition, Plain::Alone));
        }
        if matches!(self.settings.devices, Devices::Host) {
            return Err(Declined::Stayed(Stayed::Chosen, Plain::Alone));
        }
        if fork::is_interrupted() {
            return Err(self.without_device());
        }
        // SAFETY: by this function's contract.
        let (prepared, premises) = unsafe { self.instance.prepared(captures, || self.catch_up()) }?;
        if !premises.columns.is_empty() {
            // SAFETY: by this function's contract.
            return stack::with_enough(|| unsafe {
                self.with_columns(prepared, premises, captures)
            });
        }
        let may_stay =
            self.settings.may_stay_on_host() && !self.backlog.is_some_and(Backlog::has_steps);
        // SAFETY: by this function's contract.
        if may_stay && unsafe { is_trivial_again(prepared, captures) } {
            return Err(Declined::Stayed(Stayed::Small, Plain::Alone));
        }
        // SAFETY: by this function's contract.
        stack::with_enough(|| unsafe { self.locate_and_run(prepared, captures, may_stay) })
    }

    /// Runs a loop over the rows of lists. Their columns last for this launch, so it cannot wait.
    ///
    /// # Safety
    /// As for [`launch`], and the captures must fulfil the premises.
    #[inline(never)]
    unsafe fn with_columns(
        self,
        prepared: &'static Prepared,
        premises: &Premises,
        captures: &[Capture],
    ) -> Result<Exit, Declined> {
        self.catch_up();
        // SAFETY: by this function's contract.
        let columns = unsafe { Columns::new(premises, captures) };
        let all: Vec<_> = captures.iter().copied().chain(columns.captures()).collect();
        let call = Call { backlog: None, may_wait: false, columns: Some(&columns), ..self };
        // SAFETY: these are the nest's captures, and all outlive the launch.
        let mut outcome =
            unsafe { call.locate_and_run(prepared, &all, self.settings.may_stay_on_host()) };
        if let Err(Declined::Check(check)) = &mut outcome {
            check.columns = Some(columns);
        }
        outcome
    }

    #[cold]
    fn without_device(self) -> Declined {
        static WARNED: AtomicBool = AtomicBool::new(false);
        match (backend::barred(), self.settings.strict) {
            (None, true) => Stop::Fallback("there is no device".into()).into(),
            (None, false) => Declined::Stayed(Stayed::NoDevice, Plain::Alone),
            (Some(hazard), true) => Stop::Fallback(hazard.to_string()).into(),
            (Some(hazard), false) => {
                if !WARNED.swap(true, Relaxed) {
                    report::warn(None, format_args!("every loop runs on the host: {hazard}"));
                }
                Declined::Stayed(Stayed::Fallback, Plain::Alone)
            }
        }
    }

    /// # Safety
    /// As for [`launch`].
    #[inline(never)]
    unsafe fn locate_and_run(
        self,
        prepared: &'static Prepared,
        captures: &[Capture],
        may_stay: bool,
    ) -> Result<Exit, Declined> {
        // SAFETY: by this function's contract.
        let places = unsafe { place::locate(&prepared.nest.symbols.paths, captures) };
        if let Some(backlog) = self.backlog {
            backlog.before_inputs(&prepared.nest, &places);
        }
        if !self.scalars.is_empty() {
            let needs_all =
                prepared.passes.is_some() || !prepared.shown.is_empty() || self.settings.check;
            self.scalars
                .settle(|number| needs_all || prepared.uses().get(number) == Some(&Use::Host));
        }
        // SAFETY: the places are the nest's, and live.
        unsafe {
            let (side, mut stopwatch) =
                if may_stay { self.weigh(prepared, &places)? } else { (Side::Driver, None) };
            // A child would find the locks that this thread holds.
            let _under_way = fork::Unforkable::begin();
            let devices = match side {
                Side::Native => device::native().into(),
                _ => device::able(self.settings, prepared.needs),
            };
            self.columns.inspect(|columns| columns.gather());
            let exit = self.run(prepared, &places, captures, &devices, &mut stopwatch)?;
            self.columns.inspect(|columns| columns.scatter());
            if let Some(stopwatch) = stopwatch {
                stopwatch.stop();
            }
            Ok(exit)
        }
    }

    /// Declines a loop that is better off on the host. Any other gets its side, and may be timed.
    ///
    /// # Safety
    /// `places` must be live, and those of the nest.
    #[inline]
    unsafe fn weigh(
        self,
        prepared: &'static Prepared,
        places: &Places,
    ) -> Result<(Side, Option<Stopwatch>), Declined> {
        let stay = |plain| Err(Declined::Stayed(Stayed::Small, plain));
        // Time must decide nothing that the bits depend on.
        let by_size = prepared.rounding != Rounding::Exact
            || self.backlog.is_some_and(Backlog::places_by_size);
        if !by_size && places.values().any(memory::is_on_a_device) {
            return Ok((Side::Driver, None));
        }
        // SAFETY: by this function's contract.
        let estimate = unsafe { estimate(prepared, places) }?;
        let worth = &prepared.worth;
        if !by_size && worth.is_trivial(estimate) {
            if !prepared.estimator.needs_prologue && !device::any_has_own_memory() {
                // SAFETY: by this function's contract.
                let read = |input, ty| unsafe { host::input(input, ty, places) }.bits();
                worth.trivial.store(prepared.estimator.digest(read), Relaxed);
            }
            return stay(Plain::Alone);
        }
        let driver = || match device::able(self.settings, prepared.needs).first() {
            Some(device) if device.target.native => Driver::None,
            Some(device) if device.properties().kind == Kind::Cpu => Driver::Cpu,
            _ => Driver::Other,
        };
        let cores = device::native().first().map(|native| native.target.compute_units);
        let offer = Offer { cores, driver: &driver };
        if by_size {
            let resident = prepared.resident_bytes(places);
            return match offer.side_by_size(
                estimate,
                resident,
                self.backlog.is_some_and(Backlog::is_of_steps),
            ) {
                Side::Host => stay(Plain::Alone),
                side => Ok((side, None)),
            };
        }
        match worth.side(estimate, offer) {
            Side::Host => stay(Plain::Timed(worth.start(Side::Host, estimate))),
            side => Ok((side, Some(worth.start(side, estimate)))),
        }
    }

    /// # Safety
    /// `places` must be live, and those that the nest reaches from `captures`.
    unsafe fn run(
        self,
        prepared: &'static Prepared,
        places: &Places,
        captures: &[Capture],
        devices: &[&'static Device],
        stopwatch: &mut Option<Stopwatch>,
    ) -> Result<Exit, Declined> {
        if devices.is_empty() {
            return Err(self.without_device());
        }
        if !prepared.shown.is_empty() {
            self.flush();
            prepared.shown.iter().for_each(|&path| places[path].name.settle());
        }
        // SAFETY: by this function's contract.
        let values = unsafe { values(prepared, places) }?;
        let _attribution = profile::attribute(prepared.at);
        if prepared.range(&values).is_empty() {
            profile::call(prepared.at, Some(profile::Traffic::default()));
            return Ok(None);
        }
        if let Some(passes) = &prepared.passes {
            self.flush();
            // SAFETY: by this function's contract.
            return unsafe { ordered::run(self, (prepared, &values), passes, captures, devices) };
        }
        // SAFETY: by this function's contract. A job that is recorded is run before its places change.
        let job = unsafe { self.job(prepared, places, values, devices) }?;
        let answer = match (self.backlog, devices) {
            // Several devices exchange their halos after every loop.
            (Some(backlog), &[device]) if !self.settings.check => {
                backlog.offer(backlog::Offer {
                    job: &job,
                    device,
                    stopwatch: *stopwatch,
                    may_wait: self.may_wait,
                })?
            }
            _ => Answer::Refused,
        };
        match answer {
            Answer::Recorded(totals) => {
                totals.inspect(|totals| self.scalars.take_results(&job, prepared.uses(), totals));
                *stopwatch = None;
                Ok(None)
            }
            Answer::Ran(outcome) => {
                *stopwatch = None;
                self.finish((prepared, &job), Some(*outcome), devices, places)
            }
            Answer::Refused => {
                self.flush();
                *stopwatch =
                    stopwatch.map(|it| if self.backlog.is_some() { it.restarted() } else { it });
                self.finish((prepared, &job), None, devices, places)
            }
        }
    }

    /// The job of a loop without an order. It takes pending inputs on the device, or waits for them.
    ///
    /// # Safety
    /// As for [`Job::new`].
    unsafe fn job(
        self,
        prepared: &'static Prepared,
        places: &Places,
        first_values: Values,
        devices: &[&'static Device],
    ) -> Result<Job, Declined> {
        // SAFETY: by this function's contract.
        let mut job = unsafe { Job::new(prepared, places, first_values) }?;
        if self.scalars.is_empty() {
            return Ok(job);
        }
        let uses = prepared.uses();
        let may_be_late = matches!(devices, [one] if !one.shares_memory)
            && !self.backlog.is_some_and(Backlog::is_of_steps);
        if let Some(late) =
            may_be_late.then(|| self.scalars.taken_late(&job, uses, devices[0])).flatten()
        {
            job = late;
        } else if self.scalars.settle(|number| matches!(uses.get(number), Some(Use::Input(_)))) {
            // SAFETY: by this function's contract.
            job = unsafe { Job::new(prepared, places, values(prepared, places)?) }?;
        }
        job.keeps_totals =
            !self.settings.check && doubt::is_plain(&job) && self.scalars.take_all_results(uses);
        Ok(job)
    }

    /// Runs the job that has the loop's effects, unless a backlog has, and ends the loop.
    fn finish(
        self,
        (whole, job): (&Prepared, &Job),
        ran: Option<Outcome>,
        devices: &[&'static Device],
        places: &Places,
    ) -> Result<Exit, Declined> {
        let (prepared, is_counted) = (job.prepared, ran.is_some());
        if self.settings.check {
            let check = Check::run(job, devices, places)?;
            job.note_call();
            return Err(Declined::Check(check));
        }
        // The job's own nest may be a variant, which takes some captures in another way.
        let uses = || whole.uses();
        let settle =
            || self.scalars.settle(|number| matches!(uses().get(number), Some(Use::Reduced(..))));
        let ending = if doubt::is_plain(job) {
            let mut outcome = ran.map_or_else(|| job.run_whole(devices), Ok)?;
            if let Some(storage) = outcome.totals.take() {
                self.scalars.take_results(job, uses(), &Totals::on_device(job.at(), storage));
                Ending::Complete
            } else {
                settle();
                doubt::conclude(job, outcome)
            }
        } else {
            settle();
            doubt::run(job, devices, &mut |message, operands| {
                crate::describe::report::print(&prepared.nest.symbols, message, operands, places);
            })?
        };
        if !is_counted && !matches!(ending, Ending::Doubt) {
            job.note_call();
        }
        match ending {
            Ending::Complete => Ok(None),
            Ending::Exit(operands) => Ok(Some(operands[0].bits())),
            Ending::Fault(failure) => raise(prepared, &failure, places),
            Ending::Doubt => Err(Declined::Stayed(Stayed::Doubt, Plain::Alone)),
        }
    }
}

/// Whether the loop has the sizes that were last too small even to time, and no device can have its
/// data. This reads those sizes alone, since the rest takes as long as a short loop.
///
/// # Safety
/// As for [`launch`].
#[inline]
unsafe fn is_trivial_again(prepared: &Prepared, captures: &[Capture]) -> bool {
    let read = |input: Input, ty| {
        // SAFETY: by this function's contract.
        input.path().map_or(0, |path| unsafe {
            let place = place::find(&prepared.nest.symbols.paths, captures, path);
            place::current(input, ty, &place).bits()
        })
    };
    let last = prepared.worth.trivial.load(Relaxed);
    last != 0 && !device::any_has_own_memory() && prepared.estimator.digest(read) == last
}

/// # Safety
/// `places` must be live, and those of the nest.
#[inline]
unsafe fn estimate(prepared: &Prepared, places: &Places) -> Result<Estimate, Declined> {
    let estimator = &prepared.estimator;
    // SAFETY: by this function's contract.
    unsafe {
        if estimator.needs_prologue {
            return Ok(estimator.given(&values(prepared, places)?));
        }
        Ok(estimator.estimate(Known::Inputs(|input, ty| host::input(input, ty, places))))
    }
}

/// Reads the inputs, and runs the prologue.
///
/// # Safety
/// `places` must be live, and those of the nest.
unsafe fn values(prepared: &Prepared, places: &Places) -> Result<Values, Declined> {
    // SAFETY: by this function's contract.
    let read = |input, ty| unsafe { host::input(input, ty, places) };
    interpret::prologue(&prepared.nest, read).map_err(|failure| {
        raise_unless_plain(prepared, &failure, places);
        Declined::Fault
    })
}

fn raise(prepared: &Prepared, failure: &Failure, places: &Places) -> ! {
    crate::describe::report::raise(&prepared.nest.symbols, failure.id, &failure.operands, places)
}

/// Raises a fault that the plain loop would not meet, since it knows nothing of clauses.
fn raise_unless_plain(prepared: &Prepared, failure: &Failure, places: &Places) {
    if let FaultKind::Section(_) = prepared.nest.symbols.checks[failure.id].kind {
        raise(prepared, failure, places);
    }
}
