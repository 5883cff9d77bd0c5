//! Gravity among all pairs of bodies, with the program's own vector type and its operators.

use std::ops::{Add, Mul, Sub};

use anyhow::ensure;
use clap::Parser;
use offload::{Array, Value, offload};
use offload_examples::{between, check, progress, race, uniform};

/// Lets a cloud of bodies fall together under its own gravity.
#[derive(Parser)]
struct Arguments {
    /// Number of bodies
    #[arg(default_value_t = 8192, value_parser = between(2, 1 << 24))]
    bodies: usize,
    /// Time steps
    #[arg(long, default_value_t = 10, value_parser = between(1, 1 << 30))]
    steps: usize,
}

/// The time that is simulated. It is short, so that rounding errors do not grow chaotically.
const DURATION: f32 = 0.1;
/// Added to each squared distance, so that close pairs stay finite.
const SOFTENING: f32 = 0.01;

#[derive(Clone, Copy, Value)]
struct Vec3 {
    x: f32,
    y: f32,
    z: f32,
}

const ZERO: Vec3 = Vec3 { x: 0.0, y: 0.0, z: 0.0 };

#[offload(routine)]
impl Vec3 {
    fn dot(self, other: Vec3) -> f32 {
        self.x * other.x + self.y * other.y + self.z * other.z
    }
}

#[offload(routine)]
impl Add for Vec3 {
    type Output = Vec3;
    fn add(self, other: Vec3) -> Vec3 {
        Vec3 { x: self.x + other.x, y: self.y + other.y, z: self.z + other.z }
    }
}

#[offload(routine)]
impl Sub for Vec3 {
    type Output = Vec3;
    fn sub(self, other: Vec3) -> Vec3 {
        Vec3 { x: self.x - other.x, y: self.y - other.y, z: self.z - other.z }
    }
}

#[offload(routine)]
impl Mul<f32> for Vec3 {
    type Output = Vec3;
    fn mul(self, factor: f32) -> Vec3 {
        Vec3 { x: self.x * factor, y: self.y * factor, z: self.z * factor }
    }
}

#[derive(Clone, Copy, Value)]
struct Body {
    position: Vec3,
    mass: f32,
}

struct Cloud {
    bodies: Array<Body>,
    velocities: Array<Vec3>,
}

impl Cloud {
    /// Bodies at rest in a unit cube, with a total mass of about one.
    fn new(count: usize) -> Self {
        let body = |i: u64| {
            let [x, y, z, weight] = [0, 1, 2, 3].map(|part| uniform(4 * i + part));
            Body { position: Vec3 { x, y, z }, mass: (0.5 + weight) / count as f32 }
        };
        Cloud {
            bodies: (0..count as u64).map(body).collect(),
            velocities: Array::filled(count, ZERO),
        }
    }

    #[offload]
    fn advance(&mut self, dt: f32) {
        #[offload(fast_math)]
        for (velocity, body) in self.velocities.iter_mut().zip(self.bodies.iter()) {
            let mut acceleration = ZERO;
            for other in self.bodies.iter() {
                let apart = other.position - body.position;
                let inverse = 1.0 / (apart.dot(apart) + SOFTENING).sqrt();
                acceleration = acceleration + apart * (other.mass * inverse * inverse * inverse);
            }
            *velocity = *velocity + acceleration * dt;
        }
        #[offload]
        for (body, &velocity) in self.bodies.iter_mut().zip(self.velocities.iter()) {
            body.position = body.position + velocity * dt;
        }
    }
}

fn main() -> anyhow::Result<()> {
    let Arguments { bodies, steps } = Arguments::parse();
    let race = race(
        || Cloud::new(bodies),
        |cloud| progress(steps).for_each(|_| cloud.advance(DURATION / steps as f32)),
        |cloud| &cloud.velocities,
    );
    let flat = |all: &[Vec3]| all.iter().flat_map(|it| [it.x, it.y, it.z]).collect::<Vec<_>>();
    check(&flat(&race.plain), &flat(&race.offloaded), 1e-3)?;

    let cloud = Cloud::new(bodies);
    let momenta = race.offloaded.iter().zip(cloud.bodies.iter()).map(|(&v, body)| v * body.mass);
    let momentum = momenta.fold(ZERO, Vec3::add);
    let drift = momentum.dot(momentum).sqrt();
    ensure!(drift < 1e-4, "the total momentum should stay zero, but is {drift:e}");
    println!("{}\nthe total momentum stays zero, to within {drift:.1e}", race.timings);
    Ok(())
}
