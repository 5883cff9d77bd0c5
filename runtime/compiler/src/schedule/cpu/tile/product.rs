//! Recognises the reuse that tiles exploit.
//!
//! It is that of a matrix product, whatever the arithmetic: an inner loop updates cells from values
//! that depend on the row or on the column, and never loads by both.

use super::guards::Blank;
use crate::ir::*;
use crate::kernel::rewrite;
use crate::schedule::restructure::{Effects, Freedom, slice};
use crate::schedule::stride::Strides;
use crate::schedule::structure::Space;
use std::collections::{BTreeSet, HashMap};

/// A space's body, taken apart.
pub struct Product {
    /// The definitions before the inner loop.
    pub lets: Block,
    /// The cells, with their first values.
    pub cells: Vec<(Cell, Atom)>,
    /// The inner loop, with all the definitions that it needs inside it.
    pub depth: For,
    /// What the inner loop computes from memory for a row, or for a column, alone.
    pub operands: Vec<(Var, Side)>,
    /// The inner loop's body, given those.
    pub update: Block,
    pub after: Block,
    /// Only the steps in which this holds have an update. It is the same along a row.
    pub guard: Option<Atom>,
    pub blanks: Vec<Blank>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Row,
    Column,
}

impl Product {
    /// Whether an update only adds up products, which need no register in between.
    pub fn only_multiplies_and_adds(&self) -> bool {
        let mut operations = Vec::new();
        walk(&self.unguarded(), &mut |stmt| match &stmt.kind {
            StmtKind::Let(_, Op::Read(_) | Op::Copy(_)) => {}
            StmtKind::Let(_, op) => operations.push(op.clone()),
            _ => {}
        });
        use Binary::{Add, Mul, Sub};
        let is_term =
            |pair: &[Op]| matches!(pair, [Op::Binary(Mul, ..), Op::Binary(Add | Sub, ..)]);
        operations.len() < 2 || operations.chunks(2).all(is_term)
    }

    /// A space that is cells, a loop that updates them, and what follows. Nothing is packed.
    pub fn unpacked(space: &Space) -> Option<Product> {
        let at = space.body.iter().position(|stmt| matches!(stmt.kind, StmtKind::For(_)))?;
        let StmtKind::For(mut depth) = space.body[at].kind.clone() else { return None };
        let (mut lets, mut cells) = (Block::new(), Vec::new());
        for stmt in &space.body[..at] {
            match stmt.kind {
                StmtKind::Declare(cell, first) => cells.push((cell, first)),
                StmtKind::Let(_, Op::Read(_)) => return None,
                StmtKind::Let(..) => lets.push(stmt.clone()),
                _ => return None,
            }
        }
        let (outside, effects) = (Effects::of(&space.body).free, Effects::of(&depth.body));
        let is_axis = |var| space.axes.iter().any(|axis| axis.counter == var);
        let known = |bound: Atom| bound.var().is_none_or(|v| outside.contains(&v) && !is_axis(v));
        let plain = effects.only_computes() && effects.escapes.is_empty() && !effects.checks;
        if space.ordered
            || !plain
            || effects.written.is_empty()
            || !known(depth.start)
            || !known(depth.end)
        {
            return None;
        }
        let needed: Vec<Atom> = effects.free.iter().map(|&var| var.into()).collect();
        depth.body.splice(0..0, slice(&lets, &needed));
        let (update, after) = (depth.body.clone(), space.body[at + 1..].to_vec());
        Some(Product {
            lets,
            cells,
            depth,
            operands: Vec::new(),
            update,
            after,
            guard: None,
            blanks: Vec::new(),
        })
    }

    /// The same, if all that it loads can be packed by the row or by the column.
    pub fn packed(self, symbols: &Symbols, axes: [Var; 2], freedom: &Freedom) -> Option<Product> {
        let (operands, update) = separate(symbols, &self.depth.body, axes, freedom);
        // A tile runs past the edges, where only arithmetic is harmless.
        let mut risky = |stmt: &Stmt| match &stmt.kind {
            StmtKind::Let(var, Op::Binary(Binary::Div | Binary::Rem, ..)) => {
                !symbols.vars[*var].ty.is_float()
            }
            _ => {
                stmt.address().is_some()
                    || matches!(stmt.kind, StmtKind::For(_) | StmtKind::Loop(..))
            }
        };
        let has = |side| operands.iter().any(|operand| operand.1 == side);
        let suits = has(Side::Row) && has(Side::Column) && !any(&update, &mut risky);
        suits.then_some(Product { operands, update, ..self })
    }

    /// The cells that only ever take their minimum or maximum with something, and the update with
    /// plain comparisons for those. It is the same while no such cell holds a NaN, and a third of
    /// the instructions.
    pub fn without_nans(&self, symbols: &mut Symbols) -> (Vec<Cell>, Block) {
        let (mut reads, mut extremes) = (HashMap::new(), HashMap::new());
        let mut cells: HashMap<Cell, bool> = HashMap::new();
        walk(&self.update, &mut |stmt| match stmt.kind {
            StmtKind::Let(var, Op::Read(cell)) => drop(reads.insert(Atom::from(var), cell)),
            StmtKind::Let(var, Op::Binary(Binary::Min | Binary::Max, x, y))
                if symbols.ty(x).is_float() =>
            {
                let sides = [(x, y), (y, x)].into_iter();
                let mut sides =
                    sides.filter_map(|(held, new)| Some((*reads.get(&held)?, held, new)));
                extremes.extend(sides.next().map(|found| (Atom::from(var), found)));
            }
            StmtKind::Write(cell, value) => {
                *cells.entry(cell).or_insert(true) &=
                    extremes.get(&value).is_some_and(|found| found.0 == cell);
            }
            _ => {}
        });
        let own = self.cells.iter().map(|&(cell, _)| cell);
        let cells: Vec<Cell> = own.filter(|cell| cells.get(cell) == Some(&true)).collect();
        let mut update = self.unguarded();
        rewrite(symbols, &mut update, &mut |b, stmt| {
            let found = stmt.defines().and_then(|var| extremes.get(&var.into()));
            match (&stmt.kind, found) {
                (&StmtKind::Let(var, Op::Binary(op, ..)), Some(&(cell, held, new)))
                    if cells.contains(&cell) =>
                {
                    let how = if op == Binary::Min { Comparison::Lt } else { Comparison::Gt };
                    let wins = b.compare(how, new, held);
                    b.push(StmtKind::Let(var, Op::Select(wins, new, held)));
                }
                _ => b.block.push(stmt),
            }
        });
        (cells, update)
    }
}

/// Takes out of `body` the last values that come from memory or from a division, and from one side alone.
fn separate(
    symbols: &Symbols,
    body: &Block,
    axes: [Var; 2],
    freedom: &Freedom,
) -> (Vec<(Var, Side)>, Block) {
    let [down, across] = axes.map(|axis| Strides::along(symbols, body, axis, freedom));
    let (mut one_sided, mut running) = (HashMap::new(), BTreeSet::new());
    let mut update = Block::new();
    for stmt in body {
        if let StmtKind::Let(var, op) = &stmt.kind {
            let operands: Vec<Var> = op.operands().into_iter().filter_map(Atom::var).collect();
            let divides = matches!(op, Op::Binary(Binary::Div | Binary::Rem, ..));
            let loaded = divides
                || matches!(op, Op::Load(_))
                || operands.iter().any(|var| one_sided.contains_key(var));
            let side = match (across.is_invariant(*var), down.is_invariant(*var)) {
                (true, _) => Some(Side::Row),
                (_, true) => Some(Side::Column),
                _ => None,
            };
            if matches!(op, Op::Read(_)) || operands.iter().any(|var| running.contains(var)) {
                running.insert(*var);
            } else if let (Some(side), true) = (side, loaded) {
                one_sided.insert(*var, side);
                continue;
            }
        }
        update.push(stmt.clone());
    }
    prune(&mut update);
    let used = Effects::of(&update).free;
    (used.into_iter().filter_map(|var| Some((var, *one_sided.get(&var)?))).collect(), update)
}
