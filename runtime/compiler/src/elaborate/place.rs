//! From one place to the next: through references, and into fields and payloads.

use super::slot::Contents;
use super::value::{Form, Host, Memory, Place, Value};
use super::writer::count;
use super::{Elaborator, Flow, Stop};
use crate::facts::Fact;
use crate::ir::Atom;
use crate::syntax::Site;
use crate::types::Type;

impl Elaborator<'_> {
    /// Takes the same step from each place that `place` may be.
    pub(super) fn distribute(
        &mut self,
        place: &Place,
        step: &mut dyn FnMut(&mut Self, &Place) -> Flow<Place>,
    ) -> Flow<Place> {
        self.ir.spend()?;
        match place {
            Place::Either(condition, first, second) => {
                let first = self.distribute(first, step)?;
                Ok(Place::either(*condition, first, self.distribute(second, step)?))
            }
            place => step(self, place),
        }
    }

    pub(super) fn holds_reference(&self, place: &Place) -> bool {
        match place {
            Place::Value(_) | Place::Slot(_) if self.scratch(place).is_some() => true,
            Place::Value(value) => matches!(value, Value::Ref(_)),
            Place::Slot(slot) => matches!(self.slots[*slot].contents, Contents::Reference(..)),
            Place::Host(host) => matches!(host.ty, Type::Pointer { .. }),
            Place::Memory(_) | Place::Slice { .. } | Place::View(_) => false,
            Place::Either(_, a, b) => self.holds_reference(a) || self.holds_reference(b),
        }
    }

    /// Follows one reference, if `place` holds one.
    pub(super) fn deref(&mut self, place: &Place) -> Flow<Place> {
        self.distribute(place, &mut |this, place| {
            if let Place::Slot(slot) = place {
                match this.inspect(*slot)? {
                    Contents::Vacant => return Err(Stop::Diverged),
                    Contents::Fixed(Value::Host(host)) => return Ok(Place::Host(host)),
                    _ => {}
                }
            }
            if !this.holds_reference(place) {
                return Ok(place.clone());
            }
            if let Some(scratch) = this.scratch(place) {
                return this.contents(place, &scratch);
            }
            match this.load(place)? {
                Value::Ref(target) => Ok(*target),
                other => Ok(other.place()),
            }
        })
    }

    /// Follows every reference.
    pub(super) fn peel(&mut self, mut place: Place) -> Flow<Place> {
        loop {
            let last = !self.holds_reference(&place);
            place = self.deref(&place)?;
            if last {
                return Ok(place);
            }
        }
    }

    /// `*place`, to be read.
    ///
    /// A coercion may have dropped a level of reference unseen, so that what looks like a reference
    /// to data is the data. Reading the data is right either way.
    pub(super) fn pointee(&mut self, place: &Place) -> Flow<Place> {
        let target = self.deref(place)?;
        if !self.holds_reference(&target) {
            return Ok(target);
        }
        let data = self.peel(target.clone())?;
        let unsized_or_opaque = match data.sample() {
            Place::Slice { .. } | Place::View(_) => true,
            Place::Host(host) => host.ty.plain_size().is_none(),
            _ => false,
        };
        Ok(if unsized_or_opaque { target } else { data })
    }

    /// What kind of aggregate is in `place`, and its number of parts.
    pub(super) fn form(&self, place: &Place) -> Option<(Form, usize)> {
        let of_type = |ty: &Type| match ty {
            Type::Struct(layout) => Some((Form::of(layout), layout.fields.len())),
            Type::Array { len, .. } => Some((Form::Array, *len)),
            _ => None,
        };
        match place.sample() {
            Place::Value(Value::Parts(form, parts)) => Some((form.clone(), parts.len())),
            Place::Slot(slot) => match &self.slots[*slot].contents {
                Contents::Parts(form, parts) => Some((form.clone(), parts.len())),
                Contents::Stored(memory) => of_type(&memory.ty),
                _ => None,
            },
            place => of_type(place.ty()?),
        }
    }

    /// A field or an element of an aggregate, by position.
    pub(super) fn part(&mut self, place: &Place, position: usize) -> Flow<Place> {
        self.distribute(place, &mut |this, place| {
            let part = match (place, place.ty()) {
                (Place::Value(Value::Parts(_, parts)), _) => {
                    parts.get(position).map(|part| part.shared().place())
                }
                (Place::Slot(slot), _) => match this.inspect(*slot)? {
                    Contents::Parts(_, parts) => parts.get(position).copied().map(Place::Slot),
                    Contents::Stored(memory) => return this.part(&Place::Memory(memory), position),
                    _ => None,
                },
                (Place::Host(host), Some(Type::Array { element, stride, .. }))
                    if element.plain_size().is_none() =>
                {
                    let name = position.to_string();
                    Some(this.host_part(host, position * stride, &name, element))
                }
                (_, Some(Type::Array { .. })) => return this.element(place, count(position)),
                (Place::Host(host), Some(Type::Struct(layout))) => (layout.fields.get(position))
                    .map(|field| this.host_part(host, field.offset, field.name, &field.ty)),
                (Place::Memory(memory), Some(Type::Struct(layout))) => {
                    layout.fields.get(position).map(|field| {
                        Place::Memory(this.displace(memory, count(1), field.offset, &field.ty))
                    })
                }
                _ => None,
            };
            part.map_or_else(|| this.ir.unsupported("taking this value apart"), Ok)
        })
    }

    /// The `ty` that lies `steps * bytes` beyond the start of `memory`.
    pub(super) fn displace(&self, memory: &Memory, steps: Atom, bytes: usize, ty: &Type) -> Memory {
        let (ir, memory) = (self.ir, Memory { ty: ty.clone(), ..memory.clone() });
        if let Some((word, offset)) = memory.within {
            return Memory {
                within: Some((word, ir.add(offset, ir.mul(steps, count(bytes))))),
                ..memory
            };
        }
        let unit = ir.symbols().buffers[memory.buffer].unit();
        Memory { index: ir.add(memory.index, ir.mul(steps, count(bytes / unit))), ..memory }
    }

    /// `base.name`. A pattern has no `site`.
    pub(super) fn field(&mut self, base: Place, name: &str, site: Option<Site>) -> Flow<Place> {
        let base = self.peel(base)?;
        let described = self.frame.unit.described.clone();
        let fact = site.and_then(|site| described.facts.get(site));
        // Rust may have gone through the user's own `Deref`, to a field of another type.
        let owner = match fact {
            Some(Fact::Field { base: Type::Opaque { id, .. }, .. }) => Some(*id),
            Some(Fact::Field { base: Type::Struct(layout), .. }) => Some(layout.id),
            _ => None,
        };
        self.distribute(&base, &mut |this, base| {
            let position = this.form(base).and_then(|(form, _)| match &form {
                Form::Struct(layout) if owner.is_some_and(|owner| owner != layout.id) => None,
                Form::Local(id, _) if owner.is_some_and(|owner| owner != *id) => None,
                _ => form.position(name),
            });
            match (position, base, fact) {
                (Some(position), ..) => this.part(base, position),
                (
                    _,
                    Place::Host(host @ Host { ty: Type::Opaque { id, .. }, .. }),
                    Some(Fact::Field { field, project, .. }),
                ) if owner == Some(*id) => Ok(this.host_field(host, name, field, project)),
                (.., Some(Fact::Unusable(reason))) => this.ir.refuse(reason.clone()),
                _ => this.ir.refuse(format!(
                    "the field `{name}` cannot be reached from a device this way; bind it to a \
                     variable before the loop"
                )),
            }
        })
    }

    /// `place`, fit to be borrowed mutably: a temporary moves into a variable of its own.
    pub(super) fn writable(&mut self, place: Place) -> Flow<Place> {
        match place {
            Place::Value(value) => self.variable(value, None).map(Place::Slot),
            place => Ok(place),
        }
    }
}
