//! The transforms that a CPU shares with a GPU.

use super::{floats, integers};
use offload::__private::last_schedule;
use offload::offload;
use offload_compiler::schedule::{Feature, Transform};
use offload_tests::{bits, modes, on_host};
use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Compares the plain loop with the best candidates that end in `last`, of which there must be one.
#[track_caller]
fn after<R: PartialEq + Debug>(last: Transform, work: impl Fn() -> R) {
    let plain = on_host(&work);
    for mode in modes().into_iter().filter(|mode| !mode.copies()) {
        let run = |candidate| {
            let found = mode.run_with(|settings| settings.candidate(candidate), &work);
            assert_eq!(found, plain, "{mode:?}, candidate {candidate}");
        };
        run(0);
        let candidates = last_schedule().expect("a kernel ran").candidates;
        let has = |&number: &usize| candidates[number].contains(&Feature::Made(last));
        assert!((0..candidates.len()).any(|number| has(&number)), "{candidates:?}");
        (0..candidates.len()).filter(has).take(2).for_each(run);
    }
}

fn message(work: impl FnOnce()) -> Option<String> {
    catch_unwind(AssertUnwindSafe(work)).err().map(|it| *it.downcast::<String>().unwrap())
}

#[test]
fn the_first_of_equal_maxima_wins_across_lanes() {
    #[offload]
    fn rows(best: &mut [[usize; 2]], x: &[f32], n: usize) {
        for r in 0..best.len() {
            let (mut first, mut last) = (0, 0);
            for j in 1..n {
                if x[r * n + j] > x[r * n + first] {
                    first = j;
                }
                if x[r * n + j] <= x[r * n + last] {
                    last = j;
                }
            }
            best[r] = [first, last];
        }
    }
    let mut x: Vec<_> = integers(3 * 301, 40, 1).into_iter().map(|v| v as f32).collect();
    (x[17], x[301]) = (f32::NAN, f32::NAN);
    after(Transform::Extremes, || {
        let mut best = vec![[0; 2]; 3];
        rows(&mut best, &x, 301);
        best
    });
}

#[test]
fn a_flat_product_gets_two_axes() {
    #[offload]
    fn product(c: &mut [f32], a: &[f32], b: &[f32], n: usize, k: usize) {
        for at in 0..c.len() {
            c[at] = (0..k).map(|p| a[at / n * k + p] * b[p * n + at % n]).sum();
        }
    }
    after(Transform::Unflatten, || {
        let mut c = vec![0.0; 21 * 37];
        product(&mut c, &floats(21 * 19, 1), &floats(19 * 37, 2), 37, 19);
        bits(&c)
    });
}

#[test]
fn a_triangle_is_a_guarded_box() {
    #[offload]
    fn product(c: &mut [f32], a: &[f32], n: usize) {
        for i in 0..n {
            for j in 0..n {
                c[i * n + j] = (0..=i).map(|p| a[i * n + p] * a[p * n + j]).sum();
            }
        }
    }
    after(Transform::Flatten, || {
        let mut c = vec![0.0; 37 * 37];
        product(&mut c, &floats(37 * 37, 1), 37);
        bits(&c)
    });
}

#[test]
fn a_gathered_product_is_checked_beforehand() {
    #[offload]
    fn product(c: &mut [f32], a: &[f32], rows: &[u32], n: usize) {
        for i in 0..rows.len() {
            for j in 0..n {
                c[i * n + j] = (0..n).map(|p| a[rows[i] as usize * n + p] * a[p * n + j]).sum();
            }
        }
    }
    for below in [70, 75] {
        after(Transform::Screen, || {
            let (mut c, rows) = (vec![0.0; 40 * 70], integers(40, below, 3));
            message(|| product(&mut c, &floats(70 * 70, 1), &rows, 70)).ok_or(bits(&c))
        });
    }
}

#[test]
fn an_assertion_after_a_sum_finds_the_first_fault() {
    #[offload]
    fn product(c: &mut [f32], a: &[f32], n: usize, limit: f32) {
        for i in 0..n {
            for j in 0..n {
                let sum: f32 = (0..n).map(|p| a[i * n + p] * a[p * n + j]).sum();
                assert!(sum < limit, "at {i}, {j}");
                c[i * n + j] = sum;
            }
        }
    }
    for limit in [1e9, 15.0] {
        after(Transform::Suspect, || {
            let mut c = vec![0.0; 37 * 37];
            message(|| product(&mut c, &floats(37 * 37, 1), 37, limit)).ok_or(bits(&c))
        });
    }
}

#[test]
fn a_guard_on_either_factor_spares_its_terms_even_those_that_are_not_finite() {
    #[offload]
    fn by_rows(c: &mut [f32], a: &[f32], b: &[f32], n: usize, k: usize) {
        for i in 0..n {
            for j in 0..n {
                let terms = (0..k).filter(|p| a[i * k + p] > 0.5);
                c[i * n + j] = terms.map(|p| a[i * k + p] * b[p * n + j]).sum();
            }
        }
    }
    #[offload]
    fn by_columns<const NEGATIVE: bool>(c: &mut [f32], a: &[f32], b: &[f32], n: usize, k: usize) {
        for i in 0..n {
            for j in 0..n {
                let mut sum = if NEGATIVE { -0.0 } else { 0.0 };
                for p in 0..k {
                    if b[p * n + j] > 0.5 && j != 5 {
                        sum += a[i * k + p] * b[p * n + j];
                    }
                }
                c[i * n + j] = sum;
            }
        }
    }
    let (mut a, mut b) = (floats(70 * 83, 1), floats(70 * 83, 2));
    (a[83 * 66 + 80], b[70 * 3 + 9]) = (f32::INFINITY, f32::INFINITY);
    for product in [by_rows, by_columns::<false>, by_columns::<true>] {
        after(Transform::Flatten, || {
            let mut c = vec![0.0; 70 * 70];
            product(&mut c, &a, &b, 70, 83);
            bits(&c)
        });
    }
}
