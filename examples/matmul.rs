//! The textbook matrix product, generic over the element type. The library tiles it.

use std::fmt::Display;

use clap::{Parser, ValueEnum};
use num_traits::Float;
use offload::{Array, Value, offload};
use offload_examples::{between, check, race, uniform};

/// Multiplies two square matrices.
#[derive(Parser)]
struct Arguments {
    /// Rows and columns of each matrix
    #[arg(default_value_t = 768, value_parser = between(1, 1 << 16))]
    size: usize,
    /// The element type [default: both]
    #[arg(long)]
    precision: Option<Precision>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Precision {
    F32,
    F64,
}

/// `fast_math` allows fused multiply-add. Without it the result is the plain loop's bit for bit.
#[offload(fast_math)]
fn multiply<T: Value + Float>(n: usize, a: &Array<T>, b: &Array<T>, c: &mut Array<T>) {
    for i in 0..n {
        for j in 0..n {
            let mut sum = T::zero();
            for k in 0..n {
                sum = sum + a[i * n + k] * b[k * n + j];
            }
            c[i * n + j] = sum;
        }
    }
}

fn run<T: Value + Float + From<f32> + Into<f64> + Display>(n: usize) -> anyhow::Result<()> {
    let random = |first: usize| (first..first + n * n).map(|i| uniform(i as u64).into()).collect();
    let race = race(
        || (random(0), random(n * n), Array::filled(n * n, T::zero())),
        |(a, b, c)| multiply(n, a, b, c),
        |(_, _, c)| c,
    );
    check(&race.plain, &race.offloaded, n as f64 * T::epsilon().into())?;
    let rate = 2.0 * (n as f64).powi(3) / race.timings.resident.as_secs_f64() / 1e9;
    println!("{}", race.timings);
    println!("{}: {rate:.1} GFLOP/s, and the product is right", std::any::type_name::<T>());
    Ok(())
}

fn main() -> anyhow::Result<()> {
    let Arguments { size, precision } = Arguments::parse();
    if precision != Some(Precision::F64) {
        run::<f32>(size)?;
    }
    if precision != Some(Precision::F32) {
        run::<f64>(size)?;
    }
    Ok(())
}
