//! Turns the statements of one iteration into those of several.
//!
//! A value with a known step stays a scalar: that of the first lane. A mask says which lanes have
//! reached a statement, and at least one has.

use super::lanes::{self, any_of, splat, within};
use crate::ir::*;
use crate::schedule::stride::Strides;
use std::collections::{HashMap, HashSet};

pub struct Widener<'a> {
    pub strides: &'a Strides,
    pub lanes: u8,
    /// What stands for the names of the scalar body.
    pub names: Renamer,
    /// The loop to leave when a check fails in any lane.
    pub give_up: Option<Label>,
    /// The lanes that have left each loop or block, and that have ended a loop's round early.
    pub left: HashMap<Label, Cell>,
    pub skipping: HashMap<Label, Cell>,
    comparisons: HashMap<Var, (Comparison, Atom, Atom)>,
    /// The cells that must not see an iteration twice, and the lanes that may update them.
    counting: HashSet<Cell>,
    fresh: Option<Atom>,
}

impl<'a> Widener<'a> {
    pub fn new(strides: &'a Strides, lanes: u8, counter: Var, first: Atom) -> Widener<'a> {
        Widener {
            strides,
            lanes,
            names: Renamer::replacing(counter, first),
            give_up: None,
            left: HashMap::new(),
            skipping: HashMap::new(),
            comparisons: HashMap::new(),
            counting: HashSet::new(),
            fresh: None,
        }
    }

    /// Keeps the updates of these cells to the `fresh` lanes.
    pub fn count_once(&mut self, cells: &[Cell], fresh: Atom) {
        self.counting.extend(cells);
        self.fresh = Some(fresh);
    }

    /// The value of the first lane, of something with a known step.
    pub fn first(&self, atom: Atom) -> Atom {
        self.names.atom(atom)
    }

    /// The values of all lanes: a vector, or a scalar that stands for each of them.
    pub fn all(&self, b: &mut Builder, atom: Atom) -> Atom {
        match self.strides.of(atom).step() {
            None | Some(0) => self.first(atom),
            Some(step) => lanes::ramp(b, self.first(atom), step, self.lanes),
        }
    }

    pub fn vector(&self, b: &mut Builder, atom: Atom) -> Atom {
        let values = self.all(b, atom);
        splat(b, values, self.lanes)
    }

    pub fn stmt(&mut self, b: &mut Builder, stmt: &Stmt, mask: Option<Atom>) {
        b.origin = stmt.origin;
        match &stmt.kind {
            StmtKind::Let(var, op) => {
                let value = self.op(b, *var, op, mask);
                self.names.vars.insert(*var, value);
            }
            StmtKind::Declare(cell, value) => {
                let value = self.for_cell(b, *cell, *value);
                self.names.cells.insert(*cell, b.declare(value));
            }
            StmtKind::Write(cell, value) => self.write(b, *cell, *value, mask),
            StmtKind::Allocate(buffer) => self.allocate(b, *buffer),
            StmtKind::Store(address, value) => self.store(b, *address, *value, mask),
            StmtKind::Atomic { address, combine, value, old } => {
                self.atomic(b, *address, *combine, *value, *old, mask);
            }
            StmtKind::Check(check) => self.check(b, check.holds, mask),
            StmtKind::If { condition, then, otherwise } => {
                self.branch(b, *condition, [then, otherwise], mask);
            }
            StmtKind::For(_) | StmtKind::Loop(..) | StmtKind::Labelled(..) => {
                self.scope(b, stmt, mask)
            }
            StmtKind::Break(_) | StmtKind::Continue(_) => self.jump(b, &stmt.kind, mask),
            StmtKind::Accumulate(..) | StmtKind::Print(..) | StmtKind::Barrier => {
                unreachable!("a legal loop has only chains, by now in cells")
            }
        }
    }

    fn op(&mut self, b: &mut Builder, var: Var, op: &Op, mask: Option<Atom>) -> Atom {
        let ty = b.ty(var);
        let mut op = op.clone();
        match op {
            Op::Read(cell) => return b.read(self.names.cell(cell)),
            Op::Load(address) => return self.load(b, ty, address, mask),
            Op::Compare(how, x, y) => drop(self.comparisons.insert(var, (how, x, y))),
            _ => {}
        }
        if self.strides.of(var).step().is_some() {
            op.map_operands(|atom| self.first(atom));
            return b.op(ty, op);
        }
        op.map_operands(|atom| self.all(b, atom));
        if let (Op::Binary(Binary::Div | Binary::Rem, _, divisor), Some(mask)) = (&mut op, mask)
            && ty.is_integer()
            && divisor.integer().is_none_or(|by| by <= 0)
        {
            *divisor = b.select(mask, *divisor, b.like(*divisor, 1));
        }
        b.op(ty, op)
    }

    fn for_cell(&self, b: &mut Builder, cell: Cell, value: Atom) -> Atom {
        match self.strides.of_cell(cell).step() {
            Some(_) => self.first(value),
            None => self.vector(b, value),
        }
    }

    fn write(&mut self, b: &mut Builder, cell: Cell, value: Atom, mut mask: Option<Atom>) {
        let (mut value, wide) = (self.for_cell(b, cell, value), self.names.cell(cell));
        if let Some(fresh) = self.fresh.filter(|_| self.counting.contains(&cell)) {
            mask = Some(within(b, mask, fresh));
        }
        if let (Some(mask), None) = (mask, self.strides.of_cell(cell).step()) {
            let held = b.read(wide);
            value = b.select(mask, value, held);
        }
        b.write(wide, value);
    }

    fn check(&mut self, b: &mut Builder, holds: Atom, mask: Option<Atom>) {
        let give_up = self.give_up.expect("a body with checks has a scalar loop behind it");
        let doubt = match self.holds_throughout(b, holds) {
            Some(certain) => b.not(certain),
            None => crate::scalar::Constant::bool(true).into(),
        };
        b.when(doubt, |b| {
            let fails = b.not(self.first(holds));
            let fails = within(b, mask, fails);
            let fails = any_of(b, fails);
            b.when(fails, |b| b.push(StmtKind::Break(give_up)));
        });
    }

    /// A scalar test that is enough for a comparison of a ramp with a bound to hold in all lanes.
    fn holds_throughout(&self, b: &mut Builder, holds: Atom) -> Option<Atom> {
        let (mut how, mut ramp, mut bound) = *self.comparisons.get(&holds.var()?)?;
        if self.strides.is_invariant(ramp) {
            (how, ramp, bound) = (how.mirrored(), bound, ramp);
        }
        let step = self.strides.of(ramp).step().filter(|&step| step != 0)?;
        let (ty, reach) = (b.ty(ramp), i128::from(step) * i128::from(self.lanes - 1));
        if !self.strides.is_invariant(bound) || reach.abs() > ty.signed().limits().1 {
            return None;
        }
        let (first, bound) = (self.first(ramp), self.first(bound));
        let last = b.add(first, b.like(first, reach));
        let (low, high) = if step > 0 { (first, last) } else { (last, first) };
        let holds = match how {
            Comparison::Lt | Comparison::Le => b.compare(how, high, bound),
            Comparison::Gt | Comparison::Ge => b.compare(how, low, bound),
            Comparison::Ne => {
                let below = b.compare(Comparison::Lt, high, bound);
                let above = b.compare(Comparison::Gt, low, bound);
                b.or(below, above)
            }
            Comparison::Eq => return None,
        };
        let unwrapped = b.compare(Comparison::Le, low, high);
        Some(b.and(holds, unwrapped))
    }
}
