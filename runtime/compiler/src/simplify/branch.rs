//! What cells hold after an `If`, and the `If`s that become selects or checks.

use super::forward::{Effects, Forward, Key, diverges};
use crate::ir::*;
use crate::scalar::Scalar;
use std::collections::{BTreeSet, HashSet};

/// The work, in additions, that may be done on both sides of a branch in order to lose the branch.
const SPECULATION: u32 = 16;

/// One side of an `If`.
struct Side {
    block: Block,
    /// What each of the changed cells holds at its end, where that is known.
    values: Vec<Option<Atom>>,
}

impl Forward<'_> {
    pub fn branch(&mut self, condition: Atom, then: Block, otherwise: Block) {
        if let Some(holds) = condition.integer() {
            return self.statements(if holds != 0 { then } else { otherwise });
        }
        if self.assertion(condition, &then, false) {
            return self.statements(otherwise);
        }
        if self.assertion(condition, &otherwise, true) {
            return self.statements(then);
        }
        let cells = Effects::of(then.iter().chain(&otherwise)).cells;
        for &cell in &cells {
            self.value(self.symbols.cells[cell].ty, Op::Read(cell));
        }
        let mut sides = [(then, true), (otherwise, false)].map(|(block, holds)| {
            let (block, values) = self.nested(|pass| {
                pass.assume(condition, holds);
                pass.statements(block);
                cells.iter().map(|&cell| pass.known.get(&Key::Cell(cell))).collect()
            });
            Side { block, values }
        });
        let flattened = self.speculate(&mut sides, &cells);
        let leaves = sides.each_ref().map(|side| side.block.last().is_some_and(diverges));
        let [then, otherwise] = sides.each_ref().map(Side::lasting_values);
        self.push_if(condition, sides.map(|side| side.block));
        if leaves[0] != leaves[1] {
            self.assume(condition, leaves[1]);
        }
        for (&cell, values) in cells.iter().zip(then.into_iter().zip(otherwise)) {
            let value = match (leaves, values) {
                ([true, _], (_, value)) | ([_, true], (value, _)) => value,
                (_, (Some(a), Some(b))) => {
                    Some(self.value(self.symbols.cells[cell].ty, Op::Select(condition, a, b)))
                }
                _ => None,
            };
            if let Some(value) = value.filter(|_| flattened) {
                self.push(StmtKind::Write(cell, value));
            }
            self.known.set(Key::Cell(cell), value);
        }
    }

    fn push_if(&mut self, mut condition: Atom, [mut then, mut otherwise]: [Block; 2]) {
        if then.is_empty() {
            if otherwise.is_empty() {
                return;
            }
            condition = self.value(Scalar::Bool, Op::Unary(Unary::Not, condition));
            std::mem::swap(&mut then, &mut otherwise);
        }
        self.push(StmtKind::If { condition, then, otherwise });
    }

    /// If `side` does nothing but fault, checks that `condition` is `wanted` instead.
    fn assertion(&mut self, condition: Atom, side: &[Stmt], wanted: bool) -> bool {
        let [stmt @ Stmt { kind: StmtKind::Check(check), .. }] = side else { return false };
        if !diverges(stmt) {
            return false;
        }
        let op = if wanted { Op::Copy(condition) } else { Op::Unary(Unary::Not, condition) };
        let check = Check { holds: self.value(Scalar::Bool, op), ..check.clone() };
        self.statements(vec![Stmt::new(StmtKind::Check(check), stmt.origin)]);
        true
    }

    /// If the sides only check, and write cheap values to cells, computes those values before the
    /// branch and takes the writes out. The checks stay under their guard.
    fn speculate(&mut self, sides: &mut [Side; 2], cells: &BTreeSet<Cell>) -> bool {
        let mut budget = SPECULATION;
        let mut needed = HashSet::new();
        for side in &*sides {
            let simple = side.block.iter().all(|stmt| match stmt.kind {
                StmtKind::Write(..) | StmtKind::Declare(..) => true,
                _ => only_checks(stmt, cells),
            });
            if !simple || side.values.contains(&None) || side.block.last().is_some_and(diverges) {
                return false;
            }
            needed.extend(side.values.iter().filter_map(|value| value.and_then(Atom::var)));
            for stmt in side.block.iter().rev() {
                if let StmtKind::Let(var, op) = &stmt.kind
                    && needed.contains(var)
                {
                    match cost(self.symbols.vars[*var].ty, op).and_then(|c| budget.checked_sub(c)) {
                        Some(left) => budget = left,
                        None => return false,
                    }
                    op.for_each_operand(|atom| needed.extend(atom.var()));
                }
            }
        }
        for side in sides {
            for stmt in std::mem::take(&mut side.block) {
                match stmt.kind {
                    StmtKind::Let(var, _) if needed.contains(&var) => self.out.push(stmt),
                    StmtKind::Write(cell, _) if cells.contains(&cell) => {}
                    _ => side.block.push(stmt),
                }
            }
        }
        true
    }
}

impl Side {
    /// The values that are still in scope after the side.
    fn lasting_values(&self) -> Vec<Option<Atom>> {
        if self.values.is_empty() {
            return Vec::new();
        }
        let own: HashSet<Atom> =
            self.block.iter().filter_map(Stmt::defines).map(Atom::Var).collect();
        self.values.iter().map(|value| value.filter(|value| !own.contains(value))).collect()
    }
}

/// Whether a statement has no effect but a fault, and reads none of `cells`.
fn only_checks(stmt: &Stmt, cells: &BTreeSet<Cell>) -> bool {
    match &stmt.kind {
        StmtKind::Let(_, Op::Read(cell)) => !cells.contains(cell),
        StmtKind::Let(..) | StmtKind::Check(_) => true,
        StmtKind::If { .. } => stmt.blocks().flatten().all(|inner| only_checks(inner, cells)),
        _ => false,
    }
}

/// What an operation costs, unless it must stay under its guard or is too dear to waste.
fn cost(ty: Scalar, op: &Op) -> Option<u32> {
    match *op {
        Op::Load(_) | Op::Unary(Unary::Math(_), _) => None,
        Op::Binary(Binary::Pow | Binary::PowInt | Binary::Atan2 | Binary::Hypot, ..) => None,
        Op::Binary(Binary::Div, ..) | Op::Unary(Unary::Sqrt, _) if ty.is_float() => Some(6),
        Op::Binary(Binary::Div | Binary::Rem, _, divisor) => (divisor.integer()? > 0).then_some(4),
        Op::Read(_) => Some(0),
        _ => Some(1),
    }
}
