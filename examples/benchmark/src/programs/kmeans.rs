//! Lloyd's k-means, for a fixed number of rounds.

use bytemuck::cast_slice;
use offload::offload;
use rayon::prelude::*;

use crate::check::Check;
use crate::contest::Contest;
use crate::data::{noise_at, tabulate};
use crate::outcome::{Outcome, Unit};
use crate::peer::Peer;
use crate::worker::Setup;

const DIMENSIONS: usize = 4;
const CLUSTERS: usize = 32;
const ROUNDS: usize = 10;
/// A cluster's tally is the sum of each coordinate, then the number of points.
const TALLY: usize = DIMENSIONS + 1;

type Point = [f32; DIMENSIONS];

#[offload(routine)]
fn nearest(point: Point, centres: &[Point]) -> usize {
    let (mut best, mut least) = (0, f32::MAX);
    for (cluster, centre) in centres.iter().enumerate() {
        let mut distance = 0.0;
        for axis in 0..DIMENSIONS {
            distance += (point[axis] - centre[axis]) * (point[axis] - centre[axis]);
        }
        if distance < least {
            (best, least) = (cluster, distance);
        }
    }
    best
}

/// The sums are exact, since the coordinates have few bits: their order makes no difference.
fn means(tallies: &[f64]) -> Vec<Point> {
    let mean = |it: &[f64]| std::array::from_fn(|axis| (it[axis] / it[DIMENSIONS]) as f32);
    tallies.chunks(TALLY).map(mean).collect()
}

#[offload]
fn offloaded(points: &[Point]) -> Vec<Point> {
    let mut centres = points[..CLUSTERS].to_vec();
    #[offload(data, copyin(points))]
    for _ in 0..ROUNDS {
        let mut tallies = vec![0.0; CLUSTERS * TALLY];
        #[offload(reduction(+: tallies))]
        for i in 0..points.len() {
            let cluster = nearest(points[i], &centres);
            for axis in 0..DIMENSIONS {
                tallies[cluster * TALLY + axis] += f64::from(points[i][axis]);
            }
            tallies[cluster * TALLY + DIMENSIONS] += 1.0;
        }
        centres = means(&tallies);
    }
    centres
}

fn with_rayon(points: &[Point]) -> Vec<Point> {
    let mut centres = points[..CLUSTERS].to_vec();
    for _ in 0..ROUNDS {
        let tally = |points: &[Point]| {
            let mut tallies = [0.0; CLUSTERS * TALLY];
            for &point in points {
                let tally = &mut tallies[nearest(point, &centres) * TALLY..][..TALLY];
                tally.iter_mut().zip(point).for_each(|(sum, x)| *sum += f64::from(x));
                tally[DIMENSIONS] += 1.0;
            }
            tallies
        };
        let tallies = points.par_chunks(1 << 13).map(tally);
        let add = |a: [f64; CLUSTERS * TALLY], b: [f64; CLUSTERS * TALLY]| {
            std::array::from_fn(|i| a[i] + b[i])
        };
        centres = means(&tallies.reduce(|| [0.0; CLUSTERS * TALLY], add));
    }
    centres
}

pub fn run(setup: &Setup) -> Outcome {
    let point = |i: usize| std::array::from_fn(|axis| noise_at(axis as u64, i));
    let points: &[Point] = &tabulate(setup.size(2003), point);
    let expected = with_rayon(points).concat();
    let mut contest = Contest::new(setup, 1, Unit::Calls, Check::exact(|i| expected[i]));
    contest.enter(Peer::Offload, Vec::new, |centres| *centres = offloaded(points).concat());
    contest.enter(Peer::Rayon, Vec::new, |centres| *centres = with_rayon(points).concat());
    let arrays = [cast_slice(&points[..CLUSTERS]), cast_slice(points), &[0; 8 * CLUSTERS * TALLY]];
    let sizes = [points.len(), ROUNDS, points.as_ptr().expose_provenance()];
    contest.enter_native(&[Peer::Cuda], "program_kmeans", &arrays, &sizes);
    contest.finish()
}
