//! The tracked variables that a loop captures, at its launch.
//!
//! A launch sees a copy of each, which the expansion puts back after a device has run the loop.

use super::{Formula, Later, Totals, read};
use crate::device::Device;
use crate::job::Job;
use crate::place::Capture;
use offload_compiler::compose::Term;
use offload_compiler::compose::late::{self, Piece, Use, Uses};
use smallvec::SmallVec;
use std::rc::Rc;
use std::sync::Arc;

/// A loop with more operations than this, and than so many for each byte, is long beside a wait. Its
/// schedule matters more, and may suffer from loads in the place of constants.
const SHORT: f64 = 1e7;
const OPERATIONS_A_BYTE: f64 = 8.0;

#[derive(Clone, Copy)]
pub(crate) struct Scalars<'a> {
    /// With the number of each among the captures.
    tracked: &'a [(usize, &'a Later)],
    captures: &'a [Capture<'a>],
}

impl<'a> Scalars<'a> {
    /// # Safety
    /// Those captures must be live, writable, and the variables that the `Later`s belong to or copies.
    #[inline]
    pub unsafe fn new(tracked: &'a [(usize, &'a Later)], captures: &'a [Capture<'a>]) -> Self {
        Scalars { tracked, captures }
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.tracked.is_empty()
    }

    fn pending(self) -> impl Iterator<Item = (usize, &'a Later, Rc<Formula>)> {
        self.tracked.iter().filter_map(|&(number, later)| Some((number, later, later.formula()?)))
    }

    /// Waits for the captures that are `chosen` by their number, and gives the launch their values.
    /// Says whether there were any.
    #[track_caller]
    pub fn settle(self, chosen: impl Fn(usize) -> bool) -> bool {
        let mut found = false;
        for (number, later, formula) in self.pending().filter(|it| chosen(it.0)) {
            let (value, mut known) = (formula.value(), Formula::at(0));
            let (bytes, copy) = (value.bits().to_le_bytes(), self.captures[number].address());
            // SAFETY: by the contract of `new`, and a formula has its variable's type.
            unsafe { copy.cast_mut().copy_from_nonoverlapping(bytes.as_ptr(), value.ty().size()) };
            // The variable itself is still stale, should the plain loop run.
            known.push_given(value);
            later.0.replace(Some(Rc::new(known)));
            found = true;
        }
        found
    }

    /// Comes when a device has taken the loop, so that the copies count.
    #[inline]
    pub fn accept_copies(self) {
        self.pending().filter(|it| it.2.totals.is_empty()).for_each(|it| _ = it.1.0.take());
    }

    /// The job that works its pending inputs out on the device, if it has any and should.
    pub fn taken_late(self, job: &Job, uses: &Uses, device: &'static Device) -> Option<Job> {
        let input = |(number, _, formula): (_, _, Rc<Formula>)| match uses.get(number)? {
            Use::Input(var) => Some((*var, formula)),
            _ => None,
        };
        let formulas: SmallVec<[_; 2]> = self.pending().filter_map(input).collect();
        let work = job.plan.work;
        // Under `fast_math` a kernel might not get the host's bits.
        let suits = !job.nest().fast_math
            && work.operations <= SHORT.max(OPERATIONS_A_BYTE * work.bytes as f64);
        if formulas.is_empty() || !suits {
            return None;
        }
        let (mut values, mut operands) = (job.values().clone(), job.operands.clone());
        for (_, formula) in &formulas {
            formula.given.iter().for_each(|&value| _ = values.push(Some(value)));
            formula
                .totals
                .iter()
                .try_for_each(|totals| totals.storage().map(|it| operands.push(it)))?;
        }
        let inputs: SmallVec<[(_, &[Term]); 2]> =
            formulas.iter().map(|it| (it.0, &it.1.terms[..])).collect();
        let rewrite = || late::taking(job.nest(), &inputs);
        let job = job.derive(("late", &inputs[..]), rewrite, values, operands, None).ok()?;
        job.suits(device).then_some(job)
    }

    /// Whether the loop reduces, and only into tracked variables.
    pub fn take_all_results(self, uses: &Uses) -> bool {
        uses.only_reduces
            && uses.reduced().all(|it| self.tracked.iter().any(|known| known.0 == it.0))
    }

    /// Gives those variables their new values, in terms of the job's `totals`.
    #[track_caller]
    pub fn take_results(self, job: &Job, uses: &Uses, totals: &Arc<Totals>) {
        for (number, ty, pieces) in uses.reduced() {
            let later = self.tracked.iter().find(|it| it.0 == number).expect("it is tracked").1;
            let mut new = Formula::at(std::ptr::from_ref(uses).addr());
            for &piece in pieces {
                match (piece, later.formula()) {
                    (Piece::Held, Some(held)) => new.push(&held),
                    (Piece::Held, None) => {
                        // SAFETY: by the contract of `new`, and the nest gives the capture this type.
                        new.push_given(unsafe { read(self.captures[number].address(), ty) });
                    }
                    (Piece::Host(atom), _) => {
                        let value = atom.constant().or_else(|| job.values()[atom.var()?]);
                        new.push_given(value.expect("the prologue has run"));
                    }
                    (Piece::Term(term), _) => {
                        new.terms.push(term);
                        new.totals.extend(matches!(term, Term::Word(..)).then(|| totals.clone()));
                    }
                }
            }
            assert!(!new.totals.is_empty(), "a reduction's result depends on its totals");
            later.0.replace(Some(Rc::new(new)));
        }
    }
}
