//! Arithmetic on the results of reductions, as terms in postfix order.

use crate::interpret;
use crate::ir::{Atom, Binary, Builder, Comparison, Op, Unary};
use crate::scalar::{Constant, Scalar};

/// A leaf, or an operation on the values before it. It holds no value, so it can name a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    /// A number that the host knows.
    Given(Scalar),
    /// This word of the totals that a loop has left.
    Word(Scalar, u32),
    Unary(Unary),
    Binary(Binary),
    Compare(Comparison),
    Select,
    Cast(Scalar),
}

impl Term {
    pub(super) fn of(op: &Op, ty: Scalar) -> Option<Term> {
        Some(match *op {
            Op::Unary(op, _) => Term::Unary(op),
            Op::Binary(op, ..) => Term::Binary(op),
            Op::Compare(op, ..) => Term::Compare(op),
            Op::Select(..) => Term::Select,
            Op::Cast(_) => Term::Cast(ty),
            _ => return None,
        })
    }

    /// Takes its operands off the stack, and gives the operation and its type. A leaf has none.
    fn pop(self, stack: &mut Vec<Atom>, ty: impl Fn(Atom) -> Scalar) -> Option<(Scalar, Op)> {
        let mut pop = || stack.pop().expect("a term follows its operands");
        Some(match self {
            Term::Given(_) | Term::Word(..) => return None,
            Term::Cast(to) => (to, Op::Cast(pop())),
            Term::Unary(op) => Some(pop()).map(|a| (ty(a), Op::Unary(op, a)))?,
            Term::Binary(op) => Some((pop(), pop())).map(|(b, a)| (ty(a), Op::Binary(op, a, b)))?,
            Term::Compare(op) => {
                Some((pop(), pop())).map(|(b, a)| (Scalar::Bool, Op::Compare(op, a, b)))?
            }
            Term::Select => {
                Some((pop(), pop(), pop())).map(|(b, a, test)| (ty(a), Op::Select(test, a, b)))?
            }
        })
    }
}

/// The value of a formula on the host. `leaf` is asked for each leaf in order.
pub fn evaluate(terms: &[Term], mut leaf: impl FnMut(Term) -> Constant) -> Constant {
    let known = |atom: Atom| atom.constant().expect("the stack holds constants");
    let mut stack = Vec::new();
    for &term in terms {
        let value = match term.pop(&mut stack, |atom| known(atom).ty()) {
            Some((ty, op)) => interpret::evaluate(&op, ty, Atom::constant).expect("it is pure"),
            None => leaf(term),
        };
        stack.push(value.into());
    }
    known(stack[0])
}

/// The same as code.
pub(super) fn write(
    b: &mut Builder,
    terms: &[Term],
    mut leaf: impl FnMut(&mut Builder, Term) -> Atom,
) -> Atom {
    let mut stack = Vec::new();
    for &term in terms {
        let value = match term.pop(&mut stack, |atom| b.ty(atom)) {
            Some((ty, op)) => b.op(ty, op),
            None => leaf(b, term),
        };
        stack.push(value);
    }
    stack[0]
}
