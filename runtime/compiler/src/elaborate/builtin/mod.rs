//! The standard functions and methods. The receiver's kind says whose method a name is.

mod array;
mod ascii;
mod chain;
mod clone;
mod convert;
mod float;
mod integer;
mod option;
mod overflow;
mod sort;

pub use overflow::{Operation, Policy, policy_of};

use super::compare::ordering;
use super::expr::Usage;
use super::iterator::{Chain, Stage};
use super::operator::routine_of;
use super::value::{Form, Place, Value};
use super::{Elaborator, Flow};
use crate::facts::Fact;
use crate::ir::{Atom, Comparison, FaultKind};
use crate::scalar::Scalar;
use crate::syntax::{Expr, Function, Method, Operator, Site};
use crate::types::{Operand, Type};
use std::any::TypeId;
use std::cmp::Ordering;

impl Elaborator<'_> {
    pub(super) fn method(
        &mut self,
        method: Method,
        receiver: &Expr,
        arguments: &[Expr],
        result: Option<Site>,
    ) -> Flow<Value> {
        use Method::*;
        let resizes = matches!(
            method,
            Push | Pop
                | Clear
                | Truncate
                | Resize
                | Extend
                | ExtendFromSlice
                | Insert
                | Remove
                | SwapRemove
                | Dedup
                | Retain
        );
        let writes = resizes
            || method.name().ends_with("_mut")
            || method.name().starts_with("sort")
            || matches!(method, Reverse | Swap | Fill | CopyFromSlice | MapInplace | MapvInplace);
        let written = self.place(receiver, if writes { Usage::Write } else { Usage::Read })?;
        self.refuse_dereferenced(&written)?;
        if resizes {
            let (vector, arguments) = (self.peel_to_vector(written)?, self.values(arguments)?);
            return self.vector_method(method, &vector, &arguments);
        }
        if method == Clone
            && let vector = self.peel_to_vector(written.clone())?
            && self.scratch(&vector).is_some()
        {
            return self.copy_vector(&vector);
        }
        let place = self.peel(written.clone())?;
        if method == ToVec || method == Clone && matches!(place.ty(), Some(Type::Slice(_))) {
            let elements = self.elements(place)?;
            let elements = self.adapt(elements, Stage::Cloned)?;
            return self.collect_vector(elements.into(), result);
        }
        if self.holds_sequence(&place)
            && !matches!(method, Clone | Into | Min | Max | Cmp | PartialCmp)
        {
            if method == IntoIter && !self.holds_reference(&written) {
                let array = self.load(&place)?;
                return self.iterate(array).map(Value::from);
            }
            if let (IntoIter, Some(site)) = (method, result)
                && let Fact::Type(_) = self.fact(site)?
            {
                let elements = self.elements(place)?;
                return self.adapt(elements, Stage::Copied).map(Value::from);
            }
            let arguments = self.values(arguments)?;
            return self.array_method(method, place, &arguments);
        }
        if self.holds_choice(&place) {
            match (method, arguments) {
                (AsRef | AsMut, []) => return self.borrowed_payloads(&place),
                (Iter | IterMut, []) => {
                    return self
                        .borrowed_payloads(&place)
                        .and_then(|it| self.iterate(it))
                        .map(Value::from);
                }
                (Take, []) => {
                    let old = self.load(&place)?;
                    return self.store(&place, Value::none()).map(|()| old);
                }
                _ => {}
            }
        }
        if matches!(method, Any | All | Position | Rposition | Find | FindMap | Nth | Next)
            && !matches!(place.sample(), Place::Value(_))
        {
            return self.ir.refuse(format!(
                "a device cannot leave an iterator partly used; call `{}` where it is built",
                method.name()
            ));
        }
        let receiver = self.load(&place)?;
        let arguments = self.values(arguments)?;
        if let Some(routine) = routine_of(&receiver, Operator::Method(method), Operand::Own) {
            return self.call_routine(routine, [receiver].into_iter().chain(arguments).collect());
        }
        match (method, &receiver, &arguments[..]) {
            (_, Value::Host(host), _) => self.refuse_opaque(host),
            (Clone, Value::Ref(_), _) => self.no_method(method),
            (Clone, _, []) => Self::check_clone(self.ir, &receiver).map(|()| receiver),
            _ if ascii::is_textual(method) => self.ascii_method(method, receiver, &arguments),
            (Into, _, []) => self.convert(receiver, result),
            (ToLeBytes | ToNeBytes | ToBeBytes, Value::Scalar(x), []) => {
                Ok(self.ir.bytes(*x, method == ToBeBytes))
            }
            (UnwrapOrDefault, Value::Choice(_), []) => {
                self.unwrap_or_else(receiver, |this| this.default(result))
            }
            (_, Value::Iterator(_) | Value::Parts(Form::Range { .. }, _), _) => {
                self.chain_method(method, receiver, &arguments, result)
            }
            (PartialCmp, _, [other]) => {
                let order = self.order(receiver.place(), other.clone().place())?;
                Ok(self.ir.partial_ordering(order))
            }
            (_, Value::Scalar(x), _) if self.ir.ty(*x).is_float() && method != Clamp => {
                let arguments = arguments.into_iter().map(|argument| self.atom(argument));
                let arguments = arguments.collect::<Flow<Vec<_>>>()?;
                self.ir
                    .float_method(method, *x, &arguments)
                    .map_or_else(|| self.no_method(method), Ok)
            }
            (Min | Max | Clamp | Cmp, ..) => self.ordered_method(method, receiver, arguments),
            (_, Value::Scalar(flag), _) if self.ir.ty(*flag) == Scalar::Bool => {
                self.bool_method(method, *flag, &arguments)
            }
            (_, Value::Scalar(x), _) => {
                let arguments = arguments.into_iter().map(|argument| self.atom(argument));
                let arguments = arguments.collect::<Flow<Vec<_>>>()?;
                self.integer_method(method, *x, &arguments)
            }
            (IntoIter, Value::Choice(_), []) => self.iterate(receiver).map(Value::from),
            (_, Value::Choice(choice), _) => self.option_method(method, choice.clone(), &arguments),
            (_, Value::Parts(Form::Wide { .. }, _), _) => {
                self.wide_method(method, receiver, &arguments)
            }

            (_, Value::Enum(layout, tag), _) if layout.id == TypeId::of::<Ordering>() => {
                self.ordering_method(method, *tag, &arguments)
            }
            _ => self.no_method(method),
        }
    }

    fn ordering_method(&mut self, method: Method, tag: Atom, arguments: &[Value]) -> Flow<Value> {
        let ir = self.ir;
        let comparison = match (method, arguments) {
            (Method::Reverse, []) => return Ok(ordering(ir.neg(tag))),
            (Method::Then | Method::ThenWith, [next]) => {
                let next = |this: &mut Self| match method {
                    Method::Then => Ok(next.clone()),
                    _ => this.invoke(next, Vec::new()),
                };
                return self.branch(ir.is_zero(tag), next, |_| Ok(ordering(tag)));
            }
            (Method::IsLt, []) => Comparison::Lt,
            (Method::IsLe, []) => Comparison::Le,
            (Method::IsGt, []) => Comparison::Gt,
            (Method::IsGe, []) => Comparison::Ge,
            (Method::IsEq, []) => Comparison::Eq,
            (Method::IsNe, []) => Comparison::Ne,
            _ => return self.no_method(method),
        };
        Ok(ir.compare(comparison, tag, ir.like(tag, 0)).into())
    }

    pub(super) fn no_method<T>(&self, method: Method) -> Flow<T> {
        self.ir.refuse(format!(
            "`{}` on a value of this type cannot run on a device; call a routine on the concrete \
             type, or call it before the loop",
            method.name()
        ))
    }

    /// The operand of a method of `Ord`, unless that could lead to the user's own code.
    pub(super) fn ordered(&mut self, method: Method, value: Value) -> Flow<Value> {
        match self.data(value)? {
            value if value.lacks(|derives| derives.total) => self.no_method(method),
            value => Ok(value),
        }
    }

    /// The methods of `Ord`, and `clamp` on floats.
    fn ordered_method(
        &mut self,
        method: Method,
        receiver: Value,
        arguments: Vec<Value>,
    ) -> Flow<Value> {
        let ir = self.ir;
        let receiver = self.ordered(method, receiver)?;
        let arguments = arguments.into_iter().map(|argument| self.ordered(method, argument));
        match (method, receiver, &arguments.collect::<Flow<Vec<_>>>()?[..]) {
            (Method::Min | Method::Max, a, [b]) => {
                self.extreme(method == Method::Max, a, b.clone())
            }
            (Method::Cmp, a, [b]) => self.order(a.place(), b.clone().place()).map(ordering),
            (Method::Clamp, Value::Scalar(x), &[Value::Scalar(low), Value::Scalar(high)]) => {
                ir.check(FaultKind::Clamp, ir.le(low, high), &[low, high])?;
                if !ir.ty(x).is_float() {
                    return Ok(ir.min(ir.max(x, low), high).into());
                }
                let raised = ir.select(ir.lt(x, low), low, x);
                Ok(ir.select(ir.compare(Comparison::Gt, raised, high), high, raised).into())
            }
            _ => self.no_method(method),
        }
    }

    pub(super) fn function(
        &mut self,
        function: Function,
        arguments: Vec<Value>,
        result: Option<Site>,
    ) -> Flow<Value> {
        let ir = self.ir;
        match (function, &arguments[..]) {
            (Function::Some, [payload]) => Ok(payload.clone().some()),
            (Function::Ok, [payload]) => Ok(payload.clone().ok()),
            (Function::Err, [payload]) => Ok(payload.clone().err()),
            (Function::NewVector | Function::Filled | Function::Listed, _) => {
                self.new_vector(function, &arguments, result)
            }
            (Function::FromU32, [code]) => Ok(ir.character(self.atom(code.clone())?)),
            (Function::Producer, [operand]) => self.producer(operand.clone()).map(Value::from),
            (Function::IndexedProducer, [operand]) => {
                let cells = self.producer(operand.clone())?;
                Ok(cells.indices().and(&cells).into())
            }
            (Function::Zip, [a, b]) => {
                let (a, b) = (self.iterate(a.clone())?, self.iterate(b.clone())?);
                self.zip(a, b).map(Value::from)
            }
            (Function::Once, [item]) => Ok(Chain::copies(item.shared(), Some(1)).into()),
            (Function::Repeat, [item]) => {
                Self::check_clone(ir, item).map(|()| Chain::copies(item.shared(), None).into())
            }
            (Function::Min, [a, b]) => self.ordered_method(Method::Min, a.clone(), vec![b.clone()]),
            (Function::Max, [a, b]) => self.ordered_method(Method::Max, a.clone(), vec![b.clone()]),
            (Function::Swap, [Value::Ref(a), Value::Ref(b)]) => self.swap(a, b),
            (Function::Replace, [Value::Ref(place), new]) => {
                let place = match new {
                    Value::Ref(_) => (**place).clone(),
                    _ => self.destination((**place).clone(), new)?,
                };
                let old = self.load(&place)?;
                self.store(&place, new.clone()).map(|()| old)
            }
            (Function::Take, [place]) => {
                let default = self.default(result)?;
                self.function(Function::Replace, vec![place.clone(), default], None)
            }
            (Function::FromFn, [closure]) => {
                let ty = self.result_type(result)?;
                self.build_array(&ty, &mut |this, k| this.invoke(closure, vec![this.usize(k)]))
            }
            (Function::From, [value]) => self.convert(value.clone(), result),
            (Function::FromBits, &[Value::Scalar(bits)]) => match self.result_type(result)? {
                Type::Scalar(ty) if ty.size() == ir.ty(bits).size() => Ok(ir.bits(ty, bits).into()),
                _ => ir.unsupported("this `from_bits`"),
            },
            (Function::FromLeBytes | Function::FromBeBytes, [bytes]) => {
                self.assemble(bytes.clone(), function == Function::FromBeBytes, result)
            }
            (Function::Regroup, _) => {
                self.regroup(&self.result_type(result)?, Value::tuple(arguments))
            }
            _ => ir.unsupported("this call"),
        }
    }

    fn swap(&mut self, a: &Place, b: &Place) -> Flow<Value> {
        let (first, second) = (self.load(a)?, self.load(b)?);
        self.store(a, second)?;
        self.store(b, first).map(|()| Value::UNIT)
    }

    /// The default value of a call's result, which the host has made.
    fn default(&mut self, result: Option<Site>) -> Flow<Value> {
        let Some(Fact::Constant(datum)) = result.map(|site| self.fact(site)).transpose()? else {
            return self.ir.unsupported("this call");
        };
        self.datum(&datum, "default").and_then(|it| self.load(&it))
    }

    pub(super) fn result_type(&self, result: Option<Site>) -> Flow<Type> {
        result.map_or_else(|| self.ir.unsupported("this call"), |site| self.type_at(site))
    }
}
