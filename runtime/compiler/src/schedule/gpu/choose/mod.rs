//! The cost model: lists the shapes that suit each space, and orders them.
//!
//! A cost is a rough count of the issue slots that one point takes, scaled up where a shape leaves
//! part of the device idle. It only has to put the best shape among the first few.

mod grids;
mod teams;
mod tiles;

use super::linear::Forms;
use super::space::{self, Space};
use super::sweep::{Cut, Sweep};
use super::{Plan, Shape, Stage, bins, constants, narrow, unroll};
use crate::emit::private_bytes;
use crate::ir::*;
use crate::kernel::{Given, Unsupported, polls};
use crate::schedule::restructure::{Effects, Freedom};
use crate::schedule::{Request, work};
use crate::target::Family;

/// The most candidates that a search is worth.
const CANDIDATES: usize = 4;
/// A candidate that is thought this many times dearer than the best is not tried.
const HOPELESS: f64 = 2.5;
/// A launch with fewer operations is over too soon for its shape to matter.
const SMALL_WORK: f64 = 2e6;
/// The items that one compute unit of a GPU needs to hide the latency of memory.
const RESIDENT: f64 = 1024.0;
/// The most device memory for private arrays that spill.
const ARENA_BYTES: u64 = 64 << 20;

pub fn choose(
    request: &Request,
    nest: &Nest,
    given: &Given,
    polled: &[Label],
) -> Result<Vec<Plan>, Unsupported> {
    let (target, mut symbols) = (request.target, nest.symbols.clone());
    let group = grids::group_clause(request)?;
    let freedom = Freedom::of(nest, given.proof);
    let mut spaces = space::stages(&mut symbols, nest.root.clone(), &freedom, target);
    let mut spread = Vec::new();
    for space in &mut spaces {
        space.deepen(&mut symbols, |space, each| {
            let spreads = freedom.is_parallel(each.label) && spreads(request, space, each, given);
            spread.extend(spreads.then_some(each.label));
            spreads
        });
    }
    space::separate(&mut symbols, &mut spaces, nest.fast_math, target);
    let large = request.exhaustive || work(request.nest, given.proof).operations >= SMALL_WORK;
    let tunes = large && target.family == Family::Gpu && group.is_none();
    let mut variants = vec![Vec::new()];
    variants
        .extend(Some(unroll::choose(&spaces, given)).filter(|loops| tunes && !loops.is_empty()));
    let mut plans = Vec::new();
    for unrolled in variants {
        let (mut symbols, mut spaces) = (symbols.clone(), spaces.clone());
        unroll::apply(&mut symbols, &mut spaces, &unrolled);
        let forms = Forms::new(&symbols, &spaces, given);
        let setting =
            |space| Setting { request, symbols: &symbols, space, forms: &forms, given, polled };
        let rolled = unrolled.is_empty();
        let options: Vec<_> =
            spaces.iter().map(|s| setting(s).stages(group, tunes, rolled)).collect();
        let on_gpu = target.family == Family::Gpu;
        let plan = Plan {
            freedom: freedom.clone(),
            spread: spread.clone(),
            unrolled,
            narrow: if on_gpu { narrow::choose(&symbols, &spaces, &forms) } else { Vec::new() },
            constants: if tunes {
                constants::choose(request, &symbols, &spaces, &forms)
            } else {
                Vec::new()
            },
            stages: Vec::new(),
        };
        for rank in 0..options.iter().map(Vec::len).max().unwrap_or(1) {
            let chosen = options.iter().map(|each| &each[rank.min(each.len() - 1)]);
            let stages = chosen.clone().map(|(_, stage)| stage.clone()).collect();
            plans
                .push((chosen.map(|(cost, _)| cost).sum::<f64>(), Plan { stages, ..plan.clone() }));
        }
    }
    plans.sort_by(|a, b| a.0.total_cmp(&b.0));
    if !request.exhaustive {
        let (best, alone) = (plans[0].0, rounds_by_shape(&symbols, &plans[0].1, &spaces));
        plans.retain(|(cost, plan)| {
            *cost <= best * HOPELESS && (alone || !splits_floats(&symbols, plan))
        });
        plans.truncate(if alone { 1 } else { CANDIDATES });
    }
    Ok(plans.into_iter().map(|(_, plan)| plan).collect())
}

/// Whether a perfectly nested parallel loop is worth an axis.
fn spreads(request: &Request, space: &Space, each: &For, given: &Given) -> bool {
    let trips = given.proof.max_trips(each.label) as f64;
    let regular = given.value(each.start).and(given.value(each.end)).is_some();
    // The key of an iteration must fit 64 bits.
    let countable = space.points(given) * trips < 2f64.powi(62);
    let needed = match request.target.family {
        Family::Gpu => regular || trips < 2f64.powi(31),
        Family::Cpu => {
            regular && space.points(given) < 8.0 * f64::from(request.target.compute_units)
        }
    };
    countable && needed && (trips > 4.0 || each.collapsed)
}

/// Whether another shape could round differently, which leaves nothing to search.
fn rounds_by_shape(symbols: &Symbols, plan: &Plan, spaces: &[Space]) -> bool {
    let sums_floats = |stmt: &Stmt| match stmt.kind {
        StmtKind::Accumulate(id, _) => symbols.reductions[id].ty.is_float(),
        _ => false,
    };
    splits_floats(symbols, plan)
        || spaces.iter().any(|space| any(&space.body, &mut |s| sums_floats(s)))
}

fn splits_floats(symbols: &Symbols, plan: &Plan) -> bool {
    plan.stages.iter().any(|stage| match &stage.shape {
        Shape::Teams(teams) => {
            teams.reduction.cells.iter().any(|&(cell, _)| symbols.cells[cell].ty.is_float())
        }
        _ => false,
    })
}

/// One space at one launch.
struct Setting<'a> {
    request: &'a Request<'a>,
    symbols: &'a Symbols,
    space: &'a Space,
    forms: &'a Forms<'a>,
    given: &'a Given<'a>,
    polled: &'a [Label],
}

impl Setting<'_> {
    /// Each way to run the space, with the cost of all its points, the cheapest first.
    fn stages(&self, group: Option<[u64; 2]>, tunes: bool, rolled: bool) -> Vec<(f64, Stage)> {
        let mut shapes = vec![self.plain_grid(group)];
        if tunes && self.private_bytes() == 0 {
            shapes.extend(self.jammed_grids());
            if rolled {
                shapes.extend(self.tiles());
                shapes.extend(self.teams());
            }
        }
        let points = self.space.points(self.given);
        let stage = |(cost, shape): (f64, Shape)| (cost * points, self.stage(shape));
        let mut stages: Vec<_> = shapes.into_iter().map(stage).collect();
        stages.sort_by(|a, b| a.0.total_cmp(&b.0));
        stages
    }

    fn cut(&self, shape: &Shape) -> Cut {
        match shape {
            Shape::Grid(grid) => grid.cut(),
            Shape::Tiles(tiles) => tiles.cut(self.space),
            Shape::Teams(teams) => teams.cut(self.space),
        }
    }

    fn stage(&self, shape: Shape) -> Stage {
        let (target, cut) = (self.request.target, self.cut(&shape));
        let (points, tiles) = (self.space.points(self.given), self.tile_count(&cut));
        let room = if cut.barriers { 0 } else { target.local_bytes.min(64 << 10) * 2 / 3 };
        let mut bins = bins::choose(self.symbols, self.space, self.given.proof, room);
        bins.retain(|bins| self.request.exhaustive || points >= 8.0 * bins.len as f64);
        let units = u64::from(target.compute_units.max(1));
        // Each group clears and adds up every copy, which only a long loop repays.
        let repaid = |scalars: u64| {
            self.request.exhaustive && cut.spans.iter().product::<u64>() > cut.items as u64
                || points >= (4 * 24 * units * scalars) as f64
        };
        if let [only] = &mut bins[..]
            && cut.items as u64 >= bins::BANKS
            && only.bytes() * bins::BANKS <= room
            && repaid(only.len * bins::BANKS)
        {
            only.copies = bins::BANKS;
        }
        let mut limit = if target.family == Family::Cpu {
            Some(16 * units)
        } else if !bins.is_empty() {
            Some(24 * units)
        } else if Effects::of(&self.space.body).accumulates {
            Some(64 * units)
        } else {
            (tiles * cut.items as f64 >= 2f64.powi(31) || points >= ENDLESS).then_some(1024 * units)
        };
        if self.spills() {
            let room = (ARENA_BYTES / (self.private_bytes() * cut.items as u64)).max(1);
            limit = Some(limit.map_or(room, |limit| limit.min(room)));
        }
        let interleaved = target.family == Family::Gpu && !self.space.ordered;
        let longest = self.space.axes.iter().map(|axis| axis.trips(self.given) as f64);
        let narrow = longest.fold(tiles, f64::max) < narrow::LIMIT as f64;
        Stage {
            axes: self.space.axes.iter().map(|axis| axis.label).collect(),
            sweep: Sweep { narrow, limit, interleaved, endless: points >= ENDLESS },
            shape,
            bins,
            spills: self.spills(),
        }
    }

    fn tile_count(&self, cut: &Cut) -> f64 {
        let along = |(axis, span): (&space::Axis, &u64)| {
            axis.trips(self.given).saturating_add(cut.lead).div_ceil(*span) as f64
        };
        self.space.axes.iter().zip(&cut.spans).map(along).product()
    }

    /// How much dearer a point is for the tiles that hang over an edge, and for having fewer than
    /// `needed` items on each compute unit.
    fn waste(&self, cut: &Cut, needed: f64) -> f64 {
        let tiles = self.tile_count(&Cut { lead: 0, spans: cut.spans.clone(), ..*cut }).max(1.0);
        let covered = tiles * cut.spans.iter().product::<u64>() as f64;
        let wanted = needed * f64::from(self.request.target.compute_units);
        covered / self.space.points(self.given).max(1.0)
            * (wanted / (tiles * cut.items as f64)).max(1.0)
    }

    /// The rounds of an inner loop. One over a row of a sparse matrix is taken to cover its largest
    /// array evenly.
    fn rounds(&self, each: &For) -> f64 {
        if let (Some(start), Some(end)) = (self.forms.range(each.start), self.forms.range(each.end))
        {
            return (end.high - start.low).max(0) as f64;
        }
        let scalars = Effects::of(&each.body).loaded.into_iter().filter_map(|id| {
            let buffer = &self.symbols.buffers[id];
            let read = matches!(buffer.storage, Storage::Slice(_))
                .then(|| &self.given.proof.footprint(id).read)?;
            Some((read.end - read.start) as f64 / buffer.unit() as f64)
        });
        let spread = scalars.fold(0.0, f64::max) / self.space.points(self.given).max(1.0);
        spread.max(4.0)
    }

    fn private_bytes(&self) -> u64 {
        private_bytes(self.symbols, &self.space.body)
    }

    /// A GPU reserves private memory for every item that it could run at once, and the items of a
    /// group on a CPU share one thread's stack.
    fn spills(&self) -> bool {
        let alone = self.request.target.family == Family::Cpu && self.request.nest.group.is_empty();
        self.private_bytes() > if alone { 256 << 10 } else { 2 << 10 }
    }

    /// Whether an item that never ends would keep an earlier one of its group from starting.
    fn must_run_alone(&self) -> bool {
        let endless = self.space.ordered && self.space.points(self.given) >= ENDLESS;
        self.request.target.runs_on_cpu && (endless || polls(&self.space.body, self.polled))
    }

    fn most_items(&self) -> u64 {
        self.request.target.max_group.min(self.request.target.max_items[0]).max(1) as u64
    }
}

/// With this many points, the rest must give up after a fault.
const ENDLESS: f64 = (1u64 << 34) as f64;
