//! Equality and order.

use super::choice::{Choice, Family};
use super::expr::Usage;
use super::loops::Directions;
use super::operator::overloads;
use super::value::{Form, Place, Value};
use super::writer::{FALSE, TRUE, Writer, count, number};
use super::{Elaborator, Flow};
use crate::facts::Datum;
use crate::ir::{Atom, Comparison};
use crate::scalar::{Constant, Scalar};
use crate::syntax::{Expr, Operator, Site};
use crate::types::{Derives, Enum, Type};
use std::any::TypeId;
use std::cmp::Ordering;
use std::mem::discriminant;
use std::sync::Arc;

/// The answer of `partial_cmp` as an `i8`: the tag of an `Ordering`, or this for `None`.
const UNORDERED: i8 = 2;

/// The most variants of an enum whose own comparisons are tabulated.
const MOST_VARIANTS: usize = 512;

/// Whose idea of equality counts.
#[derive(Clone, Copy, PartialEq)]
enum Equality {
    Operator,
    /// A pattern's, which compares field by field.
    Structural,
}

/// The `Ordering` with this tag.
pub fn ordering(tag: Atom) -> Value {
    let layout = Enum {
        id: TypeId::of::<Ordering>(),
        name: "Ordering",
        tag: Scalar::I8,
        variants: (-1..=1).map(|tag| Constant::integer(Scalar::I8, tag)).collect(),
        equal: Some(|a, b| a == b),
        order: Some(|a, b| Some(a.cmp(&b))),
        derives: Derives::ALL,
        operators: Vec::new(),
    };
    Value::Enum(Arc::new(layout), tag)
}

/// A derived comparison takes two values of one type.
fn are_of_two_types(a: &Value, b: &Value) -> bool {
    overloads(a).map(|it| it.id) != overloads(b).map(|it| it.id)
}

/// Whether choices of these families compare variant by variant.
fn is_derived(a: &Family, b: &Family, has: fn(&Derives) -> bool) -> bool {
    match (a, b) {
        (Family::Derived(a), Family::Derived(b)) => a.id == b.id && has(&a.derives),
        _ => discriminant(a) == discriminant(b),
    }
}

fn code(value: i8) -> Atom {
    number(Scalar::I8, value.into())
}

impl Writer {
    /// `partial_cmp` of two scalars, as a code.
    pub fn order(&self, a: Atom, b: Atom) -> Atom {
        let neither = match self.ty(a).is_float() {
            true => self.select(self.eq(a, b), code(0), code(UNORDERED)),
            false => code(0),
        };
        self.select(self.lt(a, b), code(-1), self.select(self.lt(b, a), code(1), neither))
    }

    /// The `Option<Ordering>` of a code.
    pub fn partial_ordering(&self, order: Atom) -> Value {
        ordering(order).some_if(self.ne(order, code(UNORDERED)))
    }

    fn satisfies(&self, order: Atom, op: Comparison) -> Atom {
        self.and(self.ne(order, code(UNORDERED)), self.compare(op, order, code(0)))
    }
}

impl Elaborator<'_> {
    pub(super) fn comparison(
        &mut self,
        op: Comparison,
        left: &Expr,
        right: &Expr,
        site: Option<Site>,
    ) -> Flow<Value> {
        let left = self.compared(left)?;
        let right = self.compared(right)?;
        let Some(routine) = self.operator_routine(site)? else {
            return self.compare(op, left, right).map(Value::from);
        };
        let answer = self.call_routine(routine, vec![left.reference(), right.reference()])?;
        Ok(match op {
            Comparison::Eq => self.atom(answer)?,
            Comparison::Ne => self.ir.not(self.atom(answer)?),
            _ => self.ir.satisfies(self.order_code(answer)?, op),
        }
        .into())
    }

    /// An operand of a comparison. A number is read at once, and anything else is borrowed.
    fn compared(&mut self, operand: &Expr) -> Flow<Place> {
        let place = self.place(operand, Usage::Read)?;
        let place = self.peel(place)?;
        let opaque = matches!(place.ty(), Some(Type::Opaque { .. }));
        if opaque || self.holds_sequence(&place) || self.form(&place).is_some() {
            return Ok(place);
        }
        self.load(&place).map(Value::place)
    }

    pub(super) fn compare(&mut self, op: Comparison, left: Place, right: Place) -> Flow<Atom> {
        let ir = self.ir;
        Ok(match (op, &left, &right) {
            (_, Place::Value(Value::Scalar(a)), Place::Value(Value::Scalar(b))) => {
                self.shun_unordered(*a, *b)?;
                ir.compare(op, *a, *b)
            }
            (_, Place::Value(Value::Enum(layout, a)), Place::Value(Value::Enum(_, b)))
                if layout.variants.is_empty() =>
            {
                ir.compare(op, *a, *b)
            }
            (Comparison::Eq, ..) => self.equal(left, right, Equality::Operator)?,
            (Comparison::Ne, ..) => ir.not(self.equal(left, right, Equality::Operator)?),
            _ => ir.satisfies(self.order(left, right)?, op),
        })
    }

    /// Whether `place` matches a constant.
    pub(super) fn identical(&mut self, place: Place, constant: Place) -> Flow<Atom> {
        self.equal(place, constant, Equality::Structural)
    }

    fn equal(&mut self, left: Place, right: Place, how: Equality) -> Flow<Atom> {
        let ir = self.ir;
        let (left, right) = (self.peel(left)?, self.peel(right)?);
        if self.holds_choice(&left) {
            let (a, b) = (self.variants(&left)?, self.variants(&right)?);
            if how == Equality::Operator && !is_derived(&a.family, &b.family, |it| it.equal) {
                let (a, b) = (self.load(&left)?, self.load(&right)?);
                return self
                    .compare_own(Operator::Equal, a, b)
                    .and_then(|answer| self.atom(answer));
            }
            let mut any = FALSE;
            for (both, a, b) in self.same_variants(&a, &b) {
                any = ir.or(any, self.and_then(both, |this| this.equal(a, b, how))?);
            }
            return Ok(any);
        }
        if self.holds_sequence(&left) {
            let len = self.sequence_len(&left)?;
            let same_len = ir.eq(len, self.sequence_len(&right)?);
            return self.and_then(same_len, |this| {
                let all = ir.declare(TRUE);
                this.counted((count(0), len), &Directions::NONE, &mut |this, k, _| {
                    let (a, b) = (this.element(&left, k)?, this.element(&right, k)?);
                    ir.write(all, this.and_then(ir.read(all), |this| this.equal(a, b, how))?);
                    Ok(())
                })?;
                Ok(ir.read(all))
            });
        }
        match (self.load(&left)?, self.load(&right)?) {
            (Value::Scalar(a), Value::Scalar(b)) => Ok(ir.eq(a, b)),
            (Value::Enum(_, a), Value::Enum(_, b)) if how == Equality::Structural => {
                Ok(ir.eq(a, b))
            }
            (Value::Enum(layout, a), Value::Enum(other, b)) if layout.id == other.id => {
                let Some(equal) = layout.equal else { return self.refuse_comparison() };
                let answer = |i, j| i8::from(equal(i, j));
                match self.tabulate_pairs(&layout, (a, b), &answer, &|i, j| i8::from(i == j))? {
                    Some(answer) => Ok(ir.ne(answer, code(0))),
                    None => Ok(ir.eq(a, b)),
                }
            }
            (Value::Parts(Form::Local(..), _), _) => self.refuse_comparison(),
            (Value::Host(host), _) => self.refuse_opaque(&host),
            (a, b)
                if how == Equality::Operator
                    && (are_of_two_types(&a, &b)
                        || matches!(&a, Value::Parts(Form::Struct(it), _) if !it.derives.equal)) =>
            {
                let answer = self.compare_own(Operator::Equal, a, b)?;
                self.atom(answer)
            }
            (Value::Parts(_, a), Value::Parts(_, b)) => {
                a.into_iter().zip(b).try_fold(TRUE, |all, (a, b)| {
                    self.and_then(all, |this| this.equal(a.place(), b.place(), how))
                })
            }
            _ => self.refuse_comparison(),
        }
    }

    /// For each variant that both may be: whether they are, and their payloads.
    fn same_variants(&self, a: &Choice<Place>, b: &Choice<Place>) -> Vec<(Atom, Place, Place)> {
        let pairs = a.payloads.iter().zip(&b.payloads).enumerate();
        let both = |k| self.ir.and(a.is(self.ir, k), b.is(self.ir, k));
        pairs
            .filter_map(|(k, (x, y))| x.clone().zip(y.clone()).map(|(x, y)| (both(k), x, y)))
            .collect()
    }

    /// What a sort makes of a NaN depends on its algorithm.
    fn shun_unordered(&self, a: Atom, b: Atom) -> Flow<()> {
        let ir = self.ir;
        match self.sorting && ir.ty(a).is_float() {
            true => ir.doubt_unless(ir.and(ir.eq(a, a), ir.eq(b, b)), crate::ir::Doubt::Nan),
            false => Ok(()),
        }
    }

    fn sequence_len(&mut self, place: &Place) -> Flow<Atom> {
        if place.is_grid() { self.refuse_comparison() } else { self.len(place) }
    }

    fn refuse_comparison<T>(&self) -> Flow<T> {
        self.ir.refuse("values of this type cannot be compared on a device; compare their parts")
    }

    fn compare_own(&mut self, operator: Operator, a: Value, b: Value) -> Flow<Value> {
        match self.overload(operator, &a, Some(&b))? {
            Some(routine) => {
                self.call_routine(routine, vec![a.place().reference(), b.place().reference()])
            }
            None => self.refuse_comparison(),
        }
    }

    /// The code of an `Option<Ordering>`.
    fn order_code(&mut self, answer: Value) -> Flow<Atom> {
        match self.data(answer)?.option() {
            Some((_, None)) => Ok(code(UNORDERED)),
            Some((some, Some(Value::Enum(_, tag)))) => {
                Ok(self.ir.select(some, tag, code(UNORDERED)))
            }
            _ => self.refuse_comparison(),
        }
    }

    /// `partial_cmp`, as a code.
    pub(super) fn order(&mut self, left: Place, right: Place) -> Flow<Atom> {
        let ir = self.ir;
        let (left, right) = (self.peel(left)?, self.peel(right)?);
        if self.holds_choice(&left) {
            let (a, b) = (self.variants(&left)?, self.variants(&right)?);
            if !is_derived(&a.family, &b.family, |it| it.order) {
                let (a, b) = (self.load(&left)?, self.load(&right)?);
                return self
                    .compare_own(Operator::Order, a, b)
                    .and_then(|answer| self.order_code(answer));
            }
            let mut order = ir.order(a.which, b.which);
            for (both, a, b) in self.same_variants(&a, &b) {
                let chosen = self.branch(
                    both,
                    |this| this.order(a, b).map(Value::from),
                    |_| Ok(order.into()),
                )?;
                order = self.atom(chosen)?;
            }
            return Ok(order);
        }
        if self.holds_sequence(&left) {
            let (m, n) = (self.sequence_len(&left)?, self.sequence_len(&right)?);
            let order = ir.declare(code(0));
            self.counted((count(0), ir.min(m, n)), &Directions::NONE, &mut |this, k, _| {
                let (a, b) = (this.element(&left, k)?, this.element(&right, k)?);
                ir.write(order, this.break_tie(ir.read(order), a, b)?);
                Ok(())
            })?;
            let order = ir.read(order);
            return Ok(ir.select(ir.is_zero(order), ir.order(m, n), order));
        }
        match (self.load(&left)?, self.load(&right)?) {
            (Value::Scalar(a), Value::Scalar(b)) => {
                self.shun_unordered(a, b).map(|()| ir.order(a, b))
            }
            (a @ Value::Parts(Form::Wide { .. }, _), b) => {
                Ok(ir.wide_order(self.wide(a)?, self.wide(b)?))
            }
            (Value::Enum(layout, a), Value::Enum(other, b)) if layout.id == other.id => {
                let Some(order) = layout.order else { return self.refuse_comparison() };
                let answer = |i, j| order(i, j).map_or(UNORDERED, |order| order as i8);
                let tag = |i: usize| layout.variants[i].as_integer();
                let by_tag = |i, j| tag(i).cmp(&tag(j)) as i8;
                let answer = self.tabulate_pairs(&layout, (a, b), &answer, &by_tag)?;
                Ok(answer.unwrap_or_else(|| ir.order(a, b)))
            }
            (a, b) if are_of_two_types(&a, &b) => {
                let answer = self.compare_own(Operator::Order, a, b)?;
                self.order_code(answer)
            }
            (Value::Parts(form, a), Value::Parts(_, b))
                if matches!(&form, Form::Tuple)
                    || matches!(&form, Form::Struct(it) if it.derives.order) =>
            {
                (a.into_iter().zip(b))
                    .try_fold(code(0), |order, (a, b)| self.break_tie(order, a.place(), b.place()))
            }
            (a, b) => {
                let answer = self.compare_own(Operator::Order, a, b)?;
                self.order_code(answer)
            }
        }
    }

    fn break_tie(&mut self, order: Atom, a: Place, b: Place) -> Flow<Atom> {
        let next = |this: &mut Self| this.order(a, b).map(Value::from);
        let order = self.branch(self.ir.is_zero(order), next, |_| Ok(order.into()))?;
        self.atom(order)
    }

    /// What a hand-written comparison says of two variants, unless it always gives the `usual`.
    fn tabulate_pairs(
        &mut self,
        layout: &Enum,
        (a, b): (Atom, Atom),
        answer: &dyn Fn(usize, usize) -> i8,
        usual: &dyn Fn(usize, usize) -> i8,
    ) -> Flow<Option<Atom>> {
        let (ir, n) = (self.ir, layout.variants.len());
        let pairs = || (0..n).flat_map(|i| (0..n).map(move |j| (i, j)));
        if pairs().all(|(i, j)| answer(i, j) == usual(i, j)) {
            return Ok(None);
        }
        if n > MOST_VARIANTS {
            return self.refuse_comparison();
        }
        let position = |tag| {
            let variants = layout.variants.iter().enumerate();
            variants
                .fold(count(0), |found, (k, &v)| ir.select(ir.eq(tag, v.into()), count(k), found))
        };
        let bytes = pairs().map(|(i, j)| answer(i, j) as u8).collect();
        let datum = Datum::Slice { element: Type::Scalar(Scalar::I8), len: n * n, bytes };
        let table = self.datum(&datum, layout.name)?;
        let entry = self.element(&table, ir.add(ir.mul(position(a), count(n)), position(b)))?;
        self.atom(entry.reference()).map(Some)
    }

    /// `Ord::min` or `Ord::max`: of equal values, the first is the least and the second the greatest.
    pub(super) fn extreme(&mut self, greatest: bool, a: Value, b: Value) -> Flow<Value> {
        let ir = self.ir;
        if let (Value::Scalar(a), Value::Scalar(b)) = (&a, &b) {
            return Ok(if greatest { ir.max(*a, *b) } else { ir.min(*a, *b) }.into());
        }
        let descends = self.compare(Comparison::Lt, b.shared().place(), a.shared().place())?;
        self.keep(greatest, descends, a, b)
    }

    /// The greater or the lesser of two values, given whether `a` is greater than `b`.
    pub(super) fn keep(
        &mut self,
        greatest: bool,
        descends: Atom,
        a: Value,
        b: Value,
    ) -> Flow<Value> {
        let (low, high) = if greatest { (a, b) } else { (b, a) };
        self.branch(descends, |_| Ok(low), |_| Ok(high))
    }

    /// Whether a range holds `item`.
    pub(super) fn range_contains(
        &mut self,
        form: &Form,
        limits: Vec<Value>,
        item: Value,
    ) -> Flow<Atom> {
        let Form::Range { start, inclusive, .. } = *form else { return Ok(FALSE) };
        let (item, mut holds) = (self.ordinal(item)?, TRUE);
        for (k, limit) in limits.into_iter().enumerate() {
            let op = match (start && k == 0, inclusive) {
                (true, _) => Comparison::Ge,
                (false, true) => Comparison::Le,
                (false, false) => Comparison::Lt,
            };
            holds = self.ir.and(holds, self.ir.compare(op, item, self.ordinal(limit)?));
        }
        Ok(holds)
    }
}
