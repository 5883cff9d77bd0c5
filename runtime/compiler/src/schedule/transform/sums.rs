//! Adds up in a register the atomic updates that a whole axis makes to one element.

use crate::interpret::identity;
use crate::ir::*;
use crate::kernel::combine;
use crate::scalar::Constant;
use crate::schedule::restructure::{Effects, slice};
use crate::schedule::structure::{Axis, Draft, Space};

/// Fewer updates of an element cost less than another pass over their values.
const MANY: f64 = 32.0;

pub fn apply(draft: &mut Draft, space: &Space) -> Option<Vec<Space>> {
    if space.ordered || !Effects::of(&space.body).escapes.is_empty() {
        return None;
    }
    let space = &with_reads_ahead(space);
    let mut rest = space.clone();
    let mut found = Found::default();
    extract(draft, space, space.axes.clone(), Block::new(), &mut rest.body, &mut found);
    rest.body.extend(found.handing_over);
    prune(&mut rest.body);
    let rest = (!Effects::of(&rest.body).is_idle()).then_some(rest);
    (!found.spaces.is_empty()).then(|| rest.into_iter().chain(found.spaces).collect())
}

/// Reads ahead of each outermost loop the cells that it leaves as they are.
fn with_reads_ahead(space: &Space) -> Space {
    let mut body = Block::new();
    for mut stmt in space.body.iter().cloned() {
        if let StmtKind::For(each) = &mut stmt.kind {
            let Effects { read, written, .. } = Effects::of(&each.body);
            retain(&mut each.body, &mut |inner| {
                let steady = matches!(&inner.kind, StmtKind::Let(_, Op::Read(cell)) if read.contains(cell) && !written.contains(cell));
                body.extend(steady.then(|| inner.clone()));
                !steady
            });
        }
        body.push(stmt);
    }
    Space { body, ..space.clone() }
}

#[derive(Default)]
struct Found {
    spaces: Vec<Space>,
    /// Stores in scratch memory the results of a point that those spaces need.
    handing_over: Block,
}

/// Moves such updates from `block` to spaces of their own. It runs once for each point of `axes`,
/// after `lets`.
fn extract(
    draft: &mut Draft,
    space: &Space,
    axes: Vec<Axis>,
    mut lets: Block,
    block: &mut Block,
    found: &mut Found,
) {
    let effects = Effects::of(&space.body);
    for mut stmt in std::mem::take(block) {
        match &mut stmt.kind {
            StmtKind::Let(_, op) if effects.spares(op) && !matches!(op, Op::Read(_)) => {
                lets.push(stmt.clone())
            }
            StmtKind::For(each)
                if draft.trips(each).is_some() && Effects::of(&each.body).escapes.is_empty() =>
            {
                let axes = axes.iter().copied().chain([Axis::of(each)]).collect();
                extract(draft, space, axes, lets.clone(), &mut each.body, found);
            }
            StmtKind::Atomic { address, old: None, .. }
                if !effects.loaded.contains(&address.buffer) =>
            {
                if let Some(summed) =
                    summed(draft, space, &axes, &lets, &stmt, &mut found.handing_over)
                {
                    found.spaces.push(summed);
                    continue;
                }
            }
            _ => {}
        }
        block.push(stmt);
    }
}

fn summed(
    draft: &mut Draft,
    space: &Space,
    axes: &[Axis],
    lets: &[Stmt],
    update: &Stmt,
    handing_over: &mut Block,
) -> Option<Space> {
    let StmtKind::Atomic { address, combine: how, value, .. } = update.kind else { return None };
    let (place, mut term) = (slice(lets, &[address.index]), slice(lets, &[value]));
    let uses = |lets: &Block, atom: Atom| {
        let mut free = Effects::of(lets).free;
        free.extend(atom.var().filter(|&var| lets.iter().all(|stmt| stmt.defines() != Some(var))));
        free
    };
    let (placed_by, host) = (uses(&place, address.index), Effects::of(&space.body).free);
    let known = |var: &Var| host.contains(var) || axes.iter().any(|axis| axis.counter == *var);
    let (mut kept, along): (Vec<Axis>, Vec<_>) =
        axes.iter().partition(|axis| placed_by.contains(&axis.counter));
    let rounds: f64 = along.iter().map(|axis| axis.trips(&draft.given()) as f64).product();
    let results: Vec<_> = uses(&term, value).into_iter().filter(|var| !known(var)).collect();
    let of_point = |&var: &Var| {
        axes.len() > space.axes.len() && space.body.iter().any(|stmt| stmt.defines() == Some(var))
    };
    let complete = placed_by.iter().all(known) && results.iter().all(of_point);
    if !complete
        || along.is_empty()
        || rounds == 0.0
        || matches!(how, Combine::Replace(_))
        || !draft.wants(rounds >= MANY)
    {
        return None;
    }
    if kept.is_empty() {
        kept.push(draft.axis(None, Constant::u64(1)));
    }
    term.retain(|stmt| !place.contains(stmt));
    for var in results {
        let (numbering, point, points) = draft.numbering(&space.axes);
        let buffer = draft.scratch("results", draft.symbols.vars[var].ty, points);
        let statement = |kind| Stmt::new(kind, update.origin);
        let address = Address::new(buffer, point);
        handing_over.extend_from_slice(&numbering);
        handing_over.push(statement(StmtKind::Store(address, var.into())));
        term.splice(
            0..0,
            numbering.into_iter().chain([statement(StmtKind::Let(var, Op::Load(address)))]),
        );
    }
    let mut b = draft.builder();
    b.block = place;
    let sum = b.declare(identity(how, b.ty(value)));
    let mut body = b.nested(|b| {
        b.block = term;
        let held = b.read(sum);
        let both = combine(b, how, held, value);
        b.write(sum, both);
    });
    for axis in along.iter().rev() {
        let each = For { reorderable: vec![sum], ..axis.around(body) };
        body = vec![Stmt::new(StmtKind::For(each), update.origin)];
    }
    b.block.extend(body);
    let value = b.read(sum);
    b.push(StmtKind::Atomic { address, combine: how, value, old: None });
    let body = b.finish();
    Some(space.with(kept, body))
}
