//! The reports and settings, each through a whole process.

mod cache;
mod check;
mod devices;
mod explain;
mod interop;
mod profile;

use offload::offload;
use offload_tests::*;

const SMOOTH: u32 = line!() + 3;
#[offload]
fn smooth(rough: &[f32], even: &mut [f32]) {
    for cell in 1..rough.len() - 1 {
        even[cell] = 0.5 * (rough[cell - 1] + rough[cell + 1]);
    }
}

/// Smooths 256 KiB of host data.
fn smooth_once() {
    let (rough, mut even) = (vec![3.0; 1 << 16], vec![0.0; 1 << 16]);
    smooth(&rough, &mut even);
    assert_eq!(even[99], 3.0);
}

/// A child whose loops run on an emulated GPU. `None` if there is no CPU device.
fn on_emulated_gpu() -> Option<Child> {
    let child = Child::new().env("OFFLOAD_DEVICE", "cpu").env("OFFLOAD_EMULATE", "gpu");
    modes().contains(&Mode::EmulatedGpu).then(|| child.env("OFFLOAD_STRICT", "1"))
}

/// How many commands of one kind pocl's trace lists.
fn queued(trace: &str, command: &str) -> usize {
    trace.matches(&format!("| {command} | queued")).count()
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

#[test]
fn a_bad_value_stops_the_first_loop_with_what_is_accepted() {
    let child = Child::new().env("OFFLOAD_MEMORY", "plenty").may_fail();
    let Some(run) = child.run(smooth_once) else { return };
    assert!(!run.status.success());
    assert_has(&run.stderr, &["OFFLOAD_MEMORY=\"plenty\" is not valid", "`512MiB`"]);
}

#[test]
fn kept_kernels_have_the_users_names_a_log_and_a_binary() {
    let folder = tempfile::tempdir().unwrap();
    let kept = folder.path().join("new folder");
    for mode in offload_tests::driver_modes() {
        mode.run_with(|settings| settings.keep(kept.clone()), smooth_once);
        let files = std::fs::read_dir(&kept).unwrap().map(|entry| entry.unwrap().path());
        let mut files: Vec<_> = files.collect();
        files.sort();
        let [binary, source, log] = &files[..] else { panic!("{files:?}") };
        assert_has(&source.to_string_lossy(), &[&format!("main-{SMOOTH}-"), ".cl"]);
        let line = (SMOOTH + 1).to_string();
        assert_has(&std::fs::read_to_string(source).unwrap(), &["smooth", "rough", "even", &line]);
        assert_has(&std::fs::read_to_string(log).unwrap(), &["options: "]);
        assert!(binary.metadata().unwrap().len() > 100);
        std::fs::remove_dir_all(&kept).unwrap();
    }
}
