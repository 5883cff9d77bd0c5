//! Proves a nest parallel and in bounds, with the values of one launch.
//!
//! Every invariant integer is a number by now, so an index is a sum of symbols with known
//! coefficients. A symbol is a loop's counter, something unknown such as a loaded value, or a
//! function of other symbols such as a quotient. One walk over the nest gives each integer such a
//! form, and gathers the facts that hold at each access: loop bounds, branches taken, checks passed.
//! Intervals settle most questions, and a solver for linear integer constraints takes the rest.
//! Whatever it cannot settle within its budget is taken to conflict, or to need its check.

mod conflict;
mod deciders;
mod dependence;
mod footprint;
mod interval;
mod model;
mod proof;
mod question;
mod relevance;
mod solver;
mod survey;
mod touch;
mod trace;

pub use deciders::Deciders;
pub use interval::Interval;
pub use proof::{Conflict, Dependence, Footprint, Order, Proof, Window};
pub use touch::Touch;

use crate::Table;
use crate::ir::{BufferId, Claim, For, Label, Nest, Values, Var, walk};
use model::Model;
use proof::{LoopFacts, VarFacts};
use solver::Budget;
use std::sync::Arc;
use survey::Shape;
use trace::{Subject, Trace};

/// The size in bytes of each slice and inline buffer. The entries of other buffers are not read.
pub type Sizes = Table<BufferId, u64>;

/// Analyses `nest`. The result depends only on `sizes`, `window` and the [`relevant`] values.
///
/// Under a window, the proof speaks only of the iterations inside it.
pub fn analyse(
    nest: &Nest,
    values: &Values,
    sizes: &Sizes,
    window: Option<Window>,
) -> Result<Proof, Conflict> {
    let (survey, relevance) = (&survey::survey(nest), &relevance::relevance(nest));
    let Trace { model, mut vars, max_trips, mut checks } =
        trace::trace(Subject { nest, values, window, survey, relevance }, &mut Budget::new());
    // Checks that were hard to prove must not cost the loop its parallelism.
    let budget = &mut Budget::new();

    let facts = |(label, shape): (Label, &Shape)| LoopFacts {
        order: Order::Seq,
        max_trips: max_trips[label],
        depth: shape.depth,
        writes_outer_private: shape.private.is_some(),
    };
    let mut loops: Table<Label, LoopFacts> = survey.loops.iter().map(facts).collect();
    for &each in &survey.fors {
        let must_spread = each.collapsed || each.label == nest.root.label;
        let is_root = each.label == nest.root.label;
        let apart = |buffer| {
            nest.symbols.writes.get(&buffer).is_some_and(|it| it.once || is_root && it.apart)
        };
        let order = order(each, &survey.loops[each.label], must_spread, &apart, &model, budget);
        if must_spread && let Some(conflict) = conflict::conflict(&nest.symbols, each, &order) {
            return Err(conflict);
        }
        loops[each.label].order = order;
    }

    checks.sort_unstable();
    checks.dedup();
    fill_in_unreached(nest, &mut vars);
    let mut footprints = footprint::footprints(&nest.symbols, &model, sizes, !checks.is_empty());
    // The footprint of a window covers other windows' elements too, where the data decide the index.
    for (&buffer, writes) in nest.symbols.writes.iter().filter(|(_, writes)| writes.fresh) {
        let footprint = &mut footprints[buffer];
        footprint.overwritten =
            !footprint.written.is_empty() && (!writes.apart || window.is_none());
    }
    Ok(Proof { loops, vars, checks, footprints, model: Arc::new(model) })
}

/// The host's variables that can decide an index, a bound, a branch or a check.
pub fn relevant(nest: &Nest) -> Vec<Var> {
    relevance::relevance(nest).host
}

fn order(
    each: &For,
    shape: &Shape,
    must_spread: bool,
    apart: &dyn Fn(BufferId) -> bool,
    model: &Model,
    budget: &mut Budget,
) -> Order {
    if each.claim == Claim::Seq {
        return Order::Seq;
    }
    if let Some(origin) = shape.leaves {
        return Order::Leaves(origin);
    }
    // The outer loops have one linear key, by which their lines are put in order afterwards.
    if let Some(origin) = shape.prints.filter(|_| !must_spread) {
        return Order::Prints(origin);
    }
    if let Some((buffer, write)) = shape.private {
        let (other, other_writes, certain) = (write, true, false);
        return Order::Depends(Dependence { buffer, write, other, other_writes, certain });
    }
    let vouched = each.claim == Claim::Independent;
    match dependence::dependence(model, &[each.label], shape.depth - 1, vouched, apart, budget) {
        Some(dependence) => Order::Depends(dependence),
        None if shape.carried.is_empty() => Order::Parallel,
        None => Order::Carries(shape.carried.iter().map(|carried| carried.0).collect()),
    }
}

/// Anything is true of a variable that is never computed, so it gets the facts that cost least.
/// Any other that the trace never met is one of the host's, of which only the type is known.
fn fill_in_unreached(nest: &Nest, vars: &mut Table<Var, VarFacts>) {
    let mut fill = |var: Var, facts: VarFacts| {
        if vars[var].interval.is_none() && !nest.symbols.vars[var].ty.is_float() {
            vars[var] = facts;
        }
    };
    let unreached = VarFacts { interval: Some(Interval::point(0)), never_wraps: true };
    fill(nest.root.counter, unreached);
    walk(&nest.root.body, &mut |stmt| {
        stmt.defines().into_iter().for_each(|var| fill(var, unreached))
    });
    for (var, register) in nest.symbols.vars.iter() {
        fill(var, VarFacts { interval: Some(Interval::of(register.ty)), never_wraps: false });
    }
}
