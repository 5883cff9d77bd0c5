//! The device report.

use crate::assert_has;
use offload_tests::*;

#[test]
fn it_shows_each_device_and_which_is_chosen() {
    let Some(&mode) = modes().first() else { return };
    let (report, chosen) =
        mode.settings().scope(|| (offload::devices().to_string(), offload::device_name()));
    assert_has(&report, &offload::devices().names().collect::<Vec<_>>());
    assert_has(&report, &["a buffer", "work-groups", "f64", "GB/s"]);
    let marked: Vec<_> = report.lines().filter(|line| line.ends_with(", chosen)")).collect();
    assert!(marked.len() == 1 && marked[0].contains(chosen.unwrap()), "{report}");
}

#[test]
fn with_no_device_it_says_what_to_install() {
    let child = Child::new().env("OCL_ICD_VENDORS", "/nonexistent").env("OCL_ICD_FILENAMES", "");
    let Some(run) = child.run(|| print!("{}", offload::devices())) else { return };
    assert_has(&run.stdout, &["No OpenCL", "pocl-opencl-icd"]);
}
