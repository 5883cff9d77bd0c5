//! Stencils of many shapes. Each gives all its arrays, end to end.

use crate::noise;
use offload::{Array, offload};
use std::mem::swap;

#[offload]
pub fn diffusion(w: usize, h: usize, steps: usize) -> Vec<f32> {
    let (mut old, mut new) = (noise(w * h, 1), noise(w * h, 2));
    #[offload(data, time_block)]
    for _ in 0..steps {
        #[offload]
        for y in 1..h - 1 {
            for x in 1..w - 1 {
                let c = y * w + x;
                new[c] = 0.5 * old[c] + 0.125 * (old[c - w] + old[c - 1] + old[c + 1] + old[c + w]);
            }
        }
        swap(&mut old, &mut new);
    }
    [old, new].concat()
}

/// Lopsided, with a source that changes with the step, and with a depth that is even.
#[offload]
pub fn advection(n: usize, steps: usize) -> Vec<f32> {
    let (mut old, mut new) = (Array::from(noise(n, 1)), Array::from(noise(n, 2)));
    #[offload(data, time_block(6))]
    for step in 0..steps {
        let source = (step as f32 * 0.3).sin();
        #[offload]
        for i in 3..n - 1 {
            new[i] = 0.25 * old[i - 3] + 0.5 * old[i] + 0.25 * old[i + 1] + source;
        }
        (old, new) = (new, old);
    }
    [old.into_vec(), new.into_vec()].concat()
}

/// Three arrays in rotation, a radius that only the launch knows, and two kinds of coefficients.
#[offload]
pub fn wave(w: usize, h: usize, radius: usize, steps: usize) -> Vec<f32> {
    let (mut before, mut now, mut next) = (noise(w * h, 1), noise(w * h, 2), noise(w * h, 3));
    let (speed, weights) = (noise(w * h, 4), noise(radius + 1, 5));
    #[offload(data, time_block(5))]
    for _ in 0..steps {
        #[offload]
        for y in radius..h - radius {
            for x in radius..w - radius {
                let (c, mut sum) = (y * w + x, 0.0);
                for d in 1..=radius {
                    sum += weights[d] * (now[c - d] + now[c + d] + now[c - d * w] + now[c + d * w]);
                }
                next[c] = now[c] - 0.5 * before[c] + speed[c] * sum;
            }
        }
        swap(&mut before, &mut now);
        swap(&mut now, &mut next);
    }
    [before, now, next].concat()
}

/// Two loops a step, in place, on staggered grids of different widths.
#[offload]
pub fn maxwell(w: usize, h: usize, steps: usize) -> Vec<f32> {
    let (mut e, mut hx, mut hy) = (noise(w * h, 1), noise(w * h, 2), noise((w - 1) * h, 3));
    #[offload(data, time_block(3))]
    for _ in 0..steps {
        #[offload]
        for y in 0..h - 1 {
            for x in 0..w - 1 {
                hx[y * w + x] -= 0.5 * (e[(y + 1) * w + x] - e[y * w + x]);
                hy[y * (w - 1) + x] += 0.5 * (e[y * w + x + 1] - e[y * w + x]);
            }
        }
        #[offload]
        for y in 1..h - 1 {
            for x in 1..w - 1 {
                let (c, d) = (y * w + x, y * (w - 1) + x);
                e[c] += 0.5 * (hy[d] - hy[d - 1] - hx[c] + hx[c - w]);
            }
        }
    }
    [e, hx, hy].concat()
}

/// In place, with a colour that alternates, and with the slow axis as the inner loop.
#[offload]
pub fn red_black(w: usize, h: usize, steps: usize) -> Vec<f32> {
    let mut u = noise(w * h, 1);
    #[offload(data, time_block(4))]
    for step in 0..steps {
        let colour = step % 2;
        #[offload]
        for x in 1..w - 1 {
            for y in 1..h - 1 {
                if (x + y) % 2 != colour {
                    continue;
                }
                let c = y * w + x;
                u[c] = 0.25 * (u[c - 1] + u[c + 1] + u[c - w] + u[c + w]);
            }
        }
    }
    u
}

#[offload]
pub fn volume([nx, ny, nz]: [usize; 3], steps: usize) -> Vec<f32> {
    let (mut old, mut new) = (noise(nx * ny * nz, 1), noise(nx * ny * nz, 2));
    let at = |z: usize, y: usize, x: usize| (z * ny + y) * nx + x;
    #[offload(data, time_block(3))]
    for _ in 0..steps {
        #[offload]
        for z in 1..nz - 1 {
            for y in 1..ny - 1 {
                for x in 1..nx - 1 {
                    let across = old[at(z, y, x - 1)] + old[at(z, y + 1, x + 1)];
                    new[at(z, y, x)] =
                        0.25 * (across + old[at(z - 1, y - 1, x)] + old[at(z + 1, y, x)]);
                }
            }
        }
        swap(&mut old, &mut new);
    }
    [old, new].concat()
}

#[derive(Clone, Copy, Debug, PartialEq, offload::Value)]
pub struct Site {
    heat: f64,
    alive: bool,
    age: u16,
}

/// Cells with fields of several types, and edges that are guarded inside the loop.
#[offload]
pub fn automaton(w: usize, h: usize, steps: usize) -> Vec<Site> {
    let site = |x: f32| Site { heat: x.into(), alive: x > 0.1, age: 0 };
    let mut old: Vec<Site> = noise(w * h, 1).into_iter().map(site).collect();
    let mut new = old.clone();
    #[offload(data, time_block(3))]
    for _ in 0..steps {
        #[offload]
        for y in 0..h {
            for x in 0..w {
                let c = y * w + x;
                let west = x > 0 && old[c - 1].alive;
                let south = if y + 1 < h { old[c + w].heat } else { y as f64 };
                let age = old[c].age.wrapping_add(west as u16);
                new[c] =
                    Site { heat: 0.5 * (old[c].heat + south), alive: west != old[c].alive, age };
            }
        }
        swap(&mut old, &mut new);
    }
    [old, new].concat()
}

/// Its reach is bounded but not constant, and a second loop writes only the sides.
#[offload]
pub fn clamped(w: usize, h: usize, steps: usize) -> Vec<f32> {
    let (mut old, mut new) = (noise(w * h, 1), noise(w * h, 2));
    #[offload(data, time_block(4))]
    for _ in 0..steps {
        #[offload]
        for y in 0..h {
            for x in 1..w {
                let (up, down) = (y.max(1) - 1, (y + 1).min(h - 1));
                new[y * w + x] = 0.5 * (old[up * w + x - 1] + old[down * w + x]);
            }
        }
        #[offload]
        for y in 0..h {
            new[y * w] = new[y * w + w - 1];
        }
        swap(&mut old, &mut new);
    }
    [old, new].concat()
}
