//! The loops of `cases` whose types or calls are refused, each changed as its error says.

use ndarray::{Array1, Array2, s};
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
    fn rotate_left(values: &mut [u32], by: usize) {
        values[..by].reverse();
        values[by..].reverse();
        values.reverse();
    }
    #[offload]
    fn run(x: &[u32], out: &mut [u32]) {
        for (row, out) in x.chunks(4).zip(out) {
            let mut copy = row.to_vec();
            rotate_left(&mut copy, 1);
            *out = copy[0];
        }
    }
    filled(|out| run(&[1, 1, 2, 2, 3, 4, 3, 3, 5], out));
}

#[test]
fn standard_function_and_foreign_method() {
    #[offload]
    fn run(a: &Array2<f32>, out: &mut [f32]) {
        let (size, spread) = (size_of::<u64>(), a.std(0.0));
        for x in out {
            *x = size as f32 + spread;
        }
    }
    filled(|out| run(&Array2::ones((2, 3)), out));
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

#[test]
fn own_items() {
    struct Pair<T>(T, T);
    #[offload(routine)]
    impl<T: Copy> Pair<T> {
        fn twice(x: T) -> Pair<T> {
            Pair(x, x)
        }
    }
    #[offload(routine)]
    trait Scale {
        fn of(&self, x: u32) -> u32;
    }
    #[derive(Clone, offload::Value)]
    struct Settings {
        step: u32,
    }
    #[offload(routine)]
    impl Scale for Settings {
        fn of(&self, x: u32) -> u32 {
            self.step * x
        }
    }
    #[offload]
    fn run(scale: &dyn Scale, settings: &Settings, out: &mut [u32]) {
        for x in out {
            let pair = Pair::twice(*x);
            *x = scale.of(pair.0 + pair.1) + settings.clone().step;
        }
    }
    filled(|out| run(&Settings { step: 3 }, &Settings { step: 5 }, out));
}

#[test]
fn boxed_pointer_and_collection() {
    #[offload]
    fn run(x: &[u32], out: &mut [u32]) {
        for i in 0..out.len() {
            let (unboxed, mut seen) = (x[i] + 1, Vec::new());
            seen.push(unboxed);
            out[i] = seen[0];
        }
    }
    filled(|out| run(&[4, 5, 6], out));
}

#[test]
fn new_array_and_stepped() {
    #[offload]
    fn run(a: &Array2<u32>, x: &Array1<u32>, out: &mut [u32]) {
        let even = a.slice(s![.., ..;2]);
        for i in 0..out.len() {
            out[i] = a.row(i).dot(x) + even.slice(s![i, ..]).sum();
        }
    }
    filled(|out| run(&Array2::eye(3), &Array1::ones(3), out));
}

#[test]
fn values() {
    struct Borrowing<'a>(&'a u32);
    struct Labelled {
        _label: String,
        count: u32,
    }
    #[derive(Clone, Copy, offload::Value)]
    struct Unpacked(u8, u32);
    #[derive(Clone, Copy, offload::Value)]
    struct Only;
    #[derive(Clone, Copy, offload::Value)]
    #[repr(u16)]
    enum Renumbered {
        Nothing,
        Something(u32) = 255,
    }
    #[offload]
    fn run(
        by: &Borrowing,
        labelled: &[Labelled],
        all: &[(Unpacked, Only, Renumbered)],
        out: &mut [u32],
    ) {
        for i in 0..out.len() {
            if let (Unpacked(small, large), Only, Renumbered::Something(x)) = all[i] {
                out[i] = by.0 * x + labelled[i].count + u32::from(small) + large;
            }
        }
    }
    let labelled = [1, 2, 3].map(|count| Labelled { _label: count.to_string(), count });
    let all = [Renumbered::Something(4), Renumbered::Nothing, Renumbered::Something(5)];
    filled(|out| run(&Borrowing(&2), &labelled, &all.map(|it| (Unpacked(1, 2), Only, it)), out));
}

#[test]
fn routines() {
    #[offload(routine)]
    fn factorial(n: u32) -> u32 {
        (1..=n).product()
    }
    #[offload(routine)]
    fn named(x: u8) -> u8 {
        x
    }
    #[offload]
    fn run(bytes: &[u8], out: &mut [u32]) {
        for i in 0..out.len() {
            let pair: [u8; 2] = bytes[i..i + 2].try_into().unwrap();
            out[i] = factorial(pair[1].into()) + u32::from(named(b"text"[i]));
        }
    }
    filled(|out| run(&[1, 2, 3, 4], out));
}
