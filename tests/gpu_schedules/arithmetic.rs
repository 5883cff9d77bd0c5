//! Operations at the values where C and Rust part ways.

use offload::offload;
use offload_tests::{agree, agree_by, assert_close, bits};

macro_rules! integers {
    ($($ty:ident),*) => {$(
        #[test]
        fn $ty() {
            #[offload]
            fn apply(out: &mut [[$ty; 16]], pairs: &[($ty, $ty)]) {
                for (out, &(a, b)) in out.iter_mut().zip(pairs) {
                    *out = [
                        a.wrapping_add(b) >> 1,
                        a.wrapping_sub(b),
                        a.wrapping_mul(b) / 3,
                        a.wrapping_neg(),
                        a.wrapping_shl(b as u32),
                        a.wrapping_shr(b as u32),
                        a.rotate_left(b as u32),
                        !a >> 2,
                        a.min(b) ^ a.max(7),
                        a.checked_add(b).unwrap_or(1),
                        a.checked_sub(b).unwrap_or(2),
                        a.checked_mul(b).unwrap_or(3),
                        a.checked_rem(b).unwrap_or(4),
                        a.leading_zeros() as $ty,
                        a.trailing_zeros() as $ty,
                        a.count_ones() as $ty,
                    ];
                }
            }
            let root: $ty = 1 << ($ty::BITS / 2);
            let edges = [0, 1, 2, 9, 67, root - 1, root, !root, !0, $ty::MIN, $ty::MAX / 2 + 1, $ty::MAX];
            let pairs: Vec<_> = edges.iter().flat_map(|&a| edges.map(|b| (a, b))).collect();
            agree(|| {
                let mut out = vec![[0; 16]; pairs.len()];
                apply(&mut out, &pairs);
                out
            });
        }
    )*};
}

integers!(i8, u16, i32, i64, u64);

fn edges() -> Vec<f64> {
    let limits = [7, 8, 15, 16, 31, 32, 63, 64].map(|bits| 2f64.powi(bits));
    let near = limits.into_iter().flat_map(|limit| [limit - 0.5, limit, limit + 1.0]);
    let rest =
        [0.0, 0.499_999_999_999_999_94, 0.5, 2.5, 1e-40, 1e-310, 3.3, f64::INFINITY, f64::NAN];
    near.chain(rest).flat_map(|x| [x, -x]).collect()
}

#[test]
fn casts_saturate() {
    #[offload]
    fn cast(out: &mut [(i8, u16, i32, u32, i64, u64)], values: &[f64]) {
        for (out, &x) in out.iter_mut().zip(values) {
            *out = (x as i8, x as f32 as u16, x as f32 as i32, x as u32, x as i64, x as f32 as u64);
        }
    }
    agree(|| {
        let mut out = vec![(0, 0, 0, 0, 0, 0); edges().len()];
        cast(&mut out, &edges());
        out
    });
}

#[test]
fn floats_round_as_on_the_host() {
    #[offload]
    fn apply(out: &mut [[f32; 8]], pairs: &[(f32, f32)]) {
        for (out, &(a, b)) in out.iter_mut().zip(pairs) {
            let (fused, tiny) = (a.mul_add(b, 0.1), a * 1e-45 - -0.0);
            *out = [a * b + 0.1, fused, a / b, a % b, a.sqrt(), a.round(), tiny, a.min(f32::NAN)];
        }
    }
    let edges: Vec<_> = edges().into_iter().map(|x| x as f32).collect();
    let pairs: Vec<_> = edges.iter().flat_map(|&a| edges.iter().map(move |&b| (a, b))).collect();
    agree(|| {
        let mut out = vec![[0.0; 8]; pairs.len()];
        apply(&mut out, &pairs);
        bits(out.as_flattened())
    });
}

#[test]
fn constant_powers_keep_their_special_cases() {
    #[offload]
    fn apply(out: &mut [[f64; 5]], values: &[f64]) {
        for (out, &x) in out.iter_mut().zip(values) {
            *out = [x.powf(-0.5), x.powf(-1.5), x.powf(3.0), x.powi(5), x.powi(-2)];
        }
    }
    let work = || {
        let mut out = vec![[0.0; 5]; edges().len()];
        apply(&mut out, &edges());
        out
    };
    agree_by(work, |_, plain, found| {
        assert_close(plain.as_flattened(), found.as_flattened(), 1e-14)
    });
}
