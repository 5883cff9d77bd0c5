//! The types that only hold or lead to one other, whatever that is.
//!
//! Around a type with a [`super::shape::Shape`] they have one too. Around any other, a probe peels
//! off as many as it can, and what is left is opaque.

use super::choice;
use super::pointer::Pointer;
use super::shape::opaque;
use crate::place::{Target, accessor};
use offload_compiler::types::Type;
use std::marker::PhantomData;
use std::sync::Arc;

pub trait Layer {
    type Inner: ?Sized;

    /// `inner` must describe [`Layer::Inner`].
    fn around(inner: Type) -> Type;
}

impl<P: Pointer> Layer for P {
    type Inner = P::Pointee;

    fn around(inner: Type) -> Type {
        let follow = accessor(|address| {
            // SAFETY: an accessor is only called with the address of the type that it was made for.
            let (pointee, owner) =
                unsafe { (P::pointee(address.cast()), P::owner(address.cast())) };
            Target { storage: owner.0, ..Target::of(pointee) }
        });
        Type::Pointer { target: Arc::new(inner), follow, owns: std::mem::needs_drop::<P>() }
    }
}

impl<T> Layer for [T] {
    type Inner = T;

    fn around(inner: Type) -> Type {
        match inner.plain_size() {
            Some(_) => Type::Slice(Arc::new(inner)),
            None => Type::List { element: Arc::new(inner), stride: size_of::<T>() },
        }
    }
}

impl<T, const N: usize> Layer for [T; N] {
    type Inner = T;

    fn around(inner: Type) -> Type {
        Type::Array { element: Arc::new(inner), len: N, stride: size_of::<T>() }
    }
}

impl<T> Layer for Option<T> {
    type Inner = T;

    fn around(inner: Type) -> Type {
        choice::option::<T>(inner)
    }
}

/// One layer more than `N`, where `()` is none.
pub struct More<N>(PhantomData<N>);

/// A type of at least `N` layers.
pub trait Layers<N> {
    fn peeled() -> Type;
}

impl<T: ?Sized> Layers<()> for T {
    fn peeled() -> Type {
        opaque::<T>()
    }
}

impl<N, T: Layer<Inner: Layers<N>> + ?Sized> Layers<More<N>> for T {
    fn peeled() -> Type {
        T::around(<T::Inner as Layers<N>>::peeled())
    }
}
