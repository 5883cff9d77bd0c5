//! Arithmetic operators, and compound assignment.

use super::expr::Usage;
use super::value::{Form, Place, Value};
use super::writer::{FALSE, Writer};
use super::{Elaborator, Flow, Stop};
use crate::facts::{Fact, Routine};
use crate::ir::{Atom, Binary, FaultKind};
use crate::syntax::{Arithmetic, Expr, ExprKind, Operator, Site};
use crate::types::Overload;

pub fn binary_of(op: Arithmetic) -> Binary {
    match op {
        Arithmetic::Add => Binary::Add,
        Arithmetic::Sub => Binary::Sub,
        Arithmetic::Mul => Binary::Mul,
        Arithmetic::Div => Binary::Div,
        Arithmetic::Rem => Binary::Rem,
        Arithmetic::BitAnd => Binary::And,
        Arithmetic::BitOr => Binary::Or,
        Arithmetic::BitXor => Binary::Xor,
        Arithmetic::Shl => Binary::Shl,
        Arithmetic::Shr => Binary::Shr,
    }
}

impl Writer {
    /// `a op b` on primitives, with the checks that Rust makes.
    pub fn arithmetic(&self, op: Arithmetic, a: Atom, mut b: Atom) -> Flow<Atom> {
        let ty = self.ty(a);
        let shifts = matches!(op, Arithmetic::Shl | Arithmetic::Shr);
        if ty != self.ty(b) && !shifts {
            return self.unsupported("this operator on two different types");
        }
        match op {
            _ if !ty.is_integer() => {}
            Arithmetic::Div | Arithmetic::Rem => {
                self.check(FaultKind::ZeroDivisor(op), self.ne(b, self.like(b, 0)), &[])?;
                self.check(FaultKind::Overflow(op), self.not(self.quotient_overflows(a, b)), &[])?;
            }
            Arithmetic::Shl | Arithmetic::Shr => {
                if self.overflow_checks() {
                    self.check(FaultKind::Overflow(op), self.shift_fits(a, b), &[])?;
                }
                b = self.cast(ty, b);
            }
            Arithmetic::Add | Arithmetic::Sub | Arithmetic::Mul if self.overflow_checks() => {
                self.check_overflow(op, self.overflows(binary_of(op), a, b))?;
            }
            _ => {}
        }
        Ok(self.binary(binary_of(op), a, b))
    }

    /// Faults if `overflows`, where the unit has overflow checks on.
    pub fn check_overflow(&self, op: Arithmetic, overflows: Atom) -> Flow<()> {
        match self.overflow_checks() {
            true => self.check(FaultKind::Overflow(op), self.not(overflows), &[]),
            false => Ok(()),
        }
    }

    /// Whether this is `MIN / -1`.
    pub fn quotient_overflows(&self, a: Atom, b: Atom) -> Atom {
        match self.ty(a).is_signed() {
            true => self.and(self.eq(b, self.like(b, -1)), self.is_least(a)),
            false => FALSE,
        }
    }

    pub fn is_least(&self, a: Atom) -> Atom {
        self.eq(a, self.like(a, self.ty(a).limits().0))
    }

    /// Whether `a` has more bits than `count`, which is not negative.
    pub fn shift_fits(&self, a: Atom, count: Atom) -> Atom {
        let below = self.lt(count, self.like(count, self.ty(a).bits().into()));
        self.and(self.le(self.like(count, 0), count), below)
    }

    /// Faults if `-a` overflows, where the unit has overflow checks on.
    pub fn check_negation(&self, a: Atom) -> Flow<()> {
        match self.overflow_checks() && self.ty(a).is_signed() {
            true => self.check(FaultKind::NegOverflow, self.not(self.is_least(a)), &[]),
            false => Ok(()),
        }
    }

    pub fn negate(&self, a: Atom) -> Flow<Atom> {
        self.check_negation(a).map(|()| self.neg(a))
    }
}

/// The name and the operators of one of the user's own types.
pub fn overloads(value: &Value) -> Option<(&'static str, &[Overload])> {
    match value {
        Value::Parts(Form::Struct(layout), _) => Some((layout.name, &layout.operators)),
        Value::Enum(layout, _) => Some((layout.name, &layout.operators)),
        _ => None,
    }
}

impl Elaborator<'_> {
    /// The routine that rustc chose for an operator, if it is not the standard one.
    pub(super) fn operator_routine(&self, site: Option<Site>) -> Flow<Option<Routine>> {
        match site.map(|site| self.fact(site)).transpose()? {
            None | Some(Fact::Builtin) => Ok(None),
            Some(Fact::Routine(routine)) => Ok(Some(routine)),
            Some(_) => self.ir.unsupported("this operator"),
        }
    }

    /// In generic code, the routine for an operator whose left operand is of the user's own type.
    pub(super) fn overload(
        &self,
        operator: Operator,
        left: &Value,
        right: Option<&Value>,
    ) -> Flow<Option<Routine>> {
        let Some((name, operators)) = overloads(left) else { return Ok(None) };
        let wanted = match right {
            None => Some(None),
            Some(Value::Scalar(atom)) => Some(Some(self.ir.ty(*atom))),
            Some(right) => overloads(right).filter(|(other, _)| *other == name).map(|_| None),
        };
        match operators.iter().find(|o| o.operator == operator && Some(o.right) == wanted) {
            Some(overload) => Ok(Some(overload.routine)),
            None => self.ir.refuse(format!(
                "this operator of `{name}` is not a routine; mark its `impl` `#[offload(routine)]`"
            )),
        }
    }

    pub(super) fn negation(&mut self, operand: &Expr, site: Option<Site>) -> Flow<Value> {
        if let ExprKind::Literal(literal, ty) = &operand.kind {
            return self.literal(literal, self.literal_type(literal, *ty)?, true).map(Value::from);
        }
        self.unary(Operator::Neg, operand, site, |this, operand| match operand {
            Value::Parts(Form::Complex, _) => {
                let z = this.complex(operand)?;
                Ok(Value::complex(this.ir.negate(z.re)?, this.ir.negate(z.im)?))
            }
            operand => this.ir.negate(this.atom(operand)?).map(Value::from),
        })
    }

    pub(super) fn complement(&mut self, operand: &Expr, site: Option<Site>) -> Flow<Value> {
        self.unary(Operator::Not, operand, site, |this, operand| {
            Ok(this.ir.not(this.atom(operand)?).into())
        })
    }

    fn unary(
        &mut self,
        operator: Operator,
        operand: &Expr,
        site: Option<Site>,
        standard: fn(&mut Self, Value) -> Flow<Value>,
    ) -> Flow<Value> {
        let operand = self.value(operand)?;
        if let Some(routine) = self.operator_routine(site)? {
            return self.call_routine(routine, vec![operand]);
        }
        let operand = self.operand(operand)?;
        match self.overload(operator, &operand, None)? {
            Some(routine) => self.call_routine(routine, vec![operand]),
            None => standard(self, operand),
        }
    }

    /// The operand of a standard operator, which takes references to numbers too.
    fn operand(&mut self, value: Value) -> Flow<Value> {
        let borrowed = matches!(value, Value::Ref(_));
        let value = self.data(value)?;
        match overloads(&value) {
            Some((name, _)) if borrowed => self.ir.refuse(format!(
                "generic code cannot use an operator on `&{name}` on a device; dereference it"
            )),
            _ => Ok(value),
        }
    }

    pub(super) fn binary(
        &mut self,
        op: Arithmetic,
        left: &Expr,
        right: &Expr,
        site: Option<Site>,
    ) -> Flow<Value> {
        let (left, right) = (self.value(left)?, self.value(right)?);
        match self.operator_routine(site)? {
            Some(routine) => self.call_routine(routine, vec![left, right]),
            None => self.apply(op, left, right),
        }
    }

    /// `left op right`, where rustc has named no routine.
    pub(super) fn apply(&mut self, op: Arithmetic, left: Value, right: Value) -> Flow<Value> {
        let (left, right) = (self.operand(left)?, self.operand(right)?);
        if let Some(routine) = self.overload(Operator::Binary(op), &left, Some(&right))? {
            return self.call_routine(routine, vec![left, right]);
        }
        match (&left, &right) {
            (Value::Scalar(a), Value::Scalar(b)) => self.ir.arithmetic(op, *a, *b).map(Value::from),
            _ => self.complex_arithmetic(op, left, right),
        }
    }

    pub(super) fn compound(
        &mut self,
        op: Arithmetic,
        target: &Expr,
        value: &Expr,
        site: Option<Site>,
    ) -> Flow<Value> {
        let routine = self.operator_routine(site)?;
        let (place, value) = self.assignment_operands(target, value, routine.is_some())?;
        if let Some(routine) = routine {
            return self.call_routine(routine, vec![place.reference(), value]);
        }
        let (old, value) = (self.load(&place)?, self.operand(value)?);
        if let Some(routine) = self.overload(Operator::Assign(op), &old, Some(&value))? {
            return self.call_routine(routine, vec![place.reference(), value]);
        }
        let new = self.apply(op, old, value)?;
        self.store(&place, new).map(|()| Value::UNIT)
    }

    /// Rust evaluates the right side first between primitives, and otherwise the left.
    pub(super) fn assignment_operands(
        &mut self,
        target: &Expr,
        value: &Expr,
        left_first: bool,
    ) -> Flow<(Place, Value)> {
        let ir = self.ir;
        let (right, value) = self.nested(false, |this| this.value(value))?;
        let (left, place) = self.nested(false, |this| {
            let place = this.place(target, Usage::Write)?;
            this.peel(place)
        })?;
        let primitive = !left_first
            && matches!(value, Some(Value::Scalar(_)) | None)
            && place.as_ref().is_none_or(|place| self.form(place).is_none());
        let sides = [(right, value.is_some()), (left, place.is_some())];
        let mut sides = sides.into_iter();
        while let Some((block, ends)) = if primitive { sides.next() } else { sides.next_back() } {
            ir.splice(block);
            if !ends {
                break;
            }
        }
        place.zip(value).ok_or(Stop::Diverged)
    }
}
