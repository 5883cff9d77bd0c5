//! Statements and control flow.

use super::host::Function;
use super::{Translator, lane_type};
use crate::emit::written;
use crate::ir::*;
use crate::scalar::{Constant, Scalar};
use crate::schedule::cpu::Copying;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, InstructionData, Opcode, Value};
use std::collections::HashMap;

/// The most rounds that are written out of a loop which asks for that.
const MOST_UNROLLED: i128 = 64;

/// Where the jumps to a label go.
#[derive(Clone, Copy)]
pub struct Exits {
    next: clif::Block,
    done: clif::Block,
}

/// The position of each variable's last use, among all the statements in order.
pub fn last_uses(body: &[Stmt]) -> HashMap<Var, usize> {
    let (mut uses, mut position) = (HashMap::new(), 0);
    walk(body, &mut |stmt| {
        stmt.for_each_operand(|atom| uses.extend(atom.var().map(|var| (var, position))));
        position += 1;
    });
    uses
}

/// Whether a branch leaves its loop, which it can do only once, or only tests whether it must.
fn leaves(side: &[Stmt]) -> bool {
    let is_let = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Let(..));
    match side.split_last().map(|(last, before)| (&last.kind, before)) {
        Some((StmtKind::Break(_), before)) => !any(before, &mut |stmt| stmt.label().is_some()),
        Some((StmtKind::If { then, otherwise, .. }, before)) => {
            before.iter().all(is_let) && otherwise.is_empty() && leaves(then)
        }
        _ => false,
    }
}

impl Translator<'_> {
    /// The first statement has this `position`. The values of `waiting` have not been placed.
    pub(super) fn block(&mut self, block: &[Stmt], mut position: usize, mut waiting: Vec<Var>) {
        for stmt in block {
            if stmt.blocks().next().is_none() {
                self.simple(stmt);
                if let StmtKind::Break(_) | StmtKind::Continue(_) = stmt.kind {
                    return;
                }
                waiting.extend(stmt.defines());
                position += 1;
                continue;
            }
            let own = std::slice::from_ref(stmt);
            let end = position + size(own);
            // What only this statement uses is left to the part of it that needs it.
            let mut inside = Vec::new();
            for var in waiting.drain(..) {
                match self.last_uses.get(&var) {
                    Some(&last) if last >= end => {
                        self.vars[&var].iter().for_each(|&piece| _ = self.g.place(piece));
                    }
                    Some(&last) if last > position => inside.push(var),
                    _ => {}
                }
            }
            written(own).into_iter().for_each(|buffer| self.g.before_write(buffer));
            self.compound(stmt, position + 1, inside);
            position = end;
        }
    }

    fn simple(&mut self, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::Let(var, op) => {
                let pieces = match op {
                    Op::Load(at) if self.widened.contains(var) => vec![self.load_wide(*var, *at)],
                    _ => self.operation(&self.symbols.vars[*var], op),
                };
                self.vars.insert(*var, pieces);
            }
            StmtKind::Declare(cell, value) | StmtKind::Write(cell, value) => {
                let lanes = self.symbols.cells[*cell].lanes;
                let pieces = self.spread(*value, lanes, self.mask_bits);
                let builder = &mut self.g.builder;
                let ty = builder.func.dfg.value_type(pieces[0]);
                let declare = || pieces.iter().map(|_| builder.declare_var(ty)).collect();
                let variables = self.cells.entry(*cell).or_insert_with(declare);
                for (&variable, piece) in variables.iter().zip(pieces) {
                    let piece = self.g.place(piece);
                    self.g.builder.def_var(variable, piece);
                }
            }
            StmtKind::Allocate(_) | StmtKind::Barrier => {}
            StmtKind::Store(address, value) => self.store(*address, *value),
            StmtKind::Atomic { address, combine, value, old } => {
                let held = self.atomic(*address, *combine, *value);
                self.vars.extend(old.map(|var| (var, vec![held])));
            }
            StmtKind::Check(check) => self.record_fault(&check.operands),
            StmtKind::Break(label) => self.leave_for(self.exits[label].done),
            StmtKind::Continue(label) => self.leave_for(self.exits[label].next),
            _ => unreachable!("effects are lowered, and the rest hold blocks"),
        }
    }

    /// What follows the jump is unreachable.
    fn leave_for(&mut self, target: clif::Block) {
        self.g.builder.ins().jump(target, &[]);
        let rest = self.g.builder.create_block();
        self.enter(rest);
    }

    /// Goes on in a block to which every jump has been made.
    pub(super) fn enter(&mut self, block: clif::Block) {
        self.g.builder.seal_block(block);
        self.g.builder.switch_to_block(block);
        if self.g.is_cold {
            self.g.builder.set_cold_block(block);
        }
    }

    pub(super) fn fall_into(&mut self, block: clif::Block) {
        self.g.builder.ins().jump(block, &[]);
        self.enter(block);
    }

    pub(super) fn blocks<const N: usize>(&mut self) -> [clif::Block; N] {
        std::array::from_fn(|_| self.g.builder.create_block())
    }

    pub(super) fn branch(&mut self, condition: Value, [then, otherwise]: [clif::Block; 2]) {
        if let Some(InstructionData::Binary { opcode: Opcode::Bxor, args: [negated, one] }) =
            self.g.definition(condition)
            && self.g.integer(one) == Some(1)
        {
            return self.branch(negated, [otherwise, then]);
        }
        let condition = self.g.place(condition);
        self.g.builder.ins().brif(condition, then, &[], otherwise, &[]);
    }

    fn scoped(&mut self, block: &[Stmt], position: usize, waiting: Vec<Var>) {
        self.g.open();
        self.block(block, position, waiting);
        self.g.close();
    }

    fn compound(&mut self, stmt: &Stmt, mut position: usize, waiting: Vec<Var>) {
        match &stmt.kind {
            StmtKind::If { condition, then, otherwise } => {
                let ([first, second, after], condition) = (self.blocks(), self.scalar(*condition));
                self.branch(condition, [first, second]);
                for (start, side) in [(first, then), (second, otherwise)] {
                    let was_cold = self.g.is_cold;
                    self.g.is_cold |= leaves(side);
                    self.enter(start);
                    self.scoped(side, position, waiting.clone());
                    self.g.is_cold = was_cold;
                    self.g.builder.ins().jump(after, &[]);
                    position += size(side);
                }
                self.enter(after);
            }
            StmtKind::Labelled(label, body) => {
                let [done] = self.blocks();
                self.exits.insert(*label, Exits { next: done, done });
                self.scoped(body, position, waiting);
                self.fall_into(done);
            }
            StmtKind::Loop(label, body) => {
                let [next, done] = self.blocks();
                self.exits.insert(*label, Exits { next, done });
                let entry = self.g.builder.ins().jump(next, &[]);
                self.g.builder.switch_to_block(next);
                self.g.open_loop(entry, body);
                self.block(body, position, waiting);
                self.g.close_loop();
                self.g.builder.ins().jump(next, &[]);
                self.g.builder.seal_block(next);
                self.enter(done);
            }
            StmtKind::For(each) => match each.start.integer().zip(each.end.integer()) {
                Some((start, end)) if each.unroll && end - start <= MOST_UNROLLED => {
                    self.unrolled(each, start..end, position);
                }
                _ => match Copying::of(self.symbols, each) {
                    Some(copying) => self.copy(each, &copying),
                    None => self.counted(each, position, waiting),
                },
            },
            _ => unreachable!("no other statement holds a block"),
        }
    }

    fn unrolled(&mut self, each: &For, rounds: std::ops::Range<i128>, position: usize) {
        let ([done], ty) = (self.blocks(), self.symbols.vars[each.counter].ty);
        let mut skips = |stmt: &Stmt| stmt.kind == StmtKind::Continue(each.label);
        let skips = any(&each.body, &mut skips);
        self.g.open();
        for round in rounds {
            let counter = self.constant(Constant::integer(ty, round));
            self.vars.insert(each.counter, vec![counter]);
            if skips {
                let [next] = self.blocks();
                self.exits.insert(each.label, Exits { next, done });
                self.scoped(&each.body, position, Vec::new());
                self.fall_into(next);
            } else {
                self.exits.insert(each.label, Exits { next: done, done });
                self.block(&each.body, position, Vec::new());
            }
        }
        self.g.close();
        self.fall_into(done);
    }

    fn copy(&mut self, each: &For, copying: &Copying) {
        let ([call, done], ty) = (self.blocks(), self.symbols.vars[each.counter].ty);
        let (start, end) = (self.scalar(each.start), self.scalar(each.end));
        let runs = self.compare(Comparison::Lt, ty, start, end);
        self.branch(runs, [call, done]);
        self.enter(call);
        self.g.open();
        self.vars.insert(each.counter, vec![start]);
        let is_index = |stmt: &&Stmt| stmt.address().is_none();
        each.body.iter().filter(is_index).for_each(|stmt| self.simple(stmt));
        let [to, from] = [copying.to, copying.from].map(|at| self.pointer(at));
        let trips = self.binary(Binary::Sub, ty, end, start);
        let trips = self.cast(ty, Scalar::U64, trips);
        let bytes = self.multiple(trips, copying.bytes as u64);
        self.call(Function::copy(self.memmove), &[to, from, bytes]);
        self.g.close();
        self.fall_into(done);
    }

    /// The test comes before the loop and after each round, so what is hoisted is sure to be used.
    fn counted(&mut self, each: &For, position: usize, waiting: Vec<Var>) {
        let [before, round, next, done] = self.blocks();
        let ty = self.symbols.vars[each.counter].ty;
        let (start, end) = (self.scalar(each.start), self.scalar(each.end));
        let runs = self.compare(Comparison::Lt, ty, start, end);
        let first = self.g.place(start);
        self.branch(runs, [before, done]);
        let counter = self.g.builder.append_block_param(round, lane_type(ty));
        self.enter(before);
        let entry = self.g.builder.ins().jump(round, &[first.into()]);
        self.g.builder.switch_to_block(round);
        self.g.open_loop(entry, &each.body);
        self.vars.insert(each.counter, vec![self.g.fixed(counter)]);
        let last = self.g.place(end);
        self.exits.insert(each.label, Exits { next, done });
        self.block(&each.body, position, waiting);
        self.g.close_loop();
        self.fall_into(next);
        let following = self.g.builder.ins().iadd_imm(counter, 1);
        let more = self.g.builder.ins().icmp(IntCC::NotEqual, following, last);
        self.g.builder.ins().brif(more, round, &[following.into()], done, &[]);
        self.g.builder.seal_block(round);
        self.enter(done);
    }
}
