//! Arrays that fit the device: trapezoids on a CPU, and tiles in registers on a GPU.

use crate::{kernels, loops, noise};
use offload::offload;
use offload_tests::Child;
use std::fmt::Debug;

/// Requires that so many `loops` take fewer kernels than that.
#[track_caller]
pub fn fused<T: PartialEq + Debug>(loops: u64, work: impl Fn() -> Vec<T>) {
    for (mode, kernels) in kernels(work) {
        assert!((1..loops).contains(&kernels), "{mode:?} ran {loops} loops in {kernels} kernels");
    }
}

#[test]
fn any_step_count_leaves_both_arrays_and_their_borders_as_the_plain_loops_do() {
    for (w, h) in [(3, 3), (2, 7), (4, 90), (150, 5), (132, 70)] {
        for steps in [0, 1, 2, 3, 8, 13] {
            kernels(|| loops::diffusion(w, h, steps));
        }
    }
    fused(40, || loops::diffusion(300, 211, 40));
}

#[test]
fn rows_that_exceed_the_cache_are_cut() {
    fused(24, || loops::diffusion(9001, 120, 24));
    fused(9, || loops::volume([260, 101, 26], 9));
}

#[test]
fn scalars_may_change_with_each_step() {
    for steps in [6, 13, 20] {
        fused(steps as u64, || loops::advection(30_011, steps));
    }
}

#[test]
fn more_steps_than_are_recorded_at_once() {
    fused(1100, || loops::advection(700, 1100));
}

#[test]
fn three_arrays_a_wide_radius_and_coefficients() {
    fused(16, || loops::wave(97, 131, 2, 16));
}

#[test]
fn two_loops_a_step_in_place() {
    fused(20, || loops::maxwell(141, 83, 10));
}

#[test]
fn colours_that_alternate_in_a_column_major_nest() {
    fused(16, || loops::red_black(75, 66, 16));
}

#[test]
fn three_axes() {
    fused(10, || loops::volume([37, 21, 45], 10));
}

#[test]
fn struct_cells_and_guarded_edges() {
    fused(10, || loops::automaton(70, 53, 10));
}

#[test]
fn clamped_neighbours_and_a_loop_over_the_sides() {
    fused(24, || loops::clamped(61, 203, 12));
}

#[test]
fn a_loop_that_stays_on_the_host_sees_the_steps_before_it() {
    #[offload]
    fn relax(steps: usize) -> Vec<f32> {
        let (mut a, mut b, n) = (noise(5000, 1), noise(5000, 2), 5000);
        #[offload(data, time_block(4))]
        for step in 0..steps {
            #[offload(if(step % 7 != 5))]
            for i in 1..n - 1 {
                b[i] = 0.5 * (a[i - 1] + a[i + 1]);
            }
            std::mem::swap(&mut a, &mut b);
        }
        [a, b].concat()
    }
    fused(20, || relax(20));
}

#[test]
fn fixed_arrays_move_with_their_swaps_and_scalars_come_from_written_arrays() {
    #[offload]
    fn relax(steps: usize) -> Vec<f32> {
        let (mut a, mut b) = ([1.0f32; 64], [2.0f32; 64]);
        let mut c = noise(64, 1);
        #[offload(data, time_block)]
        for _ in 0..steps {
            #[offload]
            for i in 1..63 {
                b[i] = 0.5 * (a[i - 1] + a[i + 1]) + c[i];
            }
            #[offload]
            for i in 0..64 {
                c[i] = 0.5 * c[i] + 0.25 * b[7];
            }
            std::mem::swap(&mut a, &mut b);
        }
        [&a[..], &b, &c].concat()
    }
    assert!(kernels(|| relax(5)).iter().all(|count| count.1 > 0));
}

#[test]
fn tiles_neither_race_nor_stray() {
    Child::under_oclgrind().run(|| {
        fused(9, || loops::diffusion(68, 30, 9));
        fused(6, || loops::maxwell(61, 19, 3));
        fused(7, || loops::advection(2500, 7));
    });
}
