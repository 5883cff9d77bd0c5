//! A path tracer with glam's vectors, an enum of materials and `offload::Random`, drawn as a PNG.

use std::path::PathBuf;

use anyhow::Context;
use clap::Parser;
use glam::{Vec3, vec3};
use image::{ImageFormat, RgbImage};
use offload::{Array, Random, Value, offload};
use offload_examples::{between, check, race};

/// Draws balls of paint, metal and glass under an evening sky.
#[derive(Parser)]
struct Arguments {
    /// Height of the picture, in pixels
    #[arg(default_value_t = 270, value_parser = between(2, 1 << 13))]
    height: usize,
    /// Paths through each pixel
    #[arg(long, default_value_t = 32, value_parser = between(1, 1 << 16))]
    samples: usize,
    /// Where the picture goes
    #[arg(long, default_value = "path_tracer.png")]
    output: PathBuf,
}

const MOST_BOUNCES: u32 = 12;
/// A path starts this far from the surface that it leaves, so that rounding does not trap it there.
const CLEARANCE: f32 = 2e-3;

#[derive(Clone, Copy, Value)]
enum Material {
    Paint(Vec3),
    Metal { tint: Vec3, roughness: f32 },
    Glass { index: f32 },
    Lamp(Vec3),
}

#[derive(Clone, Copy, Value)]
struct Ball {
    centre: Vec3,
    radius: f32,
    material: Material,
}

#[offload(routine)]
impl Ball {
    /// How far a ray goes before it meets the surface. `heading` has a length of one.
    fn distance(&self, start: Vec3, heading: Vec3) -> Option<f32> {
        let towards = self.centre - start;
        let closest = towards.dot(heading);
        let square = self.radius * self.radius - (towards - closest * heading).length_squared();
        let half = (square > 0.0).then(|| square.sqrt())?;
        [closest - half, closest + half].into_iter().find(|&distance| distance > CLEARANCE)
    }
}

#[offload(routine)]
fn any_direction(random: &mut Random) -> Vec3 {
    loop {
        let point = Vec3::from_array(std::array::from_fn(|_| 2.0 * random.uniform_f32() - 1.0));
        if (1e-6..1.0).contains(&point.length_squared()) {
            return point.normalize();
        }
    }
}

/// The light that comes back along one path.
#[offload(routine)]
fn trace(balls: &[Ball], mut start: Vec3, mut heading: Vec3, random: &mut Random) -> Vec3 {
    let mut filter = Vec3::ONE;
    for _ in 0..MOST_BOUNCES {
        let hits = (0..balls.len()).filter_map(|k| Some((balls[k].distance(start, heading)?, k)));
        let Some((distance, nearest)) = hits.min_by(|a, b| a.0.total_cmp(&b.0)) else {
            return filter * vec3(0.9, 0.6, 0.4).lerp(vec3(0.1, 0.2, 0.5), heading.y.abs().sqrt());
        };
        start += distance * heading;
        let outward = (start - balls[nearest].centre).normalize();
        let enters = heading.dot(outward) < 0.0;
        let normal = if enters { outward } else { -outward };
        heading = match balls[nearest].material {
            Material::Lamp(light) => return filter * light,
            Material::Paint(colour) => {
                filter *= colour;
                normal + any_direction(random)
            }
            Material::Metal { tint, roughness } => {
                filter *= tint;
                heading.reflect(normal) + roughness * any_direction(random)
            }
            Material::Glass { index } => {
                let bent = heading.refract(normal, if enters { index.recip() } else { index });
                let grazing = 1.0 + heading.dot(normal);
                let shine = 0.04 + 0.96 * grazing * grazing * grazing * grazing * grazing;
                let reflects = bent == Vec3::ZERO || random.uniform_f32() < shine;
                if reflects { heading.reflect(normal) } else { bent }
            }
        }
        .normalize_or(normal);
    }
    Vec3::ZERO
}

#[offload]
fn render(balls: &[Ball], width: usize, samples: usize, pixels: &mut Array<[u8; 3]>) {
    let (eye, height) = (vec3(0.0, 2.2, 8.0), pixels.len() / width);
    let forward = (vec3(0.0, 0.6, 0.0) - eye).normalize();
    let (across, down) =
        (0.5 / height as f32 * Vec3::X, 0.5 / height as f32 * forward.cross(Vec3::X));
    for (i, pixel) in pixels.iter_mut().enumerate() {
        let mut random = Random::new(1, i as u64);
        let mut light = Vec3::ZERO;
        for _ in 0..samples {
            let x = (i % width) as f32 + random.uniform_f32() - width as f32 / 2.0;
            let y = (i / width) as f32 + random.uniform_f32() - height as f32 / 2.0;
            light += trace(balls, eye, (forward + x * across + y * down).normalize(), &mut random);
        }
        *pixel = (light / samples as f32).to_array().map(|part| (255.0 * part.sqrt()) as u8);
    }
}

fn scene() -> Vec<Ball> {
    let standing = |x, z, radius, material| Ball { centre: vec3(x, radius, z), radius, material };
    let mut balls = vec![
        Ball {
            centre: vec3(0.0, -200.0, 0.0),
            radius: 200.0,
            material: Material::Paint(Vec3::splat(0.55)),
        },
        Ball {
            centre: vec3(-5.0, 8.0, 4.0),
            radius: 3.0,
            material: Material::Lamp(vec3(6.0, 5.4, 4.5)),
        },
        standing(-2.1, -0.3, 0.95, Material::Paint(vec3(0.75, 0.12, 0.08))),
        standing(0.0, 0.0, 1.0, Material::Glass { index: 1.5 }),
        standing(2.1, -0.3, 0.95, Material::Metal { tint: vec3(0.9, 0.7, 0.35), roughness: 0.04 }),
    ];
    let mut random = Random::new(2, 0);
    for k in 0..9 {
        let colour = Vec3::from_array(std::array::from_fn(|_| 0.1 + 0.8 * random.uniform_f32()));
        let material = match k % 3 {
            0 => Material::Metal { tint: colour, roughness: 0.25 },
            _ => Material::Paint(colour * colour),
        };
        balls.push(standing(0.65 * (k - 4) as f32, 1.5 + random.uniform_f32(), 0.22, material));
    }
    balls
}

fn main() -> anyhow::Result<()> {
    let Arguments { height, samples, output } = Arguments::parse();
    let (balls, width) = (scene(), height * 16 / 9);
    let race = race(
        || Array::filled(width * height, [0; 3]),
        |pixels| render(&balls, width, samples, pixels),
        |pixels| pixels,
    );
    check(race.plain.as_flattened(), race.offloaded.as_flattened(), 0.0)?;
    let picture = RgbImage::from_raw(width as u32, height as u32, race.offloaded.concat());
    let saved =
        picture.context("the pixels fill the picture")?.save_with_format(&output, ImageFormat::Png);
    saved.with_context(|| format!("writing {}", output.display()))?;
    println!(
        "{}\nevery pixel is the plain loop's; the picture is {}",
        race.timings,
        output.display()
    );
    Ok(())
}
