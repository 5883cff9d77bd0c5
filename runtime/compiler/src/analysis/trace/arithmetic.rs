//! The symbolic result of each operation.

use super::Tracer;
use super::value::{Function, Integer, Value};
use crate::analysis::Interval;
use crate::analysis::model::{Depth, Source};
use crate::analysis::solver::{Formula, Linear};
use crate::interpret::evaluate;
use crate::ir::{Atom, Binary, Comparison, Op, Origin, Unary, Var};
use crate::scalar::{Constant, Scalar};
use std::rc::Rc;

/// The variable that an operation defines.
#[derive(Clone, Copy)]
pub struct Target {
    pub var: Var,
    pub ty: Scalar,
    pub depth: Depth,
}

impl Tracer<'_> {
    pub(super) fn define(&mut self, var: Var, op: &Op, origin: Origin) {
        let mut depth = 0;
        op.for_each_operand(|atom| depth = depth.max(atom.var().map_or(0, |v| self.depths[v])));
        let varies = match op {
            Op::Load(address) => self.subject.survey.written[address.buffer],
            op => !op.is_pure(),
        };
        let depth = if varies { self.depth } else { depth };
        let target = Target { var, ty: self.ty(var), depth };
        let value = match op {
            Op::Load(address) => Rc::new(self.load(*address, target, origin)),
            _ if target.ty.is_float() => Rc::new(Value::Float),
            Op::Copy(atom) => self.value(*atom),
            Op::Read(cell) => {
                self.cell(*cell).unwrap_or_else(|| Rc::new(self.unknown(target.ty, depth)))
            }
            _ => {
                self.thorough = self.subject.relevance.vars[var];
                let value = self.operation(op, target);
                self.thorough = true;
                Rc::new(value.unwrap_or_else(|| self.unknown(target.ty, depth)))
            }
        };
        self.bind(var, value, depth);
    }

    /// It is `None` if nothing is known of the result.
    fn operation(&mut self, op: &Op, target: Target) -> Option<Value> {
        let Target { ty, depth, .. } = target;
        match *op {
            Op::Binary(how @ (Binary::Add | Binary::Sub | Binary::Mul), a, b) => {
                let (a, b) = (self.operand(a), self.operand(b));
                return self.ring(how, &a, &b, target);
            }
            Op::Unary(Unary::Neg, a) => {
                let a = self.operand(a);
                return self.ring(Binary::Sub, &Value::Exact(Integer::constant(0)), &a, target);
            }
            Op::Binary(Binary::Shl, a, count) => return self.shift_left(a, count, target),
            Op::Cast(a) | Op::Bits(a) => return self.cast(a, target),
            _ => {}
        }
        let constant = |atom| Some(Constant::integer(self.ty(atom), self.known(atom)?));
        if let Some(result) = evaluate(op, ty, constant) {
            return Some(Value::constant(result));
        }
        match *op {
            Op::Unary(Unary::Not, a) if ty == Scalar::Bool => {
                Some(Value::Bool(self.condition(a).negated()))
            }
            Op::Binary(how, a, b) if ty == Scalar::Bool => {
                let (a, b) = (self.condition(a), self.condition(b));
                let formula = match how {
                    Binary::And | Binary::Min => Formula::all([a, b]),
                    Binary::Or | Binary::Max => Formula::any([a, b]),
                    Binary::Xor => a.choose(b.negated(), b),
                    _ => return None,
                };
                Some(self.boolean(formula, depth))
            }
            Op::Unary(how, a) => self.unary(how, a, target),
            Op::Binary(how @ (Binary::Div | Binary::Rem), a, b) => self.division(how, a, b, target),
            Op::Binary(how @ (Binary::Min | Binary::Max), a, b) => {
                let (a, b) = (self.integer(a), self.integer(b));
                Some(Value::Exact(self.extreme(how == Binary::Max, a, b)))
            }
            Op::Binary(how, a, b) => self.bitwise(how, a, b, target).map(Value::Exact),
            Op::Compare(_, a, _) if self.ty(a).is_float() => None,
            Op::Compare(how, a, b) => {
                Some(Value::Bool(compare(&self.integer(a), how, &self.integer(b))))
            }
            Op::Overflows(how, a, b) => self.overflows(how, a, b, depth).map(Value::Bool),
            Op::Select(condition, a, b) => Some(self.select(condition, a, b, ty)),
            _ => None,
        }
    }

    /// An integer, exact if the context now shows that it has not wrapped.
    pub(super) fn operand(&mut self, atom: Atom) -> Rc<Value> {
        let value = self.value(atom);
        let Value::Modular(form) = &*value else { return value };
        self.unwrapped(form, self.ty(atom)).map_or(value, |exact| Rc::new(Value::Exact(exact)))
    }

    /// `Add`, `Sub` or `Mul`, which keep congruences.
    pub(super) fn ring(
        &mut self,
        how: Binary,
        a: &Value,
        b: &Value,
        target: Target,
    ) -> Option<Value> {
        let Target { var, ty, depth } = target;
        if let (Value::Exact(a), Value::Exact(b)) = (a, b)
            && let Some(Integer { form, bounds }) = self.unbounded(how, a, b, depth)
        {
            let result = self.fitting(&form, bounds, ty);
            self.trace.vars[var].never_wraps = result.is_some();
            return Some(result.map_or_else(|| self.congruent(form, ty), Value::Exact));
        }
        let [a, b] = [a, b].map(|value| match value {
            Value::Exact(Integer { form, .. }) | Value::Modular(form) => {
                form.clone().reduced(ty.bits())
            }
            _ => unreachable!("arithmetic is on integers"),
        });
        let form = match how {
            Binary::Add => a.combine(1, &b, 1),
            Binary::Sub => a.combine(1, &b, -1),
            _ if a.terms.is_empty() => b.scaled(a.constant),
            _ if b.terms.is_empty() => a.scaled(b.constant),
            _ => None,
        };
        Some(self.congruent(form?, ty))
    }

    /// What `Add`, `Sub` or `Mul` gives in unbounded integers.
    fn unbounded(
        &mut self,
        how: Binary,
        a: &Integer,
        b: &Integer,
        depth: Depth,
    ) -> Option<Integer> {
        let (form, bounds) = match (how, a.bounds.single(), b.bounds.single()) {
            (Binary::Add, ..) => (a.form.combine(1, &b.form, 1)?, a.bounds.plus(b.bounds)?),
            (Binary::Sub, ..) => (a.form.minus(&b.form), a.bounds.plus(b.bounds.scaled(-1)?)?),
            (_, Some(factor), _) => (b.form.scaled(factor)?, b.bounds.scaled(factor)?),
            (_, _, Some(factor)) => (a.form.scaled(factor)?, a.bounds.scaled(factor)?),
            _ => {
                let [x, y] = [a, b].map(|x| self.narrow(&x.form, x.bounds).unwrap_or(x.bounds));
                let mut bounds = x.times(y)?;
                if a.form == b.form {
                    bounds = Interval::new(bounds.low.max(0), bounds.high);
                }
                let product = Function::Product(a.form.clone(), b.form.clone(), bounds);
                let symbol = self.function(product, |t| t.trace.model.opaque(bounds, depth));
                (Linear::symbol(symbol), bounds)
            }
        };
        Some(Integer { bounds: bounds.within(self.trace.model.range(&form)?), form })
    }

    fn overflows(&mut self, how: Binary, a: Atom, b: Atom, depth: Depth) -> Option<Formula> {
        let (low, high) = self.ty(a).limits();
        let (a, b) = (self.integer(a), self.integer(b));
        let result = self.unbounded(how, &a, &b, depth)?;
        Some(Formula::any([
            compare(&result, Comparison::Lt, &Integer::constant(low)),
            compare(&result, Comparison::Gt, &Integer::constant(high)),
        ]))
    }

    fn cast(&mut self, a: Atom, Target { var, ty, .. }: Target) -> Option<Value> {
        let from = self.ty(a);
        if from.is_float() || ty == Scalar::Bool {
            return None;
        }
        let Integer { form, bounds } = match &*self.operand(a) {
            Value::Modular(form) if ty.size() <= from.size() => {
                return Some(self.congruent(form.clone(), ty));
            }
            value => self.exact(value, from),
        };
        let result = self.fitting(&form, bounds, ty);
        self.trace.vars[var].never_wraps = result.is_some();
        Some(result.map_or_else(|| self.congruent(form, ty), Value::Exact))
    }

    fn unary(&mut self, how: Unary, a: Atom, Target { ty, depth, .. }: Target) -> Option<Value> {
        match how {
            Unary::Not => {
                let form = self.integer(a).form;
                Some(self.congruent(form.negated().offset(-1), ty))
            }
            Unary::Abs => {
                let a = self.integer(a);
                let negated =
                    Integer { form: a.form.clone().negated(), bounds: a.bounds.scaled(-1)? };
                let Integer { form, bounds } = self.extreme(true, a, negated);
                let bounds = Interval::new(bounds.low.max(0), bounds.high);
                let result = self.fitting(&form, bounds, ty);
                Some(result.map_or_else(|| self.congruent(form, ty), Value::Exact))
            }
            Unary::CountOnes | Unary::LeadingZeros | Unary::TrailingZeros => {
                Some(Value::Exact(self.somewhere_in(Interval::new(0, ty.bits().into()), depth)))
            }
            _ => None,
        }
    }

    fn extreme(&mut self, greatest: bool, a: Integer, b: Integer) -> Integer {
        let how = if greatest { Comparison::Ge } else { Comparison::Le };
        for (winner, loser) in [(&a, &b), (&b, &a)] {
            if compare(winner, how, loser) == Formula::Constant(true) {
                return winner.clone();
            }
        }
        let pick = if greatest { i128::max } else { i128::min };
        let both =
            |x: Interval, y: Interval| Interval::new(pick(x.low, y.low), pick(x.high, y.high));
        let result = self.defined(both(self.range(&a), self.range(&b)), |result| {
            let against = |how, x: &Integer| Formula::compare(result, how, &x.form);
            let attained = Formula::any([against(Comparison::Eq, &a), against(Comparison::Eq, &b)]);
            Formula::all([against(how, &a), against(how, &b), attained])
        });
        Integer { bounds: both(a.bounds, b.bounds), ..result }
    }

    fn division(&mut self, how: Binary, a: Atom, b: Atom, target: Target) -> Option<Value> {
        let (a, b) = (self.narrowed(a), self.narrowed(b));
        if let Some(by) = b.bounds.single().filter(|&by| by > 0) {
            let (quotient, remainder) = self.divide(&a, by, a.bounds.low >= 0);
            return Some(Value::Exact(if how == Binary::Div { quotient } else { remainder }));
        }
        // Checks rule out a zero divisor and `MIN / -1`, and these bounds allow for the 0 they give.
        let towards_zero = a.bounds.hull(Interval::point(0));
        let bounds = match how {
            Binary::Div if b.bounds.low > 0 => towards_zero.map(|end| end / b.bounds.low),
            Binary::Div if b.bounds.low == 0 => towards_zero,
            Binary::Div => return None,
            _ => {
                let largest = (b.bounds.magnitude() - 1).max(0);
                towards_zero.within(Interval::new(-largest, largest))
            }
        };
        let result = self.somewhere_in(bounds, target.depth);
        if how == Binary::Rem && b.bounds.low > 0 {
            let below = Formula::compare(&result.form, Comparison::Lt, &b.form);
            self.assume(below, Source::Check);
        }
        Some(Value::Exact(result))
    }

    /// The quotient and the remainder by a positive constant, rounded down or else towards zero.
    pub(super) fn divide(&mut self, a: &Integer, by: i128, floor: bool) -> (Integer, Integer) {
        let round = |end: i128| if floor { end.div_euclid(by) } else { end / by };
        let quotients = a.bounds.map(round);
        if let Some(quotient) = quotients.single() {
            let form = a.form.clone().offset(-quotient * by);
            if self.trace.model.range(&form).is_some() {
                let bounds = a.bounds.map(|end| end - quotient * by);
                return (Integer::constant(quotient), Integer { form, bounds });
            }
        }
        let rest = |quotient: &Linear| a.form.combine(1, quotient, -by).expect("both are small");
        let range = self.range(a).map(round);
        let quotient = self.function(Function::Quotient { of: a.form.clone(), by, floor }, |t| {
            t.trace.model.define(range, |quotient| {
                let upwards = Formula::between(0, &rest(quotient), by - 1);
                if floor {
                    return upwards;
                }
                let downwards = Formula::between(1 - by, &rest(quotient), 0);
                Formula::non_negative(a.form.clone()).choose(upwards, downwards)
            })
        });
        let quotient = Linear::symbol(quotient);
        let rest = rest(&quotient);
        let range = Interval::new(if floor { 0 } else { 1 - by }, by - 1);
        let remainder = self.function(Function::Remainder(rest.clone()), |t| {
            t.trace.model.define(range, |remainder| Formula::zero(remainder.minus(&rest)))
        });
        (Integer { form: quotient, bounds: quotients }, self.symbol(remainder))
    }
}

/// A comparison, which is a constant if the operands' bounds decide it.
pub fn compare(a: &Integer, how: Comparison, b: &Integer) -> Formula {
    let (least, most) = (a.bounds.low - b.bounds.high, a.bounds.high - b.bounds.low);
    let (always, never) = match how {
        Comparison::Eq => (least == 0 && most == 0, least > 0 || most < 0),
        Comparison::Ne => (least > 0 || most < 0, least == 0 && most == 0),
        Comparison::Lt => (most < 0, least >= 0),
        Comparison::Le => (most <= 0, least > 0),
        Comparison::Gt => (least > 0, most <= 0),
        Comparison::Ge => (least >= 0, most < 0),
    };
    // At the end of a range `!=` excludes one side only, which spares the solver a case.
    let how = match how {
        Comparison::Ne if least == 0 => Comparison::Gt,
        Comparison::Ne if most == 0 => Comparison::Lt,
        Comparison::Eq if least == 0 => Comparison::Le,
        Comparison::Eq if most == 0 => Comparison::Ge,
        how => how,
    };
    if always || never {
        Formula::Constant(always)
    } else {
        Formula::compare(&a.form, how, &b.form)
    }
}
