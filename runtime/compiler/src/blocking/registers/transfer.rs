//! Loads a patch into registers, and stores it.
//!
//! A patch away from every edge moves without a test, in vectors where its rows are aligned. Any
//! other moves cell by cell.

use super::patch::Patch;
use super::shape::{Plane, points};
use super::{Number, Region};
use crate::blocking::round::{Slot, number};
use crate::blocking::stencil::{MAX_AXES, Point};
use crate::ir::{Address, Atom, Builder, Comparison, Op};

/// Where a patch lies in one array.
struct Layout {
    planes: Vec<Plane>,
    first: Atom,
    strides: [Atom; MAX_AXES],
    /// The cells that move at once, if that is a whole row of the patch.
    lanes: Option<u8>,
}

impl Layout {
    fn index(&self, b: &mut Builder, cell: Point, field: i64) -> Atom {
        let first = b.add(self.first, number(field));
        (0..MAX_AXES).fold(first, |index, axis| {
            let step = b.mul(self.strides[axis], number(cell[axis]));
            b.add(index, step)
        })
    }
}

impl Patch<'_> {
    fn layout(&mut self, b: &mut Builder, slot: Slot) -> Layout {
        let (mut first, mut strides) = (number(0), [number(0); MAX_AXES]);
        for axis in self.shape.axes() {
            strides[axis] = self.get(b, Number::Stride(slot, axis));
            let step = b.mul(self.corner(axis), strides[axis]);
            first = b.add(first, step);
        }
        let planes = self.shape.planes.iter().copied().filter(|plane| plane.slot == slot).collect();
        let lanes =
            self.shape.vectors.contains(&slot).then_some(self.shape.patch[MAX_AXES - 1] as u8);
        Layout { planes, first, strides, lanes }
    }

    /// As [`Layout::index`], for a cell that may lie round a ring.
    fn index(&mut self, b: &mut Builder, layout: &Layout, cell: Point, field: i64) -> Atom {
        if self.shape.rings == [false; MAX_AXES] {
            return layout.index(b, cell, field);
        }
        self.shape.axes().fold(number(field), |index, axis| {
            let at = self.coordinate(b, axis, cell[axis]);
            let step = b.mul(at, layout.strides[axis]);
            b.add(index, step)
        })
    }

    /// The parts of the patch that move at once.
    fn parts(&self, layout: &Layout) -> Vec<(Plane, Vec<Point>)> {
        let cells: Vec<Point> = points(self.shape.patch).collect();
        let parts = cells.chunks(layout.lanes.map_or(1, usize::from));
        parts.flat_map(|part| layout.planes.iter().map(|&plane| (plane, part.to_vec()))).collect()
    }

    pub(super) fn load(&mut self, b: &mut Builder, slot: Slot) {
        let (layout, size) = (self.layout(b, slot), self.shape.patch);
        let [touched, fresh] =
            [Region::Touched(slot), Region::Fresh(slot)].map(|r| self.overlap(b, r));
        let [first, limit] =
            [Number::First(slot), Number::Limit(slot)].map(|name| self.get(b, name));
        // The corners of the cuboid around a cross of taps may lie outside the device's buffer.
        let present = |b: &mut Builder, from: Atom, to: Atom| {
            let (from, to) =
                (b.compare(Comparison::Ge, from, first), b.compare(Comparison::Lt, to, limit));
            b.and(from, to)
        };
        let whole = b.nested(|b| {
            for (plane, cells) in self.parts(&layout) {
                let index = layout.index(b, cells[0], plane.field);
                let address =
                    Address { aligned: cells.len() > 1, ..Address::new(slot.input(), index) };
                let loaded = b.define(plane.ty, cells.len() as u8, Op::Load(address)).into();
                for (lane, &cell) in (0..).zip(&cells) {
                    let value = if cells.len() > 1 {
                        b.op(plane.ty, Op::Lane(loaded, lane))
                    } else {
                        loaded
                    };
                    b.write(self.registers[&(plane, cell)], value);
                }
            }
        });
        let by_cell = b.nested(|b| {
            for cell in points(size) {
                let (wanted, spared) = (touched.has(b, cell), fresh.has(b, cell));
                let (index, needed) =
                    (self.index(b, &layout, cell, layout.planes[0].field), b.not(spared));
                let (present, wanted) = (present(b, index, index), b.and(wanted, needed));
                let loads = b.and(present, wanted);
                b.when(loads, |b| {
                    for &plane in &layout.planes {
                        let index = self.index(b, &layout, cell, plane.field);
                        let value = b.load(plane.ty, Address::new(slot.input(), index));
                        b.write(self.registers[&(plane, cell)], value);
                    }
                });
            }
        });
        let spared = fresh.is_whole(b, size);
        let needed = b.not(spared);
        b.when(needed, |b| {
            let last = layout.index(b, size.map(|size| size - 1), layout.planes[0].field);
            let touched = self.straight_overlap(b, Region::Touched(slot));
            let (inside, present) = (touched.is_whole(b, size), present(b, layout.first, last));
            let (meets_fresh, inside) = (fresh.has_any(b), b.and(inside, present));
            let clear = b.not(meets_fresh);
            let plain = b.and(inside, clear);
            b.branch(plain, whole, by_cell);
        });
    }

    /// Stores the planes that are `written`.
    pub(super) fn store(&mut self, b: &mut Builder, slot: Slot, written: &[Plane]) {
        let (mut layout, size) = (self.layout(b, slot), self.shape.patch);
        layout.planes.retain(|plane| written.contains(plane));
        let [core, stored] =
            [Region::Core, Region::Stored(slot)].map(|r| self.straight_overlap(b, r));
        let stored = stored.and(b, &core);
        let put = |b: &mut Builder, plane: Plane, cells: &[Point]| {
            let values: Vec<Atom> =
                cells.iter().map(|&cell| b.read(self.registers[&(plane, cell)])).collect();
            let value = if cells.len() > 1 { b.op(plane.ty, Op::Pack(values)) } else { values[0] };
            let index = layout.index(b, cells[0], plane.field);
            let address = Address::new(slot.output(), index);
            b.store(Address { aligned: cells.len() > 1, ..address }, value);
        };
        let cells: Vec<Point> = points(size).collect();
        let any = stored.has_any(b);
        b.when(any, |b| {
            for row in cells.chunks(size[MAX_AXES - 1] as usize) {
                let whole = b.nested(|b| {
                    for part in row.chunks(layout.lanes.map_or(1, usize::from)) {
                        layout.planes.iter().for_each(|&plane| put(b, plane, part));
                    }
                });
                let by_cell = b.nested(|b| {
                    for &cell in row {
                        let stores = stored.has(b, cell);
                        b.when(stores, |b| {
                            layout.planes.iter().for_each(|&plane| put(b, plane, &[cell]))
                        });
                    }
                });
                let plain = stored.spans(b, row[0], row[row.len() - 1]);
                b.branch(plain, whole, by_cell);
            }
        });
    }
}
