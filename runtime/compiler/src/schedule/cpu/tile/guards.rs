//! Takes guards out of a product's update, where a selection would cost more than the arithmetic.

use super::product::{Product, Side};
use crate::interpret::identity;
use crate::ir::*;
use crate::schedule::restructure::{Effects, Freedom};
use crate::schedule::stride::Strides;
use std::collections::{BTreeSet, HashMap};

/// A term `x * y` that is added under a guard which follows the side of `x`. Packing makes that
/// zero where the guard fails. The sum is then the same without the guard, while `y` is finite.
pub struct Blank {
    pub guard: Atom,
    pub x: Var,
    pub y: Var,
    /// The choice between the sum with the term and without.
    choice: Var,
}

impl Product {
    /// Fills in the `guard`, or else the `blanks`.
    pub fn sift(&mut self, symbols: &Symbols, axes: [Var; 2], freedom: &Freedom) {
        if self
            .update
            .iter()
            .all(|stmt| matches!(stmt.kind, StmtKind::Let(..) | StmtKind::Write(..)))
        {
            let [down, across] =
                axes.map(|it| Strides::along(symbols, &self.depth.body, it, freedom));
            self.guard_rows(&across);
            self.blanks = self.find_blanks(symbols, [&down, &across]);
            // A zero would change a sum of -0. One that starts elsewhere never comes to that.
            let is_term = |stmt: &Stmt| match stmt.kind {
                StmtKind::Write(_, sum) => self.blanks.iter().any(|it| sum == it.choice.into()),
                _ => true,
            };
            let starts_elsewhere = |&(_, first): &(Cell, Atom)| {
                first.constant().is_some_and(|it| it != identity(Combine::Add, it.ty()))
            };
            if !self.update.iter().all(is_term) || !self.cells.iter().all(starts_elsewhere) {
                self.blanks.clear();
            }
        }
    }

    /// The update without the guards of the blanks.
    pub fn unguarded(&self) -> Block {
        let mut update = self.update.clone();
        take_first(&mut update, &self.blanks.iter().map(|blank| blank.choice).collect());
        update
    }

    fn guard_rows(&mut self, across: &Strides) {
        let (ops, mut guards, mut choices) =
            (definitions(&self.update), BTreeSet::new(), BTreeSet::new());
        for stmt in &self.update {
            let StmtKind::Write(cell, value) = stmt.kind else { continue };
            match ops.get(&value).copied() {
                Some(&Op::Select(guard, _, old))
                    if ops.get(&old).copied() == Some(&Op::Read(cell)) =>
                {
                    guards.insert(guard);
                    choices.extend(value.var());
                }
                _ => return,
            }
        }
        self.guard = guards.pop_first().filter(|&it| guards.is_empty() && across.is_invariant(it));
        if self.guard.is_some() {
            take_first(&mut self.update, &choices);
            let used = Effects::of(&self.update).free;
            self.operands.retain(|(var, _)| used.contains(var));
        }
    }

    fn find_blanks(&self, symbols: &Symbols, [down, across]: [&Strides; 2]) -> Vec<Blank> {
        let (ops, mut uses) = (definitions(&self.update), HashMap::<Atom, usize>::new());
        // Reads of a cell between the same writes are one value.
        let (mut held, mut same) = (HashMap::new(), HashMap::new());
        for stmt in &self.update {
            stmt.for_each_operand(|atom| *uses.entry(atom).or_default() += 1);
            match stmt.kind {
                StmtKind::Let(var, Op::Read(cell)) => {
                    same.insert(Atom::from(var), *held.entry(cell).or_insert(Atom::from(var)));
                }
                StmtKind::Write(cell, value) => drop(held.insert(cell, value)),
                _ => {}
            }
        }
        let value = |atom: Atom| same.get(&atom).copied().unwrap_or(atom);
        let only = |atom: Atom| ops.get(&atom).copied().filter(|_| uses[&atom] == 1);
        let side = |var: Var| Some(self.operands.iter().find(|it| it.0 == var)?.1);
        let mut sums: BTreeSet<Atom> = same.keys().copied().collect();
        let blank = |stmt: &Stmt| {
            let StmtKind::Let(choice, Op::Select(guard, sum, old)) = stmt.kind else { return None };
            sums.get(&old)?;
            let term = match *only(sum)? {
                Op::Binary(Binary::Add | Binary::Sub, first, term)
                    if value(first) == value(old) =>
                {
                    term
                }
                Op::Binary(Binary::Add, term, second) if value(second) == value(old) => term,
                _ => return None,
            };
            let Op::Binary(Binary::Mul, Atom::Var(x), Atom::Var(y)) = *only(term)? else {
                return None;
            };
            let blank = [(x, y), (y, x)].into_iter().find_map(|(x, y)| {
                let along = if side(x)? == Side::Row { across } else { down };
                let suits =
                    side(x)? != side(y)? && uses[&x.into()] == 1 && along.is_invariant(guard);
                (suits && symbols.vars[x].ty.is_float()).then_some(Blank { guard, x, y, choice })
            })?;
            sums.insert(choice.into());
            Some(blank)
        };
        self.update.iter().filter_map(blank).collect()
    }
}

/// Has each of these selections give its first value.
fn take_first(update: &mut Block, choices: &BTreeSet<Var>) {
    for stmt in update.iter_mut() {
        if let StmtKind::Let(var, Op::Select(_, first, _)) = stmt.kind
            && choices.contains(&var)
        {
            stmt.kind = StmtKind::Let(var, Op::Copy(first));
        }
    }
    prune(update);
}
