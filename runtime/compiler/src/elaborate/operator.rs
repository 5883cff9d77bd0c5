//! Arithmetic operators, and compound assignment.

use super::choice::{Choice, Family};
use super::expr::Usage;
use super::value::{Form, Place, Value};
use super::writer::{FALSE, Writer};
use super::{Elaborator, Flow, Stop};
use crate::facts::{Fact, Routine};
use crate::ir::{Atom, Binary, FaultKind};
use crate::syntax::{Arithmetic, Expr, ExprKind, Operator, Site};
use crate::types::{Operand, Overload, StructKind};
use std::any::TypeId;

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

/// A type whose operators are not the standard library's.
pub struct Overloading<'v> {
    pub id: TypeId,
    name: &'static str,
    operators: &'v [Overload],
    pub is_foreign: bool,
}

pub fn find(operators: &[Overload], operator: Operator, right: Operand) -> Option<Routine> {
    operators.iter().find(|it| (it.operator, it.right) == (operator, right)).map(|it| it.routine)
}

/// The routine that a value's type has for an operator.
pub fn routine_of(value: &Value, operator: Operator, right: Operand) -> Option<Routine> {
    find(overloads(value)?.operators, operator, right)
}

/// What combines any number of items with `op`.
pub fn identity_of(op: Arithmetic) -> Operator {
    if op == Arithmetic::Mul { Operator::Product } else { Operator::Sum }
}

pub fn overloads(value: &Value) -> Option<Overloading<'_>> {
    let (id, name, operators) = match value {
        Value::Parts(Form::Struct(it), _) => (it.id, it.name, &it.operators),
        Value::Enum(it, _) if !it.variants.is_empty() => (it.id, it.name, &it.operators),
        Value::Choice(Choice { family: Family::Derived(it), .. }) => {
            (it.id, it.name, &it.operators)
        }
        _ => return None,
    };
    let is_foreign =
        matches!(value, Value::Parts(Form::Struct(it), _) if it.kind != StructKind::Derived);
    Some(Overloading { id, name, operators, is_foreign })
}

/// The form and the parts of a value whose operators act on each part.
pub fn lanes(value: &Value) -> Option<(&Form, &[Value])> {
    match value {
        Value::Parts(form @ Form::Struct(it), parts)
            if it.kind == (StructKind::Foreign { lanes: true }) =>
        {
            Some((form, parts))
        }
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
        let Some(Overloading { id, name, operators, .. }) = overloads(left) else {
            return Ok(None);
        };
        let wanted = match right {
            None => Some(Operand::Own),
            Some(Value::Scalar(atom)) => Some(Operand::Scalar(self.ir.ty(*atom))),
            Some(right) => overloads(right)
                .map(|it| if it.id == id { Operand::Own } else { Operand::Other(it.id) }),
        };
        // Lanes pair off with those of the same type, or each meets the same scalar.
        let has_lanes =
            lanes(left).is_some() && matches!(wanted, Some(Operand::Own | Operand::Scalar(_)));
        let is_foreign = overloads(left).is_some_and(|it| it.is_foreign);
        match wanted.and_then(|right| find(operators, operator, right)) {
            Some(routine) => Ok(Some(routine)),
            None if has_lanes || is_foreign && matches!(operator, Operator::Assign(_)) => Ok(None),
            None if is_foreign => self.ir.refuse(format!(
                "a device does not have this operator of `{name}`; apply it to the fields"
            )),
            None => self.ir.refuse(format!(
                "this operator of `{name}` is not a routine; mark its `impl` `#[offload(routine)]`"
            )),
        }
    }

    pub(super) fn negation(&mut self, operand: &Expr, site: Option<Site>) -> Flow<Value> {
        if let ExprKind::Literal(literal, ty) = &operand.kind {
            return self.literal_value(literal, *ty, true);
        }
        self.unary(Operator::Neg, operand, site, |this, operand| match operand {
            Value::Parts(Form::Wide { .. }, _) => this.wide_negation(operand),
            operand => this.ir.negate(this.atom(operand)?).map(Value::from),
        })
    }

    pub(super) fn complement(&mut self, operand: &Expr, site: Option<Site>) -> Flow<Value> {
        self.unary(Operator::Not, operand, site, |this, operand| match operand {
            Value::Parts(Form::Wide { .. }, _) => this.wide_not(operand),
            operand => Ok(this.ir.not(this.atom(operand)?).into()),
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
            None => self.each_lane(operand.clone(), operand, &|this, lane, _| standard(this, lane)),
        }
    }

    /// Applies `op` to each pair of scalars, where a lone scalar stands for every lane.
    fn each_lane(
        &mut self,
        left: Value,
        right: Value,
        op: &dyn Fn(&mut Self, Value, Value) -> Flow<Value>,
    ) -> Flow<Value> {
        let Some((form, parts)) = lanes(&left).or(lanes(&right)) else {
            return op(self, left, right);
        };
        let lane = |value: &Value, k: usize| lanes(value).map_or(value, |it| &it.1[k]).clone();
        let parts = (0..parts.len()).map(|k| self.each_lane(lane(&left, k), lane(&right, k), op));
        Ok(Value::Parts(form.clone(), parts.collect::<Flow<_>>()?))
    }

    /// The operand of a standard operator, which takes references to numbers too.
    fn operand(&mut self, value: Value) -> Flow<Value> {
        let borrowed = matches!(value, Value::Ref(_));
        let value = self.data(value)?;
        match overloads(&value) {
            Some(Overloading { name, is_foreign: false, .. }) if borrowed => {
                self.ir.refuse(format!(
                    "generic code cannot use an operator on `&{name}` on a device; dereference it"
                ))
            }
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
        if let Value::Scalar(number) = left
            && let Some(routine) =
                routine_of(&right, Operator::Binary(op), Operand::Before(self.ir.ty(number)))
        {
            return self.call_routine(routine, vec![left, right]);
        }
        match (&left, &right) {
            (Value::Scalar(a), Value::Scalar(b)) => self.ir.arithmetic(op, *a, *b).map(Value::from),
            (Value::Parts(Form::Wide { .. }, _), _) => self.wide_arithmetic(op, left, right),
            (Value::Host(host), _) | (_, Value::Host(host)) => self.refuse_opaque(host),
            (Value::Scalar(_), _) | (_, Value::Scalar(_) | Value::Parts(Form::Struct(_), _))
                if lanes(&left).or(lanes(&right)).is_some() =>
            {
                self.each_lane(left, right, &|this, a, b| this.apply(op, a, b))
            }
            _ => self
                .ir
                .refuse("this operator is not a routine; mark its `impl` `#[offload(routine)]`"),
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
        self.assign_with(op, &place, value)
    }

    /// `place op= value`, where rustc has named no routine.
    pub(super) fn assign_with(
        &mut self,
        op: Arithmetic,
        place: &Place,
        value: Value,
    ) -> Flow<Value> {
        if place.is_grid() {
            return self.update_grid(op, place, value);
        }
        let (old, value) = (self.load(place)?, self.operand(value)?);
        if let Some(routine) = self.overload(Operator::Assign(op), &old, Some(&value))? {
            return self.call_routine(routine, vec![place.clone().reference(), value]);
        }
        let new = self.apply(op, old, value)?;
        self.store(place, new).map(|()| Value::UNIT)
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
