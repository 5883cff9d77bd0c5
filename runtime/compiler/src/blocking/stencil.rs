//! A loop as a stencil: one cell an iteration, computed from cells at constant offsets.

use super::sweep::Axis;
use super::unroll::{self, Trips};
use crate::analysis::{Proof, Sizes, Touch, analyse};
use crate::ir::{Atom, BufferId, Label, Nest, Values};
use crate::scalar::Scalar;
use std::collections::BTreeMap;
use std::ops::Range;

pub const MAX_AXES: usize = 3;

/// One number for each axis, the fastest last. A grid with fewer axes has zeros in front.
pub type Point = [i64; MAX_AXES];

/// A range along each axis, in the same order.
pub type Cuboid = [Range<i64>; MAX_AXES];

#[derive(Debug, PartialEq)]
pub struct Stencil {
    pub form: Form,
    /// The cell that an iteration writes, less its counters.
    pub shift: Point,
    /// The cells that it writes.
    pub cells: Cuboid,
    /// In units, for each buffer that has `taps`.
    pub strides: BTreeMap<BufferId, Point>,
}

/// What a kernel's text depends on. It has no sizes in it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Form {
    /// The slowest first.
    pub axes: Vec<Label>,
    pub trips: Trips,
    /// The accesses of the unrolled nest that can happen, by their addresses. Of any one buffer,
    /// all are here or none.
    pub taps: BTreeMap<(BufferId, Atom), Tap>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tap {
    /// From the cell that is written.
    pub offset: Point,
    /// Within a cell, in units.
    pub field: i64,
    pub ty: Scalar,
    pub reads: bool,
    pub writes: bool,
    /// Every iteration stores to it.
    pub always_writes: bool,
}

impl Stencil {
    pub fn of(
        nest: &Nest,
        values: &Values,
        sizes: &Sizes,
        proof: &Proof,
        axes: &[Axis],
    ) -> Option<Stencil> {
        let trips = unroll::trips(nest, proof, axes).filter(|_| axes.len() <= MAX_AXES)?;
        let reproved = match trips.is_empty() {
            true => None,
            false => Some(analyse(&unroll::unrolled(nest, &trips), values, sizes, None).ok()?),
        };
        let touches = reproved.as_ref().unwrap_or(proof).touches();
        let (_, shift, _) = place(touches.clone().find(Touch::writes)?, axes)?;

        let (mut strides, mut taps) = (BTreeMap::new(), BTreeMap::new());
        for buffer in nest.symbols.buffers.ids() {
            let touches = touches.clone().filter(|touch| touch.buffer() == buffer);
            match buffer_taps(touches.clone(), axes, shift) {
                Some((own_strides, own_taps)) => {
                    strides.insert(buffer, own_strides);
                    taps.extend(own_taps.into_iter().map(|(index, tap)| ((buffer, index), tap)));
                }
                None if touches.clone().any(|touch| touch.writes()) => return None,
                None => {}
            }
        }
        let mut cells = [0..1, 0..1, 0..1];
        for (at, axis) in (MAX_AXES - axes.len()..).zip(axes) {
            cells[at] = axis.counters.start + shift[at]..axis.counters.end + shift[at];
        }
        let axes = axes.iter().map(|axis| axis.label).collect();
        Some(Stencil { form: Form { axes, trips, taps }, shift, cells, strides })
    }
}

/// The strides and the taps of one buffer, if all its accesses are those of a stencil.
fn buffer_taps<'a>(
    touches: impl Iterator<Item = Touch<'a>>,
    axes: &[Axis],
    shift: Point,
) -> Option<(Point, BTreeMap<Atom, Tap>)> {
    let (mut common, mut taps) = (None, BTreeMap::new());
    for touch in touches {
        let (strides, at, field) = place(touch, axes)?;
        let offset = std::array::from_fn(|axis| at[axis] - shift[axis]);
        let fresh = Tap {
            offset,
            field,
            ty: touch.ty(),
            reads: false,
            writes: false,
            always_writes: false,
        };
        let tap = taps.entry(touch.index()).or_insert(fresh);
        let consistent =
            *common.get_or_insert(strides) == strides && (tap.offset, tap.field) == (offset, field);
        if !consistent || (touch.writes() && offset != [0; MAX_AXES]) {
            return None;
        }
        tap.reads |= touch.reads();
        tap.writes |= touch.writes();
        tap.always_writes |= touch.writes() && touch.is_unconditional();
    }
    Some((common?, taps))
}

/// The strides of an access, its cell less the counters, and its field. No access may run off the
/// end of a row into the next, since a cell would then have two names.
fn place(touch: Touch, axes: &[Axis]) -> Option<(Point, Point, i64)> {
    let (mut strides, mut at) = ([0; MAX_AXES], [0; MAX_AXES]);
    let stride = |axis: &Axis| touch.stride(axis.label);
    if axes.iter().any(|axis| stride(axis) <= 0) {
        return None;
    }
    let rest = touch.offsets(axes.iter().map(|axis| (axis.label, stride(axis))))?.single()?;
    let field = rest.rem_euclid(stride(axes.last()?));
    let mut rest = rest - field;
    for (k, axis) in axes.iter().enumerate().rev() {
        let mut offset = rest / stride(axis);
        if let Some(slower) = k.checked_sub(1).map(|k| stride(&axes[k])) {
            let (extent, counter) = (slower / stride(axis), touch.counter(axis.label)?);
            offset = (offset + counter.low).checked_rem_euclid(extent)? - counter.low;
            if slower % stride(axis) != 0 || counter.high + offset >= extent {
                return None;
            }
        }
        rest -= offset * stride(axis);
        let slot = MAX_AXES - axes.len() + k;
        (strides[slot], at[slot]) =
            (stride(axis).try_into().ok()?, i32::try_from(offset).ok()?.into());
    }
    (field + touch.width() <= stride(axes.last()?)).then_some((strides, at, field as i64))
}
