use offload::offload;
use std::collections::VecDeque;

#[offload]
fn prefix_sum(a: &[u32], out: &mut [u32]) {
    let mut total = 0;
    for i in 0..a.len() {
        total += a[i];
        out[i] = total;
    }
}

#[offload]
fn pack(a: &[u32], out: &mut [u32]) {
    let mut kept = 0;
    for &v in a {
        if v > 0 {
            out[kept] = v;
            kept += 1;
        }
    }
}

#[offload]
fn cholesky_entry(a: &mut [f64], i: usize, j: usize, n: usize) {
    for k in 0..j {
        a[i * n + j] -= a[i * n + k] * a[j * n + k];
    }
}

#[offload(scan(+: sums))]
fn scan_of_an_array(a: &[u32], sums: &mut [u32]) {
    for &v in a {
        sums[0] += v;
    }
}

#[offload(scan(+: total))]
fn scan_that_leaves(a: &[u32]) {
    let mut total = 0;
    for &v in a {
        total += v;
        if total > 100 {
            break;
        }
    }
}

#[offload]
fn writes_and_leaves(a: &mut [u32]) {
    for i in 0..a.len() {
        if a[i] == 0 {
            return;
        }
        a[i] -= 1;
    }
}

#[offload]
fn reads_what_it_pushes(a: &[usize], out: &mut Vec<usize>) {
    for &v in a {
        out.push(v + out.len());
    }
}

struct Queue(VecDeque<u32>);

impl Queue {
    fn push(&mut self, v: u32) {
        self.0.push_front(v);
    }
}

#[offload]
fn pushes_elsewhere(a: &[u32], queue: &mut Queue) {
    for &v in a {
        queue.push(v);
    }
}

#[offload]
fn tries_a_flow(a: &[u32], state: std::ops::ControlFlow<(), u32>) -> std::ops::ControlFlow<()> {
    for x in a {
        assert!(*x > state?);
    }
    std::ops::ControlFlow::Continue(())
}

fn main() {}
