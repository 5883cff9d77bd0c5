//! Loops that pocl 7.1 with LLVM 19 gets wrong unless the kernel steers round its faults.

use crate::{VECTORS, forced};
use offload::offload;
use offload_tests::agree;

#[test]
fn a_guarded_remainder_that_a_row_shares() {
    #[offload]
    fn step(table: &[u64], out: &mut [u64], n: usize) {
        for y in 0..n {
            for x in y..n {
                out[y * n + x] ^= if x & 2 == 0 { table[(y + 2) % n] } else { 1 };
            }
        }
    }
    agree(|| {
        let mut out = vec![5; 33 * 33];
        step(&(100..133).collect::<Vec<_>>(), &mut out, 33);
        out
    });
}

#[test]
fn a_sign_is_extended_on_the_way_to_an_unsigned_float() {
    #[offload]
    fn widen(narrow: &[i8], wide: &mut [f64], single: &mut [f32]) {
        for i in 0..narrow.len() {
            wide[i] += f64::from(narrow[i] as u32);
            single[i] = narrow[i] as u16 as f32 + (i32::from(narrow[i]) << 24) as u64 as f32;
        }
    }
    forced(VECTORS, || {
        let (mut wide, mut single) = (vec![0.5; 256], vec![0.0; 256]);
        widen(&(i8::MIN..=i8::MAX).collect::<Vec<_>>(), &mut wide, &mut single);
        (wide, single)
    });
}
