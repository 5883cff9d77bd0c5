//! Turns the loops over flat indices and along edges into stencils over the steps' grid.

use super::record::Record;
use crate::job::Plan;
use offload_compiler::blocking::Regrid;
use std::sync::Arc;

/// With more plans than this the steps do not repeat, and no kernel could run them.
const MAX_PLANS: usize = 16;

/// Records that do the same, or `None` if there is nothing to rewrite or no way to.
pub fn as_stencils(records: &[Record]) -> Option<Vec<Record>> {
    let mut kinds = Vec::<&Record>::new();
    for record in records {
        if kinds.iter().all(|kind| !Arc::ptr_eq(&kind.job.plan, &record.job.plan)) {
            (kinds.len() < MAX_PLANS).then(|| kinds.push(record))?;
        }
    }
    let swept = |record: &Record| record.sweep.as_ref().ok()?.grid(record.job.nest());
    let implied = |Record { job, .. }: &Record| {
        Regrid::grid(job.nest(), job.values(), &job.sizes(), job.proof())
    };
    let widest = kinds.iter().filter_map(|kind| swept(kind)).max_by_key(Vec::len);
    let grid = widest
        .filter(|grid| grid.len() > 1)
        .or_else(|| kinds.iter().find_map(|kind| implied(kind)));
    let grid = grid.unwrap_or_else(|| vec![1]);

    let mut rewritten = Vec::<(&Arc<Plan>, Vec<Regrid>)>::new();
    for kind in
        kinds.into_iter().filter(|kind| swept(kind).is_none_or(|own| own.len() < grid.len()))
    {
        let job = &kind.job;
        rewritten.push((&job.plan, Regrid::of(job.nest(), job.values(), job.proof(), &grid)?));
    }
    rewritten.first()?;
    let mut stencils = Vec::new();
    for record @ Record { job, device, .. } in records {
        let Some((_, parts)) = rewritten.iter().find(|it| Arc::ptr_eq(it.0, &job.plan)) else {
            stencils.push(record.clone());
            continue;
        };
        for part in parts {
            let (mut values, operands) = (job.values().clone(), job.operands.clone());
            part.values().for_each(|value| _ = values.push(Some(value)));
            let job = job
                .derive(("regrid", part), || part.apply(job.nest()), values, operands, None)
                .ok()?;
            stencils.extend(Record::new(&job, device, &grid, &stencils).ok()?);
        }
    }
    Some(stencils).filter(|stencils| !stencils.is_empty())
}
