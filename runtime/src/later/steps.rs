//! Turns an expression of the user's into a formula, if its types show that it is plain arithmetic.

use super::{Formula, Later, Tracked, number, read};
use crate::describe::slot::Slot;
use offload_compiler::compose::Term;
use offload_compiler::interpret;
use offload_compiler::ir::{Binary, Unary};
use offload_compiler::scalar::{Constant, Scalar};
use smallvec::SmallVec;
use std::rc::Rc;

/// A part of an expression, in postfix order. A `None` stands for a type that is no number.
#[derive(Clone, Copy)]
pub enum Step<'a> {
    Value(Option<Constant>, Option<&'a Later>),
    /// Each has the type of the other operand.
    Float(f32, f64),
    Integer(u64),
    Cast(Option<Scalar>),
    Unary(Unary),
    Binary(Binary),
}

impl Step<'_> {
    /// # Safety
    /// `place` must be live.
    #[inline(always)]
    pub unsafe fn of<T: ?Sized>(place: *const T) -> Self {
        // SAFETY: by this function's contract, and it has that type.
        Step::Value(number::<T>(Slot::NEW).map(|ty| unsafe { read(place.cast(), ty) }), None)
    }
}

impl<'a, T> Tracked<'a, T> {
    #[inline(always)]
    pub fn step(&self) -> Step<'a> {
        // SAFETY: by the contract of `new`, and a number is never moved away.
        let stale = number::<T>(Slot::NEW).map(|ty| unsafe { read(self.place.cast(), ty) });
        Step::Value(stale, Some(self.later))
    }
}

#[derive(Clone, Copy)]
enum Operand<'a> {
    Literal(Step<'a>),
    Known(Constant),
    /// Its terms are in the formula already.
    Written(Scalar),
}

/// The formula of the expression at `site`. If there is none, its operands must be settled.
#[cold]
#[track_caller]
pub fn formula(site: usize, steps: &[Step]) -> Option<Rc<Formula>> {
    // Known operands are folded, so each operand is kept as a formula of its own until it is used.
    let mut stack = SmallVec::<[(Operand, Formula); 4]>::new();
    for &step in steps {
        let mut new = Formula::at(site);
        let operand = match step {
            Step::Float(..) | Step::Integer(_) => Operand::Literal(step),
            Step::Value(value, later) => match later.and_then(Later::formula) {
                Some(pending) => {
                    new.push(&pending);
                    Operand::Written(value?.ty())
                }
                None => Operand::Known(value?),
            },
            Step::Cast(to) => match stack.pop()? {
                (Operand::Known(value), _) => Operand::Known(interpret::cast(value, to?)),
                (Operand::Written(_), inner) if to?.is_float() => {
                    new = inner;
                    new.terms.push(Term::Cast(to?));
                    Operand::Written(to?)
                }
                _ => return None,
            },
            Step::Unary(op) => match stack.pop()? {
                (Operand::Known(value), _) if value.ty().is_float() => {
                    Operand::Known(interpret::unary(op, value))
                }
                (Operand::Written(ty), inner) if ty.is_float() => {
                    new = inner;
                    new.terms.push(Term::Unary(op));
                    Operand::Written(ty)
                }
                _ => return None,
            },
            Step::Binary(op) => {
                let ((right, second), (left, first)) = (stack.pop()?, stack.pop()?);
                let ty = left.ty().or(right.ty())?;
                match (left.typed(ty)?, right.typed(ty)?) {
                    (Operand::Known(a), Operand::Known(b)) => {
                        Operand::Known(interpret::binary(op, a, b))
                    }
                    (left, right) if ty.is_float() => {
                        for (operand, written) in [(left, first), (right, second)] {
                            match operand {
                                Operand::Known(value) => new.push_given(value),
                                _ => new.append(&written),
                            }
                        }
                        new.terms.push(Term::Binary(op));
                        Operand::Written(ty)
                    }
                    _ => return None,
                }
            }
        };
        stack.push((operand, new));
    }
    stack.pop().map(|(_, formula)| formula).filter(|it| !it.totals.is_empty()).map(Rc::new)
}

impl Operand<'_> {
    fn ty(self) -> Option<Scalar> {
        match self {
            Operand::Literal(_) => None,
            Operand::Known(value) => Some(value.ty()),
            Operand::Written(ty) => Some(ty),
        }
    }

    /// `None` unless it has this type, which is one with arithmetic.
    fn typed(self, ty: Scalar) -> Option<Self> {
        Some(match (self, ty) {
            (_, Scalar::Bool) => return None,
            (Operand::Literal(Step::Float(value, _)), Scalar::F32) => {
                Operand::Known(Constant::float(ty, value.into()))
            }
            (Operand::Literal(Step::Float(_, value)), Scalar::F64) => {
                Operand::Known(Constant::float(ty, value))
            }
            (Operand::Literal(Step::Integer(value)), _) if ty.is_integer() => {
                Operand::Known(Constant::integer(ty, value.into()))
            }
            _ => Some(self).filter(|it| it.ty() == Some(ty))?,
        })
    }
}
