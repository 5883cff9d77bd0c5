//! Register tiles, cache blocks and packing, for a space with the reuse of a matrix product.
//!
//! An item owns a block of rows and columns, and keeps the cells of all its iterations in planes of
//! local memory. It runs the inner loop a slab at a time: first it packs the slab's operands, and
//! then each tile of cells goes through the slab in registers. Every cell sees its updates in the
//! plain loop's order.
//!
//! Where a guard spares a whole row its update, as in a triangle, each row lists the steps that it
//! takes, and a tile is one row that goes through its list.
//!
//! A space that walks down the columns of a large matrix has no such reuse, but gains from the
//! slabs alone: its memory is then read along the rows.

mod block;
mod guards;
mod product;

use super::chunk::Cut;
use super::cost;
use super::search::Search;
use crate::ir::*;
use crate::scalar::{Constant, Scalar};
use crate::schedule::restructure::{Axis, Effects, Freedom, slice};
use crate::schedule::stride::Stride;
use crate::schedule::structure::Space;
use product::{Product, Side};

/// The longest sides of a block. With `f32` its three planes then fill about half a megabyte.
const BLOCK: [u16; 3] = [128, 256, 256];
/// A block without rows. The processor prefetches along all the lines of its slab at once.
const STRIP: [u16; 3] = [1, 4096, 8];
/// A matrix of fewer bytes stays in a core's own cache, in whatever order it is read.
const CACHED: u64 = 512 << 10;
/// The bytes of a line that are read before the processor fetches ahead.
const RUN_UP: f64 = 512.0;
/// The items for each core.
pub const ITEMS: u64 = 2;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tiles {
    /// The axis of the rows. Without one nothing is packed. The columns are the last axis.
    rows: Option<usize>,
    /// Guards are taken out of the update, if there are any.
    sifts: bool,
    /// The lanes of a register.
    lanes: u8,
    /// The rows and columns of a tile.
    tile: [u8; 2],
    /// The rows, columns and inner iterations of a block.
    block: [u16; 3],
}

impl Tiles {
    /// The tiles for a space that suits them, and their cycles.
    pub fn find(search: &Search, space: &Space) -> Option<(f64, Tiles)> {
        let (columns, others) = space.axes.split_last()?;
        let (axis, mut product) = others.iter().enumerate().rev().find_map(|(at, rows)| {
            let axes = [rows.counter, columns.counter];
            Some((at, Product::unpacked(space)?.packed(&search.symbols, axes, &search.freedom)?))
        })?;
        let target = search.request.target;
        // The widest vectors have masks, which cost nothing.
        let sifts = target.vector_bytes < 64;
        if sifts {
            let axes = [others[axis].counter, columns.counter];
            product.sift(&search.symbols, axes, &search.freedom);
        }
        let length = size(&product.unguarded());
        let lanes = search.native_lanes(&product.depth.body);
        // Of 32 registers half hold cells. Of 16 more do, unless each cell needs a second one.
        let held = match target.vector_bytes {
            64.. => 16,
            _ if !product.only_multiplies_and_adds() => 6,
            // Cranelift's fused sum overwrites a copy of a factor.
            _ if target.native && search.request.nest.fast_math => 10,
            _ => 12,
        };
        let rows = (held / 2 / product.cells.len()).min(200 / length).clamp(1, 8) as u8;
        let tile = match product.guard {
            Some(_) => [1, lanes << (2 * rows).min(128 / lanes).ilog2()],
            None => [rows, 2 * lanes],
        };
        let mut tiles = Tiles { rows: Some(axis), sifts, lanes, tile, block: BLOCK };
        tiles.block[0] -= tiles.block[0] % u16::from(tile[0]);
        tiles.shrink(search, &product)?;

        let trips = |start, end| {
            Some(search.given.value(end)?.bits().saturating_sub(search.given.value(start)?.bits()))
        };
        let padded = |at: usize, to: u8| {
            Some(trips(space.axes[at].start, space.axes[at].end)?.next_multiple_of(to.into()) as f64)
        };
        let mut points = 1.0;
        for at in 0..space.axes.len() {
            let side = [axis, others.len()].iter().position(|&tiled| tiled == at);
            points *= padded(at, side.map_or(1, |side| tiles.tile[side]))?;
        }
        let depth = trips(product.depth.start, product.depth.end)? as f64;
        let [rows, columns] = tiles.item(search, space);
        let pack = |&(var, side): &(Var, Side)| {
            // Beyond an index and a load, the work for an operand is seldom done in vectors.
            let steps = size(&slice(&product.depth.body, &[var.into()])).saturating_sub(4);
            (1 + steps) as f64 / if side == Side::Row { columns } else { rows }
        };
        let packing = 3.0 * cost::SIMPLE * product.operands.iter().map(pack).sum::<f64>();
        let taken = if product.guard.is_some() { 0.5 } else { 1.0 };
        let update = taken * 0.5 * cost::SIMPLE * length as f64 / f64::from(lanes);
        // The other shapes would fetch a large operand from afar again and again.
        let loaded = Effects::of(&product.depth.body).loaded;
        let gain =
            if loaded.into_iter().any(|buffer| is_large(search, buffer)) { 0.6 } else { 1.0 };
        Some((gain * points * (depth * (update + packing) + 8.0 / f64::from(lanes)), tiles))
    }

    /// The slabs for a space whose inner loop strides through a large matrix.
    pub fn strips(search: &Search, space: &Space) -> Option<Tiles> {
        let (product, columns) = (Product::unpacked(space)?, space.axes.last()?);
        let [across, down] = [columns.counter, product.depth.counter]
            .map(|counter| search.strides(&product.update, counter));
        let far = |stride| match stride {
            Stride::Constant(step) => step.unsigned_abs() >= 256,
            _ => stride == Stride::Uniform,
        };
        let strides = |at: Address| {
            across.of(at.index) == Stride::Constant(1)
                && far(down.of(at.index))
                && (is_large(search, at.buffer) || search.request.exhaustive)
        };
        let wide =
            search.given.trips(columns.start, columns.end) >= 256 || search.request.exhaustive;
        let nested = any(&product.update, &mut |stmt| stmt.label().is_some());
        if nested || !wide || !product.update.iter().filter_map(Stmt::address).any(strides) {
            return None;
        }
        let lanes = search.native_lanes(&product.update);
        let mut tiles =
            Tiles { rows: None, sifts: false, lanes, tile: [1, 4 * lanes], block: STRIP };
        tiles.shrink(search, &product).map(|()| tiles)
    }

    /// About the rows and the columns of an item's block. Few blocks are cut to go round the cores.
    fn item(&self, search: &Search, space: &Space) -> [f64; 2] {
        let trips =
            |at: usize| search.given.trips(space.axes[at].start, space.axes[at].end).max(1) as f64;
        let whole = [self.rows.map_or(1.0, trips), trips(space.axes.len() - 1)];
        let mut sides = [0, 1].map(|side| whole[side].min(self.block[side].into()));
        let items = (ITEMS * u64::from(search.request.target.compute_units)) as f64;
        let points = space.points(search.given) / items;
        for side in 0..2 {
            sides[side] = sides[side].min((points / sides[1 - side]).max(self.tile[side].into()));
        }
        sides
    }

    /// How much longer strips take for being narrow: the processor starts anew in each of their lines.
    pub fn slowness(&self, search: &Search, space: &Space) -> f64 {
        let bytes = f64::from(search.request.target.vector_bytes) / f64::from(self.lanes);
        1.0 + RUN_UP / (bytes * self.item(search, space)[1])
    }

    /// Halves the longest side of the block until its planes fit.
    fn shrink(&mut self, search: &Search, product: &Product) -> Option<()> {
        // Small blocks put the edges of blocks within reach of small tests.
        let most = if search.request.exhaustive { 24 << 10 } else { 768 << 10 };
        let (symbols, room) = (&search.symbols, search.request.target.local_bytes.min(most));
        let least = [self.tile[0].into(), self.tile[1].into(), 8];
        loop {
            let [rows, columns, depth] = self.block.map(block::pitch);
            let points = u64::from(self.block[0]) * columns;
            let cells = product
                .cells
                .iter()
                .map(|&(cell, _)| symbols.cells[cell].ty.size() as u64 * points);
            let operands = product.operands.iter().map(|&(var, side)| {
                symbols.vars[var].ty.size() as u64
                    * depth
                    * if side == Side::Row { rows } else { columns }
            });
            let steps = product.guard.map(|_| block::STEP.size() as u64 * rows * depth);
            if cells.chain(operands).chain(steps).sum::<u64>() <= room {
                return Some(());
            }
            let side = (0..3)
                .filter(|&side| self.block[side] >= 2 * least[side])
                .max_by_key(|&side| self.block[side])?;
            self.block[side] = self.block[side] / 2 / least[side] * least[side];
        }
    }

    /// Whether it has tiles at all, and not just strips.
    pub fn packs(&self) -> bool {
        self.rows.is_some()
    }

    pub fn cuts(&self, space: &Space) -> Vec<Cut> {
        let mut cuts = vec![Cut { granule: 1, most: 1 }; space.axes.len()];
        for (side, at) in [self.rows, Some(space.axes.len() - 1)].into_iter().enumerate() {
            if let Some(at) = at {
                cuts[at] = Cut { granule: self.tile[side].into(), most: self.block[side].into() };
            }
        }
        cuts
    }

    /// Appends the work of a space that is narrowed to one block.
    pub fn apply(&self, b: &mut Builder, space: &Space, freedom: &mut Freedom, fast_math: bool) {
        let mut others = space.axes.clone();
        let columns = others.remove(others.len() - 1);
        let rows = self.rows.map(|at| others.remove(at)).unwrap_or_else(|| {
            let [start, end] = [0, 1].map(|bound| Constant::u64(bound).into());
            Axis { counter: b.symbols.var(Scalar::U64), start, end, ..columns }
        });
        for axis in others {
            b.push(StmtKind::Let(axis.counter, Op::Copy(axis.start)));
        }
        let mut product = Product::unpacked(space);
        if self.packs() {
            let axes = [rows.counter, columns.counter];
            product = product.and_then(|product| product.packed(b.symbols, axes, freedom));
        }
        let mut product = product.expect("tiles are planned only for a product");
        if self.sifts {
            product.sift(b.symbols, [rows.counter, columns.counter], freedom);
        }
        block::Writer::new(b.symbols, self, &product, [rows, columns], freedom, fast_math).write(b);
    }

    pub fn describe(&self) -> String {
        let ([rows, columns], [height, width, depth]) = (self.tile, self.block);
        if !self.packs() {
            return format!(
                "the inner loop runs {depth} iterations at a time across a whole strip"
            );
        }
        format!(
            "register tiles of {rows} by {columns} run over packed blocks of {height} by {width} by {depth}"
        )
    }
}

fn is_large(search: &Search, buffer: BufferId) -> bool {
    matches!(search.symbols.buffers[buffer].storage, Storage::Slice(_)) && {
        let read = &search.given.proof.footprint(buffer).read;
        read.end - read.start > CACHED
    }
}
