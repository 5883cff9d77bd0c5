//! The way of one call of a loop, from its captures to its end.

use super::check::Check;
use super::columns::Columns;
use super::doubt::{self, Ending};
use super::site::Instance;
use super::{Declined, Exit, Plain, ordered, side};
use crate::backlog::{self, Answer, Backlog};
use crate::device::{self, Device};
use crate::job::worth::Side;
use crate::job::{Job, Outcome, Prepared, Stop, Stopwatch};
use crate::later::{Scalars, Totals};
use crate::place::{Capture, Live, Places};
use crate::report::explain::Stayed;
use crate::report::{self, profile};
use crate::settings::{Active, Devices};
use crate::{backend, describe, fork, split, stack};
use offload_compiler::compose::late::Use;
use offload_compiler::interpret::{self, Failure};
use offload_compiler::ir::{FaultKind, Values};
use offload_compiler::premise::Premises;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    pub settings: &'a Active,
    pub instance: &'static Instance,
    pub backlog: Option<&'a Backlog>,
    pub may_wait: bool,
    pub scalars: Scalars<'a>,
    pub columns: Option<&'a Columns>,
}

impl Call<'_> {
    /// Finishes the earlier loops, and learns the numbers that they give.
    #[track_caller]
    fn catch_up(self) {
        self.flush();
        self.scalars.settle(|_| true);
    }

    #[inline]
    #[track_caller]
    pub fn flush(self) {
        if let Some(backlog) = self.backlog {
            backlog.flush();
        }
    }

    /// # Safety
    /// `captures` must be the instance's, and stay in place as [`super::launch`] demands.
    #[inline]
    pub unsafe fn offload(self, captures: &[Capture], condition: bool) -> Result<Exit, Declined> {
        if !condition {
            return Err(Declined::Stayed(Stayed::Condition, Plain::Alone));
        }
        if matches!(self.settings.devices, Devices::Host) {
            return Err(Declined::Stayed(Stayed::Chosen, Plain::Alone));
        }
        if fork::is_interrupted() {
            return Err(self.without_device());
        }
        // SAFETY: the captures are the instance's.
        let (prepared, premises) = unsafe { self.instance.prepared(captures, || self.catch_up()) }?;
        if !premises.columns.is_empty() {
            // SAFETY: that version was chosen because they fulfil its premises.
            let run = || unsafe { self.with_columns(prepared, premises, captures) };
            return stack::with_enough(run);
        }
        // SAFETY: the nest was made of the instance's description, and has no further captures.
        let live = unsafe { Live::new(&prepared.nest, captures) };
        let may_stay =
            self.settings.may_stay_on_host() && !self.backlog.is_some_and(Backlog::has_steps);
        if may_stay && side::is_trivial_again(prepared, live) {
            return Err(Declined::Stayed(Stayed::Small, Plain::Alone));
        }
        stack::with_enough(|| self.locate_and_run(prepared, live, may_stay))
    }

    /// Runs a loop over the rows of lists. Their columns last for this launch, so it cannot wait.
    ///
    /// # Safety
    /// As for [`Call::offload`], and the captures must fulfil the premises.
    #[inline(never)]
    unsafe fn with_columns(
        self,
        prepared: &'static Prepared,
        premises: &Premises,
        captures: &[Capture],
    ) -> Result<Exit, Declined> {
        self.catch_up();
        // SAFETY: the captures fulfil the premises, and outlive the columns.
        let columns = unsafe { Columns::new(premises, captures) };
        let all: Vec<_> = captures.iter().copied().chain(columns.captures()).collect();
        // SAFETY: the nest's captures are the loop's and then the columns. Its job runs at once.
        let live = unsafe { Live::new(&prepared.nest, &all) };
        let call = Call { backlog: None, may_wait: false, columns: Some(&columns), ..self };
        let mut outcome = call.locate_and_run(prepared, live, self.settings.may_stay_on_host());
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

    #[inline(never)]
    fn locate_and_run(
        self,
        prepared: &'static Prepared,
        live: Live,
        may_stay: bool,
    ) -> Result<Exit, Declined> {
        let places = live.locate();
        if let Some(backlog) = self.backlog {
            backlog.before_inputs(&prepared.nest, &places);
        }
        if !self.scalars.is_empty() {
            let needs_all =
                prepared.passes.is_some() || !prepared.shown.is_empty() || self.settings.check;
            self.scalars
                .settle(|number| needs_all || prepared.uses().get(number) == Some(&Use::Host));
        }
        let (side, mut stopwatch) =
            if may_stay { self.weigh(prepared, &places)? } else { (Side::Driver, None) };
        // A child would find the locks that this thread holds.
        let _under_way = fork::Unforkable::begin();
        let devices = match side {
            Side::Native => device::native().into(),
            _ => device::able(self.settings, prepared.needs),
        };
        self.columns.inspect(|columns| columns.gather());
        let exit = self.run(prepared, &places, live, &devices, &mut stopwatch)?;
        self.columns.inspect(|columns| columns.scatter());
        if let Some(stopwatch) = stopwatch {
            stopwatch.stop();
        }
        Ok(exit)
    }

    fn run(
        self,
        prepared: &'static Prepared,
        places: &Places,
        live: Live,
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
        let values = values(prepared, places)?;
        let _attribution = profile::attribute(prepared.at);
        if prepared.range(&values).is_empty() {
            profile::call(prepared.at, Some(profile::Traffic::default()));
            return Ok(None);
        }
        if let Some(passes) = &prepared.passes {
            self.flush();
            return ordered::run(self, (prepared, &values), passes, live, devices);
        }
        let job = self.job(prepared, places, values, devices)?;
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
    fn job(
        self,
        prepared: &'static Prepared,
        places: &Places,
        first_values: Values,
        devices: &[&'static Device],
    ) -> Result<Job, Declined> {
        let mut job = Job::new(prepared, places, first_values)?;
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
            job = Job::new(prepared, places, values(prepared, places)?)?;
        }
        job.keeps_totals =
            !self.settings.check && job.is_plain() && self.scalars.take_all_results(uses);
        Ok(job)
    }

    /// Runs the job that has the loop's effects, unless a backlog has, and ends the loop.
    pub(super) fn finish(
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
        let ending = if job.is_plain() {
            let mut outcome = ran.map_or_else(|| split::run(job, devices), Ok)?;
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
                describe::report::print(&prepared.nest.symbols, message, operands, places);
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

/// Reads the inputs, and runs the prologue.
pub(super) fn values(prepared: &Prepared, places: &Places) -> Result<Values, Declined> {
    let read = |input, ty| places.input(input, ty);
    interpret::prologue(&prepared.nest, read).map_err(|failure| {
        raise_unless_plain(prepared, &failure, places);
        Declined::Fault
    })
}

fn raise(prepared: &Prepared, failure: &Failure, places: &Places) -> ! {
    describe::report::raise(&prepared.nest.symbols, failure.id, &failure.operands, places)
}

/// Raises a fault that the plain loop would not meet, since it knows nothing of clauses.
pub(super) fn raise_unless_plain(prepared: &Prepared, failure: &Failure, places: &Places) {
    if let FaultKind::Section(_) = prepared.nest.symbols.checks[failure.id].kind {
        raise(prepared, failure, places);
    }
}
