//! Closures that are marked as routines, which a loop in any function finds by their type.

use super::answer::{Describe, describer};
use super::layer::{Layers, More};
use super::slot::Slot;
use crate::fork;
use offload_compiler::facts::Described;
use offload_compiler::types::Type;
use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::{PoisonError, RwLock};

#[derive(Clone, Copy)]
enum Marked {
    Closure(fn() -> Described),
    /// A pointer to one is an `impl Fn` too, and generic code cannot see that it is a pointer.
    Pointer(fn() -> Type),
}

static MARKED: RwLock<BTreeMap<TypeId, Marked>> = RwLock::new(BTreeMap::new());

fn find(id: TypeId) -> Option<Marked> {
    let _under_way = fork::Unforkable::begin();
    MARKED.read().unwrap_or_else(PoisonError::into_inner).get(&id).copied()
}

/// Comes before a closure of the type `F` is made.
///
/// # Safety
/// `D` must describe `F` as a closure whose one capture is an `E`, and `F` must hold that by value.
pub unsafe fn mark<F, E, D: Describe>(_: Slot<F>, _: &E, described: Slot<D>) {
    fn behind<P: Layers<N>, N>() -> (TypeId, Marked) {
        (typeid::of::<P>(), Marked::Pointer(P::peeled))
    }
    // If it holds nothing else, the capture lies at its own address.
    if size_of::<F>() == size_of::<E>() {
        add(&[
            (typeid::of::<F>(), Marked::Closure(describer(described))),
            behind::<&F, More<()>>(),
            behind::<&mut F, More<()>>(),
            behind::<Box<F>, More<()>>(),
            behind::<&&F, More<More<()>>>(),
        ]);
    }
}

fn add(types: &[(TypeId, Marked)]) {
    if !fork::is_interrupted() && find(types[0].0).is_none() {
        let _under_way = fork::Unforkable::begin();
        MARKED.write().unwrap_or_else(PoisonError::into_inner).extend(types.iter().copied());
    }
}

pub(crate) fn marked(id: TypeId) -> Option<Described> {
    let Marked::Closure(describe) = find(id)? else { return None };
    Some(describe())
}

/// The shape of a pointer to a marked closure.
pub(super) fn pointer(id: TypeId) -> Option<Type> {
    let Marked::Pointer(shape) = find(id)? else { return None };
    Some(shape())
}
