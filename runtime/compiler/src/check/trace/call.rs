//! Calls: closures are followed, standard methods are known, and routines are left to the launch.

use super::tracer::{Tracer, Value};
use super::*;
use crate::check::place::{is_size, method};
use crate::syntax::{Arithmetic, Call, Callee, Closure, Expr, Function, Method};

/// Closures nested more deeply than this are left to the launch.
const DEEPEST: u32 = 16;

impl<'a> Tracer<'a> {
    pub fn call(&mut self, call: &'a Call, at: Mark) -> Value<'a> {
        if let Some(method) = method(call)
            && let Some((receiver, arguments)) = call.arguments.split_first()
        {
            return self.method(method, receiver, arguments, at);
        }
        if let Callee::Value(callee) = &call.callee
            && let Value::Closure(closure, unit) = self.place(callee)
        {
            let arguments = call.arguments.iter().map(|argument| self.argument(argument)).collect();
            return self.apply(closure, unit, arguments, at);
        }
        match (&call.callee, &call.arguments[..]) {
            (Callee::Path { builtin: Some(Function::From), .. }, [value]) => {
                let value = self.number(value);
                Value::Number(self.derived(&[&value]))
            }
            (Callee::Path { builtin: Some(Function::Swap), .. }, [a, b]) => {
                let sides = [self.value(a), self.value(b)];
                self.swap(sides, [a.at, b.at])
            }
            (Callee::Method { .. }, [receiver, arguments @ ..]) => {
                let receiver = self.place(receiver);
                self.untraced(Some(receiver), arguments, at)
            }
            (_, arguments) => self.untraced(None, arguments, at),
        }
    }

    /// A variable from outside may be a reference to an array, which the callee may write.
    fn argument(&mut self, argument: &'a Expr) -> Value<'a> {
        if Place::of(argument).is_some_and(|place| place.fields().count() == place.steps.len()) {
            let place = self.place(argument);
            self.act(&place, Action::Escape, argument.at);
        }
        self.value(argument)
    }

    fn untraced(
        &mut self,
        receiver: Option<Value<'a>>,
        arguments: &'a [Expr],
        at: Mark,
    ) -> Value<'a> {
        let arguments: Vec<_> = arguments.iter().map(|argument| self.argument(argument)).collect();
        self.escape(Value::Parts(receiver.into_iter().chain(arguments).collect()), at)
    }

    pub fn apply(
        &mut self,
        closure: &'a Closure,
        unit: UnitId,
        arguments: Vec<Value<'a>>,
        at: Mark,
    ) -> Value<'a> {
        if self.calls == DEEPEST {
            return self.opaque();
        }
        let outer = (self.unit, self.call, self.exits.len());
        self.call = self.call.or(Some(at)).filter(|_| unit != UnitId(0));
        (self.unit, self.calls) = (unit, self.calls + 1);
        closure
            .parameters
            .iter()
            .zip(arguments)
            .for_each(|(pattern, value)| self.bind(pattern, value));
        let result = self.value(&closure.body);
        let returns_early = self.exits.len() > outer.2;
        self.exits.truncate(outer.2);
        (self.unit, self.call, self.calls) = (outer.0, outer.1, self.calls - 1);
        if returns_early { self.escape(result, at) } else { result }
    }

    fn swap(&mut self, sides: [Value<'a>; 2], marks: [Mark; 2]) -> Value<'a> {
        sides.iter().zip(marks).for_each(|(side, at)| self.act(side, Action::Swap, at));
        self.opaque()
    }

    fn method(
        &mut self,
        method: Method,
        receiver: &'a Expr,
        arguments: &'a [Expr],
        at: Mark,
    ) -> Value<'a> {
        use Method::*;
        let this = self.place(receiver);
        match (method, arguments) {
            _ if is_size(method) => self.size(&this, method),
            _ if method.takes_whole() => self.untraced(Some(this), arguments, at),
            (AsSlice | AsMutSlice, []) => this,
            (Swap, [a, b]) => {
                let sides = [a, b].map(|index| {
                    let index = self.number(index);
                    self.element(this.clone(), index)
                });
                self.swap(sides, [a.at, b.at])
            }
            (Fill | CopyFromSlice, [from]) => {
                let from = self.value(from);
                self.escape(from, at);
                let anywhere = self.unknown();
                let element = self.element(this, anywhere);
                self.act(&element, Action::Write { operator: None }, at);
                self.opaque()
            }
            (
                Get | GetMut | First | Last | Contains | SplitAt | SplitAtMut | Iter | IterMut
                | IntoIter | Windows | Chunks | ChunksMut | ChunksExact | ChunksExactMut | Zip
                | Clone | Swap | Fill | CopyFromSlice,
                _,
            ) => self.untraced(Some(this), arguments, at),
            _ => {
                let mut inputs = vec![self.operand(this, receiver.at)];
                inputs.extend(arguments.iter().map(|argument| self.number(argument)));
                Value::Number(self.numeric(method, &inputs.iter().collect::<Vec<_>>()))
            }
        }
    }

    fn numeric(&mut self, method: Method, inputs: &[&Polynomial]) -> Polynomial {
        match (method, inputs) {
            (Method::WrappingAdd, [a, b]) => self.arithmetic(Arithmetic::Add, a, b),
            (Method::WrappingSub, [a, b]) => self.arithmetic(Arithmetic::Sub, a, b),
            // A user's method of this name may change its receiver, and give another value each time.
            _ if self.source_of(inputs).is_none() => self.unknown(),
            _ => self.limited(inputs),
        }
    }

    fn size(&mut self, of: &Value, method: Method) -> Value<'a> {
        match of {
            Value::Reference(whole)
                if whole.start.is_none() && whole.indices().next().is_none() =>
            {
                let name = format!("{}.{}()", self.name(whole), method.name());
                Value::Number(self.named(whole.unit, name, Nature::Size))
            }
            _ => self.opaque(),
        }
    }
}
