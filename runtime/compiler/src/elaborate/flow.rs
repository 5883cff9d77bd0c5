//! Branches and jumps, and the values that they carry.

use super::slot::SlotId;
use super::value::Value;
use super::writer::{FALSE, Open, TRUE};
use super::{Elaborator, Flow, Stop, reached};
use crate::ir::{Atom, Binary, Block, Check, Label, Op, Stmt, StmtKind, Storage, Unary};
use crate::types::Type;

/// The most operations that run needlessly so that a branch becomes a selection.
const MOST_SPECULATED: usize = 12;

/// A way out of a construct.
#[derive(Clone, Copy)]
pub enum Exit {
    /// Past its end, with a value for the slot.
    Break(Label, Option<SlotId>),
    Continue(Label),
}

impl Elaborator<'_> {
    /// Runs `run` in a block of its own, which is not appended. `None` means that it diverges.
    pub(super) fn nested<T>(
        &mut self,
        repeats: bool,
        run: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Flow<(Open, Option<T>)> {
        self.ir.open(repeats);
        let flow = run(self);
        let block = self.ir.close();
        Ok((block, reached(flow)?))
    }

    /// Ends `block` by writing its value to `slot`.
    fn deliver(&mut self, block: Open, slot: SlotId, value: Option<Value>) -> Flow<Block> {
        self.ir.resume(block);
        let flow = value.map_or(Ok(()), |value| self.write_slot(slot, value));
        let block = self.ir.close();
        reached(flow).map(|_| block.statements)
    }

    /// Whether `block` is cheap and harmless to run where the user's code would not.
    fn speculable(&self, block: &[Stmt]) -> bool {
        let symbols = self.ir.symbols();
        let cost = |stmt: &Stmt| match &stmt.kind {
            StmtKind::Let(var, op) => match op {
                Op::Read(_) | Op::Select(..) | Op::Cast(_) => Some(0),
                Op::Load(address) => {
                    let buffer = &symbols.buffers[address.buffer];
                    let scalar = matches!(buffer.storage, Storage::Inline { bytes, .. }
                        if matches!(buffer.element, Type::Scalar(ty) if ty.size() == bytes));
                    (scalar && address.index.integer() == Some(0)).then_some(0)
                }
                Op::Binary(Binary::Div | Binary::Rem, _, divisor) => {
                    let safe = symbols.vars[*var].ty.is_integer() && divisor.integer() > Some(0);
                    safe.then_some(1)
                }
                Op::Binary(Binary::Pow | Binary::PowInt | Binary::Atan2 | Binary::Hypot, ..)
                | Op::Unary(Unary::Math(_) | Unary::Sqrt, _) => None,
                _ => Some(1),
            },
            _ => None,
        };
        block.iter().map(cost).sum::<Option<usize>>().is_some_and(|cost| cost <= MOST_SPECULATED)
    }

    /// `if condition { then } else { otherwise }`.
    pub(super) fn branch(
        &mut self,
        condition: Atom,
        then: impl FnOnce(&mut Self) -> Flow<Value>,
        otherwise: impl FnOnce(&mut Self) -> Flow<Value>,
    ) -> Flow<Value> {
        match condition {
            TRUE => then(self),
            FALSE => otherwise(self),
            _ => {
                let then = self.nested(false, then)?;
                let otherwise = self.nested(false, otherwise)?;
                self.join(condition, then, otherwise)
            }
        }
    }

    fn join(
        &mut self,
        condition: Atom,
        (then, first): (Open, Option<Value>),
        (otherwise, second): (Open, Option<Value>),
    ) -> Flow<Value> {
        let ir = self.ir;
        // Past a side that diverges, the other side goes on in this block.
        let (Some(a), Some(b)) = (&first, &second) else {
            let (dead, live) = if first.is_none() { (then, otherwise) } else { (otherwise, then) };
            self.leave_if(condition, first.is_none(), dead.statements);
            ir.splice(live);
            return first.or(second).ok_or(Stop::Diverged);
        };
        if self.speculable(&then.statements) && self.speculable(&otherwise.statements) {
            let (selects, chosen) = self.nested(false, |this| Ok(this.choose(condition, a, b)))?;
            if let Some(value) = chosen.flatten() {
                [then, otherwise, selects].into_iter().for_each(|block| ir.splice(block));
                return Ok(value);
            }
        }
        let result = self.slot(None);
        let then = self.deliver(then, result, first)?;
        let otherwise = self.deliver(otherwise, result, second)?;
        ir.push(StmtKind::If { condition, then, otherwise });
        self.read_slot(result)
    }

    /// Runs `block`, which diverges, if `condition` is `when`. An assertion becomes one check.
    fn leave_if(&mut self, condition: Atom, when: bool, mut block: Block) {
        let ir = self.ir;
        if let [before @ .., Stmt { kind: StmtKind::Check(Check { holds: FALSE, .. }), .. }] =
            &block[..]
            && self.speculable(before)
        {
            let stays = if when { ir.not(condition) } else { condition };
            if let Some(Stmt { kind: StmtKind::Check(check), .. }) = block.last_mut() {
                check.holds = stays;
            }
            return ir.append(block);
        }
        let (then, otherwise) = if when { (block, Block::new()) } else { (Block::new(), block) };
        ir.push(StmtKind::If { condition, then, otherwise });
    }

    /// `if condition { then }`.
    pub(super) fn when(
        &mut self,
        condition: Atom,
        then: impl FnOnce(&mut Self) -> Flow<()>,
    ) -> Flow<()> {
        self.branch(condition, |this| then(this).map(|()| Value::UNIT), |_| Ok(Value::UNIT))
            .map(drop)
    }

    /// `first && second`.
    pub(super) fn and_then(
        &mut self,
        first: Atom,
        second: impl FnOnce(&mut Self) -> Flow<Atom>,
    ) -> Flow<Atom> {
        let both =
            self.branch(first, |this| second(this).map(Value::from), |_| Ok(FALSE.into()))?;
        self.atom(both)
    }

    /// `first || second`.
    pub(super) fn or_else(
        &mut self,
        first: Atom,
        second: impl FnOnce(&mut Self) -> Flow<Atom>,
    ) -> Flow<Atom> {
        let any = self.branch(first, |_| Ok(TRUE.into()), |this| second(this).map(Value::from))?;
        self.atom(any)
    }

    /// Takes `exit`, and so diverges.
    pub(super) fn jump<T>(&mut self, exit: Exit, value: Value) -> Flow<T> {
        match exit {
            Exit::Break(label, result) => {
                result.map_or(Ok(()), |slot| self.write_slot(slot, value))?;
                self.targets.insert(label);
                self.ir.push(StmtKind::Break(label));
            }
            Exit::Continue(label) => self.ir.push(StmtKind::Continue(label)),
        }
        Err(Stop::Diverged)
    }

    pub(super) fn jump_if(&mut self, condition: Atom, exit: Exit) -> Flow<()> {
        self.when(condition, |this| this.jump(exit, Value::UNIT))
    }

    /// A block that `run` may leave early. If it never does, no trace of the block remains.
    pub(super) fn labelled(
        &mut self,
        run: impl FnOnce(&mut Self, Exit) -> Flow<Value>,
    ) -> Flow<Value> {
        let (label, result) = (self.ir.label(None), self.slot(None));
        let (block, value) =
            self.nested(false, |this| run(this, Exit::Break(label, Some(result))))?;
        if !self.targets.contains(&label) {
            self.ir.splice(block);
            return value.ok_or(Stop::Diverged);
        }
        let block = self.deliver(block, result, value)?;
        self.ir.push(StmtKind::Labelled(label, block));
        self.read_slot(result)
    }
}
