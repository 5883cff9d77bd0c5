//! Enums with fields. `Option`, `Result` and the user's own differ only in the names of their variants.

use super::slot::Contents;
use super::value::{Host, Place, Value};
use super::writer::{FALSE, TRUE, Writer, number};
use super::{Elaborator, Flow};
use crate::facts::Fact;
use crate::ir::Atom;
use crate::scalar::{Constant, Scalar};
use crate::syntax::{Expr, Site};
use crate::types::{self, ChoiceKind, Type};
use std::sync::Arc;

/// `Option` and `Result` need no type, so they can hold references and iterators.
#[derive(Clone)]
pub enum Family {
    Option,
    Result,
    Derived(Arc<types::Choice>),
}

/// A choice with values, or places, for its payloads.
#[derive(Clone)]
pub struct Choice<T = Value> {
    pub family: Family,
    /// The variant's position: a `bool` if there are two, so that the analysis sees a guard.
    pub which: Atom,
    /// A variant's only field, or else a tuple of its fields. It is missing if this is certainly
    /// another variant.
    pub payloads: Vec<Option<T>>,
}

impl Family {
    pub fn of(layout: &Arc<types::Choice>) -> Family {
        match layout.kind {
            ChoiceKind::Option => Family::Option,
            ChoiceKind::Result => Family::Result,
            ChoiceKind::Derived => Family::Derived(layout.clone()),
        }
    }

    /// The position of a variant, and the names of its fields.
    pub fn find(&self, name: &str) -> Option<(usize, Vec<&'static str>)> {
        match (self, name) {
            (Family::Option, "None") => Some((0, Vec::new())),
            (Family::Result, "Ok") => Some((0, vec!["0"])),
            (Family::Option, "Some") | (Family::Result, "Err") => Some((1, vec!["0"])),
            (Family::Derived(layout), _) => {
                let position = layout.variants.iter().position(|variant| variant.name == name)?;
                Some((position, layout.variants[position].fields.clone()))
            }
            _ => None,
        }
    }
}

/// The `which` of the variant at `position`, among so many.
pub fn nth(position: usize, variants: usize) -> Atom {
    match variants {
        2 => Constant::bool(position == 1).into(),
        _ => number(Scalar::U32, position as i128),
    }
}

impl<T> Choice<T> {
    pub fn new(family: Family, which: Atom, mut payloads: Vec<Option<T>>) -> Choice<T> {
        for (position, payload) in payloads.iter_mut().enumerate() {
            payload.take_if(|_| which.integer().is_some_and(|which| which != position as i128));
        }
        Choice { family, which, payloads }
    }

    pub fn map(&self, change: impl Fn(&T) -> T) -> Choice<T> {
        let payloads = self.payloads.iter().map(|payload| payload.as_ref().map(&change)).collect();
        Choice { family: self.family.clone(), which: self.which, payloads }
    }

    /// Whether it is the variant at `position`.
    pub fn is(&self, ir: &Writer, position: usize) -> Atom {
        match (self.payloads.len(), position) {
            _ if self.payloads[position].is_none() => FALSE,
            (2, 0) => ir.not(self.which),
            (2, _) => self.which,
            (variants, _) => ir.eq(self.which, nth(position, variants)),
        }
    }
}

impl From<Choice> for Value {
    fn from(choice: Choice) -> Value {
        Value::Choice(choice)
    }
}

impl Value {
    pub fn none() -> Value {
        Value::UNIT.some_if(FALSE)
    }

    pub fn some(self) -> Value {
        self.some_if(TRUE)
    }

    pub fn some_if(self, condition: Atom) -> Value {
        Choice::new(Family::Option, condition, vec![Some(Value::UNIT), Some(self)]).into()
    }

    pub fn ok(self) -> Value {
        Choice::new(Family::Result, FALSE, vec![Some(self), None]).into()
    }

    pub fn err(self) -> Value {
        Choice::new(Family::Result, TRUE, vec![None, Some(self)]).into()
    }

    /// Whether an `Option` is `Some`, and its payload unless it is certainly not.
    pub fn option(&self) -> Option<(Atom, Option<Value>)> {
        match self {
            Value::Choice(Choice { family: Family::Option, which, payloads }) => {
                Some((*which, payloads[1].clone()))
            }
            _ => None,
        }
    }
}

impl Elaborator<'_> {
    pub(super) fn holds_choice(&self, place: &Place) -> bool {
        match place.sample() {
            Place::Value(value) => matches!(value, Value::Choice(_)),
            Place::Slot(slot) => matches!(self.slots[*slot].contents, Contents::Choice(..)),
            place => matches!(place.ty(), Some(Type::Choice(_))),
        }
    }

    /// Which variant is in `place`, and where each one's payload would be.
    pub(super) fn variants(&mut self, place: &Place) -> Flow<Choice<Place>> {
        let ir = self.ir;
        Ok(match place {
            Place::Value(Value::Choice(Choice { family, which, payloads })) => {
                let payloads = payloads.iter().map(|it| it.as_ref().map(|it| it.shared().place()));
                Choice::new(family.clone(), *which, payloads.collect())
            }
            Place::Slot(slot) => {
                let Contents::Choice(family, which, slots) = self.inspect(*slot)? else {
                    return ir.unsupported("matching a value of this type");
                };
                let mut payloads = Vec::new();
                for slot in slots {
                    let is_vacant = matches!(self.inspect(slot)?, Contents::Vacant);
                    payloads.push((!is_vacant).then_some(Place::Slot(slot)));
                }
                let mut possible = payloads.iter().enumerate().filter(|it| it.1.is_some());
                let which = match (possible.next(), possible.next()) {
                    (Some((only, _)), None) => nth(only, payloads.len()),
                    _ => ir.read(which),
                };
                Choice::new(family, which, payloads)
            }
            Place::Host(host @ Host { ty: Type::Choice(layout), .. })
                if layout.packing.is_none() =>
            {
                let (mut which, mut payloads) = (FALSE, Vec::new());
                for (position, variant) in layout.variants.iter().enumerate() {
                    let Some(follow) = &variant.follow else { return self.refuse_opaque(host) };
                    let payload = self.host_payload(host, variant.name, follow, &variant.payload);
                    if position == 1 {
                        which = self.exists(&payload)?;
                    }
                    payloads.push(Some(Place::Host(payload)));
                }
                Choice::new(Family::of(layout), which, payloads)
            }
            Place::Host(host @ Host { ty: Type::Choice(_), .. }) => {
                let memory = self.buffer(host)?;
                self.packed_variants(&memory)?
            }
            Place::Host(host) => return self.refuse_opaque(host),
            Place::Memory(memory) => self.packed_variants(memory)?,
            Place::Either(condition, a, b) => {
                let (a, b) = (self.variants(a)?, self.variants(b)?);
                let payloads = a.payloads.into_iter().zip(b.payloads).map(|pair| match pair {
                    (Some(a), Some(b)) => Some(Place::either(*condition, a, b)),
                    (a, b) => a.or(b),
                });
                Choice::new(a.family, ir.select(*condition, a.which, b.which), payloads.collect())
            }
            _ => return ir.unsupported("matching a value of this type"),
        })
    }

    pub(super) fn load_choice(&mut self, place: &Place) -> Flow<Value> {
        let Choice { family, which, payloads } = self.variants(place)?;
        let payloads = payloads.iter().map(|it| it.as_ref().map(|it| self.load(it)).transpose());
        Ok(Choice::new(family, which, payloads.collect::<Flow<_>>()?).into())
    }

    /// `as_ref` and `as_mut`.
    pub(super) fn borrowed_payloads(&mut self, place: &Place) -> Flow<Value> {
        let Choice { family, which, payloads } = self.variants(place)?;
        let mut payloads: Vec<_> =
            payloads.into_iter().map(|it| it.map(Place::reference)).collect();
        if let (Family::Option, Some(nothing)) = (&family, &mut payloads[0]) {
            *nothing = Value::UNIT;
        }
        Ok(Choice::new(family, which, payloads).into())
    }
    /// Builds the variant of `ty` that has this name. `fields` is given its position.
    pub(super) fn variant(
        &mut self,
        ty: &Type,
        name: &str,
        fields: impl FnOnce(&mut Self, usize) -> Flow<Vec<Value>>,
    ) -> Flow<Value> {
        let Type::Choice(layout) = ty else { return self.refuse_building(name) };
        let family = Family::of(layout);
        let Some((position, _)) = family.find(name) else {
            return self.ir.refuse(format!(
                "`{name}` is no variant of `{}`; write the variant's own name",
                layout.name
            ));
        };
        let payload = <[Value; 1]>::try_from(fields(self, position)?)
            .map_or_else(Value::tuple, |[only]| only);
        let mut payloads = vec![None; layout.variants.len()];
        payloads[position] = Some(payload);
        Ok(Choice::new(family, nth(position, payloads.len()), payloads).into())
    }

    /// `operand?`.
    pub(super) fn attempt(&mut self, operand: &Expr, site: Option<Site>) -> Flow<Value> {
        let operand = self.value(operand)?;
        self.split(
            operand,
            |_, payload| Ok(payload),
            |this, error| {
                let Some(site) = site else { return this.exit() };
                let failure = match (error, this.fact(site)?) {
                    (None, _) => Value::none(),
                    (Some(error), Fact::Routine(from)) => {
                        this.call_routine(from, vec![error])?.err()
                    }
                    (_, Fact::Host) => return this.leave_to_host(),
                    (Some(error), Fact::Type(_)) => this.convert(error, Some(site))?.err(),
                    (Some(error), _) => error.err(),
                };
                this.leave(failure)
            },
        )
    }
}
