//! Makes axes of nested parallel loops. One whose bounds follow outer indices gets a box and a guard.

use crate::ir::*;
use crate::kernel::Derived;
use crate::scalar::Constant;
use crate::schedule::Request;
use crate::schedule::restructure::{self, Distribute, Effects, peel};
use crate::schedule::structure::{Axis, Draft, Space};

pub fn apply(draft: &mut Draft, space: &Space) -> Option<Vec<Space>> {
    let reorders = !space.ordered && draft.reorders;
    let mut spaces =
        if reorders { draft.restructure(space, Distribute::Ragged) } else { vec![space.clone()] };
    for space in &mut spaces {
        if deepen(draft, space) && reorders {
            restructure::order_axes(&draft.symbols, &mut space.axes, &space.body, &draft.freedom);
        }
    }
    (spaces != [space.clone()]).then_some(spaces)
}

/// Takes in the loops that are perfectly nested in the body, and says whether there were any.
fn deepen(draft: &mut Draft, space: &mut Space) -> bool {
    let (axes, mut guards) = (space.axes.len(), Vec::new());
    while let Some((Stmt { kind: StmtKind::For(each), .. }, lets)) = space.body.split_last()
        && spreads(draft, space, lets, each)
    {
        let (each, regular) = (each.clone(), draft.trips(each).is_some());
        space.body.pop();
        let (mut axis, body) = peel(&mut draft.symbols, each);
        if !regular {
            let (lets, guard) = enclose(draft, &mut axis);
            space.body.extend(lets);
            guards.push((space.body.len(), guard));
        }
        space.axes.push(axis);
        space.body.extend(body);
    }
    for (position, condition) in guards.into_iter().rev() {
        let (then, otherwise) = (space.body.split_off(position), Block::new());
        space.body.push(Stmt::new(StmtKind::If { condition, then, otherwise }, Origin::NONE));
    }
    space.axes.len() > axes
}

/// Whether a loop is worth an axis, and each of its iterations can compute `lets` for itself.
fn spreads(draft: &Draft, space: &Space, lets: &[Stmt], each: &For) -> bool {
    let (given, target, effects) = (draft.given(), draft.request.target, Effects::of(&space.body));
    let repeatable = |stmt: &Stmt| matches!(&stmt.kind, StmtKind::Let(_, op) if effects.spares(op));
    let smooth = is_proved(draft, each) && restructure::is_smooth(lets, each);
    let regular = draft.trips(each);
    let Some(trips) = regular.or_else(|| smooth.then(|| given.proof.max_trips(each.label))) else {
        return false;
    };
    let needed = match draft.reorders {
        true => regular.is_some() || trips < 1 << 31,
        false => regular.is_some() && space.points(&given) < 8.0 * f64::from(target.compute_units),
    };
    // The key of an iteration must fit 64 bits.
    let countable = space.points(&given) * (trips as f64) < 2f64.powi(61);
    draft.freedom.is_parallel(each.label)
        && lets.iter().all(repeatable)
        && needed
        && countable
        && (trips > 4 || each.collapsed)
}

/// Whether the proof knows a loop and its bounds, which it does not of a copy.
pub(super) fn is_proved(draft: &Draft, each: &For) -> bool {
    let Request { nest, proof, .. } = draft.request;
    nest.symbols.labels.get(each.label).is_some()
        && [each.start, each.end].iter().all(|&bound| proof.interval(bound).is_some())
}

/// Gives an axis bounds of the host's. Returns the test that a point is within its own, and what
/// computes it.
pub(super) fn enclose(draft: &mut Draft, axis: &mut Axis) -> (Block, Atom) {
    let Axis { start, end, counter, label } = *axis;
    let mut bound = |atom: Atom, extreme: fn(Var) -> Derived| match atom.var() {
        Some(var) if draft.given().value(var).is_none() => draft.derive(extreme(var)),
        _ => atom,
    };
    (axis.start, axis.end) = (bound(start, Derived::Low), bound(end, Derived::High));
    let most = draft.derive(Derived::Trips(label));
    // A band is narrower than its box, and is counted from its own start.
    let banded = axis.trips(&draft.given()) > 2 * draft.given().number(most);
    let mut b = draft.builder();
    if banded {
        (axis.counter, axis.start, axis.end) =
            (b.symbols.var(b.ty(counter)), Constant::u64(0).into(), most);
        b.push(StmtKind::Let(counter, Op::Binary(Binary::Add, start, axis.counter.into())));
    }
    let mut inside = b.compare(Comparison::Lt, counter, end);
    if start != axis.start {
        let started = b.compare(Comparison::Ge, counter, start);
        inside = b.and(inside, started);
    }
    (b.finish(), inside)
}
