//! `f16` and `bf16`, on every bit pattern.

use offload::offload;
use offload_tests::{agree, bits};

macro_rules! halves {
    ($ty:ident) => {
        #[test]
        fn $ty() {
            use ::half::$ty;
            #[offload]
            fn run(all: &[$ty]) -> Vec<[$ty; 10]> {
                (0..all.len())
                    .map(|i| {
                        let (a, b) = (all[i], all[i * 7919 % all.len()]);
                        let wide = f32::from_bits((i as u32).wrapping_mul(0x9e37_79b9));
                        let between = (a.to_f64() + $ty::from_bits(a.to_bits() ^ 1).to_f64()) / 2.0;
                        let chosen = if a < b || a == $ty::ONE || b.is_nan() {
                            -a
                        } else {
                            a.max(b).copysign(b)
                        };
                        [
                            a + b,
                            a - b,
                            a * b,
                            a / b,
                            chosen,
                            $ty::from_f32(wide),
                            $ty::from_f32(between as f32),
                            $ty::from_f64(between * (1.0 + 1e-12)),
                            $ty::from_f32(f32::from(a) * 0.3),
                            a.signum(),
                        ]
                    })
                    .collect()
            }
            let all: Vec<_> = (0..=u16::MAX).map($ty::from_bits).collect();
            agree(|| bits(run(&all).as_flattened()));
        }
    };
}

halves!(f16);
halves!(bf16);

#[test]
#[allow(non_camel_case_types)]
fn a_type_of_the_users_with_that_name() {
    #[derive(Clone, Copy, Debug, PartialEq, offload::Value)]
    struct f16(u16);
    #[offload(routine)]
    impl f16 {
        fn from_f32(x: f32) -> f16 {
            f16(x as u16)
        }
    }
    #[offload]
    fn run() -> Vec<f16> {
        (0..50).map(|k| f16::from_f32(k as f32 * 1.5)).collect()
    }
    agree(run);
}
