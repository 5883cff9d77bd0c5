//! The loops of `cases/refusals.rs`, each changed as its error says. They run on the device.

use offload::offload;
use offload_tests::agree;
use std::collections::HashMap;
use std::time::Duration;

fn filled<T: Clone + From<u8> + PartialEq + std::fmt::Debug>(fill: impl Fn(&mut [T])) {
    agree(|| {
        let mut out = vec![T::from(1); 3];
        fill(&mut out);
        out
    });
}

#[test]
fn standard_method() {
    #[offload(routine)]
    fn retain(values: &mut Vec<u32>, keep: impl Fn(&u32) -> bool) {
        let mut kept = 0;
        for k in 0..values.len() {
            if keep(&values[k]) {
                values[kept] = values[k];
                kept += 1;
            }
        }
        values.truncate(kept);
    }
    #[offload]
    fn run(x: &[u32], out: &mut [u32]) {
        for (row, out) in x.chunks(4).zip(out) {
            let mut copy = row.to_vec();
            retain(&mut copy, |&x| x > 1);
            *out = copy.len() as u32;
        }
    }
    filled(|out| run(&[1, 1, 2, 2, 3, 4, 3, 3, 5], out));
}

#[test]
fn standard_function_and_foreign_method() {
    #[offload]
    fn run(a: &ndarray::Array2<f32>, out: &mut [f32]) {
        let (size, sum) = (size_of::<u64>(), a.sum());
        for x in out {
            *x = size as f32 / sum;
        }
    }
    filled(|out| run(&ndarray::Array2::ones((2, 3)), out));
}

#[test]
fn foreign_type_and_map() {
    #[offload]
    fn run(times: &[u32], prices: &[u32], out: &mut [u32]) {
        for i in 0..out.len() {
            out[i] = times[i] + prices[i];
        }
    }
    let prices = HashMap::from([(0, 5), (1, 6), (2, 7)]);
    let times = [1, 2, 3].map(Duration::from_nanos);
    filled(|out| run(&times.map(|it| it.subsec_nanos()), &[0, 1, 2].map(|k| prices[&k]), out));
}

#[test]
fn own_method() {
    struct Counter(u32);
    #[offload(routine)]
    impl Counter {
        fn rows(&self) -> u32 {
            self.0
        }
    }
    #[offload]
    fn run(counter: &Counter, out: &mut [u32]) {
        for x in out {
            *x = counter.rows();
        }
    }
    filled(|out| run(&Counter(4), out));
}

#[test]
fn own_enum() {
    #[derive(Clone, Copy, offload::Value)]
    enum Step {
        Stay,
        By(u32),
    }
    #[offload]
    fn run(steps: &[Step], out: &mut [u32]) {
        for i in 0..out.len() {
            if let Step::By(k) = steps[i] {
                out[i] += k;
            }
        }
    }
    filled(|out| run(&[Step::By(2), Step::Stay, Step::By(9)], out));
}

#[test]
fn text() {
    #[offload]
    fn run(words: &[Vec<char>], out: &mut [usize]) {
        for i in 0..out.len() {
            out[i] = words[i].len();
        }
    }
    filled(|out| run(&["a", "née", ""].map(|word| word.chars().collect()), out));
}

#[test]
fn escaping() {
    #[offload]
    fn run(x: &[u32]) -> Vec<[u32; 2]> {
        x.iter().map(|&x| [x; 2]).collect()
    }
    agree(|| run(&[1, 2, 3]));
}
