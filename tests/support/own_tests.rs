//! The helpers must fail when they should, or every test that uses them proves nothing.

use crate::*;

#[test]
fn work_that_launches_no_kernel_fails() {
    if has_device() {
        assert!(panic_of(|| agree(|| 1)).message.contains("no kernel ran"));
    }
}

#[test]
fn floats_compare_by_their_bits() {
    assert_eq!(bits(&[f32::NAN]), bits(&[-f32::NAN]));
    assert_ne!(bits(&[0.0f32]), bits(&[-0.0f32]));
    assert_close(&[1e6, 0.0], &[1e6 + 0.5, 1e-7], 1e-6);
    assert!(panic_of(|| assert_close(&[1.0], &[f64::NAN], 1.0)).message.contains("element 0"));
}

#[test]
fn each_child_runs_its_own_work() {
    let show = || print!("{}", std::env::var("WORD").unwrap());
    let first = Child::new().env("WORD", "one").run(show);
    let second = Child::new().may_fail().run(|| panic!("two"));
    let (Some(first), Some(second)) = (first, second) else { return };
    assert_eq!(first.stdout, "one");
    assert!(!second.status.success() && second.stderr.contains("two"));
}

#[test]
fn oclgrind_reports_a_race() {
    let race = || {
        assert_eq!(modes(), [Mode::EmulatedGpu]);
        let source = "kernel void race(global int* a) { a[0] = get_global_id(0); }";
        let program = ocl::ProQue::builder().src(source).dims(8).build().unwrap();
        let buffer = program.create_buffer::<i32>().unwrap();
        let kernel = program.kernel_builder("race").arg(&buffer).build().unwrap();
        // SAFETY: the kernel stays inside its buffer.
        unsafe { kernel.enq() }.unwrap();
        program.finish().unwrap();
    };
    if has_program("oclgrind") {
        let failure = panic_of(|| Child::under_oclgrind().run(race));
        assert!(failure.message.contains("data race"), "{}", failure.message);
    }
}
