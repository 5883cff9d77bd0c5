//! The host waits for a reduction or a check only when it has to.

use crate::meter::{alone, noise};
use offload::{Array, offload};
use offload_tests::{Child, Mode, agree, bits, modes, on_host, same_panic};
use std::ops::Mul;

const LEN: usize = 2000;

/// Small whole numbers, whose sums are exact in any order.
fn whole(seed: u64) -> Array<f64> {
    noise(LEN, seed).iter().map(|&v| f64::from(v % 7)).collect()
}

/// The host's waits for the loops of this file, as the profile has them, in the order of their lines.
fn waits(work: impl Fn()) -> Option<Vec<u32>> {
    modes().contains(&Mode::EmulatedGpu).then_some(())?;
    let child = Child::new().env("OFFLOAD_PROFILE", "1").run(|| Mode::EmulatedGpu.run(&work))?;
    let column = child
        .stderr
        .lines()
        .find_map(|line| line.split_whitespace().position(|it| it == "waits"))?;
    // Times and sizes are two words each, so the column is counted from its heading's end.
    let heading =
        child.stderr.lines().find(|line| line.split_whitespace().nth(column) == Some("waits"))?;
    let end = heading.find("waits")? + "waits".len();
    let row = |line: &str| {
        let at: u32 = line.split_whitespace().next()?.strip_prefix(file!())?[1..].parse().ok()?;
        let cells: String = line.chars().take(end).collect();
        Some((at, cells.split_whitespace().next_back()?.parse::<u32>().ok()?))
    };
    let mut rows: Vec<_> = child.stderr.lines().filter_map(row).collect();
    rows.sort();
    Some(rows.into_iter().map(|row| row.1).collect())
}

#[offload]
fn rounds(x: &mut Array<f64>, keys: &Array<u32>, y: &mut Array<f64>, n: usize) -> f64 {
    const HALF: f64 = 0.5;
    let mut last = 1.0;
    for _ in 0..8 {
        #[offload]
        for i in 0..y.len() {
            y[i] = x[keys[i] as usize];
        }
        let mut peak = 0.0f64;
        #[offload(reduction(max: peak))]
        for v in y.iter() {
            peak = peak.max(*v);
        }
        #[offload]
        let total: f64 = y.iter().map(|v| v.floor()).sum();
        let scale = (HALF * total / (n - 1) as f64 + 2.0).sqrt().max(-1.0);
        last = peak + 1.0;
        #[offload]
        for i in 0..x.len() {
            x[i] = y[i] * (1.0 / last) + scale;
        }
    }
    last
}

#[test]
fn sums_that_feed_loops_and_steady_indices_are_waited_for_once() {
    let work = || {
        let keys = noise(LEN, 1).iter().map(|key| key % LEN as u32).collect();
        let (mut x, mut y) = (whole(2), whole(3));
        (bits(&[rounds(&mut x, &keys, &mut y, LEN)]), bits(&x))
    };
    let Some(waits) = waits(|| {
        let _alone = alone();
        assert!(work() == on_host(work));
    }) else {
        return;
    };
    assert_eq!(waits, [1, 1, 0, 0]);
}

struct Pair(f64, f64);

impl Mul<Pair> for f64 {
    type Output = f64;

    fn mul(self, Pair(a, b): Pair) -> f64 {
        assert!(self > 0.0, "the sum is stale");
        self * a + b
    }
}

#[test]
fn every_use_by_the_host_sees_the_value() {
    #[offload]
    fn uses(x: &mut Array<f64>, way: u32) -> (f64, String) {
        let (mut other, pair) = (3.0, Pair(2.0, 1.0));
        let mut sum = 0.0f64;
        let mut carried = 0.0;
        #[offload(data)]
        for _ in 0..3 {
            sum = 0.0;
            #[offload(reduction(+: sum))]
            for i in 0..x.len() {
                sum += x[i];
            }
            carried += sum;
            match way {
                0 => std::mem::swap(&mut sum, &mut other),
                1 => other = [0.0].map(|v| v + sum)[0],
                2 => *[&mut sum][0] += 1.0,
                3 => {
                    other = f64::max(
                        {
                            carried = sum * 2.0;
                            1.0
                        },
                        carried,
                    )
                }
                4 =>
                {
                    #[offload(if(way > 9))]
                    for i in 0..x.len() {
                        x[i] += sum % 2.0;
                    }
                }
                5 =>
                {
                    #[offload]
                    for i in 0..sum as usize % LEN {
                        x[i] += 1.0;
                    }
                }
                6 => {
                    #[offload]
                    let found = x.iter().map(|v| v * sum).find(|&v| v > sum);
                    other = found.unwrap_or(0.0);
                }
                _ =>
                {
                    #[offload(reduction(+: sum))]
                    for i in 0..x.len() {
                        sum += x[i];
                    }
                }
            }
        }
        let scaled = carried * pair;
        (other + scaled, format!("{sum}"))
    }
    let _alone = alone();
    for way in 0..8 {
        agree(|| {
            let mut x = whole(4);
            (uses(&mut x, way), x)
        });
    }
}

#[test]
fn an_index_array_is_checked_again_whenever_it_may_have_changed() {
    #[offload]
    fn gather(from: &Array<u32>, keys: &Array<u32>, to: &mut Array<u32>, limit: f32) {
        for i in 0..to.len() {
            assert!((keys[i] as f32) < limit, "too far");
            to[i] = from[keys[i] as usize];
        }
    }
    #[offload]
    fn spoil(keys: &mut Array<u32>) {
        for key in keys.iter_mut() {
            *key += 1;
        }
    }
    let _alone = alone();
    for way in 0..6 {
        same_panic(|| {
            let (from, mut to) = (Array::from(noise(99, 5)), Array::filled(99, 0));
            let (mut keys, mut limit) = ((0..99).collect::<Array<u32>>(), 1e9);
            (0..3).for_each(|_| gather(&from, &keys, &mut to, limit));
            match way {
                0 => keys[7] = 99,
                1 => keys.fill(200),
                2 => spoil(&mut keys),
                3 => keys = (1..100).collect(),
                4 => keys.iter_mut().for_each(|key| *key *= 2),
                _ => limit = 50.0,
            }
            gather(&from, &keys, &mut to, limit);
        });
    }
}
