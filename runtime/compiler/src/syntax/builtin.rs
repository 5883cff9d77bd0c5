//! The standard functions and methods that a loop may call. A name alone proves nothing: the fact
//! at the call's site says whether rustc means the standard one.

use serde::{Deserialize, Serialize};

macro_rules! methods {
    ($($variant:ident = $name:literal,)*) => {
        /// A method of a number, array, iterator or `Option`. The receiver's type says whose.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum Method {
            $($variant,)*
        }

        impl Method {
            pub fn named(name: &str) -> Option<Method> {
                match name {
                    $($name => Some(Method::$variant),)*
                    _ => None,
                }
            }

            pub fn name(self) -> &'static str {
                match self {
                    $(Method::$variant => $name,)*
                }
            }
        }
    };
}

methods! {
    // Floats; integers have some of them too.
    Abs="abs", Signum="signum", Copysign="copysign", Sqrt="sqrt", Cbrt="cbrt", Recip="recip",
    MulAdd="mul_add", Floor="floor", Ceil="ceil", Round="round", RoundTiesEven="round_ties_even",
    Trunc="trunc", Fract="fract", Min="min", Max="max", Clamp="clamp", RemEuclid="rem_euclid",
    DivEuclid="div_euclid", Powi="powi", Powf="powf", Exp="exp", Exp2="exp2", ExpM1="exp_m1",
    Ln="ln", Ln1p="ln_1p", Log="log", Log2="log2", Log10="log10", Hypot="hypot", Sin="sin",
    Cos="cos", Tan="tan", Asin="asin", Acos="acos", Atan="atan", Atan2="atan2", SinCos="sin_cos",
    Sinh="sinh", Cosh="cosh", Tanh="tanh", Asinh="asinh", Acosh="acosh", Atanh="atanh",
    ToDegrees="to_degrees", ToRadians="to_radians", IsNan="is_nan", IsFinite="is_finite",
    IsInfinite="is_infinite", IsNormal="is_normal", IsSignPositive="is_sign_positive",
    IsSignNegative="is_sign_negative", ToBits="to_bits", TotalCmp="total_cmp",
    PartialCmp="partial_cmp", Midpoint="midpoint",
    IsSubnormal="is_subnormal", NextUp="next_up", NextDown="next_down", ToLeBytes="to_le_bytes",
    ToBeBytes="to_be_bytes", ToNeBytes="to_ne_bytes",
    // Integers.
    Pow="pow", AbsDiff="abs_diff", UnsignedAbs="unsigned_abs", IsPositive="is_positive",
    IsNegative="is_negative", Isqrt="isqrt", Ilog2="ilog2", Ilog10="ilog10", DivCeil="div_ceil",
    NextMultipleOf="next_multiple_of", IsMultipleOf="is_multiple_of",
    IsPowerOfTwo="is_power_of_two", NextPowerOfTwo="next_power_of_two", CountOnes="count_ones",
    CountZeros="count_zeros", LeadingZeros="leading_zeros", TrailingZeros="trailing_zeros",
    LeadingOnes="leading_ones", TrailingOnes="trailing_ones", RotateLeft="rotate_left",
    RotateRight="rotate_right", ReverseBits="reverse_bits", SwapBytes="swap_bytes",
    CastSigned="cast_signed", CastUnsigned="cast_unsigned", Cmp="cmp", WrappingAdd="wrapping_add",
    WrappingSub="wrapping_sub", WrappingMul="wrapping_mul", WrappingDiv="wrapping_div",
    WrappingRem="wrapping_rem", WrappingNeg="wrapping_neg", WrappingAbs="wrapping_abs",
    WrappingShl="wrapping_shl", WrappingShr="wrapping_shr", WrappingPow="wrapping_pow",
    WrappingAddSigned="wrapping_add_signed", SaturatingAdd="saturating_add",
    SaturatingSub="saturating_sub", SaturatingMul="saturating_mul", SaturatingNeg="saturating_neg",
    SaturatingAbs="saturating_abs", SaturatingPow="saturating_pow",
    SaturatingAddSigned="saturating_add_signed", CheckedAdd="checked_add", CheckedSub="checked_sub",
    CheckedMul="checked_mul", CheckedDiv="checked_div", CheckedRem="checked_rem",
    CheckedNeg="checked_neg", CheckedAbs="checked_abs", CheckedShl="checked_shl",
    CheckedShr="checked_shr", CheckedPow="checked_pow", CheckedRemEuclid="checked_rem_euclid",
    CheckedDivEuclid="checked_div_euclid", CheckedAddSigned="checked_add_signed",
    OverflowingAdd="overflowing_add", OverflowingSub="overflowing_sub",
    OverflowingMul="overflowing_mul",
    OverflowingDiv="overflowing_div", OverflowingRem="overflowing_rem",
    OverflowingNeg="overflowing_neg", OverflowingAbs="overflowing_abs",
    OverflowingShl="overflowing_shl", OverflowingShr="overflowing_shr",
    OverflowingPow="overflowing_pow", OverflowingDivEuclid="overflowing_div_euclid",
    OverflowingRemEuclid="overflowing_rem_euclid", WrappingDivEuclid="wrapping_div_euclid",
    WrappingRemEuclid="wrapping_rem_euclid", SaturatingDiv="saturating_div",
    OverflowingAddSigned="overflowing_add_signed", WrappingSubSigned="wrapping_sub_signed",
    SaturatingSubSigned="saturating_sub_signed", CheckedSubSigned="checked_sub_signed",
    OverflowingSubSigned="overflowing_sub_signed", WrappingAddUnsigned="wrapping_add_unsigned",
    SaturatingAddUnsigned="saturating_add_unsigned", CheckedAddUnsigned="checked_add_unsigned",
    OverflowingAddUnsigned="overflowing_add_unsigned", WrappingSubUnsigned="wrapping_sub_unsigned",
    SaturatingSubUnsigned="saturating_sub_unsigned", CheckedSubUnsigned="checked_sub_unsigned",
    OverflowingSubUnsigned="overflowing_sub_unsigned", UnboundedShl="unbounded_shl",
    UnboundedShr="unbounded_shr", Ilog="ilog", CheckedIlog="checked_ilog",
    CheckedIlog2="checked_ilog2", CheckedIlog10="checked_ilog10", CheckedIsqrt="checked_isqrt",
    CheckedNextPowerOfTwo="checked_next_power_of_two",
    CheckedNextMultipleOf="checked_next_multiple_of",
    // `num_traits::ToPrimitive`, and conversions of any value.
    ToF32="to_f32", ToF64="to_f64", ToI32="to_i32", ToI64="to_i64", ToU32="to_u32", ToU64="to_u64",
    ToUsize="to_usize", Clone="clone", Into="into",
    // `bool`.
    Then="then", ThenSome="then_some",
    // `Ordering`, which has `then` and `reverse` too.
    IsLt="is_lt", IsLe="is_le", IsGt="is_gt", IsGe="is_ge", IsEq="is_eq", IsNe="is_ne",
    ThenWith="then_with",

    // Arrays and slices.
    Len="len", IsEmpty="is_empty", Get="get", GetMut="get_mut", First="first", Last="last",
    Swap="swap", Fill="fill", CopyFromSlice="copy_from_slice", Contains="contains",
    AsSlice="as_slice", AsMutSlice="as_mut_slice", SplitAt="split_at", SplitAtMut="split_at_mut",
    Iter="iter", IterMut="iter_mut", IntoIter="into_iter", Windows="windows", Chunks="chunks",
    ChunksMut="chunks_mut", ChunksExact="chunks_exact", ChunksExactMut="chunks_exact_mut",
    FirstMut="first_mut", LastMut="last_mut", Reverse="reverse",
    // `ndarray`.
    Dim="dim", Nrows="nrows", Ncols="ncols", Shape="shape",
    // Iterators, which have `min`, `max` and `last` too.
    Zip="zip", Enumerate="enumerate", Copied="copied", Cloned="cloned", Skip="skip", Take="take",
    StepBy="step_by", Rev="rev", Map="map", Filter="filter", Sum="sum", Product="product",
    Fold="fold", Count="count", Any="any", All="all", Position="position", Find="find",
    ForEach="for_each",
    FilterMap="filter_map", TakeWhile="take_while", SkipWhile="skip_while", FindMap="find_map",
    Rposition="rposition", Nth="nth", Reduce="reduce", MinBy="min_by", MaxBy="max_by",
    MinByKey="min_by_key", MaxByKey="max_by_key", Chain="chain", FlatMap="flat_map",
    Flatten="flatten",
    // `Option`, which has `map`, `filter` and `copied` too.
    IsSome="is_some", IsNone="is_none", IsSomeAnd="is_some_and", Unwrap="unwrap", Expect="expect",
    UnwrapOr="unwrap_or", UnwrapOrElse="unwrap_or_else", MapOr="map_or", AndThen="and_then",
    Or="or",
    OrElse="or_else", IsNoneOr="is_none_or", UnwrapOrDefault="unwrap_or_default",
    MapOrElse="map_or_else", AsRef="as_ref", AsMut="as_mut",
    OkOr="ok_or", OkOrElse="ok_or_else",
    // `Result`, which has many of those too.
    IsOk="is_ok", IsErr="is_err", IsOkAnd="is_ok_and", IsErrAnd="is_err_and", ToOk="ok", ToErr="err",
    MapErr="map_err",
    // `char` and `u8`.
    IsAscii="is_ascii", IsAsciiAlphabetic="is_ascii_alphabetic",
    IsAsciiAlphanumeric="is_ascii_alphanumeric", IsAsciiControl="is_ascii_control",
    IsAsciiDigit="is_ascii_digit", IsAsciiGraphic="is_ascii_graphic",
    IsAsciiHexdigit="is_ascii_hexdigit", IsAsciiLowercase="is_ascii_lowercase",
    IsAsciiPunctuation="is_ascii_punctuation", IsAsciiUppercase="is_ascii_uppercase",
    IsAsciiWhitespace="is_ascii_whitespace", ToAsciiLowercase="to_ascii_lowercase",
    ToAsciiUppercase="to_ascii_uppercase", EqIgnoreAsciiCase="eq_ignore_ascii_case",
    ToDigit="to_digit", IsDigit="is_digit", LenUtf8="len_utf8",
    // From here on, each takes an array, a vector or an iterator as a whole.
    GetUnchecked="get_unchecked", GetUncheckedMut="get_unchecked_mut", Sort="sort", SortBy="sort_by", SortByKey="sort_by_key",
    SortUnstable="sort_unstable", SortUnstableBy="sort_unstable_by",
    SortUnstableByKey="sort_unstable_by_key", BinarySearch="binary_search",
    BinarySearchBy="binary_search_by", BinarySearchByKey="binary_search_by_key",
    PartitionPoint="partition_point", SplitFirst="split_first", SplitFirstMut="split_first_mut",
    SplitLast="split_last", SplitLastMut="split_last_mut", StartsWith="starts_with",
    EndsWith="ends_with", ToVec="to_vec", ZipEq="zip_eq", Collect="collect",
    Uget="uget", UgetMut="uget_mut",
    Push="push", Pop="pop", Clear="clear", Truncate="truncate", Resize="resize", Extend="extend",
    ExtendFromSlice="extend_from_slice", Insert="insert", Remove="remove",
    SwapRemove="swap_remove", Dedup="dedup", Row="row", RowMut="row_mut", Column="column",
    ColumnMut="column_mut", Rows="rows", RowsMut="rows_mut", Columns="columns",
    ColumnsMut="columns_mut", OuterIter="outer_iter", OuterIterMut="outer_iter_mut",
    AxisIter="axis_iter", AxisIterMut="axis_iter_mut", IndexAxis="index_axis",
    IndexAxisMut="index_axis_mut", LenOf="len_of", IndexedIter="indexed_iter",
    IndexedIterMut="indexed_iter_mut", View="view", ViewMut="view_mut", T="t",
    MapInplace="map_inplace", MapvInplace="mapv_inplace", And="and", Slice="slice",
    SliceMut="slice_mut", Ndim="ndim", AsSliceMut="as_slice_mut",
    AsSliceMemoryOrder="as_slice_memory_order", Retain="retain", Next="next", Scan="scan",
    MapWhile="map_while",
}

impl Method {
    pub fn needs_result_type(self) -> bool {
        use Method::*;
        matches!(self, Into | Sum | Product | Collect | ToVec | Clone)
    }

    /// Whether it is in the groups of floats and integers.
    pub fn is_of_numbers(self) -> bool {
        (self as u32) < Method::ToF32 as u32
    }

    /// Whether it is one of the last group's first, which are a slice's.
    pub fn is_of_slices(self) -> bool {
        (Method::GetUnchecked as u32..=Method::ToVec as u32).contains(&(self as u32))
    }

    /// Whether it is one of the last group, none of which reads its receiver as a number.
    pub fn takes_whole(self) -> bool {
        self as u32 >= Method::GetUnchecked as u32
    }
}

/// A standard function that is no method.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Function {
    Some,
    Ok,
    Err,
    /// `Vec::new` and `Vec::with_capacity`.
    NewVector,
    /// `vec![value; len]`.
    Filled,
    /// `vec![a, b, c]`.
    Listed,
    /// `char::from_u32`.
    FromU32,
    /// `ndarray::Zip::from`.
    Producer,
    /// `ndarray::Zip::indexed`.
    IndexedProducer,
    /// `cmp::min`.
    Min,
    Max,
    /// `mem::swap`.
    Swap,
    /// `mem::replace`.
    Replace,
    /// `mem::take`.
    Take,
    /// `array::from_fn`.
    FromFn,
    /// `iter::zip`.
    Zip,
    /// `iter::once`.
    Once,
    /// `iter::repeat`.
    Repeat,
    /// `From::from`, or `NumCast::from` if it gives an `Option`.
    From,
    /// `f32::from_bits`.
    FromBits,
    /// `u32::from_le_bytes`, and `from_ne_bytes`.
    FromLeBytes,
    FromBeBytes,
    /// A function such as `glam::vec3`, which means [`crate::facts::Fact::Regroup`].
    Regroup,
}

impl Function {
    pub fn needs_result_type(self) -> bool {
        use Function::*;
        matches!(
            self,
            FromFn
                | From
                | FromBits
                | FromLeBytes
                | FromBeBytes
                | NewVector
                | Filled
                | Listed
                | Regroup
        )
    }
}
