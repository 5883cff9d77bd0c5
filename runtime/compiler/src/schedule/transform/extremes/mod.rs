//! Brings the search for an extreme to one form: `if value OP key { key = value; .. }`.
//!
//! An `Option` that starts empty, an `Ordering`, and a key that is looked up or worked out again in
//! each round all hide that form.

mod key;
mod outcomes;

use super::number_values;
use super::settle::fold_ranges;
use crate::ir::*;
use crate::kernel::rewrite;
use crate::scalar::Constant;
use crate::schedule::keeps_order;
use crate::schedule::restructure::Effects;
use crate::schedule::structure::{Carry, Draft, Space};
use std::collections::HashMap;

/// Gives what is to stand in a loop's place, which ends in the loop.
type Step = fn(&mut Draft, &Space, &For) -> Option<Block>;

pub fn apply(draft: &mut Draft, space: &Space) -> Option<Vec<Space>> {
    let folds = |draft: &Draft, each: &For| matches!(Carry::of(draft, each), Some(Carry::Folds(_)));
    let (mut labels, mut best) = (Vec::new(), None);
    walk(&space.body, &mut |stmt| match &stmt.kind {
        StmtKind::For(each) if is_search(draft, each) && !folds(draft, each) => {
            labels.push(each.label)
        }
        _ => {}
    });
    for label in labels.into_iter().rev() {
        let (mut trial, mut changed) = (draft.clone(), best.as_ref().unwrap_or(space).clone());
        let mut take = |step: Step| take_step(&mut trial, &mut changed, label, step);
        for step in [first_round, replacing, outcomes::merge, key::select] as [Step; 4] {
            take(step);
        }
        // A loop may look for several extremes at once, and each has its key.
        while take(key::keep) {}
        take(key::check_against_first);
        if find(&changed, label).is_some_and(|each| folds(&trial, &each)) {
            changed.ordered = keeps_order(&changed.body);
            (*draft, best) = (trial, Some(changed));
        }
    }
    best.map(|best| vec![best])
}

/// Says whether the step applied to the loop.
fn take_step(draft: &mut Draft, space: &mut Space, label: Label, step: Step) -> bool {
    let Some(mut block) = find(space, label).and_then(|each| step(draft, space, &each)) else {
        return false;
    };
    rewrite(
        &mut draft.symbols,
        &mut space.body,
        &mut |b, stmt| match stmt.label() == Some(label) {
            true => b.block.append(&mut block),
            false => b.block.push(stmt),
        },
    );
    // The first round's branches must be gone before its cells' values are known.
    for _ in 0..2 {
        number_values(&draft.symbols, &mut space.body);
        fold_ranges(draft, space);
    }
    true
}

fn is_search(draft: &Draft, each: &For) -> bool {
    let chooses =
        |stmt: &Stmt| matches!(stmt.kind, StmtKind::Let(_, Op::Select(..)) | StmtKind::If { .. });
    draft.trips(each).is_some_and(|trips| trips > 2)
        && each.body.iter().any(chooses)
        && draft.carries_only_cells(each)
        && Effects::of(&each.body).escapes.is_empty()
}

fn find(space: &Space, label: Label) -> Option<For> {
    let mut found = None;
    walk(&space.body, &mut |stmt| match &stmt.kind {
        StmtKind::For(each) if each.label == label => found = Some(each.clone()),
        _ => {}
    });
    found
}

/// The loop with another body, if that differs.
fn with_body(each: &For, body: Block) -> Option<Block> {
    (body != each.body)
        .then(|| vec![Stmt::new(StmtKind::For(For { body, ..each.clone() }), Origin::NONE)])
}

/// The cells that each round writes once, and their new values.
fn sole_writes(body: &[Stmt]) -> Vec<(Cell, Atom)> {
    let mut counts = HashMap::<Cell, usize>::new();
    walk(body, &mut |stmt| {
        if let StmtKind::Write(cell, _) = stmt.kind {
            *counts.entry(cell).or_default() += 1;
        }
    });
    let carried = Effects::of(body).written;
    let sole = |stmt: &Stmt| match stmt.kind {
        StmtKind::Write(cell, value) if counts[&cell] == 1 && carried.contains(&cell) => {
            Some((cell, value))
        }
        _ => None,
    };
    body.iter().filter_map(sole).collect()
}

/// Makes each choice say when a cell is replaced, and not when it is kept.
fn replacing(draft: &mut Draft, _: &Space, each: &For) -> Option<Block> {
    let (ops, writes, mut b) = (definitions(&each.body), sole_writes(&each.body), draft.builder());
    for mut stmt in each.body.iter().cloned() {
        if let StmtKind::Let(var, Op::Select(keeps, old, new)) = stmt.kind
            && let Some(&&Op::Read(cell)) = ops.get(&old)
            && writes.contains(&(cell, var.into()))
        {
            stmt.kind = StmtKind::Let(var, Op::Select(b.not(keeps), new, old));
        }
        b.block.push(stmt);
    }
    with_body(each, b.finish())
}

/// Runs the first round apart, if it sets a flag that then stays as it is.
fn first_round(draft: &mut Draft, _: &Space, each: &For) -> Option<Block> {
    let flags: HashMap<_, _> = sole_writes(&each.body)
        .into_iter()
        .filter(|(_, value)| value.constant().is_some())
        .collect();
    if flags.is_empty() {
        return None;
    }
    let mut block = draft.copy(&mut Renamer::replacing(each.counter, each.start), &each.body);
    let mut rest =
        For { start: draft.host(Binary::Add, each.start, Constant::u64(1)), ..each.clone() };
    rest.body
        .retain(|stmt| !matches!(stmt.kind, StmtKind::Write(cell, _) if flags.contains_key(&cell)));
    walk_mut(&mut rest.body, &mut |stmt| {
        if let StmtKind::Let(_, op) = &mut stmt.kind
            && let Op::Read(cell) = op
            && let Some(&value) = flags.get(cell)
        {
            *op = Op::Copy(value);
        }
    });
    block.push(Stmt::new(StmtKind::For(rest), Origin::NONE));
    Some(block)
}
