//! A ray marcher and foraging agents, as they would be written without a device in mind.

use ::glam::{IVec2, Quat, UVec2, Vec2, Vec2Swizzles, Vec3, Vec3Swizzles};
use ndarray::{Array1, Array2};
use offload::offload;
use offload_tests::agree;

#[derive(Clone, Copy, Debug, Default, PartialEq, offload::Value)]
enum State {
    #[default]
    Idle,
    Seeking {
        goal: Vec2,
    },
    Resting(u8),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, offload::Value)]
struct Agent {
    at: Vec2,
    state: State,
    energy: f32,
}

#[derive(Clone, Copy, Debug, offload::Value)]
enum Shape {
    Ball { c: Vec3, r: f32 },
    Slab(Vec3, Quat),
    Ring(f32, f32),
}

#[offload(routine)]
impl Shape {
    fn distance(&self, p: Vec3) -> f32 {
        match *self {
            Self::Ball { c, r } => p.distance(c) - r,
            Self::Slab(half, turn) => {
                let q = (turn.inverse() * p).abs() - half;
                q.max(Vec3::ZERO).length() + q.max_element().min(0.0)
            }
            Self::Ring(big, small) => Vec2::new(p.xz().length() - big, p.y).length() - small,
        }
    }
}

#[offload(routine)]
fn scene(shapes: &[Shape], p: Vec3) -> f32 {
    shapes.iter().map(|s| s.distance(p)).reduce(f32::min).unwrap_or(f32::INFINITY)
}

#[offload]
fn render(shapes: &[Shape], image: &mut Array2<[u8; 3]>) {
    let (h, w) = image.dim();
    for ((y, x), px) in image.indexed_iter_mut() {
        let uv =
            UVec2::new(x as u32, y as u32).as_vec2() / Vec2::new(w as f32, h as f32) * 2.0 - 1.0;
        let dir = Vec3::from((uv, 1.5)).normalize();
        let mut t = 0.0;
        let hit = (0..40).find_map(|_| {
            let p = Vec3::NEG_Z * 4.0 + dir * t;
            let d = scene(shapes, p);
            t += d;
            (d < 1e-2).then_some(p)
        });
        let colour = hit
            .map(|p| {
                let e = Vec2::new(1e-3, 0.0);
                let n = Vec3::new(
                    scene(shapes, p + e.xyy()),
                    scene(shapes, p + e.yxy()),
                    scene(shapes, p + e.yyx()),
                )
                .normalize_or_zero();
                n * (0.2 + n.y.max(0.0))
            })
            .unwrap_or_default();
        *px = (colour.clamp(Vec3::ZERO, Vec3::ONE) * 255.0).to_array().map(|c| c as u8);
    }
}

const STEPS: [(isize, isize); 4] = [(0, 1), (1, 0), (0, -1), (-1, 0)];

#[offload]
fn think(agents: &mut [Agent], food: &Vec<Vec<f32>>, brain: &Array2<f32>, bias: &Array1<f32>) {
    for agent in agents.iter_mut() {
        let cell = agent.at.floor().as_ivec2().clamp(IVec2::ZERO, IVec2::splat(7));
        let sensed: Vec<f32> = STEPS
            .iter()
            .map(|&(dx, dy)| {
                let x = (cell.x as usize).checked_add_signed(dx);
                let y = (cell.y as usize).checked_add_signed(dy);
                x.zip(y).and_then(|(x, y)| food.get(y)?.get(x)).copied().unwrap_or(0.0)
            })
            .collect();
        let (best, _) = brain
            .rows()
            .into_iter()
            .map(|row| {
                row.iter().zip(&sensed).map(|(w, x)| w * x).sum::<f32>() + row.dot(bias) / row.sum()
            })
            .enumerate()
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .unwrap();
        let (dx, dy) = STEPS[best];
        agent.state = match std::mem::take(&mut agent.state) {
            State::Idle if agent.energy < 0.2 => State::Resting(3),
            State::Idle => State::Seeking { goal: agent.at + Vec2::new(dx as f32, dy as f32) },
            State::Resting(0) => Default::default(),
            State::Resting(n @ 1..) => State::Resting(n - 1),
            s @ State::Seeking { goal } => {
                agent.at = agent.at.move_towards(goal, 0.6);
                if cell.manhattan_distance(goal.as_ivec2()) == 0 { State::Idle } else { s }
            }
        };
        let (lo, hi) =
            sensed.iter().fold((f32::MAX, f32::MIN), |(lo, hi), &x| (lo.min(x), hi.max(x)));
        let mut rich = sensed.clone();
        rich.retain(|&x| x > (lo + hi) / 2.0);
        if let Some((first, rest)) = rich.split_first() {
            agent.energy += first + rest.len() as f32;
        }
        agent.energy -= sensed.iter().filter(|&&x| x < hi).next().unwrap_or(&lo);
        agent.energy -= sensed
            .iter()
            .scan(0.0, |s, x| {
                *s += x;
                (*s < 1.5).then_some(*s)
            })
            .last()
            .unwrap_or_default();
    }
}

#[test]
fn a_picture() {
    let shapes = [
        Shape::Ball { c: Vec3::X, r: 0.8 },
        Shape::Slab(Vec3::splat(0.5), Quat::from_rotation_y(0.4)),
        Shape::Ring(1.5, 0.2),
    ];
    let image = agree(|| {
        let mut image = Array2::from_elem((20, 30), [9; 3]);
        render(&shapes, &mut image);
        image
    });
    assert!(image.iter().filter(|pixel| **pixel != [0; 3]).count() > 20);
}

#[test]
fn foraging() {
    let food = (0..8).map(|y| (0..8).map(|x| (x * y % 7) as f32 / 7.0).collect()).collect();
    let brain = Array2::from_shape_fn((4, 11), |(i, j)| ((i * 5 + j * 3) % 11) as f32 / 3.0);
    let bias = Array1::from_shape_fn(11, |j| j as f32 / 70.0);
    let agent = |i: usize| Agent {
        at: Vec2::new(i as f32 / 5.0, (i % 8) as f32),
        energy: i as f32 / 40.0,
        ..Agent::default()
    };
    agree(|| {
        let mut agents: Vec<_> = (0..40).map(agent).collect();
        (0..6).for_each(|_| think(&mut agents, &food, &brain, &bias));
        agents
    });
}
