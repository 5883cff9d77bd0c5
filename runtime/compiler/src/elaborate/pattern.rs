//! Patterns, in two steps: whether a place matches, and then what the match binds.

use super::expr::Usage;
use super::value::{Host, Place, Value};
use super::writer::{FALSE, TRUE, count};
use super::{Elaborator, Flow, Stop};
use crate::facts::Fact;
use crate::ir::{Atom, Comparison};
use crate::scalar::Scalar;
use crate::syntax::{Binding, Bound, Literal, LiteralType, Local, Pattern, PatternKind, Sequence};
use crate::types::Type;

impl Pattern {
    /// Whether this is a plain name, which takes the value as it is.
    pub(super) fn takes_whole(&self) -> bool {
        matches!(self.kind, PatternKind::Bind { by_reference: false, inner: None, .. })
    }

    /// A `ref` may be a `ref mut`.
    pub(super) fn usage(&self) -> Usage {
        let borrows =
            |kind: &PatternKind| matches!(kind, PatternKind::Bind { by_reference: true, .. });
        if self.contains(&borrows) { Usage::Write } else { Usage::Read }
    }

    /// Whether this or any pattern inside it passes `test`.
    pub(super) fn contains(&self, test: &dyn Fn(&PatternKind) -> bool) -> bool {
        test(&self.kind)
            || match &self.kind {
                PatternKind::Bind { inner: Some(inner), .. }
                | PatternKind::Reference(inner)
                | PatternKind::Named(_, inner) => inner.contains(test),
                PatternKind::Tuple(parts) | PatternKind::Array(parts) => (parts.first.iter())
                    .chain(parts.rest.as_deref())
                    .chain(&parts.last)
                    .any(|part| part.contains(test)),
                PatternKind::Struct(fields) => fields.iter().any(|(_, part)| part.contains(test)),
                PatternKind::Or(choices) => choices.iter().any(|choice| choice.contains(test)),
                _ => false,
            }
    }
}

/// A pattern that looks inside a place.
struct Opened<'p> {
    /// Whether the place has the right variant or length. Only then may the parts be read.
    fits: Atom,
    parts: Vec<(&'p Pattern, Place)>,
}

impl Elaborator<'_> {
    pub(super) fn binding(&self, local: Local) -> Flow<Binding> {
        let binding = self.frame.unit.described.unit.locals.get(local).cloned();
        binding.map_or_else(|| self.ir.unsupported("this name"), Ok)
    }

    fn open<'p>(&mut self, pattern: &'p Pattern, place: &Place) -> Flow<Opened<'p>> {
        let place = self.peel(place.clone())?;
        let mut opened = Opened { fits: TRUE, parts: Vec::new() };
        match &pattern.kind {
            PatternKind::Struct(fields) => {
                for (name, field) in fields {
                    opened.parts.push((field, self.field(place.clone(), name, None)?));
                }
            }
            PatternKind::Named(name, inner) if self.holds_choice(&place) => return self.open_variant(name, inner, &place),
PatternKind::Named(_, inner) => match place.sample() {
Place::Host(Host { ty: Type::Opaque { name, .. }, .. }) => return self.ir.refuse(format!(
                    "a device cannot match a `{name}` with a pattern; derive `offload::Value` for it, or name its fields one by one, as in `it.field`"
                )),
_ => return self.open(inner, &place),
},
            PatternKind::Tuple(Sequence { first, last, .. }) => {
                let Some((_, len)) = self.form(&place) else {
                    return self.ir.unsupported("matching a value of this type");
                };
                let positions = (0..first.len()).chain(len.saturating_sub(last.len())..);
                for (part, position) in first.iter().chain(last).zip(positions) {
                    opened.parts.push((part, self.part(&place, position)?));
                }
            }
            PatternKind::Array(sequence) => return self.open_sequence(sequence, &place),
            _ => {}
        }
        Ok(opened)
    }

    fn open_variant<'p>(
        &mut self,
        name: &str,
        pattern: &'p Pattern,
        place: &Place,
    ) -> Flow<Opened<'p>> {
        let choice = self.variants(place)?;
        let Some((position, names)) = choice.family.find(name) else {
            return self.ir.refuse(format!(
                "this enum has no variant `{name}`; write the variant's own name"
            ));
        };
        let Some(payload) = &choice.payloads[position] else {
            return Ok(Opened { fits: FALSE, parts: Vec::new() });
        };
        let fields: Vec<(&Pattern, usize)> = match &pattern.kind {
            PatternKind::Tuple(Sequence { first, last, .. }) => {
                first.iter().zip(0..).chain(last.iter().zip(names.len() - last.len()..)).collect()
            }
            PatternKind::Struct(fields) => fields
                .iter()
                .filter_map(|(name, part)| Some((part, names.iter().position(|it| it == name)?)))
                .collect(),
            _ => Vec::new(),
        };
        let mut parts = Vec::new();
        for (part, k) in fields {
            parts.push((
                part,
                if names.len() == 1 { payload.clone() } else { self.part(payload, k)? },
            ));
        }
        Ok(Opened { fits: choice.is(self.ir, position), parts })
    }
    fn open_sequence<'p>(&mut self, sequence: &'p Sequence, place: &Place) -> Flow<Opened<'p>> {
        let (ir, Sequence { first, rest, last }) = (self.ir, sequence);
        let (len, named) = (self.len(place)?, count(first.len() + last.len()));
        let fits = if rest.is_some() { ir.le(named, len) } else { ir.eq(named, len) };
        let mut parts = Vec::new();
        if fits != FALSE {
            for (k, part) in first.iter().enumerate() {
                parts.push((part, self.element(place, count(k))?));
            }
            if let Some(rest) = rest {
                parts.push((&**rest, self.slice(place, count(first.len()), ir.sub(len, named))?));
            }
            for (k, part) in last.iter().enumerate() {
                parts.push((part, self.element(place, ir.sub(len, count(last.len() - k)))?));
            }
        }
        Ok(Opened { fits, parts })
    }

    /// Whether `place` matches.
    pub(super) fn test(&mut self, pattern: &Pattern, place: &Place) -> Flow<Atom> {
        self.at(pattern.at, |this| match &pattern.kind {
            PatternKind::Wild | PatternKind::Bind { inner: None, .. } => Ok(TRUE),
            PatternKind::Bind { inner: Some(inner), .. } | PatternKind::Reference(inner) => {
                this.test(inner, place)
            }
            PatternKind::Name { site, .. } => match this.fact(*site)? {
                Fact::Binding => Ok(TRUE),
                _ => this.test_bound(Comparison::Eq, place, &Bound::Constant(*site)),
            },
            PatternKind::Equal(bound) => this.test_bound(Comparison::Eq, place, bound),
            PatternKind::Range { start, end, inclusive } => {
                let below = if *inclusive { Comparison::Le } else { Comparison::Lt };
                let mut holds = TRUE;
                for (comparison, bound) in [(Comparison::Ge, start), (below, end)] {
                    if let Some(bound) = bound {
                        holds = this.ir.and(holds, this.test_bound(comparison, place, bound)?);
                    }
                }
                Ok(holds)
            }
            PatternKind::Or(choices) => choices
                .iter()
                .try_fold(FALSE, |any, choice| Ok(this.ir.or(any, this.test(choice, place)?))),
            PatternKind::Tuple(_)
            | PatternKind::Array(_)
            | PatternKind::Struct(_)
            | PatternKind::Named(..) => {
                let Opened { fits, parts } = this.open(pattern, place)?;
                this.and_then(fits, |this| {
                    parts.iter().try_fold(TRUE, |all, (part, place)| {
                        Ok(this.ir.and(all, this.test(part, place)?))
                    })
                })
            }
        })
    }

    fn test_bound(&mut self, comparison: Comparison, place: &Place, bound: &Bound) -> Flow<Atom> {
        let bound = match bound {
            Bound::Constant(site) => self.constant(*site, "this pattern")?,
            Bound::Literal { value, negative } => {
                let found = self.data(place.clone().reference())?;
                let bound = match &found {
                    _ if matches!(value, Literal::Char(_)) => {
                        self.literal_value(value, LiteralType::Written(Scalar::U32), false)?
                    }
                    Value::Parts(form, _) => self.wide_literal(value, form.clone(), *negative)?,
                    _ => self
                        .atom(found.clone())
                        .and_then(|it| self.literal(value, self.ir.ty(it), *negative))?
                        .into(),
                };
                return self.compare(comparison, found.place(), bound.place());
            }
        };
        if comparison == Comparison::Eq {
            return self.identical(place.clone(), bound);
        }
        let (found, bound) = (self.data(place.clone().reference())?, self.data(bound.reference())?);
        self.compare(comparison, found.place(), bound.place())
    }

    /// Binds the names of a pattern that `place` is known to match.
    pub(super) fn bind(&mut self, pattern: &Pattern, place: &Place) -> Flow<()> {
        let mut bound = Vec::new();
        self.collect(pattern, place, false, &mut bound)?;
        bound.into_iter().try_for_each(|(local, value)| self.define(local, value))
    }

    pub(super) fn bind_value(&mut self, pattern: &Pattern, value: Value) -> Flow<()> {
        match pattern.kind {
            PatternKind::Bind { local, .. } if pattern.takes_whole() => self.define(local, value),
            _ if pattern.usage() == Usage::Write => {
                let place = self.writable(value.place())?;
                self.bind(pattern, &place)
            }
            _ => self.bind(pattern, &value.place()),
        }
    }

    fn define(&mut self, local: Local, value: Value) -> Flow<()> {
        let Binding { name, mutable } = self.binding(local)?;
        let place = match value {
            value if mutable => Place::Slot(self.variable(value, Some(name))?),
            Value::Scalar(atom) | Value::Enum(_, atom) => {
                self.ir.name(atom, &name);
                value.place()
            }
            value => value.place(),
        };
        self.frame.locals.insert(local, place);
        Ok(())
    }

    /// The value of each name. `borrowed` says that the way to `place` led through a reference.
    fn collect(
        &mut self,
        pattern: &Pattern,
        place: &Place,
        borrowed: bool,
        bound: &mut Vec<(Local, Value)>,
    ) -> Flow<()> {
        self.at(pattern.at, |this| match &pattern.kind {
            PatternKind::Wild | PatternKind::Equal(_) | PatternKind::Range { .. } => Ok(()),
            PatternKind::Bind { local, by_reference, inner } => {
                // Before edition 2024, `mut` takes a binding back to the value.
                let borrows = *by_reference || borrowed && !this.binding(*local)?.mutable;
                bound.push((*local, this.take(place, borrows)?));
                inner.iter().try_for_each(|inner| this.collect(inner, place, borrowed, bound))
            }
            PatternKind::Name { local, site } => {
                let value = match this.fact(*site)? {
                    Fact::Binding => this.take(place, borrowed)?,
                    _ => this.constant(*site, "this pattern").and_then(|at| this.load(&at))?,
                };
                bound.push((*local, value));
                Ok(())
            }
            PatternKind::Reference(inner) => {
                let target = this.pointee(place)?;
                this.collect(inner, &target, false, bound)
            }
            PatternKind::Or(choices) => {
                let mut locals = Vec::new();
                let values = this.collect_first(choices, place, borrowed, &mut locals)?;
                bound.extend(locals.into_iter().zip(this.parts(values)?));
                Ok(())
            }
            PatternKind::Tuple(_)
            | PatternKind::Array(_)
            | PatternKind::Struct(_)
            | PatternKind::Named(..) => {
                let borrowed = borrowed || this.holds_reference(place);
                let Opened { fits, parts } = this.open(pattern, place)?;
                if fits == FALSE {
                    return Err(Stop::Diverged);
                }
                parts
                    .iter()
                    .try_for_each(|(part, place)| this.collect(part, place, borrowed, bound))
            }
        })
    }

    fn take(&mut self, place: &Place, borrows: bool) -> Flow<Value> {
        match place.sample() {
            _ if borrows => Ok(place.clone().reference()),
            // `rest @ ..` of a fixed array is a shorter array.
            Place::Slice { len, .. } if len.constant().is_some() => self.slice_to_array(place),
            _ => self.load(place),
        }
    }

    /// A tuple of what the first of `choices` that matches binds to `locals`.
    fn collect_first(
        &mut self,
        choices: &[Pattern],
        place: &Place,
        borrowed: bool,
        locals: &mut Vec<Local>,
    ) -> Flow<Value> {
        let [choice, others @ ..] = choices else { return Err(Stop::Diverged) };
        if !choices.iter().any(|choice| self.binds(choice)) {
            // The names are constants, which a body may mention too.
            let mut constants = Vec::new();
            for choice in choices {
                super::reached(self.collect(choice, place, borrowed, &mut constants))?;
            }
            locals.extend(constants.iter().map(|(local, _)| *local));
            return Ok(Value::tuple(constants.into_iter().map(|(_, value)| value)));
        }
        let matches = if others.is_empty() { TRUE } else { self.test(choice, place)? };
        let found = std::cell::RefCell::new(locals);
        let this_one = |this: &mut Self| {
            let mut bound = Vec::new();
            this.collect(choice, place, borrowed, &mut bound)?;
            bound.retain(|(local, _)| this.binds_local(choice, *local));
            bound.sort_by_key(|(local, _)| *local);
            **found.borrow_mut() = bound.iter().map(|(local, _)| *local).collect();
            Ok(Value::tuple(bound.into_iter().map(|(_, value)| value)))
        };
        let another =
            |this: &mut Self| this.collect_first(others, place, borrowed, &mut found.borrow_mut());
        self.branch(matches, this_one, another)
    }

    fn bound_by(&self, kind: &PatternKind) -> Option<Local> {
        match kind {
            PatternKind::Bind { local, .. } => Some(*local),
            PatternKind::Name { local, site } => {
                matches!(self.fact(*site), Ok(Fact::Binding)).then_some(*local)
            }
            _ => None,
        }
    }

    pub(super) fn binds(&self, pattern: &Pattern) -> bool {
        pattern.contains(&|kind| self.bound_by(kind).is_some())
    }

    fn binds_local(&self, pattern: &Pattern, local: Local) -> bool {
        pattern.contains(&|kind| self.bound_by(kind) == Some(local))
    }
}
