//! Heat spreading through a plate. `time_block` runs several steps in each pass over memory.

use std::mem::take;

use clap::Parser;
use offload::{Array, offload};
use offload_examples::{between, check, progress, race, uniform};

/// Diffuses heat through a square plate whose edge is held at its temperature.
#[derive(Parser)]
struct Arguments {
    /// Cells along each side
    #[arg(default_value_t = 4096, value_parser = between(3, 1 << 18))]
    size: usize,
    /// Time steps
    #[arg(long, default_value_t = 128, value_parser = between(1, 1 << 30))]
    steps: usize,
}

/// The progress bar moves on after this many steps.
const STRETCH: usize = 64;

/// The temperatures, and room for the next ones.
type Plate = (Array<f32>, Array<f32>);

#[offload]
fn diffuse(n: usize, steps: usize, plate: Plate) -> Plate {
    let (mut old, mut new) = plate;
    #[offload(data, time_block)]
    for _ in 0..steps {
        #[offload]
        for y in 1..n - 1 {
            for x in 1..n - 1 {
                let c = y * n + x;
                new[c] = 0.2 * (old[c] + old[c - 1] + old[c + 1] + old[c - n] + old[c + n]);
            }
        }
        std::mem::swap(&mut old, &mut new);
    }
    (old, new)
}

fn main() -> anyhow::Result<()> {
    let Arguments { size: n, steps } = Arguments::parse();
    let start = || (0..n * n).map(|c| 20.0 + 80.0 * uniform(c as u64)).collect();
    let race = race(
        || (start(), start()),
        |plate| {
            for stretch in progress(steps.div_ceil(STRETCH)) {
                *plate = diffuse(n, STRETCH.min(steps - stretch * STRETCH), take(plate));
            }
        },
        |(temperatures, _)| temperatures,
    );
    check(&race.plain, &race.offloaded, 0.0)?;
    let centre = race.offloaded[n / 2 * n + n / 2];
    println!("{}\nthe centre is at {centre:.3}°, as with the plain loops", race.timings);
    Ok(())
}
