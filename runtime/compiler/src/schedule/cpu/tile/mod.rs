//! Register tiles, cache blocks and packing, for a stage with the reuse of a matrix product.
//!
//! An item owns a block of rows and columns, and keeps the cells of all its iterations in planes of
//! local memory. It runs the inner loop a slab at a time: first it packs the slab's operands, and
//! then each tile of cells goes through the slab in registers. Every cell sees its updates in the
//! plain loop's order.

mod block;
mod product;

use super::chunk::Cut;
use super::cost;
use super::search::Search;
use crate::ir::*;
use crate::schedule::restructure::{Freedom, Stage};
use product::{Product, Side};

/// The longest sides of a block. With `f32` its three planes then fill about half a megabyte.
const BLOCK: [u16; 3] = [128, 256, 256];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tiles {
    /// The axis of the rows. The columns are the last.
    axis: usize,
    /// The lanes of a register.
    lanes: u8,
    /// The rows and columns of a tile.
    tile: [u8; 2],
    /// The rows, columns and inner iterations of a block.
    block: [u16; 3],
}

impl Tiles {
    /// The tiles for a stage that suits them, and their cycles.
    pub fn find(search: &Search, stage: &Stage) -> Option<(f64, Tiles)> {
        let (columns, others) = stage.axes.split_last()?;
        let (axis, product) = others.iter().enumerate().rev().find_map(|(at, rows)| {
            let axes = [rows.counter, columns.counter];
            Some((at, Product::of(&search.symbols, stage, axes, &search.freedom)?))
        })?;
        let (target, size) = (search.request.target, cost::size(&product.update));
        let lanes = search.native_lanes(&product.depth.body);
        // Half the registers hold cells, or three quarters if there are only sixteen.
        let held = if target.vector_bytes >= 64 { 16 } else { 12 };
        let rows = (held / 2 / product.cells.len()).min(200 / size).clamp(1, 8) as u8;
        let mut tiles = Tiles { axis, lanes, tile: [rows, 2 * lanes], block: BLOCK };
        tiles.block[0] -= tiles.block[0] % u16::from(rows);
        // Small blocks put the edges of blocks within reach of small tests.
        let room = if search.request.exhaustive { 24 << 10 } else { u64::MAX };
        tiles.shrink(&search.symbols, &product, target.local_bytes.min(room).min(768 << 10))?;

        let trips = |start, end| {
            Some(search.given.value(end)?.bits().saturating_sub(search.given.value(start)?.bits()))
        };
        let padded = |at: usize, to: u8| {
            Some(trips(stage.axes[at].start, stage.axes[at].end)?.next_multiple_of(to.into()) as f64)
        };
        let mut points = 1.0;
        for at in 0..stage.axes.len() {
            let side = [axis, others.len()].iter().position(|&tiled| tiled == at);
            points *= padded(at, side.map_or(1, |side| tiles.tile[side]))?;
        }
        let depth = trips(product.depth.start, product.depth.end)? as f64;
        let [rows, columns] =
            [axis, others.len()].map(|at| padded(at, 1).unwrap_or(1.0).clamp(1.0, 256.0));
        let packing = cost::SIMPLE * product.operands.len() as f64 * (1.0 / rows + 1.0 / columns);
        let update = 0.5 * cost::SIMPLE * size as f64 / f64::from(lanes);
        Some((points * (depth * (update + packing) + 8.0 / f64::from(lanes)), tiles))
    }

    /// Halves the longest side of the block until its planes fit.
    fn shrink(&mut self, symbols: &Symbols, product: &Product, room: u64) -> Option<()> {
        let least = [self.tile[0].into(), self.tile[1].into(), 8];
        loop {
            let [rows, columns, depth] = self.block.map(block::pitch);
            let cells = product
                .cells
                .iter()
                .map(|&(cell, _)| symbols.cells[cell].ty.size() as u64 * rows * columns);
            let operands = product.operands.iter().map(|&(var, side)| {
                symbols.vars[var].ty.size() as u64
                    * depth
                    * if side == Side::Row { rows } else { columns }
            });
            if cells.chain(operands).sum::<u64>() <= room {
                return Some(());
            }
            let side = (0..3)
                .filter(|&side| self.block[side] >= 2 * least[side])
                .max_by_key(|&side| self.block[side])?;
            self.block[side] = self.block[side] / 2 / least[side] * least[side];
        }
    }

    pub fn cuts(&self, stage: &Stage) -> Vec<Cut> {
        let mut cuts = vec![Cut { granule: 1, most: 1 }; stage.axes.len()];
        for (side, at) in [self.axis, stage.axes.len() - 1].into_iter().enumerate() {
            cuts[at] = Cut { granule: self.tile[side].into(), most: self.block[side].into() };
        }
        cuts
    }

    /// Appends the work of a stage that is narrowed to one block.
    pub fn apply(&self, b: &mut Builder, stage: &Stage, freedom: &mut Freedom, fast_math: bool) {
        let mut others = stage.axes.clone();
        let (columns, rows) = (others.remove(others.len() - 1), others.remove(self.axis));
        for axis in others {
            b.push(StmtKind::Let(axis.counter, Op::Copy(axis.start)));
        }
        let product = Product::of(b.symbols, stage, [rows.counter, columns.counter], freedom);
        let product = product.expect("tiles are planned only for a product");
        block::Writer::new(b.symbols, self, &product, [rows, columns], freedom, fast_math).write(b);
    }

    pub fn describe(&self) -> String {
        let ([rows, columns], [height, width, depth]) = (self.tile, self.block);
        format!(
            "register tiles of {rows} by {columns} run over packed blocks of {height} by {width} by {depth}"
        )
    }
}
