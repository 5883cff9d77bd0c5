//! Cuts vectors that are wider than the language's into pieces, whose work then overlaps in time.

use super::WIDEST;
use super::access::offset;
use super::lanes::any_of;
use crate::ir::*;
use std::collections::HashMap;

pub fn split(symbols: &mut Symbols, block: Block) -> Block {
    let mut b = Builder::new(symbols, Origin::NONE);
    Pieces::default().block(&mut b, block);
    b.finish()
}

#[derive(Default)]
struct Pieces {
    vars: HashMap<Var, Vec<Atom>>,
    cells: HashMap<Cell, Vec<Cell>>,
}

impl Pieces {
    fn block(&mut self, b: &mut Builder, block: Block) {
        for mut stmt in block {
            for inner in stmt.blocks_mut() {
                *inner = b.nested(|b| self.block(b, std::mem::take(inner)));
            }
            b.origin = stmt.origin;
            self.stmt(b, stmt.kind);
        }
    }

    fn of(&self, atom: Atom) -> Option<&[Atom]> {
        self.vars.get(&atom.var()?).map(Vec::as_slice)
    }

    /// A scalar stands for every piece.
    fn piece(&self, atom: Atom, piece: usize) -> Atom {
        self.of(atom).map_or(atom, |pieces| pieces[piece])
    }

    fn address(&self, b: &mut Builder, address: Address, size: usize, piece: usize) -> Address {
        if self.of(address.index).is_some() {
            return Address::new(address.buffer, self.piece(address.index, piece));
        }
        let units = piece * usize::from(WIDEST) * size / b.symbols.buffers[address.buffer].unit();
        offset(b, address, units as i64)
    }

    fn stmt(&mut self, b: &mut Builder, kind: StmtKind) {
        match kind {
            StmtKind::Let(var, op) if b.symbols.vars[var].lanes > WIDEST => {
                let count = usize::from(b.symbols.vars[var].lanes / WIDEST);
                let pieces = (0..count).map(|piece| self.op(b, var, &op, piece)).collect();
                self.vars.insert(var, pieces);
            }
            StmtKind::Let(var, Op::Lane(vector, lane)) if self.of(vector).is_some() => {
                let piece = self.piece(vector, usize::from(lane / WIDEST));
                b.push(StmtKind::Let(var, Op::Lane(piece, lane % WIDEST)));
            }
            StmtKind::Let(var, Op::Any(mask)) if self.of(mask).is_some() => {
                let pieces = self.of(mask).into_iter().flatten().copied();
                let merged = pieces.reduce(|x, y| b.or(x, y)).expect("a vector has pieces");
                let some = any_of(b, merged);
                b.push(StmtKind::Let(var, Op::Copy(some)));
            }
            StmtKind::Declare(cell, value) if self.of(value).is_some() => {
                let pieces = self.of(value).into_iter().flatten().map(|&piece| b.declare(piece));
                self.cells.insert(cell, pieces.collect());
            }
            StmtKind::Write(cell, value) if self.cells.contains_key(&cell) => {
                for (piece, &cell) in self.cells[&cell].iter().enumerate() {
                    b.write(cell, self.piece(value, piece));
                }
            }
            StmtKind::Store(address, value) if self.of(value).is_some() => {
                for (piece, &value) in self.of(value).into_iter().flatten().enumerate() {
                    let address = self.address(b, address, b.ty(value).size(), piece);
                    b.store(address, value);
                }
            }
            StmtKind::Atomic { address, combine, value, old } if self.of(value).is_some() => {
                for (piece, &value) in self.of(value).into_iter().flatten().enumerate() {
                    let address = self.address(b, address, b.ty(value).size(), piece);
                    b.push(StmtKind::Atomic { address, combine, value, old });
                }
            }
            kind => b.push(kind),
        }
    }

    fn op(&self, b: &mut Builder, var: Var, op: &Op, piece: usize) -> Atom {
        let (ty, lanes) = (b.ty(var), usize::from(WIDEST));
        let op = match op {
            Op::Read(cell) => Op::Read(self.cells[cell][piece]),
            Op::Load(address) => Op::Load(self.address(b, *address, ty.size(), piece)),
            Op::Pack(scalars) => Op::Pack(scalars[piece * lanes..][..lanes].to_vec()),
            _ => {
                let mut op = op.clone();
                op.map_operands(|atom| self.piece(atom, piece));
                op
            }
        };
        b.define(ty, WIDEST, op).into()
    }
}
