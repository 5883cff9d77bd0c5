//! Methods that stand just before the real ones in rustc's search. See [`super::search`].
//!
//! A decoy applies only where its method does. Else rustc would advise importing it, wherever a call
//! of that name fails.

use std::ops::Deref;

/// What a decoy returns.
pub struct Unshadowed;

#[diagnostic::on_unimplemented(
    message = "this method is not a routine, and it hides one of the same name",
    label = "not a routine",
    note = "put `#[offload(routine)]` on its `impl` and on its trait, or call the hidden method as `Type::name(..)`"
)]
pub trait IsUnshadowed {}

#[diagnostic::do_not_recommend]
impl IsUnshadowed for Unshadowed {}

pub fn unshadowed(_: impl IsUnshadowed) {}

/// What the search can get past. `K` only keeps the `impl`s apart.
pub trait Passed<const K: u8> {
    type Next: ?Sized;
}

impl<P: Deref + ?Sized> Passed<0> for P {
    type Next = P::Target;
}

impl<T, const N: usize> Passed<1> for [T; N] {
    type Next = [T];
}

/// Defines the module `$name`, with decoys for methods of the types that have the trait `$class`.
/// Those of pointers to such a type take `$pointer`. Those of the type itself take `self` or `&self`,
/// unless that is `none`.
///
/// A method of the user's at the very stop of a decoy is ambiguous, and rustc shows the trait's name.
macro_rules! decoys {
    ($name:ident: $class:path, $pointer:ty, $own:ident, $methods:tt) => {
        #[allow(non_snake_case, non_camel_case_types, clippy::wrong_self_convention)]
        pub mod $name {
            pub mod near {
                $crate::describe::decoy::decoys!(@trait [const K: u8] [] $pointer, $methods);
                impl<const K: u8, P> mark_the_other_as_offload_routine<K> for P
                where
                    P: $crate::describe::decoy::Passed<K, Next: $class> + ?Sized,
                {
                }
            }
            pub mod far {
                use $crate::describe::decoy::Passed;
                $crate::describe::decoy::decoys!(@trait [const K: u8, const L: u8] [] $pointer, $methods);
                impl<const K: u8, const L: u8, P> mark_the_other_as_offload_routine<K, L> for P
                where
                    P: Passed<K, Next: Passed<L, Next: $class>> + ?Sized,
                {
                }
            }
            pub mod own {
                $crate::describe::decoy::decoys!(@$own $class, $methods);
            }
        }
    };
    (@none $class:path, $methods:tt) => { pub trait mark_the_other_as_offload_routine {} };
    (@value $class:path, $methods:tt) => {
        $crate::describe::decoy::decoys!(@trait [] [Sized] Self, $methods);
        impl<T: $class> mark_the_other_as_offload_routine for T {}
    };
    (@shared $class:path, $methods:tt) => {
        $crate::describe::decoy::decoys!(@trait [] [] &Self, $methods);
        impl<T: $class + ?Sized> mark_the_other_as_offload_routine for T {}
    };
    (@trait [$($generics:tt)*] [$($bound:tt)*] $receiver:ty, [$($method:ident($($argument:tt)*))*]) => {
        pub trait mark_the_other_as_offload_routine<$($generics)*>: $($bound)* {$(
            fn $method(self: $receiver, $($argument: impl Sized),*) -> $crate::describe::decoy::Unshadowed {
                $crate::describe::decoy::Unshadowed
            }
        )*}
    };
}
pub(crate) use decoys;

/// The modules that a shadow imports from, with traits, the modules of [`decoys`], and all that
/// further modules export in this way.
macro_rules! exports {
    ([$($companions:ident)*] [$($decoys:ident)*] [$($(#[$condition:meta])* $($further:ident)::+),*]) => {
        pub mod companions {
            $(pub use super::$companions as _;)*
            $($(#[$condition])* pub use super::$($further)::+::companions::*;)*
        }
        pub mod near_decoys {
            $(pub use super::$decoys::near::mark_the_other_as_offload_routine as _;)*
            $(pub use super::$decoys::own::mark_the_other_as_offload_routine as _;)*
            $($(#[$condition])* pub use super::$($further)::+::near_decoys::*;)*
        }
        pub mod far_decoys {
            $(pub use super::$decoys::far::mark_the_other_as_offload_routine as _;)*
            $($(#[$condition])* pub use super::$($further)::+::far_decoys::*;)*
        }
    };
}
pub(crate) use exports;
