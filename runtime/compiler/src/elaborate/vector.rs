//! A `Vec` that lives in one iteration: a private array, and a length.
//!
//! Its room follows from what the launch knows of its first length and of the loops that push onto
//! it. That is an estimate, and if a vector outgrows it the plain loop runs. Each variable has its
//! own array, so moving a vector out of one copies it.

use super::known::Limit;
use super::loops::Directions;
use super::slot::Contents;
use super::value::{Form, Memory, Place, Value};
use super::writer::count;
use super::{Elaborator, Flow, MAX_PRIVATE_BYTES};
use crate::ir::{Atom, Comparison, Doubt};
use crate::syntax::{Function, Method, Site};
use crate::types::Type;
use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

/// With a capacity of the user's to go by, a larger estimate than this is taken to be too loose.
const MOST_BEYOND_CAPACITY: usize = 16 << 10;

/// A unit and a mark in it.
pub type Birthplace = (u32, u32);

pub struct Scratch {
    memory: Memory,
    element: Type,
    /// Of the block that allocates it.
    depth: usize,
    birthplace: Birthplace,
    /// From `with_capacity`.
    capacity: Option<u64>,
    /// The greatest length so far.
    need: Cell<u64>,
}

impl Elaborator<'_> {
    pub(super) fn scratch(&self, place: &Place) -> Option<Rc<Scratch>> {
        match place {
            Place::Value(Value::Parts(Form::Vector(scratch), _)) => Some(scratch.clone()),
            Place::Slot(slot) => match &self.slots[*slot].contents {
                Contents::Parts(Form::Vector(scratch), _) => Some(scratch.clone()),
                _ => None,
            },
            _ => None,
        }
    }

    pub(super) fn lives_in(&self, scratch: &Scratch, depth: usize) -> bool {
        self.ir.iteration_around(depth) == Some(scratch.depth)
    }

    fn vector_len(&mut self, vector: &Place, scratch: &Scratch) -> Flow<Atom> {
        let len = self.part(vector, 0)?;
        let len = self.atom(len.reference())?;
        if let Place::Slot(_) = vector {
            self.known.limit(len, Limit::Number(scratch.need.get()));
        }
        Ok(len)
    }

    /// The slice that a vector dereferences to.
    pub(super) fn contents(&mut self, vector: &Place, scratch: &Scratch) -> Flow<Place> {
        let len = self.vector_len(vector, scratch)?;
        self.slice(&Place::Memory(scratch.memory.clone()), count(0), len)
    }

    /// Follows references, but not into a vector.
    pub(super) fn peel_to_vector(&mut self, mut place: Place) -> Flow<Place> {
        while self.scratch(place.sample()).is_none() && self.holds_reference(&place) {
            place = self.deref(&place)?;
        }
        Ok(place)
    }

    /// Where `*reference = value` goes.
    pub(super) fn destination(&mut self, place: Place, value: &Value) -> Flow<Place> {
        match value {
            Value::Parts(Form::Vector(_), _) => self.peel_to_vector(place),
            _ => self.peel(place),
        }
    }

    fn new_scratch(
        &mut self,
        element: &Type,
        depth: usize,
        capacity: Option<u64>,
    ) -> Flow<Rc<Scratch>> {
        let Some(stride) = element.plain_size() else {
            return self.ir.refuse(
                "a vector that an iteration makes can hold only plain data; for references, put \
                 `.copied()` before `collect`, and for rows, use one flat vector",
            );
        };
        let origin = self.ir.origin();
        let birthplace = (origin.unit.0, origin.mark.0);
        let len = self.hints.rooms.get(&birthplace).copied().unwrap_or(1);
        let memory =
            self.allocate(&Type::Array { element: Arc::new(element.clone()), len, stride }, depth)?;
        let depth = self.ir.iteration_around(depth).unwrap_or(0);
        let scratch = Scratch {
            memory,
            element: element.clone(),
            depth,
            birthplace,
            capacity,
            need: Cell::new(0),
        };
        self.reserve(&scratch, capacity.or(Some(0)))?;
        Ok(Rc::new(scratch))
    }

    fn reserve(&mut self, scratch: &Scratch, need: Option<u64>) -> Flow<()> {
        let size = scratch.element.plain_size().unwrap_or(0).max(1);
        let most =
            if scratch.capacity.is_some() { MOST_BEYOND_CAPACITY } else { MAX_PRIVATE_BYTES };
        let Some(need) = need.filter(|&need| need <= (most / size) as u64).or(scratch.capacity)
        else {
            return self.ir.refuse(format!(
                "nothing shows that this vector stays within {MAX_PRIVATE_BYTES} bytes; make it with \
                 `Vec::with_capacity`, and a capacity that is the same in every iteration"
            ));
        };
        scratch.need.set(scratch.need.get().max(need));
        let room = self.learnt.rooms.entry(scratch.birthplace).or_insert(1);
        *room = (*room).max(need.min(MAX_PRIVATE_BYTES as u64 + 1) as usize);
        Ok(())
    }

    /// Makes sure of room for `len` elements.
    fn fit(&mut self, scratch: &Scratch, len: Atom) -> Flow<()> {
        match scratch.memory.ty {
            Type::Array { len: room, .. } if room as u64 >= scratch.need.get() => {
                self.ir.doubt_unless(self.ir.le(len, count(room)), Doubt::Host)
            }
            // This pass has learnt of more, so another follows.
            _ => Ok(()),
        }
    }

    fn set_len(&mut self, vector: &Place, len: Atom) -> Flow<()> {
        let place = self.part(vector, 0)?;
        self.store(&place, len.into())
    }

    /// Gives a vector the length `len`, and `element`'s values from position `first` on.
    fn refill(
        &mut self,
        scratch: &Scratch,
        (first, len): (Atom, Atom),
        element: &mut dyn FnMut(&mut Self, Atom) -> Flow<Value>,
    ) -> Flow<()> {
        let most = self.most(len);
        self.reserve(scratch, most)?;
        self.fit(scratch, len)?;
        self.counted((first, len), &Directions::NONE, &mut |this, k, _| {
            let (value, place) =
                (element(this, k)?, this.element(&Place::Memory(scratch.memory.clone()), k)?);
            this.store(&place, value)
        })
    }

    fn copy_slice(&mut self, scratch: &Scratch, slice: &Place) -> Flow<Atom> {
        let len = self.len(slice)?;
        self.refill(scratch, (count(0), len), &mut |this, k| {
            this.element(slice, k).and_then(|it| this.load(&it))
        })?;
        Ok(len)
    }

    pub(super) fn copy_vector(&mut self, vector: &Place) -> Flow<Value> {
        self.copy_vector_to(vector, self.ir.depth())
    }

    /// A copy that is in scope in the block at `depth`.
    pub(super) fn copy_vector_to(&mut self, vector: &Place, depth: usize) -> Flow<Value> {
        let Some(from) = self.scratch(vector) else { return self.ir.unsupported("this vector") };
        let (to, slice) =
            (self.new_scratch(&from.element, depth, from.capacity)?, self.contents(vector, &from)?);
        self.reserve(&to, Some(from.need.get()))?;
        let len = self.len(&slice)?;
        self.known.limit(len, Limit::Number(from.need.get()));
        Ok(Value::Parts(Form::Vector(to.clone()), vec![self.copy_slice(&to, &slice)?.into()]))
    }

    pub(super) fn assign_vector(&mut self, to: &Place, from: &Place) -> Flow<()> {
        let (Some(scratch), slice) = (self.scratch(to), self.peel(from.clone())?) else {
            return self.ir.unsupported("this vector");
        };
        let len = self.copy_slice(&scratch, &slice)?;
        self.set_len(to, len)
    }

    /// An empty vector, or boxed slice, of the type at `result`.
    fn scratch_for(&mut self, result: Option<Site>, capacity: Option<u64>) -> Flow<Rc<Scratch>> {
        if let Type::Pointer { target, .. } = self.result_type(result)?
            && let Type::Slice(element) | Type::List { element, .. } = &*target
        {
            return self.new_scratch(element, self.ir.depth(), capacity);
        }
        self.ir.refuse("a device can only collect into a `Vec` or a `Box<[T]>`")
    }

    pub(super) fn new_vector(
        &mut self,
        function: Function,
        arguments: &[Value],
        result: Option<Site>,
    ) -> Flow<Value> {
        let capacity = match (function, arguments) {
            (Function::NewVector, [capacity]) => {
                let capacity = self.size(capacity.clone())?;
                self.most(capacity)
            }
            _ => None,
        };
        let scratch = self.scratch_for(result, capacity)?;
        let len = match (function, arguments) {
            (Function::Filled, [value, len]) => {
                Self::check_clone(self.ir, value)?;
                let len = self.size(len.clone())?;
                self.refill(&scratch, (count(0), len), &mut |_, _| Ok(value.shared()))
                    .map(|()| len)?
            }
            (Function::Listed, [_, ..]) => {
                self.copy_slice(&scratch, &Value::Parts(Form::Array, arguments.to_vec()).place())?
            }
            _ => count(0),
        };
        Ok(Value::Parts(Form::Vector(scratch), vec![len.into()]))
    }

    pub(super) fn collect_vector(&mut self, items: Value, result: Option<Site>) -> Flow<Value> {
        let (scratch, chain) = (self.scratch_for(result, None)?, self.iterate(items)?);
        let Some(len) = chain.count() else {
            let vector = Place::Slot(self.variable(
                Value::Parts(Form::Vector(scratch.clone()), vec![count(0).into()]),
                None,
            )?);
            self.drive(&chain, &Directions::NONE, &mut |this, item, _| {
                this.push_onto(&vector, &scratch, item)
            })?;
            let len = self.vector_len(&vector, &scratch)?;
            return Ok(Value::Parts(Form::Vector(scratch), vec![len.into()]));
        };
        self.refill(&scratch, (count(0), len), &mut |this, k| this.nth_item(&chain, k))?;
        Ok(Value::Parts(Form::Vector(scratch), vec![len.into()]))
    }

    /// Makes room for one more element, and gives the length before.
    fn lengthen(&mut self, vector: &Place, scratch: &Scratch) -> Flow<Atom> {
        let loops: Vec<_> =
            self.known.loops.iter().filter(|it| it.0 >= scratch.depth).map(|it| it.1).collect();
        let times = |times: u64, range: Option<(Atom, Atom)>| {
            Some(times.saturating_mul(self.most_between(range?.0, range?.1)?))
        };
        let pushes = loops.into_iter().try_fold(1, times);
        self.reserve(scratch, pushes.map(|pushes| pushes.saturating_add(scratch.need.get())))?;
        let len = self.vector_len(vector, scratch)?;
        let longer = self.ir.add(len, count(1));
        self.fit(scratch, longer)?;
        self.set_len(vector, longer).map(|()| len)
    }

    fn push_onto(&mut self, vector: &Place, scratch: &Scratch, value: Value) -> Flow<()> {
        let position = self.lengthen(vector, scratch)?;
        let place = self.element(&Place::Memory(scratch.memory.clone()), position)?;
        self.store(&place, value)
    }

    /// The methods that change a vector's length.
    pub(super) fn vector_method(
        &mut self,
        method: Method,
        vector: &Place,
        arguments: &[Value],
    ) -> Flow<Value> {
        use Method::{
            Clear, Dedup, Extend, ExtendFromSlice, Insert, Pop, Push, Remove, Resize, Retain,
            SwapRemove, Truncate,
        };
        if let Place::Either(condition, a, b) = vector {
            return self.branch(
                *condition,
                |this| this.vector_method(method, a, arguments),
                |this| this.vector_method(method, b, arguments),
            );
        }
        let Some(scratch) = self.scratch(vector) else {
            return self.ir.refuse(format!(
                "here a device can `{}` only on a vector that the iteration makes; give this one its length before the loop, and assign to its elements",
                method.name()
            ));
        };
        let (ir, array, len) =
            (self.ir, Place::Memory(scratch.memory.clone()), self.vector_len(vector, &scratch)?);
        let read = |this: &mut Self, k| this.element(&array, k).and_then(|it| this.load(&it));
        let write = |this: &mut Self, k, value| {
            this.element(&array, k).and_then(|it| this.store(&it, value))
        };
        let shift =
            |this: &mut Self, to, from| read(this, from).and_then(|value| write(this, to, value));
        let last = ir.sub(len, count(1));
        match (method, arguments) {
            (Push, [value]) => self.push_onto(vector, &scratch, value.shared())?,
            (Pop, []) => {
                let pop = |this: &mut Self| {
                    this.set_len(vector, last).and_then(|()| read(this, last)).map(Value::some)
                };
                return self.branch(ir.is_zero(len), |_| Ok(Value::none()), pop);
            }
            (Clear, []) => self.set_len(vector, count(0))?,
            (Truncate, [most]) => {
                let most = self.size(most.clone())?;
                self.set_len(vector, ir.min(len, most))?
            }
            (Resize, [new, value]) => {
                Self::check_clone(ir, value)?;
                let new = self.size(new.clone())?;
                self.refill(&scratch, (len, new), &mut |_, _| Ok(value.shared()))?;
                self.set_len(vector, new)?
            }
            (Extend | ExtendFromSlice, [items]) => {
                let mut chain = self.iterate(items.clone())?;
                if method == ExtendFromSlice {
                    chain = self.adapt(chain, super::iterator::Stage::Cloned)?;
                }
                self.drive(&chain, &Directions::NONE, &mut |this, item, _| {
                    this.push_onto(vector, &scratch, item)
                })?
            }
            (Insert, [at, value]) => {
                let at = self.size(at.clone())?;
                ir.doubt_unless(ir.le(at, len), Doubt::Host)?;
                self.lengthen(vector, &scratch)?;
                self.repeat(ir.sub(len, at), &mut |this, k, _| {
                    shift(this, ir.sub(len, k), ir.sub(last, k))
                })?;
                write(self, at, value.shared())?
            }
            (Remove | SwapRemove, [at]) => {
                let at = self.size(at.clone())?;
                ir.doubt_unless(ir.lt(at, len), Doubt::Host)?;
                let removed = read(self, at)?;
                match method {
                    Remove => self.counted((at, last), &Directions::NONE, &mut |this, k, _| {
                        shift(this, k, ir.add(k, count(1)))
                    })?,
                    _ => shift(self, at, last)?,
                }
                return self.set_len(vector, last).map(|()| removed);
            }
            (Dedup, []) | (Retain, [_]) => {
                let first = count((method == Dedup).into());
                let kept = ir.declare(ir.min(len, first));
                self.counted((first, len), &Directions::NONE, &mut |this, k, _| {
                    let (end, new) = (ir.read(kept), this.element(&array, k)?);
                    let stays = match arguments {
                        [test] => this.accepts(test, new.reference())?,
                        _ => {
                            let old = this.element(&array, ir.sub(end, count(1)))?;
                            ir.not(this.compare(Comparison::Eq, new, old)?)
                        }
                    };
                    this.when(stays, |this| {
                        ir.write(kept, ir.add(end, count(1)));
                        shift(this, end, k)
                    })
                })?;
                self.set_len(vector, ir.read(kept))?
            }
            _ => return self.no_method(method),
        }
        Ok(Value::UNIT)
    }
}
