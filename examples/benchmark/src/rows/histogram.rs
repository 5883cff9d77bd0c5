//! Counts the bytes of each value.

use bytemuck::cast_slice;
use offload::{View, ViewMut, offload};
use rayon::prelude::*;

use super::HAND_WRITTEN;
use crate::check::Check;
use crate::contest::Contest;
use crate::data::{scramble, tabulate};
use crate::outcome::{Outcome, Unit};
use crate::peer::Peer;
use crate::worker::Setup;

#[offload]
fn offloaded(bytes: View<u8>, mut bins: ViewMut<u32>) {
    #[offload(reduction(+: bins))]
    for i in 0..bytes.len() {
        bins[bytes[i] as usize] += 1;
    }
}

fn plain(bytes: &[u8]) -> [u32; 256] {
    let mut bins = [0; 256];
    bytes.iter().for_each(|&byte| bins[usize::from(byte)] += 1);
    bins
}

fn with_rayon(bytes: &[u8]) -> [u32; 256] {
    let add = |a: [u32; 256], b: [u32; 256]| std::array::from_fn(|bin| a[bin] + b[bin]);
    bytes.par_chunks(1 << 18).map(plain).reduce(|| [0; 256], add)
}

pub fn run(setup: &Setup) -> Outcome {
    let n = setup.size(100_003);
    let bytes = &tabulate(n, |i| (scramble(i as u64) >> 40) as u8);
    let expected = with_rayon(bytes);
    let mut contest = Contest::new(setup, n, Unit::Bytes, Check::exact(|bin| expected[bin]));
    let zeros = [0u32; 256];
    contest.enter(
        Peer::Offload,
        || (zeros.to_vec(), setup.operand(bytes)),
        |(bins, bytes)| {
            bins.fill(0);
            offloaded(bytes.view(), ViewMut::from(&mut bins[..]));
        },
    );
    contest.enter(Peer::Serial, Vec::new, |bins| *bins = plain(bytes).to_vec());
    contest.enter(Peer::Rayon, Vec::new, |bins| *bins = with_rayon(bytes).to_vec());
    contest.enter_native(HAND_WRITTEN, "histogram", &[cast_slice(&zeros), bytes], &[n]);
    contest.finish()
}
