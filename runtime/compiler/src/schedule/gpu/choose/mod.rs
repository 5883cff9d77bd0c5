//! The cost model: lists the shapes that suit each space, and orders them.
//!
//! A cost is a rough count of the issue slots that one point takes, scaled up where a shape leaves
//! part of the device idle. It only has to put the best shape among the first few.

mod grids;
mod teams;
mod tiles;

use super::sweep::{Allotment, Cut, Sweep};
use super::teams::Role;
use super::tiles::GROUPS;
use super::{Plan, Shape, Stage, bins, constants, narrow};
use crate::emit::private_bytes;
use crate::ir::*;
use crate::kernel::{Gate, Given, Unsupported, polls};
use crate::schedule::Request;
use crate::schedule::restructure::Effects;
use crate::schedule::stride::Strides;
use crate::schedule::structure::{Axis, Draft, Forms, Refusal, Space};
use crate::schedule::transform::{self, Transform, Variant};
use crate::target::Family;
use std::sync::Arc;

/// The most candidates that a search is worth.
const CANDIDATES: usize = 4;
/// A candidate that is thought this many times dearer than the best is not tried.
const HOPELESS: f64 = 2.5;
/// The items that one compute unit of a GPU needs to hide the latency of memory.
const RESIDENT: f64 = 1024.0;
/// An update that may be tried again costs as much as this many that are not.
const RETRY: u64 = 16;
/// With more local memory in copies than this, fewer groups are resident.
const RETRIED_BYTES: u64 = 16 << 10;
/// The most device memory for private arrays that spill.
const ARENA_BYTES: u64 = 64 << 20;

pub fn choose(
    request: &Request,
    nest: &Nest,
    given: &Given,
    polled: &[Label],
) -> Result<Vec<Plan>, Unsupported> {
    let group = grids::group_clause(request)?;
    let tunes = request.is_large() && request.target.family == Family::Gpu && group.is_none();
    let mut whole = Variant::new(request, nest, given, polled);
    whole.draft.reorders = request.target.family == Family::Gpu;
    whole.draft.refusals.extend(group.map(|_| Refusal::GroupClause));
    let variants = variants(whole, tunes);
    let mut candidates = Vec::new();
    for variant in &variants {
        let (draft, mut refusals) = (&variant.draft, variant.draft.refusals.clone());
        let rolled = !variant.transforms.contains(&Transform::Unroll);
        let stages = |space| {
            let (symbols, forms, given) = (&draft.symbols, &draft.forms(space), draft.given());
            let strides = Strides::along(symbols, &space.body, space.x().counter, &draft.freedom);
            Setting { request, draft, symbols, space, forms, strides, given, polled }.stages(
                group,
                tunes,
                rolled,
                &mut refusals,
            )
        };
        let options: Vec<_> = variant.spaces.iter().map(stages).collect();
        let ranks = options.iter().map(Vec::len).max().filter(|_| variant.finished);
        for rank in 0..ranks.unwrap_or(1) {
            let chosen = options.iter().map(|each| &each[rank.min(each.len() - 1)]);
            let (cost, stages) = (
                chosen.clone().map(|(cost, _)| cost).sum(),
                chosen.map(|(_, stage)| stage.clone()).collect(),
            );
            candidates.push(Candidate { cost, variant, stages, refusals: refusals.clone() });
        }
    }
    candidates.sort_by(|a, b| a.cost.total_cmp(&b.cost));
    if !request.exhaustive {
        let (best, alone) = (candidates[0].cost, candidates[0].rounds_by_shape());
        candidates
            .retain(|each| each.cost <= best * HOPELESS && (alone || !each.rounds_by_shape()));
        candidates.truncate(if alone { 1 } else { CANDIDATES });
    }
    Ok(candidates.into_iter().map(|candidate| candidate.plan(tunes)).collect())
}

/// The normal form, with its loops unrolled and without. An exhaustive request gets each step on the way.
fn variants(mut normal: Variant, tunes: bool) -> Vec<Variant> {
    let mut variants = Vec::new();
    for transform in
        Transform::NORMALISING.into_iter().filter(|&each| tunes || each == Transform::Spread)
    {
        let before = (normal.draft.request.exhaustive && transform != Transform::Spread)
            .then(|| Variant { finished: false, ..normal.clone() });
        if normal.run(transform) {
            variants.extend(before.map(|mut before| {
                if transform < Transform::Spread {
                    before.run(Transform::Spread);
                }
                before
            }));
        }
    }
    variants.insert(0, normal);
    variants.iter_mut().for_each(|each| transform::separate(&mut each.draft, &mut each.spaces));
    if tunes {
        let mut unrolled = variants[0].clone();
        if unrolled.run(Transform::Unroll) {
            unrolled.run(Transform::Warm);
            variants.push(unrolled);
        }
    }
    variants
}

/// A shape for each space of a variant.
struct Candidate<'a> {
    cost: f64,
    variant: &'a Variant<'a>,
    stages: Vec<Stage>,
    refusals: Vec<Refusal>,
}

impl Candidate<'_> {
    /// Whether another shape could round differently, which leaves nothing to search.
    fn rounds_by_shape(&self) -> bool {
        let symbols = &self.variant.draft.symbols;
        let mut sums_floats = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Accumulate(id, _) if symbols.reductions[id].ty.is_float());
        let splits_floats = |stage: &Stage| match &stage.shape {
            Shape::Teams(teams) => teams.loops.values().any(
                |role| matches!(role, Role::Shared(carry) if carry.rounds_differently(symbols)),
            ),
            _ => false,
        };
        self.stages.iter().any(splits_floats)
            || self.variant.spaces.iter().any(|space| any(&space.body, &mut sums_floats))
    }

    fn plan(self, tunes: bool) -> Plan {
        let Candidate { variant, mut stages, mut refusals, .. } = self;
        let Variant { mut draft, mut spaces, transforms, .. } = variant.clone();
        for (space, stage) in spaces.iter_mut().zip(&mut stages) {
            if let Shape::Teams(teams) = &mut stage.shape {
                *space = teams.expand(&mut draft, space);
            }
        }
        // A product in tiles has no use for teams.
        let tiled = stages.iter().any(|stage| matches!(stage.shape, Shape::Tiles(_)));
        refusals.retain(|refusal| {
            !tiled || !matches!(refusal, Refusal::FloatSum(_) | Refusal::Sequential(_))
        });
        let constants = if tunes { constants::choose(&draft, &spaces) } else { Vec::new() };
        let narrow =
            draft.request.target.family == Family::Gpu && narrow::apply(&mut draft, &mut spaces);
        Plan {
            normal: Arc::new(draft.finish(spaces)),
            transforms,
            refusals,
            narrow,
            constants,
            stages,
        }
    }
}

/// One space at one launch.
struct Setting<'a> {
    request: &'a Request<'a>,
    draft: &'a Draft<'a>,
    symbols: &'a Symbols,
    space: &'a Space,
    forms: &'a Forms,
    /// Along x.
    strides: Strides,
    given: Given<'a>,
    polled: &'a [Label],
}

impl Setting<'_> {
    /// Each way to run the space, with the cost of all its points, the cheapest first.
    fn stages(
        &self,
        group: Option<[u64; 2]>,
        tunes: bool,
        rolled: bool,
        refusals: &mut Vec<Refusal>,
    ) -> Vec<(f64, Stage)> {
        let mut shapes = vec![self.plain_grid(group)];
        if tunes && self.private_bytes() > 0 {
            refusals.push(Refusal::PrivateArrays);
        } else if tunes {
            shapes.extend(self.jammed_grids());
            if rolled && self.allows_spares() {
                shapes.extend(self.tiles());
                shapes.extend(self.teams(refusals));
            }
        }
        // The space that finds a fault hardly ever runs.
        let points = if self.space.gate == Some(Gate::Suspicion) {
            0.0
        } else {
            self.space.points(&self.given)
        };
        let stage = |(cost, shape): (f64, Shape)| (cost * points, self.stage(shape));
        let mut stages: Vec<_> = shapes.into_iter().map(stage).collect();
        stages.sort_by(|a, b| a.0.total_cmp(&b.0));
        stages
    }

    fn cut(&self, shape: &Shape) -> Cut {
        match shape {
            Shape::Grid(grid) => grid.cut(),
            Shape::Tiles(tiles) => tiles.cut(self.space),
            Shape::Teams(teams) => teams.cut(self.space.axes.len()),
        }
    }

    fn stage(&self, shape: Shape) -> Stage {
        let (target, cut) = (self.request.target, self.cut(&shape));
        let (points, tiles) = (self.space.points(&self.given), self.tile_count(&cut));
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
        {
            // An update that meets another is tried again, so even a few copies repay themselves.
            let (fewest, gain, room) = if only.retries() {
                (2, RETRY, room.min(RETRIED_BYTES))
            } else {
                (bins::BANKS, 1, room)
            };
            let halves = std::iter::successors(Some(bins::BANKS), |copies| Some(copies / 2));
            let suits =
                |&copies: &u64| only.bytes() * copies <= room && repaid(only.len * copies / gain);
            only.copies = halves.take_while(|&copies| copies >= fewest).find(suits).unwrap_or(1);
        }
        let allotment = match &shape {
            _ if target.family == Family::Cpu || self.space.ordered => Allotment::Consecutive,
            Shape::Tiles(tiles) if tiles.resident => Allotment::Resident,
            _ => Allotment::Interleaved,
        };
        let mut limit = if target.family == Family::Cpu {
            Some(16 * units)
        } else if self.space.gate == Some(Gate::Suspicion) {
            Some(4 * units)
        } else if allotment == Allotment::Resident {
            Some(GROUPS * units)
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
        let longest = self.space.axes.iter().map(|axis| axis.trips(&self.given) as f64);
        let narrow = longest.fold(tiles, f64::max) < narrow::LIMIT as f64;
        Stage {
            axes: self.space.axes.iter().map(|axis| axis.label).collect(),
            sweep: Sweep { narrow, limit, allotment, endless: points >= ENDLESS },
            shape,
            bins,
            spills: self.spills(),
        }
    }

    fn tile_count(&self, cut: &Cut) -> f64 {
        let along = |(axis, span): (&Axis, &u64)| {
            axis.trips(&self.given).saturating_add(cut.lead).div_ceil(*span) as f64
        };
        self.space.axes.iter().zip(&cut.spans).map(along).product()
    }

    /// How much dearer a point is for the tiles that hang over an edge, and for having fewer than
    /// `needed` items on each compute unit.
    fn waste(&self, cut: &Cut, needed: f64) -> f64 {
        let tiles = self.tile_count(&Cut { lead: 0, spans: cut.spans.clone(), ..*cut }).max(1.0);
        let covered = tiles * cut.spans.iter().product::<u64>() as f64;
        let wanted = needed * f64::from(self.request.target.compute_units);
        covered / self.space.points(&self.given).max(1.0)
            * (wanted / (tiles * cut.items as f64)).max(1.0)
    }

    fn rounds(&self, each: &For) -> f64 {
        self.draft.rounds(self.space, self.forms, each)
    }

    /// Whether a variable is a sum of counters, which costs next to nothing.
    fn is_index(&self, var: Var) -> bool {
        self.forms.of(var).is_some_and(|form| !form.terms.contains_key(&var))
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
        let endless = self.space.ordered && self.space.points(&self.given) >= ENDLESS;
        self.request.target.runs_on_cpu && (endless || polls(&self.space.body, self.polled))
    }

    /// Whether a spare item can run the body on made-up values: it must end, and need no answers.
    fn allows_spares(&self) -> bool {
        let mut hinders = |stmt: &Stmt| {
            matches!(stmt.kind, StmtKind::Loop(..) | StmtKind::Atomic { old: Some(_), .. })
        };
        !self.space.ordered && !any(&self.space.body, &mut hinders)
    }

    fn most_items(&self) -> u64 {
        self.request.target.most_items().max(1) as u64
    }
}

/// With this many points, the rest must give up after a fault.
const ENDLESS: f64 = (1u64 << 34) as f64;
