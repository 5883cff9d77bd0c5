//! Every pass of the CPU's schedules, forced on at small and ragged sizes, against the plain loop.

mod control;
mod drivers;
mod edges;
mod faults;
mod layouts;
mod normal;
mod powers;
mod reductions;
mod tiles;

use offload_tests::{Mode, modes, on_host};
use std::fmt::Debug;

/// More than any loop here has.
const CANDIDATES: usize = 6;

/// Runs `work` in each candidate schedule, and compares it with the plain loops. The source of some
/// kernel must hold `mark`, which shows that the pass under test was at work.
#[track_caller]
fn forced<R: PartialEq + Debug>(mark: &str, work: impl Fn() -> R) {
    let (plain, modes) = (on_host(&work), modes());
    for candidate in (0..CANDIDATES).filter(|_| modes.contains(&Mode::Native)) {
        let found = Mode::Native.run_with(|settings| settings.candidate(candidate), &work);
        assert_eq!(found, plain, "native candidate {candidate}");
    }
    if !modes.contains(&Mode::Cpu) {
        return;
    }
    let kept = tempfile::tempdir().unwrap();
    for candidate in 0..CANDIDATES {
        let settings = |it: offload::Settings| it.candidate(candidate).keep(kept.path().to_owned());
        assert_eq!(Mode::Cpu.run_with(settings, &work), plain, "candidate {candidate}");
    }
    let files = std::fs::read_dir(kept.path()).unwrap().map(|file| file.unwrap().path());
    let mut sources = files.filter(|path| path.extension().is_some_and(|it| it == "cl"));
    let marked = sources.any(|path| std::fs::read_to_string(path).unwrap().contains(mark));
    assert!(marked, "no kernel holds `{mark}`");
}

/// Marks of vector code, of tiles and of private histograms.
const VECTORS: &str = "unaligned_";
const TILES: &str = "packed";
const OWN_BINS: &str = "own_bins";

/// Floats whose sums round, so that any change of order shows.
fn floats(len: usize, seed: u64) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| random.f32() * 4.0 - 2.0).collect()
}

fn integers(len: usize, below: u32, seed: u64) -> Vec<u32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| random.u32(..below)).collect()
}

/// Small whole numbers, whose sums and products are exact in any order.
fn whole(len: usize, seed: u64) -> Vec<f32> {
    integers(len, 9, seed).into_iter().map(|x| x as f32 - 4.0).collect()
}
