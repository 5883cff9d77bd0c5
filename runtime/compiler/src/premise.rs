//! What a nest takes for granted of a launch, beyond its types.
//!
//! Some choices hang on the data: the type behind a trait object, whether rows are ragged, how long
//! a vector may grow. [`crate::elaborate`] asks an [`Oracle`], and its nest then serves every launch
//! that gives the same answers.

use crate::Table;
use crate::facts::{Concrete, Described};
use crate::ir::{Path, PathId, Term};
use crate::types::Accessor;
use std::any::TypeId;

#[derive(Clone, Debug, Default)]
pub struct Premises {
    pub paths: Table<PathId, Path>,
    /// In order: a path in a question may hold only given the answers before it.
    pub answers: Vec<(Question, u64)>,
    /// The launch passes these as captures, after the loop's own.
    pub columns: Vec<Column>,
    /// A question or a path depends on a number among the captures, so those must be current.
    pub reads_numbers: bool,
}

#[derive(Clone, Debug)]
pub enum Question {
    /// The [`Spread`] of the slices at a path through [`crate::ir::Step::Each`].
    Spread(PathId),
    /// The length of the longest of them, rounded up to a power of two.
    Longest(PathId),
    /// The term's value, rounded up to a power of two.
    Magnitude(Term),
    /// A key for [`Oracle::concrete`], of the trait object at a path.
    Concrete(PathId, Accessor),
    /// Whether the function gives `true`.
    Switch(fn() -> bool),
}

impl Question {
    /// Whether it is certain to have the same answer as `other`.
    pub fn repeats(&self, other: &Question) -> bool {
        use Question::*;
        match (self, other) {
            (Spread(a), Spread(b)) | (Longest(a), Longest(b)) => a == b,
            (Magnitude(a), Magnitude(b)) => a == b,
            (Switch(a), Switch(b)) => std::ptr::fn_addr_eq(*a, *b),
            _ => false,
        }
    }
}

/// How much the lengths of some rows differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spread {
    Even,
    Ragged,
    /// Making every row as long as the longest would waste too much memory.
    Skewed,
}

/// One array that the host gathers from all the places that a path leads to, its *rows*.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Column {
    pub path: PathId,
    pub holds: Holds,
    pub usage: Usage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Holds {
    /// Each row's plain data, of this size.
    Values {
        bytes: usize,
    },
    /// The elements of each row's slice, of this size, with room for the longest if `padded`.
    Elements {
        bytes: usize,
        padded: bool,
    },
    /// Nothing, but it is as long as the longest row.
    Pitch,
    /// A `u64` for each row and one more: its length, the sum of those before, or whether it exists.
    Lengths,
    Starts,
    Existence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    Unused,
    Read,
    Written,
}

/// The launch that a loop is being elaborated for.
pub trait Oracle: Sync {
    fn answer(&self, paths: &Table<PathId, Path>, question: &Question) -> u64;

    fn concrete(&self, key: u64) -> Option<Concrete>;

    /// The marked closure of this type. Its one capture lies at the closure's own address.
    fn closure(&self, id: TypeId) -> Option<Described>;

    /// Leads from a column's capture to its elements.
    fn column(&self) -> Accessor;
}
