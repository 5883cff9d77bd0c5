//! One item's patch: where it lies, and which of its cells are in a region.

use super::shape::{Plane, Shape, points};
use super::{Number, Region};
use crate::blocking::fusion;
use crate::blocking::round::{Draft, number};
use crate::blocking::stencil::{MAX_AXES, Point};
use crate::ir::{Atom, Builder, Cell, Comparison, Op, WorkItem};
use crate::scalar::{Constant, Scalar};
use std::collections::BTreeMap;

pub struct Patch<'a> {
    pub shape: &'a Shape,
    pub draft: &'a mut Draft<fusion::Number>,
    /// The item's number in its group, an `i32`.
    pub item: Atom,
    /// The first cell, in the tile and in the grid.
    within: [Atom; MAX_AXES],
    pub corner: [Atom; MAX_AXES],
    pub registers: BTreeMap<(Plane, Point), Cell>,
}

/// The part of a patch that lies in a region: for each axis of the grid, two small `i32`s.
pub struct Overlap(Vec<(usize, Atom, Atom)>);

pub fn small(value: i64) -> Atom {
    Constant::integer(Scalar::I32, value.into()).into()
}

impl<'a> Patch<'a> {
    pub fn new(b: &mut Builder, shape: &'a Shape, draft: &'a mut Draft<fusion::Number>) -> Self {
        let item = b.op(Scalar::I32, Op::WorkItem(WorkItem::LocalId, 0));
        let origin = [number(0); MAX_AXES];
        let mut patch = Patch {
            shape,
            draft,
            item,
            within: origin,
            corner: origin,
            registers: BTreeMap::new(),
        };
        // There are fewer than 2^32 groups, and 32-bit division is several times quicker.
        let (mut item, mut group) = (item, b.op(Scalar::U32, Op::WorkItem(WorkItem::GroupId, 0)));
        for axis in shape.axes().rev() {
            let names = [
                Number::Tiles(axis),
                Number::Corner(axis),
                Number::Start(Region::Core, axis),
                Number::End(Region::Core, axis),
            ];
            let [tiles, first, start, end] = names.map(|name| patch.get(b, name));
            let (tiles, core) = (b.cast(Scalar::U32, tiles), b.sub(end, start));
            let (tile, place) = (b.rem(group, tiles), b.rem(item, small(shape.group[axis])));
            (group, item) = (b.div(group, tiles), b.div(item, small(shape.group[axis])));
            let (tile, place) = (b.cast(Scalar::I64, tile), b.cast(Scalar::I64, place));
            patch.within[axis] = b.mul(place, number(shape.patch[axis]));
            let passed = b.mul(tile, core);
            let tile = b.add(first, passed);
            patch.corner[axis] = b.add(tile, patch.within[axis]);
        }
        for &plane in &shape.planes {
            let cells = points(shape.patch)
                .map(|cell| ((plane, cell), b.declare(Constant::zero(plane.ty))));
            patch.registers.extend(cells);
        }
        patch
    }

    pub fn get(&mut self, b: &mut Builder, name: Number) -> Atom {
        self.draft.number(b, fusion::Number::Registers(name))
    }

    pub fn overlap(&mut self, b: &mut Builder, region: Region) -> Overlap {
        let corner = if region == Region::Core { self.within } else { self.corner };
        let axes = self.shape.axes();
        let along = |axis: usize| {
            let [start, end] =
                [Number::Start(region, axis), Number::End(region, axis)].map(|name| {
                    let bound = self.get(b, name);
                    let relative = b.sub(bound, corner[axis]);
                    let relative = b.max(relative, number(0));
                    let relative = b.min(relative, number(self.shape.patch[axis]));
                    b.cast(Scalar::I32, relative)
                });
            (axis, start, end)
        };
        Overlap(axes.map(along).collect())
    }
}

impl Overlap {
    pub fn and(&self, b: &mut Builder, other: &Overlap) -> Overlap {
        let both = self.0.iter().zip(&other.0);
        Overlap(both.map(|(x, y)| (x.0, b.max(x.1, y.1), b.min(x.2, y.2))).collect())
    }

    /// Whether it has every cell from `first` to `last`.
    pub fn spans(&self, b: &mut Builder, first: Point, last: Point) -> Atom {
        self.0.iter().fold(Constant::bool(true).into(), |all, &(axis, start, end)| {
            let from = b.compare(Comparison::Le, start, small(first[axis]));
            let to = b.compare(Comparison::Gt, end, small(last[axis]));
            let both = b.and(from, to);
            b.and(all, both)
        })
    }

    pub fn has(&self, b: &mut Builder, cell: Point) -> Atom {
        self.spans(b, cell, cell)
    }

    pub fn is_whole(&self, b: &mut Builder, patch: Point) -> Atom {
        self.spans(b, [0; MAX_AXES], patch.map(|size| size - 1))
    }

    pub fn has_any(&self, b: &mut Builder) -> Atom {
        self.0.iter().fold(Constant::bool(true).into(), |all, &(_, start, end)| {
            let any = b.compare(Comparison::Lt, start, end);
            b.and(all, any)
        })
    }
}
