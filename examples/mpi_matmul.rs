//! A block matrix product over several MPI ranks. Each holds a band of rows of all three matrices.
//! In turn each rank broadcasts its band of B, and all add that band's term to their band of C.

use std::ops::Range;

use anyhow::{Context, ensure};
use clap::Parser;
use mpi::traits::*;
use offload::{Array, offload};
use offload_examples::{between, check, gather, on_host, share, timed, uniform};

/// Multiplies two square matrices, in a band of rows for each MPI rank.
#[derive(Parser)]
struct Arguments {
    /// Rows and columns of each matrix
    #[arg(default_value_t = 1024, value_parser = between(1, 1 << 15))]
    size: usize,
}

/// Adds to `c` the product of some columns of `a` and the matching rows of B, which are in `b`.
/// `a` and `c` stay on the device, and `b` comes from the network, so it is a slice.
#[offload]
fn add_term(n: usize, columns: Range<usize>, a: &Array<f32>, b: &[f32], c: &mut Array<f32>) {
    let (first, depth) = (columns.start, columns.len());
    for i in 0..c.len() / n {
        for k in 0..depth {
            for j in 0..n {
                c[i * n + j] += a[i * n + first + k] * b[k * n + j];
            }
        }
    }
}

/// Some rows of the random matrix numbered `matrix`.
fn random(matrix: usize, n: usize, rows: Range<usize>) -> Vec<f32> {
    (rows.start * n..rows.end * n).map(|c| uniform((2 * c + matrix) as u64)).collect()
}

fn main() -> anyhow::Result<()> {
    let Arguments { size: n } = Arguments::parse();
    let universe = mpi::initialize().context("MPI is running already")?;
    let world = universe.world();
    ensure!(n >= world.size() as usize, "each rank needs a row: use a larger size");
    let rows = share(&world, world.rank(), 0..n);
    println!(
        "rank {}: rows {rows:?} on {}",
        world.rank(),
        offload::device_name().unwrap_or("the host")
    );

    let (a, b) = (Array::from(random(0, n, rows.clone())), random(1, n, rows));
    let mut c = Array::filled(a.len(), 0.0);
    let mut multiply = || {
        c.fill(0.0);
        for owner in 0..world.size() {
            let columns = share(&world, owner, 0..n);
            let mut band =
                if owner == world.rank() { b.clone() } else { vec![0.0; columns.len() * n] };
            world.process_at_rank(owner).broadcast_into(&mut band[..]);
            add_term(n, columns, &a, &band, &mut c);
        }
    };
    // The first product builds the kernel, and is not timed.
    multiply();
    world.barrier();
    let time = timed(multiply);

    let Some(product) = gather(&world, &c) else { return Ok(()) };
    let (a, b, mut whole) =
        (random(0, n, 0..n).into(), random(1, n, 0..n), Array::filled(n * n, 0.0));
    let plain = on_host(|| timed(|| add_term(n, 0..n, &a, &b, &mut whole)));
    check(&whole, &product, 0.0)?;
    println!(
        "{time:.2?} with the transfers of B, {:.2}× the plain loop",
        plain.div_duration_f64(time)
    );
    println!("the result of {} ranks is the serial one", world.size());
    Ok(())
}
