//! Prices swaptions by Monte Carlo in the LIBOR market model. Each path has its own curve of rates.

use anyhow::ensure;
use clap::Parser;
use offload::{Array, offload};
use offload_examples::{between, check, race, uniform};

/// Prices a portfolio of payer swaptions by Monte Carlo.
#[derive(Parser)]
struct Arguments {
    /// Number of paths
    #[arg(default_value_t = 50_000, value_parser = between(100, 1 << 30))]
    paths: usize,
}

/// The length of a period, in years.
const PERIOD: f32 = 0.25;
/// The periods of the curve, and those that pass before the options expire.
const PERIODS: usize = 80;
const EXPIRY: usize = 40;
const RATE_TODAY: f32 = 0.05;
const VOLATILITY: f32 = 0.2;
/// Each swap's periods and fixed rate.
const SWAPS: [(usize, f32); 6] =
    [(4, 0.045), (8, 0.05), (20, 0.045), (20, 0.055), (40, 0.05), (40, 0.06)];

/// A standard normal number, by the Box-Muller transform.
#[offload(routine)]
fn normal(seed: u64) -> f32 {
    let radius = (-2.0 * (1.0 - uniform(2 * seed)).ln()).sqrt();
    radius * (std::f32::consts::TAU * uniform(2 * seed + 1)).cos()
}

/// The forward rates at expiry on one path, under the spot measure. A rate stops when it is fixed.
#[offload(routine)]
fn evolve(path: usize) -> [f32; PERIODS] {
    let mut rates = [RATE_TODAY; PERIODS];
    let variance = VOLATILITY * VOLATILITY * PERIOD;
    for now in 0..EXPIRY {
        let shock = variance.sqrt() * normal((path * EXPIRY + now) as u64) - 0.5 * variance;
        let mut drift = 0.0;
        for rate in &mut rates[now + 1..] {
            drift += variance * PERIOD * *rate / (1.0 + PERIOD * *rate);
            *rate *= (drift + shock).exp();
        }
    }
    rates
}

/// The value today of the portfolio, and of a bond that pays one at the end of the curve.
#[offload(routine)]
fn values(rates: &[f32; PERIODS]) -> (f32, f32) {
    let discount = |periods: usize| {
        let growth: f32 = rates[..periods].iter().map(|rate| 1.0 + PERIOD * rate).product();
        1.0 / growth
    };
    let mut portfolio = 0.0;
    for (periods, fixed_rate) in SWAPS {
        let (mut bond, mut annuity) = (1.0, 0.0);
        for rate in &rates[EXPIRY..EXPIRY + periods] {
            bond /= 1.0 + PERIOD * rate;
            annuity += PERIOD * bond;
        }
        portfolio += f32::max(1.0 - bond - fixed_rate * annuity, 0.0);
    }
    (100.0 * portfolio * discount(EXPIRY), discount(PERIODS))
}

#[offload]
fn simulate(outcomes: &mut Array<(f32, f32)>) {
    for (path, outcome) in outcomes.iter_mut().enumerate() {
        *outcome = values(&evolve(path));
    }
}

/// The mean and its standard error.
fn estimate(samples: &[f32]) -> (f64, f64) {
    let count = samples.len() as f64;
    let mean = samples.iter().map(|&it| f64::from(it)).sum::<f64>() / count;
    let squares: f64 = samples.iter().map(|&it| (f64::from(it) - mean).powi(2)).sum();
    (mean, squares.sqrt() / count)
}

fn main() -> anyhow::Result<()> {
    let Arguments { paths } = Arguments::parse();
    let race = race(|| Array::filled(paths, (0.0, 0.0)), simulate, |outcomes| outcomes);
    let (portfolios, bonds): (Vec<f32>, Vec<f32>) = race.offloaded.into_iter().unzip();
    let plain: Vec<f32> = race.plain.iter().map(|outcome| outcome.0).collect();
    check(&plain, &portfolios, 1e-3)?;

    // A model without arbitrage gives the bond the price that today's curve gives it.
    let (bond, error) = estimate(&bonds);
    let today = f64::from(1.0 + PERIOD * RATE_TODAY).powi(-(PERIODS as i32));
    ensure!((bond - today).abs() < 4.0 * error + 2e-3, "the bond is worth {today}, not {bond}");
    let (price, error) = estimate(&portfolios);
    println!("{}\nthe portfolio is worth {price:.3} ± {error:.3}", race.timings);
    Ok(())
}
