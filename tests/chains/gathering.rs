//! `collect`, `unzip`, `extend` and `push`.

use crate::{kernels, on_device, signed};
use offload::{Array, offload};
use offload_tests::{Child, modes, on_host};

#[offload]
fn scaled(a: &[i32]) -> Vec<i64> {
    a.iter().map(|&v| i64::from(v) * 3).collect()
}

#[offload]
fn positives(a: &[i32]) -> Vec<(u8, i32)> {
    a.iter().filter(|v| **v > 0).map(|&v| (v as u8, -v)).collect()
}

#[test]
fn collections_of_each_kind() {
    #[offload]
    fn collect(a: &[i32]) -> (Box<[bool]>, Array<f64>, (Vec<usize>, Array<i32>)) {
        (
            a.iter().map(|&v| v > 0).collect(),
            a.iter().map(|&v| v.into()).collect(),
            a.iter().copied().enumerate().filter(|(i, v)| i % 5 == 0 || *v > 30).unzip(),
        )
    }
    on_device(|| [0, 1, 2500].map(|n| (collect(&signed(n)), scaled(&signed(n)))));
}

#[test]
fn a_filter_keeps_the_order() {
    on_device(|| [1, 63, 4097, 200_003].map(|n| positives(&signed(n))));
    on_device(|| positives(&[-1; 999]));
}

#[test]
fn without_a_filter_there_is_one_kernel() {
    assert!(kernels(|| scaled(&signed(5000))).is_none_or(|kernels| kernels == 1));
}

#[test]
fn pushes_and_extensions_follow_what_is_there() {
    struct Lists {
        limit: i32,
        pairs: Vec<(u32, u32)>,
        small: Vec<i32>,
    }
    #[offload(routine)]
    impl Lists {
        fn is_small(&self, v: i32) -> bool {
            v.abs() < self.limit
        }
    }
    impl Lists {
        #[offload]
        fn fill(&mut self, a: &[i32], twice: &mut Vec<i32>) {
            #[offload]
            for i in 0..a.len() {
                for j in i + 1..a.len().min(i + 9) {
                    if self.is_small(a[i] - a[j]) {
                        self.pairs.push((i as u32, j as u32));
                    }
                }
                if self.is_small(a[i]) {
                    self.small.push(a[i]);
                }
            }
            #[offload]
            for &v in a {
                twice.push(v);
                twice.push(-v);
            }
            #[offload]
            twice.extend(a.iter().filter(|v| **v % 3 == 0));
        }
    }
    on_device(|| {
        let (mut lists, mut twice) =
            (Lists { limit: 4, pairs: vec![(7, 7)], small: vec![] }, vec![1]);
        lists.fill(&signed(3000), &mut twice);
        (lists.pairs, lists.small, twice)
    });
}

#[test]
fn a_loop_may_push_and_write() {
    #[offload]
    fn clip(a: &mut [i32]) -> Vec<usize> {
        let mut clipped = Vec::new();
        for (i, v) in a.iter_mut().enumerate() {
            if *v > 40 {
                *v = 40;
                clipped.push(i);
            }
        }
        clipped
    }
    on_device(|| {
        let mut a = signed(5000);
        (clip(&mut a), a)
    });
}

#[test]
fn the_input_may_be_larger_than_the_device() {
    let a = signed(300_000);
    let sparse: Vec<_> = a.iter().map(|v| v - 48).collect();
    let work = || (scaled(&a), positives(&sparse));
    for mode in modes().into_iter().filter(|mode| mode.copies()) {
        assert!(mode.run_with(|settings| settings.memory(1 << 20), work) == on_host(work));
    }
}

#[test]
fn an_array_is_collected_where_it_stays() {
    #[offload]
    fn even_squares(n: u32) -> Array<u32> {
        let squares: Array<u32> = (0..n).map(|i| i.wrapping_mul(i)).collect();
        squares.iter().copied().filter(|v| v % 2 == 0).collect()
    }
    // The meter belongs to the process.
    Child::new().run(|| {
        for mode in modes().into_iter().filter(|mode| mode.copies()) {
            let (squares, usage) = mode.run(|| {
                offload::__private::take_usage();
                (even_squares(1 << 20), offload::__private::take_usage()[0])
            });
            assert!(usage.uploaded + usage.downloaded < 1 << 20, "{usage:?}");
            assert_eq!(squares, on_host(|| even_squares(1 << 20)));
        }
    });
}
