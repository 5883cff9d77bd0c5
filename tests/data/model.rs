//! Random sequences of loops and host uses on `Array`s, against plain vectors.

use crate::arrays::{mix, parity, scramble};
use crate::meter::{alone, metered, noise};
use fastrand::Rng;
use offload::{Array, Settings, View, ViewMut, offload};
use offload_tests::{Mode, modes, on_host};
use std::ops::Range;

const LONGEST: usize = 20_000;

#[offload]
fn overwrite(mut a: ViewMut<u32>, key: u32) {
    for i in 0..a.len() {
        a[i] = key ^ i as u32;
    }
}

struct Twin {
    array: Array<u32>,
    plain: Vec<u32>,
}

impl Twin {
    fn new(random: &mut Rng) -> Twin {
        let len = if random.bool() { LONGEST } else { random.usize(0..LONGEST) };
        if random.bool() {
            return Twin { array: Array::filled(len, 5), plain: vec![5; len] };
        }
        let plain = noise(len, random.u64(..));
        Twin { array: Array::from(plain.clone()), plain }
    }

    fn range(&self, random: &mut Rng) -> Range<usize> {
        let len = self.plain.len();
        let start = random.usize(0..=len);
        match random.u8(0..3) {
            0 => 0..len,
            1 => start..len.min(start + 9),
            _ => start..random.usize(start..=len),
        }
    }

    /// Runs a loop on a range of the array, and the plain loop on that of the vector.
    fn run(&mut self, range: Range<usize>, work: impl Fn(ViewMut<u32>)) {
        work(self.array.view_mut(range.clone()));
        on_host(|| work(ViewMut::from(&mut self.plain[range])));
    }
}

fn step(twins: &mut [Twin], random: &mut Rng) {
    random.shuffle(twins);
    let [a, b, ..] = twins else { unreachable!("there are several") };
    let (range, key) = (a.range(random), random.u32(..));
    match random.u8(0..21) {
        0..=2 => a.run(range, |part| scramble(part, key)),
        3 => a.run(range, |part| overwrite(part, key)),
        4..=6 => {
            let from = b.range(random);
            let to = range.start..range.start + range.len().min(from.len());
            mix(a.array.view_mut(to.clone()), b.array.view(from.clone()));
            on_host(|| mix(ViewMut::from(&mut a.plain[to]), View::from(&b.plain[from])));
        }
        7 => {
            let wanted = a.plain[range.clone()].iter().fold(0, |all, x| all ^ x);
            assert_eq!(parity(a.array.view(range)), wanted);
        }
        8 | 9 => assert!(a.array[range.clone()] == a.plain[range]),
        10 => a.run(range, |mut part| part.reverse()),
        11 => a.run(range, |mut part| part.fill(key)),
        12 => {
            for at in range.step_by(random.usize(1..700)) {
                a.array[at] ^= key;
                a.plain[at] ^= key;
            }
        }
        13 => (a.array, a.plain) = (b.array.clone(), b.plain.clone()),
        14 => {
            a.array.clone_from(&b.array);
            a.plain.clone_from(&b.plain);
        }
        15 => {
            let len = if random.bool() { range.end } else { random.usize(0..=LONGEST) };
            a.array.resize(len, key);
            a.plain.resize(len, key);
        }
        16 => {
            a.array.truncate(range.start);
            a.plain.truncate(range.start);
            let more = &b.plain[..b.plain.len().min(LONGEST - range.start)];
            a.array.extend(more);
            a.plain.extend(more);
        }
        17 => {
            assert_eq!(a.array.pop(), a.plain.pop());
            a.array.push(key);
            a.plain.push(key);
        }
        18 if !range.is_empty() => {
            assert_eq!(a.array.swap_remove(range.start), a.plain.swap_remove(range.start));
        }
        19 => {
            let (left, right) = a.array.split_at_mut(range.start);
            let settings = Settings::current();
            std::thread::scope(|scope| {
                scope.spawn(|| settings.scope(|| overwrite(left.view_mut(..), key)));
                scramble(right.view_mut(..), key);
            });
            let (left, right) = a.plain.split_at_mut(range.start);
            on_host(|| (overwrite(left.into(), key), scramble(right.into(), key)));
        }
        _ => {
            let old = std::mem::replace(a, Twin::new(random));
            assert!(random.bool() || old.array.into_vec() == old.plain);
        }
    }
}

/// Each step runs under one of `settings`.
fn wander(seed: u64, steps: usize, settings: &[Settings]) {
    let mut random = Rng::with_seed(seed);
    let mut twins: Vec<_> = (0..5).map(|_| Twin::new(&mut random)).collect();
    for _ in 0..steps {
        let settings = settings[random.usize(0..settings.len())].clone();
        settings.scope(|| step(&mut twins, &mut random));
    }
    for Twin { array, plain } in twins {
        assert!(array[..] == plain, "seed {seed}");
    }
}

#[test]
fn arrays_follow_vectors() {
    let _alone = alone();
    for mode in modes() {
        mode.run(|| (0..4).for_each(|seed| wander(seed, 400, &[mode.settings()])));
    }
}

#[test]
fn arrays_follow_vectors_in_little_memory() {
    let _alone = alone();
    // Room for two arrays of the five, and then not even for one.
    for (seed, limit) in [(10, 200_000), (11, 200_000), (12, 60_000)] {
        for mode in modes().into_iter().filter(|mode| mode.copies()) {
            let work = || metered(|| wander(seed, 400, &[Settings::current()])).1;
            let usage = mode.run_with(|settings| settings.memory(limit), work);
            assert!(usage.peak as u64 <= limit, "{usage:?}");
        }
    }
}

#[test]
fn arrays_follow_vectors_from_device_to_device() {
    let _alone = alone();
    let settings: Vec<_> = modes().into_iter().map(Mode::settings).collect();
    if let Some(mode) = modes().first() {
        mode.run(|| (20..23).for_each(|seed| wander(seed, 400, &settings)));
    }
}

#[test]
fn threads_evict_each_others_arrays() {
    let _alone = alone();
    let limit = 300_000;
    for mode in modes().into_iter().filter(|mode| mode.copies()) {
        let settings = [mode.settings().memory(limit)];
        let work = || {
            std::thread::scope(|scope| {
                for seed in 31..34 {
                    let settings = &settings;
                    scope.spawn(move || wander(seed, 300, settings));
                }
                wander(30, 300, &settings);
            })
        };
        let ((), usage) = mode.run(|| metered(work));
        assert!(usage.peak as u64 <= limit, "{usage:?}");
    }
}
