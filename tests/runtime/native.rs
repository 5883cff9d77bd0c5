//! The library's own back end: its threads, its bits, and machines without a driver.

use crate::{advance, advanced, without_drivers};
use offload::{Devices, Settings, offload};
use offload_tests::*;
use rayon::prelude::*;

#[cfg(target_os = "linux")]
pub fn threads() -> usize {
    std::fs::read_dir("/proc/self/task").unwrap().count()
}

#[test]
fn maths_functions_give_the_plain_bits() {
    #[offload]
    fn functions(x: &[f64], wide: &mut [[f64; 4]], narrow: &mut [[f32; 4]]) {
        for i in 0..x.len() {
            let (x, y) = (x[i], x[i] as f32);
            wide[i] =
                [x.exp() * x.sin(), x.ln().tanh(), x.powf(1.7 - x), x.hypot(2.0).powi(i as i32)];
            narrow[i] = [y.exp() * y.cos(), y.cbrt().asinh(), y.powf(-1.5), y.atan2(0.3) % 0.1];
        }
    }
    let x: Vec<f64> = (0..5000).map(|i| f64::from(i) / 97.0 - 3.0).collect();
    let work = || {
        let (mut wide, mut narrow) = (vec![[0.0; 4]; x.len()], vec![[0.0; 4]; x.len()]);
        functions(&x, &mut wide, &mut narrow);
        (bits(wide.as_flattened()), bits(narrow.as_flattened()))
    };
    assert_eq!(Mode::Native.run(work), on_host(work));
}

#[test]
fn a_fast_exponential_is_within_two_units() {
    #[offload(fast_math)]
    fn exponentials(x: &[f32], out: &mut [f32]) {
        for i in 0..x.len() {
            out[i] = x[i].exp();
        }
    }
    let of_any_size = (0..=u32::MAX).step_by(40_009).map(f32::from_bits);
    let in_range = (-110_000..95_000).map(|i| i as f32 / 1000.0);
    let x: Vec<f32> = of_any_size.chain(in_range).chain([f32::INFINITY, -f32::INFINITY]).collect();
    let mut found = vec![0.0; x.len()];
    Mode::Native.run(|| exponentials(&x, &mut found));
    for (x, found) in x.into_iter().zip(found) {
        let apart = found.to_bits().abs_diff(x.exp().to_bits());
        assert!(if x.is_nan() { found.is_nan() } else { apart <= 2 }, "exp({x:e}) gave {found:e}");
    }
}

#[test]
fn rayons_workers_may_all_launch_at_once() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(5).build().unwrap();
    let wanted = on_host(|| advanced(40_000));
    let agrees = |_| (0..100).all(|_| Mode::Native.run(|| advanced(40_000)) == wanted);
    assert!(pool.install(|| (0..8).into_par_iter().all(agrees)));
}

#[test]
fn a_pool_that_is_blocked_holds_nothing_up() {
    Child::new().env("RAYON_NUM_THREADS", "3").run(|| {
        let (arrived, release) = (std::sync::Barrier::new(4), std::sync::Barrier::new(4));
        rayon::in_place_scope(|scope| {
            scope.spawn_broadcast(|_, _| _ = (arrived.wait(), release.wait()));
            arrived.wait();
            let found = Mode::Native.run(|| Vec::from_iter((0..200).map(|_| advanced(9000))));
            release.wait();
            assert!(found.iter().all(|found| *found == on_host(|| advanced(9000))));
        });
    });
}

#[test]
fn a_sum_rounds_alike_in_a_pool_of_any_size() {
    #[offload(reduction(+: total))]
    fn sum(values: &[f32]) -> f32 {
        let mut total = 0.0;
        for value in values {
            total += value;
        }
        total
    }
    let values: Vec<f32> = (1..1_000_000).map(|i| 1.0 / i as f32).collect();
    let within = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| Mode::Native.run(|| sum(&values)))
    };
    assert_eq!([2, 7, 33].map(within), [within(1); 3]);
}

#[cfg(target_os = "linux")]
#[test]
fn the_only_threads_are_rayons_and_opencl_stays_unloaded() {
    Child::new().env("RAYON_NUM_THREADS", "6").env("OFFLOAD_DEVICE", "native").run(|| {
        let before = threads();
        assert_eq!(counting_kernels(|| advanced(1 << 20)).1, 1);
        assert_eq!((0..1000).into_par_iter().sum::<u32>(), 499_500);
        // The compiler's thread may be listed for a moment after it has been joined.
        assert!((6..=7).contains(&(threads() - before)));
        assert!(!std::fs::read_to_string("/proc/self/maps").unwrap().contains("OpenCL"));
    });
}

#[test]
fn without_a_driver_it_serves_by_default_and_as_the_cpu() {
    let Some(run) = without_drivers().run(|| {
        let mut values = vec![1; 1 << 22];
        assert_eq!(counting_kernels(|| advance(&mut values, 7)).1, 1);
        assert!(values == on_host(|| advanced(1 << 22)));
        for devices in [Devices::Automatic, Devices::Cpu, Devices::All] {
            let settings = Settings::default().device(devices).strict(true);
            assert_eq!(settings.clone().scope(offload::device_name), Some("native"));
            assert_eq!(settings.scope(|| counting_kernels(|| advanced(9))).1, 1);
        }
    }) else {
        return;
    };
    assert_eq!(run.stderr, "");
}

#[test]
fn it_can_work_on_copies() {
    let emulating = |settings: Settings| settings.emulate_gpu(true).memory(1 << 20);
    let work = || advanced(1 << 20);
    assert!(Mode::Native.run_with(emulating, work) == on_host(work));
}

/// Has this thread, and those that it starts, refused executable memory as a hardened service is.
#[cfg(target_os = "linux")]
fn refuse_executable_memory() {
    use libc::*;
    let step = |code: u32, k: u32, jf| sock_filter { code: code as u16, jt: 0, jf, k };
    let mut filter = [
        step(BPF_LD | BPF_W | BPF_ABS, std::mem::offset_of!(seccomp_data, nr) as u32, 0),
        step(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect as u32, 3),
        step(BPF_LD | BPF_W | BPF_ABS, std::mem::offset_of!(seccomp_data, args) as u32 + 16, 0),
        step(BPF_JMP | BPF_JSET | BPF_K, PROT_EXEC as u32, 1),
        step(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM as u32, 0),
        step(BPF_RET | BPF_K, SECCOMP_RET_ALLOW, 0),
    ];
    let program = sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
    // SAFETY: the kernel copies the filter, which only makes one call fail.
    unsafe {
        assert_eq!(prctl(PR_SET_NO_NEW_PRIVS, 1u64, 0u64, 0u64, 0u64), 0);
        assert_eq!(prctl(PR_SET_SECCOMP, u64::from(SECCOMP_MODE_FILTER), &program), 0);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn without_executable_memory_the_plain_loops_run_with_one_warning() {
    #[offload]
    fn clear(values: &mut [u32]) {
        for value in values {
            *value = 0;
        }
    }
    for device in ["", "native", "cpu"] {
        let run = without_drivers().env("OFFLOAD_DEVICE", device).run(|| {
            refuse_executable_memory();
            let (mut values, kernels) = counting_kernels(|| advanced(1 << 24));
            assert!(kernels == 0 && values[..9] == on_host(|| advanced(9)));
            clear(&mut values);
            assert_eq!(values[77], 0);
        });
        let Some(run) = run else { continue };
        assert!(run.stderr.lines().count() == 1 && run.stderr.contains("executable"), "{run:?}");
    }
}
