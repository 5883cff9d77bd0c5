//! The IR: typed scalar operations in structured control flow, with every call inlined.
//!
//! # Rules
//!
//! - Statements run in order. An operation takes [`Atom`]s, and cannot fault: whatever could go
//!   wrong in Rust is a [`Check`] before it.
//! - A [`Var`] is defined once, and is in scope to the end of its block. What changes is a [`Cell`].
//! - Integer arithmetic wraps. Float arithmetic rounds once an operation, and is never fused or
//!   reordered unless [`Nest::fast_math`] or a reduction allows it.
//! - Every `for` counts upwards by one in `u64`. The user's index is computed from the counter.
//! - Memory is a set of [`Buffer`]s that do not overlap where one of them is written.
//! - A nest is scalar. Lanes, work-items, barriers and local memory appear only in kernels.

mod build;
mod dead;
mod display;
mod fold;
mod import;
mod memory;
mod op;
mod order;
mod rename;
mod rounds;
mod stmt;
mod validate;
mod walk;

pub use crate::syntax::Comparison;
pub use build::Builder;
pub use dead::{Need, keep, keep_needed, prune};
pub use display::Listing;
pub use fold::fold;
pub use import::Import;
pub use memory::*;
pub use op::*;
pub use order::*;
pub use rename::Renamer;
pub use stmt::*;
pub use validate::{validate, validate_kernel};
pub use walk::{any, definitions, remove_checks, retain, size, walk, walk_mut};

use crate::Table;
use crate::facts::Reporter;
use crate::id::ids;
use crate::scalar::{Constant, Scalar};
use crate::syntax::Mark;
use std::collections::BTreeMap;

ids! {
    Var;
    Cell;
    BufferId;
    PathId;
    ReductionId;
    CheckId;
    MessageId;
    /// A loop or a labelled block. No two share one.
    Label;
    /// The offloaded loop, or a routine or closure that it calls.
    UnitId;
}

/// One offloaded loop.
#[derive(Clone, Debug)]
pub struct Nest {
    pub symbols: Symbols,
    /// Variables that the host reads from the captures at each launch.
    pub inputs: Vec<(Var, Input)>,
    /// Runs on the host before the loop, whose scope its variables are in. It touches no buffer
    /// but a [`Storage::Table`]. If a check fails here, the plain loop runs, and meets the fault.
    pub prologue: Block,
    /// Its bounds are constants or variables of the host's.
    pub root: For,
    /// Runs on the host afterwards. It reads [`Op::Reduced`], and loads and stores the reductions'
    /// operands in host memory. It may fault.
    pub epilogue: Block,
    pub fast_math: bool,
    /// The `group` clause, innermost first: constants or variables of the host's.
    pub group: Vec<Atom>,
    /// What iterations hand on to later ones. [`crate::order`] takes it away, and no pass after
    /// that meets one.
    pub order: Option<Sequence>,
}

/// Everything that statements name.
#[derive(Clone, Debug, Default)]
pub struct Symbols {
    pub vars: Table<Var, Register>,
    pub cells: Table<Cell, Register>,
    pub buffers: Table<BufferId, Buffer>,
    pub paths: Table<PathId, Path>,
    pub reductions: Table<ReductionId, Reduction>,
    pub checks: Table<CheckId, Fault>,
    pub messages: Table<MessageId, Message>,
    /// The name of a loop's index, for reports.
    pub labels: Table<Label, Option<String>>,
    /// The first is the offloaded loop.
    pub units: Table<UnitId, Source>,
    /// What is known of how some buffers are written, beyond what an analysis could prove.
    pub writes: BTreeMap<BufferId, Writes>,
}

impl Symbols {
    pub fn var(&mut self, ty: Scalar) -> Var {
        self.vars.push(Register { ty, lanes: 1, name: None })
    }

    pub fn cell(&mut self, ty: Scalar) -> Cell {
        self.cells.push(Register { ty, lanes: 1, name: None })
    }

    pub fn ty(&self, atom: Atom) -> Scalar {
        match atom {
            Atom::Var(var) => self.vars[var].ty,
            Atom::Const(constant) => constant.ty(),
        }
    }

    pub fn lanes(&self, atom: Atom) -> u8 {
        match atom {
            Atom::Var(var) => self.vars[var].lanes,
            Atom::Const(_) => 1,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Register {
    pub ty: Scalar,
    /// 1 in a nest; 1, 2, 4, 8 or 16 in a kernel.
    pub lanes: u8,
    /// The user's name for it: any Rust identifier or place.
    pub name: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Atom {
    Var(Var),
    Const(Constant),
}

impl From<Var> for Atom {
    fn from(var: Var) -> Atom {
        Atom::Var(var)
    }
}

impl From<Constant> for Atom {
    fn from(constant: Constant) -> Atom {
        Atom::Const(constant)
    }
}

#[derive(Clone, Debug)]
pub struct Source {
    pub name: String,
    pub file: &'static str,
    pub reporter: Reporter,
}

/// Where a statement comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Origin {
    pub unit: UnitId,
    pub mark: Mark,
    pub line: u32,
}

/// The values of a nest's inputs and of its prologue's outermost variables, at one launch.
pub type Values = Table<Var, Option<Constant>>;
