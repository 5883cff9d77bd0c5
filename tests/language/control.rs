//! Branches, patterns and inner loops.

use crate::signed;
use offload::offload;
use offload_tests::agree;

#[test]
fn patterns() {
    const LUCKY: i32 = 7;
    const ORIGIN: (i32, i32) = (0, 0);
    #[offload]
    fn classify(a: &[i32]) -> Vec<[i32; 7]> {
        let mut out = vec![[0; 7]; a.len()];
        for i in 0..a.len() {
            let (x, y) = (a[i], a[i / 2] % 3);
            out[i][0] = match x {
                LUCKY | -1 => 1,
                ..-40 => 2,
                n @ 10..20 if n % 2 == 0 => n,
                30..=i32::MAX => 3,
                _ => 4,
            };
            out[i][1] = match (x % 3, y) {
                ORIGIN => 9,
                (n, _) | (_, n) if n > 0 => n,
                (0, n) | (n, 0) => n * 10,
                (..) => 5,
            };
            out[i][2] = match &a[i..(i + i % 4).min(a.len())] {
                [] => 0,
                [only] => *only,
                [first, .., last] if first < last => last - first,
                [_, rest @ ..] => rest.len() as i32 + rest[0],
            };
            out[i][3] = match x.rem_euclid(17) {
                0 => 5,
                1 => 3,
                2 => x,
                3 => 8,
                4 => y,
                5 => 1,
                6 if y > 0 => 2,
                7 => 13,
                8 => 21,
                9 => 34,
                10 => 55,
                11 => 89,
                12 => continue,
                13 | 14 => -1,
                _ => -2,
            };
            if let Some(&next) = a.get(i + 1)
                && next > x
                && let Some(q) = x.checked_div(y)
            {
                out[i][4] = q;
            } else {
                out[i][4] = matches!(y, 1 | -2) as i32;
            }
            let (mut p, [q, tail @ ..]) = (x, [y, 2, 3]);
            let mut r;
            (p, r) = (q + tail[1], p);
            [r, _] = [r + p, 0];
            out[i][5] = r;
            let Some(positive @ 1..) = a.get(i * 2).copied() else { continue };
            out[i][6] = positive;
        }
        out
    }
    agree(|| classify(&signed(500)));
}

#[test]
fn loops_and_labels() {
    #[offload]
    fn wander(n: u32) -> Vec<[u32; 5]> {
        let mut out = vec![[0; 5]; n as usize];
        'all: for i in 0..n {
            let row = &mut out[i as usize];
            let mut x = i + 1;
            while x != 1 {
                x = if x % 2 == 0 { x / 2 } else { 3 * x + 1 };
                row[0] += 1;
            }
            'outer: for a in 0..4 {
                for b in 0..i % 9 {
                    match (a + b + i) % 11 {
                        0 => continue 'outer,
                        1 if a == 2 => break 'outer,
                        2 if b == 6 => continue 'all,
                        3 => break,
                        _ => row[1] += a * b,
                    }
                }
                row[1] += 100;
            }
            row[2] = loop {
                x += 3;
                if x * x > i {
                    break x;
                }
            };
            row[3] = 'found: {
                for d in 2..i {
                    if i % d == 0 {
                        break 'found d;
                    }
                }
                0
            };
            let mut left = Some(i);
            while let Some(rest) = left {
                left = rest.checked_sub(37);
                row[4] += rest;
            }
        }
        out
    }
    agree(|| wander(300));
}

#[test]
fn evaluation_order() {
    #[offload]
    fn trace(a: &[i32]) -> Vec<[i32; 4]> {
        let mut out = vec![[0; 4]; a.len()];
        for i in 0..a.len() {
            let mut log = 0;
            let mut note = |mark: i32, answer: bool| {
                log = log * 4 + mark;
                answer
            };
            let lazy = note(1, a[i] > 0) && note(2, a[i] > 20) || note(3, a[i] % 2 == 0);
            let eager = note(1, lazy) | note(2, false);
            let mut x = a[i];
            let before = x + {
                x *= 2;
                x
            };
            x += {
                x = 5;
                1
            };
            let mut pair = [0, 0];
            pair[{
                x += 1;
                0
            }] = x;
            let late;
            if eager {
                late = pair[0]
            } else {
                late = -x
            }
            out[i] = [
                log,
                before,
                x.max({
                    x = 100;
                    0
                }) + x,
                late,
            ];
        }
        out
    }
    agree(|| trace(&signed(100)));
}

#[test]
fn options() {
    #[offload]
    fn search(a: &[i32], bias: Option<i32>, extra: Option<&[i32]>) -> Vec<[i32; 8]> {
        let mut out = vec![[0; 8]; a.len()];
        for i in 0..a.len() {
            // The payload is read in the loop before anything says what it is.
            let mut best: Option<(usize, i32)> = None;
            for k in 0..i % 12 {
                match best {
                    Some((_, held)) if held >= a[k] => {}
                    _ => best = Some((k, a[k])),
                }
            }
            if let Some((_, held)) = best.as_mut() {
                *held += bias.as_ref().is_none_or(|bias| *bias > 9) as i32;
            }
            let even = (a[i] % 2 == 0).then(|| a[i] / 2);
            let large = (a[i] > 9).then_some(a[i]);
            let both = |k: usize| Some(a.get(k)? + even?);
            out[i] = [
                best.map_or(-1, |(k, held)| k as i32 * 100 + held),
                even.or(large).or_else(|| bias).unwrap_or_else(|| i as i32),
                even.filter(|&x| x > 0).and_then(|x| 100i32.checked_div(x - 5)).unwrap_or(3),
                (even == large) as i32 + 2 * (even < bias) as i32 + 4 * large.is_none() as i32,
                large.is_some_and(|x| x < 30) as i32,
                *extra.and_then(|extra| extra.get(i)).unwrap_or(&-9),
                both(i + 3).map(|x| x + 1).unwrap_or(0),
                a.first().unwrap() + a[..=i].last().expect("it is not empty"),
            ];
        }
        out
    }
    let a = signed(200);
    agree(|| [search(&a, None, Some(&a[50..])), search(&a, Some(4), None)]);
}
