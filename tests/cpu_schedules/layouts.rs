//! Accesses that are not plainly contiguous: structs, steps, reversal and narrow types.

use crate::{VECTORS, floats, forced, integers};
use offload::offload;
use offload_tests::{agree_by, assert_close, bits};

#[test]
fn steps_and_reversal() {
    #[offload]
    fn weave(a: &[f32], n: usize, step: usize, forwards: &mut [f32], backwards: &mut [f32]) {
        for i in 0..n {
            forwards[2 * i] = a[3 * i] - a[7 * i] * a[step * i];
            backwards[n - 1 - i] = a[n - 1 - i] + a[4 * (n - 1 - i)] * a[2 * i];
        }
    }
    forced(VECTORS, || {
        [97, 16, 3].map(|n| {
            let (mut forwards, mut backwards) = (floats(2 * n - 1, 2), floats(n, 3));
            weave(&floats(7 * n - 6, 1), n, 5, &mut forwards, &mut backwards);
            (bits(&forwards), bits(&backwards))
        })
    });
}

#[derive(Clone, Copy, Debug, PartialEq, offload::Value)]
struct Body {
    place: [f32; 3],
    mass: f64,
    lit: bool,
}

#[test]
fn all_pairs_over_an_array_of_structs() {
    #[offload]
    fn pull(bodies: &[Body], pulled: &mut [Body]) {
        for (body, out) in bodies.iter().zip(pulled) {
            for other in bodies {
                let apart = other.place[0] - body.place[0];
                out.place[1] += apart / (apart * apart + 0.1).sqrt();
                if other.lit != body.lit {
                    out.mass += other.mass;
                }
            }
            out.lit = out.place[1] > 0.0;
        }
    }
    forced("sqrt", || {
        let body = |&x: &f32| Body { place: [x, -x, 1.0], mass: x.into(), lit: x > 0.5 };
        let bodies: Vec<Body> = floats(149, 1).iter().map(body).collect();
        let mut pulled = bodies.clone();
        pull(&bodies, &mut pulled);
        pulled
    });
}

#[test]
fn types_of_every_width_in_one_loop() {
    #[offload]
    fn mix(bytes: &[u8], flags: &mut [bool], wide: &mut [i64], halves: &mut [i16]) {
        for i in 0..bytes.len() {
            let scaled = bytes[i] as f64 * 300.5 - 20_000.0;
            halves[i] = scaled as i16;
            wide[i] = if flags[i] { scaled as i64 * i as i64 } else { -(bytes[i] as i8 as i64) };
            flags[i] = bytes[i].wrapping_mul(3) > 100;
        }
    }
    forced(VECTORS, || {
        let bytes: Vec<u8> = integers(277, 256, 1).into_iter().map(|x| x as u8).collect();
        let mut flags: Vec<bool> = bytes.iter().map(|x| x % 3 == 0).collect();
        let (mut wide, mut halves) = (vec![0; 277], vec![0; 277]);
        mix(&bytes, &mut flags, &mut wide, &mut halves);
        (flags, wide, halves)
    });
}

#[test]
fn powers_of_vectors_keep_their_special_cases() {
    #[offload]
    fn raise(bases: &[f32], exponents: &[f32], out: &mut [f32]) {
        for i in 0..out.len() {
            out[i] = bases[i].powf(exponents[i]);
        }
    }
    let special = [0.0, -0.0, 1.0, -1.0, -2.0, 3.0, 0.37, 90.5, f32::INFINITY, f32::NAN];
    let bases: Vec<f32> = (0..4000).map(|i| special[i % 10]).collect();
    let exponents: Vec<f32> = (0..4000).map(|i| special[i / 10 % 10]).collect();
    let work = || {
        let mut out = vec![0.0; 4000];
        raise(&bases, &exponents, &mut out);
        out
    };
    agree_by(work, |_, plain, found| assert_close(plain, found, 2e-6));
}

#[test]
fn a_transpose_and_a_running_sum_down_columns() {
    #[offload]
    fn turn(a: &[f32], turned: &mut [f32], sums: &mut [f32], h: usize, w: usize) {
        for y in 0..h {
            for x in 0..w {
                turned[x * h + y] = a[y * w + x];
            }
        }
        for x in 0..w {
            for y in 1..h {
                sums[y * w + x] = sums[(y - 1) * w + x] + a[y * w + x];
            }
        }
    }
    forced(VECTORS, || {
        let (mut turned, mut sums) = (vec![0.0; 37 * 83], floats(37 * 83, 2));
        turn(&floats(37 * 83, 1), &mut turned, &mut sums, 37, 83);
        (bits(&turned), bits(&sums))
    });
}

#[test]
fn runs_of_any_length_are_copied() {
    #[offload]
    fn take(table: &[f32], starts: &[u32], out: &mut [f32], w: usize) {
        for (row, &start) in out.chunks_mut(w).zip(starts) {
            let run = &table[start as usize..][..start as usize % w];
            row[1..][..run.len()].copy_from_slice(run);
        }
    }
    #[offload]
    fn shift(from: &[f32], to: &mut [f32]) {
        for i in 3..to.len() {
            to[i] = from[i - 2];
        }
    }
    forced(VECTORS, || {
        let (table, mut out, mut moved) = (floats(900, 1), floats(1800, 2), floats(901, 3));
        take(&table, &[0, 1, 299, 300, 517, 64], &mut out, 300);
        shift(&table, &mut moved);
        (bits(&out), bits(&moved))
    });
}
