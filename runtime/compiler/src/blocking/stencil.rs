//! A loop as a stencil: one cell an iteration, computed from cells at constant offsets.
//!
//! Where indices clamp, mirror or wrap, the iterations are cut into *zones*: the interior, and each
//! line near an edge. Every zone gets a proof of its own, in which the offsets are constant again.

use super::sweep::{Axis, NEAR};
use super::unroll::{self, Trips};
use super::{hull, length};
use crate::analysis::{Interval, Proof, Sizes, Touch, analyse};
use crate::ir::{Atom, BufferId, Label, Nest, Values};
use crate::scalar::{Constant, Scalar};
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

pub const MAX_AXES: usize = 3;

/// The most lines at an edge that are zones of their own, and the most zones.
const MAX_MARGIN: i64 = 4;
const MAX_ZONES: usize = 125;

/// One number for each axis, the fastest last. A grid with fewer axes has zeros in front.
pub type Point = [i64; MAX_AXES];

/// A range along each axis, in the same order.
pub type Cuboid = [Range<i64>; MAX_AXES];

/// Along each axis, a line counted from the first, or from the end if it is negative, or else `None`
/// for the interior.
pub type Zone = [Option<i8>; MAX_AXES];

/// The cells of each axis whose ends are joined.
pub type Rings = [Option<Range<i64>>; MAX_AXES];

#[derive(Debug, PartialEq)]
pub struct Stencil {
    pub form: Form,
    /// The cell that an iteration writes, less its counters.
    pub shift: Point,
    /// The cells that it writes, and those that its taps come to.
    pub cells: Cuboid,
    pub reached: Cuboid,
    pub rings: Rings,
    /// In units, for each buffer that has `taps`.
    pub strides: BTreeMap<BufferId, Point>,
    /// The proof of the whole loop does not show its offsets.
    pub is_hidden: bool,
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

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tap {
    /// From the cell that is written. On a ring it goes the short way round.
    pub offset: Point,
    /// What it is instead on some lines, of which the last that fits counts. Here `None` fits all
    /// of an axis.
    pub exceptions: Vec<(Zone, Point)>,
    /// Within a cell, in units.
    pub field: i64,
    pub ty: Scalar,
    pub reads: bool,
    pub writes: bool,
    /// Every iteration stores to it.
    pub always_writes: bool,
}

impl Tap {
    pub fn offsets(&self) -> impl Iterator<Item = Point> + Clone {
        std::iter::once(self.offset).chain(self.exceptions.iter().map(|exception| exception.1))
    }

    fn offset_in(&self, zone: Zone) -> Point {
        let fits =
            |lines: &Zone| lines.iter().zip(zone).all(|(&ours, it)| ours.is_none() || ours == it);
        self.exceptions.iter().rfind(|it| fits(&it.0)).map_or(self.offset, |it| it.1)
    }
}

/// The part of `cells` that the lines of `zone` have in common.
pub fn lines(cells: &Cuboid, zone: Zone) -> Cuboid {
    std::array::from_fn(|axis| match zone[axis].map(i64::from) {
        None => cells[axis].clone(),
        Some(line) => {
            let at = line + if line < 0 { cells[axis].end } else { cells[axis].start };
            at..at + 1
        }
    })
}

/// Makes `all` have the rings of `more` too, unless they differ.
pub fn join(all: &mut Rings, more: &Rings) -> Option<()> {
    let mut both = all.iter_mut().zip(more).filter_map(|(all, ring)| Some((all, ring.as_ref()?)));
    both.all(|(all, ring)| all.get_or_insert(ring.clone()) == ring).then_some(())
}

pub fn enclosing(a: Cuboid, b: Cuboid) -> Cuboid {
    std::array::from_fn(|axis| hull(a[axis].clone(), b[axis].clone()))
}

/// An unrolled loop at one launch.
struct Subject<'a> {
    nest: &'a Nest,
    values: &'a Values,
    sizes: &'a Sizes,
    axes: &'a [Axis],
    shift: Point,
    cells: Cuboid,
}

/// The accesses to one buffer.
struct Accesses {
    strides: Point,
    taps: BTreeMap<Atom, Tap>,
    reached: Cuboid,
    rings: Rings,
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
        let (mut nest, mut proof) = (Cow::Borrowed(nest), Cow::Borrowed(proof));
        if !trips.is_empty() {
            nest = Cow::Owned(unroll::unrolled(&nest, &trips));
            proof = Cow::Owned(analyse(&nest, values, sizes, None).ok()?);
        }
        let store = proof.touches().find(Touch::writes)?;
        let (shift, _, _) = place(store, axes, strides(&nest, store, axes)?)?;
        let mut cells = [0..1, 0..1, 0..1];
        for (at, axis) in numbered(axes) {
            cells[at] = axis.counters.start + shift[at]..axis.counters.end + shift[at];
        }
        let subject = Subject { nest: &nest, values, sizes, axes, shift, cells: cells.clone() };

        let mut is_hidden = axes.iter().any(|axis| axis.stride.is_some());
        let mut found = subject.buffers(&[(Zone::default(), proof.as_ref().clone())], is_hidden);
        let touched: BTreeSet<BufferId> = proof.touches().map(|touch| touch.buffer()).collect();
        for margin in 1..=MAX_MARGIN {
            if found.len() < touched.len()
                && let Some(more) = subject.in_zones(margin, found.len())
            {
                (found, is_hidden) = (more, true);
            }
        }
        if proof.touches().any(|touch| touch.writes() && !found.contains_key(&touch.buffer())) {
            return None;
        }
        let (mut reached, mut rings) = (cells.clone(), Rings::default());
        let (mut strides, mut taps) = (BTreeMap::new(), BTreeMap::new());
        for (buffer, accesses) in found {
            join(&mut rings, &accesses.rings)?;
            reached = enclosing(reached, accesses.reached);
            strides.insert(buffer, accesses.strides);
            taps.extend(accesses.taps.into_iter().map(|(index, tap)| ((buffer, index), tap)));
        }
        let form = Form { axes: axes.iter().map(|axis| axis.label).collect(), trips, taps };
        Some(Stencil { form, shift, cells, reached, rings, strides, is_hidden })
    }

    /// Where its slowest axis is in its points.
    pub fn slowest(&self) -> usize {
        MAX_AXES - self.form.axes.len()
    }
}

impl Subject<'_> {
    /// The buffers that have taps with zones of this margin, if those are more than `known`.
    fn in_zones(&self, margin: i64, known: usize) -> Option<BTreeMap<BufferId, Accesses>> {
        let mut zones = vec![Zone::default()];
        for (at, axis) in numbered(self.axes).filter(|(_, axis)| length(&axis.counters) > 1) {
            (length(&axis.counters) > 2 * margin + 1).then_some(())?;
            for zone in zones.clone() {
                zones.extend((-margin..margin).map(|line| {
                    let mut zone = zone;
                    zone[at] = Some(line as i8);
                    zone
                }));
            }
        }
        // An exception on more axes comes later, and so counts where both fit.
        zones.sort_by_key(|zone| zone.iter().flatten().count());
        let prove = |&zone: &Zone| Some((zone, self.prove(zone, margin)?));
        let interior = [prove(&zones[0])?];
        (zones.len() <= MAX_ZONES && self.buffers(&interior, true).len() > known).then_some(())?;
        let edges = zones[1..].iter().map(prove);
        let proofs: Vec<_> = interior.map(Some).into_iter().chain(edges).collect::<Option<_>>()?;
        Some(self.buffers(&proofs, true)).filter(|found| found.len() > known)
    }

    fn prove(&self, zone: Zone, margin: i64) -> Option<Proof> {
        let (mut nest, cells) = (self.nest.clone(), lines(&self.cells, zone));
        nest.root.walk_loops(|each| {
            let Some((at, _)) = numbered(self.axes).find(|(_, it)| it.label == each.label) else {
                return;
            };
            let inset = if length(&cells[at]) > 1 { margin } else { 0 };
            [each.start, each.end] = [cells[at].start + inset, cells[at].end - inset]
                .map(|cell| Constant::u64((cell - self.shift[at]) as u64).into());
        });
        analyse(&nest, self.values, self.sizes, None).ok()
    }

    /// The first zone is the interior. With `must_be_near`, an offset is short or goes round a ring.
    fn buffers(&self, zones: &[(Zone, Proof)], must_be_near: bool) -> BTreeMap<BufferId, Accesses> {
        let accesses = |buffer| Some((buffer, self.accesses(buffer, zones, must_be_near)?));
        self.nest.symbols.buffers.ids().filter_map(accesses).collect()
    }

    /// `None` unless all the accesses to the buffer are those of a stencil.
    fn accesses(
        &self,
        buffer: BufferId,
        zones: &[(Zone, Proof)],
        must_be_near: bool,
    ) -> Option<Accesses> {
        let first = zones[0].1.touches().find(|touch| touch.buffer() == buffer)?;
        let strides = strides(self.nest, first, self.axes)?;
        let (mut taps, mut reached, mut rings) =
            (BTreeMap::new(), self.cells.clone(), Rings::default());
        let mut sure = BTreeMap::<Atom, BTreeSet<Zone>>::new();
        for (zone, proof) in zones {
            let mut seen = BTreeMap::new();
            for touch in proof.touches().filter(|touch| touch.buffer() == buffer) {
                let (at, field, cells) = place(touch, self.axes, strides)?;
                let mut offset: Point = std::array::from_fn(|axis| at[axis] - self.shift[axis]);
                if touch.writes() && offset != [0; MAX_AXES] {
                    return None;
                }
                for axis in (0..MAX_AXES).filter(|_| must_be_near) {
                    offset[axis] =
                        self.shortened(buffer, strides, (axis, offset[axis]), &mut rings)?;
                }
                reached = enclosing(reached, cells);
                let (reads, writes, always_writes, exceptions) = Default::default();
                let fresh =
                    Tap { offset, exceptions, field, ty: touch.ty(), reads, writes, always_writes };
                let tap = taps.entry(touch.index()).or_insert(fresh);
                (tap.field == field && *seen.entry(touch.index()).or_insert(offset) == offset)
                    .then_some(())?;
                if tap.offset_in(*zone) != offset {
                    tap.exceptions.push((*zone, offset));
                }
                tap.reads |= touch.reads();
                tap.writes |= touch.writes();
                if touch.writes() && touch.is_unconditional() {
                    sure.entry(touch.index()).or_default().insert(*zone);
                }
            }
        }
        for (index, tap) in &mut taps {
            tap.always_writes = sure.get(index).is_some_and(|it| it.len() == zones.len());
        }
        // One address may be stored to in some zones, and loaded from elsewhere in others.
        let is_steady =
            taps.values().all(|tap| !tap.writes || tap.offsets().all(|it| it == [0; MAX_AXES]));
        is_steady.then_some(Accesses { strides, taps, reached, rings })
    }

    /// An offset that is near, on a ring if need be: the loop's own cells, or else all of the axis.
    fn shortened(
        &self,
        buffer: BufferId,
        strides: Point,
        (axis, offset): (usize, i64),
        rings: &mut Rings,
    ) -> Option<i64> {
        if offset.abs() <= NEAR {
            return Some(offset);
        }
        let all = (self.sizes[buffer] / self.nest.symbols.buffers[buffer].unit() as u64) as i64;
        let slower = axis.checked_sub(1).map(|axis| strides[axis]).filter(|&stride| stride > 0);
        let round = |ring: &Range<i64>| offset - offset.signum() * length(ring);
        let choices = [self.cells[axis].clone(), 0..slower.unwrap_or(all) / strides[axis]];
        let ring =
            choices.into_iter().find(|ring| length(ring) > NEAR && round(ring).abs() <= NEAR)?;
        (*rings[axis].get_or_insert(ring.clone()) == ring).then(|| round(&ring))
    }
}

/// Each axis, with its place in a point.
fn numbered(axes: &[Axis]) -> impl DoubleEndedIterator<Item = (usize, &Axis)> {
    (MAX_AXES - axes.len()..MAX_AXES).zip(axes)
}

/// The units in an element of a buffer.
pub fn units(nest: &Nest, buffer: BufferId) -> Option<i128> {
    let buffer = &nest.symbols.buffers[buffer];
    Some((buffer.element.plain_size()? / buffer.unit()) as i128)
}

fn strides(nest: &Nest, touch: Touch, axes: &[Axis]) -> Option<Point> {
    let mut strides = [0; MAX_AXES];
    for (at, axis) in numbered(axes) {
        let given =
            axis.stride.and_then(|cells| Some(i128::from(cells) * units(nest, touch.buffer())?));
        let stride = given.unwrap_or_else(|| touch.stride(axis.label));
        strides[at] = i64::try_from(stride).ok().filter(|&stride| stride > 0)?;
    }
    Some(strides)
}

/// The cell of an access less the counters, its field, and the cells that it comes to. No access may
/// run off the end of a row into the next, since a cell would then have two names.
fn place(touch: Touch, axes: &[Axis], strides: Point) -> Option<(Point, i64, Cuboid)> {
    let (strides, mut at, mut cells) = (strides.map(i128::from), [0; MAX_AXES], [0..1, 0..1, 0..1]);
    let rest =
        touch.offsets(numbered(axes).map(|(at, axis)| (axis.label, strides[at])))?.single()?;
    let field = rest.rem_euclid(strides[MAX_AXES - 1]);
    let mut rest = rest - field;
    for (k, axis) in numbered(axes).rev() {
        let (mut offset, Interval { low, high }) = (rest / strides[k], touch.counter(axis.label)?);
        if let Some(slower) = k.checked_sub(1).map(|k| strides[k]).filter(|&stride| stride > 0) {
            let extent = slower / strides[k];
            offset = (offset + low).checked_rem_euclid(extent)? - low;
            if slower % strides[k] != 0 || high + offset >= extent {
                return None;
            }
        }
        rest -= offset * strides[k];
        at[k] = i32::try_from(offset).ok()?.into();
        cells[k] = low as i64 + at[k]..high as i64 + at[k] + 1;
    }
    (field + touch.width() <= strides[MAX_AXES - 1]).then_some((at, field as i64, cells))
}
