//! Loops of several shapes, on integers so that every order gives the same result.

use crate::meter::noise;
use offload::offload;

#[offload]
pub fn accumulate(y: &mut [u32], x: &[u32]) {
    for i in 0..y.len() {
        y[i] = y[i].wrapping_add(x[i] ^ i as u32);
    }
}

/// The sum, and the first place of the least last digits.
#[offload]
pub fn survey(x: &[u32]) -> (u64, (u32, usize)) {
    let (mut sum, mut least) = (17, (u32::MAX, 0));
    #[offload(reduction(+: sum), reduction(min: least))]
    for i in 0..x.len() {
        sum += u64::from(x[i]);
        let digits = x[i] % 50_000;
        if digits < least.0 {
            least = (digits, i);
        }
    }
    (sum, least)
}

#[offload(reduction(+: bins))]
pub fn histogram(x: &[u32], bins: &mut [u32]) {
    for i in 0..x.len() {
        bins[x[i] as usize % bins.len()] += 1;
    }
}

/// Steps of a stencil with an uneven halo, in a region.
#[offload]
pub fn relax(mut old: Vec<u32>, width: usize, steps: usize) -> Vec<u32> {
    let (mut new, height) = (old.clone(), old.len() / width);
    #[offload(data)]
    for step in 0..steps {
        #[offload]
        for y in 2..height - 1 {
            for x in 1..width {
                let c = y * width + x;
                new[c] = old[c] / 2 + old[c - 2 * width - 1] / 4 + old[c + width] / 8;
            }
        }
        std::mem::swap(&mut old, &mut new);
        old[step * width + 3] = 1;
    }
    old
}

/// The outer loop runs along the rows, so each of its iterations reaches across the whole array.
#[offload]
pub fn by_columns(out: &mut [u32], a: &[u32], width: usize) {
    let height = out.len() / width;
    for x in 0..width {
        for y in 0..height {
            let left = if x > 0 { a[y * width + x - 1] } else { 0 };
            out[y * width + x] = a[y * width + x] ^ left.rotate_left(1);
        }
    }
}

/// Only the outer loop is parallel.
#[offload]
pub fn column_sums(a: &mut [u32], width: usize) {
    let height = a.len() / width;
    for x in 0..width {
        for y in 1..height {
            a[y * width + x] = a[y * width + x].wrapping_add(a[(y - 1) * width + x]);
        }
    }
}

#[offload]
fn multiply(a: &[u32], b: &[u32], c: &mut [u32], [m, n, depth]: [usize; 3]) {
    for i in 0..m {
        for j in 0..n {
            let mut sum = 0u32;
            for k in 0..depth {
                sum = sum.wrapping_add(a[i * depth + k].wrapping_mul(b[k * n + j]));
            }
            c[i * n + j] = sum;
        }
    }
}

pub fn product(sizes @ [m, n, depth]: [usize; 3]) -> Vec<u32> {
    let mut c = vec![0; m * n];
    multiply(&noise(m * depth, 1), &noise(depth * n, 2), &mut c, sizes);
    c
}

#[offload]
pub fn gather(out: &mut [u32], table: &[u32], places: &[u32]) {
    for i in 0..out.len() {
        out[i] = table[places[i] as usize];
    }
}
