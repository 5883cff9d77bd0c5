//! The methods of `Option`, and those of `bool` that make one.

use crate::elaborate::value::Value;
use crate::elaborate::writer::{FALSE, TRUE};
use crate::elaborate::{Elaborator, Flow, Stop};
use crate::ir::Atom;
use crate::syntax::Method;

impl Elaborator<'_> {
    /// `match option { Some(payload) => some(payload), None => none() }`.
    fn split(
        &mut self,
        option: Value,
        some: impl FnOnce(&mut Self, Value) -> Flow<Value>,
        none: impl FnOnce(&mut Self) -> Flow<Value>,
    ) -> Flow<Value> {
        match self.data(option)? {
            Value::Option(flag, Some(payload)) => {
                self.branch(flag, |this| some(this, *payload), none)
            }
            Value::Option(_, None) => none(self),
            _ => self.ir.unsupported("`?` on anything but an `Option`"),
        }
    }

    pub(in crate::elaborate) fn unwrap_or_else(
        &mut self,
        option: Value,
        none: impl FnOnce(&mut Self) -> Flow<Value>,
    ) -> Flow<Value> {
        self.split(option, |_, payload| Ok(payload), none)
    }

    pub(super) fn option_method(
        &mut self,
        method: Method,
        option: Value,
        arguments: &[Value],
    ) -> Flow<Value> {
        use Method::*;
        let ir = self.ir;
        let Value::Option(flag, _) = option else { return self.no_method(method) };
        let give = |value: &Value| {
            let value = value.clone();
            move |_: &mut Self| Ok(value)
        };
        let call = |closure: &Value| {
            let closure = closure.clone();
            move |this: &mut Self, payload| this.invoke(&closure, vec![payload])
        };
        // The flag of the result is the option's own, so that it stays visible as a guard.
        let map = |this: &mut Self, step: &dyn Fn(&mut Self, Value) -> Flow<Value>| {
            let mapped = this.split(
                option.clone(),
                |this, x| step(this, x).map(Value::some),
                give(&Value::NONE),
            );
            mapped.map(|mapped| match mapped {
                Value::Option(_, Some(payload)) => payload.some_if(flag),
                other => other,
            })
        };
        match (method, arguments) {
            (IsSome, []) => Ok(flag.into()),
            (IsNone, []) => Ok(ir.not(flag).into()),
            (IsSomeAnd, [test]) => self.split(option, call(test), give(&FALSE.into())),
            (IsNoneOr, [test]) => self.split(option, call(test), give(&TRUE.into())),
            (MapOrElse, [make, step]) => {
                self.split(option, call(step), |this| this.invoke(make, Vec::new()))
            }
            (OrElse, [make]) => self.split(
                option,
                |_, payload| Ok(payload.some()),
                |this| this.invoke(make, Vec::new()),
            ),
            (Unwrap, []) => self.unwrap_or_else(option, |_| {
                ir.require(FALSE, "called `Option::unwrap()` on a `None` value")
                    .and(Err(Stop::Diverged))
            }),
            (UnwrapOr, [default]) => self.unwrap_or_else(option, give(default)),
            (UnwrapOrElse, [make]) => {
                self.unwrap_or_else(option, |this| this.invoke(make, Vec::new()))
            }
            (MapOr, [default, step]) => self.split(option, call(step), give(default)),
            (AndThen, [step]) => self.split(option, call(step), give(&Value::NONE)),
            (Or, [other]) => self.split(option, |_, payload| Ok(payload.some()), give(other)),
            (Map, [step]) => map(self, &call(step)),
            (Copied | Cloned, []) => map(self, &Self::copied),
            (Filter, [test]) => {
                let Value::Option(_, Some(payload)) = option else { return Ok(option) };
                let argument = payload.shared().place().reference();
                Ok(payload.some_if(self.and_then(flag, |this| this.accepts(test, argument))?))
            }
            (Zip, [Value::Option(other, second)]) => Ok(match (option, second) {
                (Value::Option(_, Some(first)), Some(second)) => {
                    Value::tuple([*first, (**second).clone()]).some_if(ir.and(flag, *other))
                }
                _ => Value::NONE,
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
            (Method::Then, [make]) => {
                let option = Value::UNIT.some_if(flag);
                let some = |this: &mut Self, _| Ok(this.invoke(make, Vec::new())?.some_if(TRUE));
                self.split(option, some, |_| Ok(Value::NONE))
            }
            _ => self.no_method(method),
        }
    }
}
