//! Fallbacks, and drivers that fail.

use crate::advanced;
use offload::{Array, Failure, offload};
use offload_tests::*;

const FAILURES: [(Failure, &str); 3] = [
    (Failure::Build, "CL_BUILD_PROGRAM_FAILURE"),
    (Failure::Allocation, "CL_MEM_OBJECT_ALLOCATION_FAILURE"),
    (Failure::Lost, "CL_DEVICE_NOT_AVAILABLE"),
];

#[test]
fn a_failure_falls_back_with_one_warning_and_passes() {
    let runs = FAILURES.map(|(failure, _)| {
        Child::new().run(|| {
            for mode in driver_modes() {
                let failing = mode.settings().strict(false).inject(failure);
                for _ in 0..3 {
                    let found = failing.clone().scope(|| counting_kernels(|| advanced(5000)));
                    assert_eq!(found, (on_host(|| advanced(5000)), 0));
                }
            }
            agree(|| advanced(5000));
        })
    });
    if runs.iter().any(Option::is_none) || !has_device() {
        return;
    }
    for (run, (_, code)) in runs.into_iter().flatten().zip(FAILURES) {
        assert_eq!(run.stderr.lines().count(), 1, "{run:?}");
        assert!(run.stderr.starts_with("offload: warning: tests/runtime/main.rs:"), "{run:?}");
        assert!(run.stderr.contains(code), "{run:?}");
    }
}

#[test]
fn strict_panics_at_the_loop_and_leaves_its_data() {
    #[offload]
    fn clear(values: &mut [u8]) {
        for value in values.iter_mut() {
            *value = 0;
        }
    }
    for mode in modes() {
        let mut values = [7; 100];
        let panic =
            mode.settings().inject(Failure::Build).scope(|| panic_of(|| clear(&mut values)));
        assert!(panic.message.contains("OFFLOAD_STRICT") && panic.file == file!(), "{panic:?}");
        assert_eq!(values, [7; 100]);
    }
}

#[test]
fn a_fallback_in_a_region_sees_what_the_device_wrote() {
    #[offload]
    fn work(shift: usize) -> Vec<u32> {
        let mut values = vec![0; 2000];
        #[offload(data)]
        for _ in 0..2 {
            #[offload]
            for i in 0..2000 {
                values[i] += i as u32;
            }
            #[offload]
            for i in 0..1000 {
                values[i + shift] = values[i] / 2 + 1;
            }
        }
        values
    }
    for mode in modes() {
        assert_eq!(
            mode.run_with(|settings| settings.strict(false), || work(3)),
            on_host(|| work(3))
        );
    }
}

#[test]
fn a_lost_device_with_the_only_copy_panics_at_its_use_and_not_in_drop() {
    #[offload]
    fn number(values: &mut Array<u32>) {
        for i in 0..values.len() {
            values[i] = i as u32;
        }
    }
    for mode in modes().into_iter().filter(|mode| mode.copies()) {
        let mut values = Array::filled(5000, 0);
        mode.run(|| number(&mut values));
        mode.settings().inject(Failure::Lost).scope(|| {
            assert!(panic_of(|| values[7]).message.contains("lost"));
            drop(values);
        });
    }
}

#[test]
fn warnings_go_to_the_logger() {
    struct Printer;
    impl log::Log for Printer {
        fn enabled(&self, _: &log::Metadata) -> bool {
            true
        }
        fn log(&self, record: &log::Record) {
            println!("{} {} {}", record.level(), record.target(), record.args());
        }
        fn flush(&self) {}
    }
    let Some(run) = Child::new().run(|| {
        log::set_logger(&Printer).unwrap();
        log::set_max_level(log::LevelFilter::Warn);
        for mode in modes() {
            mode.settings().strict(false).inject(Failure::Build).scope(|| advanced(99));
        }
    }) else {
        return;
    };
    if has_device() {
        assert!(run.stdout.starts_with("WARN offload tests/runtime/main.rs:"), "{run:?}");
        assert_eq!((run.stdout.lines().count(), &*run.stderr), (1, ""));
    }
}
