//! Atomic updates, gathered by each group or made in place.

use crate::{every_candidate, whole};
use offload::offload;
use offload_compiler::schedule::Feature::*;

#[test]
fn histograms_of_several_types() {
    #[offload(reduction(+: counts, weights), reduction(max: last))]
    fn tally(
        keys: &[u8],
        w: &[f32],
        counts: &mut [u32; 256],
        weights: &mut [f32; 8],
        last: &mut [i64; 4],
    ) {
        for i in 0..keys.len() {
            let key = keys[i] as usize;
            counts[key] = counts[key].wrapping_add(1);
            weights[key % 8] += w[i];
            last[key % 4] = last[key % 4].max(i as i64);
        }
    }
    every_candidate(&[Bins { copies: 1 }], || {
        let keys: Vec<u8> = (0..700u32).map(|i| (i * i / 7) as u8).collect();
        let (mut counts, mut weights, mut last) = ([1; 256], [0.5; 8], [-1; 4]);
        tally(&keys, &whole(700, 1), &mut counts, &mut weights, &mut last);
        (counts, weights, last)
    });
}

#[test]
fn narrow_updates_leave_their_neighbours_alone() {
    #[offload]
    fn mark(bytes: &mut [u8], shorts: &mut [i16], n: usize) {
        for i in 0..n {
            #[offload(atomic)]
            bytes[i % 5] ^= i as u8;
            #[offload(atomic)]
            shorts[i % 3] |= -1 << (i % 3 + 9);
        }
    }
    every_candidate(&[], || {
        let (mut bytes, mut shorts) = ([3; 8], [5; 4]);
        mark(&mut bytes[1..6], &mut shorts[1..], 303);
        (bytes, shorts)
    });
}

#[test]
fn narrow_extremes_and_negations() {
    #[offload(reduction(max: peaks), reduction(min: troughs))]
    fn survey(x: &[i16], peaks: &mut [i16; 3], troughs: &mut [u8; 3], wide: &mut [i64]) {
        for i in 0..x.len() {
            peaks[i % 3] = peaks[i % 3].max(x[i]);
            troughs[i % 3] = troughs[i % 3].min(x[i] as u8);
            let negated = (x[i] as u16).wrapping_neg() as i16;
            wide[i] = i64::from(x[i].wrapping_mul(-1)) + i64::from(negated >> 2);
        }
    }
    every_candidate(&[Bins { copies: 1 }], || {
        let x: Vec<_> = (0..300).map(|i: i16| i16::MIN.wrapping_add(i.wrapping_mul(177))).collect();
        let (mut peaks, mut troughs, mut wide) = ([5; 3], [200; 3], vec![0; 300]);
        survey(&x, &mut peaks, &mut troughs, &mut wide);
        (peaks, troughs, wide)
    });
}

#[test]
fn a_lone_histogram_has_a_copy_for_each_bank() {
    #[offload(reduction(^: bins))]
    fn tally(bytes: &[u8], bins: &mut [u32; 64]) {
        for (i, &byte) in bytes.iter().enumerate() {
            bins[usize::from(byte / 4)] ^= i as u32;
        }
    }
    every_candidate(&[Bins { copies: 32 }], || {
        let mut bins = [9; 64];
        tally(&(0..500u32).map(|i| (i * i) as u8).collect::<Vec<_>>(), &mut bins);
        bins
    });
}

#[test]
fn float_bins_have_as_many_copies_as_fit() {
    #[offload(reduction(+: sums))]
    fn tally(keys: &[u8], weights: &[f32], sums: &mut [f64; 256]) {
        for i in 0..keys.len() {
            sums[usize::from(keys[i])] += f64::from(weights[i]);
        }
    }
    every_candidate(&[Bins { copies: 8 }], || {
        let mut sums = [0.5; 256];
        tally(&(0..500u32).map(|i| (i * i) as u8).collect::<Vec<_>>(), &whole(500, 1), &mut sums);
        sums
    });
}
