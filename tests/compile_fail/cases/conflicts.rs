use offload::offload;

#[offload]
fn previous(a: &mut [f32]) {
    for i in 1..a.len() {
        let before = i - 1;
        a[i] += a[before];
    }
}

#[offload(independent)]
fn guarded_edge(a: &mut [f32], n: usize) {
    for i in (0..n).rev() {
        if i + 2 < n {
            a[i] = a[i + 2];
        }
    }
}

#[offload]
fn under_a_test_of_data(a: &mut [f32], holes: &[bool]) {
    for i in 1..a.len() {
        if holes[i] {
            a[i] = a[i - 1];
        }
    }
}

#[offload]
fn row_above(u: &mut [f32], n: usize) {
    let at = |y: usize, x: usize| y * n + x;
    for y in 1..n {
        for x in 0..n - 1 {
            u[at(y, x)] = u[at(y - 1, x + 1)];
        }
    }
}

#[offload]
fn two_writes(a: &mut [u32], n: usize) {
    for i in 0..n {
        let pair = &mut a[i..i + 2];
        pair[0] = 1;
        pair[1] = 2;
    }
}

#[offload]
fn bubble(a: &mut [u32], n: usize) {
    for i in 0..n {
        a.swap(i, i + 1);
    }
}

#[offload]
fn one_element(a: &[f32], sum: &mut [f32], last: &mut [f32]) {
    for x in a {
        sum[0] += x;
        last[0] = *x;
    }
}

#[offload]
fn time_loop(u: &mut [f32], v: &mut [f32], steps: usize) {
    for _ in 0..steps {
        for i in 1..u.len() {
            v[i] = u[i - 1];
        }
        for i in 0..u.len() {
            u[i] = v[i];
        }
    }
}

#[offload]
fn time_loop_with_a_swap(mut u: Vec<f32>, mut v: Vec<f32>, n: usize) {
    for _ in 0..100 {
        for i in 1..n {
            v[i] = u[i - 1];
        }
        std::mem::swap(&mut u, &mut v);
    }
}

#[offload]
fn outer_scalars(a: &[i32]) -> (i32, i32) {
    let (mut total, mut latest) = (0, 0);
    for &x in a {
        total = total + x;
        latest = x;
    }
    (total, latest)
}

#[offload]
fn inner_claims(a: &[f32], out: &mut [f32], n: usize) {
    #[offload]
    for i in 0..n {
        #[offload(independent)]
        for k in 0..n {
            out[i] += a[i * n + k];
        }
        let mut sum = 0.0;
        #[offload(independent)]
        for k in 0..n {
            sum += a[k];
        }
        out[i] += sum;
    }
}

#[offload(collapse(2))]
fn collapsed(a: &mut [f32], n: usize) {
    for y in 0..n {
        for x in 1..n {
            a[y * n + x] += a[y * n + x - 1];
        }
    }
}

fn main() {}
