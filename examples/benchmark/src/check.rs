//! Compares an output with values that are worked out independently.

use rayon::prelude::*;

use crate::data::{Element, scramble};

/// What an output must hold.
pub struct Check<'a, T> {
    expected: Box<dyn Fn(usize) -> T + Sync + 'a>,
    /// The relative error allowed to the offloaded loop, which is none unless a clause says so.
    offloaded: f64,
    /// The same for peers, whose compilers fuse and reorder as they please.
    peers: f64,
    samples: Option<usize>,
}

impl<'a, T: Element> Check<'a, T> {
    /// Every element, bit for bit.
    pub fn exact(expected: impl Fn(usize) -> T + Sync + 'a) -> Self {
        Check { expected: Box::new(expected), offloaded: 0.0, peers: T::ROUNDING, samples: None }
    }

    /// Allows everyone a relative error.
    pub fn within(self, error: f64) -> Self {
        Check { offloaded: error, peers: self.peers.max(error), ..self }
    }

    /// Looks only at both ends and at scattered elements, since each is costly to work out.
    pub fn sampled(self) -> Self {
        Check { samples: Some(1024), ..self }
    }

    pub fn verify(&self, output: &[T], offloaded: bool) -> Result<(), String> {
        let allowed = if offloaded { self.offloaded } else { self.peers };
        let len = output.len();
        let index = |k: usize| match self.samples {
            None => k,
            Some(_) if k < 64 => k % len,
            Some(_) if k < 128 => len - 1 - (k - 64) % len,
            Some(_) => scramble(k as u64) as usize % len,
        };
        let wrong = |&i: &usize| {
            let (found, expected): (f64, f64) = (output[i].into(), (self.expected)(i).into());
            found.is_nan() || (found - expected).abs() > allowed * expected.abs()
        };
        match (0..self.samples.unwrap_or(len)).into_par_iter().map(index).filter(wrong).min() {
            Some(i) => Err(format!("[{i}] is {}, not {}", output[i], (self.expected)(i))),
            None => Ok(()),
        }
    }
}
