//! What expressions evaluate to, and the places that they name.

use super::iterator::Chain;
use super::slot::SlotId;
use super::writer::{FALSE, TRUE};
use super::{Elaborator, Flow, Unit};
use crate::ir::{Atom, BufferId, PathId};
use crate::syntax::{self, Local};
use crate::types::{Enum, Struct, StructKind, Type};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

#[derive(Clone)]
pub enum Value {
    Scalar(Atom),
    Enum(Arc<Enum>, Atom),
    Parts(Form, Vec<Value>),
    /// A large array, in a buffer that nothing else writes. No other value shares an `owned` one.
    Stored {
        memory: Memory,
        owned: bool,
    },
    /// Whether it is `Some`, and the payload unless it is certainly `None`.
    Option(Atom, Option<Box<Value>>),
    Ref(Box<Place>),
    /// A copy of something on the host whose parts are found only as they are used.
    Host(Host),
    Closure(Rc<Closure>),
    Iterator(Rc<Chain>),
}

/// What kind of aggregate some parts make.
#[derive(Clone)]
pub enum Form {
    Tuple,
    Array,
    Complex,
    /// The parts are the bounds that it has.
    Range {
        start: bool,
        end: bool,
        inclusive: bool,
    },
    Struct(Arc<Struct>),
}

pub struct Closure {
    pub unit: Unit,
    pub syntax: syntax::Closure,
    pub locals: HashMap<Local, Place>,
}

#[derive(Clone)]
pub enum Place {
    /// A temporary or an immutable variable.
    Value(Value),
    /// A mutable variable, or part of one.
    Slot(SlotId),
    Host(Host),
    Memory(Memory),
    /// Elements of an array, which is itself neither a `Slice` nor an `Either`.
    Slice {
        array: Box<Place>,
        start: Atom,
        len: Atom,
    },
    /// The first if the condition holds, else the second.
    Either(Atom, Rc<Place>, Rc<Place>),
}

/// Something that a capture leads to.
#[derive(Clone)]
pub struct Host {
    pub path: PathId,
    pub ty: Type,
}

/// Plain data in a buffer.
#[derive(Clone)]
pub struct Memory {
    pub buffer: BufferId,
    /// In the buffer's units.
    pub index: Atom,
    pub ty: Type,
}

impl Value {
    pub const UNIT: Value = Value::Parts(Form::Tuple, Vec::new());
    pub const NONE: Value = Value::Option(FALSE, None);

    pub fn tuple(parts: impl IntoIterator<Item = Value>) -> Value {
        Value::Parts(Form::Tuple, parts.into_iter().collect())
    }

    pub fn complex(re: Atom, im: Atom) -> Value {
        Value::Parts(Form::Complex, vec![re.into(), im.into()])
    }

    pub fn some(self) -> Value {
        self.some_if(TRUE)
    }

    pub fn some_if(self, condition: Atom) -> Value {
        Value::Option(condition, (condition != FALSE).then(|| Box::new(self)))
    }

    /// The same value, for one more holder.
    pub fn shared(&self) -> Value {
        match self {
            Value::Stored { memory, .. } => Value::Stored { memory: memory.clone(), owned: false },
            Value::Parts(form, parts) => {
                Value::Parts(form.clone(), parts.iter().map(Value::shared).collect())
            }
            Value::Option(some, Some(payload)) => payload.shared().some_if(*some),
            other => other.clone(),
        }
    }

    pub fn place(self) -> Place {
        match self {
            Value::Host(host) => Place::Host(host),
            value => Place::Value(value),
        }
    }
}

impl From<Atom> for Value {
    fn from(atom: Atom) -> Value {
        Value::Scalar(atom)
    }
}

impl Form {
    pub fn of(layout: &Arc<Struct>) -> Form {
        match layout.kind {
            StructKind::Tuple => Form::Tuple,
            StructKind::Complex => Form::Complex,
            StructKind::Range => Form::Range { start: true, end: true, inclusive: false },
            StructKind::Derived => Form::Struct(layout.clone()),
        }
    }

    /// Which part has this name.
    pub fn position(&self, name: &str) -> Option<usize> {
        match (self, name) {
            (Form::Tuple, _) => name.parse().ok(),
            (Form::Complex, "re") | (Form::Range { start: true, .. }, "start") => Some(0),
            (Form::Complex, "im") => Some(1),
            (Form::Range { start, end: true, .. }, "end") => Some(usize::from(*start)),
            (Form::Struct(layout), _) => layout.fields.iter().position(|field| field.name == name),
            _ => None,
        }
    }
}

impl Place {
    pub fn reference(self) -> Value {
        Value::Ref(Box::new(self))
    }

    pub fn either(condition: Atom, first: Place, second: Place) -> Place {
        match condition {
            TRUE => first,
            FALSE => second,
            _ => Place::Either(condition, Rc::new(first), Rc::new(second)),
        }
    }

    /// One of the places that this may be. They all have the same type.
    pub fn sample(&self) -> &Place {
        match self {
            Place::Either(_, first, _) => first.sample(),
            place => place,
        }
    }

    /// The type of a place on the host or in a buffer.
    pub fn ty(&self) -> Option<&Type> {
        match self.sample() {
            Place::Host(Host { ty, .. })
            | Place::Memory(Memory { ty, .. })
            | Place::Value(Value::Stored { memory: Memory { ty, .. }, .. }) => Some(ty),
            _ => None,
        }
    }
}

impl Elaborator<'_> {
    /// The data behind any references.
    pub(super) fn data(&mut self, value: Value) -> Flow<Value> {
        match value {
            Value::Ref(place) => {
                let place = self.peel(*place)?;
                self.load(&place)
            }
            value => Ok(value),
        }
    }

    pub(super) fn atom(&mut self, value: Value) -> Flow<Atom> {
        match self.data(value)? {
            Value::Scalar(atom) => Ok(atom),
            _ => self.ir.refuse(
                "only a number or a `bool` is supported here; move the operation into a routine \
                 on the concrete type",
            ),
        }
    }

    /// The parts of an aggregate, even of one that is in a buffer.
    pub(super) fn parts(&mut self, value: Value) -> Flow<Vec<Value>> {
        match self.data(value)? {
            Value::Parts(_, parts) => Ok(parts),
            value => {
                let place = value.place();
                let Some((_, len)) = self.form(&place) else {
                    return self.ir.unsupported("taking this value apart");
                };
                (0..len).map(|k| self.part(&place, k).and_then(|part| self.load(&part))).collect()
            }
        }
    }

    /// The scalars of plain data, in the order of its fields.
    pub(super) fn flatten(&mut self, value: Value, atoms: &mut Vec<Atom>) -> Flow<()> {
        self.ir.spend()?;
        match self.data(value)? {
            Value::Scalar(atom) | Value::Enum(_, atom) => atoms.push(atom),
            value => {
                for part in self.parts(value)? {
                    self.flatten(part, atoms)?;
                }
            }
        }
        Ok(())
    }

    /// `if condition { a } else { b }` without a branch, if values of this kind allow it.
    pub(super) fn choose(&self, condition: Atom, a: &Value, b: &Value) -> Option<Value> {
        let ir = self.ir;
        Some(match (a, b) {
            (Value::Scalar(a), Value::Scalar(b)) => ir.select(condition, *a, *b).into(),
            (Value::Enum(layout, a), Value::Enum(_, b)) => {
                Value::Enum(layout.clone(), ir.select(condition, *a, *b))
            }
            (Value::Parts(form, a), Value::Parts(_, b)) => {
                let parts = a.iter().zip(b).map(|(a, b)| self.choose(condition, a, b));
                Value::Parts(form.clone(), parts.collect::<Option<_>>()?)
            }
            (Value::Option(first, a), Value::Option(second, b)) => {
                let payload = match (a, b) {
                    (Some(a), Some(b)) => Some(Box::new(self.choose(condition, a, b)?)),
                    _ => a.clone().or_else(|| b.clone()),
                };
                Value::Option(ir.select(condition, *first, *second), payload)
            }
            (Value::Ref(a), Value::Ref(b)) => {
                Place::either(condition, (**a).clone(), (**b).clone()).reference()
            }
            _ => return None,
        })
    }
}
