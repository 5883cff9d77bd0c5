//! Updates that commute: of a reduction's operand, or under `atomic`.

use super::expr::Usage;
use super::operator::binary_of;
use super::value::{Form, Memory, Place, Value};
use super::writer::Writer;
use super::{Elaborator, Flow};
use crate::facts::Fact;
use crate::ir::{self, Atom, Combine, Comparison, Doubt, Stmt, StmtKind, Storage};
use crate::syntax::{Arithmetic, Expr, Update, UpdateMode, UpdateOp};
use std::collections::HashSet;

/// The largest fixed array whose elements become scalar reductions where the indices are constant.
const MOST_REDUCED_BYTES: usize = 256;

/// An update of one scalar.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Step {
    pub combine: Combine,
    /// The value is subtracted.
    pub negated: bool,
    /// Overflow is a fault.
    pub checked: bool,
}

impl Step {
    pub fn of(combine: Combine) -> Step {
        Step { combine, negated: false, checked: false }
    }

    pub fn operator(self) -> Arithmetic {
        match self.combine {
            Combine::Mul => Arithmetic::Mul,
            _ if self.negated => Arithmetic::Sub,
            _ => Arithmetic::Add,
        }
    }
}

impl Writer {
    /// Whether `block` prints, or changes anything that it does not declare itself.
    pub fn acts(&self, block: &[Stmt]) -> bool {
        let (mut cells, mut buffers) = (HashSet::new(), HashSet::new());
        ir::any(block, &mut |stmt| match &stmt.kind {
            StmtKind::Declare(cell, _) => !cells.insert(*cell),
            StmtKind::Allocate(buffer) => !buffers.insert(*buffer),
            StmtKind::Write(cell, _) => !cells.contains(cell),
            StmtKind::Store(address, _) => !buffers.contains(&address.buffer),
            StmtKind::Print(..) | StmtKind::Accumulate(..) | StmtKind::Atomic { .. } => true,
            _ => false,
        })
    }

    pub fn combine(&self, how: Combine, held: Atom, value: Atom) -> Atom {
        match how {
            Combine::Add => self.add(held, value),
            Combine::Mul => self.mul(held, value),
            Combine::And => self.and(held, value),
            Combine::Or => self.or(held, value),
            Combine::Xor => self.xor(held, value),
            Combine::Min => self.min(held, value),
            Combine::Max => self.max(held, value),
            Combine::Replace(op) => self.select(self.compare(op, value, held), value, held),
        }
    }
}

impl Elaborator<'_> {
    pub(super) fn update(&mut self, update: &Update) -> Flow<Value> {
        let ir = self.ir;
        if update.repeats_calls {
            let (block, _) = self.nested(true, |this| {
                this.place(&update.target, Usage::Write)?;
                this.value(&update.value)
            })?;
            if ir.acts(&block.statements) {
                return ir.refuse(
                    "this update repeats a call that writes or prints; make the call once, with `let`",
                );
            }
        }
        let target = self.peek(&update.target)?;
        let is_struct = |place: &Place| {
            matches!(self.form(place), Some((Form::Struct(_) | Form::Wide { .. }, _)))
        };
        if target.as_ref().is_some_and(is_struct)
            && matches!(update.op, UpdateOp::Arithmetic(_) | UpdateOp::Min | UpdateOp::Max)
        {
            let (target, value) = self.assignment_operands(&update.target, &update.value, true)?;
            return match target {
                Place::Slot(_) => self.operate(update, &target, value).map(|()| Value::UNIT),
                _ => self.update_fields(update, &target, value),
            };
        }
        for &site in &update.sites {
            if !matches!(self.fact(site)?, Fact::Builtin) {
                return self.refuse_update();
            }
        }
        let arithmetic = |op: Arithmetic, checked: bool| {
            let combine = match op {
                Arithmetic::Add | Arithmetic::Sub => Combine::Add,
                Arithmetic::Mul => Combine::Mul,
                Arithmetic::BitAnd => return Ok(Step::of(Combine::And)),
                Arithmetic::BitOr => return Ok(Step::of(Combine::Or)),
                Arithmetic::BitXor => return Ok(Step::of(Combine::Xor)),
                _ => {
                    return ir
                        .refuse("this update does not commute; use `+`, `*` or a bit operator");
                }
            };
            Ok(Step { combine, negated: op == Arithmetic::Sub, checked })
        };
        let (step, left_first) = match &update.op {
            UpdateOp::Arithmetic(op) => (arithmetic(*op, ir.overflow_checks())?, false),
            UpdateOp::Wrapping(op) => (arithmetic(*op, false)?, true),
            UpdateOp::Min => (Step::of(Combine::Min), true),
            UpdateOp::Max => (Step::of(Combine::Max), true),
            UpdateOp::Replace(op) => (Step::of(Combine::Replace(*op)), false),
            UpdateOp::Keep(op) => (Step::of(Combine::Replace(op.negated())), false),
            UpdateOp::And => return self.logical_update(update, Combine::And),
            UpdateOp::Or => return self.logical_update(update, Combine::Or),
            UpdateOp::Nothing => {
                return self.place(&update.target, Usage::Write).map(|_| Value::UNIT);
            }
            UpdateOp::ReplaceWhole { comparison, key, whole, negated } => {
                let (target, value) =
                    self.assignment_operands(&update.target, &update.value, false)?;
                let (key, value) = (self.field(target.clone(), key, None)?, self.atom(value)?);
                if *negated {
                    self.shun_nan(&key, value)?;
                }
                return self.if_provided(update, |this| {
                    let whole = this.speculated("the new value of an extreme", |this| {
                        this.value(whole).and_then(|whole| this.data(whole))
                    })?;
                    this.replace_whole(*comparison, (key, value), (target, whole))
                });
            }
        };
        let (target, value) =
            self.assignment_operands(&update.target, &update.value, left_first)?;
        let value = self.data(value)?;
        if let (UpdateOp::Keep(_), &Value::Scalar(value)) = (&update.op, &value) {
            self.shun_nan(&target, value)?;
        }
        self.if_provided(update, |this| this.update_place(update.mode, step, &target, value))
    }

    /// The place that a target names, only to see its type.
    pub(super) fn peek(&mut self, target: &Expr) -> Flow<Option<Place>> {
        let find = |this: &mut Self| this.place(target, Usage::Write).and_then(|it| this.peel(it));
        Ok(self.nested(true, find)?.1)
    }

    /// A test and its negation are opposites only between numbers.
    pub(super) fn shun_nan(&mut self, target: &Place, value: Atom) -> Flow<()> {
        let ir = self.ir;
        if !ir.ty(value).is_float() {
            return Ok(());
        }
        let Ok(target) = self.reduced_place(target) else {
            return ir.refuse(
                "after a NaN this update depends on the order of the iterations; write \
                 `m = m.max(v)` or `if v > m { m = v }`, or the same for a minimum",
            );
        };
        self.numbers.push(target);
        ir.doubt_unless(ir.eq(value, value), Doubt::Nan)
    }

    fn if_provided(
        &mut self,
        update: &Update,
        make: impl FnOnce(&mut Self) -> Flow<Value>,
    ) -> Flow<Value> {
        let Some(test) = &update.provided else { return make(self) };
        let holds = self.speculated("a test after the comparison", |this| this.scalar(test))?;
        self.branch(holds, make, |_| Ok(Value::UNIT))
    }

    pub(super) fn refuse_update<T>(&self) -> Flow<T> {
        self.ir.refuse(
            "a reduction or an atomic update needs an operator that acts on each number by itself, with \
 one of `+ - * min max & | ^`; update the fields one by one",
        )
    }

    pub(super) fn update_place(
        &mut self,
        mode: UpdateMode,
        step: Step,
        target: &Place,
        value: Value,
    ) -> Flow<Value> {
        if let Place::Either(condition, a, b) = target {
            let side =
                |this: &mut Self, target| this.update_place(mode, step, target, value.clone());
            return self.branch(*condition, |this| side(this, a), |this| side(this, b));
        }
        match (self.form(target), value) {
            (None, Value::Scalar(value)) => self.update_scalar(mode, step, target, value),
            _ => self.refuse_update(),
        }
    }

    fn memory_of(&mut self, place: &Place) -> Flow<Memory> {
        match place {
            Place::Host(host) => self.buffer(host),
            Place::Memory(memory) => Ok(memory.clone()),
            _ => self.ir.refuse("only what is declared outside the loop can be updated this way"),
        }
    }

    /// Whether `memory` is one scalar, the same in every iteration, that the epilogue can update.
    fn is_fixed(&mut self, place: &Place, memory: &Memory) -> bool {
        let Storage::Inline { bytes, .. } = self.ir.symbols().buffers[memory.buffer].storage else {
            return false;
        };
        if matches!(place, Place::Host(_)) {
            return true;
        }
        if bytes <= MOST_REDUCED_BYTES && memory.index.constant().is_none() {
            self.learnt.scatters = true;
            self.variable_indices += 1;
        }
        bytes <= MOST_REDUCED_BYTES && memory.index.constant().is_some() && !self.hints.scatters
    }

    /// A scalar for a reduction that cannot be done by atomic updates.
    pub(super) fn reduced_place(&mut self, place: &Place) -> Flow<Memory> {
        let memory = self.memory_of(place)?;
        let inline =
            matches!(self.ir.symbols().buffers[memory.buffer].storage, Storage::Inline { .. });
        if !inline || memory.index.constant().is_none() {
            return self.ir.refuse(
                "this kind of update cannot go to an element of an array; reduce into a variable",
            );
        }
        Ok(memory)
    }

    fn update_scalar(
        &mut self,
        mode: UpdateMode,
        step: Step,
        target: &Place,
        value: Atom,
    ) -> Flow<Value> {
        let ir = self.ir;
        let ty = ir.ty(value);
        let step = Step { checked: step.checked && ty.is_integer(), ..step };
        let operand = || if step.negated { ir.neg(value) } else { value };
        let captures = mode == UpdateMode::AtomicCapture;
        let memory = match target {
            Place::Slot(_) => None,
            _ => Some(self.memory_of(target)?),
        };
        let is_shared = |memory: &Memory| {
            !matches!(ir.symbols().buffers[memory.buffer].storage, Storage::Private { .. })
        };
        let Some(memory) = memory.filter(is_shared) else {
            let old = self.atom(target.clone().reference())?;
            if step.checked {
                let overflows = ir.overflows(binary_of(step.operator()), old, value);
                ir.check_overflow(step.operator(), overflows)?;
            }
            self.store(target, ir.combine(step.combine, old, operand()).into())?;
            return Ok(if captures { old.into() } else { Value::UNIT });
        };
        if self.advance(&memory, step, value)? {
            return Ok(Value::UNIT);
        }
        let step = self.among_others(step, memory.buffer, ty);
        if mode == UpdateMode::Reduction && self.is_fixed(target, &memory) {
            self.accumulate(&memory, step, value);
            return Ok(Value::UNIT);
        }
        let old = (step.checked || captures).then(|| ir.symbols().var(ty));
        let combine = if ty.is_float() { step.combine } else { extreme_of(step.combine) };
        let (value_given, address) = (operand(), self.address(&memory)?);
        ir.push(StmtKind::Atomic { address, combine, value: value_given, old });
        let old = old.map(Atom::from);
        if let Some(old) = old.filter(|_| step.checked) {
            self.watch_atomic(&memory, step, old, value)?;
        }
        Ok(old.filter(|_| captures).map_or(Value::UNIT, Value::from))
    }

    /// `all = all && value`, and the same with `||`.
    fn logical_update(&mut self, update: &Update, combine: Combine) -> Flow<Value> {
        let target = self.place(&update.target, Usage::Write)?;
        let target = self.peel(target)?;
        let what = "the right side of a `&&` or `||` update";
        let value = self.speculated(what, |this| this.scalar(&update.value))?;
        self.update_place(update.mode, Step::of(combine), &target, value.into())
    }
}

/// `Min` or `Max` for a replacement, which differs from those only in what it does with a held NaN.
pub fn extreme_of(combine: Combine) -> Combine {
    match combine {
        Combine::Replace(Comparison::Lt | Comparison::Le) => Combine::Min,
        Combine::Replace(_) => Combine::Max,
        other => other,
    }
}
