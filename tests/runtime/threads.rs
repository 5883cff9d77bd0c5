//! Loops from several threads, and loops that are only queued.

use crate::{advance, advanced};
use offload::{Array, offload};
use offload_tests::*;
use std::sync::Barrier;
use std::thread;

#[offload]
fn bump(values: &mut Array<u32>, by: u32) {
    for i in 0..values.len() {
        values[i] = values[i].wrapping_mul(5).wrapping_add(by);
    }
}

fn bumped(times: u32) -> u32 {
    (0..times).fold(0, |value: u32, by| value.wrapping_mul(5).wrapping_add(by))
}

#[test]
fn threads_that_share_a_kernel_keep_their_own_arguments() {
    let work = |id: u32| {
        let mut values = vec![id; 1000 + 37 * id as usize];
        (0..30).for_each(|step| advance(&mut values, id + step));
        values
    };
    for mode in modes() {
        // There are more threads than queues.
        let start = &Barrier::new(20);
        thread::scope(|scope| {
            for id in 0..20 {
                scope.spawn(move || {
                    start.wait();
                    assert_eq!(mode.run(|| work(id)), on_host(|| work(id)));
                });
            }
        });
    }
}

#[test]
fn queued_work_follows_an_array_from_thread_to_thread() {
    for mode in modes() {
        let mut values = Array::filled(100_000, 0);
        for by in 0..20 {
            thread::scope(|scope| drop(scope.spawn(|| mode.run(|| bump(&mut values, by)))));
        }
        assert_eq!(values.into_vec(), [bumped(20); 100_000]);
    }
}

#[test]
fn thousands_of_launches_may_be_queued() {
    for mode in modes() {
        let mut values = Array::filled(64, 0);
        mode.run(|| (0..5000).for_each(|by| bump(&mut values, by)));
        offload::wait();
        assert_eq!(values.into_vec(), [bumped(5000); 64]);
    }
}

#[test]
fn a_thread_with_a_small_stack_can_be_the_first_to_run_a_loop() {
    let Some(run) = Child::new().env("OFFLOAD_CACHE", "off").run(|| {
        for mode in modes() {
            let small = thread::Builder::new().stack_size(256 << 10);
            let found = small.spawn(move || mode.run(|| advanced(999))).unwrap().join().unwrap();
            assert_eq!(found, on_host(|| advanced(999)));
        }
    }) else {
        return;
    };
    assert!(run.status.success());
}
