//! Puts the answers of one shadow together into a description.
//!
//! An answer is a function, so that a list of them needs no destructor and compiles quickly.

use super::report::{Reports, Stubs};
use super::shape::Shape;
use super::slot::{Slot, conjured};
use crate::place::{Target, accessor};
use offload_compiler::facts::{Captured, Described, Fact, Reporter};
use offload_compiler::syntax::Unit;
use offload_compiler::types::Type;
use std::sync::Arc;

pub type Answer = fn() -> Fact;

/// A closure of the macro's that describes a unit.
pub trait Describe: Fn() -> Described + Copy {}
impl<F: Fn() -> Described + Copy> Describe for F {}

/// One function for each instantiation of the unit whose shadow gave the slot its type.
#[inline]
pub fn describer<F: Describe>(_: Slot<F>) -> fn() -> Described {
    || conjured::<F>()()
}

/// The closure itself, which a routine calls directly. See [`super::call`].
pub fn own_describer<F: Describe>(_: Slot<F>) -> F {
    conjured()
}

/// Gives a slot the type of a value, which is usually a closure.
pub fn note<T>(_: Slot<T>, _: T) {}

/// How to describe one capture.
#[derive(Clone, Copy)]
pub enum Capturing {
    Place(fn() -> Type),
    Closure(fn() -> Described),
}

/// What an expansion knows of its unit without asking rustc.
pub struct Written {
    pub unit: &'static [u8],
    pub file: &'static str,
    pub overflow_checks: bool,
}

pub fn describe(
    written: Written,
    answers: &[Answer],
    captures: &[Capturing],
    stubs: Stubs,
) -> Described {
    let captured = |capture: &Capturing| match capture {
        Capturing::Place(shape) => Captured::Place(shape()),
        Capturing::Closure(describe) => Captured::Closure(Arc::new(describe())),
    };
    Described {
        unit: Unit::decode(written.unit).expect("the macros and the runtime are of one version"),
        file: written.file,
        facts: answers.iter().map(|answer| answer()).collect(),
        captures: captures.iter().map(captured).collect(),
        overflow_checks: written.overflow_checks,
        is_foreign: false,
        reporter: Reporter(Arc::new(Reports::from(stubs))),
    }
}

/// The slot's type, which a device must be able to hold.
pub fn ty<T: Shape + ?Sized>(_: Slot<T>) -> Answer {
    || Fact::Type(T::__shape())
}

pub fn named<T: ?Sized>() -> Fact {
    Fact::Named(std::any::type_name::<T>())
}

/// A type that a loop builds. With a `Deref` of the user's, it must be a `Value`, as if it dropped.
pub fn built(ty: Type, has_own_fields: bool) -> Type {
    match ty {
        Type::Opaque { id, name, .. } if !has_own_fields => Type::Opaque { id, name, drops: true },
        ty => ty,
    }
}

/// The answer where the types themselves confirm the standard meaning.
pub fn builtin() -> Fact {
    Fact::Builtin
}

/// The answer where only the plain loop can go on.
pub fn on_host() -> Fact {
    Fact::Host
}

/// The same for an error, unless a device can hold its type.
pub fn unless_held(error: Type) -> Fact {
    if let Type::Opaque { .. } = error { Fact::Host } else { Fact::Builtin }
}

/// The answer for a macro of `log`, by the number of its level.
pub fn logs<const LEVEL: usize>() -> Fact {
    Fact::Switch(|| LEVEL <= log::STATIC_MAX_LEVEL.min(log::max_level()) as usize)
}

/// Demands a type that a device can hold, of a capture that is used as a value.
pub fn usable<T: Shape + ?Sized>(_: &T) {}

/// The base of a field access, and how to describe it and the field.
pub fn field<B, P>(_: Slot<B>, base: fn() -> Type, field: fn() -> Type, _project: P) -> Fact
where
    P: Fn(&B) -> *const u8 + Copy,
{
    let project = accessor(|address| {
        // SAFETY: an accessor is only called with the address of the type that it was made for.
        let field = conjured::<P>()(unsafe { &*address.cast::<B>() });
        // The reference only gives the offset, unless the field lies behind a `Deref`.
        let inside = field.addr().wrapping_sub(address.addr()) < size_of::<B>();
        Target::at(if inside { address.with_addr(field.addr()) } else { field })
    });
    Fact::Field { base: base(), field: field(), project }
}

/// The answer that a closure works out.
pub fn lazily<F: Fn() -> Fact + Copy>(_: F) -> Answer {
    || conjured::<F>()()
}
