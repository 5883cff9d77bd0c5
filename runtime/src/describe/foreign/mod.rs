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

pub mod companions {
    pub use super::complex::companions::*;
    #[cfg(feature = "glam")]
    pub use super::glam::companions::*;
    #[cfg(feature = "half")]
    pub use super::half::companions::*;
    #[cfg(feature = "ndarray")]
    pub use super::ndarray::companions::*;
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
/// | `to` | `self` | the same, with the result's type as its second generic argument |
/// | `new` | none | the routine |
/// | `cast`, `make` | `self`, none | the same scalars, as the result's type |
/// | `known` | `&self` | the routine that the shape lists |
/// | `constant` | none | what the host gets from it |
///
/// `macros/src/lower/by_value.rs` lists those that take `self`.
macro_rules! methods {
    ($($name:ident<T: $bound:path> for $on:tt { $($kind:ident $list:tt)* })*) => {
        $(
            pub trait $name<T: $bound>: $crate::describe::shape::Shape + Sized {
                $($crate::describe::foreign::methods!(@list $kind $list);)*
            }
            $crate::describe::foreign::methods!(@on $name $bound, $on);
        )*
        pub mod companions {
            $(pub use super::$name as _;)*
        }
    };
    (@on $name:ident $bound:path, [$($on:ident)*]) => { $(impl $name<$on> for $on {})* };
    (@on $name:ident $bound:path, ($on:ty)) => { impl<T: $bound> $name<T> for $on {} };
    (@list $kind:ident [$($method:ident $arguments:tt $(= $routine:ident $([$($more:tt)*])?)?)*]) => { pastey::paste! {$(
        $crate::describe::foreign::methods!(@method $kind [<__ $method _needs_offload_routine>] $arguments [$($routine $($($more)*)?)?] $method);
    )*}};
    (@method $kind:ident $name:ident $arguments:tt [] $method:ident) => {
        $crate::describe::foreign::methods!(@$kind $name $arguments $method);
    };
    (@method $kind:ident $name:ident $arguments:tt [$($routine:tt)+] $method:ident) => {
        $crate::describe::foreign::methods!(@$kind $name $arguments $($routine)+);
    };
    (@by $name:ident ($($argument:tt)*) $routine:ident $($more:tt)*) => {
        fn $name(self, $($argument: impl Sized,)* _: impl Sized) -> $crate::describe::derefed::Derefed<impl $crate::describe::call::Callee> {
            $crate::describe::derefed::Derefed($crate::describe::foreign::callee!($routine<T $(, $more)*>))
        }
    };
    (@at $name:ident ($($argument:tt)*) $routine:ident $($more:tt)*) => {
        fn $name(&self, $($argument: impl Sized,)* _: impl Sized) -> impl $crate::describe::call::Callee {
            $crate::describe::foreign::callee!($routine<T $(, $more)*>)
        }
    };
    (@to $name:ident ($($argument:tt)*) $routine:ident $($more:tt)*) => {
        fn $name<R: $crate::Value>(self, $($argument: impl Sized,)* _: R) -> $crate::describe::derefed::Derefed<impl $crate::describe::call::Callee> {
            $crate::describe::derefed::Derefed($crate::describe::foreign::callee!($routine<T, R $(, $more)*>))
        }
    };
    (@new $name:ident ($($argument:tt)*) $routine:ident $($more:tt)*) => {
        fn $name($($argument: impl Sized,)* _: Self) -> impl $crate::describe::call::Callee {
            $crate::describe::foreign::callee!($routine<T $(, $more)*>)
        }
    };
    (@cast $name:ident ($($argument:tt)*) $routine:ident) => {
        fn $name<R>(self, $($argument: impl Sized,)* _: R) -> $crate::describe::derefed::Derefed<$crate::describe::foreign::Regrouped<R>> {
            $crate::describe::slot::never()
        }
    };
    (@make $name:ident ($($argument:tt)*) $routine:ident) => {
        fn $name($($argument: impl Sized,)* _: Self) -> $crate::describe::foreign::Regrouped<Self> {
            $crate::describe::slot::never()
        }
    };
    (@known $name:ident ($($argument:tt)*) $routine:ident) => {
        fn $name(&self, $($argument: impl Sized,)* _: impl Sized) -> $crate::describe::call::Builtin {
            $crate::describe::call::Builtin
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
    let derives = Derives { clone: true, equal, order: false };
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
