//! Vectors that live in one iteration, and sorting and searching.

use crate::{refused, scattered, signed};
use offload::offload;
use offload_tests::{agree, bits, same_panic};

#[test]
fn each_way_to_make_one() {
    #[offload]
    fn run(x: &[i32], width: usize) -> Vec<[i32; 5]> {
        x.chunks(width)
            .map(|row| {
                let mut counts = vec![0; width + 1];
                row.iter().for_each(|&x| counts[x.unsigned_abs() as usize % width] += 1);
                let mut copy = row.to_vec();
                copy.reverse();
                let positive: Vec<_> = row.iter().filter(|&&x| x > 0).map(|x| x * 2).collect();
                let mut stack = Vec::with_capacity(width);
                for &x in row {
                    while stack.last().is_some_and(|&top| top < x) {
                        stack.pop();
                    }
                    stack.push(x);
                }
                let mut few = vec![1, copy[0], 3];
                few.truncate(2);
                few.extend_from_slice(&stack);
                [
                    counts[1],
                    copy[0],
                    positive.iter().sum(),
                    stack.len() as i32,
                    few.into_iter().sum(),
                ]
            })
            .collect()
    }
    agree(|| [7, 40].map(|width| run(&signed(1000), width)));
}

#[test]
fn pushes_are_counted_from_the_loops_around_them() {
    #[offload(routine)]
    fn divisors(n: usize, most: usize) -> Vec<u32> {
        let mut found = Vec::new();
        for d in 1..most {
            if n % d == 0 {
                found.push(d as u32);
            }
        }
        found
    }
    #[offload]
    fn run(most: usize) -> Vec<u32> {
        (0..200).map(|n| divisors(n, most)).map(|all| all[all.len() / 2]).collect()
    }
    agree(|| run(50));
    same_panic(|| run(1));
}

#[test]
fn a_length_that_nothing_bounds() {
    macro_rules! collatz {
        ($start:expr) => {{
            #[offload]
            fn run(out: &mut [u64]) {
                for i in 0..out.len() {
                    let (mut seen, mut n) = ($start, i as u64 + 1);
                    while n != 1 {
                        seen.push(n);
                        n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 };
                    }
                    out[i] = seen.iter().copied().max().unwrap_or(1);
                }
            }
            || {
                let mut out = [0; 50];
                run(&mut out);
                out
            }
        }};
    }
    refused("with_capacity", || _ = collatz!(Vec::new())());
    agree(collatz!(Vec::with_capacity(128)));
    // A capacity is only a hint, so the plain loop takes over.
    let outgrown = collatz!(Vec::with_capacity(4));
    for mode in offload_tests::modes() {
        assert_eq!(mode.settings().strict(false).scope(outgrown), offload_tests::on_host(outgrown));
    }
}

#[test]
fn sorting_and_searching() {
    #[offload]
    fn run(x: &mut [i32], width: usize) -> Vec<(usize, Result<usize, usize>, usize, f32)> {
        let mut out = vec![(0, Ok(0), 0, 0.0); x.len().div_ceil(width)];
        #[offload]
        for (row, out) in x.chunks_mut(width).zip(&mut out) {
            let mut order: Vec<usize> = (0..row.len()).collect();
            order.sort_by_key(|&k| row[k] / 10);
            let mut window = [row[0] as f32, -0.0, 0.0, row[row.len() - 1] as f32, 7.5];
            window.sort_by(|a, b| b.total_cmp(a));
            row.sort_unstable();
            let stable = order.iter().enumerate().map(|(k, at)| k * at).sum();
            *out = (stable, row.binary_search(&7), row.partition_point(|&x| x < 0), window[2]);
        }
        out
    }
    agree(|| {
        [3, 75].map(|width| {
            let mut x = signed(1000);
            let out = run(&mut x, width);
            (x, bits(&Vec::from_iter(out.iter().map(|it| it.3))), out)
        })
    });
}

#[test]
fn unchecked_indices() {
    #[offload]
    fn run(x: &[i32], at: &[usize], out: &mut [i32]) {
        unsafe {
            for i in 0..at.len() {
                *out.get_unchecked_mut(i) = *x.get_unchecked(at[i]) + x.get_unchecked(..2)[1];
            }
        }
    }
    agree(|| {
        let mut out = [0; 90];
        run(&signed(40), &scattered(90, 40), &mut out);
        out
    });
}

#[test]
fn ends_of_slices_and_defaults() {
    #[derive(Clone, Debug, PartialEq, offload::Value)]
    struct Odd(u8, Option<u16>);
    impl Default for Odd {
        fn default() -> Odd {
            Odd(7, Some(9))
        }
    }
    #[offload]
    fn run(rows: &[Vec<u8>], odds: &mut [Odd]) -> Vec<(Odd, [bool; 2], u8)> {
        let mut out = Vec::new();
        for (row, odd) in rows.iter().zip(odds) {
            let mut copy = row.to_vec();
            copy.retain(|&x| x != 1);
            if let Some((last, rest)) = copy.split_last_mut() {
                *last += rest.split_first_mut().map_or(0, |(first, _)| std::mem::take(first));
            }
            let made = copy.split_last().map(|(&last, rest)| Odd(last, Some(rest.len() as u16)));
            let old = if row.len() == 2 { std::mem::take(odd) } else { made.unwrap_or_default() };
            let ends = [row.starts_with(&copy), row.ends_with(&[2, 0])];
            out.push((old, ends, copy.iter().map_while(|x| x.checked_sub(1)).fold(0, Ord::max)));
        }
        out
    }
    let row = |k: usize| (0..k % 5).map(|digit| (k / 3usize.pow(digit as u32) % 3) as u8).collect();
    let rows: Vec<_> = (0..200).map(row).collect();
    agree(|| {
        let mut odds = vec![Odd(1, None); 200];
        (run(&rows, &mut odds), odds)
    });
}
