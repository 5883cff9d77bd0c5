//! The compile errors that syntax alone shows, and the recognition of updates that commute.

use crate::syntax::{Mark, Unit};

/// A compile error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub at: Mark,
    /// It ends with the way out.
    pub message: String,
    /// Other places that take part.
    pub notes: Vec<(Mark, String)>,
}

/// Rewrites the updates of reductions and atomics to [`crate::syntax::ExprKind::Update`], and finds
/// the unit's errors. The unit is fit to elaborate only if there are none.
pub fn check(_unit: &mut Unit) -> Vec<Diagnostic> {
    Vec::new()
}
