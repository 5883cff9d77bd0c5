//! What expressions evaluate to, and the places that they name.

use super::choice::{Choice, Family};
use super::grid::View;
use super::iterator::Chain;
use super::slot::SlotId;
use super::vector::Scratch;
use super::writer::{FALSE, TRUE};
use super::{Elaborator, Flow, Unit};
use crate::ir::{Atom, BufferId, PathId};
use crate::scalar::Scalar;
use crate::syntax::{self, Local};
use crate::types::{Derives, Enum, Struct, StructKind, Type};
use std::any::TypeId;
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
    Choice(Choice),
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
    /// The parts are the bounds that it has.
    Range {
        start: bool,
        end: bool,
        inclusive: bool,
    },
    Struct(Arc<Struct>),
    /// A struct that derives nothing, with the names of its fields in alphabetical order.
    Local(TypeId, Rc<[String]>),
    /// The low and the high half of a `u128` or an `i128`.
    Wide {
        signed: bool,
    },
    /// A `Vec`, whose one part is its length.
    Vector(Rc<Scratch>),
    /// The items of `ndarray`'s `Zip`, which a closure takes as so many arguments.
    Arguments,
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
    /// A part of a grid.
    View(Rc<View>),
    /// The first if the condition holds, else the second.
    Either(Atom, Rc<Place>, Rc<Place>),
}

/// Something that a capture leads to.
#[derive(Clone)]
pub struct Host {
    pub path: PathId,
    pub ty: Type,
    /// Which of the places it is, if the path leads through every element of a list.
    pub row: Option<Atom>,
}

/// Plain data in a buffer.
#[derive(Clone)]
pub struct Memory {
    pub buffer: BufferId,
    /// In the buffer's units.
    pub index: Atom,
    pub ty: Type,
    /// Inside a choice, which starts at `index`: its word, and the bytes from there to here.
    pub within: Option<(Scalar, Atom)>,
}

impl Memory {
    pub fn start(buffer: BufferId, ty: &Type) -> Memory {
        Memory { buffer, index: super::writer::count(0), ty: ty.clone(), within: None }
    }
}

impl Value {
    pub const UNIT: Value = Value::Parts(Form::Tuple, Vec::new());

    pub fn tuple(parts: impl IntoIterator<Item = Value>) -> Value {
        Value::Parts(Form::Tuple, parts.into_iter().collect())
    }

    /// The same value, for one more holder.
    pub fn shared(&self) -> Value {
        match self {
            Value::Stored { memory, .. } => Value::Stored { memory: memory.clone(), owned: false },
            Value::Parts(form, parts) => {
                Value::Parts(form.clone(), parts.iter().map(Value::shared).collect())
            }
            Value::Choice(choice) => Value::Choice(choice.map(Value::shared)),
            other => other.clone(),
        }
    }

    /// Whether this, or any part or payload of it, passes `test`.
    pub fn contains(&self, test: &dyn Fn(&Value) -> bool) -> bool {
        test(self)
            || match self {
                Value::Parts(_, parts) => parts.iter().any(|it| it.contains(test)),
                Value::Choice(choice) => {
                    choice.payloads.iter().flatten().any(|it| it.contains(test))
                }
                _ => false,
            }
    }

    /// Whether it holds a struct or an enum that does not derive a trait.
    pub fn lacks(&self, derived: fn(Derives) -> bool) -> bool {
        self.contains(&|value| match value {
            Value::Parts(Form::Struct(it), _) => !derived(it.derives),
            Value::Enum(it, _) => !derived(it.derives),
            Value::Choice(Choice { family: Family::Derived(it), .. }) => !derived(it.derives),
            Value::Stored { memory, .. } => {
                memory.ty.contains(&|ty| ty.derives().is_some_and(|it| !derived(it)))
            }
            _ => false,
        })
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

            StructKind::Range => Form::Range { start: true, end: true, inclusive: false },
            StructKind::Wide { signed } => Form::Wide { signed },
            StructKind::Derived | StructKind::Foreign { .. } => Form::Struct(layout.clone()),
        }
    }

    /// Which part has this name.
    pub fn position(&self, name: &str) -> Option<usize> {
        match (self, name) {
            (Form::Tuple, _) => name.parse().ok(),
            (Form::Range { start: true, .. }, "start") => Some(0),
            (Form::Range { start, end: true, .. }, "end") => Some(usize::from(*start)),
            (Form::Struct(layout), _) => layout.fields.iter().position(|field| field.name == name),
            (Form::Local(_, names), _) => names.iter().position(|field| field == name),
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
            Value::Host(host) => self.refuse_opaque(&host),
            _ => self.ir.refuse(
                "only a number or a `bool` is supported here; move the operation into a routine \
                 on the concrete type",
            ),
        }
    }

    /// A number, or the tag of a fieldless enum or a `char`.
    pub(super) fn ordinal(&mut self, value: Value) -> Flow<Atom> {
        match self.data(value)? {
            Value::Enum(_, tag) => Ok(tag),
            value => self.atom(value),
        }
    }

    pub(super) fn refuse_opaque<T>(&self, host: &Host) -> Flow<T> {
        let Type::Opaque { name, .. } = host.ty else {
            return self.ir.unsupported("using this value as a whole");
        };
        self.ir.refuse(format!(
            "it uses `{}` as a whole, and a device cannot hold a `{name}`; derive `offload::Value` \
 for a type of your own, bound a type parameter by it, or name only the fields that the loop needs",
            self.name_of(host.path)
        ))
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
            (Value::Parts(Form::Vector(_), _), _) => return None,
            (Value::Parts(form, a), Value::Parts(_, b)) => {
                let parts = a.iter().zip(b).map(|(a, b)| self.choose(condition, a, b));
                Value::Parts(form.clone(), parts.collect::<Option<_>>()?)
            }
            (Value::Choice(a), Value::Choice(b)) => {
                let payloads = a.payloads.iter().zip(&b.payloads).map(|pair| match pair {
                    (Some(a), Some(b)) => self.choose(condition, a, b).map(Some),
                    (a, b) => Some(a.clone().or_else(|| b.clone())),
                });
                let payloads = payloads.collect::<Option<_>>()?;
                Choice::new(a.family.clone(), ir.select(condition, a.which, b.which), payloads)
                    .into()
            }
            (Value::Ref(a), Value::Ref(b)) => {
                Place::either(condition, (**a).clone(), (**b).clone()).reference()
            }
            _ => return None,
        })
    }
}
