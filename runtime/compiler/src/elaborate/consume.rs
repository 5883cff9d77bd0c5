//! The consumers of an offloaded chain that take a closure, as reductions.

use super::expr::Usage;
use super::value::{Place, Value};
use super::writer::FALSE;
use super::{Elaborator, Flow, Frame, Unit};
use crate::facts::{Fact, Routine};
use crate::ir::{
    self, Atom, Check, Combine, Comparison, Doubt, Fault, FaultKind, Reduction, Seed, StmtKind,
};
use crate::scalar::Scalar;
use crate::spelling::place::same;
use crate::spelling::{comparator, fold};
use crate::syntax::{
    self, Callee, CaptureId, Consume, Consumer, Delegate, Expr, ExprKind, Local, Method, Receiver,
    UnitKind,
};
use crate::types::{StructKind, Type};
use std::collections::HashMap;

/// A closure or a routine that is about to be inlined.
struct Function {
    unit: Unit,
    syntax: syntax::Closure,
    locals: HashMap<Local, Place>,
}

impl Elaborator<'_> {
    pub(super) fn consume_item(&mut self, consume: &Consume) -> Flow<Value> {
        let item = self.value(&consume.item)?;
        let closure = consume.closure.as_ref().map(|it| self.closure_at(it)).transpose()?;
        match (consume.kind, closure) {
            (Consumer::Fold(total), Some(step)) => self.fold_item(step, total, item),
            (Consumer::Reduce(total), Some(step)) => {
                self.offer_as_seed(total, item.shared())?;
                self.fold_item(step, total, item)
            }
            (Consumer::Extreme { greatest }, key) => {
                let key = match key {
                    Some(key) => self.apply_to(key, item)?,
                    None => item,
                };
                let key = self.whole_key(key)?;
                self.rank(key, if greatest { Comparison::Ge } else { Comparison::Lt })
            }
            (Consumer::ExtremeBy { greatest }, Some(order)) => self.rank_by(order, item, greatest),
            _ => self.ir.unsupported("this consumer"),
        }
    }

    fn closure_at(&mut self, closure: &Expr) -> Flow<Function> {
        let closure = self.place(closure, Usage::Read)?.reference();
        let closure = self.callable(&closure)?;
        let (unit, syntax) = (closure.unit.clone(), closure.syntax.clone());
        Ok(Function { unit, syntax, locals: closure.locals.clone() })
    }

    fn function_of(&mut self, routine: Routine) -> Flow<(Function, Option<Receiver>)> {
        let unit = self.routine(routine);
        let UnitKind::Routine { function, receiver, .. } = unit.described.unit.kind.clone() else {
            return self.ir.unsupported("this call");
        };
        Ok((Function { unit, syntax: function, locals: HashMap::new() }, receiver))
    }

    /// Calls a closure that takes a reference to an item.
    fn apply_to(&mut self, function: Function, item: Value) -> Flow<Value> {
        let frame = Frame::new(function.unit, function.locals);
        self.inline(frame, &function.syntax, vec![item.place().reference()])
    }

    fn fold_item(&mut self, step: Function, total: CaptureId, item: Value) -> Flow<Value> {
        let (ir, total) = (self.ir, self.capture(total)?);
        let (block, value) =
            self.nested(false, |this| this.update_through(step, (0, total), true, vec![item]))?;
        let (mut operators, mut mixed) = (HashMap::new(), None);
        ir::walk(&block.statements, &mut |stmt| {
            if let StmtKind::Atomic { address, combine, .. } = stmt.kind
                && *operators.entry(address.buffer).or_insert(combine) != combine
            {
                mixed = Some(stmt.origin);
            }
        });
        if let Some(origin) = mixed {
            return ir.refuse_at(origin, super::reduction::MIXED.into());
        }
        ir.splice(block);
        value.ok_or(super::Stop::Diverged)
    }

    /// Inlines a function as updates of `target`, which is its parameter at `position`.
    fn update_through(
        &mut self,
        function: Function,
        (position, target): (usize, Place),
        assigns: bool,
        others: Vec<Value>,
    ) -> Flow<Value> {
        let Function { unit, mut syntax, mut locals } = function;
        match fold::updates(&syntax, position, assigns, &unit.described.unit.locals) {
            Ok(updates) => syntax.body = updates,
            Err(unfit) => {
                self.ir.point_at(unit.id, &unit.described, unfit.at);
                return self.ir.refuse(unfit.message);
            }
        }
        syntax.parameters.remove(position);
        locals.insert(fold::TOTAL, target);
        self.inline(Frame::new(unit, locals), &syntax, others)
    }

    pub(super) fn delegate(&mut self, delegate: &Delegate) -> Flow<Value> {
        let Delegate { target, call, assigns, standard } = delegate;
        let (routine, operands, mut lent) = match &call.kind {
            ExprKind::Binary { left, right, site, .. } => {
                (self.operator_routine(*site)?, vec![&**left, &**right], false)
            }
            ExprKind::Compound { place, value, site, .. } => {
                (self.operator_routine(*site)?, vec![&**place, &**value], true)
            }
            ExprKind::Call(inner) => {
                let fact = crate::spelling::site(&inner.callee).map(|it| self.fact(it));
                let routine = match fact.transpose()? {
                    Some(Fact::Routine(routine)) => Some(routine),
                    Some(Fact::Constructor(Type::Struct(_))) if *assigns => {
                        let parts =
                            Expr { kind: ExprKind::Tuple(inner.arguments.clone()), ..*call };
                        return match fold::assignment(target, &parts) {
                            Ok(updates) => self.value(&updates),
                            Err(unfit) => self.ir.refuse(unfit.message),
                        };
                    }
                    _ => None,
                };
                (routine, inner.arguments.iter().collect(), false)
            }
            _ => return self.refuse_update(),
        };
        let callee = match &call.kind {
            ExprKind::Call(call) => Some(&call.callee),
            _ => None,
        };
        if let Some(updates) = standard
            && self.is_traced(target, routine)?
        {
            return self.value(updates);
        }
        let (function, receiver) = match (routine, callee, standard) {
            (Some(routine), ..) => self.function_of(routine)?,
            (None, Some(Callee::Value(closure)), _) => (self.closure_at(closure)?, None),
            (None, _, Some(updates)) => return self.value(updates),
            (None, _, None) if *assigns => return self.refuse_update(),
            (None, _, None) => return self.value(call),
        };
        let Some(position) = operands.iter().position(|it| same(fold::unborrowed(it), target))
        else {
            return self.ir.refuse(
                "this call makes the accumulator anew, so it is no reduction; hand it the \
                 accumulator itself, or write out its fields",
            );
        };
        let is_method = matches!(callee, Some(Callee::Method { .. }));
        lent |= matches!(operands[position].kind, ExprKind::Borrow { mutable: true, .. })
            || is_method && position == 0 && receiver == Some(Receiver::Unique);
        if !assigns && !lent {
            return self.value(call);
        }
        let mut others = Vec::new();
        for (k, operand) in operands.into_iter().enumerate().filter(|it| it.0 != position) {
            others.push(match routine.filter(|_| is_method && k == 0) {
                Some(routine) => self.receiver(routine, operand)?,
                None => self.value(operand)?,
            });
        }
        let target = self.place(target, Usage::Write)?;
        self.update_through(function, (position, target), *assigns, others)
    }

    /// Whether an update through an operator is to be understood by what it does, and not by its spelling.
    fn is_traced(&mut self, target: &Expr, routine: Option<Routine>) -> Flow<bool> {
        if routine.is_none() {
            return Ok(false);
        }
        let target = self.peek(target)?;
        Ok(
            matches!(target.as_ref().and_then(Place::ty), Some(Type::Struct(layout)) if layout.kind != StructKind::Derived),
        )
    }

    /// Marks where an item could become the first value of `total`. See [`Seed`].
    fn offer_as_seed(&mut self, total: CaptureId, item: Value) -> Flow<()> {
        let (ir, mut scalars) = (self.ir, Vec::new());
        let mut operands = Vec::from_iter(self.order.position);
        if let Some(ty) = self.capture(total)?.ty() {
            ty.each_scalar(0, &mut |offset, scalar| scalars.push((offset, scalar)));
            self.flatten_as(ty, item, &mut operands)?;
        }
        if !operands[1..].iter().map(|&atom| ir.ty(atom)).eq(scalars.iter().map(|it| it.1)) {
            return ir.unsupported("reducing items of this type");
        }
        self.order.seed = Some(Seed { capture: total, scalars });
        let id = ir.symbols().checks.push(Fault { kind: FaultKind::Exit, origin: ir.origin() });
        ir.push(StmtKind::Check(Check { id, holds: FALSE, operands }));
        Ok(())
    }

    fn rank_by(&mut self, order: Function, item: Value, greatest: bool) -> Flow<Value> {
        let ir = self.ir;
        let facts = &order.unit.described.facts;
        let is_standard = |site: &syntax::Site| matches!(facts.get(*site), Some(Fact::Builtin));
        let found = comparator::recognise(&order.syntax);
        let Some(found) = found.filter(|it| it.sites.iter().all(is_standard)) else {
            return ir.refuse(comparator::ADVICE);
        };
        let key = self.apply_to(Function { syntax: found.key, ..order }, item)?;
        let key = match (self.data(key)?, found.method) {
            (Value::Scalar(x), Method::TotalCmp) if ir.ty(x).is_float() => ir.total_key(x),
            (Value::Scalar(x), Method::PartialCmp) if ir.ty(x).is_float() => {
                ir.doubt_unless(ir.eq(x, x), Doubt::Nan).map(|()| x)?
            }
            (key, _) => self.whole_key(key)?,
        };
        // Of equal items, a maximum is the last and a minimum the first.
        let wins = if greatest { Comparison::Ge } else { Comparison::Lt };
        self.rank(key, if found.descends { wins.mirrored() } else { wins })
    }

    /// One integer that orders keys as `Ord` does.
    fn whole_key(&mut self, key: Value) -> Flow<Atom> {
        let (ir, mut parts) = (self.ir, Vec::new());
        self.key_parts(key, &mut parts)?;
        if let [only] = parts[..]
            && ir.ty(only).is_integer()
        {
            return Ok(only);
        }
        if parts.iter().map(|&part| ir.ty(part).bits()).sum::<u32>() > 64 {
            return self.refuse_key();
        }
        Ok(parts.into_iter().fold(super::writer::count(0), |packed, part| {
            let ty = ir.ty(part);
            let least = super::writer::number(Scalar::U64, ty.limits().0);
            let width = super::writer::count(ty.bits() as usize);
            let digit = ir.sub(ir.cast(Scalar::U64, part), least);
            ir.or(ir.binary(ir::Binary::Shl, packed, width), digit)
        }))
    }

    fn key_parts(&mut self, key: Value, parts: &mut Vec<Atom>) -> Flow<()> {
        use super::value::Form::{Array, Tuple};
        match self.data(key)? {
            Value::Scalar(atom) if !self.ir.ty(atom).is_float() => {
                parts.push(atom);
                Ok(())
            }
            Value::Parts(Tuple | Array, inner) => {
                inner.into_iter().try_for_each(|part| self.key_parts(part, parts))
            }
            _ => self.refuse_key(),
        }
    }

    fn refuse_key<T>(&self) -> Flow<T> {
        self.ir.refuse(
            "the key of an extreme must be a number, or a tuple of integers with 64 bits in all; \
             compare one part, with `max_by_key` or its like",
        )
    }

    /// Keeps the position of the iteration whose key `wins` against all before it.
    fn rank(&mut self, key: Atom, wins: Comparison) -> Flow<Value> {
        let ir = self.ir;
        let (name, ty) = ("the extreme".to_owned(), ir.ty(key));
        let reduction =
            Reduction { name, combine: Combine::Replace(wins), ty, companions: vec![Scalar::U64] };
        let id = *self.order.extreme.get_or_insert_with(|| ir.symbols().reductions.push(reduction));
        ir.push(StmtKind::Accumulate(id, [key].into_iter().chain(self.order.position).collect()));
        Ok(Value::UNIT)
    }
}
