//! Very large loops, and what only a launch can refuse. A strict launch panics with the reason.

use crate::refused;
use offload::offload;
use offload_tests::agree;

#[offload(routine)]
fn even(n: u32) -> bool {
    n == 0 || odd(n - 1)
}

#[offload(routine)]
fn odd(n: u32) -> bool {
    n != 0 && even(n - 1)
}

#[test]
fn recursion() {
    #[offload]
    fn parity(out: &mut [bool]) {
        for i in 0..out.len() {
            out[i] = even(i as u32);
        }
    }
    refused("` calls itself", || parity(&mut [false; 9]));
}

/// Routines of which each calls the one before. `$first` is defined already.
macro_rules! chain {
    ($first:ident) => {};
    ($first:ident $caller:ident $($rest:ident)*) => {
        #[offload(routine)]
        fn $caller(x: u32) -> u32 {
            $first(x) ^ (x + 1)
        }
        chain!($caller $($rest)*);
    };
}

#[offload(routine)]
fn r1(x: u32) -> u32 {
    x / 2
}
chain! {
    r1 r2 r3 r4 r5 r6 r7 r8 r9 r10 r11 r12 r13 r14 r15 r16 r17 r18 r19 r20 r21 r22 r23 r24 r25 r26
    r27 r28 r29 r30 r31 r32 r33 r34 r35 r36 r37 r38 r39 r40 r41 r42 r43 r44 r45 r46 r47 r48 r49 r50
    r51 r52 r53 r54 r55 r56 r57 r58 r59 r60 r61 r62 r63 r64 r65 r66 r67 r68 r69 r70
}
chain! {
    r70 r71 r72 r73 r74 r75 r76 r77 r78 r79 r80 r81 r82 r83 r84 r85 r86 r87 r88 r89 r90 r91 r92 r93
    r94 r95 r96 r97 r98 r99 r100 r101 r102 r103 r104 r105 r106 r107 r108 r109 r110 r111 r112 r113
    r114 r115 r116 r117 r118 r119 r120 r121 r122 r123 r124 r125 r126 r127 r128 r129 r130 r131 r132
    r133 r134 r135 r136 r137 r138 r139 r140
}

#[test]
fn depth_of_calls() {
    macro_rules! calling {
        ($routine:ident) => {{
            #[offload]
            fn run() -> [u32; 9] {
                let mut out = [0; 9];
                for i in 0..9 {
                    out[i] = $routine(i as u32);
                }
                out
            }
            run as fn() -> _
        }};
    }
    agree(calling!(r64));
    // rustc's own limit on recursion is 128.
    for run in [calling!(r65), calling!(r140)] {
        refused("nest more than 64 deep", || _ = run());
    }
}

#[test]
fn private_memory() {
    #[offload]
    fn hoard(out: &mut [u64]) {
        for i in 0..out.len() {
            let mut scratch = [1u64; 40_000];
            scratch[i] = 2;
            out[i] = scratch[i / 2];
        }
    }
    refused("local arrays take 320000 bytes", || hoard(&mut [0; 9]));
}

#[test]
fn calls_that_multiply() {
    #[offload]
    fn explode(out: &mut [u32]) {
        for x in out.iter_mut() {
            let a = |x: u32| x.rotate_left(1) ^ 5;
            let b = |x| a(a(a(a(a(a(a(a(a(a(a(a(a(a(a(a(x))))))))))))))));
            let c = |x| b(b(b(b(b(b(b(b(b(b(b(b(b(b(b(b(x))))))))))))))));
            let d = |x| c(c(c(c(c(c(c(c(c(c(c(c(c(c(c(c(x))))))))))))))));
            let e = |x| d(d(d(d(d(d(d(d(d(d(d(d(d(d(d(d(x))))))))))))))));
            *x = e(e(e(e(*x))));
        }
    }
    refused("more than 1000000 operations", || explode(&mut [0; 9]));
}

#[test]
fn a_routine_that_reads_a_reductions_operand() {
    struct Meter {
        total: u32,
    }
    impl Meter {
        #[offload(routine)]
        fn half(&self) -> u32 {
            self.total / 2
        }
        #[offload(reduction(+: self.total))]
        fn grow(&mut self) {
            for _ in 0..9 {
                self.total += self.half();
            }
        }
    }
    refused("while a reduction updates it", || Meter { total: 8 }.grow());
}

/// Routines of which each calls the one before twice.
macro_rules! tree {
    ($first:ident) => {};
    ($first:ident $caller:ident $($rest:ident)*) => {
        #[offload(routine)]
        fn $caller((x, y): (u32, f32)) -> (u32, f32) {
            $first($first((x, y)))
        }
        tree!($caller $($rest)*);
    };
}

#[offload(routine)]
fn t0((x, y): (u32, f32)) -> (u32, f32) {
    (x.wrapping_mul(x | 1).wrapping_add(7), y * 0.75 + x as f32)
}
tree!(t0 t1 t2 t3 t4 t5 t6 t7 t8 t9);

#[test]
fn thousands_of_statements_in_a_row() {
    #[offload]
    fn stir(pairs: &mut [(u32, f32)]) {
        for i in 0..pairs.len() {
            let mut pair = pairs[i];
            for _ in 0..i % 3 {
                pair = t9(pair);
            }
            pairs[i] = pair;
        }
    }
    agree(|| {
        let mut pairs: Vec<_> = (0..50).map(|i| (i, i as f32)).collect();
        stir(&mut pairs);
        pairs
    });
}
