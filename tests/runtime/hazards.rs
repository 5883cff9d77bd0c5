//! States of the process in which a driver, left to itself, would end it.

use crate::advanced;
use offload::{Array, Settings, offload};
use offload_tests::*;

const MIB: u64 = 1 << 20;

/// It must end with the plain loop's answer, wherever it runs. Gives the kernels that ran.
fn answer(settings: Settings, len: usize) -> u64 {
    let (found, kernels) = settings.strict(false).scope(|| counting_kernels(|| advanced(len)));
    assert!(found == on_host(|| advanced(len)));
    kernels
}

/// In each mode, `work` gets its answers. It is told of `reason` if it says that no kernel ran.
#[track_caller]
fn survives(child: impl Fn() -> Child, reason: &str, work: impl Fn(Settings) -> u64) {
    for mode in driver_modes() {
        let run = child().without_caches().run(|| print!("{}", work(mode.settings())));
        assert!(run.is_none_or(|run| run.stdout != "0" || run.stderr.contains(reason)));
    }
}

fn on_child_signal(handler: libc::sighandler_t, flags: i32) {
    // SAFETY: zeros are a valid `sigaction`, and the handler is no function.
    unsafe {
        let action =
            libc::sigaction { sa_sigaction: handler, sa_flags: flags, ..std::mem::zeroed() };
        assert_eq!(libc::sigaction(libc::SIGCHLD, &action, std::ptr::null_mut()), 0);
    }
}

/// Lets this process map only so many more bytes.
fn leave_room(bytes: u64) {
    // Our own compiler, which would give up before any driver is asked, has its turn first.
    Settings::default().scope(|| advanced(9));
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let used = status.lines().find_map(|line| line.strip_prefix("VmSize:")?.strip_suffix("kB"));
    let most = 1024 * used.unwrap().trim().parse::<u64>().unwrap() + bytes;
    let limit = libc::rlimit { rlim_cur: most, rlim_max: most };
    // SAFETY: it only reads `limit`.
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &limit) }, 0);
}

#[test]
fn without_a_linker() {
    let folder = tempfile::tempdir().unwrap();
    // None of these is one.
    std::fs::write(folder.path().join("ld"), "").unwrap();
    std::os::unix::fs::symlink("/bin/false", folder.path().join("avr-ld")).unwrap();
    let child = || Child::new().env("PATH", folder.path());
    survives(child, "no `ld` on the PATH", |settings| answer(settings, 5000));
}

#[test]
fn with_children_ignored() {
    for (handler, flags) in [(libc::SIG_IGN, 0), (libc::SIG_DFL, libc::SA_NOCLDWAIT)] {
        survives(Child::new, "SIGCHLD is ignored", |settings| {
            on_child_signal(handler, flags);
            answer(settings, 5000)
        });
    }
}

#[test]
fn with_children_ignored_once_a_kernel_is_built() {
    #[offload(group(64))]
    fn number(values: &mut [usize]) {
        for (i, value) in values.iter_mut().enumerate() {
            *value += i;
        }
    }
    survives(Child::new, "SIGCHLD is ignored", |settings| {
        let kernels = |len| {
            let mut values = vec![0; len];
            let work = || counting_kernels(|| number(&mut values));
            let ((), kernels) = settings.clone().strict(false).candidate(0).scope(work);
            assert!(values.into_iter().eq(0..len));
            kernels
        };
        assert!(kernels(65_000) > 0);
        on_child_signal(libc::SIG_IGN, 0);
        assert!(kernels(65_000) > 0);
        // pocl compiles a kernel again for a grid of 65,535 items or more.
        kernels(66_000)
    });
}

#[test]
fn with_little_address_space_from_the_start() {
    for room in [100, 300, 500, 700, 900] {
        let run = Child::new().without_caches().run(|| {
            leave_room(room * MIB);
            answer(Settings::default().device(offload::Devices::Indices(vec![0])), 5000);
        });
        assert!(run.is_none_or(|run| run.stderr.contains("ulimit -v")));
    }
}

#[test]
fn with_little_address_space_for_a_build() {
    survives(Child::new, "ulimit -v", |settings| {
        settings.clone().scope(offload::device_name);
        leave_room(40 * MIB);
        answer(settings, 5000)
    });
}

#[test]
fn a_generous_limit_on_address_space_costs_nothing() {
    Child::new().without_caches().run(|| {
        leave_room(1 << 44);
        agree(|| advanced(5000));
    });
}

#[test]
fn on_a_small_stack() {
    #[offload]
    fn smoothed(len: usize) -> Vec<f32> {
        let mut old: Array<f32> = (0..len).map(|i| (i % 7) as f32).collect();
        let mut new = old.clone();
        #[offload(data, time_block)]
        for _ in 0..4 {
            #[offload]
            for i in 1..len - 1 {
                new[i] = old[i - 1] + old[i + 1];
            }
            std::mem::swap(&mut old, &mut new);
        }
        old.into_vec()
    }
    let work = || drop(agree(|| (advanced(5000), smoothed(5000))));
    // pocl's other device compiles and runs kernels on the thread that calls it.
    for child in [Child::new(), Child::new().env("POCL_DEVICES", "basic")] {
        child.without_caches().run(|| {
            let thread = std::thread::Builder::new().stack_size(64 << 10).spawn(work);
            thread.unwrap().join().unwrap();
        });
    }
}
