//! A 7-point stencil on seven times the memory that it may use, beside the same loop resident.

use std::f64::consts::PI;
use std::time::Instant;

use anyhow::{Result, ensure};
use offload::{Array, offload};
use rayon::prelude::*;

use crate::data::tabulate;
use crate::outcome::{Entry, Outcome, Unit};
use crate::peer::Peer;
use crate::probe::Probe;
use crate::worker::Setup;

/// The same time loop on `$grid`s, with the clauses given.
macro_rules! stencil {
    ($name:ident, $grid:ty, $($clause:ident),*) => {
        #[offload]
        fn $name(n: usize, depth: usize, steps: usize, grids: ($grid, $grid)) -> ($grid, $grid) {
            let (mut old, mut new) = grids;
            let plane = n * n;
            #[offload($($clause),*)]
            for _ in 0..steps {
                #[offload]
                for z in 1..depth - 1 {
                    for y in 1..n - 1 {
                        for x in 1..n - 1 {
                            let c = z * plane + y * n + x;
                            let around = old[c - 1] + old[c + 1] + old[c - n] + old[c + n];
                            new[c] = 0.25 * old[c] + 0.125 * (around + old[c - plane] + old[c + plane]);
                        }
                    }
                }
                std::mem::swap(&mut old, &mut new);
            }
            (old, new)
        }
    };
}
stencil!(streamed, Vec<f32>, data, time_block);
stencil!(resident, Array<f32>, data);

/// A product of sines, which each step only scales: so the result is known without a second run.
struct Mode {
    n: usize,
    depth: usize,
    steps: usize,
    across: Vec<f32>,
    along: Vec<f32>,
    /// What all the steps multiply it by.
    decay: f32,
}

impl Mode {
    fn new(small: bool) -> Self {
        let (n, depth, steps) = if small { (32, 896, 16) } else { (1024, 3584, 512) };
        let angle = |len: usize| PI * (len / 64 + 1) as f64 / (len - 1) as f64;
        let sines = |len: usize| tabulate(len, |i| (angle(len) * i as f64).sin() as f32);
        let factor = 0.25 + 0.25 * (2.0 * angle(n).cos() + angle(depth).cos());
        let decay = factor.powi(steps as i32) as f32;
        Mode { n, depth, steps, across: sines(n), along: sines(depth), decay }
    }

    fn row_factor(&self, row: usize) -> f32 {
        self.along[row / self.n] * self.across[row % self.n]
    }

    fn grid(&self) -> Vec<f32> {
        let mut grid = vec![0.0; self.n * self.n * self.depth];
        grid.par_chunks_mut(self.n).enumerate().for_each(|(row, cells)| {
            let factor = self.row_factor(row);
            cells.iter_mut().zip(&self.across).for_each(|(cell, sine)| *cell = factor * sine);
        });
        grid
    }

    /// Checks the rows from `first_row` on. A step too few or too many is off by over 3e-4.
    fn verify(&self, cells: &[f32], first_row: usize) -> Result<()> {
        let right = cells.par_chunks(self.n).enumerate().all(|(row, cells)| {
            let factor = self.decay * self.row_factor(first_row + row);
            cells.iter().zip(&self.across).all(|(cell, sine)| (cell - factor * sine).abs() < 5e-5)
        });
        ensure!(right, "the result is wrong");
        Ok(())
    }

    fn rate(&self, steps: usize, start: Instant) -> Vec<f64> {
        vec![(8 * self.n * self.n * self.depth * steps) as f64 / start.elapsed().as_secs_f64()]
    }
}

/// The whole call, from host vectors to host vectors, with the kernels' first build.
pub fn probe_streamed(small: bool) -> Result<Vec<f64>> {
    let mode = Mode::new(small);
    let grids = (mode.grid(), mode.grid());
    offload::device_name();
    let start = Instant::now();
    let (result, _) = &streamed(mode.n, mode.depth, mode.steps, grids);
    let rate = mode.rate(mode.steps, start);
    mode.verify(result, 0)?;
    Ok(rate)
}

/// The steps alone: the first few bring the data in and settle the schedule, and are not timed.
pub fn probe_resident(small: bool) -> Result<Vec<f64>> {
    let mode = Mode::new(small);
    let (n, depth, untimed) = (mode.n, mode.depth, mode.steps / 8);
    let grids = resident(n, depth, untimed, (mode.grid().into(), mode.grid().into()));
    offload::wait();
    let start = Instant::now();
    let (result, _) = &resident(n, depth, mode.steps - untimed, grids);
    offload::wait();
    let rate = mode.rate(mode.steps - untimed, start);
    for z in (1..depth).step_by(97) {
        mode.verify(&result[z * n * n..(z + 1) * n * n], z * n)?;
    }
    Ok(rate)
}

pub fn run(setup: &Setup) -> Outcome {
    let limit = if setup.is_small() { "1M" } else { "4G" };
    let entry = |probe: Probe, environment| match probe.ask(setup.is_small(), environment) {
        Ok(figures) => Entry::Rate(figures[0]),
        Err(why) => Entry::Wrong(why.to_string()),
    };
    let limited = [("OFFLOAD_MEMORY", limit.as_ref())];
    let mut entries = vec![(Peer::Offload, entry(Probe::Streamed, &limited))];
    if setup.wants(Peer::Resident) {
        entries.push((Peer::Resident, entry(Probe::Resident, &[])));
    }
    Outcome::Rates { unit: Unit::Bytes, entries }
}
