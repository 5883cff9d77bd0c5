//! Diffusion over several MPI ranks. Each keeps a band of rows on its device, and only the rows
//! at the band's edges leave it. They travel while the device works on the others.

use std::ops::Range;

use anyhow::{Context, ensure};
use clap::Parser;
use mpi::point_to_point::send_receive_into;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;
use offload::{Array, offload};
use offload_examples::{between, check, gather, on_host, share, timed, uniform};

/// Diffuses heat through a square plate, in a band of rows for each MPI rank.
#[derive(Parser)]
struct Arguments {
    /// Cells along each side
    #[arg(default_value_t = 4096, value_parser = between(3, 1 << 15))]
    size: usize,
    /// Time steps
    #[arg(long, default_value_t = 100, value_parser = between(1, 1 << 30))]
    steps: usize,
}

/// Some inner rows of the plate, with one more row above and below.
#[derive(Clone)]
struct Band {
    width: usize,
    old: Array<f32>,
    new: Array<f32>,
}

impl Band {
    fn new(width: usize, rows: Range<usize>) -> Self {
        let cells = (rows.start - 1) * width..(rows.end + 1) * width;
        let old: Array<f32> = cells.map(|c| uniform(c as u64)).collect();
        Band { width, new: old.clone(), old }
    }

    #[offload]
    fn sweep(&mut self, rows: Range<usize>) {
        let (n, old) = (self.width, &self.old);
        for y in rows.start..rows.end {
            for x in 1..n - 1 {
                let c = y * n + x;
                self.new[c] = 0.2 * (old[c] + old[c - 1] + old[c + 1] + old[c - n] + old[c + n]);
            }
        }
    }

    /// On a GPU the first sweep returns once it is queued. It only reads `old`, so the exchange need
    /// not wait for it.
    fn step(&mut self, world: Option<&SimpleCommunicator>) {
        let last = self.old.len() / self.width - 2;
        self.sweep(2..last);
        if let Some(world) = world {
            self.exchange(world);
        }
        self.sweep(1..2);
        self.sweep(last..last + 1);
        std::mem::swap(&mut self.old, &mut self.new);
    }

    /// Indexing an `Array` with a range moves that range alone.
    fn exchange(&mut self, world: &SimpleCommunicator) {
        let (n, last) = (self.width, self.old.len() / self.width - 1);
        let row = |y: usize| y * n..(y + 1) * n;
        let mut sides = [(world.rank() - 1, 1, 0), (world.rank() + 1, last - 1, last)];
        // Even ranks start downwards and odd ones upwards, so that all pairs talk at once.
        if world.rank() % 2 == 0 {
            sides.reverse();
        }
        for (rank, edge, halo) in sides {
            if (0..world.size()).contains(&rank) {
                let (neighbour, edge) = (world.process_at_rank(rank), self.old[row(edge)].to_vec());
                send_receive_into(&edge, &neighbour, &mut self.old[row(halo)], &neighbour);
            }
        }
    }

    fn inner_rows(&self) -> &[f32] {
        &self.old[self.width..self.old.len() - self.width]
    }
}

fn main() -> anyhow::Result<()> {
    let Arguments { size: n, steps } = Arguments::parse();
    let universe = mpi::initialize().context("MPI is running already")?;
    let world = universe.world();
    ensure!(n - 2 >= world.size() as usize, "each rank needs an inner row: use a larger size");
    let rows = share(&world, world.rank(), 1..n - 1);
    println!(
        "rank {}: rows {rows:?} on {}",
        world.rank(),
        offload::device_name().unwrap_or("the host")
    );

    let mut band = Band::new(n, rows);
    // The first step builds the kernel and moves the band, and is not timed.
    band.step(Some(&world));
    let mut apart = band.clone();
    let alone = timed(|| (0..steps).for_each(|_| apart.step(None)));
    world.barrier();
    let together = timed(|| (0..steps).for_each(|_| band.step(Some(&world))));

    let Some(plate) = gather(&world, band.inner_rows()) else { return Ok(()) };
    let mut whole = Band::new(n, 1..n - 1);
    on_host(|| whole.step(None));
    let plain = on_host(|| timed(|| (0..steps).for_each(|_| whole.step(None))));
    check(whole.inner_rows(), &plate, 0.0)?;
    let ways = [("plain loop", plain), ("with transfers", together), ("without transfers", alone)];
    for (way, time) in ways {
        println!(
            "{way:18}{:10.1?} a step {:8.2}×",
            time / steps as u32,
            plain.div_duration_f64(time)
        );
    }
    println!("the result of {} ranks is the serial one", world.size());
    Ok(())
}
