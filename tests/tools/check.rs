//! `OFFLOAD_CHECK`.

use crate::assert_has;
use offload::{Array, offload};
use offload_tests::*;
use std::fmt::Debug;

/// What the check reports of `work`, whose result must be the plain loop's in every mode.
fn checked<R: PartialEq + Debug>(work: impl Fn() -> R) -> Option<Finished> {
    let run = Child::new().run(|| {
        for mode in modes() {
            assert_eq!(mode.run_with(|settings| settings.check(true), &work), on_host(&work));
        }
    })?;
    has_device().then_some(run)
}

#[offload]
fn scatter(slots: &[usize], values: &mut [u32]) {
    #[offload(independent)]
    for i in 0..slots.len() {
        values[slots[i]] = 7;
    }
}

#[test]
fn correct_loops_run_once_and_nothing_is_reported() {
    #[offload]
    fn work() -> (Vec<f32>, f32, Vec<u32>) {
        let mut waves: Array<f32> = (0..50_000).map(|i| i as f32).collect();
        let (mut sum, mut counts) = (1.0, vec![1; 10]);
        #[offload(data)]
        for _ in 0..2 {
            #[offload(reduction(+: sum, counts))]
            for i in 0..waves.len() {
                waves[i] = waves[i].sin();
                sum += waves[i];
                counts[i % 10] += 1;
            }
        }
        #[offload]
        for i in 0..2 {
            println!("line {i}");
        }
        scatter(&[4, 2, 0], &mut counts);
        (waves.into_vec(), sum, counts)
    }
    let Some(run) = checked(work) else { return };
    assert_eq!((run.stdout, &*run.stderr), ("line 0\nline 1\n".repeat(2 * modes().len()), ""));
}

#[test]
fn a_false_claim_is_found_though_the_result_is_right() {
    let Some(run) = checked(|| {
        let mut values = [0; 8];
        scatter(&[1, 6, 3, 6], &mut values);
        values
    }) else {
        return;
    };
    assert_has(
        &run.stderr,
        &["is false: iteration 1 writes `values[6]`, and iteration 3 writes it"],
    );
    assert_eq!(run.stderr.lines().count(), 1);
}

#[test]
fn the_first_difference_is_reported_with_both_values() {
    #[derive(Clone, Copy, Debug, PartialEq, offload::Value)]
    struct Cell {
        alive: bool,
        digit: u32,
    }
    const LINE: u32 = line!();
    // The last bits of `exp` may differ, and this makes integers of them.
    #[offload]
    fn digits() -> Vec<Cell> {
        let mut cells = vec![Cell { alive: true, digit: 0 }; 20_000];
        for i in 0..cells.len() {
            let x = i as f32 / 777.0;
            cells[i].digit = (x.exp() * x.tan() * x.powf(0.3)).to_bits() % 10;
        }
        cells
    }
    let Some(run) = checked(digits) else { return };
    let (plain, found) = (on_host(digits), modes().into_iter().map(|mode| mode.run(digits)));
    let mut differences = found.flat_map(|found| found.into_iter().zip(&plain).enumerate());
    let expected = differences.find(|(_, (a, b))| a != *b).map(|(i, (found, plain))| {
        format!(
            "offload: {}:{}: check failed: `cells[{i}].digit` is {} on the device, and {} in the plain loop\n",
            file!(), LINE + 5, found.digit, plain.digit
        )
    });
    assert_eq!(run.stderr, expected.unwrap_or_default());
}

#[test]
fn a_fault_is_the_plain_loops_own() {
    let Some(run) = checked(|| panic_of(|| scatter(&[1, 99], &mut [0; 8]))) else { return };
    assert_eq!(run.stderr, "");
}
