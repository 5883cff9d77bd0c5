//! The register tiles that suit a space.

use super::Setting;
use super::grids::ACCESS;
use crate::ir::*;
use crate::schedule::gpu::Shape;
use crate::schedule::gpu::access::{Accesses, WIDE};
use crate::schedule::gpu::reuse::Reuse;
use crate::schedule::gpu::tiles::{Blocking, Tiles};
use crate::schedule::gpu::{live, matrix};
use crate::schedule::restructure::Effects;
use crate::schedule::work::cost;

/// Of two that cost the same, the earlier was the faster on an H100.
const BLOCKINGS: [Blocking; 11] = [
    Blocking { spans: [128, 128], each: [8, 16], depth: 8 },
    Blocking { spans: [128, 128], each: [8, 16], depth: 16 },
    Blocking { spans: [128, 128], each: [16, 8], depth: 8 },
    Blocking { spans: [128, 128], each: [8, 8], depth: 16 },
    Blocking { spans: [128, 128], each: [8, 8], depth: 8 },
    Blocking { spans: [64, 128], each: [8, 8], depth: 8 },
    Blocking { spans: [64, 128], each: [4, 8], depth: 8 },
    Blocking { spans: [64, 64], each: [4, 4], depth: 16 },
    Blocking { spans: [128, 16], each: [4, 4], depth: 32 },
    Blocking { spans: [32, 128], each: [4, 4], depth: 32 },
    Blocking { spans: [32, 32], each: [4, 4], depth: 32 },
];
/// The most words of cells that an item's points hold between them.
const REGISTERS: u64 = 128;
/// The most statements in the unrolled rounds of a batch.
const STATEMENTS: u64 = 16_000;

impl Setting<'_> {
    pub(super) fn tiles(&self) -> Vec<(f64, Shape)> {
        let Setting { request, symbols, space, forms, ref given, .. } = *self;
        let Some((mut reuse, each)) = Reuse::find(request, symbols, space, forms, given) else {
            return Vec::new();
        };
        let sum = matrix::sum(symbols, &reuse, each).filter(|_| request.target.matrix_units);
        reuse.sides.iter_mut().for_each(|side| side.padded |= sum.is_some());
        let widest = reuse.sides.iter().map(|side| side.widest(symbols)).fold(4, usize::max);
        let (run, x) = ((WIDE / widest) as u64, space.x());
        let accesses = match x.trips(given).is_multiple_of(run) {
            true => Accesses::new(self.draft, space, forms, [(x.start(given).into(), run), (0, 1)]),
            false => Accesses::default(),
        };
        let trips = given.trips(each.start, each.end);
        // With limits the loop's barriers may be skipped, which pocl miscompiles.
        let limits = match request.target.runs_on_cpu {
            true => Vec::new(),
            false => live::limits(symbols, space, forms, each, trips),
        };
        let cells = Effects::of(&each.body).written;
        let words: u64 = cells.iter().map(|&c| symbols.cells[c].ty.size().div_ceil(4) as u64).sum();
        let (mut size, mut arithmetic) = (0, 0.0);
        walk(&each.body, &mut |stmt| match &stmt.kind {
            StmtKind::Let(var, op)
                if self.is_index(*var)
                    || !forms.is_loaded((*var).into())
                    || matches!(op, Op::Load(_)) => {}
            StmtKind::Let(_, op) => (size, arithmetic) = (size + 1, arithmetic + cost(op)),
            _ => size += 1,
        });
        let fits = |blocking: &Blocking| {
            let Blocking { spans, each: [columns, rows], depth } = *blocking;
            let sides = || reuse.sides.iter().zip(spans);
            // A reduction's tree needs local memory too.
            let local =
                sides().map(|(side, span)| side.local_bytes(symbols, span, depth)).sum::<u64>();
            local + 8 * blocking.items() <= request.target.local_bytes
                && depth <= trips
                && blocking.items() <= self.most_items()
                && sides().all(|(side, span)| side.divides(span, depth, blocking.items()))
                && columns * rows * words <= REGISTERS
                && columns * rows * depth * size <= STATEMENTS
        };
        let priced = |blocking: Blocking| {
            let [columns, rows] = blocking.each.map(|each| each as f64);
            let reads = ACCESS / 2.0 * (columns + rows) / run as f64 / (columns * rows);
            let staging =
                blocking.spans.iter().map(|&span| 2.0 * ACCESS / span as f64).sum::<f64>();
            let whole_warps =
                (0..2).all(|k| blocking.spans[k] / blocking.each[k] >= matrix::WARP[k]);
            let matrix =
                sum.filter(|_| whole_warps && blocking.depth.is_multiple_of(matrix::ROUNDS));
            let work = (arithmetic + reads) / if matrix.is_some() { 4.0 } else { 1.0 };
            let cost = self.rounds(each) * (work + staging) + 8.0 * ACCESS;
            // With the matrix units, one large group on a compute unit mostly waits at its barrier.
            let cost = cost * if matrix.is_some() && blocking.items() > 128 { 1.25 } else { 1.0 };
            let mut sides = space.axes.iter().rev().zip(blocking.spans);
            let tiles = Tiles {
                reuse: reuse.clone(),
                blocking,
                run,
                words,
                matrix,
                limits: limits.clone(),
                resident: false,
                accesses: accesses.clone(),
                overhangs: sides.any(|(axis, span)| !axis.trips(given).is_multiple_of(span)),
                remainder: !trips.is_multiple_of(blocking.depth),
            };
            (cost * self.waste(&tiles.cut(space), 224.0), tiles)
        };
        // A round with several terms fills a batch sooner.
        let deepest = |blocking: Blocking| {
            let depths = (0..=blocking.depth.ilog2()).map(|halvings| blocking.depth >> halvings);
            depths.map(|depth| Blocking { depth, ..blocking }).find(fits)
        };
        let mut blockings: Vec<_> = BLOCKINGS.into_iter().filter_map(deepest).collect();
        blockings.dedup();
        let mut all: Vec<_> = blockings.into_iter().map(priced).collect();
        let resident =
            all.iter().filter_map(|(cost, tiles)| self.resident(*cost, tiles, arithmetic));
        all.extend(Vec::from_iter(resident));
        all.into_iter().map(|(cost, tiles)| (cost, Shape::Tiles(tiles))).collect()
    }

    /// The device gives a last half wave of tiles to half of its units, two to each. Groups that stay
    /// spread it over all of them.
    fn resident(&self, cost: f64, tiles: &Tiles, arithmetic: f64) -> Option<(f64, Tiles)> {
        let units = f64::from(self.request.target.compute_units);
        let count = self.tile_count(&tiles.cut(self.space));
        let each = (count / units).ceil();
        let pays = (3.0..=11.0).contains(&each) && each % 2.0 == 1.0;
        // The loop over tiles takes registers, which a round with more than a product needs.
        let suits = arithmetic <= 1.0
            && [BLOCKINGS[0], BLOCKINGS[3]].contains(&tiles.blocking)
            && tiles.limits.is_empty();
        // A group alone on its unit is a little slower.
        let cost = if pays { cost * (each + 0.2) / (each + 1.0) } else { cost };
        (suits && count >= 3.0 && self.draft.wants(pays))
            .then(|| (cost, Tiles { resident: true, ..tiles.clone() }))
    }
}
