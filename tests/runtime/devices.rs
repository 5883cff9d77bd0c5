//! The choice of device, and machines without one.

use crate::advanced;
use offload::{Devices, Settings};
use offload_tests::*;

fn show_choice() {
    let (values, kernels) = counting_kernels(|| advanced(1000));
    assert_eq!(values, on_host(|| advanced(1000)));
    print!("{} {}", offload::device_name().unwrap_or("host"), kernels > 0);
}

/// What a child chooses that sees pocl's two kinds of CPU device, and nothing else.
fn choice_of_two(variable: &str, value: &str) -> Option<String> {
    let child = Child::new().with_pocl_alone("basic pthread");
    Some(child.env(variable, value).run(show_choice)?.stdout)
}

#[test]
fn a_device_is_chosen_by_kind_index_or_name() {
    if !has_pocl() {
        return;
    }
    let choice = |value: &str| choice_of_two("OFFLOAD_DEVICE", value);
    let [host, cpu, first, second] = ["HOST", "Cpu", "0", "1"].map(choice);
    let name = second.as_deref().and_then(|it| it.strip_suffix(" true")).unwrap_or_default();
    let Some(by_name) = choice(&name.to_uppercase()) else { return };
    assert_eq!(host.unwrap(), "host false");
    assert!(!name.is_empty() && first != second, "{first:?} and {second:?}");
    assert_eq!((cpu, Some(by_name)), (first, second));
}

#[test]
fn ranks_of_one_machine_take_different_devices() {
    if !has_pocl() {
        return;
    }
    let rank = |rank| choice_of_two("OMPI_COMM_WORLD_LOCAL_RANK", rank);
    let [Some(first), Some(second), Some(third)] = ["0", "1", "2"].map(rank) else { return };
    assert!(first != second && first == third, "{first}, {second} and {third}");
}

#[test]
fn a_value_that_matches_nothing_lists_the_devices() {
    for wanted in [Devices::Named("abacus".into()), Devices::Indices(vec![0, 77])] {
        let message = Settings::default().device(wanted).scope(|| panic_of(|| advanced(9))).message;
        assert!(message.starts_with("OFFLOAD_DEVICE=") && message.contains("matches no device"));
        assert!(offload::devices().names().all(|name| message.contains(name)), "{message}");
    }
}

#[cfg(not(feature = "native"))]
#[test]
fn without_a_driver_the_plain_loop_runs_in_silence() {
    let Some(run) = crate::without_drivers().run(|| {
        advanced(1 << 24);
        show_choice();
    }) else {
        return;
    };
    assert_eq!((&*run.stdout, &*run.stderr), ("host false", ""));
}

#[cfg(not(feature = "native"))]
#[test]
fn without_a_driver_strict_panics() {
    let child = crate::without_drivers().env("OFFLOAD_STRICT", "1").may_fail();
    let Some(run) = child.run(show_choice) else { return };
    assert!(!run.status.success() && run.stderr.contains("there is no device"), "{run:?}");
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

#[test]
fn applied_settings_reach_a_thread_that_has_seen_others_until_its_very_end() {
    struct Farewell(std::sync::mpsc::Sender<[Settings; 2]>);
    impl Drop for Farewell {
        fn drop(&mut self) {
            let scoped = Settings::default().check(true).scope(Settings::current);
            self.0.send([Settings::current(), scoped]).unwrap();
        }
    }
    thread_local! {
        static FAREWELL: std::cell::OnceCell<Farewell> = const { std::cell::OnceCell::new() };
    }
    Child::new().run(|| {
        let limited = |bytes: u64| Settings::default().memory(bytes);
        let (sender, receiver) = std::sync::mpsc::channel();
        std::thread::spawn(move || {
            FAREWELL.with(|farewell| _ = farewell.set(Farewell(sender)));
            for bytes in 1..=40 {
                std::thread::spawn(move || limited(bytes).apply()).join().unwrap();
                assert_eq!(Settings::current(), limited(bytes));
            }
        });
        assert_eq!(receiver.recv().unwrap(), [limited(40), Settings::default().check(true)]);
    });
}

#[test]
fn a_child_sees_the_devices_that_its_parent_sees() {
    let names = || format!("{:?}", Vec::from_iter(offload::devices().names()));
    let Some(run) = Child::new().run(|| print!("{}", names())) else { return };
    assert_eq!(run.stdout, names());
}
