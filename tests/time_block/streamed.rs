//! Arrays that exceed the device's memory.

use crate::{MEMORY, kernels_with, loops, noise};
use offload::offload;
use offload_tests::{Child, Mode, has_device};
use std::fmt::Debug;

#[track_caller]
fn streams<T: PartialEq + Debug>(bytes: u64, steps: u64, work: impl Fn() -> Vec<T>) {
    let _alone = MEMORY.write();
    for (mode, kernels) in kernels_with(|settings| settings.memory(bytes), work) {
        // A CPU works on the host's memory, where there is no limit.
        assert!(!mode.copies() || kernels > 2 * steps, "{mode:?} ran {kernels} kernels");
    }
}

#[test]
fn any_step_count() {
    for steps in [1, 2, 7, 40] {
        streams(96 << 10, steps, || loops::diffusion(131, 403, steps as usize));
    }
}

#[test]
fn one_axis_with_scalars_that_change() {
    streams(32 << 10, 14, || loops::advection(20_003, 14));
}

#[test]
fn three_arrays_and_coefficients() {
    streams(160 << 10, 11, || loops::wave(97, 431, 2, 11));
}

#[test]
fn several_loops_a_step() {
    streams(64 << 10, 7, || loops::maxwell(90, 283, 7));
    streams(48 << 10, 9, || loops::clamped(61, 403, 9));
}

#[test]
fn the_slow_axis_may_be_the_inner_loop() {
    streams(32 << 10, 9, || loops::red_black(75, 366, 9));
}

#[test]
fn three_axes_with_room_for_few_planes() {
    for planes in [6, 8, 20] {
        streams(planes * 2 * 4 * 37 * 21 + 4096, 7, || loops::volume([37, 21, 65], 7));
    }
}

/// The first row needs less than the others, and the columns cannot be cut.
#[offload]
fn mirrored(w: usize, h: usize) -> Vec<f32> {
    let (mut old, mut new) = (noise(w * h, 1), noise(w * h, 2));
    #[offload(data, time_block)]
    for _ in 0..3 {
        #[offload]
        for y in 0..h {
            for x in 0..w {
                let (up, down) = (y.max(1) - 1, (y + 1).min(h - 1));
                new[y * w + x] = old[up * w + x * x % w] - old[down * w + x];
            }
        }
        std::mem::swap(&mut old, &mut new);
    }
    old
}

#[test]
fn steps_that_barely_fit_run_somewhere() {
    let _alone = MEMORY.write();
    let on_device = (10..24).map(|kibibytes: u64| {
        let counts =
            kernels_with(|it| it.memory(kibibytes << 10).strict(false), || mirrored(1024, 12));
        counts.iter().all(|&(_, kernels)| kernels > 0)
    });
    assert!(on_device.collect::<Vec<_>>().contains(&true));
}

#[test]
fn two_threads_take_turns_with_the_memory() {
    let _alone = MEMORY.write();
    let stream = || kernels_with(|it| it.memory(96 << 10), || loops::diffusion(131, 403, 40));
    std::thread::scope(|scope| {
        for thread in [(); 2].map(|()| scope.spawn(stream)) {
            assert!(thread.join().unwrap().iter().all(|&(_, kernels)| kernels > 0));
        }
    });
}

#[test]
fn a_pass_takes_many_steps() {
    if !has_device() {
        return;
    }
    let work = || {
        Mode::EmulatedGpu
            .run_with(|settings| settings.memory(256 << 10), || loops::diffusion(128, 1000, 60));
    };
    let Some(child) = Child::new().env("OFFLOAD_EXPLAIN", "1").run(work) else { return };
    assert!(
        child.stderr.contains("60 loops run in each pass, through a window"),
        "{}",
        child.stderr
    );
}
