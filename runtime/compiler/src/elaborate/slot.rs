//! Mutable variables, and the results of constructs with several ways out.
//!
//! A slot has no type to go by: it takes its shape from what is written to it, and declares cells
//! in its home block as it does. `None` says nothing of a payload, and a reference may come to
//! point somewhere new, so a slot can outgrow what an earlier read in a loop assumed. The loop is
//! then elaborated again.

use super::choice::Family;
use super::grid::View;
use super::value::{Form, Host, Memory, Place, Value};
use super::writer::{BlockId, number};
use super::{Elaborator, Flow, Stop};
use crate::id::ids;
use crate::ir::{Atom, Cell, StmtKind};
use crate::scalar::{Constant, Scalar};
use crate::types::{Enum, Type};
use std::sync::Arc;

ids! {
    SlotId;
}

pub struct Slot {
    pub contents: Contents,
    home: BlockId,
    name: Option<String>,
    /// Something has relied on its shape.
    inspected: bool,
}

#[derive(Clone)]
pub enum Contents {
    Vacant,
    Scalar(Cell),
    Enum(Arc<Enum>, Cell),
    Parts(Form, Vec<SlotId>),
    Stored(Memory),
    Choice(Family, Cell, Vec<SlotId>),
    /// The cell says which of the targets it is.
    Reference(Cell, Vec<Target>),
    /// A closure, an iterator or an opaque struct, which never changes.
    Fixed(Value),
}

/// Places that differ only in the values of cells.
#[derive(Clone)]
pub enum Target {
    Exactly(Place),
    /// The cells replace its [`coordinates`].
    Moving(Place, Vec<Cell>),
    /// A shared reference to a temporary is as good as a copy of it.
    Copy(SlotId),
    Slice {
        array: Box<Target>,
        start: Cell,
        len: Cell,
    },
}

fn same_layout(a: &Type, b: &Type) -> bool {
    match (a, b) {
        (Type::Array { element: a, len: m, .. }, Type::Array { element: b, len: n, .. }) => {
            m == n && same_layout(a, b)
        }
        (Type::Scalar(a), Type::Scalar(b)) => a == b,
        (Type::Enum(a), Type::Enum(b)) => a.id == b.id,
        (Type::Struct(a), Type::Struct(b)) => a.id == b.id && a.size == b.size && a.name == b.name,
        (Type::Choice(a), Type::Choice(b)) => a.id == b.id,
        _ => false,
    }
}

/// The numbers that say where in its array a place is.
fn coordinates(place: &mut Place) -> Vec<&mut Atom> {
    match place {
        Place::Memory(Memory { index, within, .. }) => {
            [index].into_iter().chain(within.as_mut().map(|it| &mut it.1)).collect()
        }
        Place::Host(host) => host.row.iter_mut().collect(),
        Place::View(view) => {
            let View { first, axes, .. } = std::rc::Rc::make_mut(view);
            [first]
                .into_iter()
                .chain(axes.iter_mut().flat_map(|it| [&mut it.extent, &mut it.stride]))
                .collect()
        }
        _ => Vec::new(),
    }
}

impl Elaborator<'_> {
    /// An empty slot, in scope to the end of the current block.
    pub(super) fn slot(&mut self, name: Option<String>) -> SlotId {
        self.slot_in(self.ir.block(), name)
    }

    fn slot_in(&mut self, home: BlockId, name: Option<String>) -> SlotId {
        self.slots.push(Slot { contents: Contents::Vacant, home, name, inspected: false })
    }

    fn child(&mut self, parent: SlotId) -> SlotId {
        self.slot_in(self.slots[parent].home, self.slots[parent].name.clone())
    }

    pub(super) fn variable(&mut self, value: Value, name: Option<String>) -> Flow<SlotId> {
        let slot = self.slot(name);
        self.write_slot(slot, value).map(|()| slot)
    }

    pub(super) fn in_scope(&self, slot: SlotId) -> bool {
        self.ir.depth_of(self.slots[slot].home).is_some()
    }

    fn home(&self, slot: SlotId) -> Flow<usize> {
        self.ir.depth_of(self.slots[slot].home).map_or_else(
            || {
                self.ir.refuse(
                    "a mutable temporary outlives the expression that makes it; declare it with \
                     `let mut` in the loop's body",
                )
            },
            Ok,
        )
    }

    pub(super) fn inspect(&mut self, slot: SlotId) -> Flow<Contents> {
        self.home(slot)?;
        self.slots[slot].inspected = true;
        Ok(self.slots[slot].contents.clone())
    }

    fn reshape(&mut self, slot: SlotId, contents: Contents) -> Flow<()> {
        if std::mem::take(&mut self.slots[slot].inspected) {
            let depth = self.home(slot)?;
            self.outgrown = Some(self.outgrown.map_or(depth, |other| other.min(depth)));
        }
        self.slots[slot].contents = contents;
        Ok(())
    }

    /// A new cell of `slot`, which holds `value` from here on.
    fn grow(&mut self, slot: SlotId, value: Atom) -> Flow<Cell> {
        let (ir, home) = (self.ir, self.home(slot)?);
        let ty = ir.ty(value);
        let cell = ir.symbols().cell(ty);
        ir.symbols().cells[cell].name = self.slots[slot].name.clone();
        if home == ir.depth() {
            ir.push(StmtKind::Declare(cell, value));
        } else {
            ir.push_at(home, StmtKind::Declare(cell, Constant::zero(ty).into()));
            ir.write(cell, value);
        }
        Ok(cell)
    }

    /// The cells that hold the numbers in `slot`.
    pub(super) fn cells(&self, slot: SlotId) -> Vec<Cell> {
        match &self.slots[slot].contents {
            Contents::Scalar(cell) => vec![*cell],
            Contents::Parts(_, parts) => parts.iter().flat_map(|&part| self.cells(part)).collect(),
            _ => Vec::new(),
        }
    }

    /// Diverges if nothing was ever written, since control then cannot get here.
    pub(super) fn read_slot(&mut self, slot: SlotId) -> Flow<Value> {
        let ir = self.ir;
        Ok(match self.inspect(slot)? {
            Contents::Vacant => return Err(Stop::Diverged),
            Contents::Scalar(cell) => ir.read(cell).into(),
            Contents::Enum(layout, cell) => Value::Enum(layout, ir.read(cell)),
            Contents::Parts(Form::Vector(_), _) => self.copy_vector(&Place::Slot(slot))?,
            Contents::Parts(form, parts) => {
                let parts = parts.into_iter().map(|part| self.read_slot(part));
                Value::Parts(form, parts.collect::<Flow<_>>()?)
            }
            Contents::Stored(memory) => self.load_memory(&memory)?,
            Contents::Choice(..) => self.load_choice(&Place::Slot(slot))?,
            Contents::Reference(which, targets) => {
                let mut place = self.read_target(&targets[0])?;
                for (k, target) in targets.iter().enumerate().skip(1) {
                    let chosen = ir.eq(ir.read(which), number(Scalar::U32, k as i128));
                    place = Place::either(chosen, self.read_target(target)?, place);
                }
                place.reference()
            }
            Contents::Fixed(value) => value,
        })
    }

    fn read_target(&mut self, target: &Target) -> Flow<Place> {
        let ir = self.ir;
        Ok(match target {
            Target::Exactly(place) => place.clone(),
            Target::Moving(place, cells) => {
                let mut place = place.clone();
                coordinates(&mut place)
                    .into_iter()
                    .zip(cells)
                    .for_each(|(it, cell)| *it = ir.read(*cell));
                place
            }
            Target::Copy(slot) => self.read_slot(*slot)?.place(),
            Target::Slice { array, start, len } => {
                let array = Box::new(self.read_target(array)?);
                Place::Slice { array, start: ir.read(*start), len: ir.read(*len) }
            }
        })
    }

    pub(super) fn write_slot(&mut self, slot: SlotId, value: Value) -> Flow<()> {
        let ir = self.ir;
        self.home(slot)?;
        match (self.slots[slot].contents.clone(), value) {
            (Contents::Vacant, value) => return self.fill(slot, value),
            (Contents::Reference(..), Value::Ref(target)) => return self.point(slot, &target),
            // The rest of these pairs differ by a reference that was read through, or coerced away.
            (Contents::Reference(..), value) => return self.point(slot, &value.place()),
            (_, value @ Value::Ref(_)) => match self.data(value)? {
                Value::Ref(_) => return ir.unsupported("assigning this slice"),
                value => return self.write_slot(slot, value),
            },
            (Contents::Scalar(cell), Value::Scalar(atom))
            | (Contents::Enum(_, cell), Value::Enum(_, atom)) => ir.write(cell, atom),
            (Contents::Parts(Form::Vector(_), _), value) => {
                return self.assign_vector(&Place::Slot(slot), &value.place());
            }
            (Contents::Parts(..), value) => return self.store_parts(&Place::Slot(slot), value),
            (Contents::Stored(memory), value) => return self.store(&Place::Memory(memory), value),
            (Contents::Choice(_, which, slots), Value::Choice(choice)) => {
                ir.write(which, choice.which);
                for (slot, payload) in slots.into_iter().zip(choice.payloads) {
                    payload.map_or(Ok(()), |payload| self.write_slot(slot, payload))?;
                }
            }
            (Contents::Fixed(Value::Host(a)), Value::Host(b))
                if (a.path, a.row) == (b.path, b.row) => {}
            _ => return self.refuse_choice(),
        }
        Ok(())
    }

    fn refuse_choice<T>(&self) -> Flow<T> {
        self.ir.refuse(
            "a device cannot choose between closures, iterators, or copies of a struct that \
             derives no `Value`; use each in a branch of its own",
        )
    }

    fn fill(&mut self, slot: SlotId, value: Value) -> Flow<()> {
        let home = self.home(slot)?;
        let at_home = home == self.ir.depth();
        let contents = match value {
            Value::Scalar(atom) => Contents::Scalar(self.grow(slot, atom)?),
            Value::Enum(layout, atom) => Contents::Enum(layout, self.grow(slot, atom)?),
            Value::Parts(Form::Vector(ref scratch), _) if !self.lives_in(scratch, home) => {
                let copy = self.copy_vector_to(&value.place(), home)?;
                return self.fill(slot, copy);
            }
            Value::Parts(form, values) => {
                let mut parts = Vec::new();
                for value in values {
                    let part = self.child(slot);
                    self.fill(part, value)?;
                    parts.push(part);
                }
                Contents::Parts(form, parts)
            }
            Value::Stored { mut memory, owned } => {
                if !(owned && at_home) {
                    let copy = self.allocate(&memory.ty, home)?;
                    self.store(&Place::Memory(copy.clone()), Value::Stored { memory, owned })?;
                    memory = copy;
                }
                if let Some(name) = &self.slots[slot].name {
                    self.ir.symbols().buffers[memory.buffer].name = name.clone();
                }
                Contents::Stored(memory)
            }
            Value::Choice(choice) => {
                let (which, mut slots) = (self.grow(slot, choice.which)?, Vec::new());
                for payload in choice.payloads {
                    let inner = self.child(slot);
                    payload.map_or(Ok(()), |payload| self.fill(inner, payload))?;
                    slots.push(inner);
                }
                Contents::Choice(choice.family, which, slots)
            }
            Value::Ref(target) => {
                let which = self.grow(slot, number(Scalar::U32, 0))?;
                self.reshape(slot, Contents::Reference(which, Vec::new()))?;
                return self.point(slot, &target);
            }
            Value::Closure(_) | Value::Iterator(_) | Value::Host(Host { row: Some(_), .. })
                if !at_home =>
            {
                return self.refuse_choice();
            }
            value => Contents::Fixed(value),
        };
        self.reshape(slot, contents)
    }

    /// Makes the reference in `slot` point to `place`.
    fn point(&mut self, slot: SlotId, place: &Place) -> Flow<()> {
        if let Place::Either(condition, first, second) = place {
            let side = |this: &mut Self, place| this.point(slot, place).map(|()| Value::UNIT);
            let flow = self.branch(*condition, |this| side(this, first), |this| side(this, second));
            return flow.map(drop);
        }
        let Contents::Reference(which, mut targets) = self.slots[slot].contents.clone() else {
            return self.refuse_choice();
        };
        let position = match targets.iter().position(|target| self.covers(target, place)) {
            Some(position) => {
                self.write_target(&targets[position], place)?;
                position
            }
            None => {
                let position = targets.len();
                targets.push(self.new_target(slot, place)?);
                self.reshape(slot, Contents::Reference(which, targets))?;
                position
            }
        };
        self.ir.write(which, number(Scalar::U32, position as i128));
        Ok(())
    }

    fn covers(&self, target: &Target, place: &Place) -> bool {
        match (target, place) {
            (Target::Exactly(Place::Slot(a)), Place::Slot(b)) => a == b,
            (Target::Moving(Place::Host(a), _), Place::Host(b)) => a.path == b.path,
            (Target::Moving(Place::View(a), _), Place::View(b)) => {
                a.span.path == b.span.path && a.axes.len() == b.axes.len()
            }
            (Target::Moving(Place::Memory(a), _), Place::Memory(b)) => {
                let word = |memory: &Memory| memory.within.map(|it| it.0);
                a.buffer == b.buffer && word(a) == word(b) && same_layout(&a.ty, &b.ty)
            }
            // Arrays of several lengths coerce to one slice type.
            (Target::Copy(copy), Place::Value(_)) => {
                let len = |place: &Place| self.form(place).map(|(_, len)| len);
                len(&Place::Slot(*copy)) == len(place)
            }
            (Target::Slice { array: a, .. }, Place::Slice { array: b, .. }) => self.covers(a, b),
            _ => false,
        }
    }

    fn new_target(&mut self, slot: SlotId, place: &Place) -> Flow<Target> {
        Ok(match place {
            Place::Memory(_) | Place::Host(_) | Place::View(_) => {
                let cells = coordinates(&mut place.clone())
                    .into_iter()
                    .map(|it| self.grow(slot, *it))
                    .collect::<Flow<_>>();
                Target::Moving(place.clone(), cells?)
            }
            Place::Value(value) => {
                let copy = self.child(slot);
                self.fill(copy, value.shared())?;
                Target::Copy(copy)
            }
            Place::Slice { array, start, len } => Target::Slice {
                array: Box::new(self.new_target(slot, array)?),
                start: self.grow(slot, *start)?,
                len: self.grow(slot, *len)?,
            },
            place => Target::Exactly(place.clone()),
        })
    }

    fn write_target(&mut self, target: &Target, place: &Place) -> Flow<()> {
        match (target, place) {
            (Target::Moving(_, cells), _) => {
                coordinates(&mut place.clone())
                    .into_iter()
                    .zip(cells)
                    .for_each(|(it, cell)| self.ir.write(*cell, *it));
            }
            (Target::Copy(copy), Place::Value(value)) => self.write_slot(*copy, value.shared())?,
            (Target::Slice { array, start, len }, Place::Slice { array: a, start: s, len: n }) => {
                self.ir.write(*start, *s);
                self.ir.write(*len, *n);
                self.write_target(array, a)?;
            }
            _ => {}
        }
        Ok(())
    }
}
