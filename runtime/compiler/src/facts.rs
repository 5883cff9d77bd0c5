//! What rustc knows of a unit and the macro cannot: types, constants, and what each call means.

use crate::Table;
use crate::scalar::Scalar;
use crate::syntax::{CaptureId, Local, Site, Unit};
use crate::types::{Accessor, Type};
use std::any::{Any, TypeId};
use std::sync::Arc;

/// A loop, routine or closure, for one choice of its generic parameters.
#[derive(Clone, Debug)]
pub struct Described {
    pub unit: Unit,
    pub file: &'static str,
    pub facts: Table<Site, Fact>,
    pub captures: Table<CaptureId, Captured>,
    /// Whether the unit's own crate has overflow checks on.
    pub overflow_checks: bool,
    /// It stands for another crate's function, so it has its caller's lines and overflow checks.
    pub is_foreign: bool,
    /// Host code that panics or prints at the unit's own lines. Only the runtime looks inside.
    pub reporter: Reporter,
}

#[derive(Clone, Debug)]
pub struct Reporter(pub Arc<dyn Any + Send + Sync>);

#[derive(Clone, Debug)]
pub enum Captured {
    Place(Type),
    /// A closure of the enclosing function. [`crate::ir::Step::Capture`] leads to what it captures.
    Closure(Arc<Described>),
}

/// The answer at one [`Site`]. The syntax says which of these each site may hold.
#[derive(Clone, Debug)]
pub enum Fact {
    Type(Type),
    /// A type, of which only the name is needed.
    Named(&'static str),
    Constant(Datum),
    /// A name in a pattern binds, and is no constant.
    Binding,
    /// What looks like a constant is this variable.
    Local(Local),
    /// rustc confirms that this is the standard function, method or operator of that name. In
    /// generic code the operands may still turn out to be the user's own types.
    Builtin,
    Routine(Routine),
    /// A method of a trait object of this type. `resolve` finds the [`Concrete`] type behind one.
    Virtual {
        object: TypeId,
        resolve: Accessor,
    },
    /// A call that only casts the first scalars of its arguments to those of this type.
    Regroup(Type),
    /// Only the plain loop can do it, and that runs if any iteration gets here.
    Host,
    /// Host code that says whether a level of logging is on.
    Switch(fn() -> bool),
    /// A call that builds a tuple struct, or a tuple variant of this enum.
    Constructor(Type),
    /// Indexing through the user's own `Index`, and `IndexMut` if the syntax may need it.
    Index {
        shared: Routine,
        unique: Option<Routine>,
    },
    /// How to reach a field from a place of the type `base`, which is not behind a pointer.
    Field {
        base: Type,
        field: Type,
        project: Accessor,
    },
    /// Something that cannot run on a device, with the reason in the user's words.
    Unusable(String),
}

/// Describes a routine on demand, since routines that call each other in a circle never end.
#[derive(Clone, Copy, Debug)]
pub struct Routine(pub fn() -> Described);

/// The type behind a trait object, and its routines of that trait.
#[derive(Clone, Debug)]
pub struct Concrete {
    pub ty: Type,
    pub routines: Vec<(&'static str, Routine)>,
}
/// The value of a constant or a static.
#[derive(Clone, Debug)]
pub enum Datum {
    /// Plain data in the host's layout, with zeros for padding.
    Plain {
        ty: Type,
        bytes: Arc<[u8]>,
    },
    Slice {
        element: Type,
        len: usize,
        bytes: Arc<[u8]>,
    },
    Reference(Box<Datum>),
    Option(Option<Box<Datum>>),
}

impl Fact {
    pub fn scalar(&self) -> Option<Scalar> {
        match self {
            Fact::Type(Type::Scalar(scalar)) => Some(*scalar),
            _ => None,
        }
    }
}
