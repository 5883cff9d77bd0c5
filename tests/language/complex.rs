//! `num_complex::Complex`.

use crate::pairs;
use num_complex::{Complex, Complex64};
use offload::offload;
use offload_tests::{agree, agree_by, assert_close, bits};

fn parts(values: &[Complex64]) -> Vec<f64> {
    values.iter().flat_map(|z| [z.re, z.im]).collect()
}

fn plane(axis: &[f64]) -> Vec<Complex64> {
    pairs(axis).into_iter().map(|(re, im)| Complex::new(re, im)).collect()
}

#[test]
fn arithmetic_rounds_as_the_crate_does() {
    #[offload]
    fn table(inputs: &[(Complex64, Complex64)]) -> Vec<[Complex64; 26]> {
        let mut out = vec![[Complex::ZERO; 26]; inputs.len()];
        for i in 0..inputs.len() {
            let (z, w) = inputs[i];
            let (x, mut updated) = (w.re, z);
            updated *= w;
            updated -= x;
            updated /= w + 0.3;
            let n = i as i32 % 15 - 7;
            out[i] = [
                z + w,
                z - w,
                z * w,
                z / w,
                z % w,
                -z,
                z + x,
                z - x,
                z * x,
                z / x,
                x + z,
                x - z,
                x * z,
                x / z,
                updated,
                z.conj(),
                z.inv(),
                z.scale(x),
                z.unscale(x),
                z.powi(n),
                z.powu(6),
                Complex::new(z.norm_sqr(), z.l1_norm()),
                Complex::from(x),
                [z, w].iter().sum(),
                [z, w, z].into_iter().product(),
                Complex { re: (z == w) as u8 as f64, im: (z / w).is_nan() as u8 as f64 },
            ];
        }
        out
    }
    let inputs = pairs(&plane(&[-1.7, -0.0, 0.0, 0.3, 1e200]));
    agree(|| bits(&parts(&table(&inputs).concat())));
}

#[test]
fn functions_are_close() {
    #[offload]
    fn table(inputs: &[Complex64]) -> Vec<[Complex64; 14]> {
        let mut out = vec![[Complex::ZERO; 14]; inputs.len()];
        for (row, z) in out.iter_mut().zip(inputs) {
            *row = [
                z.exp(),
                z.ln(),
                z.sqrt(),
                z.powf(1.5),
                z.powf(0.0),
                z.log(3.0),
                z.sin(),
                z.cos(),
                z.tan(),
                z.sinh(),
                z.cosh(),
                z.tanh(),
                Complex::from_polar(z.norm(), z.arg()),
                Complex::cis(z.to_polar().1) * z.to_polar().0,
            ];
        }
        out
    }
    let inputs = plane(&[f64::NEG_INFINITY, -1.7, -0.0, 0.0, 0.3, f64::INFINITY, f64::NAN]);
    agree_by(
        || parts(&table(&inputs).concat()),
        |_, plain, found| assert_close(plain, found, 1e-12),
    );
}

#[test]
fn sums_and_products_reduce() {
    #[offload(reduction(+: sum, bins), reduction(*: product))]
    fn reduce(inputs: &[Complex64]) -> Vec<Complex64> {
        let (mut sum, mut product) = (Complex::new(1.0, 2.0), Complex::new(0.5, -2.0));
        let mut bins = vec![Complex::new(0.0, 1.0); 3];
        for (i, &z) in inputs.iter().enumerate() {
            sum += z;
            sum -= z.re;
            product *= z;
            bins[i % 3] += z;
        }
        [vec![sum, product], bins].concat()
    }
    for n in [1, 2, 3, 4, 1000] {
        let inputs: Vec<_> =
            (0..n).map(|k| Complex::from_polar(1.001, 1.3 * k as f64 + 1.0)).collect();
        agree_by(|| parts(&reduce(&inputs)), |_, plain, found| assert_close(plain, found, 1e-11));
    }
}
