//! The grids that suit a space.

use super::{ARENA_BYTES, RESIDENT, Setting};
use crate::ir::*;
use crate::kernel::Unsupported;
use crate::schedule::Request;
use crate::schedule::gpu::Shape;
use crate::schedule::gpu::access::{Accesses, WIDE, plain_access, wide_lanes};
use crate::schedule::gpu::grid::{Grid, Patch};
use crate::schedule::restructure::Effects;
use crate::schedule::stride::Stride;
use crate::schedule::work::cost as cost_of;
use crate::target::Family;
use std::collections::HashSet;

const ITEMS: u64 = 256;
/// What it costs an item to start, to find its place and to wait for its first loads.
const START: f64 = 60.0;
/// The cost of one access by neighbouring items to neighbouring elements, and to distant ones.
pub(super) const ACCESS: f64 = 4.0;
pub(super) const SCATTERED: f64 = 32.0;
/// With more words than this in the wide loads of one block, fewer items are resident.
const REGISTERS: f64 = 48.0;
/// The most statements in a jammed body.
const STATEMENTS: u64 = 6000;

/// The items along x and along y that the user asks for.
pub(super) fn group_clause(request: &Request) -> Result<Option<[u64; 2]>, Unsupported> {
    if request.nest.group.is_empty() {
        return Ok(None);
    }
    let value = |atom: &Atom| atom.constant().or_else(|| request.values[atom.var()?]);
    let mut sizes =
        request.nest.group.iter().map(|atom| value(atom).map_or(1, |value| value.bits()));
    let (x, y) = (sizes.next().unwrap_or(1), sizes.fold(1, u64::saturating_mul));
    let (items, most) = (x.saturating_mul(y), request.target.most_items());
    if items == 0 || items > most as u64 {
        return Err(Unsupported::new(format!(
            "`group` asks for {items} items, and a group on this device has from 1 to {most}"
        )));
    }
    Ok(Some([x, y]))
}

impl Setting<'_> {
    /// The grid that runs any space, one point at a time.
    pub(super) fn plain_grid(&self, group: Option<[u64; 2]>) -> (f64, Shape) {
        let (axes, mut patch) = (self.space.axes.len(), Patch::ONE);
        let (points, along) = (self.space.points(&self.given), self.space.x().trips(&self.given));
        let units = f64::from(self.request.target.compute_units);
        let mut items = vec![1; axes];
        match group {
            Some([x, y]) if !self.must_run_alone() => {
                items[axes.saturating_sub(2)] = y;
                items[axes - 1] *= x;
            }
            _ if self.request.target.family == Family::Cpu || self.must_run_alone() => {
                if along >= 256 && points >= 256.0 * 16.0 * units {
                    patch.repeats = 256;
                }
            }
            _ => {
                let room =
                    if self.spills() { ARENA_BYTES / self.private_bytes() / 16 } else { ITEMS };
                items = self.items(patch, room, ITEMS);
                if along >= 16 * ITEMS && points >= 16.0 * RESIDENT * units && self.is_light() {
                    patch.repeats = 4;
                }
            }
        }
        self.priced(Grid { items, patch, lead: 0, accesses: None, regroups: false })
    }

    /// The grids whose items run several points as one piece of code.
    pub(super) fn jammed_grids(&self) -> Vec<(f64, Shape)> {
        if self.space.ordered {
            return Vec::new();
        }
        let size = size(&self.space.body) as u64;
        let start = i128::from(self.space.x().start(&self.given));
        let aligned = self.aligned_run();
        // Single points gain from starting on a line as well, where rows are short.
        let lead = aligned.filter(|_| self.space.y().is_some()).map_or(0, |(_, lead)| lead);
        let runs = [(1, lead)].into_iter().chain(aligned);
        let mut shapes = Vec::new();
        for (run, lead) in runs {
            let first = start - i128::from(lead);
            let rows = self.space.y().map_or(0, |y| y.start(&self.given).into());
            let accesses = |step| {
                Accesses::new(self.draft, self.space, self.forms, [(first, run), (rows, step)])
            };
            let alone = accesses(1);
            // The barrier is in a branch, which pocl may miscompile.
            if lead == 0
                && !self.request.target.runs_on_cpu
                && self.stretched(&alone, run) > 0
                && Effects::of(&self.space.body).escapes.is_empty()
            {
                let mut items = vec![1; self.space.axes.len()];
                items[self.space.axes.len() - 1] = (ITEMS / 2).min(1 << self.most_items().ilog2());
                let (patch, accesses) = (Patch { run, ..Patch::ONE }, Some(alone.clone()));
                shapes.push(self.priced(Grid { items, patch, lead, accesses, regroups: true }));
            }
            let mut patches = vec![(1, 1), (2, 1), (4, 1)];
            patches
                .extend([(1, 2), (1, 4), (1, 8)].into_iter().filter(|_| self.space.y().is_some()));
            for (repeats, rows) in patches {
                let patch = Patch { run, repeats, rows };
                let accesses = if alone.any_transposed() { accesses(rows) } else { alone.clone() };
                let useful =
                    patch != Patch::ONE || accesses.any_wide() || accesses.any_transposed();
                if useful && patch.points() <= 32 && size * patch.points() <= STATEMENTS {
                    // A warp then covers a square, which is short rows of both arrays.
                    let across =
                        if accesses.any_transposed() && self.is_light() { 8 } else { ITEMS };
                    let (items, accesses) = (self.items(patch, ITEMS, across), Some(accesses));
                    shapes.push(self.priced(Grid {
                        items,
                        patch,
                        lead,
                        accesses,
                        regroups: false,
                    }));
                }
            }
        }
        shapes
    }

    /// The bytes of a point in the stores that end the body, and leave gaps between neighbouring items.
    fn stretched(&self, accesses: &Accesses, run: u64) -> usize {
        let ending = self.space.body.iter().rev().take_while(|stmt| stmt.blocks().next().is_none());
        let apart = |stmt: &Stmt| {
            let StmtKind::Store(address, value) = stmt.kind else { return None };
            let (stride, size) = (accesses.of(address)?.stride()?, self.symbols.ty(value).size());
            (WIDE + 1..=8 * WIDE).contains(&((stride * run) as usize * size)).then_some(size)
        };
        ending.filter_map(apart).sum()
    }

    /// The run that fills a wide access of the first array written, or else read, along x, and the
    /// lead that aligns it.
    fn aligned_run(&self) -> Option<(u64, u64)> {
        let (x, mut best) = (self.space.x(), None::<(bool, _)>);
        let start = i128::from(x.start(&self.given));
        walk(&self.space.body, &mut |stmt| {
            let aligned = plain_access(self.symbols, stmt).and_then(|(address, ty)| {
                let run = i128::from(wide_lanes(self.request, self.symbols, address.buffer, ty)?);
                let index = self
                    .forms
                    .of(address.index)
                    .filter(|index| matches!(index.along(x.counter), Some(1..=8)))?;
                let phase = index.phase(run, &[(x.counter, start, run)])? as u64;
                Some((run as u64, if index.along(x.counter) == Some(1) { phase } else { 0 }))
            });
            let stores = matches!(stmt.kind, StmtKind::Store(..));
            if let Some(aligned) =
                aligned.filter(|_| best.is_none_or(|(stored, _)| stores && !stored))
            {
                best = Some((stores, aligned));
            }
        });
        best.map(|(_, aligned)| aligned)
    }

    /// At most `most` items, as many of them along x as have work there, up to `across`.
    fn items(&self, patch: Patch, most: u64, mut across: u64) -> Vec<u64> {
        let mut left = 1 << most.clamp(1, ITEMS).min(self.most_items()).ilog2();
        // Smaller groups spread a few long points more evenly.
        if left == ITEMS && !self.is_light() && self.space.points(&self.given) < self.draft.width()
        {
            left /= 2;
        }
        let mut items = vec![1; self.space.axes.len()];
        let each = [patch.run * patch.repeats, patch.rows].into_iter().chain(std::iter::repeat(1));
        for ((position, axis), each) in self.space.axes.iter().enumerate().rev().zip(each) {
            let busy = axis.trips(&self.given).div_ceil(each).clamp(1, ITEMS);
            let mut along =
                busy.next_power_of_two().min(left).min(std::mem::replace(&mut across, ITEMS));
            // Narrower groups leave fewer items idle at the end of a short row.
            // Eight wide accesses still fill a line.
            let narrowest = if position + 1 == items.len() && patch.run >= 4 { 8 } else { 32 };
            let idle = |along: u64| axis.trips(&self.given).div_ceil(each).wrapping_neg() % along;
            while along > narrowest && idle(along) > axis.trips(&self.given) / each / 8 {
                along /= 2;
            }
            items[position] = if position == 0 { left } else { along };
            left /= items[position];
        }
        items
    }

    /// Whether a point is over before its item has repaid starting.
    fn is_light(&self) -> bool {
        !any(&self.space.body, &mut |stmt| {
            matches!(stmt.kind, StmtKind::For(_) | StmtKind::Loop(..))
        })
    }

    /// Whether some operation has a slow path, whose branch keeps the rounds of a loop from overlapping.
    pub(super) fn branches(&self) -> bool {
        any(
            &self.space.body,
            &mut |stmt| matches!(&stmt.kind, StmtKind::Let(var, op) if cost_of(op) >= 8.0 && self.symbols.vars[*var].ty.is_float()),
        )
    }

    /// How many times a simple point's registers one takes. All that an item has loaded stays in
    /// registers while any of its points is on a slow path.
    fn held(&self) -> f64 {
        if !self.branches() {
            return 1.0;
        }
        let mut bytes = 0;
        walk(&self.space.body, &mut |stmt| {
            if let StmtKind::Let(var, Op::Load(_)) = stmt.kind {
                bytes += self.symbols.vars[var].ty.size();
            }
        });
        (bytes as f64 / WIDE as f64).max(1.0)
    }

    fn priced(&self, grid: Grid) -> (f64, Shape) {
        let points = grid.patch.points() as f64;
        let alone = Accesses::default();
        let plain = self.block_cost(&self.space.body, &[[0, 0]], &alone);
        let cost = match &grid.accesses {
            None if self.is_light() => plain + START / points.min(2.0),
            None => plain * points.sqrt() + START,
            Some(accesses) => {
                let [columns, rows] = grid.patch.offsets(grid.items[grid.items.len() - 1]);
                let offsets: Vec<_> =
                    rows.iter().flat_map(|&y| columns.iter().map(move |&x| [x, y])).collect();
                let mut together =
                    (self.block_cost(&self.space.body, &offsets, accesses) + START) / points;
                // Long stretches in local memory leave little of the cache for loads.
                let each_byte =
                    if grid.regroups { (points - 1.0) * ACCESS / 2.0 } else { 2.0 * ACCESS };
                together += each_byte * self.stretched(accesses, grid.patch.run) as f64;
                // A warp with one item on an edge waits for that item's points, one by one.
                let (along, run) = (self.space.x().trips(&self.given), grid.patch.run);
                let ragged = u64::from(!grid.lead.is_multiple_of(run))
                    + u64::from(!(along + grid.lead).is_multiple_of(run));
                let on_edge = ((ragged * 32 * run) as f64 / along.max(1) as f64).min(1.0);
                // Where memory sets the pace, fewer points an item keep more items in flight.
                // Those that share a word count as one.
                let crowding = if self.is_light() { points / (run / 4).max(1) as f64 } else { 0.0 };
                together + crowding * self.held() + on_edge * (plain + START)
            }
        };
        let needed = if self.is_light() || self.branches() { RESIDENT } else { RESIDENT * 0.75 };
        (cost * self.waste(&grid.cut(), needed), Shape::Grid(grid))
    }

    /// The cost of `block` at all of these points together.
    pub(super) fn block_cost(
        &self,
        block: &[Stmt],
        points: &[[i32; 2]],
        accesses: &Accesses,
    ) -> f64 {
        let (count, alone) = (points.len() as f64, Accesses::default());
        let (mut total, mut words, mut seen) = (0.0, 0.0, HashSet::new());
        for stmt in block {
            let inside =
                |inner: &Block| match Effects::of(inner).escapes.is_empty() && self.in_step(stmt) {
                    true => self.block_cost(inner, points, accesses),
                    false => count * self.block_cost(inner, &[[0, 0]], &alone),
                };
            total += match (&stmt.kind, stmt.address()) {
                (StmtKind::For(each), _) => self.rounds(each) * (2.0 + inside(&each.body)),
                (StmtKind::Loop(_, body), _) => 32.0 * inside(body),
                (_, Some(address)) => {
                    let loads = matches!(stmt.kind, StmtKind::Let(..));
                    let size = self.symbols.buffers[address.buffer].unit() as f64;
                    let (moved, lanes) = match accesses.of(address) {
                        Some(access) => {
                            let new = points
                                .iter()
                                .filter(|&&p| seen.insert((loads, access.at(p))))
                                .count();
                            let runs =
                                points.get(1) == Some(&[1, 0]) || self.step(address) != Some(1);
                            (new as f64, access.lanes.filter(|_| runs).map_or(1.0, f64::from))
                        }
                        None => (count, 1.0),
                    };
                    words += if loads && lanes > 1.0 { moved * size / 4.0 } else { 0.0 };
                    let near =
                        self.step(address).is_some_and(|step| step as f64 * size <= WIDE as f64);
                    let stores = matches!(stmt.kind, StmtKind::Store(..));
                    let squares = self.is_light()
                        && accesses.of(address).is_some_and(|access| access.is_transposed());
                    moved / lanes
                        * if near {
                            ACCESS
                        } else if squares {
                            4.0 * ACCESS
                        } else if self.step(address).is_some() || stores {
                            // Each further row that an item walks or writes crowds the cache.
                            SCATTERED * count.sqrt()
                        } else {
                            SCATTERED
                        }
                }
                (StmtKind::Let(var, _), _) if self.is_index(*var) => 0.5,
                (StmtKind::Let(_, op), _) => count * cost_of(op),
                _ => stmt.blocks().map(inside).sum(),
            };
        }
        total * (words / REGISTERS).max(1.0).powf(0.25)
    }

    /// How far an access moves from one point to the next along x.
    pub(super) fn step(&self, address: Address) -> Option<i128> {
        let x = self.space.x().counter;
        match self.strides.of(address.index) {
            _ if !self.forms.depends(address.index, x) => Some(0),
            Stride::Constant(step) => Some(step.unsigned_abs().into()),
            _ => self.forms.step(address.index, x).map(i128::abs),
        }
    }

    /// Whether a statement is likely to do the same at all points of a patch.
    fn in_step(&self, stmt: &Stmt) -> bool {
        let fixed = |atom: Atom| {
            self.space.axes.iter().rev().take(2).all(|axis| !self.forms.depends(atom, axis.counter))
        };
        stmt.operands().into_iter().all(fixed)
    }
}
