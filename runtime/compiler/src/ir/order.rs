//! What a loop with an order hands from one iteration to the next.

use super::{Atom, BufferId, Cell, Combine};
use crate::scalar::Scalar;
use crate::syntax::CaptureId;

/// The nest's exits are its checks of kind [`super::FaultKind::Exit`].
#[derive(Clone, Debug, Default)]
pub struct Sequence {
    pub running: Vec<Running>,
    pub seed: Option<Seed>,
    /// After an exit the host looks at no array.
    pub position_suffices: bool,
}

/// The operand of a `scan`, or the length of a sink. The body declares both cells at its start, as
/// if it were the first iteration.
#[derive(Clone, Debug)]
pub struct Running {
    pub name: String,
    /// What the loop reads and updates.
    pub value: Cell,
    /// The same updates, from the identity. Nothing else reads it.
    pub gain: Cell,
    /// The value before the loop: a constant or a variable of the host's.
    pub first: Atom,
    pub combine: Combine,
    /// The capture that grows to this length, and the buffer of its elements.
    pub sink: Option<(CaptureId, BufferId)>,
}

/// The accumulator of a `reduce`. The nest's one exit is at the first item, and its further operands
/// are that item's scalars. The loop proper starts after it.
#[derive(Clone, Debug)]
pub struct Seed {
    pub capture: CaptureId,
    /// The byte offset and the type of each scalar.
    pub scalars: Vec<(usize, Scalar)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Writes {
    /// Checks keep each iteration of the root to elements that no other touches.
    pub apart: bool,
    /// No element is stored twice, or loaded.
    pub once: bool,
    /// It holds nothing yet, and the loop as a whole fills it or is given up.
    pub fresh: bool,
}
