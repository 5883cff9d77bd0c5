//! Loops on two devices.

use crate::kernels::*;
use crate::meter::{MIB, noise};
use offload::__private::{Usage, take_usage};
use offload::{Devices, Settings};
use offload_tests::{Child, has_device, on_host, skip};

/// Runs `test` in a process that has two CPU devices, with settings that choose both.
fn with_two(test: impl FnOnce(Settings)) {
    if !has_device() {
        return;
    }
    let run = Child::new().env("POCL_DEVICES", "pthread pthread").run(|| {
        let settings = Settings::current().device(Devices::All).strict(true);
        if settings.clone().scope(take_usage).len() == 2 {
            test(settings);
            println!("ran");
        }
    });
    if run.is_some_and(|run| !run.stdout.contains("ran")) {
        skip("the platforms do not have exactly two devices between them");
    }
}

/// Requires the plain loop's result with and without copies, and gives each device's usage.
#[track_caller]
fn splits<R: PartialEq>(settings: &Settings, work: impl Fn() -> R) -> Vec<Usage> {
    let wanted = on_host(&work);
    assert!(settings.clone().scope(&work) == wanted, "shared memory differs from the plain loop");
    settings.clone().emulate_gpu(true).scope(|| {
        take_usage();
        assert!(work() == wanted, "copies differ from the plain loop");
        take_usage()
    })
}

#[test]
fn only_halos_move_between_steps() {
    with_two(|settings| {
        let (width, height, steps) = (500, 400, 20);
        let grid = 4 * width * height;
        for usage in splits(&settings, || relax(noise(width * height, 0), width, steps)) {
            let halos = steps * 3 * 4 * width;
            assert!((grid * 9 / 10..grid + halos).contains(&usage.uploaded), "{usage:?}");
            assert!(usage.downloaded < grid + halos && usage.peak < grid * 5 / 3, "{usage:?}");
        }
    });
}

#[test]
fn both_devices_take_a_part_where_writes_can_be_separated() {
    with_two(|settings| {
        let x = noise(300 * 401, 0);
        let columns = || {
            let mut out = vec![0; x.len()];
            by_columns(&mut out, &x, 401);
            out
        };
        for usages in [splits(&settings, || survey(&x)), splits(&settings, columns)] {
            assert!(usages.iter().all(|usage| usage.uploaded > x.len()), "{usages:?}");
        }
    });
}

#[test]
fn the_first_device_takes_what_cannot_be_separated() {
    with_two(|settings| {
        let usages = splits(&settings, || {
            let mut bins = vec![0; 99];
            histogram(&noise(10_000, 0), &mut bins);
            bins
        });
        assert!(usages[0].uploaded > 0 && usages[1].uploaded == 0, "{usages:?}");
    });
}

#[test]
fn slabs_stream_through_both() {
    with_two(|settings| {
        let usages = splits(&settings.memory(MIB as u64), || {
            let mut y = noise(2 * MIB, 0);
            accumulate(&mut y, &noise(2 * MIB, 1));
            y
        });
        assert!(usages.iter().all(|usage| usage.peak <= MIB), "{usages:?}");
        assert_eq!(usages[0].uploaded + usages[1].uploaded, 16 * MIB);
    });
}
