//! Each kind of fault, found by a kernel, against the plain loop's panic.

use offload::offload;
use offload_tests::*;
use std::fmt::Debug;

/// A loop over 3,000 copies of `good` must run, and with `bad` among them must panic as it does on
/// the host. The fault hangs on the data, so only a kernel can find it.
#[track_caller]
fn faults<T: Copy + PartialEq + Debug>(work: fn(&mut [T]), good: T, bad: T) -> Panic {
    let run = |middle| {
        let mut values = vec![good; 3000];
        values[1777] = middle;
        work(&mut values);
        values
    };
    let (panic, kernels) = counting_kernels(|| same_panic(|| run(bad)));
    assert!(kernels >= modes().len() as u64);
    agree(|| run(good));
    panic
}

macro_rules! cases {
    ($($name:ident: $work:ident, $good:expr, $bad:expr => $message:literal;)*) => {$(
        #[test]
        fn $name() {
            let panic = faults($work, $good, $bad);
            assert!(panic.message.contains($message) && panic.file == file!(), "{panic:?}");
        }
    )*};
}

cases! {
    an_index: look_up, 3, usize::MAX => "the len is 4 but the index is 18446744073709551615";
    a_range: take_range, 2, 7 => "7";
    a_zero_divisor: divide, 5, 0 => "divide by zero";
    a_division_that_overflows: divide, 5, -1 => "divide with overflow";
    an_assertion: require, 1.5, -0.25 => "-0.25 is negative";
    an_equality: compare, 8, 9 => "left: 1";
    an_unwrap: unwrap, 1, 200 => "on a `None` value";
    one_in_a_routine: call, 2, 0 => "remainder with a divisor of zero";
}

#[offload]
fn look_up(keys: &mut [usize]) {
    let table = [5, 6, 7, 8];
    for key in keys.iter_mut() {
        *key = table[*key];
    }
}

#[offload]
fn take_range(ends: &mut [usize]) {
    let table = [5, 6, 7, 8];
    for end in ends.iter_mut() {
        *end = table[1..*end].len();
    }
}

#[offload]
fn divide(values: &mut [i32]) {
    for value in values.iter_mut() {
        *value = i32::MIN / *value;
    }
}

#[offload]
fn require(values: &mut [f64]) {
    for (i, value) in values.iter_mut().enumerate() {
        assert!(*value >= 0.0, "element {i:>6}: {value:?} is negative");
        *value = value.sqrt();
    }
}

#[offload]
fn compare(values: &mut [u8]) {
    for value in values.iter_mut() {
        assert_eq!(*value % 2, 0);
        *value /= 2;
    }
}

#[offload]
fn unwrap(values: &mut [u8]) {
    for value in values.iter_mut() {
        *value = value.checked_mul(2).unwrap();
    }
}

#[offload(routine)]
fn wrap(value: u32, period: u32) -> u32 {
    value % period
}

#[offload]
fn call(periods: &mut [u32]) {
    for (i, period) in periods.iter_mut().enumerate() {
        *period = wrap(i as u32, *period);
    }
}

#[test]
#[cfg(debug_assertions)]
fn an_overflow() {
    #[offload]
    fn square(values: &mut [i16]) {
        for value in values.iter_mut() {
            *value *= *value;
        }
    }
    assert_eq!(faults(square, 181, 182).message, "attempt to multiply with overflow");
}

#[test]
fn one_that_the_host_foresees() {
    #[offload]
    fn every(step: usize, values: &mut [u8]) {
        for i in (0..values.len()).step_by(step) {
            values[i] = 1;
        }
    }
    #[offload]
    fn copy(from: &[u8], to: &mut [u8]) {
        for i in 0..to.len() {
            to[i] = from[i];
        }
    }
    assert!(same_panic(|| every(0, &mut [0; 9])).message.contains("step != 0"));
    assert!(same_panic(|| copy(&[0; 99], &mut [0; 200])).message.ends_with("index is 99"));
}

#[test]
fn an_access_outside_a_section_names_the_clause() {
    #[offload]
    fn gather(table: &[u8], keys: &mut [usize]) {
        #[offload(copyin(table[2..6]))]
        for key in keys.iter_mut() {
            *key = table[*key] as usize;
        }
    }
    for mode in modes() {
        let panic = mode.run(|| panic_of(|| gather(&[0; 9], &mut [2, 5, 6, 3])));
        assert!(panic.message.contains("copyin(table[2..6])"), "{panic:?}");
    }
}
