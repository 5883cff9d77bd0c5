//! Loads and stores of whole values.

use super::host::buffer_of;
use super::value::{Form, Host, Memory, Place, Value};
use super::writer::count;
use super::{Elaborator, Flow, MAX_PRIVATE_BYTES};
use crate::interpret::table_entry;
use crate::ir::{Address, Atom, FaultKind, Input, Op, StmtKind, Storage};
use crate::scalar::Scalar;
use crate::types::Type;

/// The most scalars of a local array that are held apart, in registers.
const MOST_SCALARS: usize = 32;

fn scalars_in(ty: &Type) -> usize {
    match ty {
        Type::Struct(layout) => layout.fields.iter().map(|field| scalars_in(&field.ty)).sum(),
        Type::Array { element, len, .. } => scalars_in(element).max(1).saturating_mul(*len),
        _ => 1,
    }
}

impl Elaborator<'_> {
    /// Whether values of this type live in a buffer.
    pub(super) fn is_large(&self, ty: &Type) -> bool {
        matches!(ty, Type::Array { len, .. } if ty.plain_size().is_some()
            && (scalars_in(ty) > MOST_SCALARS || self.hints.spilled.contains(len)))
    }

    /// A private buffer for an array, in scope in the block at `depth`.
    pub(super) fn allocate(&mut self, ty: &Type, depth: usize) -> Flow<Memory> {
        let (Type::Array { element, .. }, Some(bytes), Some(depth)) =
            (ty, ty.plain_size(), self.ir.iteration_around(depth))
        else {
            return self.ir.unsupported("building this array in the loop's header");
        };
        self.fit_private(bytes)?;
        let buffer = buffer_of("local".to_owned(), Storage::Private { bytes }, element);
        let buffer = self.ir.symbols().buffers.push(buffer);
        self.ir.push_at(depth, StmtKind::Allocate(buffer));
        Ok(Memory::start(buffer, ty))
    }

    pub(super) fn fit_private(&self, bytes: usize) -> Flow<()> {
        if bytes > MAX_PRIVATE_BYTES {
            return self.ir.refuse(format!(
                "an iteration's local arrays take {bytes} bytes, and the limit is \
                 {MAX_PRIVATE_BYTES}; give each iteration a row of a scratch array instead"
            ));
        }
        Ok(())
    }

    /// A fresh array of type `ty`, whose elements `element` gives in order.
    pub(super) fn build_array(
        &mut self,
        ty: &Type,
        element: &mut dyn FnMut(&mut Self, Atom) -> Flow<Value>,
    ) -> Flow<Value> {
        let Type::Array { len, .. } = *ty else {
            return self.ir.unsupported("an array of this type");
        };
        if self.in_header || !self.is_large(ty) {
            let parts = (0..len).map(|k| self.ir.spend().and_then(|()| element(self, count(k))));
            return Ok(Value::Parts(Form::Array, parts.collect::<Flow<_>>()?));
        }
        let memory = self.allocate(ty, self.ir.depth())?;
        let array = Place::Memory(memory.clone());
        self.repeat(count(len), &mut |this, k, _| {
            let value = element(this, k)?;
            let place = this.element(&array, k)?;
            this.store(&place, value)
        })?;
        Ok(Value::Stored { memory, owned: true })
    }

    pub(super) fn load(&mut self, place: &Place) -> Flow<Value> {
        self.ir.spend()?;
        match place {
            Place::Value(value) => Ok(value.shared()),
            Place::Slot(slot) => self.read_slot(*slot),
            Place::Host(host) => self.load_host(host),
            Place::Memory(memory) => self.load_memory(memory),
            // Only a reference to it can have been meant.
            Place::Slice { .. } | Place::View(_) => Ok(place.clone().reference()),
            Place::Either(..) if matches!(place.ty(), Some(Type::Opaque { .. })) => {
                self.ir.unsupported("copying one of several structs that derive no `Value`")
            }
            Place::Either(condition, first, second) => {
                self.branch(*condition, |this| this.load(first), |this| this.load(second))
            }
        }
    }

    fn load_host(&mut self, host: &Host) -> Flow<Value> {
        let place = Place::Host(host.clone());
        match &host.ty {
            Type::Pointer { target, follow, .. } => {
                Ok(Place::Host(self.follow(host, follow, target)).reference())
            }
            Type::Slice(_) | Type::List { .. } => Ok(place.reference()),
            Type::Choice(layout) if layout.packing.is_none() => self.load_choice(&place),
            Type::Opaque { .. } | Type::Grid { .. } => {
                self.stand_in_for_copy(host.path);
                Ok(Value::Host(host.clone()))
            }
            Type::Struct(_) => self.load_parts(&place),
            ty if ty.plain_size().is_none() => self.load_parts(&place),
            Type::Array { .. } if self.in_header => {
                self.stand_in_for_copy(host.path);
                Ok(Value::Stored { memory: self.buffer(host)?, owned: false })
            }
            _ => {
                let memory = self.buffer(host)?;
                self.load_memory(&memory)
            }
        }
    }

    fn load_parts(&mut self, place: &Place) -> Flow<Value> {
        let Some((form, len)) = self.form(place) else {
            return self.ir.unsupported("a value of this type");
        };
        let parts = (0..len).map(|k| self.part(place, k).and_then(|part| self.load(&part)));
        Ok(Value::Parts(form, parts.collect::<Flow<_>>()?))
    }

    pub(super) fn load_memory(&mut self, memory: &Memory) -> Flow<Value> {
        match &memory.ty {
            Type::Scalar(ty) => self.load_scalar(memory, *ty).map(Value::Scalar),
            Type::Choice(_) => self.load_choice(&Place::Memory(memory.clone())),
            Type::Enum(layout) => {
                Ok(Value::Enum(layout.clone(), self.load_scalar(memory, layout.tag)?))
            }
            ty if !self.is_large(ty) => self.load_parts(&Place::Memory(memory.clone())),
            _ if self.table(memory.buffer).is_some() => {
                Ok(Value::Stored { memory: memory.clone(), owned: false })
            }
            ty => {
                let copy = self.allocate(ty, self.ir.depth())?;
                self.copy(&copy, memory)?;
                Ok(Value::Stored { memory: copy, owned: true })
            }
        }
    }

    pub(super) fn load_scalar(&mut self, memory: &Memory, ty: Scalar) -> Flow<Atom> {
        if let Some(within) = memory.within {
            return self.load_within(memory, within, ty);
        }
        if let Some(value) = self.running_value(memory) {
            return Ok(value);
        }
        let (storage, unit) = {
            let buffer = &self.ir.symbols().buffers[memory.buffer];
            (buffer.storage.clone(), buffer.unit())
        };
        let offset = memory.index.integer().and_then(|index| (index as usize).checked_mul(unit));
        match (storage, offset) {
            (Storage::Table(bytes), offset) => {
                if let Some(entry) = offset.and_then(|offset| table_entry(&bytes, offset, ty)) {
                    return Ok(entry.into());
                }
            }
            (Storage::Inline { path, .. }, Some(offset)) if self.in_header => {
                return Ok(self.input(Input::Scalar(path, offset), ty));
            }
            _ if self.in_header => {
                return self.ir.unsupported("reading an element in the loop's header");
            }
            _ => {}
        }
        Ok(self.ir.op(ty, Op::Load(self.address(memory)?)))
    }

    /// Where an access goes, once it is known to lie within the buffer's sections.
    pub(super) fn address(&mut self, memory: &Memory) -> Flow<Address> {
        let ir = self.ir;
        if memory.within.is_some() {
            return ir.refuse(
                "iterations cannot share a field of an enum; keep it in an array of its own",
            );
        }
        for section in self.host.sections.get(&memory.buffer).into_iter().flatten() {
            let stride = self.units_per_element(memory);
            let operands = [ir.div(memory.index, stride), section.start, section.end];
            let (low, high) = section.addresses;
            for holds in [ir.le(low, memory.index), ir.lt(memory.index, high)] {
                ir.check(FaultKind::Section(section.clause.clone()), holds, &operands)?;
            }
        }
        Ok(Address::new(memory.buffer, memory.index))
    }

    pub(super) fn units_per_element(&self, memory: &Memory) -> Atom {
        let buffer = &self.ir.symbols().buffers[memory.buffer];
        count((buffer.element.plain_size().unwrap_or(0) / buffer.unit()).max(1))
    }

    /// Copies between two places of one type that do not overlap.
    fn copy(&mut self, to: &Memory, from: &Memory) -> Flow<()> {
        let target = Place::Memory(to.clone());
        let (true, Type::Array { element, len, stride }) = (self.is_large(&to.ty), &to.ty) else {
            let value = self.load_memory(from)?;
            return self.store(&target, value);
        };
        self.repeat(count(*len), &mut |this, k, _| {
            let [to, from] = [to, from].map(|array| this.displace(array, k, *stride, element));
            this.copy(&to, &from)
        })
    }

    pub(super) fn store(&mut self, place: &Place, value: Value) -> Flow<()> {
        self.ir.spend()?;
        match place {
            Place::Slot(slot) => self.write_slot(*slot, value),
            Place::Either(condition, first, second) => {
                let side = |place: &Place, this: &mut Self| {
                    this.store(place, value.shared()).map(|()| Value::UNIT)
                };
                self.branch(*condition, |this| side(first, this), |this| side(second, this))?;
                Ok(())
            }
            _ if self.in_header => self.ir.unsupported("an assignment in the loop's header"),
            Place::Host(Host { ty: Type::Struct(_), .. }) => self.store_parts(place, value),
            Place::Host(host) if host.ty.plain_size().is_some() => {
                let memory = self.buffer(host)?;
                self.store(&Place::Memory(memory), value)
            }
            Place::Host(host) => self.ir.refuse(format!(
                "`{}` is not plain data, so a device cannot assign to it; assign to its elements \
 or fields, or derive `offload::Value` for it",
                self.name_of(host.path)
            )),
            Place::Memory(memory) => match self.data(value)? {
                Value::Scalar(atom) | Value::Enum(_, atom) => self.store_scalar(memory, atom),
                value @ Value::Choice(_) => self.store_choice(memory, value),
                Value::Stored { memory: from, .. } => self.copy(memory, &from),
                value => self.store_parts(place, value),
            },
            Place::Value(_) | Place::Slice { .. } | Place::View(_) => self.ir.refuse(
                "a device cannot write through this reference; index the array where it is written",
            ),
        }
    }

    pub(super) fn store_scalar(&mut self, memory: &Memory, value: Atom) -> Flow<()> {
        if let Some(within) = memory.within {
            return self.store_within(memory, within, value);
        }
        self.ir.push(StmtKind::Store(self.address(memory)?, value));
        Ok(())
    }
    pub(super) fn store_parts(&mut self, place: &Place, value: Value) -> Flow<()> {
        for (position, part) in self.parts(value)?.into_iter().enumerate() {
            let target = self.part(place, position)?;
            self.store(&target, part)?;
        }
        Ok(())
    }
}
