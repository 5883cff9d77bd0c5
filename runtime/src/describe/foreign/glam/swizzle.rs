//! Every way to pick two, three or four lanes of a vector.

use super::vector::Vector;
use crate::describe::foreign::{named_callee, regroup};
use crate::describe::rival::Imported;
use crate::describe::search::Taking;
use crate::describe::slot::never;
use crate::{Value, offload};
use glam::{
    DVec2, DVec3, DVec4, IVec2, IVec3, IVec4, UVec2, UVec3, UVec4, Vec2, Vec3, Vec3A, Vec4,
};
use std::marker::PhantomData;

/// The routine below. With hundreds of companions, a type that can be named compiles much faster.
pub struct Swizzle<T, R, const PICKS: usize>(PhantomData<(T, R)>);

named_callee!([T: Vector, R: Value, const PICKS: usize] Swizzle<T, R, PICKS> => swizzle<T, R, PICKS>);

/// The digits of `PICKS` in base four are the lanes, lowest first.
#[offload(routine)]
fn swizzle<T: Vector, R: Value, const PICKS: usize>(v: T) -> R {
    regroup((v[PICKS % 4], v[PICKS / 4 % 4], v[PICKS / 16 % 4], v[PICKS / 64]))
}

/// The companions of the names that end in `$name`. It grows by a letter for each `_` of `$more`.
macro_rules! swizzles {
    ($name:tt $picks:tt []) => {};
    ([$($name:ident)*] $picks:tt [_ $($more:tt)*]) => {
        swizzles!(@one [x $($name)*] (4 * $picks) [$($more)*]);
        swizzles!(@one [y $($name)*] (4 * $picks + 1) [$($more)*]);
        swizzles!(@one [z $($name)*] (4 * $picks + 2) [$($more)*]);
        swizzles!(@one [w $($name)*] (4 * $picks + 3) [$($more)*]);
    };
    (@one [$only:ident] $picks:tt $more:tt) => { swizzles!([$only] $picks $more); };
    (@one [$($name:ident)*] $picks:tt $more:tt) => {
        pastey::paste! {
            fn [<__ $($name)* _needs_offload_routine>]<R>(self, _: R) -> Taking<Self, Swizzle<Self, R, { $picks }>, Imported> {
                never()
            }
        }
        swizzles!([$($name)*] $picks $more);
    };
}

/// A vector has only those that `glam` gives it, since the call itself must compile.
#[allow(unused_parens, clippy::erasing_op, clippy::identity_op)]
pub trait Swizzles: Sized {
    swizzles!([] 0 [_ _ _ _]);
}

macro_rules! vectors {
    ($($vector:ident)*) => { $(impl Swizzles for $vector {})* };
}
vectors!(Vec2 Vec3 Vec3A Vec4 DVec2 DVec3 DVec4 IVec2 IVec3 IVec4 UVec2 UVec3 UVec4);
