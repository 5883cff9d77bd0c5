//! A loop, routine or closure as the macro hands it over: names resolved, types still unknown.
//!
//! The tree means what the same Rust means. Wherever that meaning hangs on a type or an item, the
//! node carries a [`Site`], and the launch finds rustc's answer there as a [`crate::facts::Fact`].

mod builtin;
mod clause;
mod expr;
mod operator;
mod pattern;
pub mod visit;

pub use builtin::{Function, Method};
pub use clause::*;
pub use expr::*;
pub use operator::*;
pub use pattern::*;

use crate::Table;
use crate::id::ids;
use serde::{Deserialize, Serialize};

ids! {
    /// A stretch of the user's source. The macro keeps its span, and the unit keeps its line.
    Mark;
    /// A question that rustc answers.
    Site;
    /// One binding. A name that is bound twice is two locals.
    Local;
    CaptureId;
    /// A loop or a labelled block, as the target of `break` and `continue`.
    Scope;
    /// A `panic!`, `assert!` or `println!`. The host holds its format string.
    Report;
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unit {
    /// The function or closure, or the function around a loop.
    pub name: String,
    pub at: Mark,
    pub kind: UnitKind,
    pub lines: Table<Mark, u32>,
    pub locals: Table<Local, Binding>,
    /// None of them contains another: a loop that uses `self` and `self.u` captures `self` alone.
    pub captures: Table<CaptureId, Capture>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum UnitKind {
    /// Any operand of the header that could have an effect was evaluated before, and is a capture.
    Loop { root: Box<For>, clauses: Clauses },
    /// With a receiver, the first parameter is `self`. `declared` has the type behind any `&` of each
    /// parameter, where that may be a struct or an enum.
    Routine { receiver: Option<Receiver>, function: Closure, declared: Vec<Option<Site>> },
    /// A closure that the enclosing function defines outside the loop.
    Closure(Closure),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Receiver {
    Value,
    Shared,
    Unique,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Binding {
    pub name: String,
    /// Declared `mut`, or declared without a value.
    pub mutable: bool,
}

/// A place outside the unit: a variable, and the fields that lead on from it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Capture {
    /// As the user would write it: `self.u`, or the expression that a header evaluated.
    pub name: String,
    pub kind: CaptureKind,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum CaptureKind {
    Place,
    /// A copy of the place, as it was where its closure was defined. What it points to may be
    /// written, but a write to the copy itself cannot be offloaded.
    Copy,
    /// A closure. Only [`crate::check`] finds its unit here: a launch finds it in the facts.
    Closure(#[serde(skip)] Option<Box<Unit>>),
}

impl Unit {
    /// The bytes that the expansion carries. Only the same version of this crate reads them.
    pub fn encode(&self) -> Vec<u8> {
        postcard::to_allocvec(self).expect("every node has an encoding")
    }

    pub fn decode(bytes: &[u8]) -> Option<Unit> {
        postcard::from_bytes(bytes).ok()
    }
}
