//! Prices the nest as it is written and after each transform, and keeps the quickest.

use super::search::Search;
use super::{PRIVATE_BYTES, Plan, cost, prefetch};
use crate::ir::*;
use crate::kernel::{Gate, Given};
use crate::schedule::Request;
use crate::schedule::restructure::Distribute;
use crate::schedule::structure::Space;
use crate::schedule::transform::{Transform, Variant};
use std::sync::Arc;

/// Each further transform must promise to be this much quicker, since the estimates are rough.
const MARGIN: f64 = 1.1;

/// The best plan for a nest without its proved checks, with and without prefetching if that may
/// pay. An exhaustive request gets every plan.
pub fn choose(request: &Request, nest: &Nest, given: &Given, polled: &[Label]) -> Vec<Plan> {
    let private = crate::emit::private_bytes(&nest.symbols, &nest.root.body);
    if !request.target.native && (!nest.group.is_empty() || private > PRIVATE_BYTES) {
        return Vec::new();
    }
    let streams = prefetch::choose(&nest.symbols, request);
    let variants = variants(Variant::new(request, nest, given, polled));
    let mut plans: Vec<_> = variants.into_iter().flat_map(|each| plans(each, &streams)).collect();
    plans.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut plans = plans.into_iter().map(|(_, plan)| plan);
    if request.exhaustive {
        return plans.collect();
    }
    let Some(best) = plans.next() else { return Vec::new() };
    let plain = Plan { streams: Vec::new(), ..best.clone() };
    match best.fetches_ahead() {
        true if prefetch::is_likely_to_pay(&nest.root.body, &streams) => vec![best, plain],
        true => vec![plain, best],
        false => vec![plain],
    }
}

fn variants(mut normal: Variant) -> Vec<Variant> {
    use Transform::*;
    let mut variants = in_stages(&normal);
    if !normal.draft.request.is_large() {
        return variants;
    }
    // A table of sums would take the host's memory, and a core gathers its own updates.
    for transform in Transform::NORMALISING.into_iter().filter(|it| !matches!(it, Tabulate | Sums))
    {
        match normal.run(transform) {
            true if transform < Spread => variants.extend(in_stages(&normal)),
            true if transform > Spread => variants.push(normal.clone()),
            _ => {}
        }
    }
    variants
}

/// With the loops nested as they are, and with the parallel ones moved outside.
fn in_stages<'a>(variant: &Variant<'a>) -> Vec<Variant<'a>> {
    let mut variants = Vec::from([Distribute::Never, Distribute::Freely].map(|distribute| {
        let Variant { mut draft, spaces, mut transforms, finished } = variant.clone();
        let stages = |space: &Space| {
            draft.restructure(space, if space.ordered { Distribute::InOrder } else { distribute })
        };
        let spaces = spaces.iter().flat_map(stages).collect();
        transforms.extend((distribute == Distribute::Freely).then_some(Transform::Spread));
        Variant { draft, spaces, transforms, finished }
    }));
    variants.dedup_by(|a, b| a.spaces == b.spaces);
    variants
}

/// The plans of a variant, with their cycles.
fn plans(variant: Variant, streams: &[BufferId]) -> Vec<(f64, Plan)> {
    let Variant { mut draft, spaces, transforms, .. } = variant;
    spaces.iter().flat_map(|space| &space.axes).for_each(|axis| draft.freedom.admit(axis.label));
    let (request, freedom, given) = (draft.request, draft.freedom.clone(), draft.given());
    let mut search =
        Search { symbols: draft.symbols.clone(), freedom: freedom.clone(), request, given: &given };
    let cores = f64::from(request.target.compute_units);
    let priced = |space: &Space| {
        let idle = (cores / space.points(&given).max(1.0)).max(1.0);
        // The space that finds a fault hardly ever runs.
        let share = if space.gate == Some(Gate::Suspicion) { 0.0 } else { idle };
        let options = search.options(space).into_iter();
        Vec::from_iter(options.map(|(cycles, plan)| (cycles * share + cost::LAUNCH, plan)))
    };
    let options: Vec<_> = spaces.iter().map(priced).collect();
    let doubt =
        MARGIN.powi(transforms.iter().filter(|&&it| it != Transform::Spread).count() as i32);
    let normal = Arc::new(draft.finish(spaces));
    // Each step on the way is only there to be tested, in its best shape.
    let ranks = if doubt > 1.0 { 1 } else { options.iter().map(Vec::len).max().unwrap_or(0) };
    let plan = |rank: usize| {
        let picks = options.iter().map(|options| options[rank.min(options.len() - 1)].clone());
        let (cycles, stages): (Vec<f64>, _) = picks.unzip();
        let (normal, transforms, freedom) = (normal.clone(), transforms.clone(), freedom.clone());
        let plan = Plan { normal, transforms, freedom, stages, streams: streams.to_vec() };
        (doubt * cycles.iter().sum::<f64>(), plan)
    };
    (0..ranks).map(plan).collect()
}
