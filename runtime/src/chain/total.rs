//! The accumulators of chains that reduce.

use crate::describe::shape::Shape;
use crate::describe::slot::Slot;
use crate::describe::value::Data;
use crate::launch::Launch;
use offload_compiler::types::Type;
use std::iter::{self, Product, Sum};
use std::mem::MaybeUninit;

#[diagnostic::on_unimplemented(
    message = "a device cannot reduce this chain to a `{Self}`",
    label = "not a number or another `offload::Value`",
    note = "if the items are references, put `.copied()` before the consumer",
    note = "to keep the chain on the host, put `#[offload(seq)]` on its statement"
)]
pub trait Reduced: Data {}

#[diagnostic::do_not_recommend]
impl<T: Data> Reduced for T {}

/// Where a `sum` starts, which for floats is `-0.0`.
#[inline]
pub fn no_terms<T: Reduced + Sum>() -> T {
    iter::empty().sum()
}

/// Where a `product` starts.
#[inline]
pub fn no_factors<T: Reduced + Product>() -> T {
    iter::empty().product()
}

/// Puts the plain chain's result in the accumulator, for `OFFLOAD_CHECK`. One that owns memory has
/// its elements elsewhere, and is not compared.
///
/// # Safety
/// Nothing but the launch may use `total` afterwards.
#[inline]
pub unsafe fn witness_total<T>(launch: &mut Launch, total: &mut T, plain: &T) {
    if std::mem::needs_drop::<T>() {
        launch.forgo_check();
    } else if launch.is_checked() {
        // SAFETY: the copy is neither dropped nor used as a `T`.
        unsafe { std::ptr::copy_nonoverlapping(plain, total, 1) };
    }
}

/// The accumulator of a `reduce`, which has no value until there is an item.
#[repr(transparent)]
pub struct Seed<T>(MaybeUninit<T>);

// SAFETY: it has the layout of a `T`, and a launch reads it only after it has written an item there.
unsafe impl<T: Reduced> Shape for Seed<T> {
    fn __shape() -> Type {
        T::__shape()
    }
}

/// In a shadow: confirms that a device can hold the accumulator.
pub fn reducible<T: Reduced>(_: Slot<Seed<T>>) {}

impl<T> Seed<T> {
    /// Before the first item.
    #[inline]
    pub fn empty() -> Seed<T> {
        Seed(MaybeUninit::zeroed())
    }

    /// Keeps the plain chain's result, for `OFFLOAD_CHECK` to see.
    #[inline]
    pub fn keep(&mut self, result: Option<T>) -> Option<T> {
        // SAFETY: the copy is never dropped, and only the launch looks at it.
        result.inspect(|value| unsafe { self.0.as_mut_ptr().copy_from(value, 1) })
    }

    /// # Safety
    /// `first` must be where a launch with this accumulator has stopped.
    #[inline]
    pub unsafe fn result(&self, first: Option<usize>) -> Option<T> {
        // SAFETY: the launch stops at the first item, and writes it here.
        first.map(|_| unsafe { self.0.assume_init_read() })
    }
}
