//! What only the expansion of the macros uses. Any of it may change in any release.

pub use crate::backlog::Backlog;
pub use crate::chain::*;
pub use crate::describe::answer::*;
pub use crate::describe::call::*;
pub use crate::describe::choice::{Case, choice, specimen};
pub use crate::describe::closure::mark;

pub use crate::describe::constant::{
    Instance, Nothing, constant, nothing, pattern, tied, value, value_or_local,
};
pub use crate::describe::derived::{Overloading, Variants, enumeration, member, structure};
pub use crate::describe::foreign::functions;
pub use crate::describe::index::{Indexed, Receiver, index, index_mut, index_value, iterable};
pub use crate::describe::object::{NoObject, Object, dispatched, routine_in};
pub use crate::describe::operator::{
    Conversion, Declared, Operation, Residual, attempt, conversion, failed_conversion, narrowing,
    op, operands, same_function,
};
pub use crate::describe::pointer::present;
pub use crate::describe::probe::{Probe, is_number};
pub use crate::describe::report::{Stubs, formats, formatter, raise_here};
pub use crate::describe::shape::Shape;
pub use crate::describe::size;
pub use crate::describe::slot::{
    Slot, any, any_in, never, number, see, see_raw, seen, slot_of, snapshot, yields,
};
pub use crate::describe::value::Data;
pub use crate::describe::{companions, decoy, far_decoys, near_decoys, rival, search};
pub use crate::later::{Later, Step, Tracked, formula};
pub use crate::launch::*;
pub use crate::memory::{Usage, take_usage};
pub use crate::place::Capture;
pub use crate::region::*;
pub use inventory;
pub use offload_compiler::facts::{Concrete, Described, Fact, Routine};
pub use offload_compiler::ir::{Binary, Unary};
pub use offload_compiler::scalar::Scalar;
pub use offload_compiler::syntax::{Arithmetic, Operator};
pub use offload_compiler::types::{Derives, Operand, Type};

/// The traits behind the questions of [`crate::describe::probe`].
pub mod probes {
    pub use crate::describe::constant::{
        HasDefault as _, NoDefault as _, OfInstance as _, OfOwnType as _,
    };
    pub use crate::describe::derived::{
        Equates as _, Incomparable as _, NotOverloaded as _, Orders as _, Overloaded as _,
    };
    pub use crate::describe::derived::{IsCopy as _, IsNoCopy as _};
    pub use crate::describe::elements::{
        AsItself as _, AsSlice as _, AsSliceMut as _, Reborrow as _,
    };
    pub use crate::describe::index::{
        LendsItems as _, MayWrite as _, OnlyReads as _, OwnsBoxed as _, OwnsItems as _,
    };
    pub use crate::describe::number::{IsNoNumber as _, IsNumber as _};
    pub use crate::describe::object::{IsObject as _, IsSequence as _, IsSized as _};
    pub use crate::describe::object::{OnNoObject as _, OnObject as _, OnPointer as _};
    pub use crate::describe::operator::{
        Casts as _, Converts as _, DeclaredLeft as _, DeclaredRight as _, Generic as _, Known as _,
    };
    pub use crate::describe::operator::{
        ConvertedError as _, NoError as _, OtherError as _, OwnConversion as _, SameError as _,
        WiderError as _,
    };
    pub use crate::describe::probe::{
        Copied as _, Dereferences as _, NoReference as _, OnePointer as _, Opaque as _,
        OwnFields as _, PointsElsewhere as _, PointsToSized as _, Reborrowed as _, Shaped as _,
        ThreePointers as _, TwoPointers as _, UniqueReference as _,
    };
    pub use crate::describe::probe::{
        FiveLayers as _, FourLayers as _, OneLayer as _, SixLayers as _, ThreeLayers as _,
        TwoLayers as _,
    };
    pub use crate::describe::search::{EndsUnsized as _, Unmarked as _, Unrivalled as _};
    pub use crate::describe::size::{SizeBehindUnique as _, SizeInReach as _, SizeOutOfReach as _};
    pub use crate::region::kind::{
        HasElements as _, RefersToAnother as _, StandsAlone as _, WritesElements as _,
    };
}

/// An item of the user's with one of these names clashes with this glob, and so is found out.
pub mod standard_names {
    pub use log::{debug, error, info, trace, warn};
    #[cfg(feature = "ndarray")]
    pub use ndarray::s;
    pub use std::cmp::Ord;
    pub use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Sub};
    pub use std::{
        assert, assert_eq, assert_ne, debug_assert, debug_assert_eq, debug_assert_ne, eprint,
        eprintln, matches, panic, print, println, todo, unimplemented, unreachable, vec,
    };
}
