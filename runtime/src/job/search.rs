//! The measured search among a loop's candidate schedules.
//!
//! Each trial is one of the program's own launches, so no loop ever runs twice. The next candidate
//! gets its turn only when the loop has run for long enough to repay building it.

use crate::cache::{Key, Store};
use std::time::Duration;

/// Only the most promising candidates are tried.
const MAX_CANDIDATES: usize = 6;
/// The first launch of a trial is cold, so the least time of these counts.
const SAMPLES: u32 = 3;
/// A launch shorter than this is mostly overhead, which no schedule changes.
const SHORT: Duration = Duration::from_micros(100);
/// The least running time that pays for one more trial.
const PRICE: Duration = Duration::from_millis(500);
/// The same, for a search that an earlier run of the program began. It is so much higher that
/// running the same job again builds nothing.
const PRICE_WHEN_RESUMED: Duration = Duration::from_secs(10);

pub(crate) struct Search {
    candidates: usize,
    best: usize,
    /// The time of one operation with the best, once this run has measured it.
    best_rate: Option<f64>,
    /// The candidates before this one have had their trial.
    next: usize,
    trial: Option<Trial>,
    spent: Duration,
    price: Duration,
    memo: Option<(Store, Key)>,
}

struct Trial {
    candidate: usize,
    samples: u32,
    rate: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Turn {
    /// Time this candidate, and report.
    Trial(usize),
    Run(usize),
    /// The search is over.
    Final(usize),
}

impl Trial {
    fn of(candidate: usize) -> Option<Trial> {
        Some(Trial { candidate, samples: 0, rate: f64::INFINITY })
    }
}

impl Search {
    pub fn new(candidates: usize, memo: Option<(Store, Key)>) -> Search {
        let candidates = candidates.min(MAX_CANDIDATES);
        let saved = memo.as_ref().and_then(|(store, key)| store.load(key));
        let (best, next, price) = match saved.as_deref() {
            Some(&[best, next]) if usize::from(best) < candidates => {
                (best, next, PRICE_WHEN_RESUMED)
            }
            _ => (0, 1, PRICE),
        };
        let (best, next, spent) = (best.into(), next.into(), Duration::ZERO);
        let trial = Trial::of(best).filter(|_| next < candidates);
        let search = Search { candidates, best, best_rate: None, next, trial, spent, price, memo };
        if saved.is_none() {
            search.save();
        }
        search
    }

    pub fn best(&self) -> usize {
        self.best
    }

    /// `build` is how long the loop's last build took.
    pub fn turn(&mut self, operations: f64, build: Duration) -> Turn {
        if self.trial.is_none() && self.next >= self.candidates {
            return Turn::Final(self.best);
        }
        self.spent += Duration::from_nanos((self.best_rate.unwrap_or(0.0) * operations) as u64);
        if self.trial.is_none() && self.spent >= self.price.max(2 * build) * self.next as u32 {
            self.trial = Trial::of(self.next);
        }
        self.trial.as_ref().map_or(Turn::Run(self.best), |trial| Turn::Trial(trial.candidate))
    }

    /// Takes the time of a trial's launch, or `None` if the candidate failed. If it has just
    /// become the best, this gives how many times faster it is.
    pub fn report(
        &mut self,
        candidate: usize,
        operations: f64,
        took: Option<Duration>,
    ) -> Option<f64> {
        let trial = self.trial.as_mut().filter(|trial| trial.candidate == candidate)?;
        trial.samples += 1;
        trial.rate =
            trial.rate.min(took.map_or(f64::INFINITY, |took| took.as_nanos() as f64 / operations));
        let rate = trial.rate;
        let hopeless = trial.samples > 1 && self.best_rate.is_some_and(|best| rate > 1.5 * best);
        if trial.samples < SAMPLES && took.is_some() && !hopeless {
            return None;
        }
        self.trial = None;
        let Some(best) = self.best_rate else {
            self.best_rate = Some(rate);
            if took.is_none() || rate * operations < SHORT.as_nanos() as f64 {
                self.next = self.candidates;
            }
            return None;
        };
        // The earlier candidate keeps its place against what may be noise.
        let gain = (rate < 0.95 * best).then(|| {
            (self.best, self.best_rate) = (candidate, Some(rate));
            best / rate
        });
        self.next += 1;
        self.save();
        gain
    }

    fn save(&self) {
        if let Some((store, key)) = &self.memo {
            store.save(key, &[self.best as u8, self.next as u8]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The candidate of each launch, given the microseconds that each candidate takes.
    fn run(times: &[Option<u64>], launches: usize) -> Vec<usize> {
        let mut search = Search::new(times.len(), None);
        let launch = |_| match search.turn(1e6, Duration::from_millis(300)) {
            Turn::Trial(candidate) => {
                search.report(candidate, 1e6, times[candidate].map(Duration::from_micros));
                candidate
            }
            Turn::Run(candidate) | Turn::Final(candidate) => candidate,
        };
        (0..launches).map(launch).collect()
    }

    #[test]
    fn the_fastest_wins_and_losers_cost_little() {
        let ran = run(&[Some(10_000), Some(90_000), None, Some(5_000), Some(4_900)], 1000);
        let count = |candidate| ran.iter().filter(|&&other| other == candidate).count();
        assert_eq!((ran[999], count(1), count(2), count(4)), (3, 2, 1, 3));
    }

    #[test]
    fn a_loop_that_would_not_repay_a_build_tries_nothing() {
        assert_eq!(run(&[Some(10_000), Some(1)], 50), [0; 50]);
        assert_eq!(run(&[Some(50), Some(1)], 100_000), [0; 100_000]);
    }
}
