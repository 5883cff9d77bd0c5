//! How each value of a loop's body changes from one iteration to the next.
//!
//! Think of neighbouring iterations running side by side, statement by statement. A stride compares
//! what they compute at the same statement, in those of them that reach it.

use super::restructure::{Effects, Freedom};
use crate::ir::*;
use crate::scalar::{Constant, Scalar};
use std::collections::{HashMap, HashSet};

/// No schedule runs more iterations side by side.
const SIDE_BY_SIDE: u64 = 128;

/// The difference between the values of two neighbouring iterations, modulo the size of their type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stride {
    Invariant,
    /// Never zero.
    Constant(i64),
    /// The same between all neighbours, but not a constant.
    Uniform,
    Irregular,
}

impl Stride {
    /// The step, if it is known.
    pub fn step(self) -> Option<i64> {
        match self {
            Stride::Invariant => Some(0),
            Stride::Constant(step) => Some(step),
            Stride::Uniform | Stride::Irregular => None,
        }
    }

    fn wrapped(ty: Scalar, step: i64) -> Stride {
        match Constant::integer(ty.signed(), step.into()).as_integer() {
            0 => Stride::Invariant,
            step => Stride::Constant(step as i64),
        }
    }

    fn scaled(self, ty: Scalar, factor: Option<i128>) -> Stride {
        match (self, factor) {
            (Stride::Constant(step), Some(by)) => Stride::wrapped(ty, step.wrapping_mul(by as i64)),
            (Stride::Constant(_), None) => Stride::Uniform,
            _ => self,
        }
    }

    fn plus(self, ty: Scalar, other: Stride) -> Stride {
        match (self.step(), other.step()) {
            (Some(a), Some(b)) => Stride::wrapped(ty, a.wrapping_add(b)),
            _ => self.or(other),
        }
    }

    /// The stride of a value that is one or the other, in all iterations alike.
    fn or(self, other: Stride) -> Stride {
        match (self, other) {
            _ if self == other => self,
            (Stride::Irregular, _) | (_, Stride::Irregular) => Stride::Irregular,
            _ => Stride::Uniform,
        }
    }
}

/// The strides of a body along one counter. What is defined outside the body is invariant.
#[derive(Clone, Debug, Default)]
pub struct Strides {
    vars: HashMap<Var, Stride>,
    cells: HashMap<Cell, Stride>,
    diverging: HashSet<Label>,
    broken: HashSet<Label>,
    continued: HashSet<Label>,
}

impl Strides {
    pub fn along(symbols: &Symbols, body: &[Stmt], counter: Var, freedom: &Freedom) -> Strides {
        Strides::assuming(symbols, body, counter, freedom, &[])
    }

    /// As [`Strides::along`], for a caller that makes sure that the `same` variables are invariant.
    pub fn assuming(
        symbols: &Symbols,
        body: &[Stmt],
        counter: Var,
        freedom: &Freedom,
        same: &[Var],
    ) -> Strides {
        let effects = Effects::of(body);
        let mut strides = Strides::default();
        strides.vars.insert(counter, Stride::Constant(1));
        strides.cells.extend(effects.written.iter().map(|&cell| (cell, Stride::Irregular)));
        let (declared, entered) = (HashMap::new(), HashMap::new());
        let mut search = Search {
            symbols,
            freedom,
            same,
            effects,
            strides,
            declared,
            entered,
            parties: 0,
            raised: true,
        };
        while std::mem::take(&mut search.raised) {
            search.block(body, Party::ALL);
        }
        search.strides
    }

    pub fn of(&self, atom: impl Into<Atom>) -> Stride {
        atom.into().var().and_then(|var| self.vars.get(&var).copied()).unwrap_or(Stride::Invariant)
    }

    pub fn of_cell(&self, cell: Cell) -> Stride {
        self.cells.get(&cell).copied().unwrap_or(Stride::Invariant)
    }

    pub fn is_invariant(&self, atom: impl Into<Atom>) -> bool {
        self.of(atom) == Stride::Invariant
    }

    /// Whether iterations may leave this loop or block at different times.
    pub fn diverges(&self, label: Label) -> bool {
        self.diverging.contains(&label)
    }

    /// Whether some iterations may take this `Break` or `Continue` while others in its target do not.
    pub fn parts(&self, jump: &StmtKind) -> bool {
        match jump {
            StmtKind::Break(label) => self.broken.contains(label),
            StmtKind::Continue(label) => self.continued.contains(label),
            _ => false,
        }
    }

    /// Whether some round of this loop may end early for only some iterations.
    pub fn is_continued(&self, label: Label) -> bool {
        self.continued.contains(&label)
    }
}

/// Names the set of iterations that reach a statement. Equal names are equal sets.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Party(u32);

impl Party {
    const ALL: Party = Party(0);
}

/// Starts from the best case, and gives ground until nothing changes.
struct Search<'a> {
    symbols: &'a Symbols,
    freedom: &'a Freedom,
    same: &'a [Var],
    effects: Effects,
    strides: Strides,
    declared: HashMap<Cell, Party>,
    /// Who enters each loop or block, and who starts a round of it.
    entered: HashMap<Label, (Party, Party)>,
    parties: u32,
    raised: bool,
}

impl Search<'_> {
    fn fewer(&mut self) -> Party {
        self.parties += 1;
        Party(self.parties)
    }

    /// Returns the jumps out of the block that only some iterations take.
    fn block(&mut self, block: &[Stmt], mut party: Party) -> Vec<Label> {
        let mut escapes = Vec::new();
        for stmt in block {
            let taken = self.stmt(stmt, party);
            if !taken.is_empty() {
                party = self.fewer();
                escapes.extend(taken);
            }
        }
        escapes
    }

    fn stmt(&mut self, stmt: &Stmt, party: Party) -> Vec<Label> {
        match &stmt.kind {
            StmtKind::Let(var, op) => {
                let stride = self.op(*var, op, party);
                self.strides.vars.insert(*var, stride);
            }
            StmtKind::Atomic { old: Some(var), .. } => {
                self.strides.vars.insert(*var, Stride::Irregular);
            }
            StmtKind::Declare(cell, value) => {
                self.declared.insert(*cell, party);
                self.assign(*cell, self.strides.of(*value));
            }
            StmtKind::Write(cell, value) if self.declared.get(cell) == Some(&party) => {
                self.assign(*cell, self.strides.of(*value));
            }
            StmtKind::Write(cell, _) => self.assign(*cell, Stride::Irregular),
            StmtKind::If { condition, then, otherwise } => {
                let agree = self.strides.is_invariant(*condition);
                let side = |search: &mut Self, block| {
                    let party = if agree { party } else { search.fewer() };
                    search.block(block, party)
                };
                return [side(self, then), side(self, otherwise)].concat();
            }
            StmtKind::For(each) => {
                if !self.strides.is_invariant(each.start) || !self.strides.is_invariant(each.end) {
                    self.raised |= self.strides.diverging.insert(each.label);
                }
                self.strides.vars.insert(each.counter, self.strides.of(each.start));
                return self.scope(each.label, &each.body, party, true);
            }
            StmtKind::Loop(label, body) => return self.scope(*label, body, party, true),
            StmtKind::Labelled(label, body) => return self.scope(*label, body, party, false),
            StmtKind::Break(label) => {
                if self.entered.get(label).map_or(Party::ALL, |parties| parties.0) != party {
                    self.raised |= self.strides.broken.insert(*label);
                    self.raised |= self.strides.diverging.insert(*label);
                }
                return self.strides.broken.get(label).copied().into_iter().collect();
            }
            StmtKind::Continue(label) => {
                if self.entered.get(label).map_or(Party::ALL, |parties| parties.1) != party {
                    self.raised |= self.strides.continued.insert(*label);
                }
                return self.strides.continued.get(label).copied().into_iter().collect();
            }
            _ => {}
        }
        Vec::new()
    }

    fn scope(&mut self, label: Label, body: &[Stmt], party: Party, repeats: bool) -> Vec<Label> {
        let apart = self.strides.diverges(label) || self.strides.is_continued(label);
        let round = if repeats && apart { self.fewer() } else { party };
        self.entered.insert(label, (party, round));
        let mut escapes = self.block(body, round);
        escapes.retain(|&target| target != label);
        if !escapes.is_empty() {
            self.raised |= self.strides.diverging.insert(label);
        }
        escapes
    }

    fn assign(&mut self, cell: Cell, stride: Stride) {
        let held = self.strides.cells.get(&cell).copied();
        let joined = held.map_or(stride, |held| held.or(stride));
        self.raised |= held.is_some_and(|held| held != joined);
        self.strides.cells.insert(cell, joined);
    }

    fn op(&self, var: Var, op: &Op, party: Party) -> Stride {
        let ty = self.symbols.vars[var].ty;
        let of = |atom: Atom| self.strides.of(atom);
        let fixed = |atom: Atom| of(atom) == Stride::Invariant;
        match *op {
            _ if self.same.contains(&var) => Stride::Invariant,
            Op::Read(cell) => self.strides.of_cell(cell),
            Op::Load(address) if self.effects.stored.contains(&address.buffer) => Stride::Irregular,
            // Each iteration has its own, even of an array that it never stores in.
            Op::Load(address) if self.effects.allocated.contains(&address.buffer) => {
                Stride::Irregular
            }
            _ if op.operands().into_iter().all(fixed) => Stride::Invariant,
            _ if !ty.is_integer() => Stride::Irregular,
            Op::Copy(a) => of(a),
            Op::Unary(Unary::Neg | Unary::Not, a) => of(a).scaled(ty, Some(-1)),
            Op::Binary(Binary::Add, a, b) => of(a).plus(ty, of(b)),
            Op::Binary(Binary::Sub, a, b) => of(a).plus(ty, of(b).scaled(ty, Some(-1))),
            Op::Binary(Binary::Mul, a, b) if fixed(b) => of(a).scaled(ty, b.integer()),
            Op::Binary(Binary::Mul, a, b) if fixed(a) => of(b).scaled(ty, a.integer()),
            Op::Binary(Binary::Shl, a, b) if fixed(b) => {
                of(a).scaled(ty, b.integer().map(|by| 1 << (by as u32 % ty.bits())))
            }
            Op::Select(condition, a, b) if fixed(condition) => of(a).or(of(b)),
            Op::Cast(a) | Op::Bits(a) if self.symbols.ty(a).is_integer() => {
                let from = self.symbols.ty(a);
                // An iteration that does not get here has no bounds, so its value may have wrapped.
                // A steady signed value is too far from its limits for a small step to do that.
                let small =
                    |step: i64| step.unsigned_abs() < (1 << (from.bits() - 2)) / SIDE_BY_SIDE;
                let safe =
                    party == Party::ALL || from.is_signed() && of(a).step().is_some_and(small);
                if ty.bits() <= from.bits() || self.freedom.is_steady(var) && safe {
                    of(a).scaled(ty, Some(1))
                } else {
                    Stride::Irregular
                }
            }
            _ => Stride::Irregular,
        }
    }
}
