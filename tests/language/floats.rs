//! The operators and methods of `f32` and `f64`.

use crate::pairs;
use num_traits::{Float, ToPrimitive};
use offload::offload;
use offload_tests::{agree, agree_by, assert_close, bits};

macro_rules! floats {
    ($module:ident, $ty:ident, $error:expr) => {
        mod $module {
            use super::*;

            #[offload]
            fn exact(inputs: &[($ty, $ty)]) -> (Vec<[$ty; 27]>, Vec<[i64; 17]>) {
                let mut floats = vec![[0.0; 27]; inputs.len()];
                let mut integers = vec![[0; 17]; inputs.len()];
                for (i, &(x, y)) in inputs.iter().enumerate() {
                    // The sign of a NaN is open.
                    let sign = if y.is_nan() { 1.0 } else { y };
                    floats[i] = [
                        x + y,
                        x - y,
                        x * y,
                        x / y,
                        x % y,
                        -x.abs(),
                        x.signum(),
                        x.copysign(sign),
                        x.sqrt(),
                        x.recip(),
                        x.mul_add(y, 0.1),
                        x.floor(),
                        x.ceil(),
                        x.round(),
                        x.round_ties_even(),
                        x.trunc(),
                        x.fract(),
                        x.min(y) + x.max(y) + 0.0,
                        x.clamp(-0.0, 2.5),
                        x.rem_euclid(y),
                        x.div_euclid(y),
                        x.midpoint(y),
                        x.to_degrees(),
                        $ty::from_bits(x.to_bits() ^ 1).to_radians(),
                        x.next_up(),
                        x.next_down(),
                        $ty::from_be_bytes(x.to_be_bytes()),
                    ];
                    integers[i] = [
                        x.is_nan() as i64,
                        x.is_finite() as i64,
                        x.is_infinite() as i64,
                        x.is_normal() as i64,
                        x.is_sign_positive() as i64,
                        x.is_sign_negative() as i64,
                        x.total_cmp(&y) as i64,
                        x.partial_cmp(&y).map_or(7, |order| order as i64),
                        (x <= y) as i64,
                        (x != y) as i64,
                        x as i64,
                        x as u8 as i64,
                        x.to_i32().map_or(7, i64::from),
                        x.to_u32().map_or(7, i64::from),
                        x.to_i64().unwrap_or(7),
                        x.to_u64().unwrap_or(7) as i64,
                        x.is_subnormal() as i64,
                    ];
                }
                (floats, integers)
            }

            #[test]
            fn exact_methods_match_bit_for_bit() {
                let sizes = [
                    0.0,
                    $ty::from_bits(1),
                    $ty::MIN_POSITIVE,
                    0.49999997,
                    0.5,
                    0.9,
                    1.0,
                    2.5,
                    3.5,
                    7.3,
                    2147483648.0,
                    4294967296.0,
                    9223372036854775808.0,
                    $ty::MAX,
                    $ty::INFINITY,
                ];
                let inputs = pairs(&[&sizes[..], &sizes.map(|x| -x), &[$ty::NAN]].concat());
                agree(|| {
                    let (floats, integers) = exact(&inputs);
                    (bits(floats.as_flattened()), integers)
                });
            }

            #[offload]
            fn rough(inputs: &[($ty, $ty)]) -> Vec<[$ty; 26]> {
                let mut out = vec![[0.0; 26]; inputs.len()];
                for (row, &(x, y)) in out.iter_mut().zip(inputs) {
                    let (sin, cos) = x.sin_cos();
                    *row = [
                        x.cbrt(),
                        x.exp(),
                        x.exp2(),
                        x.exp_m1(),
                        x.ln(),
                        x.ln_1p(),
                        x.log(y + 4.0),
                        x.log2(),
                        x.log10(),
                        x.hypot(y),
                        x.sin(),
                        x.cos(),
                        x.tan(),
                        x.asin(),
                        x.acos(),
                        x.atan(),
                        x.atan2(y),
                        sin - cos,
                        x.sinh(),
                        x.cosh(),
                        x.tanh(),
                        x.asinh(),
                        x.acosh(),
                        x.atanh(),
                        x.powi(y as i32),
                        x.powf(y),
                    ];
                }
                out
            }

            #[test]
            fn other_methods_are_close() {
                let inputs = pairs(&[-2.25, -0.7, 0.0, 0.001, 0.4, 1.0, 1.3, 5.0]);
                agree_by(
                    || rough(&inputs).concat(),
                    |_, plain, found| assert_close(plain, found, $error),
                );
            }

            /// Some vector functions of pocl change method for all lanes when one is huge.
            #[test]
            fn a_lane_does_not_disturb_its_neighbours() {
                let sizes = [1e19, 1.7, 0.006, $ty::INFINITY, 1.3, 1e-30, 2.5];
                let inputs: Vec<_> = (0..256).map(|k| (sizes[k % 7], 3.0)).collect();
                agree_by(
                    || rough(&inputs).concat(),
                    |_, plain, found| assert_close(plain, found, $error),
                );
            }
        }
    };
}

floats!(single, f32, 1e-5);
floats!(double, f64, 1e-13);

#[offload]
fn soften<T: offload::Value + Float>(a: &mut [T], floor: T) {
    for (i, x) in a.iter_mut().enumerate() {
        let weight = T::from(0.1).unwrap() * T::from(i).unwrap() + T::one();
        let rounded = T::from(x.to_i32().unwrap_or(0)).unwrap();
        *x = (x.abs() * weight).sqrt().max(floor) - rounded + T::epsilon();
    }
}

#[test]
fn generic_code_runs_at_each_width() {
    agree(|| {
        let (mut single, mut double) = ([0.0, -3.7, 1e20f32], [0.0, -3.7, 1e200f64]);
        soften(&mut single, 0.25);
        soften(&mut double, 0.25);
        (bits(&single), bits(&double))
    });
}
