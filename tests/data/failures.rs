//! A failure that loses nothing falls back to the host, and one that does says so.

use crate::arrays::{mix, scramble};
use crate::meter::{alone, discrete, noise};
use offload::{Array, Failure, Settings, offload};
use offload_tests::{Child, on_host, panic_of};

fn failing<R>(failure: Failure, work: impl FnOnce() -> R) -> R {
    Settings::current().strict(false).inject(failure).scope(work)
}

/// The second loop meets the failure while the device has the only copy of `a`.
fn falls_back(failure: Option<Failure>) -> Vec<u32> {
    let (mut a, b) = (Array::from(noise(5000, 0)), Array::from(noise(5000, 1)));
    scramble(a.view_mut(..), 1);
    for _ in 0..3 {
        let mut work = || mix(a.view_mut(..), b.view(..));
        match failure {
            Some(failure) => failing(failure, work),
            None => work(),
        }
    }
    scramble(a.view_mut(..), 2);
    a.into_vec()
}

#[test]
fn a_failed_allocation_or_build_runs_the_plain_loop_with_one_warning() {
    let Some(mode) = discrete().next() else { return };
    let runs = [Failure::Allocation, Failure::Build].map(|failure| {
        Child::new().env("OFFLOAD_CACHE", "off").run(|| {
            assert!(mode.run(|| falls_back(Some(failure))) == on_host(|| falls_back(None)));
        })
    });
    for run in runs.into_iter().flatten() {
        assert_eq!(run.stderr.matches("warning").count(), 1, "{}", run.stderr);
    }
}

#[test]
fn a_lost_device_spoils_only_what_it_alone_had() {
    let _alone = alone();
    for mode in discrete() {
        mode.run(|| {
            let (mut written, read) = (Array::from(noise(5000, 0)), Array::from(noise(5000, 1)));
            mix(written.view_mut(..), read.view(..));
            let fetched = written[7];
            failing(Failure::Lost, || {
                assert!(read[..] == noise(5000, 1) && written[7] == fetched);
                let uses = [
                    panic_of(|| written[8]),
                    panic_of(|| written.to_vec()),
                    panic_of(|| written.clone()),
                ];
                for panic in uses {
                    assert!(panic.message.contains("device that is lost"), "{panic:?}");
                    assert_eq!(panic.file, file!());
                }
                drop((written, read));
            });
        });
    }
}

#[test]
fn a_region_that_cannot_copy_back_says_so() {
    #[offload]
    fn lose(a: &mut [u32], between: &mut dyn FnMut()) {
        #[offload(data)]
        {
            #[offload]
            for i in 0..a.len() {
                a[i] ^= 1;
            }
            between();
        }
    }
    let Some(mode) = discrete().next() else { return };
    let run = Child::new().may_fail().run(|| {
        mode.settings().apply();
        lose(&mut noise(5000, 0), &mut || Settings::current().inject(Failure::Lost).apply());
    });
    let Some(run) = run else { return };
    assert_eq!(run.status.code(), Some(101));
    assert!(run.stderr.contains("device that is lost"), "{}", run.stderr);
}
