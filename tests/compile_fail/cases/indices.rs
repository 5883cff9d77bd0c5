use offload::offload;

#[offload]
fn histogram(samples: &[u32], bins: &mut [u32]) {
    for &sample in samples {
        bins[(sample % 16) as usize] += 1;
    }
}

#[offload]
fn gather_in_place(a: &mut [f32], from: &[usize]) {
    for i in 0..a.len() {
        a[i] = a[from[i]];
    }
}

#[offload]
fn butterfly(a: &mut [f32], bit: usize) {
    for i in 0..a.len() {
        a[i ^ bit] = 0.0;
    }
}

#[offload]
fn sieve(marks: &mut [bool], n: usize) {
    for i in 2..n {
        let mut multiple = i;
        while multiple + i < n {
            multiple += i;
            marks[multiple] = true;
        }
    }
}

#[offload]
fn ragged_rows(starts: &[usize], values: &mut [f32], rows: usize) {
    for r in 0..rows {
        for k in starts[r]..starts[r + 1] {
            values[k] = 0.0;
        }
    }
}

fn main() {}
