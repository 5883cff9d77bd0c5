//! The state of a trace: variables, the loops and guards around, and what is recorded.

use super::*;
use crate::syntax::{Closure, Local, Pattern, PatternKind, Scope, Unit, UnitKind};
use std::collections::HashMap;

/// Closures that call closures can multiply a body. Past this many expressions the rest of it is
/// left to the launch.
const FUEL: u32 = 200_000;

#[derive(Clone)]
pub enum Value<'a> {
    /// Also any value whose parts are of no interest.
    Number(Polynomial),
    Reference(Location),
    /// An item of a bare variable, which could be a slice or a range.
    Item(Location),
    /// A tuple or an array.
    Parts(Vec<Value<'a>>),
    Closure(&'a Closure, UnitId),
}

pub struct Variable<'a> {
    pub value: Value<'a>,
    /// The loops around its declaration.
    pub depth: u32,
    /// It is mutable, so `value` is only what it started with.
    pub changes: bool,
}

pub struct Tracer<'a> {
    pub trace: Trace,
    pub units: Table<UnitId, &'a Unit>,
    pub unit: UnitId,
    /// Inside another unit, the call that led there. That unit's own marks mean nothing here.
    pub call: Option<Mark>,
    pub calls: u32,
    pub variables: HashMap<(UnitId, Local), Variable<'a>>,
    /// Symbols that stand for the same thing wherever they are written.
    pub named: HashMap<(UnitId, String), Symbol>,
    /// The `for` loops around, each with the locals that it reduces.
    pub loops: Vec<(LoopId, Vec<Place>)>,
    pub depth: u32,
    pub guard: Guard,
    /// The exits passed so far, which guard what follows them. `None` is a `return`.
    pub exits: Vec<(Option<Scope>, Guard)>,
    /// The next loop of a `collapse`, how many are still to come, and whether they are independent.
    pub collapsing: Option<(Mark, u32, bool)>,
    pub fuel: u32,
}

pub fn of_loop(unit: &Unit) -> Trace {
    let mut tracer = Tracer {
        trace: Trace::default(),
        units: [unit].into_iter().collect(),
        unit: UnitId(0),
        call: None,
        calls: 0,
        variables: HashMap::new(),
        named: HashMap::new(),
        loops: Vec::new(),
        depth: 0,
        guard: Guard::None,
        exits: Vec::new(),
        collapsing: None,
        fuel: FUEL,
    };
    if let UnitKind::Loop { root, .. } = &unit.kind {
        tracer.for_loop(root);
    }
    tracer.trace
}

impl<'a> Tracer<'a> {
    pub fn current_guard(&self) -> Guard {
        self.exits.iter().map(|exit| exit.1).fold(self.guard, Guard::max)
    }

    pub fn guarded<T>(&mut self, guard: Guard, inside: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.guard;
        self.guard = outer.max(guard);
        let result = inside(self);
        self.guard = outer;
        result
    }

    pub fn name(&self, location: &Location) -> String {
        let mut name = self.units[location.unit].captures[location.capture].name.clone();
        for step in &location.steps {
            let Step::Field(field) = step else { break };
            name = format!("{name}.{field}");
        }
        name
    }

    pub fn record(&mut self, location: &Location, action: Action, at: Mark) {
        self.trace.accesses.push(Access {
            location: location.clone(),
            name: self.name(location),
            action,
            at: self.call.unwrap_or(at),
            guard: self.current_guard(),
            loops: self.loops.iter().map(|each| each.0).collect(),
            depth: self.depth,
        });
    }

    pub fn declare(&mut self, local: Local, value: Value<'a>) {
        let changes = self.units[self.unit].locals[local].mutable;
        self.variables.insert((self.unit, local), Variable { value, depth: self.depth, changes });
    }

    pub fn bind(&mut self, pattern: &Pattern, value: Value<'a>) {
        match &pattern.kind {
            PatternKind::Wild | PatternKind::Equal(_) | PatternKind::Range { .. } => {}
            PatternKind::Name { local, .. } => self.declare(*local, value),
            PatternKind::Bind { local, inner, .. } => {
                inner.iter().for_each(|inner| self.bind(inner, value.clone()));
                self.declare(*local, value);
            }
            PatternKind::Named(_, inner) => self.bind(inner, value),
            PatternKind::Reference(inner) => {
                let value = self.dereference(value, pattern.at);
                self.bind(inner, value);
            }
            PatternKind::Tuple(parts) | PatternKind::Array(parts) => {
                for (position, part) in parts.first.iter().enumerate() {
                    let value = match pattern.kind {
                        PatternKind::Tuple(_) => self.field(value.clone(), &position.to_string()),
                        _ => self.element(value.clone(), (position as i64).into()),
                    };
                    self.bind(part, value);
                }
                for part in parts.rest.as_deref().into_iter().chain(&parts.last) {
                    let value = self.escape(value.clone(), pattern.at);
                    self.bind(part, value);
                }
            }
            PatternKind::Struct(fields) => {
                for (name, part) in fields {
                    let value = self.field(value.clone(), name);
                    self.bind(part, value);
                }
            }
            PatternKind::Or(alternatives) => {
                let value = self.escape(value, pattern.at);
                alternatives.iter().for_each(|pattern| self.bind(pattern, value.clone()));
            }
        }
    }

    /// A field of a value, or a reference to the field of a referent.
    pub fn field(&mut self, base: Value<'a>, name: &str) -> Value<'a> {
        match base {
            Value::Reference(mut location) | Value::Item(mut location) => {
                location.steps.push(Step::Field(name.to_owned()));
                Value::Reference(location)
            }
            Value::Parts(mut parts) => match name.parse() {
                Ok(position) if position < parts.len() => parts.swap_remove(position),
                _ => self.opaque(),
            },
            Value::Number(whole) => Value::Number(self.derived(&[&whole])),
            Value::Closure(..) => self.opaque(),
        }
    }

    pub fn element(&mut self, base: Value<'a>, index: Polynomial) -> Value<'a> {
        match base {
            Value::Reference(mut location) | Value::Item(mut location) => {
                let index = self.sum(&location.start.take().unwrap_or_default(), 1, &index);
                location.steps.push(Step::Index(index));
                Value::Reference(location)
            }
            Value::Number(whole) => Value::Number(self.limited(&[&whole, &index])),
            _ => match index.literal() {
                Some(position) => self.field(base, &position.to_string()),
                None => self.opaque(),
            },
        }
    }

    /// The sub-slice of `base` from `start`.
    pub fn slice(&mut self, base: Value<'a>, start: &Polynomial) -> Value<'a> {
        let (Value::Reference(mut location) | Value::Item(mut location)) = base else {
            return self.opaque();
        };
        location.confined |= self.trace.may_follow_root(start);
        location.start = Some(self.sum(&location.start.take().unwrap_or_default(), 1, start));
        Value::Reference(location)
    }

    /// Reads what a reference points to.
    pub fn dereference(&mut self, value: Value<'a>, at: Mark) -> Value<'a> {
        let (Value::Reference(location) | Value::Item(location)) = value else { return value };
        if location.start.is_some() {
            return self.escape(Value::Reference(location), at);
        }
        if location.indices().next().is_none() {
            let name = self.name(&location);
            // A header's operand is a capture whose name is its text, such as `lo + 4`.
            let is_place = name.chars().all(|c| c.is_alphanumeric() || "_.".contains(c));
            let is_size = is_place || name.contains(".len()");
            let nature = if is_size { Nature::Size } else { Nature::Opaque };
            return Value::Number(self.named(location.unit, name, nature));
        }
        self.record(&location, Action::Read, at);
        let depth = self.depth_of(&location.indices().collect::<Vec<_>>());
        let data = Nature::Data { source: Source::Memory, bounded: false };
        Value::Number(self.symbol(if depth == 0 { Nature::Opaque } else { data }, depth).into())
    }

    /// Hands a value to code that is not traced, and gives what that code may return.
    pub fn escape(&mut self, value: Value<'a>, at: Mark) -> Value<'a> {
        match value {
            Value::Reference(location) | Value::Item(location) => {
                self.record(&location, Action::Escape, at);
            }
            Value::Parts(parts) => parts.into_iter().for_each(|part| _ = self.escape(part, at)),
            Value::Closure(closure, unit) => {
                // It may run any number of times, on anything.
                self.depth += 1;
                let arguments = closure.parameters.iter().map(|_| self.opaque()).collect();
                self.guarded(Guard::Unread, |tracer| tracer.apply(closure, unit, arguments, at));
                self.depth -= 1;
            }
            Value::Number(_) => {}
        }
        self.opaque()
    }
}
