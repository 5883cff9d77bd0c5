//! Cuts a space into tiles, and deals them out to the groups.

use crate::ir::*;
use crate::kernel::{Extras, Given, Kernel, Module, Order};
use crate::scalar::{Constant, Scalar};
use crate::schedule::structure::{Axis, Space};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sweep {
    /// The tiles, and the points on each axis, can be counted in an `i32`.
    pub narrow: bool,
    /// The most groups. Without a limit each has one tile.
    pub limit: Option<u64>,
    pub allotment: Allotment,
    /// There are too many points to wait for once one has faulted.
    pub endless: bool,
}

/// Which tiles a group takes, where there is a limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Allotment {
    /// They follow each other.
    Consecutive,
    /// Every so many, which keeps all groups close together in memory. The groups are as few as
    /// finish in the same number of rounds.
    Interleaved,
    /// Every so many, among as many groups as the limit allows: those that run at once.
    Resident,
}

/// The size of a tile, and of the group that covers it.
pub struct Cut {
    pub items: usize,
    /// Along each axis.
    pub spans: Vec<u64>,
    /// The first tile starts this far before the last axis does.
    pub lead: u64,
    /// The items of a group wait for each other within a tile.
    pub barriers: bool,
}

/// A group's present tile. Offsets count from the start of an axis, in one integer type.
pub struct Tile<'a> {
    space: &'a Space,
    ty: Scalar,
    /// This item's number in its group.
    pub item: Atom,
    /// The offsets of the tile's first point.
    pub corner: Vec<Atom>,
    pub trips: Vec<Atom>,
    starts: Vec<Atom>,
    pub order: Option<Order>,
}

/// The parameters of one axis.
#[derive(Clone, Copy)]
struct Parameters {
    axis: Axis,
    span: u64,
    lead: u64,
    start: Var,
    trips: Var,
    tiles: Var,
    /// Dividing by `tiles` is multiplying by the first and shifting by the second.
    reciprocal: [Var; 2],
}

impl Sweep {
    /// The kernel that runs `work` for each tile.
    pub fn kernel(
        self,
        module: &mut Module,
        space: &Space,
        cut: &Cut,
        work: impl FnOnce(&mut Builder, &mut Tile),
    ) -> Kernel {
        let ty = if self.narrow { Scalar::I32 } else { Scalar::U64 };
        let symbols = &mut module.symbols;
        let parameters = |(position, (&axis, &span))| {
            let lead = if position + 1 == space.axes.len() { cut.lead } else { 0 };
            Parameters::new(symbols, axis, span, lead, ty)
        };
        let axes: Vec<_> = space.axes.iter().zip(&cut.spans).enumerate().map(parameters).collect();
        let (rounds, tiles) = (symbols.named("rounds", ty), symbols.named("tiles", ty));
        let order = space.ordered.then(|| Order::new(symbols));
        let mut b = Builder::new(symbols, Origin::NONE);
        let item = b.op(ty, Op::WorkItem(WorkItem::LocalId, 0));
        let mut tile = Tile {
            space,
            ty,
            item: b.name(item, "item"),
            corner: Vec::new(),
            trips: axes.iter().map(|axis| axis.trips.into()).collect(),
            starts: axes.iter().map(|axis| axis.start.into()).collect(),
            order,
        };
        let one = |b: &mut Builder, number: Atom| {
            tile.corner = corner(b, &axes, number);
            work(b, &mut tile);
        };
        let body = b.nested(|b| {
            let group = b.op(ty, Op::WorkItem(WorkItem::GroupId, 0));
            if self.limit.is_none() {
                return one(b, group);
            }
            if self.allotment != Allotment::Consecutive {
                let groups = b.op(ty, Op::WorkItem(WorkItem::Groups, 0));
                let left = b.sub(tiles, group);
                let further = b.sub(left, b.like(left, 1));
                let further = b.div(further, groups);
                let count = b.add(further, b.like(left, 1));
                b.for_each(b.like(left, 0), count, |b, round| {
                    let first = b.mul(round, groups);
                    let number = b.add(first, group);
                    one(b, number);
                });
                return;
            }
            let first = b.mul(group, rounds);
            let left = b.sub(tiles, first);
            let count = b.min(left, rounds);
            let end = b.add(first, count);
            let label = b.for_each(first, end, one);
            module.polled.extend((self.endless && !cut.barriers).then_some(label));
        });
        if cut.barriers {
            b.block.extend(body);
        } else {
            tile.section(&mut b, body);
        }
        let mut kernel = Kernel::new(b.finish(), cut.items, move |given, extras| {
            let count =
                axes.iter().map(|axis| axis.give(given, extras)).fold(1, u64::saturating_mul);
            let each = count.div_ceil(self.limit.unwrap_or(u64::MAX)).max(1);
            extras.extend([(rounds, each), (tiles, count)]);
            match self.limit {
                Some(limit) if self.allotment == Allotment::Resident => count.min(limit),
                _ => count.div_ceil(each),
            }
        });
        (kernel.order, kernel.gate) = (tile.order, space.gate);
        kernel
    }
}

impl Parameters {
    fn new(symbols: &mut Symbols, axis: Axis, span: u64, lead: u64, ty: Scalar) -> Parameters {
        let name = symbols.labels[axis.label].clone().unwrap_or_else(|| "axis".into());
        let counts_in = symbols.vars[axis.counter].ty;
        let mut named = |what: &str, ty| symbols.named(&format!("{name} {what}"), ty);
        Parameters {
            axis,
            span,
            lead,
            start: named("start", counts_in),
            trips: named("trips", ty),
            tiles: named("tiles", ty),
            reciprocal: [named("factor", Scalar::U32), named("shift", Scalar::U32)],
        }
    }

    /// Gives the number of tiles along the axis.
    fn give(&self, given: &Given, extras: &mut Extras) -> u64 {
        let trips = self.axis.trips(given);
        let tiles =
            if trips == 0 { 0 } else { trips.saturating_add(self.lead).div_ceil(self.span) };
        // Rounded up, this reciprocal gives the exact quotient of anything below 2^31.
        let divisor = tiles.clamp(1, 1 << 31);
        let shift = 31 + divisor.next_power_of_two().ilog2();
        extras.extend([
            (self.start, self.axis.start(given)),
            (self.trips, trips),
            (self.tiles, tiles),
            (self.reciprocal[0], (1 << shift) / divisor + 1),
            (self.reciprocal[1], shift.into()),
        ]);
        tiles
    }

    fn divide(&self, b: &mut Builder, number: Atom) -> Atom {
        if b.ty(number) == Scalar::U64 {
            return b.div(number, self.tiles);
        }
        let number = b.cast(Scalar::U32, number);
        let [factor, shift] = self.reciprocal.map(|var| b.cast(Scalar::U64, var));
        let number = b.cast(Scalar::U64, number);
        let product = b.mul(number, factor);
        let quotient = b.binary(Binary::Shr, product, shift);
        b.cast(Scalar::I32, quotient)
    }
}

/// The offsets at which a tile starts. Tiles are numbered along the last axis first.
fn corner(b: &mut Builder, axes: &[Parameters], mut number: Atom) -> Vec<Atom> {
    let mut corner = vec![number; axes.len()];
    for (position, axis) in axes.iter().enumerate().rev() {
        let mut along = number;
        if position > 0 {
            number = axis.divide(b, along);
            let whole = b.mul(number, axis.tiles);
            along = b.sub(along, whole);
        }
        let offset = b.mul(along, b.like(along, axis.span.into()));
        corner[position] = b.sub(offset, b.like(offset, axis.lead.into()));
    }
    corner
}

impl Tile<'_> {
    pub fn number(&self, value: impl Into<i128>) -> Atom {
        Constant::integer(self.ty, value.into()).into()
    }

    /// Whether an offset lies on an axis. One before the start is huge as an unsigned number.
    pub fn holds(&self, b: &mut Builder, axis: usize, offset: Atom) -> Atom {
        let [offset, trips] = [offset, self.trips[axis]].map(|a| b.cast(self.ty.unsigned(), a));
        b.compare(Comparison::Lt, offset, trips)
    }

    /// Whether a point lies in the space.
    pub fn contains(&self, b: &mut Builder, point: &[Atom]) -> Atom {
        point.iter().enumerate().fold(Constant::bool(true).into(), |all, (axis, &offset)| {
            let holds = self.holds(b, axis, offset);
            b.and(all, holds)
        })
    }

    /// The value of an axis's counter at an offset.
    pub fn counter(&self, b: &mut Builder, axis: usize, offset: Atom) -> Atom {
        let offset = b.cast(b.ty(self.starts[axis]), offset);
        let counter = b.add(self.starts[axis], offset);
        match b.symbols.labels[self.space.axes[axis].label].clone() {
            Some(name) => b.name(counter, &name),
            None => counter,
        }
    }

    /// Defines the axes' own counters at a point, for the one copy of the body that is not renamed.
    pub fn define_counters(&self, b: &mut Builder, point: &[Atom]) {
        for (position, axis) in self.space.axes.iter().enumerate() {
            let counter = self.counter(b, position, point[position]);
            b.push(StmtKind::Let(axis.counter, Op::Copy(counter)));
        }
    }

    /// A renamer that puts the body at a point.
    pub fn renamer(&self, b: &mut Builder, point: &[Atom]) -> Renamer {
        let mut renamer = Renamer::default();
        for (axis, &offset) in point.iter().enumerate() {
            renamer.vars.insert(self.space.axes[axis].counter, self.counter(b, axis, offset));
        }
        renamer
    }

    /// Notes the place of a point in the plain loop's order, if that matters.
    pub fn note_order(&self, b: &mut Builder, point: &[Atom]) {
        let Some(order) = &self.order else { return };
        let mut key = Constant::u64(0).into();
        for (&offset, &trips) in point.iter().zip(&self.trips) {
            let (offset, trips) = (b.cast(Scalar::U64, offset), b.cast(Scalar::U64, trips));
            let scaled = b.mul(key, trips);
            key = b.add(scaled, offset);
        }
        b.write(order.key, key);
    }

    /// Appends `block` as one that a fault leaves.
    pub fn section(&mut self, b: &mut Builder, block: Block) {
        let Some(order) = &mut self.order else { return b.block.extend(block) };
        let label = b.symbols.labels.push(None);
        order.sections.push(label);
        b.push(StmtKind::Labelled(label, block));
    }
}

/// The digits of `number`, the least significant last. It is less than the product of `radices`.
pub fn digits(b: &mut Builder, number: Atom, radices: &[u64]) -> Vec<Atom> {
    // Unsigned division by a constant is the cheaper.
    let ty = b.ty(number);
    let unsigned = b.cast(ty.unsigned(), number);
    let digit = |position: usize| {
        let below: u64 = radices[position + 1..].iter().product();
        let mut digit = b.div(unsigned, b.like(unsigned, below.into()));
        if radices[position] == 1 || radices[..position].iter().any(|&radix| radix > 1) {
            digit = b.rem(digit, b.like(digit, radices[position].into()));
        }
        b.cast(ty, digit)
    };
    (0..radices.len()).map(digit).collect()
}
