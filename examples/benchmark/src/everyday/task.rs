//! An everyday loop's data, and its contest.

use std::cell::Cell;
use std::ops::Deref;

use offload::{Array, Value, View, ViewMut};

use crate::check::Check;
use crate::contest::Contest;
use crate::data::{Element, Operand, Output, duplicate, noise, scramble, tabulate};
use crate::outcome::{Outcome, Unit};
use crate::peer::Peer;
use crate::pytorch::Problem;
use crate::worker::Setup;

/// The work of one call.
pub enum Work {
    Bytes(usize),
    Flops(usize),
}

/// How closely the offloaded loop must match the rayon version.
#[derive(Clone, Copy)]
pub enum Match {
    Exact,
    Rounded,
    /// Each round builds on the rounding of the last.
    Iterated,
}

/// An array that is only read: a slice to rayon, and a view to the offloaded loop.
pub struct Input<T: Value> {
    values: Vec<T>,
    resident: Option<Array<T>>,
}

impl<T: Value> Input<T> {
    pub fn view(&self) -> View<'_, T> {
        self.resident.as_ref().map_or_else(|| View::from(&self.values[..]), |it| it.view(..))
    }

    /// Row `index`, where each is `len` long.
    pub fn row(&self, index: usize, len: usize) -> &[T] {
        &self.values[index * len..][..len]
    }
}

impl<T: Value> Deref for Input<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.values
    }
}

pub fn zeros<T: Element>(len: usize) -> Vec<T> {
    tabulate(len, |_| T::zeroed())
}

/// PyTorch makes the same arrays as a task does, if it is asked for them in the same order.
pub struct Task<'a> {
    setup: &'a Setup<'a>,
    problem: &'a Problem,
    streams: Cell<u64>,
}

impl<'a> Task<'a> {
    pub fn new(setup: &'a Setup<'a>, problem: &'a Problem) -> Self {
        Task { setup, problem, streams: Cell::new(0) }
    }

    fn next_stream(&self) -> u64 {
        self.streams.replace(self.streams.get() + 1)
    }

    fn input<T: Element>(&self, values: Vec<T>) -> Input<T> {
        Input { resident: self.setup.on_gpu().then(|| duplicate(&values).into()), values }
    }

    /// Noise for a loop to update.
    pub fn start(&self, len: usize) -> Vec<f32> {
        noise(self.next_stream(), len)
    }

    pub fn noise(&self, len: usize) -> Input<f32> {
        self.input(self.start(len))
    }

    /// Whole numbers in `0..bound`.
    pub fn below<T: Element>(&self, bound: usize, len: usize) -> Input<T>
    where
        u64: num_traits::AsPrimitive<T>,
    {
        let first = self.next_stream() << 40;
        let number = |i| (scramble(first + i as u64) >> 16) % bound as u64;
        self.input(tabulate(len, |i| num_traits::AsPrimitive::as_(number(i))))
    }

    /// Both versions begin with `start` in their output. Rayon's gives the expected values.
    pub fn run<S: Value + Send + Sync, T: Element>(
        &self,
        work: Work,
        closeness: Match,
        start: Vec<S>,
        offloaded: impl Fn(ViewMut<S>),
        with_rayon: impl Fn(&mut [S]),
    ) -> Outcome
    where
        Vec<S>: Output<T>,
        Operand<S>: Output<T>,
    {
        let mut expected = duplicate(&start);
        with_rayon(&mut expected);
        let expected = expected.output();
        let check = Check::exact(|i| expected[i]).within(match closeness {
            Match::Exact => 0.0,
            Match::Rounded => T::ROUNDING,
            Match::Iterated => 40.0 * T::ROUNDING,
        });
        let mut contest = match work {
            Work::Bytes(count) => Contest::new(self.setup, count, Unit::Bytes, check),
            Work::Flops(count) => Contest::new(self.setup, count, Unit::Flops, check),
        };
        contest.enter(Peer::Offload, || self.setup.operand(&start), |it| offloaded(it.view_mut()));
        contest.enter(Peer::Rayon, || duplicate(&start), |it| with_rayon(it));
        contest.enter_pytorch(self.problem, expected.len());
        contest.finish()
    }
}
