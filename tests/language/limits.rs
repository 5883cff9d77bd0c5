//! What only a launch can refuse. A strict launch then panics with the reason.

use offload::offload;
use offload_tests::{modes, panic_of};

#[track_caller]
fn refused(reason: &str, work: impl Fn()) {
    for mode in modes() {
        let message = mode.settings().scope(|| panic_of(&work)).message;
        assert!(message.contains(reason), "{message}");
    }
}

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
    refused("`even` calls itself", || parity(&mut [false; 9]));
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
