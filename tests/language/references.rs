//! References that are chosen, moved and coerced.

use crate::signed;
use offload::offload;
use offload_tests::agree;

#[test]
fn references_may_change_their_target() {
    #[offload]
    fn chase(a: &[i32], b: &Vec<i32>) -> Vec<[i32; 4]> {
        let mut out = vec![[0; 4]; a.len()];
        for i in 0..a.len() {
            let source = if a[i] > 0 { a } else { b };
            let (mut rest, mut least) = (&a[i..], &100);
            while let [first, others @ ..] = rest {
                if first < least {
                    least = first;
                }
                rest = if *first > 45 && others.len() > 3 { &b[..2] } else { others };
            }
            let (mut left, mut right) = ([a[i], 1, 2], [0, 0, 0]);
            let (mut from, mut to) = (&mut left, &mut right);
            for _ in 0..i % 4 {
                *to = [from[1], from[2], from[0] + from[1]];
                std::mem::swap(&mut from, &mut to);
            }
            let newest = from[0];
            *(if i % 2 == 0 { &mut left[0] } else { &mut right[2] }) += 1000;
            out[i] = [
                source[i],
                *least,
                newest,
                left[0] - std::mem::replace(&mut right[2], 1) + right[2],
            ];
        }
        out
    }
    agree(|| chase(&signed(80), &vec![-7; 80]));
}

#[offload(routine)]
fn one_more(x: &i32) -> i32 {
    let mut copy = *x;
    copy += 1;
    copy
}

#[offload(routine)]
fn double(x: &mut i32) {
    *x = *x * 2;
}

#[test]
fn coercions_drop_levels_of_reference() {
    #[offload]
    fn bump(a: &mut [i32], boxed: Box<i32>) {
        for mut x in a.iter_mut() {
            let sum = one_more(&x) + one_more(&&boxed);
            double(&mut x);
            *x += sum;
        }
    }
    agree(|| {
        let mut a = signed(40);
        bump(&mut a, Box::new(5));
        a
    });
}
