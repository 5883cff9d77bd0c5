//! Frees a space with checks from the plain loop's order.
//!
//! The work runs in any shape, and a check that fails only raises a suspicion. A copy of the space
//! that keeps the order and stores nothing then finds the plain loop's own fault. Without a
//! suspicion that copy does nothing.

use super::mask;
use super::safety::Safety;
use crate::ir::*;
use crate::kernel::{Gate, rewrite};
use crate::scalar::Constant;
use crate::schedule::keeps_order;
use crate::schedule::restructure::Effects;
use crate::schedule::stride::{Stride, Strides};
use crate::schedule::structure::{Draft, Forms, Refusal, Space};
use crate::target::Family;
use std::collections::{BTreeSet, HashMap, HashSet};

/// With more operations than this, a fault should not wait for all of them.
const LONGEST: f64 = (1u64 << 39) as f64;
/// The most rounds of a loop whose bounds may be wrong, once a check has failed.
const UNCHECKED_ROUNDS: i128 = 1 << 16;

/// Makes the checks first, where that is a small part of the work, and the work without them.
pub fn screen(draft: &mut Draft, space: &Space) -> Option<Vec<Space>> {
    // The work's barriers would lie in a branch, which pocl miscompiles.
    if draft.request.target.runs_on_cpu && draft.request.target.family == Family::Gpu {
        return None;
    }
    let finder = finder(draft, space)?;
    let mut screen = Space { ordered: false, gate: None, ..finder.clone() };
    let forms = draft.forms(&screen);
    screen.body = at_ends(draft, &forms, &finder.body);
    screen.body = draft.copy(&mut Renamer::default(), &screen.body);
    prune(&mut screen.body);
    let cheap = 8.0 * draft.weight(&screen) <= draft.weight(space);
    if !cheap || draft.weight(&screen) * space.points(&draft.given()) > LONGEST {
        return None;
    }
    tolerate(draft, &mut screen)?;
    walk(&screen.body, &mut |stmt| match &stmt.kind {
        StmtKind::For(each) if is_plain(&each.body) => draft.freedom.admit(each.label),
        _ => {}
    });
    let mut work = Space { ordered: false, gate: Some(Gate::NoFault), ..space.clone() };
    remove_checks(&mut work.body);
    Some(vec![screen, finder, work])
}

/// Makes the checks along with the work, which goes on harmlessly past one that fails.
pub fn suspect(draft: &mut Draft, space: &Space) -> Option<Vec<Space>> {
    let finder = finder(draft, space)?;
    let mut work = Space { ordered: false, ..space.clone() };
    if draft.weight(space) * space.points(&draft.given()) > LONGEST
        || tolerate(draft, &mut work).is_none()
    {
        return draft.refuse(Refusal::LongAfterFault);
    }
    Some(vec![work, finder])
}

/// The space that does nothing but find the fault.
fn finder(draft: &mut Draft, space: &Space) -> Option<Space> {
    if !space.ordered || space.gate.is_some() {
        return None;
    }
    let mut others = space.body.clone();
    remove_checks(&mut others);
    if keeps_order(&others) {
        return draft.refuse(Refusal::Ordered);
    }
    if draft.polls || any(&space.body, &mut |stmt| matches!(stmt.kind, StmtKind::Loop(..))) {
        return draft.refuse(Refusal::LongAfterFault);
    }
    let is_private = |buffer| draft.symbols.buffers[buffer].is_private();
    let mut body = space.body.clone();
    keep_needed(&mut body, BTreeSet::new(), BTreeSet::new());
    let (loaded, stored) = (Effects::of(&body).loaded, Effects::of(&space.body).stored);
    match loaded.intersection(&stored).find(|&&buffer| !is_private(buffer)) {
        Some(&buffer) => draft.refuse(Refusal::ChecksWhatItWrites(buffer)),
        None => Some(Space { body, gate: Some(Gate::Suspicion), ..space.clone() }),
    }
}

/// Whether each run of a block stands alone.
fn is_plain(block: &[Stmt]) -> bool {
    let Effects { written, stored, escapes, .. } = Effects::of(block);
    written.is_empty() && stored.is_empty() && escapes.is_empty()
}

/// `block`, with only the first and the last round of each loop whose checks those two settle.
fn at_ends(draft: &mut Draft, forms: &Forms, block: &[Stmt]) -> Block {
    let mut reduced = Block::new();
    for mut stmt in block.iter().cloned() {
        let ends = match &stmt.kind {
            StmtKind::For(each) if is_plain(&each.body) => ends(draft, forms, each),
            _ => None,
        };
        stmt.blocks_mut().for_each(|inner| *inner = at_ends(draft, forms, inner));
        let (Some(ends), StmtKind::For(each)) = (ends, &stmt.kind) else {
            reduced.push(stmt);
            continue;
        };
        let always =
            draft.trips(each).filter(|&trips| trips > 0).map(|_| Constant::bool(true).into());
        let mut b = draft.builder();
        let runs = always.unwrap_or_else(|| b.compare(Comparison::Lt, each.start, each.end));
        let rounds = [each.start, b.sub(each.end, Constant::u64(1))];
        b.when(runs, |b| {
            for &round in &rounds[..ends] {
                let copy = each.round(b.symbols, round);
                b.block.extend(copy);
            }
        });
        reduced.extend(b.finish());
    }
    reduced
}

/// How many of a loop's two ends must pass their checks for all its rounds to pass, if that will do.
fn ends(draft: &Draft, forms: &Forms, each: &For) -> Option<usize> {
    if !Effects::of(&each.body).free.contains(&each.counter) {
        return Some(1);
    }
    let ops = definitions(&each.body);
    let strides = Strides::along(&draft.symbols, &each.body, each.counter, &draft.freedom);
    let fixed = |atom: Atom| !forms.depends(atom, each.counter);
    let straight = |atom: Atom| {
        let in_order = forms.ordered(draft.symbols.ty(atom), atom).is_some();
        fixed(atom) || in_order && forms.step(atom, each.counter).is_some()
    };
    // From one index below a length to another, such a stride is too short to go round 64 bits.
    let creeps = |index: Atom, len: Atom| {
        let few = draft.trips(each).is_some_and(|trips| trips < 1 << 32);
        let short =
            matches!(strides.of(index), Stride::Constant(step) if step.unsigned_abs() < 1 << 16);
        few && short
            && draft.symbols.ty(index).size() == 8
            && fixed(len)
            && forms.natural(len).is_some()
    };
    let convex = |holds: Atom| match ops.get(&holds) {
        _ if fixed(holds) => true,
        Some(&&Op::Compare(Comparison::Lt, index, len))
            if creeps(index, len) && !draft.symbols.ty(index).is_signed() =>
        {
            true
        }
        Some(&&Op::Compare(op, a, b)) => op != Comparison::Ne && straight(a) && straight(b),
        Some(Op::Unary(Unary::Not, fails)) => {
            matches!(ops.get(fails), Some(&&Op::Overflows(op, a, b))
            if straight(a) && straight(b) && (op != Binary::Mul || fixed(a) || fixed(b)))
        }
        _ => false,
    };
    let bends = any(&each.body, &mut |stmt| match &stmt.kind {
        StmtKind::Check(check) => !convex(check.holds),
        StmtKind::Let(..) => false,
        _ => !stmt.operands().into_iter().all(fixed),
    });
    (!bends && size(&each.body) < 256).then_some(2)
}

/// Keeps a space within its memory and its time, whatever its checks say.
fn tolerate(draft: &mut Draft, space: &mut Space) -> Option<()> {
    let (safety, mut bounded, mut walked) = (Safety::of(draft, space)?, true, HashSet::new());
    let mut first = None;
    walk(&space.body, &mut |stmt| match &stmt.kind {
        StmtKind::Check(check) => first = Some(check.id),
        StmtKind::Atomic { old, .. } => bounded &= old.is_none(),
        _ => {}
    });
    let (id, mut written) = (first?, Effects::of(&space.body).stored);
    written.retain(|&id| !draft.symbols.buffers[id].is_private());
    rewrite(&mut draft.symbols, &mut space.body, &mut |b, mut stmt| {
        if let StmtKind::For(each) = &mut stmt.kind {
            let range = |bound| safety.forms.natural(bound);
            let regular = [each.start, each.end].iter().all(|&bound| safety.forms.is_smooth(bound));
            let short = range(each.start).and(safety.forms.gap(each.end, each.start));
            if !(regular || short.is_some_and(|rounds| rounds.high <= UNCHECKED_ROUNDS)) {
                bounded &= confine(b, &safety, each, id, &mut walked);
            }
        }
        b.block.push(stmt);
    });
    rewrite(
        &mut draft.symbols,
        &mut space.body,
        &mut |b, stmt| match (stmt.address(), &stmt.kind) {
            // Its first element, on which a load would fall back, is another point's.
            (Some(address), StmtKind::Let(..)) if written.contains(&address.buffer) => {
                let (inside, mut load) = (safety.contains(b, address), vec![stmt]);
                if inside.var().is_some() {
                    mask(b.symbols, &mut load, inside, &written);
                }
                b.block.extend(load);
            }
            (_, StmtKind::Let(var, op)) if !walked.contains(var) => {
                safety.define(b, *var, op.clone())
            }
            (Some(address), StmtKind::Store(..) | StmtKind::Atomic { .. }) => {
                let inside = safety.contains(b, address);
                b.when(inside, |b| b.block.push(stmt));
            }
            _ => b.block.push(stmt),
        },
    );
    bounded.then_some(())
}

/// If a loop's counter indexes arrays, as that over a sparse row does, checks its bounds once, and
/// runs it only within them. `walked` takes the loads that are then safe.
fn confine(
    b: &mut Builder,
    safety: &Safety,
    each: &mut For,
    id: CheckId,
    walked: &mut HashSet<Var>,
) -> bool {
    let Effects { free, escapes, .. } = Effects::of(&each.body);
    let (counter, mut limits, mut tests) = (Atom::from(each.counter), Vec::new(), HashMap::new());
    let outside = |len: Atom| len != counter && len.var().is_none_or(|var| free.contains(&var));
    each.body.retain(|stmt| {
        match &stmt.kind {
            _ if !escapes.is_empty() => {}
            &StmtKind::Let(var, Op::Compare(Comparison::Lt, index, len))
                if index == counter && outside(len) =>
            {
                tests.insert(Atom::from(var), len);
            }
            &StmtKind::Let(var, Op::Load(address)) if address.index == counter => {
                let reach = safety.reach(address.buffer);
                limits.extend([(reach.start, each.start), (each.end, reach.end)]);
                walked.insert(var);
            }
            StmtKind::Check(check) if tests.contains_key(&check.holds) => {
                limits.push((each.end, tests[&check.holds]));
                return false;
            }
            _ => {}
        }
        true
    });
    let inside = limits.iter().fold(Constant::bool(true).into(), |all, &(low, high)| {
        let holds = b.compare(Comparison::Le, low, high);
        b.and(all, holds)
    });
    let empty = b.compare(Comparison::Ge, each.start, each.end);
    let holds = b.or(inside, empty);
    b.push(StmtKind::Check(Check { id, holds, operands: Vec::new() }));
    each.end = b.select(inside, each.end, each.start);
    limits.iter().any(|&(low, high)| {
        low != high && safety.forms.natural(high).is_some_and(|len| len.single().is_some())
    })
}
