//! Host code in a region sees current data, and every way out of it copies back.

use crate::meter::{alone, discrete, moved, noise};
use offload::offload;
use offload_tests::{agree, panic_of};

#[derive(Clone, Copy)]
enum Exit {
    End,
    Return,
    Question,
    Break,
    Panic,
}

#[offload]
fn leave(a: &mut [u32], exit: Exit) -> Option<u32> {
    #[offload(data)]
    for step in 0..4u32 {
        #[offload]
        for i in 0..a.len() {
            a[i] = a[i].rotate_left(3) ^ step;
        }
        match exit {
            _ if step < 2 => {}
            Exit::End => {}
            Exit::Return => return Some(step),
            Exit::Question => step.checked_sub(9).map(drop)?,
            Exit::Break => break,
            Exit::Panic => panic!("on the host"),
        }
    }
    Some(0)
}

#[test]
fn every_exit_copies_back() {
    let _alone = alone();
    for exit in [Exit::End, Exit::Return, Exit::Question, Exit::Break] {
        agree(|| {
            let mut a = noise(999, 0);
            (leave(&mut a, exit), a)
        });
    }
    agree(|| {
        let mut a = noise(999, 0);
        (panic_of(|| leave(&mut a, Exit::Panic)), a)
    });
}

/// Runs a random mixture of loops and host uses.
#[offload]
fn wander(mut a: Vec<u32>, mut b: Vec<u32>, seed: u64) -> (Vec<u32>, Vec<u32>, Vec<u32>) {
    let (mut random, mut seen) = (fastrand::Rng::with_seed(seed), Vec::new());
    #[offload(data)]
    for round in 0..150u32 {
        let len = a.len().min(b.len());
        let start = random.usize(0..len);
        let end = random.usize(start..=len);
        #[offload]
        for i in start..end {
            a[i] = a[i].wrapping_mul(5) ^ b[i] ^ round;
        }
        let at = random.usize(0..len);
        match random.u8(0..12) {
            0 => seen.push(a[at]),
            1 => b[at] = round,
            2 => a[at..len].reverse(),
            3 => std::mem::swap(&mut a, &mut b),
            4 => (a, b) = (b, a),
            5 => a.push(round),
            6 => b = a.iter().map(|x| x / 3).collect(),
            7 => seen.extend_from_slice(&a[at..=at]),
            8 => a.truncate(len.max(200) - 100),
            _ => {}
        }
    }
    (a, b, seen)
}

#[test]
fn random_host_uses_see_current_data() {
    let _alone = alone();
    for seed in 0..6 {
        agree(|| wander(noise(5000, 1), noise(6000, 2), seed));
    }
}

struct Pair {
    now: [u32; 500],
    next: [u32; 500],
}

impl Pair {
    fn first(&self) -> u32 {
        self.now[0]
    }

    #[offload]
    fn advance(&mut self, steps: u32) -> u32 {
        let mut seen = 0;
        #[offload(data)]
        for step in 0..steps {
            #[offload]
            for i in 0..500 {
                self.next[i] = self.now[499 - i].wrapping_add(self.now[1]) ^ step;
            }
            std::mem::swap(&mut self.now, &mut self.next);
            if step % 3 == 1 {
                seen ^= self.first();
            }
        }
        seen
    }
}

#[test]
fn fixed_arrays_follow_a_swap() {
    let _alone = alone();
    agree(|| {
        let mut pair = Pair { now: std::array::from_fn(|i| i as u32), next: [0; 500] };
        (pair.advance(7), pair.now, pair.next)
    });
}

#[offload]
fn through_scratch<'a>(mut data: &'a mut [u32], mut spare: &'a mut [u32], steps: u32) {
    #[offload(data, copy(data), create(spare))]
    for step in 0..steps {
        #[offload]
        for i in 0..data.len() {
            spare[i] = data[i].wrapping_mul(3) ^ step;
        }
        std::mem::swap(&mut data, &mut spare);
    }
}

#[test]
fn scratch_comes_back_only_if_it_points_elsewhere() {
    let _alone = alone();
    for (steps, arrays_back) in [(2, 1), (3, 2)] {
        let run = || {
            let (mut data, mut spare) = (noise(1000, 0), vec![0; 1000]);
            through_scratch(&mut data, &mut spare, steps);
            data
        };
        agree(run);
        for mode in discrete() {
            assert_eq!(mode.run(|| moved(|| drop(run()))), (4000, arrays_back * 4000));
        }
    }
}

#[test]
fn an_inner_region_starts_from_what_the_outer_one_wrote() {
    #[offload]
    fn nested(a: &mut [u32]) -> Vec<u32> {
        let mut sums = Vec::new();
        #[offload(data, copy(a))]
        for round in 0..3u32 {
            #[offload]
            for i in 0..a.len() {
                a[i] = a[i].wrapping_add(round);
            }
            let mut halves = vec![0; a.len()];
            #[offload(data, copy(halves))]
            {
                #[offload(present(a, halves))]
                for i in 0..a.len() {
                    halves[i] = a[i] / 2;
                    a[i] ^= 0xff;
                }
            }
            sums.push(halves.iter().fold(0, |all, x| all ^ x));
        }
        sums
    }
    let _alone = alone();
    agree(|| {
        let mut a = noise(3000, 0);
        (nested(&mut a), a)
    });
}
