//! Calls. Routines and closures are inlined.

use super::expr::Usage;
use super::expr::is_struct_named;
use super::slot::Contents;
use super::value::{Closure, Form, Host, Place, Value};
use super::{Captures, Elaborator, Flow, Frame, MAX_CALL_DEPTH, Unit};
use crate::facts::{Concrete, Fact, Routine};
use crate::ir::UnitId;
use crate::premise::Question;
use crate::syntax::visit;
use crate::syntax::{self, Call, Callee, ExprKind, Local, Receiver, UnitKind};
use crate::types::{Accessor, Type};
use std::any::TypeId;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

#[derive(Default)]
pub struct Calls {
    /// By the address of the function that describes each.
    routines: HashMap<usize, Unit>,
    /// The routines that are being inlined.
    active: Vec<UnitId>,
    depth: usize,
}

/// A method, as it is called on a trait object of the type `id`.
struct Virtual<'a> {
    id: TypeId,
    resolve: Accessor,
    method: &'a str,
}

impl Elaborator<'_> {
    pub(super) fn call(&mut self, call: &Call) -> Flow<Value> {
        let (name, site) = match &call.callee {
            Callee::Value(closure) => {
                let closure = self.place(closure, Usage::Read)?.reference();
                let arguments = self.values(&call.arguments)?;
                return self.invoke(&closure, arguments);
            }

            Callee::Method { name, site, .. }
            | Callee::Associated { name, site, .. }
            | Callee::Path { name, site, .. } => (name, *site),
        };
        let result = call.result;
        match (self.fact(site)?, &call.callee, &call.arguments[..]) {
            (Fact::Routine(routine), Callee::Method { .. }, [receiver, others @ ..]) => {
                let mut arguments = vec![self.receiver(routine, receiver)?];
                arguments.extend(self.arguments(others)?);
                self.call_routine(routine, arguments)
            }
            (Fact::Virtual { object: id, resolve }, _, [receiver, others @ ..]) => {
                let object = self.place(receiver, Usage::Read)?;
                let (object, others) = (self.peel(object)?, self.arguments(others)?);
                self.dispatch(&object, &Virtual { id, resolve, method: name }, &others)
            }
            (Fact::Host, ..) => self.leave_to_host(),
            (Fact::Regroup(ty), _, arguments) => {
                let arguments = Value::tuple(self.values(arguments)?);
                self.regroup(&ty, arguments)
            }
            (Fact::Constant(datum), _, []) => self.datum(&datum, name).and_then(|it| self.load(&it)),
            (Fact::Routine(routine), _, arguments) => {
                let arguments = self.arguments(arguments)?;
                self.call_routine(routine, arguments)
            }
            (Fact::Constructor(ty), _, arguments) => {
                let fields = self.values(arguments)?;
                self.construct(&ty, name.rsplit("::").next().unwrap_or(name), fields)
            }
            (
                Fact::Builtin,
                Callee::Method { builtin: Some(method), .. }
                | Callee::Associated { builtin: method, .. },
                [receiver, others @ ..],
            ) => self.method(*method, receiver, others, result),
            (Fact::Builtin, Callee::Path { builtin: Some(function), .. }, arguments) => {
                let arguments = self.values(arguments)?;
                self.function(*function, arguments, result)
            }
            _ => self.ir.refuse(format!(
                "`{name}` is not a routine; mark it `#[offload(routine)]`, or call it before the loop"
            )),
        }
    }

    /// A tuple struct, or a tuple variant.
    fn construct(&mut self, ty: &Type, name: &str, fields: Vec<Value>) -> Flow<Value> {
        match *ty {
            // A function may have the name of a struct with named fields.
            Type::Struct(ref layout) if layout.fields.first().is_none_or(|it| it.name == "0") => {
                Ok(Value::Parts(Form::of(layout), fields))
            }
            Type::Opaque { id, name: whole, drops: false } if is_struct_named(whole, name) => {
                let names = (0..fields.len()).map(|k| k.to_string()).collect();
                Ok(Value::Parts(Form::Local(id, names), fields))
            }
            Type::Struct(_) => self
                .ir
                .refuse(format!("`{name}` is not a routine; write the struct with its fields")),
            _ => self.variant(ty, name, |_, _| Ok(fields)),
        }
    }

    /// Calls a method of a trait object. The nest is for the type that this launch has there.
    fn dispatch(&mut self, object: &Place, call: &Virtual, others: &[Value]) -> Flow<Value> {
        let host = match object {
            Place::Either(condition, a, b) => {
                return self.branch(*condition, |this| this.dispatch(a, call, others), |this| this.dispatch(b, call, others));
            }
            Place::Host(host @ Host { row: None, .. }) if host.ty.id() == Some(call.id) => host,
            _ => return self.ir.refuse(
                "a device calls only a trait object that is made outside the loop, and is the same in \
                 every iteration; for a choice among types, use an enum that derives `offload::Value`",
            ),
        };
        let key = self.ask(Question::Concrete(host.path, call.resolve.clone()));
        // It lies beyond a `None`, or beyond the end of a list.
        let Some(Concrete { ty, routines }) = self.oracle.concrete(key) else {
            return self.leave_to_host();
        };
        let Some(&(_, routine)) = routines.iter().find(|it| it.0 == call.method) else {
            return self.ir.unsupported(format_args!("`{}` on an unsized type", call.method));
        };
        let receiver = Place::Host(Host { ty, ..host.clone() }).reference();
        self.call_routine(
            routine,
            [receiver].into_iter().chain(others.iter().map(Value::shared)).collect(),
        )
    }

    /// The receiver of a method, borrowed or copied as the routine takes it.
    pub(super) fn receiver(&mut self, routine: Routine, receiver: &syntax::Expr) -> Flow<Value> {
        let mode = match self.routine(routine).described.unit.kind {
            UnitKind::Routine { receiver: Some(mode), .. } => mode,
            _ => Receiver::Value,
        };
        let usage = if mode == Receiver::Unique { Usage::Write } else { Usage::Read };
        let place = self.place(receiver, usage)?;
        let place = self.peel(place)?;
        match mode {
            Receiver::Value if !place.is_grid() => self.load(&place),
            _ => Ok(place.reference()),
        }
    }

    pub(super) fn routine(&mut self, Routine(describe): Routine) -> Unit {
        let unit = self.calls.routines.entry(describe as usize).or_insert_with(|| {
            let described = Rc::new(describe());
            let is_foreign = described.is_foreign || self.frame.unit.is_foreign;
            Unit {
                id: self.ir.unit(&described),
                described,
                captures: Captures::Listed(None),
                is_foreign,
            }
        });
        unit.clone()
    }

    pub(super) fn call_routine(&mut self, routine: Routine, arguments: Vec<Value>) -> Flow<Value> {
        let unit = self.routine(routine);
        let described = unit.described.clone();
        let UnitKind::Routine { function, declared, .. } = &described.unit.kind else {
            return self.ir.unsupported("this call");
        };
        for (argument, &declared) in arguments.iter().zip(declared) {
            self.refuse_coerced(argument, &described, declared)?;
        }
        if self.calls.active.contains(&unit.id) {
            return self.ir.refuse(format!(
                "`{}` calls itself, and a device has no recursion; write it as a loop",
                described.unit.name
            ));
        }
        self.calls.active.push(unit.id);
        let result = self.inline(Frame::new(unit, HashMap::new()), function, arguments);
        self.calls.active.pop();
        result
    }

    /// The closure behind any references.
    pub(super) fn callable(&mut self, closure: &Value) -> Flow<Rc<Closure>> {
        let host = match self.data(closure.clone())? {
            Value::Closure(closure) => return Ok(closure),
            Value::Host(host) => host,
            _ => return self.ir.refuse("a device cannot call this; call a routine, or a closure"),
        };
        let described = match host.ty {
            Type::Opaque { id, .. } => self.oracle.closure(id),
            _ => None,
        };
        let Some((described, UnitKind::Closure(syntax))) =
            described.map(|it| (it.clone(), it.unit.kind))
        else {
            return self.ir.refuse(format!(
                "the body of `{}` is out of sight; pass a closure as an `impl Fn`, and put \
 `#[offload(routine)]` before that closure and `#[offload]` on the function that makes it",
                self.name_of(host.path)
            ));
        };
        let unit = Unit {
            id: self.ir.unit(&described),
            described: Rc::new(described),
            captures: Captures::Carried(host),
            is_foreign: false,
        };
        Ok(Rc::new(Closure { unit, syntax, locals: HashMap::new() }))
    }

    pub(super) fn invoke(&mut self, closure: &Value, arguments: Vec<Value>) -> Flow<Value> {
        let closure = self.callable(closure)?;

        // A closure that is passed to a routine may call that routine, without any recursion.
        let active = std::mem::take(&mut self.calls.active);
        let frame = Frame::new(closure.unit.clone(), closure.locals.clone());
        let result = self.inline(frame, &closure.syntax, arguments);
        self.calls.active = active;
        result
    }

    pub(super) fn inline(
        &mut self,
        frame: Frame,
        function: &syntax::Closure,
        mut arguments: Vec<Value>,
    ) -> Flow<Value> {
        if let Some(Value::Parts(_, items)) =
            arguments.pop_if(|it| matches!(it, Value::Parts(Form::Arguments, _)))
        {
            arguments.extend(items);
        }
        if function.parameters.len() != arguments.len() {
            return self.ir.unsupported("this call");
        }
        if self.calls.depth == MAX_CALL_DEPTH {
            return self.ir.refuse(format!(
                "its calls nest more than {MAX_CALL_DEPTH} deep; write any recursion as a loop"
            ));
        }
        let caller = std::mem::replace(&mut self.frame, frame);
        self.calls.depth += 1;
        let result = self.labelled(|this, exit| {
            this.frame.returns = Some(exit);
            for (parameter, argument) in function.parameters.iter().zip(arguments) {
                this.bind_value(parameter, argument)?;
            }
            this.value(&function.body)
        });
        self.calls.depth -= 1;
        self.frame = caller;
        result
    }

    /// The locals that a closure names.
    fn mentions(&self, closure: &syntax::Closure) -> BTreeSet<Local> {
        let mut locals = BTreeSet::new();
        visit::all(&closure.body, &mut |expr| match expr.kind {
            ExprKind::Local(local) => locals.extend([local]),
            ExprKind::Constant { site, .. } => {
                if let Ok(Fact::Local(local)) = self.fact(site) {
                    locals.insert(local);
                }
            }
            _ => {}
        });
        locals
    }

    pub(super) fn closure(&mut self, syntax: &syntax::Closure) -> Flow<Value> {
        let mut locals = HashMap::new();
        for local in self.mentions(syntax) {
            let place = match self.frame.locals.get(&local).cloned() {
                Some(Place::Slot(slot)) if syntax.moves && self.in_scope(slot) => {
                    if let Contents::Vacant = self.slots[slot].contents {
                        continue;
                    }
                    let (value, name) = (self.read_slot(slot)?, self.binding(local)?.name);
                    match self.in_header {
                        true => value.place(),
                        false => Place::Slot(self.variable(value, Some(name))?),
                    }
                }
                Some(place) => place,
                None => continue,
            };
            locals.insert(local, place);
        }
        let unit = self.frame.unit.clone();
        Ok(Value::Closure(Rc::new(Closure { unit, syntax: syntax.clone(), locals })))
    }
}
