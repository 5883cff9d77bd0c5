//! On a driver that takes OpenCL at its word: `preload/strict_driver.rs`.

use crate::advanced;
use ndarray::{Array2, ArrayViewMut2, Axis};
use offload::{Array, offload};
use offload_tests::*;
use std::sync::LazyLock;

#[derive(Clone, Copy)]
enum Command {
    Kernel = 1,
    Fill,
    Copy,
    Upload,
    Download,
}

fn child() -> Child {
    static LIBRARY: LazyLock<Preload> =
        LazyLock::new(|| Preload::build("runtime/preload/strict_driver.rs"));
    Child::new().preload(&LIBRARY)
}

fn fail_next(command: Command) {
    // SAFETY: the preloaded library defines it so.
    let fail_next: Option<extern "C" fn(usize)> =
        unsafe { std::mem::transmute(libc::dlsym(libc::RTLD_DEFAULT, c"fail_next".as_ptr())) };
    fail_next.expect("the library is loaded")(command as usize);
}

#[offload]
fn double(values: &mut Array<u32>) {
    for i in 0..values.len() {
        values[i] = values[i].wrapping_mul(2);
    }
}

/// Where a command has no event, a later call fails with its code.
fn tells_of_failure(message: &str) -> bool {
    message.contains("a command failed on the device") || message.contains("CL_OUT_OF_RESOURCES")
}

#[track_caller]
fn assert_reported(panic: Panic) {
    assert!(tells_of_failure(&panic.message), "{panic:?}");
}

#[test]
fn no_failed_command_gives_an_answer() {
    use Command::*;
    let Some(mode) = modes().into_iter().rfind(|mode| mode.copies()) else { return };
    let work = || {
        let mut values = Array::filled(5000, 1);
        values[9] = 4;
        double(&mut values);
        let mut copy = values.clone();
        double(&mut copy);
        copy.into_vec()
    };
    for command in [Kernel, Fill, Copy, Upload, Download] {
        child().run(|| {
            // Unlike the first launch, later ones are not waited for.
            assert_eq!(mode.run(work), on_host(work));
            fail_next(command);
            assert_reported(panic_of(|| mode.run(work)));
        });
    }
}

#[test]
fn a_failed_kernel_is_a_fallback_unless_it_worked_in_place() {
    for mode in driver_modes() {
        let run = child().run(|| {
            let (lenient, wanted) = (mode.settings().strict(false), on_host(|| advanced(5000)));
            fail_next(Command::Kernel);
            if !mode.copies() {
                assert_reported(panic_of(|| lenient.clone().scope(|| advanced(5000))));
            }
            for _ in 0..2 {
                assert_eq!(lenient.clone().scope(|| advanced(5000)), wanted);
            }
        });
        let Some(run) = run else { continue };
        assert!(
            run.stderr.split_once("runs on the host: ").is_some_and(|it| tells_of_failure(it.1))
        );
    }
}

#[test]
fn another_thread_hears_of_the_failure() {
    let Some(mode) = modes().into_iter().rfind(|mode| mode.copies()) else { return };
    child().run(|| {
        let mut values = Array::filled(5000, 1);
        mode.run(|| double(&mut values));
        fail_next(Command::Kernel);
        mode.run(|| double(&mut values));
        let lenient = mode.settings().strict(false);
        let elsewhere = move || lenient.scope(|| panic_of(|| (double(&mut values), values[7])));
        assert_reported(std::thread::spawn(elsewhere).join().unwrap());
        assert_reported(panic_of(offload::wait));
    });
}

#[test]
fn views_that_interleave_are_not_lent_to_the_driver() {
    #[offload]
    fn trade(mut left: ArrayViewMut2<u32>, mut right: ArrayViewMut2<u32>) {
        for y in 0..left.nrows() {
            for x in 0..left.ncols() {
                let old = left[[y, x]];
                left[[y, x]] = right[[y, x]] + 1;
                right[[y, x]] = 2 * old;
            }
        }
    }
    child().run(|| {
        agree(|| {
            let mut all = Array2::from_shape_fn((30, 22), |(y, x)| (y * 31 + x) as u32);
            let (left, right) = all.view_mut().split_at(Axis(1), 11);
            trade(left, right);
            all
        });
    });
}

#[test]
fn a_program_that_is_started_later_is_told_of_every_driver() {
    const NAME: &str = "OCL_ICD_FILENAMES";
    let list = "libfirst.so:libsecond.so:libthird.so";
    let run = child().env(NAME, list).run(|| {
        offload::devices();
        assert!(std::process::Command::new("printenv").arg(NAME).status().unwrap().success());
    });
    assert!(run.as_ref().is_none_or(|run| run.stdout.trim() == list), "{run:?}");
}
