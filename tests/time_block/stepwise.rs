//! Steps that cannot be blocked run one by one, with one warning.

use crate::{kernels, noise};
use offload::offload;
use offload_tests::{Child, has_device, same_panic};

#[offload]
fn mirror(n: usize, steps: usize) -> Vec<f32> {
    let (mut a, mut b) = (noise(n, 1), noise(n, 2));
    #[offload(data, time_block(4))]
    for _ in 0..steps {
        #[offload]
        for i in 0..n {
            b[i] = 0.5 * (a[i] + a[n - 1 - i]);
        }
        std::mem::swap(&mut a, &mut b);
    }
    [a, b].concat()
}

#[offload]
fn gather(from: &[usize], steps: usize) -> Vec<f32> {
    let (mut a, mut b) = (noise(from.len(), 1), noise(from.len(), 2));
    #[offload(data, time_block)]
    for _ in 0..steps {
        #[offload]
        for i in 0..from.len() {
            b[i] = 0.5 * (a[i] + a[from[i]]);
        }
        std::mem::swap(&mut a, &mut b);
    }
    [a, b].concat()
}

#[track_caller]
fn warns_once(reason: &str, work: impl Fn() -> Vec<f32>) {
    if !has_device() {
        return;
    }
    let twice =
        || assert!([(); 2].map(|()| kernels(&work)).iter().flatten().all(|count| count.1 >= 9));
    let Some(child) = Child::new().run(twice) else { return };
    let warnings: Vec<_> = child.stderr.lines().filter(|line| line.contains("warning")).collect();
    assert!(
        matches!(warnings[..], [only] if only.contains(reason) && only.contains(file!())),
        "{warnings:?}"
    );
}

#[test]
fn a_reach_that_runs_backwards() {
    warns_once("reach in `a` is not a fixed distance", || mirror(500, 9));
}

#[test]
fn a_loop_that_can_fault() {
    let from: Vec<usize> = (0..500).map(|i| i * 7 % 500).collect();
    warns_once("can fault", || gather(&from, 9));
}

#[test]
fn a_fault_after_recorded_steps_is_the_plain_loops() {
    #[offload]
    fn shift(n: usize) {
        let (mut a, mut b) = (noise(n, 1), noise(n, 2));
        #[offload(data, time_block(4))]
        for step in 0..20 {
            let reach = 1 + step / 6;
            #[offload]
            for i in 0..n - 2 {
                b[i] = a[i + reach];
            }
            std::mem::swap(&mut a, &mut b);
        }
    }
    assert!(same_panic(|| shift(300)).message.contains("the len is 300 but the index is 300"));
}
