//! Flow past a cylinder by the lattice Boltzmann method, drawn as a PNG of its vorticity.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use clap::Parser;
use image::{ImageFormat, Rgb, RgbImage};
use offload::{Array, offload};
use offload_examples::{between, check, progress, race};

/// Simulates the vortex street behind a cylinder, and draws it.
#[derive(Parser)]
struct Arguments {
    /// Cells across the channel, which is four times as long
    #[arg(default_value_t = 100, value_parser = between(24, 8192))]
    height: usize,
    /// Time steps [default: 80 for each cell across, by when vortices are being shed]
    #[arg(long, value_parser = between(1, 1 << 30))]
    steps: Option<usize>,
    /// Where to write the picture
    #[arg(long, default_value = "flow.png")]
    output: PathBuf,
}

/// The directions in which particles move. The opposite of `q` is `8 - q`.
const DIRECTIONS: [(isize, isize); 9] =
    [(-1, -1), (0, -1), (1, -1), (-1, 0), (0, 0), (1, 0), (-1, 1), (0, 1), (1, 1)];
/// In 36ths.
const WEIGHTS: [f32; 9] = [1.0, 4.0, 1.0, 4.0, 16.0, 4.0, 1.0, 4.0, 1.0];
const INFLOW: f32 = 0.1;
const REYNOLDS: f32 = 120.0;

/// The density and the velocity of a cell's particles.
#[offload(routine)]
fn moments(particles: [f32; 9]) -> (f32, f32, f32) {
    let (mut density, mut u, mut v) = (0.0, 0.0, 0.0);
    for (amount, (dx, dy)) in particles.into_iter().zip(DIRECTIONS) {
        density += amount;
        u += amount * dx as f32;
        v += amount * dy as f32;
    }
    (density, u / density, v / density)
}

#[offload(routine)]
fn equilibrium(q: usize, density: f32, u: f32, v: f32) -> f32 {
    let along = 3.0 * (DIRECTIONS[q].0 as f32 * u + DIRECTIONS[q].1 as f32 * v);
    WEIGHTS[q] / 36.0 * density * (1.0 + along + 0.5 * along * along - 1.5 * (u * u + v * v))
}

struct Channel {
    width: usize,
    height: usize,
    /// How far a collision brings a cell towards equilibrium.
    relaxation: f32,
    solid: Array<bool>,
    /// A plane for each direction. The cells on the edge keep the inflow's values.
    particles: Array<f32>,
    next: Array<f32>,
}

impl Channel {
    fn new(height: usize) -> Self {
        let (width, radius) = (4 * height, height as f32 / 10.0);
        // A little off the axis, so that the wake loses its symmetry soon.
        let from_centre = |c: usize| {
            f32::hypot((c % width) as f32 - 7.0 * radius, (c / width) as f32 - 4.6 * radius)
        };
        let plane = |q| std::iter::repeat_n(equilibrium(q, 1.0, INFLOW, 0.0), width * height);
        let viscosity = (INFLOW * 2.0 * radius / REYNOLDS).max(0.015);
        Channel {
            width,
            height,
            relaxation: 1.0 / (3.0 * viscosity + 0.5),
            solid: (0..width * height).map(|c| from_centre(c) < radius).collect(),
            particles: (0..9).flat_map(plane).collect(),
            next: (0..9).flat_map(plane).collect(),
        }
    }

    /// Particles move to the next cell, where they collide, or bounce back if it is solid.
    #[offload]
    fn step(&mut self) {
        let (width, cells) = (self.width, self.width * self.height);
        for y in 1..self.height - 1 {
            for x in 1..width - 1 {
                let c = y * width + x;
                let arriving: [f32; 9] = std::array::from_fn(|q| {
                    let (dx, dy) = DIRECTIONS[q];
                    self.particles[q * cells + (c as isize - dy * width as isize - dx) as usize]
                });
                let (density, u, v) = moments(arriving);
                for q in 0..9 {
                    let change = self.relaxation * (equilibrium(q, density, u, v) - arriving[q]);
                    self.next[q * cells + c] =
                        if self.solid[c] { arriving[8 - q] } else { arriving[q] + change };
                }
            }
        }
        std::mem::swap(&mut self.particles, &mut self.next);
    }

    /// Red turns one way and blue the other.
    fn draw(&self, particles: &[f32]) -> RgbImage {
        let (width, cells) = (self.width, self.width * self.height);
        let flow = |c: usize| moments(std::array::from_fn(|q| particles[q * cells + c]));
        RgbImage::from_fn(width as u32 - 2, self.height as u32 - 2, |x, y| {
            let c = (y as usize + 1) * width + x as usize + 1;
            let curl = flow(c + 1).2 - flow(c - 1).2 - flow(c + width).1 + flow(c - width).1;
            let pale = 255 - (curl.abs() * self.height as f32 * 80.0) as u8;
            match (self.solid[c], curl > 0.0) {
                (true, _) => Rgb([60, 60, 60]),
                (false, true) => Rgb([255, pale, pale]),
                (false, false) => Rgb([pale, pale, 255]),
            }
        })
    }
}

fn main() -> anyhow::Result<()> {
    let Arguments { height, steps, output } = Arguments::parse();
    let race = race(
        || Channel::new(height),
        |channel| progress(steps.unwrap_or(80 * height)).for_each(|_| channel.step()),
        |channel| &channel.particles,
    );
    check(&race.plain, &race.offloaded, 0.0)?;
    let density =
        race.offloaded.iter().map(|&it| f64::from(it)).sum::<f64>() / (4 * height * height) as f64;
    ensure!((density - 1.0).abs() < 0.05, "the mean density should stay near 1, but is {density}");

    let picture = Channel::new(height).draw(&race.offloaded);
    let saved = picture.save_with_format(&output, ImageFormat::Png);
    saved.with_context(|| format!("writing {}", output.display()))?;
    println!(
        "{}\nthe flow is the plain loops', and is drawn in {}",
        race.timings,
        output.display()
    );
    Ok(())
}
