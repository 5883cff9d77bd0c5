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
    corner: [Atom; MAX_AXES],
    /// The same cell of the grid, once it has gone round the rings.
    home: [Atom; MAX_AXES],
    pub registers: BTreeMap<(Plane, Point), Cell>,
}

/// The part of a patch that lies in a region, along each axis that matters.
pub struct Overlap(Vec<(usize, Span)>);

/// In small `i32`s.
#[derive(Clone, Copy)]
enum Span {
    Between(Atom, Atom),
    /// A bit for each cell.
    Mask(Atom),
}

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
            home: origin,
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
            patch.home[axis] = patch.corner[axis];
            if shape.rings[axis] {
                let [start, end] = patch.bounds(b, Region::Ring, axis);
                let (length, along) = (b.sub(end, start), b.sub(patch.corner[axis], start));
                let rest = b.rem(along, length);
                let is_before = b.compare(Comparison::Lt, rest, number(0));
                let base = b.select(is_before, end, start);
                patch.home[axis] = b.add(base, rest);
            }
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

    fn bounds(&mut self, b: &mut Builder, region: Region, axis: usize) -> [Atom; 2] {
        [Number::Start(region, axis), Number::End(region, axis)].map(|name| self.get(b, name))
    }

    /// Where the first cell lies along an axis, as if there were no ring.
    pub fn corner(&self, axis: usize) -> Atom {
        self.corner[axis]
    }

    /// Where in the grid a cell of the patch lies along an axis. A ring is longer than a patch.
    pub fn coordinate(&mut self, b: &mut Builder, axis: usize, cell: i64) -> Atom {
        let straight = b.add(self.home[axis], number(cell));
        if !self.shape.rings[axis] || cell == 0 {
            return straight;
        }
        let [start, end] = self.bounds(b, Region::Ring, axis);
        let (is_beyond, length) = (b.compare(Comparison::Ge, straight, end), b.sub(end, start));
        let round = b.sub(straight, length);
        b.select(is_beyond, round, straight)
    }

    /// The cells that lie in the region without going round a ring.
    pub fn straight_overlap(&mut self, b: &mut Builder, region: Region) -> Overlap {
        Overlap(self.shape.axes().map(|axis| (axis, self.between(b, region, axis))).collect())
    }

    pub fn overlap(&mut self, b: &mut Builder, region: Region) -> Overlap {
        let matters =
            |&axis: &usize| !matches!(region, Region::Edge(_, zone) if zone[axis].is_none());
        let shape = self.shape;
        let along = |axis: usize| match shape.rings[axis] {
            true => (axis, self.mask(b, region, axis)),
            false => (axis, self.between(b, region, axis)),
        };
        Overlap(shape.axes().filter(matters).map(along).collect())
    }

    fn between(&mut self, b: &mut Builder, region: Region, axis: usize) -> Span {
        let corner = if region == Region::Core { self.within } else { self.corner };
        let [start, end] = self.bounds(b, region, axis).map(|bound| {
            let relative = b.sub(bound, corner[axis]);
            let relative = b.max(relative, number(0));
            let relative = b.min(relative, number(self.shape.patch[axis]));
            b.cast(Scalar::I32, relative)
        });
        Span::Between(start, end)
    }

    fn mask(&mut self, b: &mut Builder, region: Region, axis: usize) -> Span {
        let [start, end] = self.bounds(b, region, axis);
        Span::Mask((0..self.shape.patch[axis]).fold(small(0), |mask, cell| {
            let at = self.coordinate(b, axis, cell);
            let (from, to) =
                (b.compare(Comparison::Ge, at, start), b.compare(Comparison::Lt, at, end));
            let inside = b.and(from, to);
            let bit = b.select(inside, small(1 << cell), small(0));
            b.or(mask, bit)
        }))
    }
}

impl Overlap {
    /// Both must be straight.
    pub fn and(&self, b: &mut Builder, other: &Overlap) -> Overlap {
        let both = self.0.iter().zip(&other.0).map(|pair| match pair {
            (&(axis, Span::Between(a, to)), &(_, Span::Between(c, end))) => {
                (axis, Span::Between(b.max(a, c), b.min(to, end)))
            }
            _ => unreachable!("they are straight"),
        });
        Overlap(both.collect())
    }

    /// Whether it has every cell from `first` to `last`.
    pub fn spans(&self, b: &mut Builder, first: Point, last: Point) -> Atom {
        self.0.iter().fold(Constant::bool(true).into(), |all, &(axis, span)| {
            let has = match span {
                Span::Between(start, end) => {
                    let from = b.compare(Comparison::Le, start, small(first[axis]));
                    let to = b.compare(Comparison::Gt, end, small(last[axis]));
                    b.and(from, to)
                }
                Span::Mask(mask) => {
                    let wanted = small((2 << last[axis]) - (1 << first[axis]));
                    let found = b.and(mask, wanted);
                    b.compare(Comparison::Eq, found, wanted)
                }
            };
            b.and(all, has)
        })
    }

    pub fn has(&self, b: &mut Builder, cell: Point) -> Atom {
        self.spans(b, cell, cell)
    }

    pub fn is_whole(&self, b: &mut Builder, patch: Point) -> Atom {
        self.spans(b, [0; MAX_AXES], patch.map(|size| size - 1))
    }

    pub fn has_any(&self, b: &mut Builder) -> Atom {
        self.0.iter().fold(Constant::bool(true).into(), |all, &(_, span)| {
            let any = match span {
                Span::Between(start, end) => b.compare(Comparison::Lt, start, end),
                Span::Mask(mask) => b.compare(Comparison::Ne, mask, small(0)),
            };
            b.and(all, any)
        })
    }
}
