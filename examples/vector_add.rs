//! The smallest example: one attribute on a function with a plain loop.

use clap::Parser;
use offload::{Array, offload};
use offload_examples::{Timings, between, check, on_host, timed};

/// Adds two vectors.
#[derive(Parser)]
struct Arguments {
    /// Elements in each vector
    #[arg(default_value_t = 1 << 25, value_parser = between(1, 1 << 34))]
    length: usize,
}

/// Slices are host memory, so on a GPU each call copies `a` and `b` in and `c` out.
#[offload(copyin(a, b), copyout(c))]
fn add(a: &[f32], b: &[f32], c: &mut [f32]) {
    for i in 0..c.len() {
        c[i] = a[i] + b[i];
    }
}

/// An `Array` stays on the device until the host asks for its elements.
#[offload]
fn add_resident(a: &Array<f32>, b: &Array<f32>, c: &mut Array<f32>) {
    for ((c, a), b) in c.iter_mut().zip(a.iter()).zip(b.iter()) {
        *c = a + b;
    }
}

/// The best of a few calls, since the first one builds the kernel.
fn best_time(mut call: impl FnMut()) -> std::time::Duration {
    (0..5).map(|_| timed(&mut call)).min().unwrap_or_default()
}

fn main() -> anyhow::Result<()> {
    let Arguments { length } = Arguments::parse();
    let a: Vec<f32> = (0..length).map(|i| (i % 1000) as f32).collect();
    let b: Vec<f32> = a.iter().map(|a| 1000.0 - a).collect();
    let (expected, mut c) = (vec![1000.0; length], vec![0.0; length]);

    let plain = on_host(|| best_time(|| add(&a, &b, &mut c)));
    c.fill(0.0);
    let with_transfers = best_time(|| add(&a, &b, &mut c));
    check(&expected, &c, 0.0)?;

    let (a, b, mut c) = (Array::from(a), Array::from(b), Array::filled(length, 0.0));
    let resident = best_time(|| add_resident(&a, &b, &mut c));
    check(&expected, &c, 0.0)?;

    println!("{}\nall {length} sums are right", Timings { plain, with_transfers, resident });
    Ok(())
}
