//! Finds what a call means.
//!
//! Each routine has a *companion* that rustc finds by the same rules as the routine itself: a type
//! of the same name for a free function, and a sibling for a method, whose name says what is
//! wrong where rustc misses it. The shadow calls it, and the type of its result is the answer.
//!
//! rustc gives up where one generic function leads to itself 128 times. So no function here leads
//! from a caller's description to its callee's: each expansion has its own few that do.

use super::answer::Describe;

use super::slot::{conjured, never};
use offload_compiler::facts::{Described, Fact, Routine};
use offload_compiler::types::Type;
use std::any::type_name;
use std::marker::PhantomData;

/// The result of a companion.
pub trait Callee: Sized {
    /// `routine` calls [`Self::describer`]'s result.
    fn fact(routine: Routine) -> Fact;

    fn describer() -> impl Describe {
        || -> Described { never() }
    }

    /// Whether this describes the function that a path leads to. Unless it is the user's own, that
    /// function or its trait must be of a crate that the library describes.
    fn is_named(called: &str) -> bool {
        const CRATES: &str =
            "core alloc std num_traits num_complex glam half ndarray itertools offload";
        let owner = called.rsplit(" as ").next().and_then(|path| path.split("::").next());
        CRATES.split(' ').any(|name| Some(name) == owner)
    }

    /// A routine needs no confirmation. See [`NoRoutine::confirm`].
    fn confirm(self) -> Self {
        self
    }

    /// The second function settles the generic parameters of the first, which nothing else uses.
    fn or_standard<G>(self, _: G, _: G) -> Self {
        self
    }
}

/// The standard function or method of that name.
pub struct Builtin;

impl Callee for Builtin {
    fn fact(_: Routine) -> Fact {
        Fact::Builtin
    }
}

/// What only the plain loop can do.
pub struct OnHost;

impl Callee for OnHost {
    fn fact(_: Routine) -> Fact {
        Fact::Host
    }
}

/// A method or an associated function.
pub struct Sibling<F>(pub F);

impl<F: Describe> Callee for Sibling<F> {
    fn is_named(_: &str) -> bool {
        true
    }

    fn fact(routine: Routine) -> Fact {
        Fact::Routine(routine)
    }

    fn describer() -> impl Describe {
        conjured::<F>()
    }
}

/// A free function, whose companion is the type `C`.
pub struct Free<C, F>(pub PhantomData<C>, pub F);

impl<C, F: Describe> Callee for Free<C, F> {
    fn fact(routine: Routine) -> Fact {
        Fact::Routine(routine)
    }

    fn describer() -> impl Describe {
        conjured::<F>()
    }

    /// A plain function can hide a routine of the same name and leave its companion in sight.
    fn is_named(called: &str) -> bool {
        let rest = called.strip_prefix(type_name::<C>());
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('<'))
    }
}

/// A tuple struct or a tuple variant, whose type the closure describes.
pub struct Constructor<F>(F);

impl<F: Fn() -> Type + Copy> Callee for Constructor<F> {
    fn is_named(_: &str) -> bool {
        true
    }

    fn fact(_: Routine) -> Fact {
        Fact::Constructor(conjured::<F>()())
    }
}

/// What a call of a name in capitals means, by the type of that name. A routine's companion has its
/// own method for it.
pub trait Builds: Sized {
    fn __offload_call<F: Fn() -> Type + Copy>(
        self,
        _function: impl Sized,
        _result: Self,
        shape: F,
    ) -> Constructor<F> {
        Constructor(shape)
    }
}

impl<T> Builds for T {}

/// The standard method of that name, if the result `R` shows that it is that of `itertools`.
pub struct Itertools<R>(pub PhantomData<R>);

impl<R> Callee for Itertools<R> {
    fn fact(_: Routine) -> Fact {
        match type_name::<R>().starts_with("itertools::") {
            true => Fact::Builtin,
            false => Fact::Unusable(
                "this method is not that of `itertools`, and is no routine".to_owned(),
            ),
        }
    }
}

/// What a call means. `F` is the function that its path leads to, or `()` for a method call.
pub fn callee<C: Callee, F>(describe: fn() -> Described) -> Fact {
    let called = type_name::<F>();
    if typeid::of::<F>() == typeid::of::<()>() || C::is_named(called) {
        C::fact(Routine(describe))
    } else {
        Fact::Unusable(format!("`{called}` is not a routine: put `#[offload(routine)]` on it"))
    }
}

/// What a call of the function `F` finds when it has no companion. It may still be the standard
/// function `G`.
pub struct NoRoutine<F, G = ()>(F, G);

impl<F, G> NoRoutine<F, G> {
    pub fn or_standard<H>(self, standard: H, _: impl Sized) -> NoRoutine<F, H> {
        NoRoutine(self.0, standard)
    }

    /// Compiles only for the standard function, since each function has a type of its own.
    pub fn confirm(self) -> Builtin
    where
        F: IsStandard<G>,
    {
        Builtin
    }
}

#[diagnostic::on_unimplemented(
    message = "an offloaded loop can only call routines, and `{Self}` is not one",
    label = "not a routine",
    note = "put `#[offload(routine)]` on a function of your own",
    note = "call another crate's function before the loop, or write a routine that does the same"
)]
pub trait IsStandard<G> {
    /// Where the bound fails this has no type, and rustc says nothing more of the call.
    type Companion;
}

#[diagnostic::do_not_recommend]
impl<F> IsStandard<F> for F {
    type Companion = ();
}

/// Imported by a glob, so that a routine's own companion, imported by name, wins.
pub mod no_routine {
    use super::{IsStandard, NoRoutine};
    use crate::describe::slot::never;

    #[allow(non_camel_case_types)]
    pub struct __callee {}

    impl __callee {
        pub fn __offload_call<F>(self, function: F, _: impl Sized, _: impl Sized) -> NoRoutine<F> {
            NoRoutine(function, ())
        }
    }

    pub trait Missing {
        fn __offload_companion<F: IsStandard<()>>(_: F) -> F::Companion {
            never()
        }

        fn __offload_routine<F>(_: (), function: F) -> NoRoutine<F> {
            NoRoutine(function, ())
        }
    }

    impl<T> Missing for T {}
}
