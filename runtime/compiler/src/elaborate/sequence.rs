//! Arrays, slices and grids: their lengths, elements and sub-slices.

use super::slot::Contents;
use super::value::{Form, Host, Place, Value};
use super::writer::{TRUE, count};
use super::{Elaborator, Flow};
use crate::ir::{Atom, FaultKind};
use crate::scalar::Scalar;
use crate::types::Type;

/// The longest local array that a variable index picks from by comparing with each position.
const LONGEST_CHAIN: usize = 8;

/// What an index selects, if it is in bounds.
pub struct Selection {
    /// Each must hold.
    pub bounds: Vec<Atom>,
    fault: FaultKind,
    operands: Vec<Atom>,
    part: Part,
}

enum Part {
    Element(Atom),
    Slice {
        start: Atom,
        len: Atom,
    },
    /// One index for each axis of a grid.
    Cell(Vec<Atom>),
}

impl Elaborator<'_> {
    pub(super) fn holds_sequence(&self, place: &Place) -> bool {
        matches!(place.sample(), Place::Slice { .. })
            || place.is_grid()
            || matches!(place.ty(), Some(Type::Slice(_) | Type::List { .. }))
            || matches!(self.form(place), Some((Form::Array, _)))
    }

    /// The number of elements, as a `u64`.
    pub(super) fn len(&mut self, place: &Place) -> Flow<Atom> {
        let ir = self.ir;
        Ok(match place {
            Place::Slice { len, .. } => *len,
            Place::Either(condition, a, b) => ir.select(*condition, self.len(a)?, self.len(b)?),
            Place::Host(host @ Host { ty: Type::Slice(_) | Type::List { .. }, .. }) => {
                self.host_len(host)?
            }
            _ if place.is_grid() => {
                self.extents(place)?.into_iter().fold(count(1), |len, extent| ir.mul(len, extent))
            }
            _ => match self.form(place) {
                Some((Form::Array, len)) => count(len),
                _ => return ir.unsupported("using this value as an array"),
            },
        })
    }

    /// The element at `index`, which is not checked. A grid counts in its logical order.
    pub(super) fn element(&mut self, place: &Place, index: Atom) -> Flow<Place> {
        let ir = self.ir;
        self.distribute(place, &mut |this, place| {
            let (memory, element) = match (place, place.ty()) {
                (Place::Slice { array, start, .. }, _) => {
                    return this.element(array, ir.add(*start, index));
                }
                _ if place.is_grid() => {
                    let indices = ir.unravel(index, &this.extents(place)?);
                    return this.cell(place, &indices);
                }
                (Place::Host(host), Some(Type::List { .. })) => {
                    return this.list_element(host, index);
                }
                (Place::Host(host), Some(Type::Slice(element))) => (this.buffer(host)?, element),
                (Place::Host(host), Some(Type::Array { element, .. }))
                    if element.plain_size().is_some() =>
                {
                    (this.buffer(host)?, element)
                }
                (
                    Place::Memory(memory) | Place::Value(Value::Stored { memory, .. }),
                    Some(Type::Array { element, .. }),
                ) => (memory.clone(), element),
                (Place::Slot(slot), _) => match this.inspect(*slot)? {
                    Contents::Stored(memory) => return this.element(&Place::Memory(memory), index),
                    _ => return this.pick(place, index),
                },
                _ => return this.pick(place, index),
            };
            if index.constant().is_none() && this.table(memory.buffer).is_some() {
                this.variable_indices += 1;
            }
            let size = element.plain_size().unwrap_or(0);
            Ok(Place::Memory(this.displace(&memory, index, size, element)))
        })
    }

    /// An element of an array that is in no buffer.
    fn pick(&mut self, array: &Place, index: Atom) -> Flow<Place> {
        let Some((Form::Array | Form::Struct(_), len @ 1..)) = self.form(array) else {
            return self.ir.unsupported("indexing this value");
        };
        if let Some(index) = index.integer() {
            // Out of bounds, as under `get`, the place is never used.
            return self.part(array, index.min(len as i128 - 1) as usize);
        }
        self.variable_indices += 1;
        if len > LONGEST_CHAIN {
            self.learnt.spilled.insert(len);
        }
        self.pick_among(array, index, 0..len)
    }

    fn pick_among(
        &mut self,
        array: &Place,
        index: Atom,
        range: std::ops::Range<usize>,
    ) -> Flow<Place> {
        if range.len() == 1 {
            return self.part(array, range.start);
        }
        let middle = range.start.midpoint(range.end);
        let low = self.pick_among(array, index, range.start..middle)?;
        let high = self.pick_among(array, index, middle..range.end)?;
        Ok(Place::either(self.ir.lt(index, count(middle)), low, high))
    }

    /// `len` elements from `start`, which are not checked.
    pub(super) fn slice(&mut self, place: &Place, start: Atom, len: Atom) -> Flow<Place> {
        self.distribute(place, &mut |this, place| {
            Ok(match place {
                Place::Slice { array, start: first, .. } => {
                    Place::Slice { array: array.clone(), start: this.ir.add(*first, start), len }
                }
                array => Place::Slice { array: Box::new(array.clone()), start, len },
            })
        })
    }

    /// A `usize`, as a `u64`.
    pub(super) fn size(&mut self, value: Value) -> Flow<Atom> {
        Ok(self.ir.cast(Scalar::U64, self.atom(value)?))
    }

    /// A `u64`, as a `usize`.
    pub(super) fn usize(&self, size: Atom) -> Value {
        self.ir.cast(Scalar::USIZE, size).into()
    }

    /// What the standard indexing of `array` by a number, a range or coordinates means.
    pub(super) fn selection(&mut self, array: &Place, index: Value) -> Flow<Selection> {
        let ir = self.ir;
        if array.is_grid() {
            let mut indices = Vec::new();
            self.flatten(index, &mut indices)?;
            let extents = self.extents(array)?;
            if indices.len() != extents.len() {
                return ir.unsupported("this index into an `ndarray`");
            }
            indices.iter_mut().for_each(|index| *index = ir.cast(Scalar::U64, *index));
            let bounds = indices.iter().zip(extents).map(|(&i, extent)| ir.lt(i, extent)).collect();
            let (fault, part) = (FaultKind::GridIndex, Part::Cell(indices));
            return Ok(Selection { bounds, fault, operands: Vec::new(), part });
        }
        let len = self.len(array)?;
        let Value::Parts(Form::Range { start, end, inclusive }, limits) = index else {
            let index = self.size(index)?;
            let (bounds, operands) = (vec![ir.lt(index, len)], vec![index, len]);
            let (fault, part) = (FaultKind::Index, Part::Element(index));
            return Ok(Selection { bounds, fault, operands, part });
        };
        let limits = limits.into_iter().map(|limit| self.size(limit)).collect::<Flow<Vec<_>>>()?;
        let low = if start { limits[0] } else { count(0) };
        let written = if end { limits[usize::from(start)] } else { count(0) };
        let (high, fits) = match (end, inclusive) {
            (false, _) => (len, TRUE),
            (true, false) => (written, ir.le(written, len)),
            (true, true) => (ir.add(written, count(1)), ir.lt(written, len)),
        };
        Ok(Selection {
            bounds: vec![fits, ir.le(low, high)],
            fault: FaultKind::Slice { start, end, inclusive },
            operands: vec![low, written, len],
            part: Part::Slice { start: low, len: ir.sub(high, low) },
        })
    }

    /// The place that `selection` names, which is not checked.
    pub(super) fn selected(&mut self, array: &Place, selection: &Selection) -> Flow<Place> {
        match &selection.part {
            Part::Element(index) => self.element(array, *index),
            Part::Slice { start, len } => self.slice(array, *start, *len),
            Part::Cell(indices) => {
                self.distribute(array, &mut |this, grid| this.cell(grid, indices))
            }
        }
    }

    /// `array[index]`.
    pub(super) fn index(&mut self, array: &Place, index: Value) -> Flow<Place> {
        // A foreign type's own `Index` picks a lane.
        if let Some((Form::Struct(_), lanes)) = self.form(array) {
            let index = self.size(index)?;
            self.ir.require(self.ir.lt(index, count(lanes)), "index out of bounds")?;
            return self.pick(array, index);
        }
        let selection = self.selection(array, index)?;
        for &holds in &selection.bounds {
            self.ir.check(selection.fault.clone(), holds, &selection.operands)?;
        }
        self.selected(array, &selection)
    }
}
