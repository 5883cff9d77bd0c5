use offload::offload;

#[offload]
fn words(a: &mut [f32]) {
    #[offload(copyinn(a), sideways, private(t), firstprivate(t), lastprivate(t), update, async)]
    for _ in 0..1 {}
    #[offload(gang, map(a), parallel, shared(a), enter, critical, cache(a))]
    for _ in 0..1 {}
    #[offload(fast_math, fast_math, copy(a), copyin(a))]
    for _ in 0..1 {}
    #[offload(collapse(0), group(0), copy(a[0]), copyin(a.len()), if, 7)]
    for _ in 0..1 {}
    #[offload(independent fast_math)]
    for _ in 0..1 {}
    #[offload(reduction(-: s), reduction(mean: s), reduction(s), reduction(+: t, t))]
    for _ in 0..1 {}
    #[offload = "yes"]
    for _ in 0..1 {}
    a[0] = 0.0;
}

#[offload]
fn places(a: &mut [f32]) {
    #[offload(time_block)]
    for i in 0..a.len() {
        #[offload(seq, independent)]
        for _ in 0..2 {}
        #[offload(fast_math)]
        for _ in 0..2 {}
        #[offload]
        while a[i] < 0.0 {}
        #[offload(atomic)]
        let _x = 1;
    }
    #[offload]
    while a[0] < 0.0 {}
    #[offload]
    a.fill(0.0);
    #[offload(data)]
    a.fill(0.0);
    #[offload(atomic)]
    a[0] += 1.0;
    #[offload]
    let _y = 1;
}

#[offload]
fn no_loop() {}

#[offload]
fn only_in_order() {
    #[offload(seq)]
    for _ in 0..2 {}
}

#[offload]
const fn constant() {}

#[offload]
struct NoFunction;

#[offload]
impl NoFunction {}

fn main() {}
