//! Conjugate gradients on a sparse matrix. Small functions share vectors that stay on the device.

use anyhow::ensure;
use clap::Parser;
use indicatif::ProgressBar;
use offload::{Array, offload};
use offload_examples::{between, check, race, uniform};

/// Solves Poisson's equation in a cube, with a matrix in compressed rows.
#[derive(Parser)]
struct Arguments {
    /// Points along each side of the cube
    #[arg(default_value_t = 96, value_parser = between(2, 800))]
    size: usize,
}

/// The residual's length must fall by this factor.
const TOLERANCE: f64 = 1e-9;

struct Sparse {
    /// Where each row's entries start, and where the last row's end.
    starts: Array<u32>,
    columns: Array<u32>,
    values: Array<f64>,
}

impl Sparse {
    /// The negative Laplacian on an `n × n × n` grid.
    fn laplacian(n: usize) -> Self {
        let (mut starts, mut entries) = (vec![0], Vec::new());
        for row in 0..n.pow(3) {
            entries.push((row as u32, 6.0));
            for stride in [1, n, n * n] {
                let place = row / stride % n;
                entries.extend((place > 0).then(|| ((row - stride) as u32, -1.0)));
                entries.extend((place < n - 1).then(|| ((row + stride) as u32, -1.0)));
            }
            starts.push(entries.len() as u32);
        }
        let (columns, values): (Vec<_>, Vec<_>) = entries.into_iter().unzip();
        Sparse { starts: starts.into(), columns: columns.into(), values: values.into() }
    }

    #[offload]
    fn multiply(&self, x: &Array<f64>, product: &mut Array<f64>) {
        for row in 0..product.len() {
            let entries = self.starts[row] as usize..self.starts[row + 1] as usize;
            product[row] = entries.map(|k| self.values[k] * x[self.columns[k] as usize]).sum();
        }
    }
}

#[offload]
fn dot(a: &Array<f64>, b: &Array<f64>) -> f64 {
    let mut sum = 0.0;
    #[offload(reduction(+: sum))]
    for (a, b) in a.iter().zip(b.iter()) {
        sum += a * b;
    }
    sum
}

/// `y = a·x + b·y`
#[offload]
fn combine(a: f64, x: &Array<f64>, b: f64, y: &mut Array<f64>) {
    for (y, x) in y.iter_mut().zip(x.iter()) {
        *y = a * x + b * *y;
    }
}

/// Solves `matrix · x = b`. Cloning and filling happen where the data is.
fn solve(matrix: &Sparse, b: &Array<f64>) -> Array<f64> {
    let (mut residual, mut direction) = (b.clone(), b.clone());
    let (mut x, mut image) = (Array::filled(b.len(), 0.0), Array::filled(b.len(), 0.0));
    let first = dot(b, b);
    let mut squares = first;
    let bar = ProgressBar::new(100);
    while squares > first * TOLERANCE * TOLERANCE {
        matrix.multiply(&direction, &mut image);
        let step = squares / dot(&direction, &image);
        combine(step, &direction, 1.0, &mut x);
        combine(-step, &image, 1.0, &mut residual);
        let before = std::mem::replace(&mut squares, dot(&residual, &residual));
        combine(1.0, &residual, squares / before, &mut direction);
        bar.set_position((50.0 * (squares / first).log(TOLERANCE)) as u64);
    }
    bar.finish_and_clear();
    x
}

fn main() -> anyhow::Result<()> {
    let Arguments { size } = Arguments::parse();
    let unknowns = size.pow(3);
    let solution: Array<f64> = (0..unknowns).map(|i| uniform(i as u64).into()).collect();
    let mut b = Array::filled(unknowns, 0.0);
    Sparse::laplacian(size).multiply(&solution, &mut b);

    let race = race(
        || (Sparse::laplacian(size), Array::from(b.to_vec()), Array::default()),
        |(matrix, b, x)| *x = solve(matrix, b),
        |(_, _, x)| x,
    );
    ensure!(check(&solution, &race.plain, 1e-4).is_ok(), "the plain loops did not converge");
    check(&solution, &race.offloaded, 1e-4)?;
    println!("{}\nall {unknowns} unknowns match the known solution", race.timings);
    Ok(())
}
