//! The companions of the standard methods, each on the types that have the method.
//!
//! On `&f32` or `Vec<f32>` a method of the user's own trait beats the standard one, which lies one
//! dereference further. So the shadow makes each call a second time with a *decoy* in scope, which
//! stands just before the standard method in rustc's search, and hands the result to the companion.
//! Any result but [`Unshadowed`] shows that something else came first.

use super::call::{Builtin, Itertools};
use super::index::Iterable;
use super::shape::Shape;
use crate::describe::value::Data;
use crate::{Array, Value, View, ViewMut};
use num_traits::{Float, FloatConst, One, ToPrimitive, Zero};
use pastey::paste;
use std::borrow::Cow;
use std::cmp::Ordering;
use std::ops::{Range, RangeInclusive};
use std::rc::Rc;
use std::sync::Arc;

/// What a decoy returns.
pub struct Unshadowed;

#[diagnostic::on_unimplemented(
    message = "this calls a method of your own that has a standard name, and it is not a routine",
    label = "a trait in scope provides this method",
    note = "put `#[offload(routine)]` on the trait and its `impl`, or dereference the receiver to call the standard method"
)]
pub trait IsUnshadowed<Receiver: ?Sized = ()> {}

#[diagnostic::do_not_recommend]
impl<Receiver: ?Sized> IsUnshadowed<Receiver> for Unshadowed {}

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
    Ascii: u8 char;
    Grid: ;
    Nothing: ;
}

/// A trait of companions: each method is listed with one `_` for each argument.
///
/// Where a receiver misses the only `impl` that could fit, rustc lists that one's bounds, in place of
/// the message that the macro has for the call. So there are two more, which nothing meets.
macro_rules! companions {
    ($name:ident, $receiver:tt, $result:path, [$($method:ident($($argument:tt)*))*]) => {
        pub trait $name<const K: u8 = 0> {
            $(companions!(@method $method $receiver $result, $($argument)*);)*
        }
        impl<T: Nothing + ?Sized> $name<1> for T {}
        impl<T: Nothing + ?Sized> $name<2> for T {}
    };
    (@method $method:ident value $result:path, $($argument:tt)*) => { paste! {
        fn [<__ $method _needs_offload_routine>](self, $($argument: impl Sized,)* _: impl $result) -> Builtin
        where
            Self: Sized,
        {
            Builtin
        }
    }};
    (@method $method:ident shared $result:path, $($argument:tt)*) => { paste! {
        fn [<__ $method _needs_offload_routine>](&self, $($argument: impl Sized,)* _: impl $result) -> Builtin {
            Builtin
        }
    }};
    (@method $method:ident unique $result:path, $($argument:tt)*) => { paste! {
        fn [<__ $method _needs_offload_routine>](&mut self, $($argument: impl Sized,)* _: impl $result) -> Builtin {
            Builtin
        }
    }};
}

macro_rules! decoys {
    ($name:ident, $receiver:tt, [$($method:ident($($argument:tt)*))*]) => {
        pub trait $name {
            $(decoys!(@method $method $receiver $($argument)*);)*
        }
    };
    (@method $method:ident shared $($argument:tt)*) => {
        fn $method(&self, $($argument: impl Sized),*) -> Unshadowed {
            Unshadowed
        }
    };
    (@method $method:ident unique $($argument:tt)*) => {
        fn $method(&mut self, $($argument: impl Sized),*) -> Unshadowed {
            Unshadowed
        }
    };
}

/// Defines the modules `companions` and `decoys`, which export their traits without names.
macro_rules! methods {
    (
        numbers { $($number:ident [$($bound:tt)*] $number_methods:tt)* }
        slices { $($slice:ident $slice_receiver:tt $slice_methods:tt)* }
        others { $($other:ident $receiver:tt [$($generics:tt)*] $on:ty, $other_methods:tt)* }
    ) => { paste! {
        $(
            companions!([<$number Methods>], value, Sized, $number_methods);
            impl<T: $($bound)*> [<$number Methods>] for T {}
            companions!([<$number Behind>], unique, IsUnshadowed, $number_methods);
            decoys!([<$number Decoys>], unique, $number_methods);
            methods!(@references [$($bound)*] [<$number Behind>] [<$number Decoys>]);
        )*
        $(
            companions!([<$slice Methods>], $slice_receiver, Sized, $slice_methods);
            impl<T> [<$slice Methods>] for [T] {}
            companions!([<$slice Behind>], $slice_receiver, IsUnshadowed, $slice_methods);
            decoys!([<$slice Decoys>], $slice_receiver, $slice_methods);
            methods!(@containers [<$slice Behind>] [<$slice Decoys>]);
        )*
        $(
            companions!([<$other Methods>], $receiver, Sized, $other_methods);
            impl<$($generics)*> [<$other Methods>] for $on {}
        )*

        pub mod companions {
            #[cfg(feature = "ndarray")]
            pub use crate::describe::{derefed::Finds as _, grid::Zipped as _};
            pub use crate::describe::foreign::companions::*;
            pub use super::{Characters as _, NewVectors as _, ZipsEqual as _};
            pub use super::{Creates as _, Defaults as _, FromBits as _};
            pub use super::FromBytes as _;
            pub use super::{FloatConstants as _, FloatLimits as _, Limits as _, Ones as _};
            $(pub use super::{[<$number Methods>] as _, [<$number Behind>] as _};)*
            $(pub use super::{[<$slice Methods>] as _, [<$slice Behind>] as _};)*
            $(pub use super::[<$other Methods>] as _;)*
        }

        pub mod decoys {
            $(pub use super::[<$number Decoys>] as _;)*
            $(pub use super::[<$slice Decoys>] as _;)*
        }
    }};
    (@references [$($bound:tt)*] $name:ident $($more:ident)?) => {
        impl<T: $($bound)*> $name for &T {}
        impl<T: $($bound)*> $name for &mut T {}
        methods!(@more_references [$($bound)*] $($more)?);
    };
    (@more_references $bound:tt) => {};
    (@more_references $bound:tt $name:ident) => { methods!(@references $bound $name); };
    (@containers $($name:ident)*) => {$(
        impl<T> $name for Vec<T> {}
        impl<T> $name for Box<[T]> {}
        impl<T, const N: usize> $name for [T; N] {}
    )*};
}

methods! {
    numbers {
        Float [Float] [
            abs() signum() copysign(_) sqrt() cbrt() recip() mul_add(_ _) floor() ceil() round()
            trunc() fract() min(_) max(_) clamp(_ _) powi(_) powf(_) exp() exp2() exp_m1() ln()
            ln_1p() log(_) log2() log10() hypot(_) sin() cos() tan() asin() acos() atan() atan2(_)
            sin_cos() sinh() cosh() tanh() asinh() acosh() atanh() to_degrees() to_radians()
            is_nan() is_finite() is_infinite() is_normal() is_sign_positive() is_sign_negative()
            is_subnormal()
        ]
        Primitive [Primitive] [
            round_ties_even() rem_euclid(_) div_euclid(_) to_bits() midpoint(_) next_up()
            next_down() to_le_bytes() to_be_bytes() to_ne_bytes()
        ]
        Integer [Integer] [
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
        Signed [Signed] [
            abs() signum() unsigned_abs() is_positive() is_negative() cast_unsigned() wrapping_abs()
            saturating_neg() saturating_abs() checked_abs() overflowing_abs() checked_isqrt()
            wrapping_add_unsigned(_) saturating_add_unsigned(_) checked_add_unsigned(_)
            overflowing_add_unsigned(_) wrapping_sub_unsigned(_) saturating_sub_unsigned(_)
            checked_sub_unsigned(_) overflowing_sub_unsigned(_)
        ]
        Unsigned [Unsigned] [
            div_ceil(_) next_multiple_of(_) is_multiple_of(_) is_power_of_two() next_power_of_two()
            cast_signed() wrapping_add_signed(_) saturating_add_signed(_) checked_add_signed(_)
            overflowing_add_signed(_) wrapping_sub_signed(_) saturating_sub_signed(_)
            checked_sub_signed(_) overflowing_sub_signed(_) checked_next_power_of_two()
            checked_next_multiple_of(_)
        ]
    }
    slices {
        Slice shared [
            get(_) first() last() contains(_) split_at(_) iter() windows(_) chunks(_) chunks_exact(_)
            get_unchecked(_) to_vec() binary_search(_) binary_search_by(_) binary_search_by_key(_ _)
            partition_point(_) split_first() split_last() starts_with(_) ends_with(_)
        ]
        SliceMut unique [
            get_mut(_) swap(_ _) copy_from_slice(_) split_at_mut(_) iter_mut() chunks_mut(_)
            chunks_exact_mut(_) first_mut() last_mut() reverse() get_unchecked_mut(_) sort() sort_by(_)
            sort_by_key(_) sort_unstable() sort_unstable_by(_) sort_unstable_by_key(_)
            split_first_mut() split_last_mut()
        ]
        // An `Array` has its own.
        Fill unique [fill(_)]
    }
    others {
        // A trait of the user's with one of these names would make the call itself ambiguous.
        Ordered value [T: Ord + Copy] T, [min(_) max(_) clamp(_ _)]
        Compared shared [T: PartialOrd + Data] T, [partial_cmp(_) cmp(_) total_cmp(_)]
        Cloned shared [T: Data] T, [clone()]
        ClonedVector shared [T: Data] Vec<T>, [clone()]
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
        Converted shared [T: ToPrimitive + Value] T, [
            to_f32() to_f64() to_i32() to_i64() to_u32() to_u64() to_usize()
        ]
        Bool value [] bool, [then(_) then_some(_)]

        Length shared [T] [T], [len() is_empty() as_slice() as_mut_slice()]
        Array value [T: Shape, const N: usize] [T; N], [map(_)]
        Range shared [T] Range<T>, [contains(_) is_empty() len()]
        RangeInclusive shared [T] RangeInclusive<T>, [contains(_) is_empty()]
        Grid shared [T: Grid + ?Sized] T, [
            dim() shape() nrows() ncols() len() is_empty() len_of(_) ndim() as_slice_mut()
        ]
        Ordering value [] Ordering, [
            then(_) then_with(_) reverse() is_lt() is_le() is_gt() is_ge() is_eq() is_ne()
        ]
        Iterable value [T: Iterable] T, [into_iter()]
        Itself shared [T: Iterator] T, [into_iter()]
        Iterator value [T: Iterator] T, [
            zip(_) enumerate() copied() cloned() skip(_) take(_) step_by(_) rev() map(_) filter(_)
            sum() product() fold(_ _) count() any(_) all(_) position(_) find(_) for_each(_) min()
            max() last() filter_map(_) take_while(_) skip_while(_) find_map(_) rposition(_) nth(_)
            reduce(_) min_by(_) max_by(_) min_by_key(_) max_by_key(_) chain(_) flat_map(_) flatten()
            collect() scan(_ _) map_while(_)
        ]
        Stepped unique [T: Iterator] T, [next()]
        Option value [T] Option<T>, [
            is_some() is_none() is_some_and(_) unwrap() expect(_) unwrap_or(_) unwrap_or_else(_)
            map(_) map_or(_ _) and_then(_) or(_) zip(_) filter(_) copied() cloned() or_else(_)
            is_none_or(_) unwrap_or_default() map_or_else(_ _) ok_or(_) ok_or_else(_) and(_) flatten()
        ]
        OptionBorrowed shared [T] Option<T>, [as_ref() as_mut() iter() iter_mut() take()]
        Result value [T, E] Result<T, E>, [
            is_ok() is_err() is_ok_and(_) is_err_and(_) ok() err() unwrap() expect(_) unwrap_or(_)
            unwrap_or_else(_) unwrap_or_default() map(_) map_err(_) map_or(_ _) map_or_else(_ _)
            and_then(_) and(_) or(_) or_else(_) copied() cloned()
        ]
        ResultBorrowed shared [T, E] Result<T, E>, [as_ref() as_mut()]
    }
}

/// More types that lead to a slice.
macro_rules! containers {
    ($($ty:ty: $($name:ident)*;)*) => { paste! {$($(
        impl<T: Clone> [<$name Behind>] for $ty {}
        impl<T: Clone> [<$name Decoys>] for $ty {}
    )*)*}};
}

containers! {
    Array<T>: Slice SliceMut;
    ViewMut<'_, T>: Slice SliceMut;
    View<'_, T>: Slice;
    Rc<[T]>: Slice;
    Arc<[T]>: Slice;
    Cow<'_, [T]>: Slice;
}

pub trait ZipsEqual: Sized {
    fn __zip_eq_needs_offload_routine<R>(self, _: impl Sized, _: R) -> Itertools<R> {
        Itertools(std::marker::PhantomData)
    }

    /// It stands for rayon's.
    fn __offload_zip_eq<J: IntoIterator>(self, other: J) -> std::iter::Zip<Self, J::IntoIter>
    where
        Self: Iterator,
    {
        self.zip(other)
    }

    #[allow(non_snake_case)]
    fn ____offload_zip_eq_needs_offload_routine(self, _: impl Sized, _: impl Sized) -> Builtin {
        Builtin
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
        paste! {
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
