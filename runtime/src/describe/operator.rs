//! Finds what an operator or a conversion means for the types of its operands.

use super::answer::{Answer, builtin};
use super::method::Integer;
use super::probe::levels;
use super::shape::Shape;
use super::slot::Slot;
use crate::Value;
use num_traits::{NumCast, ToPrimitive};
use offload_compiler::facts::{Described, Fact, Routine};
use offload_compiler::types::Type;
use std::cmp::Ordering;
use std::fmt::Debug;
use std::marker::PhantomData;

/// One type for each trait of `std` that a routine may implement, under that trait's name.
pub mod op {
    /// An operator that no derive makes, in a type that has an `==` or a `<` of its own, or not.
    pub trait Own<const EQUAL: bool, const ORDER: bool> {}
    impl<const ORDER: bool> Own<true, ORDER> for PartialEq {}
    impl<const EQUAL: bool> Own<EQUAL, true> for PartialOrd {}

    macro_rules! operators {
        ($($name:ident)*) => {$(
            pub enum $name {}
            impl<const EQUAL: bool, const ORDER: bool> Own<EQUAL, ORDER> for $name {}
        )*};
    }
    operators! {
        Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr Neg Not From Sum Product
        AddAssign SubAssign MulAssign DivAssign RemAssign
        BitAndAssign BitOrAssign BitXorAssign ShlAssign ShrAssign
    }

    pub enum PartialEq {}
    pub enum PartialOrd {}
    pub enum Index {}
    pub enum IndexMut {}
}

/// Mirrors an operator's trait, so the orphan rule allows it wherever it allows the user's impl.
#[diagnostic::on_unimplemented(
    message = "this operator on `{Self}` is not a routine, so an offloaded loop cannot use it",
    label = "it runs code of your own",
    note = "put `#[offload(routine)]` on the `impl` of the operator"
)]
pub trait Operation<Op, Right> {
    const ROUTINE: Option<fn() -> Described>;
}

/// A type whose operators only the standard library can define.
pub trait Standard {}

#[diagnostic::do_not_recommend]
impl<Op, Left: Standard, Right: Standard> Operation<Op, Right> for Left {
    const ROUTINE: Option<fn() -> Described> = None;
}

macro_rules! standard {
    ($($ty:ty)*) => { $(impl Standard for $ty {})* };
}
standard!(bool i8 i16 i32 i64 isize u8 u16 u32 u64 usize i128 u128 f32 f64 char Ordering);
impl Standard for () {}

impl<T: Standard> Standard for &T {}

/// A type of the user's, on which `Op` has to be a routine. It may compare without one.
pub trait Declared<Op> {}
impl<Op: op::Own<false, false>, T: Declared<Op>> Declared<Op> for &T {}

fn answer<Op, Left: Operation<Op, Right> + ?Sized, Right>() -> Fact {
    Left::ROUTINE.map_or(Fact::Builtin, |describe| Fact::Routine(Routine(describe)))
}

/// The operands of an operator. A unary one has `()` on its right.
pub struct Operands<Op, Left: ?Sized, Right: ?Sized>(PhantomData<Op>, Slot<Left>, Slot<Right>);

pub fn operands<Op, L: ?Sized, R: ?Sized>(left: Slot<L>, right: Slot<R>) -> Operands<Op, L, R> {
    Operands(PhantomData, left, right)
}

levels! {
    Known<Op, L, R> for &&&Operands<Op, L, R> where [L: Operation<Op, R>] {
        fn __operator() -> Found { Found(answer::<Op, L, R>) }
    }
    DeclaredLeft<Op, L, R> for &&Operands<Op, L, R> where [L: Declared<Op>] {
        fn __operator() -> Missing<Op, L, R> { Missing(PhantomData) }
    }
    DeclaredRight<Op, L, R> for &Operands<Op, L, R> where [R: Declared<Op>] {
        fn __operator() -> Missing<Op, L, R> { Missing(PhantomData) }
    }
    Generic<Op, L, R> for Operands<Op, L, R> where [L: ?Sized, R: ?Sized] {
        fn __operator() -> Found { Found(builtin) }
    }
}

/// An operator that is standard, a routine, or left to the launch because its types are generic.
pub struct Found(Answer);

impl Found {
    #[inline]
    pub fn answer(self) -> Answer {
        self.0
    }
}

/// An operator of the user's that is no routine. Asking for its answer is the compile error.
pub struct Missing<Op, L, R>(PhantomData<(Op, L, R)>);

impl<Op, L, R> Missing<Op, L, R> {
    pub fn answer(self) -> Answer
    where
        L: Operation<Op, R>,
    {
        answer::<Op, L, R>
    }
}

/// The operand of a `?`, and the result of the function that it leaves.
pub struct Residual<From, To>(pub Slot<From>, pub Slot<To>);

levels! {
    SameError<A, B, E> for &&&&Residual<Result<A, E>, Result<B, E>> where [] {
        fn __residual() -> Answer { builtin }
    }
    WiderError<A, B, E, F> for &&&Residual<Result<A, E>, Result<B, F>> where [E: Standard, F: Standard + Shape] {
        fn __residual() -> Answer { || Fact::Type(F::__shape()) }
    }
    ConvertedError<A, B, E, F> for &&Residual<Result<A, E>, Result<B, F>> where [F: Operation<op::From, E>] {
        fn __residual() -> Answer { answer::<op::From, F, E> }
    }
    NoError<A, R> for &Residual<Option<A>, R> where [] {
        fn __residual() -> Answer { builtin }
    }
    OtherError<A, R> for Residual<A, R> where [] {
        fn __residual() -> Answer { || Fact::Host }
    }
}

/// A call of something named `from`: the function, its argument and its result.
pub struct Conversion<F, A, R>(pub Slot<F>, pub Slot<A>, pub Slot<R>);

fn is_function<F, G>(_: G) -> bool {
    typeid::of::<F>() == typeid::of::<G>()
}

levels! {
    Casts<F, A, T> for &&Conversion<F, A, Option<T>> where [A: ToPrimitive, T: NumCast + Value] {
        fn __is_standard() -> bool { is_function::<F, _>(<T as NumCast>::from::<A>) }
    }
    Converts<F, A, R> for &Conversion<F, A, R> where [R: From<A>] {
        fn __is_standard() -> bool { is_function::<F, _>(R::from) }
    }
    OwnConversion<F, A, R> for Conversion<F, A, R> where [] {
        fn __is_standard() -> bool { false }
    }
}

/// The answer of `From`, if that is what the call means.
pub fn conversion(is_standard: bool, answer: Answer) -> Answer {
    let other = || Fact::Unusable("this `from` is not `From::from`, and is no routine".to_owned());
    if is_standard { answer } else { other }
}

/// What `try_from` may convert in a loop.
#[diagnostic::on_unimplemented(
    message = "`try_from` in an offloaded loop converts only between integers, or a slice to an array, and not `{Self}` to `{To}`",
    note = "to borrow a slice as an array, copy it: `let array: [T; N] = slice.try_into().unwrap()`"
)]
pub trait Narrows<To> {}

#[diagnostic::do_not_recommend]
impl<A: Integer, T: Integer> Narrows<T> for A {}

macro_rules! slices {
    ($($slice:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: crate::Value, const N: usize> Narrows<[T; N]> for $slice {}
    )*};
}
slices!([T], &[T], &mut [T]);

/// The error of a conversion to a `T`, for the message of an `unwrap`.
pub fn failed_conversion<T: Shape>(_: Slot<Option<T>>) -> Result<(), Box<dyn Debug>> {
    match T::__shape() {
        Type::Array { .. } => {
            <[u8; 1]>::try_from(&[][..]).map(drop).map_err(|it| Box::new(it) as _)
        }
        _ => u8::try_from(-1i8).map(drop).map_err(|it| Box::new(it) as _),
    }
}

/// In a shadow: gives a slot the type of the `Option` that a device makes of a conversion.
pub fn attempt<T, E>(_: Slot<Option<T>>, result: Result<T, E>) -> Result<T, E> {
    result
}

/// The answer of `TryFrom`.
pub fn narrowing<A: Narrows<T> + ?Sized, T>(_: Slot<A>, _: Slot<Option<T>>) -> Answer {
    builtin
}

/// Compiles if the trait that an `impl` names is the standard one, as its mirror assumes.
pub fn same_function<F>(_: F, _: F) {}
