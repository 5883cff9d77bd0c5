//! Runs a loop's body once on symbols, and lists what it does to the places outside it.

mod call;
mod control;
mod expr;
mod header;
mod number;
mod tracer;

pub use tracer::of_loop;

use super::place::{self, Place, Root};
use super::polynomial::{Polynomial, Symbol};
use crate::Table;
use crate::id::ids;
use crate::syntax::{CaptureId, Mark, ReductionOperator};

ids! {
    /// A `for`. The first is the offloaded loop.
    LoopId;
    /// The offloaded loop, which is the first, or a closure from outside it.
    UnitId;
}

#[derive(Default)]
pub struct Trace {
    pub symbols: Table<Symbol, Unknown>,
    pub loops: Table<LoopId, Loop>,
    /// In the order of the text.
    pub accesses: Vec<Access>,
    pub shared_locals: Vec<SharedLocal>,
}

pub struct Unknown {
    pub nature: Nature,
    /// It may change with the loops up to this depth. The offloaded loop has depth 1.
    pub depth: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Nature {
    /// The position of an iteration in its loop, from 0.
    Counter,
    /// A variable or a length, which may be as large as the user likes.
    Size,
    /// Something that the launch may understand.
    Opaque,
    /// Something that it will not, although it may find limits for one that is `bounded`.
    Data { source: Source, bounded: bool },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Memory,
    Xor,
    Variable,
}

impl Source {
    pub fn explanation(self) -> &'static str {
        match self {
            Source::Memory => "comes from data",
            Source::Xor => "goes through `^`",
            Source::Variable => "comes from a variable that an inner loop changes",
        }
    }
}

pub struct Loop {
    pub at: Mark,
    pub counter: Symbol,
    pub depth: u32,
    pub trips: Trips,
    /// It has to run in parallel.
    pub parallel: bool,
    pub independent: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trips {
    Literal(u64),
    /// It follows a size.
    Many,
    /// It may have been chosen to be small, as a constant may.
    Unsure,
}

/// What decides whether an iteration makes an access, from the least restrictive.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Guard {
    None,
    /// It skips only the ends of a range, as `i > 0` and `i + 1 < n` do.
    Edge,
    Data,
    Unread,
}

pub struct Access {
    pub location: Location,
    /// The variable or array, in the user's words.
    pub name: String,
    pub action: Action,
    pub at: Mark,
    pub guard: Guard,
    /// The `for` loops around it, outermost first.
    pub loops: Vec<LoopId>,
    /// How many loops of any kind are around it.
    pub depth: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Read,
    /// With the operator under which it would be a reduction.
    Write {
        operator: Option<ReductionOperator>,
    },
    Swap,
    /// Of a reduction, or atomic.
    Update,
    /// The place goes to a call that may do anything with it.
    Escape,
}

impl Action {
    pub fn writes(self) -> bool {
        matches!(self, Action::Write { .. } | Action::Swap | Action::Update)
    }
}

/// A local that all the iterations of a parallel inner loop write.
pub struct SharedLocal {
    pub name: String,
    pub at: Mark,
    pub shared_by: LoopId,
    pub operator: Option<ReductionOperator>,
}

/// A place outside the loop, with its indices.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Location {
    unit: UnitId,
    capture: CaptureId,
    pub steps: Vec<Step>,
    /// It is a sub-slice that starts here.
    start: Option<Polynomial>,
    /// It lies in a sub-slice that may belong to one iteration.
    pub confined: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Step {
    Field(String),
    Index(Polynomial),
}

impl Location {
    pub fn indices(&self) -> impl Iterator<Item = &Polynomial> {
        self.steps.iter().filter_map(|step| match step {
            Step::Index(index) => Some(index),
            Step::Field(_) => None,
        })
    }

    pub fn may_overlap(&self, other: &Location) -> bool {
        let may_agree = |steps: (&Step, &Step)| match steps {
            (Step::Index(a), Step::Index(b)) => {
                a.literal().zip(b.literal()).is_none_or(|(a, b)| a == b)
            }
            (a, b) => a == b,
        };
        (self.unit, self.capture) == (other.unit, other.capture)
            && self.steps.iter().zip(&other.steps).all(may_agree)
    }

    /// The place as the loop's clauses would name it, unless it is a closure's.
    pub fn outline(&self) -> Option<Place> {
        let steps = self.steps.iter().map(|step| match step {
            Step::Field(name) => place::Step::Field(name.clone()),
            Step::Index(_) => place::Step::Element(None),
        });
        let root = Root::Capture(self.capture);
        (self.unit == UnitId(0)).then(|| Place { root, steps: steps.collect() })
    }
}

impl Trace {
    /// Whether a symbol is the offloaded loop's counter, or something that may be made from it.
    fn follows_root(&self, symbol: Symbol) -> bool {
        match self.symbols[symbol] {
            Unknown { nature: Nature::Counter, depth } => depth == 1,
            Unknown { nature: Nature::Opaque, depth } => depth > 0,
            _ => false,
        }
    }

    pub fn may_follow_root(&self, index: &Polynomial) -> bool {
        index.symbols().any(|symbol| self.follows_root(symbol))
    }

    /// Whether an index may leave each iteration room for more than one element.
    pub fn has_stride(&self, index: &Polynomial) -> bool {
        index.terms().any(|(term, factor)| {
            let is_unit = factor.unsigned_abs() == 1
                && matches!(term, &[only] if self.symbols[only].nature == Nature::Counter);
            !is_unit && term.iter().any(|&symbol| self.follows_root(symbol))
        })
    }
}
