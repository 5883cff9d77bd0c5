//! Local arrays, constant tables, and the methods of slices.

use crate::{scattered, signed};
use offload::offload;
use offload_tests::agree;

#[offload]
fn shuffle<const N: usize>(keys: &[usize]) -> Vec<[usize; 3]> {
    let mut out = vec![[0; 3]; keys.len()];
    for i in 0..keys.len() {
        let mut deck: [usize; N] = std::array::from_fn(|k| k * k + i);
        let before = deck;
        for k in 0..i % 7 {
            deck.swap(keys[k] % N, (keys[i] + k) % N);
        }
        let mut pair = (deck, [[1; N]; 2]);
        pair.1[i % 2][keys[i] % N] += 5;
        pair.0[N / 2..].fill(3);
        deck = if i % 3 == 0 {
            pair.1[0]
        } else if i % 3 == 1 {
            pair.0
        } else {
            deck
        };
        let hash = deck.iter().fold(0usize, |h, &x| h.wrapping_mul(31).wrapping_add(x));
        out[i] = [hash, before[keys[i] % N], (deck == before) as usize + (deck < before) as usize];
    }
    out
}

#[test]
fn local_arrays_of_any_size_are_values() {
    let keys = scattered(100, 1000);
    agree(|| [shuffle::<3>(&keys), shuffle::<12>(&keys), shuffle::<70>(&keys)]);
}

#[test]
fn constant_tables() {
    const PRIMES: [u16; 6] = [2, 3, 5, 7, 11, 13];
    const MOVES: &[(i8, f32)] = &[(-1, 0.5), (0, 0.25), (127, 8.0)];
    static GRID: [[i32; 9]; 9] = [[1, 2, 3, 4, 5, 6, 7, 8, 9]; 9];
    #[offload]
    fn look_up(keys: &[usize]) -> Vec<[i32; 4]> {
        let mut out = vec![[0; 4]; keys.len()];
        for (row, &k) in out.iter_mut().zip(keys) {
            let (step, weight) = MOVES[k % MOVES.len()];
            let written = [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8];
            let mut line = GRID[k % 9];
            line[k % 4] = 0;
            row[0] = PRIMES[k % 6] as i32 + PRIMES.contains(&(k as u16)) as i32;
            row[1] = (step as f32 * weight) as i32 + written[k % 12];
            row[2] = line.map(|x| x * x).into_iter().sum();
            for p in PRIMES {
                row[3] += k as i32 % p as i32;
            }
        }
        out
    }
    agree(|| look_up(&scattered(200, 40)));
}

#[test]
fn slice_methods() {
    #[offload]
    fn rework(a: &[i32], width: usize) -> Vec<i32> {
        let mut out = vec![0; a.len()];
        for r in 0..a.len() / width {
            let (from, to) = (&a[r * width..][..width], &mut out[r * width..(r + 1) * width]);
            to.copy_from_slice(from);
            to.swap(0, r % width);
            to[r % width..].reverse();
            *to.last_mut().unwrap() += 100;
            let (head, tail) = to.split_at_mut(width / 2);
            if let Some(x) = tail.get_mut(r % 5) {
                *x += head.iter().sum::<i32>() + from.get(1..=2).map_or(7, |two| two[1]);
            }
            if !head.is_empty() && from.contains(&7) {
                head[1..].fill(-1);
            }
        }
        out
    }
    for width in [1, 2, 9] {
        agree(|| rework(&signed(450), width));
    }
}

#[test]
fn arrays_of_vectors() {
    #[offload]
    fn blend(layers: &[Vec<i32>; 3], weights: [i32; 3]) -> Vec<i32> {
        let mut out = vec![0; layers[0].len()];
        for i in 0..layers[0].len() {
            for (layer, weight) in layers.iter().zip(weights) {
                out[i] += layer[i] * weight;
            }
            out[i] += layers[i % 3][i];
        }
        out
    }
    agree(|| blend(&[signed(50), signed(51), signed(52)], [1, -2, 30]));
}
