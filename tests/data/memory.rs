//! Memory stays within its limit, and does not grow with the number of calls.

use crate::arrays::{mix, scramble};
use crate::meter::{MIB, alone, discrete, metered, noise};
use offload::{Array, View, offload};
use offload_tests::{Child, has_device, modes, on_host};

/// Six arrays of 1 MiB, two at a time.
#[offload]
fn rotate(a: &mut [u32], b: &mut [u32], c: &mut [u32], others: &mut [Array<u32>]) {
    #[offload(data)]
    for round in 0..3u32 {
        #[offload]
        for i in 0..a.len() {
            a[i] = a[i].wrapping_add(b[i]) ^ round;
        }
        others.iter_mut().for_each(|other| scramble(other.view_mut(..), round));
        #[offload]
        for i in 0..a.len() {
            c[i] = c[i].rotate_left(1) ^ a[i];
        }
    }
}

#[test]
fn eviction_loses_nothing() {
    let _alone = alone();
    let work = || {
        let [mut a, mut b, mut c] = [0, 1, 2].map(|seed| noise(MIB / 4, seed));
        let mut others = [3, 4, 5].map(|seed| Array::from(noise(MIB / 4, seed)));
        rotate(&mut a, &mut b, &mut c, &mut others);
        ([a, b, c], others.map(Array::into_vec))
    };
    let (wanted, limit) = (on_host(work), 5 * MIB / 2);
    for mode in discrete() {
        let (found, usage) = mode.run_with(|it| it.memory(limit as u64), || metered(work));
        assert!(found == wanted);
        assert!((2 * MIB..=limit).contains(&usage.peak), "{usage:?}");
    }
}

#[test]
fn buffers_of_ever_new_sizes_do_not_pile_up() {
    let _alone = alone();
    let work = || {
        for len in (1000..100_000).step_by(331) {
            scramble(Array::filled(len, 0).view_mut(..), 1);
        }
    };
    for mode in discrete() {
        let ((), usage) = mode.run(|| metered(work));
        assert!(usage.peak <= 5 * 400_000, "{usage:?}");
    }
}

/// The process's resident pages, in bytes.
#[cfg(target_os = "linux")]
fn resident() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
    line.split_whitespace().next().unwrap().parse::<usize>().unwrap() << 10
}

#[test]
#[cfg(target_os = "linux")]
fn a_hundred_thousand_calls_leave_memory_flat() {
    if !has_device() {
        return;
    }
    Child::new().run(|| {
        let (mut a, input) = (Array::from(noise(256, 0)), noise(256, 1));
        let mut calls = |count: u32| {
            for call in 0..count {
                match call % 50 {
                    0 => mix(a.view_mut(..), View::from(&input[..])),
                    1 => a = a.clone(),
                    _ => {}
                }
                scramble(a.view_mut(..), call);
            }
            offload::wait();
        };
        modes().pop().unwrap().run(|| {
            let (((), early), before) = (metered(|| calls(10_000)), resident());
            let (((), late), after) = (metered(|| calls(90_000)), resident());
            assert_eq!(late.peak, early.peak);
            assert!(after < before + 4 * MIB, "from {before} to {after}");
        });
    });
}

#[test]
fn the_process_ends_with_live_arrays_and_queued_work() {
    let busy = || {
        let mut a = Array::from(noise(MIB, 0));
        (0..20).for_each(|key| scramble(a.view_mut(..), key));
        a
    };
    let runs: Vec<_> = (modes().into_iter())
        .map(|mode| {
            Child::new().run(|| {
                std::mem::forget(mode.run(busy));
                println!("queued");
            })
        })
        .collect();
    runs.into_iter().flatten().for_each(|run| assert_eq!(run.stdout, "queued\n"));
}
