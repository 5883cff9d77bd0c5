//! The methods of `Option` and `Result`, and those of `bool` that make an `Option`.

use crate::elaborate::choice::{Choice, Family};
use crate::elaborate::value::Value;
use crate::elaborate::writer::{FALSE, TRUE};
use crate::elaborate::{Elaborator, Flow, Stop};
use crate::ir::Atom;
use crate::syntax::Method;

/// The position of `Some` or `Ok`.
fn success(family: &Family) -> usize {
    usize::from(matches!(family, Family::Option))
}

impl Elaborator<'_> {
    /// Runs `good` on the payload of a `Some` or an `Ok`, and otherwise `bad` on any error.
    pub(in crate::elaborate) fn split(
        &mut self,
        value: Value,
        good: impl FnOnce(&mut Self, Value) -> Flow<Value>,
        bad: impl FnOnce(&mut Self, Option<Value>) -> Flow<Value>,
    ) -> Flow<Value> {
        let Value::Choice(mut choice @ Choice { family: Family::Option | Family::Result, .. }) =
            self.data(value)?
        else {
            return self.ir.unsupported("`?` on anything but an `Option` or a `Result`");
        };
        let at = success(&choice.family);
        let succeeds =
            if choice.payloads[1 - at].is_none() { TRUE } else { choice.is(self.ir, at) };
        let (payload, error) = (choice.payloads[at].take(), choice.payloads[1].take());
        self.branch(
            succeeds,
            |this| good(this, payload.ok_or(Stop::Diverged)?),
            |this| bad(this, error),
        )
    }

    pub(in crate::elaborate) fn unwrap_or_else(
        &mut self,
        value: Value,
        bad: impl FnOnce(&mut Self) -> Flow<Value>,
    ) -> Flow<Value> {
        self.split(value, |_, payload| Ok(payload), |this, _| bad(this))
    }

    /// Changes one variant's payload. The flag stays the same, and so stays visible as a guard.
    fn map_variant(
        &mut self,
        mut choice: Choice,
        position: usize,
        step: impl FnOnce(&mut Self, Value) -> Flow<Value>,
    ) -> Flow<Value> {
        let is_it = choice.is(self.ir, position);
        let Some(payload) = choice.payloads[position].take() else { return Ok(choice.into()) };
        let mapped =
            self.branch(is_it, |this| step(this, payload).map(Value::some), |_| Ok(Value::none()))?;
        choice.payloads[position] = mapped.option().and_then(|(_, payload)| payload);
        Ok(choice.into())
    }

    pub(super) fn option_method(
        &mut self,
        method: Method,
        choice: Choice,
        arguments: &[Value],
    ) -> Flow<Value> {
        use Method::*;
        let (ir, at, whole) = (self.ir, success(&choice.family), Value::from(choice.clone()));
        let is_option = matches!(choice.family, Family::Option);
        let keep = |_: &mut Self, payload: Value| {
            Ok(if is_option { payload.some() } else { payload.ok() })
        };
        let fail =
            |_: &mut Self, error: Option<Value>| Ok(error.map_or_else(Value::none, Value::err));
        let give = |value: &Value| {
            let value = value.clone();
            move |_: &mut Self, _: Option<Value>| Ok(value)
        };
        let call = |closure: &Value| {
            let closure = closure.clone();
            move |this: &mut Self, payload| this.invoke(&closure, vec![payload])
        };
        // The closure of `expect` takes no error, whose words only the host has.
        let recover = |closure: &Value| {
            let closure = closure.clone();
            move |this: &mut Self, error: Option<Value>| {
                if this.callable(&closure)?.syntax.parameters.len() < usize::from(error.is_some()) {
                    return this.leave_to_host();
                }
                this.invoke(&closure, Vec::from_iter(error))
            }
        };
        let unwrap = |_: &mut Self, payload| Ok(payload);
        match (method, arguments) {
            _ if matches!(choice.family, Family::Derived(_)) => self.no_method(method),
            (IsSome | IsOk, []) => Ok(choice.is(ir, at).into()),
            (IsNone | IsErr, []) => Ok(ir.not(choice.is(ir, at)).into()),
            (IsSomeAnd | IsOkAnd, [test]) => self.split(whole, call(test), give(&FALSE.into())),
            (IsNoneOr, [test]) => self.split(whole, call(test), give(&TRUE.into())),
            (IsErrAnd, [test]) => self.split(whole, |_, _| Ok(FALSE.into()), recover(test)),
            (MapOrElse, [make, step]) => self.split(whole, call(step), recover(make)),
            (OrElse, [make]) => self.split(whole, keep, recover(make)),
            (Unwrap, []) if is_option => self.unwrap_or_else(whole, |_| {
                ir.require(FALSE, "called `Option::unwrap()` on a `None` value")
                    .and(Err(Stop::Diverged))
            }),
            (Unwrap | Expect, _) => self.unwrap_or_else(whole, |this| this.leave_to_host()),
            (UnwrapOr, [default]) => self.split(whole, unwrap, give(default)),
            (UnwrapOrElse, [make]) => self.split(whole, unwrap, recover(make)),
            (MapOr, [default, step]) => self.split(whole, call(step), give(default)),
            (AndThen, [step]) => self.split(whole, call(step), fail),
            (And, [other]) => self.split(whole, |_, _| Ok(other.clone()), fail),
            (Or, [other]) => self.split(whole, keep, give(other)),
            (Flatten, []) => self.split(whole, unwrap, fail),
            (OkOr, [error]) => {
                self.split(whole, |_, payload| Ok(payload.ok()), give(&error.clone().err()))
            }
            (OkOrElse, [make]) => self.split(
                whole,
                |_, payload| Ok(payload.ok()),
                |this, _| this.invoke(make, Vec::new()).map(Value::err),
            ),
            (Map, [step]) => self.map_variant(choice, at, call(step)),
            (MapErr, [step]) => self.map_variant(choice, 1, call(step)),
            (Copied, []) => self.map_variant(choice, at, Self::copied),
            (Cloned, []) => self.map_variant(choice, at, Self::cloned),
            (ToOk | ToErr, []) => {
                let position = usize::from(method == ToErr);
                let payload = choice.payloads[position].clone();
                Ok(payload.map_or_else(Value::none, |it| it.some_if(choice.is(ir, position))))
            }
            (Filter, [test]) => {
                let Some((flag, Some(payload))) = whole.option() else { return Ok(whole) };
                let argument = payload.shared().place().reference();
                Ok(payload.some_if(self.and_then(flag, |this| this.accepts(test, argument))?))
            }
            (Zip, [other]) => Ok(match (whole.option(), other.option()) {
                (Some((a, Some(first))), Some((b, Some(second)))) => {
                    Value::tuple([first, second]).some_if(ir.and(a, b))
                }
                _ => Value::none(),
            }),
            _ => self.no_method(method),
        }
    }

    pub(super) fn bool_method(
        &mut self,
        method: Method,
        flag: Atom,
        arguments: &[Value],
    ) -> Flow<Value> {
        match (method, arguments) {
            (Method::ThenSome, [payload]) => Ok(payload.clone().some_if(flag)),
            (Method::Then, [make]) => self.branch(
                flag,
                |this| this.invoke(make, Vec::new()).map(Value::some),
                |_| Ok(Value::none()),
            ),
            _ => self.no_method(method),
        }
    }
}
