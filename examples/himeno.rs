//! The Himeno benchmark: Jacobi sweeps of a 19-point stencil for a pressure equation.

use anyhow::ensure;
use clap::{Parser, ValueEnum};
use offload::{Array, offload};
use offload_examples::{between, check, progress, race};

/// Runs the Himeno benchmark, and prints its residual and its speed.
#[derive(Parser)]
struct Arguments {
    /// XS is 32×32×64 points, and each size doubles every side
    #[arg(default_value = "M", ignore_case = true)]
    size: Size,
    /// Sweeps to time
    #[arg(long, default_value_t = 20, value_parser = between(1, 1 << 30))]
    sweeps: usize,
}

#[derive(Clone, Copy, ValueEnum)]
#[value(rename_all = "UPPER")]
enum Size {
    Xs,
    S,
    M,
    L,
}

impl Size {
    fn shape(self) -> Shape {
        let side = 32 << self as usize;
        Shape { ni: side, nj: side, nk: 2 * side }
    }

    /// The reference residual after three sweeps, summed in `f64`.
    fn reference(self) -> Option<f64> {
        [6.229796e-3, 3.296794e-3, 1.693459e-3].get(self as usize).copied()
    }
}

#[derive(Clone, Copy)]
struct Shape {
    ni: usize,
    nj: usize,
    nk: usize,
}

impl Shape {
    #[offload(routine)]
    fn at(&self, i: usize, j: usize, k: usize) -> usize {
        (i * self.nj + j) * self.nk + k
    }
}

/// A coefficient for each direction.
struct Triple {
    i: Array<f32>,
    j: Array<f32>,
    k: Array<f32>,
}

struct Solver {
    shape: Shape,
    ahead: Triple,
    /// Each is for the plane of its own direction and the next.
    cross: Triple,
    behind: Triple,
    scale: Array<f32>,
    source: Array<f32>,
    fluid: Array<f32>,
    pressure: Array<f32>,
    relaxed: Array<f32>,
}

const OMEGA: f32 = 0.8;

impl Solver {
    fn new(shape: Shape) -> Self {
        let Shape { ni, nj, nk } = shape;
        let all = |value| Array::from(vec![value; ni * nj * nk]);
        let triple = |value| Triple { i: all(value), j: all(value), k: all(value) };
        let ramp = (0..ni).map(|i| i.pow(2) as f32 / (ni - 1).pow(2) as f32);
        Solver {
            shape,
            ahead: triple(1.0),
            cross: triple(0.0),
            behind: triple(1.0),
            scale: all(1.0 / 6.0),
            source: all(0.0),
            fluid: all(1.0),
            pressure: ramp.flat_map(|value| std::iter::repeat_n(value, nj * nk)).collect(),
            relaxed: all(0.0),
        }
    }

    /// Relaxes every inner point once, and gives the sum of the squared residuals.
    #[offload]
    fn sweep(&mut self) -> f64 {
        let shape = self.shape;
        let (di, dj, dk) = (shape.at(1, 0, 0), shape.at(0, 1, 0), 1);
        let p = &self.pressure;
        let mut squares = 0.0;
        #[offload(reduction(+: squares))]
        for i in 1..shape.ni - 1 {
            for j in 1..shape.nj - 1 {
                for k in 1..shape.nk - 1 {
                    let c = shape.at(i, j, k);
                    let twist = |u: usize, v: usize| {
                        p[c + u + v] - p[c + u - v] - p[c - u + v] + p[c - u - v]
                    };
                    let mut sum = self.ahead.i[c] * p[c + di];
                    sum += self.ahead.j[c] * p[c + dj];
                    sum += self.ahead.k[c] * p[c + dk];
                    sum += self.cross.i[c] * twist(di, dj);
                    sum += self.cross.j[c] * twist(dk, dj);
                    sum += self.cross.k[c] * twist(dk, di);
                    sum += self.behind.i[c] * p[c - di];
                    sum += self.behind.j[c] * p[c - dj];
                    sum += self.behind.k[c] * p[c - dk];
                    sum += self.source[c];
                    let residual = (sum * self.scale[c] - p[c]) * self.fluid[c];
                    squares += f64::from(residual * residual);
                    self.relaxed[c] = p[c] + OMEGA * residual;
                }
            }
        }
        #[offload]
        for i in 1..shape.ni - 1 {
            for j in 1..shape.nj - 1 {
                for k in 1..shape.nk - 1 {
                    self.pressure[shape.at(i, j, k)] = self.relaxed[shape.at(i, j, k)];
                }
            }
        }
        squares
    }
}

fn main() -> anyhow::Result<()> {
    let Arguments { size, sweeps } = Arguments::parse();
    let shape = size.shape();

    let mut solver = Solver::new(shape);
    let [_, _, residual] = std::array::from_fn(|_| solver.sweep());
    drop(solver);
    println!("residual after 3 sweeps: {residual:.6e}");
    if let Some(reference) = size.reference() {
        ensure!((residual / reference - 1.0).abs() < 1e-3, "it should be {reference:e}");
    }

    let race = race(
        || Solver::new(shape),
        |solver| progress(sweeps).for_each(|_| _ = solver.sweep()),
        |solver| &solver.pressure,
    );
    check(&race.plain, &race.offloaded, 0.0)?;
    let operations = 34 * (shape.ni - 2) * (shape.nj - 2) * (shape.nk - 2);
    let rate = operations as f64 * sweeps as f64 / race.timings.resident.as_secs_f64() / 1e9;
    println!("{}\n{rate:.1} GFLOP/s, and the pressure is the plain loops'", race.timings);
    Ok(())
}
