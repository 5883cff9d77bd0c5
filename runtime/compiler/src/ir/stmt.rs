//! Statements.

use super::{
    Address, Atom, Binary, BufferId, Cell, CheckId, Comparison, Label, MessageId, Op, Origin,
    PathId, ReductionId, Var,
};
use crate::scalar::Scalar;
use crate::syntax::{Arithmetic, Report};

pub type Block = Vec<Stmt>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Stmt {
    pub kind: StmtKind,
    pub origin: Origin,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum StmtKind {
    Let(Var, Op),
    /// Brings a cell into scope, to the end of the block, with its first value.
    Declare(Cell, Atom),
    Write(Cell, Atom),
    /// Brings a private buffer into scope, to the end of the block. It is stored before it is loaded.
    Allocate(BufferId),
    /// From several lanes, it stores consecutive scalars.
    Store(Address, Atom),
    If {
        condition: Atom,
        then: Block,
        otherwise: Block,
    },
    For(For),
    /// Repeats until a `Break`.
    Loop(Label, Block),
    /// Runs once, unless a `Break` leaves it sooner.
    Labelled(Label, Block),
    /// Leaves a `For`, `Loop` or `Labelled`, but never the nest's root.
    Break(Label),
    /// Starts the next round of a `For` or `Loop`.
    Continue(Label),
    Check(Check),
    /// An update of a scalar reduction: the value, then its companions.
    Accumulate(ReductionId, Vec<Atom>),
    /// `buffer[index] = combine(buffer[index], value)`, indivisibly. Updates of one buffer never
    /// conflict with each other, and a schedule may gather those without `old` privately first.
    /// From several lanes, one without `old` updates consecutive scalars.
    Atomic {
        address: Address,
        combine: Combine,
        value: Atom,
        old: Option<Var>,
    },
    /// The operands are the scalars of the message's arguments.
    Print(MessageId, Vec<Atom>),
    /// In a kernel: every item of the group waits here, and sees what the others stored after.
    Barrier,
}

/// `for counter in start..end`, in `u64`. In a kernel it may count in any integer type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct For {
    pub label: Label,
    pub counter: Var,
    pub start: Atom,
    pub end: Atom,
    pub body: Block,
    pub claim: Claim,
    /// It is one of the loops of a `collapse` clause, so it must be parallel.
    pub collapsed: bool,
    /// An inner `reduction` clause lets the updates of these cells combine in any order.
    pub reorderable: Vec<Cell>,
    /// In a kernel: ask the driver to unroll it.
    pub unroll: bool,
    pub origin: Origin,
}

/// What the user says of a loop's iterations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Claim {
    None,
    Seq,
    Independent,
}

/// Ends the loop with a fault unless `holds`. What follows may rely on it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Check {
    pub id: CheckId,
    pub holds: Atom,
    /// What the fault's message shows. See [`FaultKind`].
    pub operands: Vec<Atom>,
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: FaultKind,
    pub origin: Origin,
}

/// Each has the message that Rust gives. The operands are listed in order.
#[derive(Clone, Debug)]
pub enum FaultKind {
    /// The index and the length.
    Index,
    /// The start, the end as written, and the length. An end that is not written is 0.
    Slice {
        start: bool,
        end: bool,
        inclusive: bool,
    },
    /// `ndarray`'s index out of bounds.
    GridIndex,
    /// The element's index, the section's start and its end. The text is the clause.
    Section(String),
    /// The destination's length and the source's.
    CopyLengths,
    /// The lower and the upper limit of `clamp`.
    Clamp,
    /// `Div` or `Rem`.
    ZeroDivisor(Arithmetic),
    Overflow(Arithmetic),
    NegOverflow,
    /// Any other standard panic whose message has no operands.
    Standard(&'static str),
    /// The user's own. The operands are the scalars of its arguments.
    Panic(MessageId),
    /// No panic: the launch is undone, and the plain loop runs.
    Doubt(Doubt),
    /// No panic: the host goes on from the iteration whose position is the first operand.
    Exit,
}

/// Why only the plain loop's order can tell how a loop ends.
///
/// A nest with such a check may have passed a fault of the plain loop's unseen, so no fault of its
/// own counts as the earliest. An epilogue makes these checks before its first store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// The running value of a sum or a product may overflow.
    Overflow,
    /// A fault in an operand that the plain loop may skip.
    Skipped,
    /// A loop that the plain loop may never reach does not seem to end.
    Endless,
    /// An extreme may be 0.0 or -0.0, whichever comes first.
    Zeros,
    /// An extreme meets a NaN, in a spelling that the NaN does not pass through unnoticed.
    Nan,
    /// An access at a running value falls outside the elements that its iterations add.
    Astray,
    /// Only the host can do what follows: word a panic, log, or sort what has no total order.
    Host,
}

/// A `panic!` or a `println!`, which the reporter of the origin's unit formats.
#[derive(Clone, Debug)]
pub struct Message {
    pub report: Report,
    pub arguments: Vec<Shown>,
    pub origin: Origin,
}

/// How one argument of a message is put together from the next operands.
#[derive(Clone, Debug)]
pub enum Shown {
    /// One operand for each of these scalars, which lie at these byte offsets.
    Plain(Vec<(usize, Scalar)>),
    /// A `bool` that says whether it is `Some`, and then the payload.
    Option(Box<Shown>),
    /// No operand: the host reads the place for itself.
    Host(PathId),
}

/// How two values combine, in either order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Combine {
    Add,
    Mul,
    And,
    Or,
    Xor,
    /// As [`super::Binary::Min`], so the identity of floats is a NaN.
    Min,
    Max,
    /// `if value OP held { held = value }`: a NaN neither replaces nor is replaced.
    Replace(Comparison),
}

impl Combine {
    /// The one that `op` is. A difference is none, though it may be part of a sum.
    pub fn of(op: Binary) -> Option<Combine> {
        use Combine::*;
        [Add, Mul, And, Or, Xor, Min, Max].into_iter().find(|how| how.operation() == Ok(op))
    }

    /// Its operation on the held value and the new one, or else the comparison of a `Replace`.
    pub fn operation(self) -> Result<Binary, Comparison> {
        Ok(match self {
            Combine::Add => Binary::Add,
            Combine::Mul => Binary::Mul,
            Combine::And => Binary::And,
            Combine::Or => Binary::Or,
            Combine::Xor => Binary::Xor,
            Combine::Min => Binary::Min,
            Combine::Max => Binary::Max,
            Combine::Replace(comparison) => return Err(comparison),
        })
    }
}

/// A reduction to scalars. It starts from the identity, and the epilogue adds the value from
/// before the loop. The sum of no floats is `-0.0`.
///
/// Part 0 of the result is the combined value. A reduction with `companions` is a `Replace` that
/// keeps the update which the plain loop would keep: the first of equal values under `<` and `>`,
/// and the last under `<=` and `>=`. Its further parts are the companions of that update, and then a
/// `bool` that says whether there was any update whose value is no NaN.
#[derive(Clone, Debug)]
pub struct Reduction {
    pub name: String,
    pub combine: Combine,
    pub ty: Scalar,
    pub companions: Vec<Scalar>,
}
