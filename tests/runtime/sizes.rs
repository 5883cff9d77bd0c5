//! Loops of any length, and the plans that are remembered for them.

use crate::{advance, advanced};
use offload::offload;
use offload_tests::*;

#[test]
fn every_length_agrees() {
    agree(|| [1, 2, 31, 255, 256, 257, 4097, 65_535, 300_001].map(advanced));
}

#[test]
fn an_empty_loop_launches_nothing() {
    #[offload]
    fn total(from: i32, to: i32) -> f32 {
        let mut sum = -0.0;
        #[offload(reduction(+: sum))]
        for i in from..to {
            sum += i as f32;
        }
        sum
    }
    for mode in modes() {
        let work = || (advanced(0), bits(&[total(5, 5), total(9, -9)]));
        assert_eq!(mode.settings().scope(|| counting_kernels(work)), (on_host(work), 0));
    }
}

#[test]
fn a_false_condition_is_no_fallback() {
    #[offload]
    fn number(values: &mut [usize]) {
        #[offload(if(values.len() > 4))]
        for i in 0..values.len() {
            values[i] = i;
        }
    }
    for mode in modes() {
        for len in [4, 5] {
            let mut values = vec![9; len];
            let ((), kernels) = mode.settings().scope(|| counting_kernels(|| number(&mut values)));
            assert_eq!((values, kernels > 0), ((0..len).collect(), len > 4));
        }
    }
}

#[test]
fn slices_at_any_offset_agree() {
    agree(|| {
        let mut values = vec![1; 5000];
        for start in 0..9 {
            advance(&mut values[start..start + 4096], 3);
        }
        values
    });
}

#[test]
fn more_sizes_than_are_remembered_agree() {
    agree(|| (1..=600).chain(1..=3).map(|len| advanced(len)[len - 1]).collect::<Vec<_>>());
}

#[test]
fn each_instantiation_has_its_own_kernel() {
    #[offload]
    fn add<T: offload::Value + std::ops::Add<Output = T>, const N: usize>(values: &mut [T]) {
        for i in 0..N {
            values[i] = values[i] + values[i];
        }
    }
    agree(|| {
        let (mut a, mut b, mut c) = ([3u32; 9], [3u32; 9], [0.5f32; 9]);
        for _ in 0..2 {
            add::<_, 4>(&mut a);
            add::<_, 7>(&mut b);
            add::<_, 4>(&mut c);
        }
        (a, b, c)
    });
}

#[test]
fn a_proof_is_not_reused_for_other_values() {
    #[offload]
    fn rows(cells: &mut [u32], stride: usize) {
        for row in 0..50 {
            for column in 0..20 {
                let at = row * stride + column;
                cells[at] = cells[at].wrapping_mul(31) + row as u32;
            }
        }
    }
    let work = |stride| {
        let mut cells = vec![1; 1000];
        rows(&mut cells, stride);
        cells
    };
    for mode in modes() {
        for stride in [20, 19, 20, 0] {
            let lenient = mode.settings().strict(false);
            let (cells, kernels) = lenient.scope(|| counting_kernels(|| work(stride)));
            assert_eq!((cells, kernels > 0), (on_host(|| work(stride)), stride == 20));
        }
    }
}

#[test]
fn a_scalar_that_a_device_wrote_is_current_as_an_input() {
    #[offload]
    fn chain() -> Vec<u32> {
        let (mut factors, mut values) = ([1u32; 8], vec![1u32; 1000]);
        #[offload(data)]
        for _ in 0..3 {
            #[offload]
            for i in 0..8 {
                factors[i] += i as u32;
            }
            #[offload]
            for i in 0..1000 {
                values[i] *= factors[3];
            }
        }
        values
    }
    assert_eq!(agree(chain)[999], 4 * 7 * 10);
}

#[test]
fn captures_that_the_launch_copies_keep_their_meaning() {
    #[offload]
    fn work(values: &mut Vec<u32>, weights: Box<[u32]>, mut total: u32) -> (u32, u8) {
        let (mut step, mut largest) = (1, 0u8);
        #[offload(reduction(+: total), reduction(max: largest), if({ step += 1; true }))]
        for i in 0..weights.len() {
            values[i] += step * weights[i];
            total += values[i];
            largest = largest.max(i as u8);
        }
        values.push(total);
        (total, largest)
    }
    let found = agree(|| {
        let mut values = vec![1; 100];
        (work(&mut values, [3; 100].into(), 5), values.len(), values[99])
    });
    assert_eq!(found, ((705, 99), 101, 7));
}
