//! Other crates' types. The compiler knows none of them.
//!
//! Each has a shape, whose operators act lane by lane unless it lists a routine for them. Each of
//! its methods has a companion that leads to a routine here, which rounds as the method does. Only
//! devices run these routines: the plain loop calls the crate itself.

pub(crate) mod complex;
#[cfg(feature = "glam")]
mod glam;
#[cfg(feature = "half")]
mod half;
#[cfg(feature = "ndarray")]
mod ndarray;

use crate::describe::answer::Describe;
use crate::describe::call::Callee;
use crate::describe::shape::{Shape, layout};
use crate::describe::slot::never;
use offload_compiler::facts::{Described, Fact, Routine};
use offload_compiler::syntax::Operator;
use offload_compiler::types::{Derives, Field, Operand, Overload, Struct, StructKind, Type};
use std::marker::PhantomData;
use std::sync::Arc;

super::decoy::exports! {
    [] []
    [complex, #[cfg(feature = "glam")] glam, #[cfg(feature = "half")] half, #[cfg(feature = "ndarray")] ndarray]
}

/// The free functions that only put their arguments together. Without their crate, each is a
/// function that no call can mean.
pub mod functions {
    macro_rules! functions {
        ($($name:ident)*) => {$(
            #[cfg(feature = "glam")]
            pub use glam::$name;
            #[cfg(not(feature = "glam"))]
            pub fn $name() {}
        )*};
    }
    functions!(vec2 vec3 vec3a vec4 dvec2 dvec3 dvec4 ivec2 ivec3 ivec4 uvec2 uvec3 uvec4);
}

/// The routine `C`, in the place of another crate's function.
pub struct Foreign<C>(C);

impl<C: Callee> Callee for Foreign<C> {
    fn fact(routine: Routine) -> Fact {
        Fact::Routine(routine)
    }

    fn describer() -> impl Describe {
        || Described { is_foreign: true, ..C::describer()() }
    }
}

/// See [`Fact::Regroup`].
pub struct Regrouped<T>(PhantomData<T>);

impl<T: Shape> Callee for Regrouped<T> {
    fn fact(_: Routine) -> Fact {
        Fact::Regroup(T::__shape())
    }
}

/// What the companion of a routine gives. Only its type counts, so it must not be evaluated.
macro_rules! callee {
    ($routine:ident $(<$($generic:tt),*>)?) => {
        $crate::describe::foreign::Foreign(
            $routine::__offload_companion(()).__offload_routine$(::<$($generic),*>)?($routine$(::<$($generic),*>)?),
        )
    };
}
use callee;

/// A type for the result of a companion that cannot be an `impl Callee`.
#[cfg(any(feature = "glam", feature = "ndarray"))]
macro_rules! named_callee {
    ([$($generics:tt)*] $ty:ty => $($routine:tt)*) => {
        impl<$($generics)*> $crate::describe::call::Callee for $ty {
            fn fact(routine: offload_compiler::facts::Routine) -> offload_compiler::facts::Fact {
                offload_compiler::facts::Fact::Routine(routine)
            }

            fn describer() -> impl $crate::describe::answer::Describe {
                || $crate::describe::foreign::routine(|| $crate::describe::foreign::callee!($($routine)*)).0()
            }
        }
    };
}
#[cfg(any(feature = "glam", feature = "ndarray"))]
use named_callee;

fn routine<C: Callee>(_: impl FnOnce() -> C) -> Routine {
    Routine(|| C::describer()())
}

fn overload<C: Callee>(operator: Operator, right: Operand, callee: impl FnOnce() -> C) -> Overload {
    Overload { operator, right, routine: routine(callee) }
}

/// A list of `operator, operand => routine<generics>;`.
macro_rules! overloads {
    ($($operator:expr, $right:expr => $routine:ident $(<$($generic:tt),*>)?;)*) => {
        vec![$($crate::describe::foreign::overload($operator, $right, || $crate::describe::foreign::callee!($routine $(<$($generic),*>)?))),*]
    };
}
use overloads;

/// Traits of companions, and a module that exports them. `T` is the first generic argument of each
/// routine, which has the method's name unless another follows `=`.
///
/// | kind | receiver | meaning |
/// |---|---|---|
/// | `by`, `at` | `self`, `&self` | the routine |
/// | `to`, `at_to` | `self`, `&self` | the same, with the result's type as its second generic argument |
/// | `new` | none | the routine |
/// | `cast`, `at_cast`, `make` | `self`, `&self`, none | the same scalars, as the result's type |
/// | `known` | `self` | the routine that the shape lists |
/// | `constant` | none | what the host gets from it |
///
/// The receiver must be the very one that the crate's method takes. `at` may name a [`Rivalry`].
///
/// [`Rivalry`]: crate::describe::rival::Rivalry
macro_rules! methods {
    ($($name:ident<T: $bound:path> for $on:tt { $($kind:ident $(<$rivalry:ident $(($of:ident))?>)? [$($list:tt)*])* })*) => {
        $(
            pub trait $name<T: $bound>: $crate::describe::shape::Shape + Sized {
                $($crate::describe::foreign::methods!(@list [$kind $([$rivalry $(<$of>)?])?] [$($list)*]);)*
            }
            $crate::describe::foreign::methods!(@on $name $bound, $on);
        )*
        pastey::paste! {
            $(
                pub trait [<$name Types>] {}
                $crate::describe::foreign::methods!(@types [<$name Types>] $bound, $on);
                $($crate::describe::foreign::methods!(@decoys $kind [<$name _ $kind $(_ $rivalry $($of)?)?>] [<$name Types>] [$($list)*]);)*
            )*
            $crate::describe::decoy::exports!([$($name)*] [$($([<$name _ $kind $(_ $rivalry $($of)?)?>])*)*] []);
        }
    };
    (@on $name:ident $bound:path, [$($on:ident)*]) => { $(impl $name<$on> for $on {})* };
    (@on $name:ident $bound:path, ($on:ty)) => { impl<T: $bound> $name<T> for $on {} };
    (@types $name:ident $bound:path, [$($on:ident)*]) => { $(impl $name for $on {})* };
    (@types $name:ident $bound:path, ($on:ty)) => { impl<T: $bound> $name for $on {} };
    (@decoys new $($rest:tt)*) => { $crate::describe::foreign::methods!(@no_decoys $($rest)*); };
    (@decoys make $($rest:tt)*) => { $crate::describe::foreign::methods!(@no_decoys $($rest)*); };
    (@decoys constant $($rest:tt)*) => { $crate::describe::foreign::methods!(@no_decoys $($rest)*); };
    (@decoys known $($rest:tt)*) => { $crate::describe::foreign::methods!(@with &Self, $($rest)*); };
    (@decoys $kind:ident $($rest:tt)*) => { $crate::describe::foreign::methods!(@with &mut Self, $($rest)*); };
    (@no_decoys $name:ident $types:ident $list:tt) => { $crate::describe::foreign::methods!(@with &Self, $name $types []); };
    (@with $pointer:ty, $name:ident $types:ident [$($method:ident $arguments:tt $(= $routine:ident $([$($more:tt)*])?)?)*]) => {
        $crate::describe::decoy::decoys!($name: super::super::$types, $pointer, value, [$($method $arguments)*]);
    };
    (@list $kind:tt [$($method:ident $arguments:tt $(= $routine:ident $([$($more:tt)*])?)?)*]) => { pastey::paste! {$(
        $crate::describe::foreign::methods!(@method $kind [<__ $method _needs_offload_routine>] $arguments [$($routine $($($more)*)?)?] $method);
    )*}};
    (@method [$($kind:tt)*] $name:ident $arguments:tt [] $method:ident) => {
        $crate::describe::foreign::methods!(@$($kind)* $name $arguments $method);
    };
    (@method [$($kind:tt)*] $name:ident $arguments:tt [$($routine:tt)+] $method:ident) => {
        $crate::describe::foreign::methods!(@$($kind)* $name $arguments $($routine)+);
    };
    (@by $($rest:tt)*) => { $crate::describe::foreign::methods!(@routine Self, [] $($rest)*); };
    (@at [$rivalry:ty] $($rest:tt)*) => { $crate::describe::foreign::methods!(@routine &Self, [$rivalry] $($rest)*); };
    (@at $($rest:tt)*) => { $crate::describe::foreign::methods!(@routine &Self, [] $($rest)*); };
    (@to $($rest:tt)*) => { $crate::describe::foreign::methods!(@yielding Self, $($rest)*); };
    (@at_to $($rest:tt)*) => { $crate::describe::foreign::methods!(@yielding &Self, $($rest)*); };
    (@cast $($rest:tt)*) => { $crate::describe::foreign::methods!(@regrouping Self, $($rest)*); };
    (@at_cast $($rest:tt)*) => { $crate::describe::foreign::methods!(@regrouping &Self, $($rest)*); };
    (@routine $receiver:ty, [$($rivalry:ty)?] $name:ident ($($argument:tt)*) $routine:ident $($more:tt)*) => {
        fn $name(self: $receiver, $($argument: impl Sized,)* _: impl Sized)
            -> $crate::describe::search::Taking<$receiver, impl $crate::describe::call::Callee $(, $rivalry)?>
        {
            $crate::describe::search::taking($crate::describe::foreign::callee!($routine<T $(, $more)*>))
        }
    };
    (@yielding $receiver:ty, $name:ident ($($argument:tt)*) $routine:ident $($more:tt)*) => {
        fn $name<R: $crate::Value>(self: $receiver, $($argument: impl Sized,)* _: R)
            -> $crate::describe::search::Taking<$receiver, impl $crate::describe::call::Callee>
        {
            $crate::describe::search::taking($crate::describe::foreign::callee!($routine<T, R $(, $more)*>))
        }
    };
    (@regrouping $receiver:ty, $name:ident ($($argument:tt)*) $routine:ident) => {
        fn $name<R>(self: $receiver, $($argument: impl Sized,)* _: R)
            -> $crate::describe::search::Taking<$receiver, $crate::describe::foreign::Regrouped<R>>
        {
            $crate::describe::slot::never()
        }
    };
    (@new $name:ident ($($argument:tt)*) $routine:ident $($more:tt)*) => {
        fn $name($($argument: impl Sized,)* _: Self) -> impl $crate::describe::call::Callee {
            $crate::describe::foreign::callee!($routine<T $(, $more)*>)
        }
    };
    (@make $name:ident ($($argument:tt)*) $routine:ident) => {
        fn $name($($argument: impl Sized,)* _: Self) -> $crate::describe::foreign::Regrouped<Self> {
            $crate::describe::slot::never()
        }
    };
    // The companion and the decoys keep clear of those of `num_traits::Float`, which the type may have.
    (@known $name:ident ($($argument:tt)*) $routine:ident) => {
        fn $name(&self, $($argument: impl Sized,)* _: impl Sized)
            -> $crate::describe::search::Taking<Self, $crate::describe::call::Builtin>
        {
            $crate::describe::slot::never()
        }
    };
    (@constant $name:ident () $routine:ident) => {
        fn $name(_: Self) {}
    };
}
use methods;

/// A function that routines may call, and whose meaning is the result of its companion.
#[cfg(any(feature = "glam", feature = "half", feature = "ndarray"))]
macro_rules! intrinsic {
    ($(#[$doc:meta])* $visibility:vis fn $name:ident $(<$($generic:ident),*>)? ($($parameter:ty),*) -> $result:ty => $callee:ty) => {
        $(#[$doc])*
        $visibility fn $name$(<$($generic),*>)?($(_: $parameter),*) -> $result {
            $crate::describe::slot::never()
        }

        #[allow(non_camel_case_types)]
        $visibility enum $name {}

        impl $name {
            pub fn __offload_routine$(<$($generic),*>)?(_: (), _: fn($($parameter),*) -> $result) -> $callee {
                $crate::describe::slot::never()
            }
        }
    };
}
#[cfg(any(feature = "glam", feature = "ndarray"))]
use intrinsic;

#[cfg(any(feature = "glam", feature = "half", feature = "ndarray"))]
intrinsic! {
    /// The first scalars of `A`, cast to those of `B`.
    fn regroup<A, B>(A) -> B => Regrouped<B>
}

#[cfg(any(feature = "glam", feature = "ndarray"))]
intrinsic! {
    /// Leaves the loop to the host, where the crate panics, or does what a device does not.
    fn give_up() -> () => crate::describe::call::OnHost
}

/// How the values of a type compare, and whether its operators act on each field.
#[derive(Clone, Copy, PartialEq)]
enum Nature {
    Lanes,
    #[cfg(feature = "glam")]
    Record,
    /// Even `==` is a routine.
    #[cfg(feature = "half")]
    Encoded,
}

fn shape<T>(nature: Nature, fields: Vec<Field>, operators: Vec<Overload>) -> Type {
    let equal = !operators.iter().any(|it| it.operator == Operator::Equal);
    let derives = Derives { equal, order: false, total: false, ..Derives::ALL };
    let kind = StructKind::Foreign { lanes: nature == Nature::Lanes };
    Type::Struct(Arc::new(Struct { derives, operators, ..layout::<T>(kind, fields) }))
}

/// The operand that is a number of this type.
fn number<T: Shape>(side: fn(offload_compiler::scalar::Scalar) -> Operand) -> Operand {
    match T::__shape() {
        Type::Scalar(scalar) => side(scalar),
        _ => never(),
    }
}
