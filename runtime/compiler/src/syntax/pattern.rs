//! Patterns. Default binding modes apply: matching a reference's parts binds references.

use super::{Literal, Local, Mark, Site};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pattern {
    pub kind: PatternKind,
    pub at: Mark,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum PatternKind {
    Wild,
    /// `x`, `mut x`, `ref x`, `x @ pattern`.
    Bind {
        local: Local,
        by_reference: bool,
        inner: Option<Box<Pattern>>,
    },
    /// A bare name where the pattern may fail. Fact: `Binding`, or the `Constant` to match, which
    /// is then also the value of `local`.
    Name {
        local: Local,
        site: Site,
    },
    Equal(Bound),
    Range {
        start: Option<Bound>,
        end: Option<Bound>,
        inclusive: bool,
    },
    Reference(Box<Pattern>),
    Tuple(Sequence),
    /// A `Tuple` or a `Struct` after a path, and that path's last segment. The type of the value
    /// says whether it names a variant.
    Named(String, Box<Pattern>),
    /// A fixed array or a slice.
    Array(Sequence),
    Struct(Vec<(String, Pattern)>),
    /// The alternatives bind the same locals.
    Or(Vec<Pattern>),
}

/// A value to compare with, of the matched type.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Bound {
    Literal {
        value: Literal,
        negative: bool,
    },
    /// Fact: `Constant`.
    Constant(Site),
}

/// `first.., rest @ .., ..last`. Without a `..`, everything is in `first`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sequence {
    pub first: Vec<Pattern>,
    pub rest: Option<Box<Pattern>>,
    pub last: Vec<Pattern>,
}
