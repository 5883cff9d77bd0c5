//! The symbolic values of variables, and how wrapping arithmetic becomes exact.

use super::Tracer;
use crate::analysis::Interval;
use crate::analysis::model::Depth;
use crate::analysis::solver::{Formula, Linear, Symbol};
use crate::ir::{Atom, BufferId, Var};
use crate::scalar::{Constant, Scalar};
use std::rc::Rc;

/// A longer sum or a larger condition becomes a symbol of its own.
const MAX_TERMS: usize = 16;
pub const MAX_CONDITION: usize = 48;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Exact(Integer),
    /// Equal to the form modulo two to the power of the type's width.
    Modular(Linear),
    Bool(Formula),
    Float,
}

/// An integer that equals its form. The form has a [`range`](crate::analysis::model::Model::range).
#[derive(Clone, Debug, PartialEq)]
pub struct Integer {
    pub form: Linear,
    /// They hold where the value is computed, and may rest on the context there.
    pub bounds: Interval,
}

/// What a symbol stands for, so that the same expression gets the same symbol.
#[derive(PartialEq, Eq, Hash)]
pub enum Function {
    Wrap(Linear, Scalar),
    /// Rounded down, or else towards zero.
    Quotient {
        of: Linear,
        by: i128,
        floor: bool,
    },
    Remainder(Linear),
    Product(Linear, Linear, Interval),
    Load(BufferId, Linear, Scalar),
}

impl Integer {
    pub fn constant(value: i128) -> Integer {
        Integer { form: Linear::constant(value), bounds: Interval::point(value) }
    }
}

impl Value {
    pub fn constant(constant: Constant) -> Value {
        match constant.ty() {
            Scalar::Bool => Value::Bool(Formula::Constant(constant.bits() != 0)),
            ty if ty.is_float() => Value::Float,
            _ => Value::Exact(Integer::constant(constant.as_integer())),
        }
    }

    /// An integer, or the `bool` that is 0 or 1, as a value of type `ty`.
    pub fn of(ty: Scalar, integer: Integer) -> Value {
        match ty {
            Scalar::Bool => Value::Bool(Formula::non_negative(integer.form.offset(-1))),
            _ => Value::Exact(integer),
        }
    }

    pub fn bounds(&self, ty: Scalar) -> Option<Interval> {
        match self {
            Value::Exact(integer) => Some(integer.bounds),
            Value::Bool(Formula::Constant(value)) => Some(Interval::point(i128::from(*value))),
            Value::Modular(_) | Value::Bool(_) => Some(Interval::of(ty)),
            Value::Float => None,
        }
    }
}

impl Tracer<'_> {
    pub(super) fn ty(&self, atom: impl Into<Atom>) -> Scalar {
        self.subject.nest.symbols.ty(atom.into())
    }

    pub(super) fn bind(&mut self, var: Var, value: Rc<Value>, depth: Depth) {
        self.trace.vars[var].interval = value.bounds(self.ty(var));
        self.values[var] = Some(value);
        self.depths[var] = depth;
    }

    pub(super) fn value(&mut self, atom: Atom) -> Rc<Value> {
        let var = match atom {
            Atom::Const(constant) => return Rc::new(Value::constant(constant)),
            Atom::Var(var) => var,
        };
        self.values[var].clone().unwrap_or_else(|| {
            // One of the host's that is not relevant: the result must not depend on its value.
            let value = Rc::new(self.unknown(self.ty(var), 0));
            self.bind(var, value.clone(), 0);
            value
        })
    }

    /// The value of an integer or a `bool` that has been traced, if it is always the same.
    pub(super) fn known(&self, atom: Atom) -> Option<i128> {
        match atom {
            Atom::Const(_) => atom.integer(),
            Atom::Var(var) => self.trace.vars[var].interval?.single(),
        }
    }

    pub(super) fn condition(&mut self, atom: Atom) -> Formula {
        match &*self.value(atom) {
            Value::Bool(formula) => formula.clone(),
            _ => unreachable!("a condition is a `bool`"),
        }
    }

    pub(super) fn integer(&mut self, atom: Atom) -> Integer {
        let value = self.value(atom);
        self.exact(&value, self.ty(atom))
    }

    /// The integer, with the tightest bounds that the context gives.
    pub(super) fn narrowed(&mut self, atom: Atom) -> Integer {
        let Integer { form, bounds } = self.integer(atom);
        Integer { bounds: self.narrow(&form, bounds).unwrap_or(bounds), form }
    }

    pub(super) fn exact(&mut self, value: &Value, ty: Scalar) -> Integer {
        match value {
            Value::Exact(integer) => integer.clone(),
            Value::Modular(form) => self.unwrapped(form, ty).unwrap_or_else(|| self.wrap(form, ty)),
            Value::Bool(Formula::Constant(value)) => Integer::constant(i128::from(*value)),
            Value::Bool(formula) => self.defined(Interval::of(ty), |bit| {
                formula.choose(Formula::zero(bit.clone().offset(-1)), Formula::zero(bit.clone()))
            }),
            Value::Float => unreachable!("a float is no integer"),
        }
    }

    /// The value of type `ty` that is congruent to `form`, if it wraps equally often throughout.
    pub(super) fn unwrapped(&mut self, form: &Linear, ty: Scalar) -> Option<Integer> {
        let mut bounds = self.trace.model.range(form)?;
        if wraps(bounds, ty).single().is_none() {
            bounds = self.narrow(form, bounds).unwrap_or(Interval::point(bounds.low));
        }
        let excess = wraps(bounds, ty).single()? << ty.bits();
        let form = form.clone().offset(-excess);
        self.trace.model.range(&form)?;
        Some(Integer { form, bounds: bounds.map(|end| end - excess) })
    }

    fn wrap(&mut self, form: &Linear, ty: Scalar) -> Integer {
        let symbol = self.function(Function::Wrap(form.clone(), ty), |tracer| {
            let model = &mut tracer.trace.model;
            match model.range(form).map(|range| wraps(range, ty)) {
                Some(Interval { low, high }) if high - low < 3 => {
                    model.define(Interval::of(ty), |value| {
                        let case =
                            |k: i128| Formula::zero(value.minus(form).offset(k << ty.bits()));
                        Formula::any((low..=high).map(case))
                    })
                }
                _ => model.opaque(Interval::of(ty), model.depth(form)),
            }
        });
        self.symbol(symbol)
    }

    /// The value of type `ty` that is congruent to `form`.
    pub(super) fn congruent(&mut self, form: Linear, ty: Scalar) -> Value {
        let form = form.reduced(ty.bits());
        if form.terms.len() > MAX_TERMS {
            return self.unknown(ty, self.trace.model.depth(&form));
        }
        self.unwrapped(&form, ty).map_or(Value::Modular(form), Value::Exact)
    }

    /// The result of an operation on exact operands, whose unbounded result is `form` within
    /// `bounds`, if it never wraps.
    pub(super) fn fitting(
        &mut self,
        form: &Linear,
        bounds: Interval,
        ty: Scalar,
    ) -> Option<Integer> {
        let mut bounds = bounds.within(self.trace.model.range(form)?);
        // Schedules count in 32 bits where they can, so wide bounds are worth a second look too.
        if !bounds.fits(ty) || !bounds.fits(Scalar::I32) {
            bounds = self.narrow(form, bounds).unwrap_or(Interval::point(0));
        }
        let fits = bounds.fits(ty) && form.terms.len() <= MAX_TERMS;
        fits.then(|| Integer { form: form.clone(), bounds })
    }

    pub(super) fn function(
        &mut self,
        function: Function,
        make: impl FnOnce(&mut Self) -> Symbol,
    ) -> Symbol {
        if let Some(&symbol) = self.functions.get(&function) {
            return symbol;
        }
        let symbol = make(self);
        self.functions.insert(function, symbol);
        symbol
    }

    pub(super) fn symbol(&self, symbol: Symbol) -> Integer {
        Integer { form: Linear::symbol(symbol), bounds: self.trace.model.symbols[symbol].range }
    }

    /// The bounds of an exact form that hold in any context.
    pub(super) fn range(&self, integer: &Integer) -> Interval {
        self.trace.model.range(&integer.form).expect("an exact form has a range")
    }

    /// A new symbol. `range` must hold its value in any context.
    pub(super) fn defined(
        &mut self,
        range: Interval,
        definition: impl FnOnce(&Linear) -> Formula,
    ) -> Integer {
        let symbol = self.trace.model.define(range, definition);
        let integer = self.symbol(symbol);
        debug_assert!(self.trace.model.range(&integer.form).is_some());
        integer
    }

    pub(super) fn somewhere_in(&mut self, bounds: Interval, depth: Depth) -> Integer {
        match bounds.single() {
            Some(value) => Integer::constant(value),
            None => {
                Integer { form: Linear::symbol(self.trace.model.opaque(bounds, depth)), bounds }
            }
        }
    }

    pub(super) fn unknown(&mut self, ty: Scalar, depth: Depth) -> Value {
        if ty.is_float() {
            return Value::Float;
        }
        Value::of(ty, self.somewhere_in(Interval::of(ty), depth))
    }

    pub(super) fn boolean(&mut self, formula: Formula, depth: Depth) -> Value {
        if formula.size() > MAX_CONDITION {
            return self.unknown(Scalar::Bool, depth);
        }
        Value::Bool(formula)
    }
}

/// How many times the type's modulus must be taken from values in `bounds` to bring them into it.
fn wraps(bounds: Interval, ty: Scalar) -> Interval {
    bounds.map(|end| (end - ty.limits().0) >> ty.bits())
}
