//! The choice of device, and machines without one.

use crate::advanced;
use offload::{Devices, Settings};
use offload_tests::*;

fn show_choice() {
    let (values, kernels) = counting_kernels(|| advanced(1000));
    assert_eq!(values, on_host(|| advanced(1000)));
    print!("{} {}", offload::device_name().unwrap_or("host"), kernels > 0);
}

/// A child that sees pocl's two kinds of CPU device, and nothing else.
fn with_two_devices() -> Child {
    Child::new()
        .env("OCL_ICD_VENDORS", "pocl.icd")
        .env("OCL_ICD_FILENAMES", "")
        .env("POCL_DEVICES", "basic pthread")
}

fn without_drivers() -> Child {
    Child::new().env("OCL_ICD_VENDORS", "/nonexistent").env("OCL_ICD_FILENAMES", "")
}

#[test]
fn a_device_is_chosen_by_kind_index_or_name() {
    let choices = [("HOST", "host"), ("Cpu", "basic"), ("1", "pthread"), ("PThread", "pthread")];
    let runs = choices.map(|(value, _)| {
        with_two_devices().env("OFFLOAD_DEVICE", value).may_fail().run(show_choice)
    });
    if runs.iter().any(Option::is_none) || !has_pocl() {
        return;
    }
    for (run, (_, name)) in runs.into_iter().flatten().zip(choices) {
        assert!(run.stdout.starts_with(name), "{run:?}");
        assert_eq!(run.stdout.ends_with("true"), name != "host", "{run:?}");
    }
}

#[test]
fn ranks_of_one_machine_take_different_devices() {
    let rank = |rank| with_two_devices().env("OMPI_COMM_WORLD_LOCAL_RANK", rank).run(show_choice);
    let [Some(first), Some(second), Some(third)] = ["0", "1", "2"].map(rank) else { return };
    if has_pocl() {
        assert!(first.stdout != second.stdout && first.stdout == third.stdout);
    }
}

#[test]
fn a_value_that_matches_nothing_lists_the_devices() {
    for wanted in [Devices::Named("abacus".into()), Devices::Indices(vec![0, 77])] {
        let message = Settings::default().device(wanted).scope(|| panic_of(|| advanced(9))).message;
        assert!(message.starts_with("OFFLOAD_DEVICE=") && message.contains("matches no device"));
        assert!(offload::devices().names().all(|name| message.contains(name)), "{message}");
    }
}

#[test]
fn without_a_driver_the_plain_loop_runs_in_silence() {
    let Some(run) = without_drivers().run(|| {
        advanced(1 << 24);
        show_choice();
    }) else {
        return;
    };
    assert_eq!((&*run.stdout, &*run.stderr), ("host false", ""));
}

#[test]
fn without_a_driver_strict_panics() {
    let child = without_drivers().env("OFFLOAD_STRICT", "1").may_fail();
    let Some(run) = child.run(show_choice) else { return };
    assert!(!run.status.success() && run.stderr.contains("there is no OpenCL device"), "{run:?}");
}

#[test]
fn a_scope_ends_with_a_panic_and_spares_other_threads() {
    let (outer, inner) = (Settings::default().explain(true), Settings::default().check(true));
    outer.clone().scope(|| {
        panic_of(|| inner.clone().scope(|| panic!("stop")));
        assert_eq!(Settings::current(), outer);
        assert_eq!(Ok(std::thread::spawn(Settings::current).join().unwrap()), Settings::from_env());
    });
}

fn has_pocl() -> bool {
    let found = std::path::Path::new("/etc/OpenCL/vendors/pocl.icd").exists();
    if !found {
        skip("pocl is not installed");
    }
    found
}
