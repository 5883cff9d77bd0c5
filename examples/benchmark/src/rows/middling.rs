//! A loop in a program that runs for a second, with default settings. Every cost counts: the calls
//! that run plain, the build, and starting the threads.

use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use offload::offload;
use rayon::prelude::*;

use crate::data::noise;
use crate::outcome::{Entry, Outcome, Unit};
use crate::peer::Peer;
use crate::probe::Probe;
use crate::worker::Setup;

/// Tells a probe the length of its arrays.
const LENGTH: &str = "BENCHMARK_LENGTH";
/// Elements that a rayon task takes.
const CHUNK: usize = 1 << 11;

#[offload(routine)]
#[inline]
fn response(x: f32) -> f32 {
    let mut y = x;
    for _ in 0..3 {
        y = (y * y + 1.0).sqrt() / (x * x + 2.0);
    }
    y
}

#[offload]
fn offloaded(x: &[f32], y: &mut [f32]) {
    for (y, &x) in y.iter_mut().zip(x) {
        *y = response(x);
    }
}

fn plain(x: &[f32], y: &mut [f32]) {
    y.iter_mut().zip(x).for_each(|(y, &x)| *y = response(x));
}

fn with_rayon(x: &[f32], y: &mut [f32]) {
    y.par_chunks_mut(CHUNK).zip(x.par_chunks(CHUNK)).for_each(|(y, x)| plain(x, y));
}

pub fn run(setup: &Setup) -> Outcome {
    let length = setup.size(5000).to_string();
    let sides = [(Peer::Offload, Probe::MiddlingOffload), (Peer::Rayon, Probe::MiddlingRayon)];
    let mut rates = [Vec::new(), Vec::new()];
    for _ in 0..3 {
        for (rates, (_, probe)) in rates.iter_mut().zip(sides) {
            match probe.ask(setup.is_small(), &[(LENGTH, length.as_ref())]) {
                Ok(rate) => rates.extend(rate),
                Err(why) => return Outcome::Failed(why.to_string()),
            }
        }
    }
    let entries = sides.into_iter().zip(rates).map(|((peer, _), mut rates)| {
        rates.sort_by(f64::total_cmp);
        (peer, Entry::Rate(rates[1]))
    });
    Outcome::Rates { unit: Unit::Calls, entries: entries.collect() }
}

/// The calls a second of this process.
pub fn probe(peer: Peer, small: bool) -> Result<Vec<f64>> {
    let len = std::env::var(LENGTH).context(LENGTH)?.parse()?;
    let (x, mut y, mut wanted) = (noise(1, len), vec![1.0; len], vec![0.0; len]);
    let call = if peer == Peer::Offload { offloaded } else { with_rayon };
    let (start, mut calls) = (Instant::now(), 0.0);
    while start.elapsed() < Duration::from_millis(if small { 10 } else { 1000 }) {
        call(black_box(&x), black_box(&mut y));
        calls += 1.0;
    }
    let rate = calls / start.elapsed().as_secs_f64();
    plain(&x, &mut wanted);
    ensure!(y == wanted, "{peer} gives a wrong result");
    Ok(vec![rate])
}
