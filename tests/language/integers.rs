//! The operators and methods of each integer type, at its extremes.

use crate::pairs;
use num_traits::ToPrimitive;
use offload::offload;
use offload_tests::agree;

/// A test of `$columns`, which are `u64`s made from `x`, `y` and the small exponent or count `n`.
macro_rules! sweep {
    ($name:ident, $ty:ty, |$x:ident, $y:ident, $n:ident| [$($column:expr),* $(,)?]) => {
        #[test]
        fn $name() {
            const COLUMNS: usize = [$(stringify!($column)),*].len();
            #[offload]
            fn table(inputs: &[($ty, $ty)], out: &mut [[u64; COLUMNS]]) {
                for i in 0..inputs.len() {
                    let ($x, $y) = inputs[i];
                    let $n = ($y as u32) % 67;
                    out[i] = [$($column as u64),*];
                }
            }
            let near = |at: $ty| [at.wrapping_sub(1), at, at.wrapping_add(1)];
            let root = <$ty>::MAX.isqrt();
            let centres = [0, 3, 9, 16, 64, 100, root, root * root, <$ty>::MAX / 2, <$ty>::MAX];
            let inputs = pairs(&centres.map(near).concat());
            agree(|| {
                let mut out = vec![[0; COLUMNS]; inputs.len()];
                table(&inputs, &mut out);
                out
            });
        }
    };
}

macro_rules! common {
    ($name:ident, $ty:ty, |$x:ident, $y:ident, $n:ident| [$($more:expr),* $(,)?]) => {
        sweep!($name, $ty, |$x, $y, $n| [
            $x & $y, $x | $y, $x ^ !$y, $x < $y, $x >= $y, $x >> ($n % 8), $x << ($n % 8),
            $x.min($y), $x.max($y), $x.clamp($y.min(9), $y.max(9)), $x.cmp(&$y), $x.abs_diff($y),
            $x.midpoint($y), $x.count_ones(), $x.count_zeros(), $x.leading_zeros(),
            $x.trailing_zeros(), $x.leading_ones(), $x.trailing_ones(), $x.rotate_left($n),
            $x.rotate_right($n), $x.reverse_bits(), $x.swap_bytes(), $x.max(0).isqrt(),
            $x.max(1).ilog2(), $x.max(1).ilog10(), $x.wrapping_add($y), $x.wrapping_sub($y),
            $x.wrapping_mul($y), $x.wrapping_div($y | 1), $x.wrapping_rem($y | 1),
            $x.wrapping_neg(), $x.wrapping_shl($n), $x.wrapping_shr($n), $x.wrapping_pow($n),
            $x.wrapping_pow(5), $x.saturating_add($y), $x.saturating_sub($y), $x.saturating_mul($y),
            $x.saturating_pow($n), $x.checked_add($y).unwrap_or(77), $x.checked_sub($y).unwrap_or(77),
            $x.checked_mul($y).unwrap_or(77), $x.checked_div($y).unwrap_or(77),
            $x.checked_rem($y).unwrap_or(77), $x.checked_neg().unwrap_or(77),
            $x.checked_shl($n).unwrap_or(77), $x.checked_shr($n).unwrap_or(77),
            $x.checked_pow($n).unwrap_or(77), $x.checked_div_euclid($y).unwrap_or(77),
            $x.checked_rem_euclid($y).unwrap_or(77), $x.overflowing_add($y).1,
            $x.overflowing_sub($y).1, $x.overflowing_mul($y).1, $x.overflowing_mul($y).0,
            $x.div_euclid($y.max(1)), $x.rem_euclid($y.max(1)), $x / $y.max(1), $x % $y.max(1),
            ($x % 5).pow(3), $x.to_i32().unwrap_or(77), $x.to_u32().unwrap_or(77),
            $x.to_i64().unwrap_or(77), $x.to_usize().unwrap_or(77), ($x as f32).to_bits(),
            $x as i8, $x.overflowing_div($y | 1).1, $x.overflowing_rem($y | 1).0,
            $x.overflowing_neg().1, $x.overflowing_shl($n).1, $x.overflowing_shr($n).0,
            $x.overflowing_pow($n).1, $x.overflowing_div_euclid($y | 1).0,
            $x.overflowing_rem_euclid($y | 1).1, $x.wrapping_div_euclid($y | 1),
            $x.wrapping_rem_euclid($y | 1), $x.saturating_div($y | 1), $x.unbounded_shl($n),
            $x.unbounded_shr($n), $x.max(1).ilog($y.max(2)), $x.checked_ilog($y).unwrap_or(77),
            $x.checked_ilog2().unwrap_or(77), $x.checked_ilog10().unwrap_or(77),
            <$ty>::from_be_bytes($x.to_le_bytes()), <$ty>::from_le_bytes($x.to_ne_bytes()),
            $x.to_be_bytes()[0], $($more),*
        ]);
    };
}

macro_rules! signed {
    ($($name:ident: $ty:ty),*) => {$(
        common!($name, $ty, |x, y, n| [
            x.signum(), x.unsigned_abs(), x.is_positive(), x.is_negative(), x.wrapping_abs(),
            x.saturating_abs(), x.saturating_neg(), x.checked_abs().unwrap_or(77), (x / 2).abs(),
            x.cast_unsigned(), -(x / 2), x.overflowing_abs().1, x.checked_isqrt().unwrap_or(-1),
            x.wrapping_add_unsigned(y.cast_unsigned()), x.saturating_add_unsigned(y.cast_unsigned()),
            x.checked_add_unsigned(y.cast_unsigned()).unwrap_or(77),
            x.saturating_sub_unsigned(y.cast_unsigned()),
            x.overflowing_sub_unsigned(y.cast_unsigned()).1,
        ]);
    )*};
}

macro_rules! unsigned {
    ($($name:ident: $ty:ty),*) => {$(
        common!($name, $ty, |x, y, n| [
            x.is_power_of_two(), (x / 2).next_power_of_two(), x.div_ceil(y.max(1)),
            (x / 2).next_multiple_of(y / 2 + 1), x.is_multiple_of(y), x.cast_signed(),
            x.wrapping_add_signed(y.cast_signed()), x.saturating_add_signed(y.cast_signed()),
            x.checked_add_signed(y.cast_signed()).unwrap_or(77),
            x.saturating_sub_signed(y.cast_signed()), x.overflowing_sub_signed(y.cast_signed()).1,
            x.checked_next_power_of_two().unwrap_or(77), x.checked_next_multiple_of(y).unwrap_or(77),
        ]);
    )*};
}

signed!(of_i8: i8, of_i16: i16, of_i32: i32, of_i64: i64);
unsigned!(of_u8: u8, of_u16: u16, of_u32: u32, of_u64: u64);
