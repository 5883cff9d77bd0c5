//! Gives an extreme's key a cell of its own, and leaves that cell no other use.

use super::{sole_writes, with_body};
use crate::ir::*;
use crate::schedule::restructure::{Effects, slice};
use crate::schedule::structure::{Draft, Forms, Space};
use crate::schedule::transform::safety::Safety;
use std::collections::{HashMap, HashSet};

/// A cell that takes a new value in the rounds where a condition holds.
struct Selected {
    cell: Cell,
    condition: Atom,
    old: Var,
    new: Atom,
}

fn selected(body: &[Stmt]) -> Vec<Selected> {
    let ops = definitions(body);
    let select = |(cell, value)| {
        let &&Op::Select(condition, new, old) = ops.get(&value)? else { return None };
        let early = body.iter().take_while(|stmt| stmt.kind != StmtKind::Write(cell, value));
        let read = early.into_iter().any(|stmt| stmt.defines() == old.var())
            && ops.get(&old) == Some(&&Op::Read(cell));
        Some(Selected { cell, condition, old: old.var().filter(|_| read)?, new })
    };
    sole_writes(body).into_iter().filter_map(select).collect()
}

/// Lets the comparison that picks an integer key's companions pick the key, in place of `max` or `min`.
pub fn select(draft: &mut Draft, _: &Space, each: &For) -> Option<Block> {
    let (ops, companions, mut b) = (definitions(&each.body), selected(&each.body), draft.builder());
    for mut stmt in each.body.iter().cloned() {
        if let StmtKind::Let(var, Op::Binary(pick @ (Binary::Min | Binary::Max), x, y)) = stmt.kind
            && b.ty(var).is_integer()
            && let Some(&Op::Compare(test, left, right)) =
                companions.first().and_then(|first| ops.get(&first.condition).copied())
            && [[x, y], [y, x]].contains(&[left, right])
            && !matches!(test, Comparison::Eq | Comparison::Ne)
        {
            let left_wins =
                matches!(test, Comparison::Gt | Comparison::Ge) == (pick == Binary::Max);
            let [winner, other] = if left_wins { [left, right] } else { [right, left] };
            stmt.kind = StmtKind::Let(var, Op::Select(b.compare(test, left, right), winner, other));
        }
        b.block.push(stmt);
    }
    with_body(each, b.finish())
}

/// Where a round compares `f(cells)` with `f(their new values)`, keeps the first beside the cells.
pub fn keep(draft: &mut Draft, space: &Space, each: &For) -> Option<Block> {
    let (ops, all) = (definitions(&each.body), selected(&each.body));
    all.iter().find_map(|Selected { condition, .. }| {
        let &&Op::Compare(_, a, b) = ops.get(condition)? else { return None };
        let cells: Vec<_> = all.iter().filter(|other| other.condition == *condition).collect();
        [[a, b], [b, a]]
            .into_iter()
            .find_map(|[key, rival]| shadow(draft, space, each, &cells, key.var()?, rival))
    })
}

fn shadow(
    draft: &mut Draft,
    space: &Space,
    each: &For,
    cells: &[&Selected],
    key: Var,
    rival: Atom,
) -> Option<Block> {
    let mut lets = slice(&each.body, &[key.into()]);
    lets.retain(|stmt| cells.iter().all(|cell| stmt.defines() != Some(cell.old)));
    let (Effects { free, read, loaded, .. }, inside) =
        (Effects::of(&lets), Effects::of(&each.body));
    let is_old = |var: &Var| cells.iter().any(|cell| cell.old == *var);
    let steady = |var: &Var| is_old(var) || *var != each.counter && inside.free.contains(var);
    if !free.iter().any(is_old)
        || !free.iter().all(steady)
        || !read.is_empty()
        || !loaded.is_disjoint(&inside.stored)
    {
        return None;
    }
    let mut at_new = Renamer::default();
    at_new.vars.extend(cells.iter().map(|cell| (cell.old, cell.new)));
    let (copy, mut trial) = (at_new.block(&mut draft.symbols, &lets), space.clone());
    walk_mut(&mut trial.body, &mut |stmt| match &mut stmt.kind {
        StmtKind::For(own) if own.label == each.label => own.body.extend_from_slice(&copy),
        _ => {}
    });
    let mut ops = definitions(&each.body);
    ops.extend(definitions(&copy));
    let mut likeness = Likeness {
        symbols: &draft.symbols,
        forms: draft.forms(&trial),
        ops,
        found: HashSet::new(),
    };
    likeness.same(at_new.atom(key.into()), rival).then_some(())?;
    // The first key is looked up ahead of any check on its index.
    let safety = Safety::of(draft, space)?;
    let (mut b, mut at_first, mut each) = (draft.builder(), Renamer::default(), each.clone());
    for cell in cells {
        at_first.vars.insert(cell.old, b.read(cell.cell));
    }
    for stmt in at_first.block(b.symbols, &lets) {
        let StmtKind::Let(var, op) = stmt.kind else { unreachable!("a slice has only those") };
        safety.define(&mut b, var, op);
    }
    let held = b.declare(at_first.atom(key.into()));
    each.body.iter_mut().find(|stmt| stmt.defines() == Some(key))?.kind =
        StmtKind::Let(key, Op::Read(held));
    each.body.extend(b.nested(|b| {
        let value = b.select(cells[0].condition, rival, key);
        b.write(held, value);
    }));
    b.push(StmtKind::For(each));
    Some(b.finish())
}

/// Tells whether two values of one round are always equal.
struct Likeness<'a> {
    symbols: &'a Symbols,
    forms: Forms,
    ops: HashMap<Atom, &'a Op>,
    found: HashSet<[Atom; 2]>,
}

impl Likeness<'_> {
    fn same(&mut self, a: Atom, b: Atom) -> bool {
        if self.symbols.ty(a) != self.symbols.ty(b) {
            return false;
        }
        if a == b
            || self.found.contains(&[a, b])
            || self.forms.of(a).is_some_and(|form| self.forms.of(b) == Some(form))
        {
            return true;
        }
        let (Some(&first), Some(&second)) = (self.ops.get(&a), self.ops.get(&b)) else {
            return false;
        };
        let [mut bare, mut other] = [first.clone(), second.clone()];
        bare.map_operands(|_| a);
        other.map_operands(|_| a);
        let same = bare == other
            && !matches!(first, Op::Read(_))
            && first.operands().into_iter().zip(second.operands()).all(|(a, b)| self.same(a, b));
        self.found.extend(same.then_some([a, b]));
        same
    }
}

/// Each round that checks its own value and the key for NaN leaves a key that is none. So only the
/// first key can fail that check.
pub fn check_against_first(draft: &mut Draft, _: &Space, each: &For) -> Option<Block> {
    let ops = definitions(&each.body);
    let tested = |test: Atom| match ops.get(&test) {
        Some(&&Op::Compare(Comparison::Eq, a, b)) if a == b => Some(a),
        _ => None,
    };
    let (position, Selected { cell, new, .. }) =
        selected(&each.body).into_iter().find_map(|key| {
            let checks_both = |stmt: &Stmt| {
                let StmtKind::Check(check) = &stmt.kind else { return false };
                let Some(&&Op::Binary(Binary::And, a, b)) = ops.get(&check.holds) else {
                    return false;
                };
                [[a, b], [b, a]]
                    .map(|tests| tests.map(tested))
                    .contains(&[Some(key.old.into()), Some(key.new)])
            };
            Some((each.body.iter().position(checks_both)?, key))
        })?;
    let (mut b, mut each) = (draft.builder(), each.clone());
    let (first, mut holds) = (b.read(cell), new);
    let tests = b.nested(|b| {
        let [x, y] = [first, new].map(|number| b.compare(Comparison::Eq, number, number));
        holds = b.and(x, y);
    });
    if let StmtKind::Check(check) = &mut each.body[position].kind {
        check.holds = holds;
    }
    each.body.splice(position..position, tests);
    b.push(StmtKind::For(each));
    Some(b.finish())
}
