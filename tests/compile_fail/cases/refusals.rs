// `../fixes.rs` has each of these again, changed as its error says.
use offload::offload;
use std::collections::HashMap;

#[offload]
fn standard_method(x: &[u32], out: &mut [u32]) {
    for (row, out) in x.chunks(4).zip(out) {
        let mut copy = row.to_vec();
        copy.rotate_left(1);
        copy.truncate(1);
        *out = copy[0];
    }
}

#[offload]
fn standard_function(out: &mut [usize]) {
    for x in out {
        *x += std::mem::size_of::<u64>();
    }
}

#[offload]
fn foreign_method(a: &ndarray::Array2<f32>, out: &mut [f32]) {
    for x in out {
        *x /= a.std(0.0);
    }
}

#[offload]
fn foreign_type(times: &[std::time::Duration], out: &mut [u32]) {
    for i in 0..out.len() {
        out[i] = times[i].subsec_nanos();
    }
}

struct Counter(u32);

impl Counter {
    fn rows(&self) -> u32 {
        self.0
    }
}

#[offload]
fn own_method(counter: &Counter, out: &mut [u32]) {
    for x in out {
        *x = counter.rows();
    }
}

#[derive(Clone, Copy)]
enum Step {
    Stay,
    By(u32),
}

#[offload]
fn own_enum(steps: &[Step], out: &mut [u32]) {
    for i in 0..out.len() {
        if let Step::By(k) = steps[i] {
            out[i] += k;
        }
    }
}

#[offload]
fn map(prices: &HashMap<usize, u32>, out: &mut [u32]) {
    for i in 0..out.len() {
        out[i] = prices[&i];
    }
}

#[offload]
fn text(words: &[String], out: &mut [usize]) {
    for i in 0..out.len() {
        out[i] = words[i].chars().count();
    }
}

#[offload]
fn escaping(x: &[u32]) -> Vec<Vec<u32>> {
    x.iter().map(|&x| vec![x; 2]).collect()
}

#[offload]
fn boxed(out: &mut [u32]) {
    for x in out {
        *x = *Box::new(*x + 1);
    }
}

#[offload]
fn pointer(x: &[u32], out: &mut [u32]) {
    for i in 0..out.len() {
        out[i] = unsafe { *x.as_ptr().add(i) };
    }
}

struct Pair<T>(T, T);

impl<T: Copy> Pair<T> {
    fn twice(x: T) -> Pair<T> {
        Pair(x, x)
    }
}

#[offload]
fn own_function(out: &mut [u32]) {
    for x in out {
        *x += Pair::twice(*x).1;
    }
}

trait Scale {
    fn of(&self, x: u32) -> u32;
}

#[offload]
fn own_trait(scale: &dyn Scale, out: &mut [u32]) {
    for x in out {
        *x = scale.of(*x);
    }
}

#[derive(Clone)]
struct Settings {
    step: u32,
}

#[offload]
fn derived(settings: &Settings, out: &mut [u32]) {
    for x in out {
        *x += settings.clone().step;
    }
}

#[offload]
fn collection(out: &mut [u32]) {
    for x in out {
        let _seen = std::collections::BTreeSet::<u32>::new();
        *x += 1;
    }
}

#[offload]
fn new_array(a: &ndarray::Array2<u32>, x: &ndarray::Array1<u32>, out: &mut [u32]) {
    for i in 0..out.len() {
        out[i] = a.dot(x)[i];
    }
}

#[offload]
fn stepped(a: &ndarray::Array2<u32>, out: &mut [u32]) {
    for i in 0..out.len() {
        out[i] = a.slice(ndarray::s![i, ..;2]).sum();
    }
}

fn main() {}
