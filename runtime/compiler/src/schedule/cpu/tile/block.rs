//! Writes the loops of one block.

use super::Tiles;
use super::product::{Product, Side};
use crate::ir::*;
use crate::scalar::{Constant, Scalar};
use crate::schedule::cpu::chunk::end_of_chunk;
use crate::schedule::cpu::vector::{self, Vectors};
use crate::schedule::restructure::{Axis, Effects, Freedom, jam, slice};
use crate::schedule::stride::{Stride, Strides};

/// The three directions of a block, as positions in its arrays.
const ROW: usize = 0;
const COLUMN: usize = 1;
const DEPTH: usize = 2;

const ZERO: Atom = Atom::Const(Constant::u64(0));

/// The type of a position in a slab.
pub const STEP: Scalar = Scalar::U16;

/// The step between the lines of a plane. A power of two would send a column to one cache set.
pub fn pitch(length: u16) -> u64 {
    u64::from(length) + 16
}

/// A value for each pair of positions along two directions. The second is contiguous.
#[derive(Clone, Copy)]
struct Plane {
    buffer: BufferId,
    ty: Scalar,
    directions: [usize; 2],
    pitch: u64,
}

impl Plane {
    fn new(
        symbols: &mut Symbols,
        tiles: &Tiles,
        name: &str,
        ty: Scalar,
        directions: [usize; 2],
    ) -> Plane {
        let (lines, pitch) = (tiles.block[directions[0]], pitch(tiles.block[directions[1]]));
        let buffer = symbols.local(name, ty, usize::from(lines) * pitch as usize);
        Plane { buffer, ty, directions, pitch }
    }

    fn at(&self, b: &mut Builder, point: [Atom; 3]) -> Address {
        let line = b.mul(point[self.directions[0]], Constant::u64(self.pitch));
        Address::new(self.buffer, b.add(line, point[self.directions[1]]))
    }

    fn load(&self, b: &mut Builder, point: [Atom; 3]) -> Atom {
        let address = self.at(b, point);
        b.load(self.ty, address)
    }

    fn store(&self, b: &mut Builder, point: [Atom; 3], value: Atom) {
        let address = self.at(b, point);
        b.store(address, value);
    }
}

pub struct Writer<'a> {
    tiles: &'a Tiles,
    product: &'a Product,
    freedom: &'a mut Freedom,
    fast_math: bool,
    axes: [Axis; 2],
    /// One for each of the product's cells, and of its operands.
    cells: Vec<Plane>,
    operands: Vec<Plane>,
    /// Under a guard, the steps that each row takes. Their number stands past the end of its line.
    steps: Option<Plane>,
    /// Where the block starts in each direction, and its lengths.
    corner: [Atom; 3],
    lengths: [Atom; 3],
}

impl<'a> Writer<'a> {
    pub fn new(
        symbols: &mut Symbols,
        tiles: &'a Tiles,
        product: &'a Product,
        axes: [Axis; 2],
        freedom: &'a mut Freedom,
        fast_math: bool,
    ) -> Writer<'a> {
        let cells = product.cells.iter().map(|&(cell, _)| {
            Plane::new(symbols, tiles, "cells", symbols.cells[cell].ty, [ROW, COLUMN])
        });
        let cells = cells.collect();
        let operands = product.operands.iter().map(|&(var, side)| {
            let directions = match side {
                Side::Column => [DEPTH, COLUMN],
                Side::Row if runs_along(symbols, product, var, axes[ROW].counter, freedom) => {
                    [DEPTH, ROW]
                }
                Side::Row => [ROW, DEPTH],
            };
            Plane::new(symbols, tiles, "packed", symbols.vars[var].ty, directions)
        });
        let operands = operands.collect();
        let steps = product.guard.map(|_| Plane::new(symbols, tiles, "steps", STEP, [ROW, DEPTH]));
        let corner = [axes[ROW].start, axes[COLUMN].start, ZERO];
        Writer {
            tiles,
            product,
            freedom,
            fast_math,
            axes,
            cells,
            operands,
            steps,
            corner,
            lengths: [ZERO; 3],
        }
    }

    pub fn write(mut self, b: &mut Builder) {
        let Product { lets, cells, depth, after, .. } = self.product;
        let slab = Constant::u64(self.tiles.block[DEPTH].into());
        let end = b.max(depth.start, depth.end);
        let trips = b.sub(end, depth.start);
        let [rows, columns] = self.axes.map(|axis| b.sub(axis.end, axis.start));
        self.lengths = [rows, columns, b.min(trips, slab)];
        let counts =
            [ROW, COLUMN].map(|side| pieces(b, self.lengths[side], self.tiles.tile[side].into()));
        let packs = self.tiles.packs();
        if packs {
            self.clear_if_ragged(b, counts);
        }

        let firsts: Vec<Atom> = cells.iter().map(|&(_, first)| first).collect();
        let planes = self.cells.clone();
        let (extremes, quick) = self.product.without_nans(b.symbols);
        let nans = b.declare(Constant::bool(false));
        self.sweep(b, [ROW, COLUMN], true, |b, names, point| {
            append(b, names, &slice(lets, &firsts));
            for (plane, &(cell, first)) in planes.iter().zip(cells) {
                let first = names.atom(first);
                plane.store(b, point, first);
                if extremes.contains(&cell) {
                    note_nan(b, nans, first);
                }
            }
        });
        let slabs = pieces(b, trips, slab.bits());
        b.for_each(ZERO, slabs, |b, number| {
            let before = b.mul(number, slab);
            self.corner[DEPTH] = b.add(depth.start, before);
            let stop = end_of_chunk(b, self.corner[DEPTH], slab.into(), end);
            self.lengths[DEPTH] = b.sub(stop, self.corner[DEPTH]);
            if !packs {
                return self.strip(b);
            }
            self.pack(b, nans);
            self.list_steps(b);
            let tiles = b.nested(|b| {
                b.for_each(ZERO, counts[COLUMN], |b, column| {
                    b.for_each(ZERO, counts[ROW], |b, row| self.tile(b, [row, column], &quick));
                });
            });
            if extremes.is_empty() && self.product.blanks.is_empty() {
                return b.block.extend(tiles);
            }
            let (nans, carefully) = (b.read(nans), b.nested(|b| self.strip(b)));
            b.branch(nans, carefully, tiles);
        });
        self.corner[DEPTH] = ZERO;
        let needed: Vec<Atom> = Effects::of(after).free.into_iter().map(Atom::from).collect();
        self.sweep(b, [ROW, COLUMN], true, |b, names, point| {
            append(b, names, &slice(lets, &needed));
            for (plane, &(cell, _)) in planes.iter().zip(cells) {
                let value = plane.load(b, point);
                names.cells.insert(cell, b.declare(value));
            }
            append(b, names, after);
        });
    }

    /// Tiles at the edge compute with what lies beyond it, which must not be slow subnormals.
    fn clear_if_ragged(&mut self, b: &mut Builder, counts: [Atom; 2]) {
        let lengths = self.lengths;
        let [below, beside] = [ROW, COLUMN].map(|side| {
            self.lengths[side] = b.mul(counts[side], Constant::u64(self.tiles.tile[side].into()));
            b.compare(Comparison::Ne, self.lengths[side], lengths[side])
        });
        let ragged = b.or(below, beside);
        b.when(ragged, |b| {
            for plane in [self.cells.clone(), self.operands.clone()].concat() {
                let zero = Constant::zero(plane.ty).into();
                self.sweep(b, plane.directions, false, |b, _, point| plane.store(b, point, zero));
            }
        });
        self.lengths = lengths;
    }

    /// Sets `nans` if the guard of a blank matters.
    fn pack(&mut self, b: &mut Builder, nans: Cell) {
        let product = self.product;
        for (plane, &(var, side)) in self.operands.clone().into_iter().zip(&product.operands) {
            let crosswise = side == Side::Column
                && !runs_along(b.symbols, product, var, self.axes[COLUMN].counter, self.freedom)
                && runs_along(b.symbols, product, var, product.depth.counter, self.freedom);
            let directions = if crosswise { [COLUMN, DEPTH] } else { plane.directions };
            self.sweep(b, directions, !crosswise, |b, names, point| {
                let guard = product.blanks.iter().find(|it| it.x == var).map(|it| it.guard);
                let wanted: Vec<_> = guard.into_iter().chain([var.into()]).collect();
                append(b, names, &slice(&product.depth.body, &wanted));
                let mut value = names.atom(var.into());
                if let Some(guard) = guard {
                    value = b.select(names.atom(guard), value, Constant::zero(plane.ty));
                }
                plane.store(b, point, value);
                if product.blanks.iter().any(|it| it.y == var) {
                    let nothing = b.sub(value, value);
                    note_nan(b, nans, nothing);
                }
            });
        }
    }

    fn list_steps(&mut self, b: &mut Builder) {
        let Some((guard, steps)) = self.product.guard.zip(self.steps) else { return };
        b.for_each(ZERO, self.lengths[ROW], |b, row| {
            let count = b.declare(ZERO);
            b.for_each(ZERO, self.lengths[DEPTH], |b, step| {
                let mut names = self.names(b, [row, ZERO, step]);
                append(b, &mut names, &slice(&self.product.depth.body, &[guard]));
                let (listed, step) = (b.read(count), b.cast(STEP, step));
                steps.store(b, [row, ZERO, listed], step);
                let more = b.select(names.atom(guard), b.like(listed, 1), ZERO);
                let listed = b.add(listed, more);
                b.write(count, listed);
            });
            let count = b.read(count);
            let count = b.cast(STEP, count);
            steps.store(b, self.past_the_slab(row), count);
        });
    }

    fn past_the_slab(&self, row: Atom) -> [Atom; 3] {
        [row, ZERO, Constant::u64(self.tiles.block[DEPTH].into()).into()]
    }

    /// Names that stand for the counters at a point of the block.
    fn names(&self, b: &mut Builder, point: [Atom; 3]) -> Renamer {
        let counters =
            [self.axes[ROW].counter, self.axes[COLUMN].counter, self.product.depth.counter];
        let values = (0..3).map(|direction| b.add(self.corner[direction], point[direction]));
        Renamer { vars: counters.into_iter().zip(values).collect(), ..Renamer::default() }
    }

    /// Visits each point of a face of the block, with the second direction innermost.
    fn sweep(
        &mut self,
        b: &mut Builder,
        [outer, inner]: [usize; 2],
        in_vectors: bool,
        visit: impl FnOnce(&mut Builder, &mut Renamer, [Atom; 3]),
    ) {
        let mut point = [ZERO; 3];
        b.for_each(ZERO, self.lengths[outer], |b, line| {
            point[outer] = line;
            let mut each = b.make_for(ZERO, self.lengths[inner], |b, place| {
                point[inner] = place;
                let mut names = self.names(b, point);
                visit(b, &mut names, point);
                self.freedom.inherit(&names);
            });
            prune(&mut each.body);
            let simple = !any(&each.body, &mut |stmt| matches!(stmt.kind, StmtKind::Allocate(_)));
            let legal = vector::is_legal(b.symbols, &each, self.fast_math);
            if in_vectors && simple && legal {
                let how = Vectors::of(self.tiles.lanes);
                vector::vectorise(b, each, &how, self.freedom, self.fast_math);
            } else {
                b.push(StmtKind::For(each));
            }
        });
    }

    /// Takes each cell through the slab, a vector at a time.
    fn strip(&mut self, b: &mut Builder) {
        let ([row, column], update) =
            ([0; 2].map(|_| b.symbols.var(Scalar::U64)), &self.product.update);
        let one = b.nested(|b| self.one_point(b, [row.into(), column.into(), ZERO], update));
        self.sweep(b, [ROW, COLUMN], true, |b, names, point| {
            names.vars.extend([(row, point[ROW]), (column, point[COLUMN])]);
            append(b, names, &one);
        });
    }

    /// Takes one tile of cells through the slab.
    fn tile(&mut self, b: &mut Builder, numbers: [Atom; 2], update: &[Stmt]) {
        let [height, width] = self.tiles.tile;
        let [row, column] = [0; 2].map(|_| b.symbols.var(Scalar::U64));
        let one = b.nested(|b| self.one_point(b, [row.into(), column.into(), ZERO], update));
        let top = b.mul(numbers[ROW], Constant::u64(height.into()));
        let left = b.mul(numbers[COLUMN], Constant::u64(width.into()));
        let rows: Vec<Atom> =
            (0..height).map(|down| b.add(top, Constant::u64(down.into()))).collect();
        let jammed = jam(b.symbols, &one, row, &rows, self.freedom);
        vector::one_vector(b, &jammed, column, left, width, self.freedom);
    }

    fn one_point(&mut self, b: &mut Builder, mut point: [Atom; 3], update: &[Stmt]) {
        let Product { cells, operands, .. } = self.product;
        let held = self.cells.iter().map(|plane| {
            let value = plane.load(b, point);
            b.declare(value)
        });
        let held: Vec<Cell> = held.collect();
        let listed = |b: &mut Builder, steps: Plane, point| {
            let step = steps.load(b, point);
            b.cast(Scalar::U64, step)
        };
        let count = self.steps.map(|steps| listed(b, steps, self.past_the_slab(point[ROW])));
        b.for_each(ZERO, count.unwrap_or(self.lengths[DEPTH]), |b, step| {
            point[DEPTH] = step;
            point[DEPTH] = self.steps.map_or(step, |steps| listed(b, steps, point));
            let mut names = self.names(b, point);
            names.cells.extend(cells.iter().map(|&(cell, _)| cell).zip(held.iter().copied()));
            for (plane, &(var, _)) in self.operands.iter().zip(operands) {
                names.vars.insert(var, plane.load(b, point));
            }
            append(b, &mut names, update);
            self.freedom.inherit(&names);
        });
        for (plane, cell) in self.cells.iter().zip(held) {
            let value = b.read(cell);
            plane.store(b, point, value);
        }
    }
}

fn note_nan(b: &mut Builder, nans: Cell, value: Atom) {
    let (seen, is_nan) = (b.read(nans), b.compare(Comparison::Ne, value, value));
    let seen = b.or(seen, is_nan);
    b.write(nans, seen);
}

fn append(b: &mut Builder, names: &mut Renamer, block: &[Stmt]) {
    let copy = names.block(b.symbols, block);
    b.block.extend(copy);
}

/// How many pieces of `size` cover `length`.
fn pieces(b: &mut Builder, length: Atom, size: u64) -> Atom {
    let padded = b.add(length, Constant::u64(size - 1));
    b.div(padded, Constant::u64(size))
}

/// Whether an operand comes from memory that is contiguous, or nearly so, along `counter`.
fn runs_along(
    symbols: &Symbols,
    product: &Product,
    operand: Var,
    counter: Var,
    freedom: &Freedom,
) -> bool {
    let lets = slice(&product.depth.body, &[operand.into()]);
    let strides = Strides::along(symbols, &lets, counter, freedom);
    let near = |address: Address| match strides.of(address.index) {
        Stride::Constant(step) => step.unsigned_abs() <= vector::NEAR as u64,
        _ => false,
    };
    lets.iter().filter_map(Stmt::address).any(near)
}
