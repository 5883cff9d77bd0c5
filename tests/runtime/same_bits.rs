//! With default settings, neither time nor earlier loops decide how a loop rounds.

use offload::{Array, Settings, offload};
use offload_tests::*;

/// Every call must run where the first did, and give its bits. The calls at the small size take
/// long enough together that a loop which was timed would move.
#[track_caller]
fn is_steady(work: impl Fn(&[f32]) -> Vec<f32>) {
    if !has_device() {
        return;
    }
    let values: Vec<f32> = (1..=1 << 21).map(|i| (i as f32 * 0.618).fract()).collect();
    let call = |len: usize| {
        let (result, kernels) =
            Settings::default().scope(|| counting_kernels(|| work(&values[..len])));
        (bits(&result), kernels > 0)
    };
    for (len, calls, on_device) in [(values.len(), 8, true), (1000, 15_000, false)] {
        let first = call(len);
        assert_eq!(first.1, on_device, "at {len}");
        assert_eq!((1..calls).find(|_| call(len) != first), None, "the first change at {len}");
    }
}

#[test]
fn a_float_sum() {
    #[offload]
    fn total(values: &[f32]) -> f32 {
        let mut sum = 0.0;
        #[offload(reduction(+: sum))]
        for value in values {
            sum += value;
        }
        sum
    }
    is_steady(|values| vec![total(values)]);
}

#[test]
fn a_mathematical_function() {
    #[offload]
    fn grow(values: &[f32]) -> Vec<f32> {
        let mut grown = values.to_vec();
        for value in grown.iter_mut() {
            *value = value.exp();
        }
        grown
    }
    is_steady(grow);
}

#[test]
fn fast_math() {
    #[offload(fast_math)]
    fn bend(values: &[f32]) -> Vec<f32> {
        let mut bent = values.to_vec();
        for value in bent.iter_mut() {
            *value = *value * *value - 0.3;
        }
        bent
    }
    is_steady(bend);
}

#[test]
fn an_inner_reduction() {
    #[offload]
    fn rows(values: &[f32]) -> Vec<f32> {
        let mut sums = vec![0.0; values.len() / 500];
        #[offload]
        for row in 0..sums.len() {
            let mut sum = 0.0;
            #[offload(reduction(+: sum))]
            for column in 0..500 {
                sum += values[row * 500 + column];
            }
            sums[row] = sum;
        }
        sums
    }
    is_steady(rows);
}

#[test]
fn a_reduction_into_an_array() {
    #[offload(reduction(+: bins))]
    fn weigh(values: &[f32], bins: &mut [f32; 4]) {
        for value in values {
            bins[value.to_bits() as usize % 4] += value;
        }
    }
    // A GPU merges its bins with atomic instructions.
    let merges_in_order = !offload::devices().has_gpu();
    is_steady(|values| {
        let mut bins = [0.0; 4];
        weigh(values, &mut bins);
        if merges_in_order { bins.to_vec() } else { Vec::new() }
    });
}

#[test]
fn where_an_earlier_loop_left_the_data() {
    #[offload]
    fn copy(from: &Array<f32>, to: &mut Array<f32>) {
        for i in 0..from.len() {
            to[i] = from[i];
        }
    }
    #[offload]
    fn grow(values: &mut Array<f32>) {
        for value in values.iter_mut() {
            *value = value.exp();
        }
    }
    let values: Array<f32> = (0..500).map(|i| i as f32 * 0.01).collect();
    let grown = |mut values: Array<f32>| {
        let ((), kernels) = Settings::default().scope(|| counting_kernels(|| grow(&mut values)));
        (bits(&values.into_vec()), kernels)
    };
    let wanted = grown(values.clone());
    for mode in modes() {
        let mut copied = Array::filled(values.len(), 0.0);
        mode.run(|| copy(&values, &mut copied));
        assert_eq!(grown(copied), wanted);
    }
}
