//! Iterators, in headers and as inner chains.

use crate::signed;
use offload::offload;
use offload_tests::{agree, bits};

#[test]
fn adaptors_in_a_header() {
    #[offload]
    fn mark(a: &[i32], skip: usize, take: usize, step: usize) -> Vec<i32> {
        let mut out = vec![0; 40];
        for (k, (o, &x)) in out.iter_mut().skip(skip).step_by(step).zip(a).take(take).enumerate() {
            *o += x * 100 + k as i32;
        }
        for (o, (k, x)) in out.iter_mut().zip(a.iter().copied().enumerate().skip(skip).rev()) {
            *o += x * k as i32;
        }
        for (chunk, window) in out.chunks_mut(step).zip(a.windows(step).rev()) {
            chunk[chunk.len() - 1] += window[0] - window[step - 1];
        }
        out
    }
    let a = signed(23);
    let shapes = [(0, 5, 1), (3, usize::MAX, 7), (22, 9, 23), (50, 0, 24)];
    agree(|| shapes.map(|(skip, take, step)| mark(&a, skip, take, step)));
}

#[test]
fn ranges_at_the_limits_of_their_types() {
    #[offload]
    fn visit(inputs: &[(i64, i64)]) -> Vec<[u64; 6]> {
        let mut out = vec![[0u64; 6]; inputs.len()];
        for (row, &(low, high)) in out.iter_mut().zip(inputs) {
            let hash = |h: u64, x: u64| h.wrapping_mul(31).wrapping_add(x);
            row[0] = (low..=high).take(5).fold(0, |h, x| hash(h, x as u64));
            row[1] = (low..high).rev().take(5).fold(0, |h, x| hash(h, x as u64));
            row[2] = (low as i8..=high as i8).step_by(3).rev().fold(0, |h, x| hash(h, x as u64));
            row[3] = (low as u8..=high as u8).fold(0, |h, x| hash(h, x.into()));
            row[4] = (low as u64..=high as u64).take(4).fold(0, hash);
            row[5] = (low..high).step_by(1 << 62).count() as u64 + (low..high).contains(&0) as u64;
        }
        out
    }
    let inputs = crate::pairs(&[i64::MIN, -129, -128, -3, -1, 0, 2, 127, i64::MAX - 1, i64::MAX]);
    agree(|| visit(&inputs));
}

#[test]
fn consumers() {
    #[offload]
    fn summarise(a: &[i32]) -> Vec<[i32; 12]> {
        let mut out = vec![[0; 12]; a.len()];
        for i in 0..a.len() {
            let row = &a[i..a.len().min(i + i % 13)];
            let mut walked = 0;
            row.iter().for_each(|x| walked = walked * 2 + x);
            let (at, _) = row.iter().enumerate().map(|(k, &x)| (x / 20, k)).max().unwrap_or((9, 0));
            out[i] = [
                row.iter().sum(),
                row.iter().map(|x| x % 3 + 3).product(),
                row.iter().filter(|&&x| x > 0).count() as i32,
                row.iter().any(|&x| x > 40) as i32 + 2 * row.iter().all(|x| *x > -40) as i32,
                *row.iter().min().unwrap_or(&99),
                row.iter().map(|x| x.abs()).max().unwrap_or(-1),
                row.iter().position(|&x| x % 5 == 0).map_or(-1, |k| k as i32),
                row.iter().rev().find(|x| **x < 0).copied().unwrap_or(1),
                row.iter().cloned().filter(|x| x % 2 == 0).last().unwrap_or(1),
                row.chunks_exact(3).map(|c| c[0] * c[2]).fold(i32::MIN, i32::max),
                walked,
                at + (2..i).len() as i32,
            ];
        }
        out
    }
    agree(|| summarise(&signed(300)));
}

#[test]
fn searches_keep_the_same_one_of_equals() {
    #[offload]
    fn search(a: &[i32]) -> Vec<[i32; 9]> {
        let mut out = vec![[0; 9]; a.len()];
        for i in 0..a.len() {
            let row = &a[i..a.len().min(i + i % 13)];
            let place = |found: Option<(usize, &i32)>| found.map_or(-1, |(k, _)| k as i32);
            let coarse = |x: &i32, y: &i32| (x / 25).cmp(&(y / 25));
            out[i] = [
                place(row.iter().enumerate().min_by(|x, y| coarse(x.1, y.1))),
                place(row.iter().enumerate().max_by(|x, y| coarse(x.1, y.1).reverse())),
                place(row.iter().enumerate().min_by_key(|&(_, x)| x / 25)),
                row.iter().copied().max_by_key(|x| (x / 25, x % 2)).unwrap_or_default(),
                row.iter().skip_while(|&&x| x < 0).take_while(|&&x| x < 40).sum(),
                row.iter().filter_map(|&x| 90i32.checked_div(x % 4)).nth(2).unwrap_or(-1),
                row.iter().find_map(|x| x.checked_isqrt()).unwrap_or(-1),
                row.iter().rposition(|&x| coarse(&x, &0).is_gt()).map_or_else(|| -1, |k| k as i32),
                row.iter().copied().reduce(|x, y| x / 2 - y).unwrap_or(-1),
            ];
        }
        out
    }
    agree(|| search(&signed(300)));
}

#[test]
fn adaptors_after_a_filter_count_what_passes() {
    #[offload]
    fn pick(a: &[i32]) -> Vec<[i32; 5]> {
        let mut out = vec![[0; 5]; a.len()];
        for i in 0..a.len() {
            let odd = || a[..i].iter().filter(|x| *x % 2 != 0);
            let mut made = 0;
            let kept: i32 = (0..i % 9)
                .map(|k| {
                    made += 1;
                    a[k]
                })
                .skip(2)
                .step_by(2)
                .take(2)
                .sum();
            out[i] = [
                odd().skip(2).step_by(3).take(4).sum(),
                odd().enumerate().map(|(k, x)| k as i32 * x).sum(),
                odd().zip(&a[i..]).map(|(x, y)| x - 2 * y).sum(),
                (1..).zip(odd().rev()).map(|(k, x)| k * x).sum(),
                kept * 100 + made,
            ];
        }
        out
    }
    agree(|| pick(&signed(60)));
}

#[test]
fn float_sums_keep_their_order_and_sign() {
    #[offload]
    fn sums(a: &[f32]) -> Vec<f32> {
        let mut out = vec![1.0; a.len()];
        for i in 0..a.len() {
            out[i] = a[..i].iter().map(|x| x * 0.1).sum();
        }
        out
    }
    let a: Vec<f32> = signed(200).into_iter().map(|x| (x * x * x) as f32).collect();
    agree(|| bits(&sums(&a)));
}
