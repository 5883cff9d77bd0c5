//! Compares what the devices give with what the plain loops give.

use std::fmt::{self, Debug};

use crate::{Mode, modes, on_host};

/// Runs `work` with the plain loops and in every mode, and requires equal results and a kernel.
/// Gives the plain loops' result.
#[track_caller]
pub fn agree<R: PartialEq + Debug>(work: impl Fn() -> R) -> R {
    let expected = on_host(&work);
    for mode in modes() {
        assert_same(&expected, &mode.run(&work), format_args!("{mode:?}"));
    }
    expected
}

/// The same as [`agree`], in each of the first `count` candidate schedules of each loop.
#[track_caller]
pub fn agree_in_schedules<R: PartialEq + Debug>(count: usize, work: impl Fn() -> R) -> R {
    let expected = on_host(&work);
    for mode in modes() {
        for candidate in 0..count {
            let found = mode.run_with(|settings| settings.candidate(candidate), &work);
            assert_same(&expected, &found, format_args!("{mode:?}, candidate {candidate}"));
        }
    }
    expected
}

/// The same as [`agree`], with `compare(mode, plain, found)` to assert what must hold.
#[track_caller]
pub fn agree_by<R>(work: impl Fn() -> R, compare: impl Fn(Mode, &R, &R)) -> R {
    let expected = on_host(&work);
    for mode in modes() {
        compare(mode, &expected, &mode.run(&work));
    }
    expected
}

/// Shows only the surroundings of the first difference, since results are often long.
#[track_caller]
fn assert_same<R: PartialEq + Debug>(expected: &R, found: &R, place: fmt::Arguments) {
    if expected == found {
        return;
    }
    let texts = [expected, found].map(|result| format!("{result:?}"));
    let [expected, found] = texts.each_ref().map(|text| text.split(", ").collect::<Vec<_>>());
    let at = expected.iter().zip(&found).take_while(|(a, b)| a == b).count();
    let [expected, found] = [expected, found]
        .map(|items| items[at.saturating_sub(3)..items.len().min(at + 8)].join(", "));
    panic!(
        "{place} differs from the plain loop at item {at}:\n plain: {expected}\n found: {found}"
    );
}

/// A float that equals another with the same bits. All NaNs are equal.
#[derive(Clone, Copy)]
pub struct Bits(f64);

impl PartialEq for Bits {
    fn eq(&self, other: &Bits) -> bool {
        self.0.to_bits() == other.0.to_bits() || (self.0.is_nan() && other.0.is_nan())
    }
}

impl Debug for Bits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Floats in a form in which `==` tells the zeros apart, and takes NaN for NaN.
pub fn bits<T: Copy + Into<f64>>(values: &[T]) -> Vec<Bits> {
    values.iter().map(|&value| Bits(value.into())).collect()
}

/// Requires each element to be within `error` of the expected one, relatively if that exceeds 1.
#[track_caller]
pub fn assert_close<T: Copy + Into<f64>>(expected: &[T], found: &[T], error: f64) {
    assert_eq!(expected.len(), found.len(), "the lengths differ");
    for (i, (expected, found)) in bits(expected).into_iter().zip(bits(found)).enumerate() {
        let allowed = error * expected.0.abs().max(1.0);
        let close =
            expected == found || (allowed.is_finite() && (expected.0 - found.0).abs() <= allowed);
        assert!(close, "element {i} is {found:?}, not within {error} of {expected:?}");
    }
}
