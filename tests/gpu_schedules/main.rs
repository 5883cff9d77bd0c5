//! Every GPU shape, forced at small and ragged sizes, against the plain loop.

mod arithmetic;
mod bins;
mod checks;
mod general;
mod grids;
mod moves;
mod products;
mod rows;
mod running;
mod teams;
mod tiles;

use offload::__private::last_schedule;
use offload_compiler::schedule::Feature;
use offload_tests::{Child, Mode, modes, on_host};
use std::fmt::Debug;

/// Requires every candidate schedule of the last loop in `work` to give the plain loop's result,
/// and each of `features` to be in one of them.
///
/// A GPU runs all candidates. Oclgrind, which also finds races and stray accesses, runs some of each
/// kind. A CPU driver builds too slowly for that, and runs the first.
#[track_caller]
fn every_candidate<R: PartialEq + Debug>(features: &[Feature], work: impl Fn() -> R) {
    let expected = on_host(&work);
    let run = |mode: Mode, candidate: usize| {
        let found = mode.run_with(|settings| settings.candidate(candidate), &work);
        let schedule = last_schedule().expect("a kernel ran");
        let lines = schedule.lines.join("; ");
        let brief = |result: &R| format!("{:.400}", format!("{result:?}"));
        let (plain, got) = (brief(&expected), brief(&found));
        assert!(found == expected, "{mode:?}, candidate {candidate} ({lines}):\n{plain}\n{got}");
        schedule
    };
    let all = |mode: Mode, alike: usize| {
        let candidates = run(mode, 0).candidates;
        for feature in features {
            let found = candidates.iter().any(|each| each.contains(feature));
            assert!(found, "no candidate has {feature:?}:\n{candidates:?}");
        }
        for (number, each) in candidates.iter().enumerate().skip(1) {
            let wanted = features.iter().all(|feature| each.contains(feature));
            let before = candidates[..number].iter().filter(|other| *other == each).count();
            if before < if wanted { 3 * alike } else { alike } {
                run(mode, number);
            }
        }
    };
    let in_child = std::env::var_os("OFFLOAD_TESTS_CHILD").is_some();
    Child::under_oclgrind().run(|| all(Mode::EmulatedGpu, 1));
    for mode in modes().into_iter().filter(|_| !in_child) {
        match mode {
            Mode::Native | Mode::Cpu => {}
            Mode::EmulatedGpu => drop(run(mode, 0)),
            Mode::Gpu => all(mode, 100),
        }
    }
}

/// Numbers between -1 and 1 whose sums depend on their order.
fn noise(len: usize, seed: u64) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| 2.0 * random.f32() - 1.0).collect()
}

/// Small whole numbers, whose sums are exact in any order.
fn whole(len: usize, seed: u64) -> Vec<f32> {
    noise(len, seed).into_iter().map(|x| (8.0 * x).round() + 0.0).collect()
}
