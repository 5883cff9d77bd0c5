//! Runs statements in order.

use super::{Failure, Memory, Reduced, combine, compare, evaluate};
use crate::Table;
use crate::ir::*;
use crate::scalar::{Constant, Scalar};
use std::collections::BTreeMap;

pub(super) struct Machine<'a, M> {
    symbols: &'a Symbols,
    pub values: Values,
    pub reduced: Reduced,
    cells: Table<Cell, Constant>,
    private: BTreeMap<BufferId, Vec<u8>>,
    memory: &'a mut M,
}

/// How a block ends.
pub(super) enum Flow {
    Next,
    Break(Label),
    Continue(Label),
}

impl<'a, M: Memory> Machine<'a, M> {
    pub fn new(symbols: &'a Symbols, values: Values, reduced: Reduced, memory: &'a mut M) -> Self {
        let cells = symbols.cells.values().map(|cell| Constant::zero(cell.ty)).collect();
        Machine { symbols, values, reduced, cells, private: BTreeMap::new(), memory }
    }

    pub fn run(&mut self, block: &[Stmt]) -> Result<(), Failure> {
        self.block(block).map(|_| ())
    }

    pub fn run_for(&mut self, each: &For) -> Result<Flow, Failure> {
        let ty = self.symbols.vars[each.counter].ty;
        let mut flow = Flow::Next;
        for counter in self.get(each.start).as_integer()..self.get(each.end).as_integer() {
            self.values[each.counter] = Some(Constant::integer(ty, counter));
            self.memory.iteration(each.label, counter as u64);
            if let Some(exit) = self.round(each.label, &each.body)? {
                flow = exit;
                break;
            }
        }
        self.memory.leave(each.label);
        Ok(flow)
    }

    /// Runs the body of a loop once. If the loop ends, gives what happens after it.
    fn round(&mut self, label: Label, body: &[Stmt]) -> Result<Option<Flow>, Failure> {
        Ok(match self.block(body)? {
            Flow::Next => None,
            Flow::Continue(target) if target == label => None,
            Flow::Break(target) if target == label => Some(Flow::Next),
            outer => Some(outer),
        })
    }

    fn block(&mut self, block: &[Stmt]) -> Result<Flow, Failure> {
        for stmt in block {
            match self.statement(stmt)? {
                Flow::Next => {}
                exit => return Ok(exit),
            }
        }
        Ok(Flow::Next)
    }

    fn statement(&mut self, stmt: &Stmt) -> Result<Flow, Failure> {
        match &stmt.kind {
            StmtKind::Let(var, op) => {
                self.values[*var] = Some(self.op(op, self.symbols.vars[*var].ty, stmt.origin));
            }
            StmtKind::Declare(cell, value) | StmtKind::Write(cell, value) => {
                self.cells[*cell] = self.get(*value);
            }
            StmtKind::Allocate(buffer) => {
                if let Storage::Private { bytes } = self.symbols.buffers[*buffer].storage {
                    self.private.entry(*buffer).or_insert_with(|| vec![0; bytes]);
                }
            }
            StmtKind::Store(address, value) => self.store(*address, self.get(*value), stmt.origin),
            StmtKind::If { condition, then, otherwise } => {
                return self.block(if self.get(*condition).bits() != 0 { then } else { otherwise });
            }
            StmtKind::For(each) => return self.run_for(each),
            StmtKind::Loop(label, body) => loop {
                if let Some(exit) = self.round(*label, body)? {
                    return Ok(exit);
                }
            },
            StmtKind::Labelled(label, body) => {
                return Ok(self.round(*label, body)?.unwrap_or(Flow::Next));
            }
            StmtKind::Break(label) => return Ok(Flow::Break(*label)),
            StmtKind::Continue(label) => return Ok(Flow::Continue(*label)),
            StmtKind::Check(check) => {
                if self.get(check.holds).bits() == 0 {
                    return Err(Failure { id: check.id, operands: self.all(&check.operands) });
                }
            }
            StmtKind::Accumulate(reduction, parts) => self.accumulate(*reduction, parts),
            StmtKind::Atomic { address, combine, value, old } => {
                let held = self.update(*address, *combine, self.get(*value), stmt.origin);
                if let Some(old) = old {
                    self.values[*old] = Some(held);
                }
            }
            StmtKind::Print(message, operands) => self.memory.print(*message, &self.all(operands)),
            StmtKind::Barrier => unreachable!("only a kernel has barriers"),
        }
        Ok(Flow::Next)
    }

    fn get(&self, atom: Atom) -> Constant {
        match atom {
            Atom::Const(constant) => constant,
            Atom::Var(var) => self.values[var].expect("a variable is defined before its use"),
        }
    }

    fn all(&self, atoms: &[Atom]) -> Vec<Constant> {
        atoms.iter().map(|&atom| self.get(atom)).collect()
    }

    fn op(&mut self, op: &Op, ty: Scalar, origin: Origin) -> Constant {
        match *op {
            Op::Read(cell) => self.cells[cell],
            Op::Load(address) => self.load(address, ty, origin),
            Op::Reduced(reduction, part) => self.reduced[reduction][part],
            _ => evaluate(op, ty, |atom| Some(self.get(atom))).expect("a nest is scalar"),
        }
    }

    fn offset(&self, address: Address) -> usize {
        let unit = self.symbols.buffers[address.buffer].unit();
        (self.get(address.index).bits() as usize).saturating_mul(unit)
    }

    fn load(&mut self, address: Address, ty: Scalar, origin: Origin) -> Constant {
        let offset = self.offset(address);
        match &self.symbols.buffers[address.buffer].storage {
            // A prologue may look up an entry before the check that refuses its index.
            Storage::Table(bytes) => table_entry(bytes, offset, ty).unwrap_or(Constant::zero(ty)),
            Storage::Private { .. } => {
                Constant::from_bytes(ty, &self.private[&address.buffer][offset..])
            }
            _ => self.memory.load(address.buffer, offset, ty, origin),
        }
    }

    fn store(&mut self, address: Address, value: Constant, origin: Origin) {
        let (offset, size) = (self.offset(address), value.ty().size());
        match self.private.get_mut(&address.buffer) {
            Some(bytes) => {
                bytes[offset..][..size].copy_from_slice(&value.bits().to_le_bytes()[..size]);
            }
            None => self.memory.store(address.buffer, offset, value, origin),
        }
    }

    fn update(&mut self, at: Address, how: Combine, value: Constant, origin: Origin) -> Constant {
        let change = |held| combine(how, held, value);
        if !self.private.contains_key(&at.buffer) {
            return self.memory.update(at.buffer, self.offset(at), value.ty(), origin, change);
        }
        let held = self.load(at, value.ty(), origin);
        self.store(at, change(held), origin);
        held
    }

    fn accumulate(&mut self, id: ReductionId, parts: &[Atom]) {
        let reduction = &self.symbols.reductions[id];
        let (held, value) = (self.reduced[id][0], self.get(parts[0]));
        match reduction.combine {
            Combine::Replace(op) if parts.len() > 1 => {
                let first = self.reduced[id][parts.len()].bits() == 0;
                let is_number = compare(Comparison::Eq, value, value);
                if if first { is_number } else { compare(op, value, held) } {
                    self.reduced[id] = self.all(parts);
                    self.reduced[id].push(Constant::bool(true));
                }
            }
            how => self.reduced[id][0] = combine(how, held, value),
        }
    }
}

/// The scalar at a byte offset of a table, if it lies within it.
pub fn table_entry(bytes: &[u8], offset: usize, ty: Scalar) -> Option<Constant> {
    Some(Constant::from_bytes(ty, bytes.get(offset..)?.get(..ty.size())?))
}
