use offload::offload;
use std::collections::{BTreeSet, HashMap};

#[derive(Clone, Copy, Debug, offload::Value)]
struct Metres(f32);

impl PartialEq for Metres {
    fn eq(&self, other: &Metres) -> bool {
        self.0 as i32 == other.0 as i32
    }
}

impl Metres {
    fn doubled(self) -> Metres {
        Metres(2.0 * self.0)
    }
}

fn halve(x: f32) -> f32 {
    x / 2.0
}

#[offload]
fn no_routines(a: &mut [f32], b: &mut [Metres], same: &mut [bool]) {
    for i in 0..a.len() {
        a[i] = halve(a[i]);
        b[i] = b[i].doubled();
        same[i] = b[i] == Metres(1.0);
    }
}

#[offload]
fn table(m: &HashMap<usize, f32>, out: &mut [f32]) {
    for i in 0..out.len() {
        out[i] = m[&i];
    }
}

#[offload]
fn set(keys: &BTreeSet<u32>) {
    for key in keys {
        assert!(*key > 0);
    }
}

#[offload]
fn shown(a: &[f32]) {
    for i in 0..a.len() {
        println!("{:?}", i..4);
    }
}

#[offload(present(a))]
fn absent(a: &mut [f32]) {
    for i in 0..a.len() {
        a[i] = 0.0;
    }
}

#[derive(Clone, offload::Value)]
struct Labelled {
    label: String,
}

mod shadowed {
    trait Floor {
        fn floor(&self) -> f32;
    }

    impl Floor for f32 {
        fn floor(&self) -> f32 {
            0.0
        }
    }

    #[offload::offload]
    fn floors(a: &[f32], out: &mut [f32]) {
        for (x, y) in a.iter().zip(out) {
            *y = x.floor();
        }
    }
}

fn scaled<T, const BY: u8>(x: f32) -> f32 {
    x * f32::from(BY)
}

#[offload]
fn generic_function(a: &mut [f32]) {
    for x in a {
        *x = scaled::<u8, 3>(*x);
    }
}

fn main() {}
