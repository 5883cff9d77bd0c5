//! The companions of the standard methods, each on the types that have the method.
//!
//! Each takes the very receiver that its method takes, for [`super::search`] to confirm.

use super::call::{Builtin, Itertools};
use super::decoy::{decoys, exports};
use super::index::Iterable;
use super::rival::{Alone, Forwarded, Imported, Unhidden};
use super::search::{Taking, taking};
use super::shape::Shape;
use crate::describe::value::Data;
use crate::{Array, Value, View, ViewMut};
use num_traits::{Float, FloatConst, One, ToPrimitive, Zero};
use std::cmp::Ordering;
use std::ops::{Range, RangeInclusive};

macro_rules! classes {
    ($($class:ident: $($ty:ty)*;)*) => {$(
        pub trait $class {}
        $(impl $class for $ty {})*
    )*};
}

classes! {
    Primitive: f32 f64;
    Integer: i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize;
    Signed: i8 i16 i32 i64 i128 isize;
    Unsigned: u8 u16 u32 u64 u128 usize;
    Number: f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize;
    Ascii: u8 char;
    Counted: ;
    Nothing: ;
}

impl<T> Counted for [T] {}
impl<T> Counted for Vec<T> {}
impl<T> Counted for Array<T> {}
impl<T> Counted for View<'_, T> {}
impl<T> Counted for ViewMut<'_, T> {}

/// A trait of companions: each method is listed with one `_` for each argument.
///
/// Where a receiver misses the only `impl` that could fit, rustc lists that one's bounds, in place of
/// the message that the macro has for the call. So there are two more, which nothing meets.
macro_rules! row {
    ($name:ident, $receiver:ident, $rivalry:ty, [$($method:ident($($argument:tt)*))*]) => {
        pub trait $name<const K: u8 = 0> {
            $($crate::describe::method::row!(@$receiver $rivalry, $method $($argument)*);)*
        }
        impl<T: $crate::describe::method::Nothing + ?Sized> $name<1> for T {}
        impl<T: $crate::describe::method::Nothing + ?Sized> $name<2> for T {}
    };
    (@value $($rest:tt)*) => { row!(@method Self, Self, [Self: Sized] $($rest)*); };
    (@shared $($rest:tt)*) => { row!(@method &Self, &Self, [] $($rest)*); };
    (@unique $($rest:tt)*) => { row!(@method &mut Self, &mut Self, [] $($rest)*); };
    // The method takes `self`, and the companion gives way to any other that does.
    (@yielding $($rest:tt)*) => { row!(@method &Self, Self, [Self: Sized] $($rest)*); };
    // The same for a method that takes `&self`.
    (@last $($rest:tt)*) => { row!(@method &mut Self, &Self, [] $($rest)*); };
    (@method $found:ty, $taken:ty, [$($bound:tt)*] $rivalry:ty, $method:ident $($argument:tt)*) => {
        pastey::paste! {
            fn [<__ $method _needs_offload_routine>](self: $found, $($argument: impl Sized,)* _: impl Sized)
                -> Taking<$taken, Builtin, $rivalry>
            where
                $($bound)*
            {
                taking(Builtin)
            }
        }
    };
}
pub(super) use row;

/// Defines the module `rows`, with a trait of companions and the decoys for each row.
macro_rules! methods {
    ($($name:ident $receiver:ident $(<$rivalry:ident $(($of:ty))?>)? [$($generics:tt)*] $on:ty, $methods:tt)*) => {
        pastey::paste! { pub mod rows {
            use super::*;
            $(
                row!([<$name Methods>], $receiver, methods!(@or_alone $($rivalry $(<$of>)?)?), $methods);
                impl<$($generics)*> [<$name Methods>] for $on {}
                methods!(@decoys $receiver $($rivalry)?: [<$name Decoys>], super::super::[<$name Methods>], $methods);
            )*
            $crate::describe::decoy::exports!([$([<$name Methods>])*] [$([<$name Decoys>])*] []);
        }}
    };
    (@or_alone) => { Alone };
    (@or_alone $rivalry:ty) => { $rivalry };
    (@decoys value: $($rest:tt)*) => { methods!(@with none $($rest)*); };
    (@decoys shared $(Forwarded)?: $($rest:tt)*) => { methods!(@with value $($rest)*); };
    (@decoys unique: $($rest:tt)*) => { methods!(@with shared $($rest)*); };
    // Their searches make no stop.
    (@decoys $receiver:ident $rivalry:ident: $name:ident, $class:path, $methods:tt) => {
        methods!(@with none $name, $class, []);
    };
    (@with $own:ident $name:ident, $class:path, $methods:tt) => {
        $crate::describe::decoy::decoys!($name: $class, &mut Self, $own, $methods);
    };
}
#[cfg(feature = "ndarray")]
pub(super) use methods;

exports! {
    [Characters NewVectors ZipsEqual Creates Defaults FromBits FromBytes FloatConstants FloatLimits Limits Ones]
    [Pushed] [rows]
}

// A loop pushes onto an `Array` only as the host would after it, with no companion.
decoys!(Pushed: super::super::Resident, &mut Self, shared, [push(_) extend(_)]);

pub trait Resident {}
impl<T> Resident for Array<T> {}

methods! {
    Float value [T: Float] T, [
        abs() signum() copysign(_) sqrt() cbrt() recip() mul_add(_ _) floor() ceil() round()
        trunc() fract() min(_) max(_) clamp(_ _) powi(_) powf(_) exp() exp2() exp_m1() ln()
        ln_1p() log(_) log2() log10() hypot(_) sin() cos() tan() asin() acos() atan() atan2(_)
        sin_cos() sinh() cosh() tanh() asinh() acosh() atanh() to_degrees() to_radians()
        is_nan() is_finite() is_infinite() is_normal() is_sign_positive() is_sign_negative()
        is_subnormal()
    ]
    Primitive value [T: Primitive] T, [
        round_ties_even() rem_euclid(_) div_euclid(_) to_bits() midpoint(_) next_up()
        next_down() to_le_bytes() to_be_bytes() to_ne_bytes()
    ]
    Integer value [T: Integer] T, [
        pow(_) abs_diff(_) rem_euclid(_) div_euclid(_) midpoint(_) isqrt() ilog2() ilog10()
        count_ones() count_zeros() leading_zeros() trailing_zeros() leading_ones()
        trailing_ones() rotate_left(_) rotate_right(_) reverse_bits() swap_bytes()
        wrapping_add(_) wrapping_sub(_) wrapping_mul(_) wrapping_div(_) wrapping_rem(_)
        wrapping_neg() wrapping_shl(_) wrapping_shr(_) wrapping_pow(_)
        saturating_add(_) saturating_sub(_) saturating_mul(_) saturating_pow(_)
        checked_add(_) checked_sub(_) checked_mul(_) checked_div(_) checked_rem(_) checked_neg()
        checked_shl(_) checked_shr(_) checked_pow(_) checked_rem_euclid(_) checked_div_euclid(_)
        overflowing_add(_) overflowing_sub(_) overflowing_mul(_) overflowing_div(_)
        overflowing_rem(_) overflowing_neg() overflowing_shl(_) overflowing_shr(_)
        overflowing_pow(_) overflowing_div_euclid(_) overflowing_rem_euclid(_)
        wrapping_div_euclid(_) wrapping_rem_euclid(_) saturating_div(_) unbounded_shl(_)
        unbounded_shr(_) ilog(_) checked_ilog(_) checked_ilog2() checked_ilog10() to_le_bytes()
        to_be_bytes() to_ne_bytes()
    ]
    Signed value [T: Signed] T, [
        abs() signum() unsigned_abs() is_positive() is_negative() cast_unsigned() wrapping_abs()
        saturating_neg() saturating_abs() checked_abs() overflowing_abs() checked_isqrt()
        wrapping_add_unsigned(_) saturating_add_unsigned(_) checked_add_unsigned(_)
        overflowing_add_unsigned(_) wrapping_sub_unsigned(_) saturating_sub_unsigned(_)
        checked_sub_unsigned(_) overflowing_sub_unsigned(_)
    ]
    Unsigned value [T: Unsigned] T, [
        div_ceil(_) next_multiple_of(_) is_multiple_of(_) is_power_of_two() next_power_of_two()
        cast_signed() wrapping_add_signed(_) saturating_add_signed(_) checked_add_signed(_)
        overflowing_add_signed(_) wrapping_sub_signed(_) saturating_sub_signed(_)
        checked_sub_signed(_) overflowing_sub_signed(_) checked_next_power_of_two()
        checked_next_multiple_of(_)
    ]

    Slice shared [T] [T], [
        get(_) first() last() contains(_) split_at(_) iter() windows(_) chunks(_) chunks_exact(_)
        get_unchecked(_) to_vec() binary_search(_) binary_search_by(_) binary_search_by_key(_ _)
        partition_point(_) split_first() split_last() starts_with(_) ends_with(_)
    ]
    SliceMut unique [T] [T], [
        get_mut(_) swap(_ _) copy_from_slice(_) split_at_mut(_) iter_mut() chunks_mut(_)
        chunks_exact_mut(_) first_mut() last_mut() reverse() get_unchecked_mut(_) sort() sort_by(_)
        sort_by_key(_) sort_unstable() sort_unstable_by(_) sort_unstable_by_key(_)
        split_first_mut() split_last_mut()
    ]
    Fill unique [T] [T], [fill(_)]
    FillArray unique [T] Array<T>, [fill(_)]
    FillView unique [T] ViewMut<'_, T>, [fill(_)]

    Ordered value<Forwarded> [T: Ord + Copy] T, [min(_) max(_) clamp(_ _)]
    Compared shared<Forwarded> [T: PartialOrd + Data] T, [partial_cmp(_)]
    Ranked shared<Forwarded> [T: Ord + Data] T, [cmp(_)]
    Total shared [T: PartialOrd + Data] T, [total_cmp(_)]
    Cloned shared<Forwarded> [T: Clone + Data] T, [clone()]
    ClonedVector shared<Forwarded> [T: Data] Vec<T>, [clone()]
    Vector unique [T] Vec<T>, [
        push(_) pop() clear() truncate(_) resize(_ _) extend(_) extend_from_slice(_) insert(_ _)
        remove(_) swap_remove(_) dedup() retain(_)
    ]
    Ascii shared [T: Ascii] T, [
        is_ascii() is_ascii_alphabetic() is_ascii_alphanumeric() is_ascii_control()
        is_ascii_digit() is_ascii_graphic() is_ascii_hexdigit() is_ascii_lowercase()
        is_ascii_punctuation() is_ascii_uppercase() is_ascii_whitespace() to_ascii_lowercase()
        to_ascii_uppercase() eq_ignore_ascii_case(_)
    ]
    Char value [] char, [to_digit(_) is_digit(_) len_utf8()]
    Converted shared<Imported(Self)> [T: ToPrimitive + Value] T, [
        to_f32() to_f64() to_i32() to_i64() to_u32() to_u64() to_usize()
    ]
    Bool value [] bool, [then(_) then_some(_)]

    Length shared [T: Counted + ?Sized] T, [len() is_empty()]
    VectorSlice shared [T] Vec<T>, [as_slice()]
    VectorSliceMut unique [T] Vec<T>, [as_mut_slice()]
    ArraySlice shared [T, const N: usize] [T; N], [as_slice()]
    ArraySliceMut unique [T, const N: usize] [T; N], [as_mut_slice()]
    Array value [T: Shape, const N: usize] [T; N], [map(_)]
    Range shared [T] Range<T>, [contains(_) is_empty() len()]
    RangeInclusive shared [T] RangeInclusive<T>, [contains(_) is_empty()]
    Ordering value [] Ordering, [
        then(_) then_with(_) reverse() is_lt() is_le() is_gt() is_ge() is_eq() is_ne()
    ]
    Iterable value<Unhidden> [T: Iterable] T, [into_iter()]
    Itself yielding<Unhidden> [T: Iterator] T, [into_iter()]
    Iterator value [T: Iterator] T, [
        zip(_) enumerate() copied() cloned() skip(_) take(_) step_by(_) rev() map(_) filter(_)
        sum() product() fold(_ _) count() for_each(_) min() max() last() filter_map(_)
        take_while(_) skip_while(_) reduce(_) min_by(_) max_by(_) min_by_key(_) max_by_key(_) chain(_)
        flat_map(_) flatten() collect() scan(_ _) map_while(_)
    ]
    Stepped unique [T: Iterator] T, [
        next() any(_) all(_) position(_) find(_) find_map(_) rposition(_) nth(_)
    ]
    Option value [T] Option<T>, [
        is_some_and(_) unwrap() expect(_) unwrap_or(_) unwrap_or_else(_)
        map(_) map_or(_ _) and_then(_) or(_) zip(_) filter(_) copied() cloned() or_else(_)
        is_none_or(_) unwrap_or_default() map_or_else(_ _) ok_or(_) ok_or_else(_) and(_) flatten()
    ]
    OptionBorrowed shared [T] Option<T>, [is_some() is_none() as_ref() iter()]
    OptionChanged unique [T] Option<T>, [as_mut() iter_mut() take()]
    Result value [T, E] Result<T, E>, [
        is_ok_and(_) is_err_and(_) ok() err() unwrap() expect(_) unwrap_or(_)
        unwrap_or_else(_) unwrap_or_default() map(_) map_err(_) map_or(_ _) map_or_else(_ _)
        and_then(_) and(_) or(_) or_else(_) copied() cloned()
    ]
    ResultBorrowed shared [T, E] Result<T, E>, [is_ok() is_err() as_ref()]
    ResultChanged unique [T, E] Result<T, E>, [as_mut()]
}

pub trait ZipsEqual: Sized {
    fn __zip_eq_needs_offload_routine<R>(self, _: impl Sized, _: R) -> Taking<Self, Itertools<R>> {
        taking(Itertools(std::marker::PhantomData))
    }

    /// It stands for rayon's.
    fn __offload_zip_eq<J: IntoIterator>(self, other: J) -> std::iter::Zip<Self, J::IntoIter>
    where
        Self: Iterator,
    {
        self.zip(other)
    }

    #[allow(non_snake_case)]
    fn ____offload_zip_eq_needs_offload_routine(
        self,
        _: impl Sized,
        _: impl Sized,
    ) -> Taking<Self, Builtin> {
        taking(Builtin)
    }
}

impl<T: Iterator> ZipsEqual for T {}

pub trait Characters: Sized {
    fn __from_u32_needs_offload_routine(_: u32, _: Option<Self>) -> Builtin {
        Builtin
    }
}

impl Characters for char {}

/// The companions of associated functions. Those without arguments are evaluated on the host.
macro_rules! functions {
    ($($name:ident [$($generics:tt)*] $on:ty, [$($function:ident($($argument:tt)*))*])*) => {$(
        pastey::paste! {
            #[allow(non_snake_case)]
            pub trait $name: Sized {$(
                fn [<__ $function _needs_offload_routine>]($($argument: impl Sized,)* _: Self) -> Builtin {
                    Builtin
                }
            )*}
        }
        impl<$($generics)*> $name for $on {}
    )*};
}

functions! {
    NewVectors [T] Vec<T>, [new() with_capacity(_)]
    FromBits [T: Primitive] T, [from_bits(_)]
    FromBytes [T: num_traits::FromBytes] T, [from_le_bytes(_) from_be_bytes(_) from_ne_bytes(_)]
    Creates [T: Zero] T, [zero()]
    Ones [T: One] T, [one()]
    Defaults [T: Default] T, [default()]
    Limits [T: Integer] T, [min_value() max_value()]
    FloatLimits [T: Float] T, [
        epsilon() infinity() neg_infinity() nan() neg_zero() min_value() max_value()
        min_positive_value()
    ]
    FloatConstants [T: FloatConst] T, [
        PI() TAU() E() SQRT_2() LN_2() LN_10() FRAC_PI_2() FRAC_PI_4() FRAC_1_PI() FRAC_1_SQRT_2()
    ]
}
