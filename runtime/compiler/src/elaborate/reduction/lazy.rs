//! `all = all && value`, where a fault in the value counts only if the plain loop reaches it.
//!
//! Each iteration reports an event in place of faulting or of deciding the answer. The reduction
//! keeps the first event, and the epilogue raises it if it is a fault.

use super::{Kind, Pending};
use crate::elaborate::update::Step;
use crate::elaborate::value::Memory;
use crate::elaborate::writer::{Writer, count, number};
use crate::elaborate::{Elaborator, Flow};
use crate::ir::{self, Atom, Check, Combine, Comparison, StmtKind};
use crate::scalar::Scalar;
use crate::syntax::Expr;

impl Elaborator<'_> {
    pub(in crate::elaborate) fn accumulate_lazily(
        &mut self,
        target: Memory,
        combine: Combine,
        value: &Expr,
    ) -> Flow<()> {
        let ir = self.ir;
        let (mut block, value) = self.nested(true, |this| this.scalar(value))?;
        let mut operands = None;
        ir::walk(&block.statements, &mut |stmt| {
            if let StmtKind::Check(check) = &stmt.kind {
                operands = operands.max(Some(check.operands.len()));
            }
        });
        if ir.acts(&block.statements) {
            return ir.refuse(
                "the right side of a `&&` or `||` update writes or prints; move that out of it",
            );
        }
        self.learnt.fault_operands = self.learnt.fault_operands.max(operands);
        let Some(room) = self.hints.fault_operands else {
            ir.splice(block);
            return value.map_or(Ok(()), |value| self.accumulate(target, Step::of(combine), value));
        };

        // Every event has the same key, so the first is kept. Its number is 0 unless it is a fault.
        let key = (Combine::Replace(Comparison::Lt), Scalar::U32);
        let entry =
            self.pending(&target, Kind::Lazy(combine), &[key], &vec![Scalar::U64; room + 1]);
        self.note(entry, Step::of(combine));
        let (Pending { ids, faults, .. }, done) = (&mut self.reductions[entry], ir.label(None));
        let event = |which: usize, operands: &[Atom]| {
            ir.open(false);
            let mut parts = vec![number(Scalar::U32, 0), count(which)];
            parts.extend(operands.iter().map(|&operand| widened(ir, operand)));
            parts.resize(room + 2, count(0));
            ir.push(StmtKind::Accumulate(ids[0], parts));
            ir.push(StmtKind::Break(done));
            ir.close().statements
        };
        ir::walk_mut(&mut block.statements, &mut |stmt| {
            if let StmtKind::Check(Check { id, holds, operands }) = &stmt.kind {
                faults.push((*id, operands.iter().map(|&operand| ir.ty(operand)).collect()));
                let otherwise = event(faults.len(), operands);
                stmt.kind = StmtKind::If { condition: *holds, then: Vec::new(), otherwise };
            }
        });
        ir.resume(block);
        if let Some(value) = value {
            let condition = if combine == Combine::And { ir.not(value) } else { value };
            ir.push(StmtKind::If { condition, then: event(0, &[]), otherwise: Vec::new() });
        }
        let block = ir.close();
        ir.push(StmtKind::Labelled(done, block.statements));
        Ok(())
    }

    pub(super) fn finish_lazily(
        &mut self,
        entry: &Pending,
        combine: Combine,
        held: Atom,
    ) -> Flow<Atom> {
        let (ir, id) = (self.ir, entry.ids[0]);
        let parts = ir.symbols().reductions[id].companions.len();
        let (which, any) = (self.reduced(id, 1), self.reduced(id, parts + 1));
        let undecided = if combine == Combine::And { held } else { ir.not(held) };
        let reached = ir.and(undecided, any);
        for (k, (check, types)) in entry.faults.iter().enumerate() {
            let holds = ir.not(ir.and(reached, ir.eq(which, count(k + 1))));
            let operands = types.iter().zip(2..=parts).map(|(&ty, part)| match ty {
                Scalar::Bool => ir.ne(self.reduced(id, part), count(0)),
                _ => ir.bits(ty, ir.cast(ty.unsigned(), self.reduced(id, part))),
            });
            let operands = operands.collect();
            ir.push(StmtKind::Check(Check { id: *check, holds, operands }));
        }
        Ok(ir.xor(held, reached))
    }
}

/// The bits of `operand`, as a `u64`.
fn widened(ir: &Writer, operand: Atom) -> Atom {
    match ir.ty(operand) {
        Scalar::Bool => ir.cast(Scalar::U64, operand),
        ty => ir.cast(Scalar::U64, ir.bits(ty.unsigned(), operand)),
    }
}
