//! Rust's operators.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Arithmetic {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Comparison {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

/// What a type can overload.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Binary(Arithmetic),
    Assign(Arithmetic),
    Neg,
    Not,
    /// `PartialEq::eq`, which takes references, and gives `!=` too.
    Equal,
    /// `PartialOrd::partial_cmp`, which takes references, and gives `<`, `<=`, `>` and `>=`.
    Order,
    /// These two take an iterator.
    Sum,
    Product,
    /// `From`, of the operand or into it.
    From,
    Into,
    /// A method that generic code knows as a number's.
    Method(super::Method),
}

impl Comparison {
    /// The same comparison with its operands exchanged.
    pub fn mirrored(self) -> Comparison {
        use Comparison::*;
        match self {
            Eq | Ne => self,
            Lt => Gt,
            Le => Ge,
            Gt => Lt,
            Ge => Le,
        }
    }

    /// The comparison that holds where this one fails, unless an operand is a NaN.
    pub fn negated(self) -> Comparison {
        use Comparison::*;
        match self {
            Eq => Ne,
            Ne => Eq,
            Lt => Ge,
            Le => Gt,
            Gt => Le,
            Ge => Lt,
        }
    }
}
