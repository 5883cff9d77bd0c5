//! `y += a·x`, written once for resident arrays, parts of them, and host slices.

use clap::Parser;
use offload::{Array, View, ViewMut, offload};
use offload_examples::{between, check, race, uniform};

/// Adds a multiple of one vector to another, many times over.
#[derive(Parser)]
struct Arguments {
    /// Elements in each vector
    #[arg(default_value_t = 1 << 25, value_parser = between(1, 1 << 34))]
    length: usize,
    /// How many times to add
    #[arg(long, default_value_t = 20, value_parser = between(1, 1 << 20))]
    times: usize,
}

#[offload]
fn saxpy(a: f32, x: View<f32>, mut y: ViewMut<f32>) {
    for (y, x) in y.iter_mut().zip(x.iter()) {
        *y += a * x;
    }
}

fn main() -> anyhow::Result<()> {
    let Arguments { length, times } = Arguments::parse();
    let random = |first: usize| (first..first + length).map(|i| uniform(i as u64)).collect();
    let race = race(
        || -> (Array<f32>, Array<f32>) { (random(0), random(length)) },
        |(x, y)| (0..times).for_each(|_| saxpy(0.3, x.view(..), y.view_mut(..))),
        |(_, y)| y,
    );
    check(&race.plain, &race.offloaded, 0.0)?;
    println!("{}\nthe result is the plain loop's, bit for bit", race.timings);
    Ok(())
}
