//! `time_block` gives the plain loops' bits, in fewer passes, or else runs step by step and says so.

mod edges;
mod loops;
mod resident;
mod stepwise;
mod streamed;

use offload::Settings;
use offload_tests::{Mode, counting_kernels, modes, on_host};
use std::fmt::Debug;
use std::sync::RwLock;

fn noise(len: usize, seed: u64) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| rng.f32() - 0.5).collect()
}

/// Device memory belongs to the process, so a test that limits it runs alone.
static MEMORY: RwLock<()> = RwLock::new(());

/// Requires the plain loops' result in every mode, and gives the kernels that each launched.
#[track_caller]
fn kernels<T: PartialEq + Debug>(work: impl Fn() -> Vec<T>) -> Vec<(Mode, u64)> {
    let _shared = MEMORY.read();
    kernels_with(|settings| settings, work)
}

#[track_caller]
fn kernels_with<T: PartialEq + Debug>(
    adjust: impl Fn(Settings) -> Settings,
    work: impl Fn() -> Vec<T>,
) -> Vec<(Mode, u64)> {
    let expected = on_host(&work);
    let mut counts = Vec::new();
    for mode in modes() {
        let (found, kernels) = adjust(mode.settings()).scope(|| counting_kernels(&work));
        let wrong = (0..expected.len()).find(|&at| expected[at] != found[at]);
        if let Some(at) = wrong {
            panic!("{mode:?} has {:?} at {at}, and not {:?}", found[at], expected[at]);
        }
        counts.push((mode, kernels));
    }
    counts
}
