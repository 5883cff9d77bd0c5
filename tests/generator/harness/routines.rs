//! Types and routines for generated loops to use, from another crate.

use offload::offload;

/// Fields of several sizes, with padding between them.
#[derive(Clone, Copy, offload::Value)]
pub struct Body {
    pub tag: u8,
    pub mass: f32,
    pub id: i64,
    pub alive: bool,
    pub spin: [i16; 3],
}

#[offload(routine)]
impl Body {
    pub fn energy(&self, speed: f32) -> f32 {
        if !self.alive {
            return 0.0;
        }
        0.5 * self.mass * speed * speed
    }

    pub fn absorb(&mut self, other: Body) {
        self.mass += other.mass;
        self.id ^= other.id;
        self.spin[self.tag as usize % 3] = other.spin[2];
    }
}

#[offload(routine)]
pub fn scramble(x: u32) -> u32 {
    let x = (x ^ x >> 15).wrapping_mul(0x2c1b_3c6d);
    x ^ x >> 12
}

#[offload(routine)]
pub fn gcd(mut a: u32, mut b: u32) -> u32 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

#[offload(routine)]
pub fn first_above(values: &[i32], limit: i32) -> Option<usize> {
    for (position, &value) in values.iter().enumerate() {
        if value > limit {
            return Some(position);
        }
    }
    None
}

#[offload(routine)]
pub fn order<T: offload::Value + PartialOrd>(low: &mut T, high: &mut T) {
    if *high < *low {
        std::mem::swap(low, high);
    }
}

#[derive(Clone, Copy, PartialEq, PartialOrd, offload::Value)]
pub enum Token<A, B> {
    Blank,
    One(A),
    Two { left: B, right: A },
}

#[offload]
pub fn replace_each<T: offload::Value>(values: &mut [T], f: impl Fn(usize, T) -> T) {
    for (i, value) in values.iter_mut().enumerate() {
        *value = f(i, *value);
    }
}

#[offload]
pub fn replace_twice<T: offload::Value>(values: &mut [T], f: impl Fn(usize, T) -> T) {
    let twice = #[offload(routine)]
    move |i, x| f(i, f(i, x));
    replace_each(values, twice);
}
