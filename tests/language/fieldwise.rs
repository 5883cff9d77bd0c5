//! Reductions and atomic updates of types whose operators act field by field.

use crate::{refused, signed};
use glam::{IVec2, Vec3};
use offload::{Value, offload};
use offload_tests::agree;
use std::iter::Sum;
use std::ops::{Add, AddAssign};

#[derive(Clone, Copy, Debug, Default, PartialEq, Value)]
struct Moments {
    count: u32,
    powers: [i64; 2],
}

#[offload(routine)]
impl Add for Moments {
    type Output = Moments;
    fn add(self, other: Moments) -> Moments {
        let powers = std::array::from_fn(|k| self.powers[k] + other.powers[k]);
        Moments { count: self.count + other.count, powers }
    }
}

#[offload(routine)]
impl AddAssign for Moments {
    fn add_assign(&mut self, other: Moments) {
        *self = *self + other;
    }
}

#[offload(routine)]
impl Sum for Moments {
    fn sum<I: Iterator<Item = Moments>>(terms: I) -> Moments {
        terms.fold(Moments::default(), |sum, term| sum + term)
    }
}

#[offload(routine)]
fn moments(x: i32) -> Moments {
    Moments { count: 1, powers: [x as i64, (x * x) as i64] }
}

#[test]
fn a_type_of_the_users() {
    #[offload]
    fn run(x: &[i32]) -> (Moments, Moments, [Moments; 5]) {
        let (mut total, mut bins) = (moments(3), [Moments::default(); 5]);
        #[offload(reduction(+: total))]
        for &x in x {
            total += moments(x);
            #[offload(atomic)]
            {
                bins[x.rem_euclid(5) as usize] += moments(x);
            }
        }
        #[offload]
        let sum = x.iter().map(|&x| moments(x / 2)).sum();
        (total, sum, bins)
    }
    agree(|| run(&signed(5000)));
}

#[test]
fn glams_vectors() {
    #[offload]
    fn run(points: &[Vec3]) -> (Vec3, (Vec3, Vec3), IVec2) {
        #[offload]
        let sum = points.iter().sum();
        #[offload]
        let bounds =
            points.iter().fold((Vec3::MAX, Vec3::MIN), |(low, high), &p| (low.min(p), high.max(p)));
        let mut cells = IVec2::ONE;
        #[offload(reduction(+: cells))]
        for point in points {
            cells += point.truncate().as_ivec2();
        }
        (sum, bounds, cells)
    }
    let points: Vec<_> =
        signed(3000).chunks(3).map(|p| Vec3::new(p[0] as f32, p[1] as f32, p[2] as f32)).collect();
    agree(|| run(&points));
}

#[test]
fn an_operator_that_mixes_its_fields() {
    #[derive(Clone, Copy, Value)]
    struct Carry(u32, u32);
    #[offload(routine)]
    impl AddAssign for Carry {
        fn add_assign(&mut self, other: Carry) {
            self.0 += other.0;
            self.1 += self.0 / 10;
        }
    }
    #[offload]
    fn run() -> Carry {
        let mut total = Carry(0, 0);
        #[offload(reduction(+: total))]
        for k in 0..99 {
            total += Carry(k, 0);
        }
        total
    }
    refused("field", || _ = run());
}
