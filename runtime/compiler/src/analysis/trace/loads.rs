//! Records accesses, and gives loads their values.

use super::Tracer;
use super::arithmetic::Target;
use super::value::{Function, Integer, Value};
use crate::analysis::Interval;
use crate::analysis::model::{Access, AccessKind};
use crate::analysis::solver::{Formula, Linear, Symbol};
use crate::interpret::table_entry;
use crate::ir::{Address, Origin, Storage};
use crate::scalar::Scalar;

/// A load from a constant table is bounded by the entries that it can reach, if they are this few.
const MAX_SCANNED: i128 = 1 << 12;
/// With this few, it is defined entry by entry. That covers the directions of a 3-D lattice.
const MAX_LISTED: usize = 32;

impl Tracer<'_> {
    /// Gives the index.
    pub(super) fn access(
        &mut self,
        address: Address,
        ty: Scalar,
        kind: AccessKind,
        origin: Origin,
    ) -> Integer {
        let buffer = &self.subject.nest.symbols.buffers[address.buffer];
        let Integer { form, bounds } = self.integer(address.index);
        if let Storage::Private { .. } = buffer.storage {
            return Integer { form, bounds };
        }
        let Some(bounds) = self.narrow(&form, bounds) else { return Integer { form, bounds } };
        self.trace.model.accesses.push(Access {
            buffer: address.buffer,
            kind,
            atom: address.index,
            ty,
            index: form.clone(),
            width: ty.size().div_ceil(buffer.unit()) as i128,
            bounds,
            context: self.state.context,
            loops: self.loops.clone(),
            sure: self.state.sure,
            origin,
        });
        Integer { form, bounds }
    }

    pub(super) fn load(&mut self, address: Address, target: Target, origin: Origin) -> Value {
        let Target { ty, depth, .. } = target;
        let index = self.access(address, ty, AccessKind::Load, origin);
        if ty.is_float() || self.subject.survey.written[address.buffer] {
            return self.unknown(ty, depth);
        }
        let entries = self.entries(address, &index, ty);
        let bounds = entries.iter().map(|entry| Interval::point(entry.1)).reduce(Interval::hull);
        let integer = match bounds {
            Some(bounds) if bounds.single().is_some() || entries.len() > MAX_LISTED => {
                self.somewhere_in(bounds, depth)
            }
            Some(bounds) => {
                let symbol = self.listed(&index, &entries, bounds);
                self.symbol(symbol)
            }
            None => {
                let load = Function::Load(address.buffer, index.form, ty);
                let symbol = self.function(load, |t| t.trace.model.opaque(Interval::of(ty), depth));
                self.symbol(symbol)
            }
        };
        Value::of(ty, integer)
    }

    /// The index and the value of each entry that a load may give, if it is from a small table.
    fn entries(&self, address: Address, index: &Integer, ty: Scalar) -> Vec<(i128, i128)> {
        let buffer = &self.subject.nest.symbols.buffers[address.buffer];
        let Storage::Table(bytes) = &buffer.storage else { return Vec::new() };
        let Interval { low, high } = index.bounds;
        let stride = index.form.divisor().max(1);
        if (high - low) / stride >= MAX_SCANNED {
            return Vec::new();
        }
        let first = low + (index.form.constant - low).rem_euclid(stride);
        let indices = (0..).map(|k| first + k * stride).take_while(|&at| at <= high);
        let entry = |at: i128| {
            let offset = usize::try_from(at).ok()?.checked_mul(buffer.unit())?;
            Some((at, table_entry(bytes, offset, ty)?.as_integer()))
        };
        indices.map(entry).collect::<Option<_>>().unwrap_or_default()
    }

    fn listed(&mut self, index: &Integer, entries: &[(i128, i128)], range: Interval) -> Symbol {
        self.trace.model.define(range, |value| {
            let is = |form: &Linear, number: i128| Formula::zero(form.clone().offset(-number));
            let cases =
                entries.iter().map(|&(at, v)| Formula::all([is(&index.form, at), is(value, v)]));
            let elsewhere = Formula::between(index.bounds.low, &index.form, index.bounds.high);
            Formula::any(cases.chain([elsewhere.negated()]))
        })
    }
}
