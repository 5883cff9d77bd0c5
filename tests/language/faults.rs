//! The standard library's own panics, with their messages.

use offload::offload;
use offload_tests::{agree, modes, on_host, panic_of, same_panic};

/// Runs one of many operations on numbers that only the device reads.
#[offload]
fn attempt(cases: &[(u8, i32, i32)], a: &[i32]) -> Vec<i32> {
    let mut out = vec![0; cases.len()];
    for i in 0..cases.len() {
        let (which, x, y) = cases[i];
        let (m, n, mut own) = (x as usize, y as usize, [1, 2, 3]);
        out[i] = match which {
            0 => a[m..n].len() as i32,
            1 => a[m..=n].len() as i32,
            2 => a[m..].len() as i32 + a[..n].len() as i32,
            3 => own[m] + a[n],
            4 => a.get(m).unwrap() + a.get(n).expect("it is 100% {there}"),
            5 => x / y + x % y,
            6 => x.rem_euclid(y),
            7 => a.split_at(m).0.len() as i32 + a.chunks(n).count() as i32,
            8 => a.windows(m).count() as i32,
            9 => {
                own[..m].copy_from_slice(&a[..n]);
                own[0]
            }
            10 => {
                assert!(x > 0, "{:?} and {:?} of {own:?}", (x, y as u8, 0.5), a.get(m));
                assert_ne!(x, y);
                x
            }
            11 => x.ilog2() as i32 + y.isqrt(),
            12 => x.clamp(x, y),
            13 => (x as f32).clamp(0.5, y as f32) as i32,
            14 => (0..m).step_by(n).count() as i32,
            15 => x.pow(y as u32),
            16 => x.abs(),
            17 => [x, y].iter().sum(),
            18 => x.wrapping_div(y),
            _ => unreachable!("case {which}"),
        };
    }
    out
}

const A: [i32; 5] = [1, 2, 3, 4, 5];

#[test]
fn nothing_faults_within_the_limits() {
    agree(|| {
        attempt(
            &(0..19).map(|which| (which, 2, 2 + i32::from(which == 10))).collect::<Vec<_>>(),
            &A,
        )
    });
}

#[test]
fn faults_have_the_same_message_and_line() {
    let cases = [
        (0, 3, 2),
        (0, 2, 6),
        (0, 7, 6),
        (1, 4, 2),
        (1, 0, 5),
        (1, 0, -1),
        (2, 6, 0),
        (2, 0, 6),
        (3, 3, 9),
        (3, 0, 9),
        (4, 5, 0),
        (4, 0, 5),
        (5, 1, 0),
        (5, i32::MIN, -1),
        (6, 1, 0),
        (7, 6, 1),
        (7, 1, 0),
        (8, 0, 0),
        (9, 2, 3),
        (10, 0, 300),
        (10, -1, 0),
        (10, 4, 4),
        (11, 0, 0),
        (11, 1, -1),
        (99, 0, 0),
    ];
    for case in cases {
        same_panic(|| attempt(&[(5, 1, 1), case, (99, 0, 0)], &A));
    }
}

/// The plain loop blames a line of the standard library for these.
#[test]
fn faults_inside_methods_have_the_same_message() {
    let mut cases = vec![(12, 2, 1), (13, 0, 0), (14, 3, 0), (18, 1, 0)];
    if cfg!(debug_assertions) {
        cases.extend([(15, 2, 31), (16, i32::MIN, 0), (17, i32::MAX, 1)]);
    }
    for case in cases {
        let message = || panic_of(|| attempt(&[case], &A)).message;
        for mode in modes() {
            assert_eq!(mode.run(message), on_host(message));
        }
    }
}
