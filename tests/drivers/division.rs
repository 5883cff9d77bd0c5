//! `f32` division and square root are exact, whatever the driver's own are.

use crate::lesser::{Lack, first_device_has};
use offload::__private::last_schedule;
use offload::offload;
use offload_tests::{agree, bits};

#[offload]
fn divide(x: &[f32], y: &[f32], quotients: &mut [f32], roots: &mut [f32], others: &mut [f32]) {
    for i in 0..x.len() {
        quotients[i] = x[i] / y[i];
        roots[i] = x[i].sqrt();
        others[i] = (x[i] / 3.0).max(y[i] / 0.25).min(y[i].recip());
    }
}

/// Every pair of some special values, and then any bits.
fn compare() {
    let special = [0.0, 1e-45, 4e-45, f32::MIN_POSITIVE, 1.0, 2.0, 3.0, f32::MAX, f32::INFINITY];
    let special: Vec<_> = special.iter().flat_map(|&x| [x, -x]).chain([f32::NAN]).collect();
    let pairs = special.iter().flat_map(|&x| special.iter().map(move |&y| (x, y)));
    let mut random = fastrand::Rng::with_seed(9);
    let mut any = || f32::from_bits(random.u32(..));
    let (x, y): (Vec<_>, Vec<_>) = pairs.chain((0..200_000).map(|_| (any(), any()))).unzip();
    agree(|| {
        let [mut quotients, mut roots, mut others] = [(); 3].map(|()| vec![0.0; x.len()]);
        divide(&x, &y, &mut quotients, &mut roots, &mut others);
        // `min` and `max` may give either zero.
        others.iter_mut().for_each(|value| *value += 0.0);
        [bits(&quotients), bits(&roots), bits(&others)]
    });
}

/// On the first device, which need not be the last that `compare` used.
fn kernel_holds(text: &str) -> bool {
    divide(&[1.0], &[3.0], &mut [0.0], &mut [0.0], &mut [0.0]);
    last_schedule().expect("a kernel ran").source.contains(text)
}

#[test]
fn on_the_driver_as_it_is() {
    compare();
}

#[test]
fn by_way_of_f64_where_the_driver_is_inexact() {
    first_device_has(&[Lack::InexactDivision]).env("OFFLOAD_DEVICE", "0").run(|| {
        compare();
        assert!(kernel_holds("double"));
    });
}

#[test]
fn in_integers_where_there_is_no_f64_either() {
    first_device_has(&[Lack::InexactDivision, Lack::NoF64]).env("OFFLOAD_DEVICE", "0").run(|| {
        compare();
        assert!(kernel_holds("clz") && !kernel_holds("double"));
    });
}
