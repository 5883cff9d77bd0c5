//! Sees an array as rows, and finds the rectangle of it that a slab touches.
//!
//! Each address is split as `row * pitch + column`, with both parts affine. In the packed buffer it
//! becomes `address - (row * gap + base)`, where the gap is what a row loses. That is affine too, so
//! the analysis and the schedules treat the packed nest as they do any other.

use super::affine::Affine;
use super::recipe::Shift;
use crate::analysis::{Interval, Proof};
use crate::ir::{Buffer, BufferId};
use std::collections::BTreeSet;
use std::ops::Range;

/// Rows of an array, in bytes. Under a guard it may stick out at either end of the array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rectangle {
    /// Where the first row starts.
    pub start: i64,
    pub width: u64,
    /// From the start of one row to that of the next. It is more than the width.
    pub pitch: u64,
    pub rows: u64,
}

impl Rectangle {
    /// One row, which must not be empty.
    pub fn row(range: &Range<u64>) -> Rectangle {
        let width = range.end - range.start;
        Rectangle { start: range.start as i64, width, pitch: width + 1, rows: 1 }
    }

    pub fn bytes(&self) -> u64 {
        self.width * self.rows
    }

    /// Whether the two may have a byte in common.
    pub fn meets(&self, other: &Rectangle) -> bool {
        let end = |of: &Rectangle| of.start + ((of.rows - 1) * of.pitch + of.width) as i64;
        let ahead = (other.start - self.start).rem_euclid(self.pitch as i64) as u64;
        let beside =
            self.pitch == other.pitch && (self.width..=self.pitch - other.width).contains(&ahead);
        self.start < end(other) && other.start < end(self) && !beside
    }
}

#[derive(Clone, Debug)]
pub struct Packing {
    pub buffer: BufferId,
    /// These three count in the buffer's units.
    pitch: i128,
    element: i128,
    /// The row and the column of each access.
    accesses: Vec<(Affine, Affine)>,
    /// The bytes in a unit.
    unit: i128,
}

impl Packing {
    /// One for each stride with which the buffer is indexed.
    pub fn candidates(
        id: BufferId,
        buffer: &Buffer,
        addresses: &[(BufferId, Affine)],
    ) -> Vec<Packing> {
        let own: Vec<_> =
            addresses.iter().filter(|each| each.0 == id).map(|each| &each.1).collect();
        let unit = buffer.unit() as i128;
        let element = buffer.element.plain_size().map_or(1, |size| size as i128 / unit).max(1);
        let strides = own.iter().flat_map(|form| form.terms.values()).map(|stride| stride.abs());
        let pitches: BTreeSet<_> = strides.filter(|&s| s > element && s % element == 0).collect();
        let packing = |pitch| {
            let accesses = own.iter().map(|form| split(form, own[0].constant, pitch)).collect();
            Packing { buffer: id, pitch, element, accesses, unit }
        };
        pitches.into_iter().map(packing).collect()
    }

    pub fn shift(&self) -> Shift {
        let row = |(row, _): &(Affine, Affine)| {
            (row.terms.iter().map(|(&var, &factor)| (var, factor)).collect(), row.constant)
        };
        Shift { buffer: self.buffer, rows: self.accesses.iter().map(row).collect() }
    }

    /// The rectangle under the proof of a slab, with the gap and the base. If its rows would
    /// overlap there is none, and the addresses stay as they are.
    pub fn at(&self, proof: &Proof) -> (Option<Rectangle>, [i128; 2]) {
        self.rectangle(proof).map_or((None, [0; 2]), |(found, numbers)| (Some(found), numbers))
    }

    fn rectangle(&self, proof: &Proof) -> Option<(Rectangle, [i128; 2])> {
        let rows = range(self.accesses.iter().map(|access| &access.0), proof)?;
        let columns = range(self.accesses.iter().map(|access| &access.1), proof)?;
        let whole = |column: i128| column.div_euclid(self.element) * self.element;
        let (left, right) = (whole(columns.low), whole(columns.high) + self.element);
        let (width, count) = (right - left, rows.high - rows.low + 1);
        let bytes = |units: i128| i64::try_from(units.checked_mul(self.unit)?).ok();
        if width >= self.pitch || bytes(count.checked_mul(self.pitch)?)? > 1 << 60 {
            return None;
        }
        let rectangle = Rectangle {
            start: bytes(rows.low.checked_mul(self.pitch)? + left)
                .filter(|at| at.abs() < 1 << 60)?,
            width: bytes(width)? as u64,
            pitch: bytes(self.pitch)? as u64,
            rows: count as u64,
        };
        Some((rectangle, [self.pitch - width, rows.low * width + left]))
    }
}

/// The row and the column. Constants count from `origin`, so that neighbours across a row's end
/// stay neighbours.
fn split(form: &Affine, origin: i128, pitch: i128) -> (Affine, Affine) {
    let nearest = |value: i128| (value + pitch / 2).div_euclid(pitch);
    let (mut row, mut column) = (Affine::default(), Affine::default());
    row.constant = nearest(form.constant - origin);
    column.constant = form.constant - row.constant * pitch;
    for (&var, &stride) in &form.terms {
        let rows = stride.signum() * ((stride.abs() + (pitch - 1) / 2) / pitch);
        row.terms.extend((rows != 0).then_some((var, rows)));
        column.terms.extend((stride != rows * pitch).then_some((var, stride - rows * pitch)));
    }
    (row, column)
}

/// Bounds of all the forms.
fn range<'a>(forms: impl Iterator<Item = &'a Affine>, proof: &Proof) -> Option<Interval> {
    let mut all = Interval { low: i128::MAX, high: i128::MIN };
    for form in forms {
        let (mut low, mut high) = (form.constant, form.constant);
        for (&var, &factor) in &form.terms {
            let interval = proof.interval(var)?;
            let (a, b) = (interval.low.checked_mul(factor)?, interval.high.checked_mul(factor)?);
            (low, high) = (low.checked_add(a.min(b))?, high.checked_add(a.max(b))?);
        }
        all = Interval { low: all.low.min(low), high: all.high.max(high) };
    }
    (-(1 << 62) < all.low && all.low <= all.high && all.high < 1 << 62).then_some(all)
}
