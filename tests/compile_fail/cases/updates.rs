#![allow(unused_assignments)]
use offload::offload;

#[offload]
fn reductions(a: &mut [u32], bins: &mut [u32]) {
    let (mut read, mut mixed, mut halved, mut marked) = (0, 0, 0, 0);
    #[offload(reduction(+: read, mixed, halved, marked, bins))]
    for i in 0..a.len() {
        read += 1;
        a[i] = read;
        mixed *= 2;
        halved = halved / 2 + 1;
        #[offload(atomic)]
        marked += 1;
        let bin = &mut bins[i % 4];
        *bin += 1;
    }
}

#[offload]
fn extreme_and_its_place(a: &[f32]) -> (f32, usize) {
    let (mut best, mut place) = (0.0, 0);
    #[offload(reduction(max: best))]
    for i in 0..a.len() {
        if a[i] > best {
            best = a[i];
            place = i;
        }
    }
    (best, place)
}

#[offload]
fn effect_on_the_right(a: &mut [u32]) -> bool {
    let mut all = true;
    #[offload(reduction(&&: all))]
    for i in 0..a.len() {
        all = all && { a[i] += 1; a[i] > 1 };
    }
    all
}

#[offload]
fn twice(a: &[u32]) -> (u32, u32) {
    let mut pair = (0, 0);
    #[offload(reduction(+: pair, pair.0))]
    for x in a {
        pair.0 += x;
    }
    pair
}

#[offload]
fn inner_running_value(a: &mut [u32], n: usize) {
    for i in 0..n {
        let mut sum = 0;
        #[offload(reduction(+: sum))]
        for k in 0..n {
            sum += a[i * n + k];
            a[i * n + k] = sum;
        }
    }
}

#[offload]
fn atomics(keys: &mut [usize], a: &mut [usize], b: &mut [usize], c: &mut [usize]) {
    for k in keys {
        #[offload(atomic)]
        a[*k] /= 2;
        #[offload(atomic)]
        b[*k] += 1;
        #[offload(atomic)]
        c[*k] += 1;
        #[offload(atomic)]
        c[*k] *= 2;
        *k = b[0];
    }
}

#[offload]
fn captures(keys: &[usize], a: &mut [u32], b: &mut [u32], best: &mut [(u32, usize)]) {
    for &k in keys {
        #[offload(atomic)]
        {
            a[k] += 1;
            let _new = a[k];
        }
        #[offload(atomic)]
        {
            let old = b[k];
            b[k] += old;
        }
        #[offload(atomic)]
        if 1 > best[0].0 {
            best[0] = (1, k);
        }
    }
}

fn main() {}
