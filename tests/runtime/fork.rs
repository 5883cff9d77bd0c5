//! The child of a `fork`, which has none of the driver's threads.

use crate::advanced;
use offload::{Array, Devices, Settings, offload};
use offload_tests::*;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Requires that `work` ends well in a copy of this process, and that the copy can then exit.
#[track_caller]
fn forked(work: impl FnOnce()) {
    let mut status = 0;
    // SAFETY: the caller is a `Child`, whose other threads are idle or the driver's.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::alarm(120);
            libc::exit(catch_unwind(AssertUnwindSafe(work)).is_err().into());
        }
        assert_eq!(libc::waitpid(child, &mut status, 0), child);
    }
    assert_eq!(status, 0, "the wait status of the forked child");
}

#[offload]
fn sum_into(total: &mut Array<u32>, part: &Array<u32>) {
    for i in 0..total.len() {
        total[i] = total[i].wrapping_add(part[i]);
    }
}

#[test]
fn the_child_gets_its_answer_and_the_parent_keeps_its_device() {
    for mode in driver_modes() {
        let run = Child::new().run(|| {
            let wanted = mode.run(|| advanced(5000));
            forked(|| {
                let settings = mode.settings().device(Devices::Indices(vec![0]));
                settings.clone().strict(false).scope(|| {
                    assert_eq!(advanced(5000), wanted);
                    assert_eq!(advanced(5000), wanted);
                    assert_eq!(offload::device_name(), None);
                    offload::wait();
                    print!("{}", offload::devices());
                });
                let panic = settings.scope(|| panic_of(|| advanced(5000)));
                assert!(panic.message.contains("was forked"), "{panic:?}");
            });
            assert_eq!(mode.run(|| advanced(5000)), wanted);
        });
        let Some(run) = run else { continue };
        assert_eq!(run.stderr.matches("every loop runs on the host").count(), 1, "{run:?}");
        assert!(run.stdout.contains("was forked"), "{run:?}");
    }
}

#[test]
fn the_child_has_the_arrays_that_the_host_had() {
    for mode in modes() {
        Child::new().run(|| {
            let part: Array<u32> = (0..5000).collect();
            let [mut seen, mut unseen] = [(); 2].map(|()| Array::filled(5000, 1));
            mode.run(|| [&mut seen, &mut unseen].map(|total| sum_into(total, &part)));
            assert_eq!(seen.to_vec(), Vec::from_iter(1..=5000));
            forked(|| {
                let mut total = seen.clone();
                Settings::default().scope(|| sum_into(&mut total, &part));
                assert_eq!(total.to_vec(), Vec::from_iter((1..10_000).step_by(2)));
                if !mode.copies() {
                    assert_eq!(unseen[9], 10);
                } else {
                    assert!(panic_of(|| unseen[9]).message.contains("before the fork"));
                }
                drop(std::mem::take(&mut seen));
            });
            assert_eq!(unseen[9], 10);
        });
    }
}

#[test]
fn a_child_that_is_forked_before_any_driver_starts_has_a_device() {
    // Asking for the modes would start the drivers.
    Child::new().run(|| {
        assert_eq!(advanced(9), on_host(|| advanced(9)));
        forked(|| drop(agree(|| advanced(5000))));
    });
}

#[cfg(feature = "native")]
#[test]
fn the_native_back_end_goes_on_in_the_child_on_new_threads() {
    for device in ["native", "cpu"] {
        let child = Child::new().env("RAYON_NUM_THREADS", "3").env("OFFLOAD_DEVICE", device);
        let run = child.run(|| {
            let work = || counting_kernels(|| advanced(1 << 20));
            let wanted = work();
            forked(|| {
                assert!(work() == wanted && wanted.1 == 1);
                assert_eq!(offload::device_name(), Some("native"));
                assert!(crate::native::threads() >= 4);
                forked(|| assert!(work() == wanted));
            });
            assert!(work() == wanted);
        });
        assert!(run.is_none_or(|run| run.stderr.is_empty()));
    }
}
