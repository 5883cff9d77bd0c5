//! A reduction or an atomic update through the operator of a struct.
//!
//! The operator runs once on a struct of unknowns. If each field comes out unchanged, or combined
//! with something that depends on no unknown, those are the updates, whatever the spelling was. So
//! it is if two fields come out as a complex product.

use super::operator::{identity_of, overloads};
use super::reduction::Complex;
use super::update::Step;
use super::value::{Form, Place, Value};
use super::{Elaborator, Flow, Stop};
use crate::facts::Fact;
use crate::ir::{
    self, Atom, Binary, Block, Cell, Combine, Comparison, FaultKind, Op, Stmt, StmtKind, Var,
};
use crate::scalar::Constant;
use crate::syntax::{Operator, Receiver, UnitKind, Update, UpdateMode, UpdateOp};
use crate::types::Type;
use std::collections::{HashMap, HashSet};

/// What has become of the unknowns.
#[derive(Default)]
struct Trace {
    /// The definition of each variable that depends on one. The unknowns themselves have none.
    tainted: HashMap<Var, Option<Op>>,
    /// Some result that depends on one is checked for overflow.
    checks_overflow: bool,
    /// The operator's own cells, with their values where those are known.
    cells: HashMap<Cell, Option<Atom>>,
    /// The variables that only repeat another value.
    copies: HashMap<Atom, Atom>,
}

impl Trace {
    fn taints(&self, atom: Atom) -> bool {
        atom.var().is_some_and(|var| self.tainted.contains_key(&var))
    }

    fn definition(&self, atom: Atom) -> Option<&Op> {
        self.tainted.get(&atom.var()?)?.as_ref()
    }

    fn original(&self, atom: Atom) -> Atom {
        self.copies.get(&atom).copied().unwrap_or(atom)
    }

    /// Whether a statement has to do with an unknown. The cells that it writes are then forgotten.
    fn involves(&mut self, stmt: &Stmt) -> bool {
        let (mut found, mut written) = (false, HashSet::new());
        ir::walk(std::slice::from_ref(stmt), &mut |inner| {
            inner.for_each_operand(|atom| found |= self.taints(atom));
            if let StmtKind::Let(_, Op::Read(cell)) | StmtKind::Write(cell, _) = inner.kind {
                found |= self.cells.get(&cell).copied().flatten().is_some_and(|it| self.taints(it));
                written.extend(matches!(inner.kind, StmtKind::Write(..)).then_some(cell));
            }
        });
        self.cells.iter_mut().filter(|it| written.contains(it.0)).for_each(|it| *it.1 = None);
        found
    }

    /// The update that takes `held` to `result`, its operand, and whether a NaN gets through it.
    fn update(&self, held: Atom, result: Atom) -> Option<(Step, Atom, bool)> {
        let other = |a, b| (a == held && !self.taints(b)).then_some(b);
        match *self.definition(result)? {
            Op::Binary(op, a, b) => {
                let combine = if op == Binary::Sub { Combine::Add } else { Combine::of(op)? };
                let checked =
                    self.checks_overflow && matches!(combine, Combine::Add | Combine::Mul);
                let value = other(a, b).or(other(b, a).filter(|_| op != Binary::Sub))?;
                Some((Step { combine, negated: op == Binary::Sub, checked }, value, false))
            }
            Op::Select(test, then, otherwise) => {
                let &Op::Compare(op, a, b) = self.definition(test)? else { return None };
                let (op, value) =
                    other(b, a).map(|it| (op, it)).or(other(a, b).map(|it| (op.mirrored(), it)))?;
                let keeps = other(then, otherwise) == Some(value);
                let is_extreme = !matches!(op, Comparison::Eq | Comparison::Ne)
                    && (keeps || other(otherwise, then) == Some(value));
                is_extreme.then_some((
                    Step::of(Combine::Replace(if keeps { op.negated() } else { op })),
                    value,
                    keeps,
                ))
            }
            _ => None,
        }
    }

    /// The factor that takes the complex number `held` to `result`.
    fn factor(&self, held: [Atom; 2], result: [Atom; 2]) -> Option<Complex> {
        let by = |held, product| {
            let (step, factor, _) = self.update(held, product)?;
            (step.combine == Combine::Mul).then_some(factor)
        };
        let (&Op::Binary(Binary::Sub, a, b), &Op::Binary(Binary::Add, c, d)) =
            (self.definition(result[0])?, self.definition(result[1])?)
        else {
            return None;
        };
        let (re, im) = (by(held[0], a)?, by(held[1], b)?);
        let crosses = |c, d| by(held[0], c) == Some(im) && by(held[1], d) == Some(re);
        (crosses(c, d) || crosses(d, c)).then_some(Complex { re, im })
    }
}

impl Elaborator<'_> {
    pub(super) fn update_fields(
        &mut self,
        update: &Update,
        target: &Place,
        value: Value,
    ) -> Flow<Value> {
        let (ir, mut fields) = (self.ir, Vec::new());
        if update.mode == UpdateMode::AtomicCapture {
            return self.refuse_update();
        }
        let first = self.unknowns(target, &mut fields)?;
        let (block, results) = self.nested(false, |this| {
            let (held, mut results) = (Place::Slot(this.variable(first, None)?), Vec::new());
            this.operate(update, &held, value)?;
            this.flatten(held.reference(), &mut results).map(|()| results)
        })?;
        let tainted = fields.iter().filter_map(|it| Some((it.1.var()?, None))).collect();
        let (mut trace, results) =
            (Trace { tainted, ..Trace::default() }, results.ok_or(Stop::Diverged)?);
        let Some(rest) = self.separate(block.statements, update, &mut trace) else {
            return self.refuse_update();
        };
        ir.append(rest);
        let results: Vec<_> = results.into_iter().map(|it| trace.original(it)).collect();
        if let ([(re, a), (im, b)], &[c, d]) = (&fields[..], &results[..])
            && let Some(factor) = trace.factor([*a, *b], [c, d])
        {
            let parts = [self.reduced_place(re)?, self.reduced_place(im)?];
            return self.accumulate_complex_product(parts, factor).map(|()| Value::UNIT);
        }
        for ((field, held), result) in fields.into_iter().zip(results).filter(|it| it.0.1 != it.1) {
            let Some((step, value, passes_nan)) = trace.update(held, result) else {
                return self.refuse_update();
            };
            if passes_nan {
                self.shun_nan(&field, value)?;
            }
            self.update_place(update.mode, step, &field, value.into())?;
        }
        Ok(Value::UNIT)
    }

    /// A value like that in `place`, whose scalars are new variables.
    fn unknowns(&mut self, place: &Place, fields: &mut Vec<(Place, Atom)>) -> Flow<Value> {
        match (self.form(place), place.ty()) {
            (Some((form, len)), _) => {
                let parts = (0..len)
                    .map(|k| self.part(place, k).and_then(|part| self.unknowns(&part, fields)));
                Ok(Value::Parts(form, parts.collect::<Flow<_>>()?))
            }
            (None, Some(&Type::Scalar(ty))) => {
                let unknown = self.ir.symbols().var(ty).into();
                fields.push((place.clone(), unknown));
                Ok(unknown.into())
            }
            _ => self.refuse_update(),
        }
    }

    /// Does to a local what the update does to its target.
    pub(super) fn operate(&mut self, update: &Update, held: &Place, value: Value) -> Flow<()> {
        let fact = update.operator.map(|(site, _)| self.fact(site)).transpose()?;
        let (old, is_right) = (self.load(held)?, update.operator.is_some_and(|it| it.1));
        let is_own = overloads(&old).is_some_and(|it| !it.is_foreign);
        let [left, right] = if is_right { [value, old] } else { [old, value] };
        let in_place = |this: &mut Self, routine, right| {
            this.call_routine(routine, vec![held.clone().reference(), right]).map(drop)
        };
        let new = match (fact, &update.op) {
            (Some(Fact::Routine(routine)), _) => match self.routine(routine).described.unit.kind {
                UnitKind::Routine { receiver: Some(Receiver::Unique), .. } => {
                    return in_place(self, routine, right);
                }
                _ => self.call_routine(routine, vec![left, right])?,
            },
            // A chain's `sum` or `product`, which the user may have given any meaning.
            (None, &UpdateOp::Arithmetic(op)) if is_own => {
                let routine = self.overload(identity_of(op), &left, None)?;
                let Some(routine) = routine.filter(|_| update.sites.is_empty()) else {
                    return self.refuse_update();
                };
                let pair = self.iterate(Value::Parts(Form::Array, vec![left, right]))?;
                self.call_routine(routine, vec![pair.into()])?
            }
            (_, &UpdateOp::Arithmetic(op)) => {
                let right = self.data(right)?;
                match self.overload(Operator::Assign(op), &left, Some(&right)) {
                    Ok(Some(routine)) if update.is_compound => {
                        return in_place(self, routine, right);
                    }
                    _ => self.apply(op, left, right)?,
                }
            }
            _ => return self.refuse_update(),
        };
        self.store(held, new)
    }

    /// The statements that depend on no unknown, if the others are straight code without effects.
    fn separate(&self, block: Block, update: &Update, trace: &mut Trace) -> Option<Block> {
        let mut rest = Block::new();
        // A `sum` starts from zero, and a `product` from one.
        let is_neutral = |op, atom: Atom| {
            let one = super::writer::number(self.ir.ty(atom), (op == Binary::Mul).into());
            update.operator.is_none() && matches!(op, Binary::Add | Binary::Mul) && atom == one
        };
        for mut stmt in block {
            ir::walk_mut(std::slice::from_mut(&mut stmt), &mut |inner| {
                inner.map_operands(|atom| trace.original(atom));
            });
            let is_local =
                matches!(stmt.kind, StmtKind::Write(cell, _) if trace.cells.contains_key(&cell));
            match &mut stmt.kind {
                kind @ (StmtKind::Declare(..) | StmtKind::Write(..))
                    if is_local || matches!(kind, StmtKind::Declare(..)) =>
                {
                    if let StmtKind::Declare(cell, value) | StmtKind::Write(cell, value) = kind {
                        trace.cells.insert(*cell, Some(*value));
                        if trace.taints(*value) {
                            *value = Constant::zero(self.ir.ty(*value)).into();
                        }
                    }
                    rest.push(stmt);
                    continue;
                }
                StmtKind::Let(var, Op::Read(cell)) => {
                    if let Some(&Some(value)) = trace.cells.get(cell) {
                        trace.copies.insert((*var).into(), value);
                        continue;
                    }
                }
                &mut StmtKind::Let(var, Op::Binary(op, a, b))
                    if is_neutral(op, a) && trace.taints(b) =>
                {
                    trace.copies.insert(var.into(), b);
                    continue;
                }
                _ => {}
            }
            if !trace.involves(&stmt) {
                rest.push(stmt);
                continue;
            }
            match stmt.kind {
                StmtKind::Let(var, op) => _ = trace.tainted.insert(var, Some(op)),
                StmtKind::Check(check)
                    if matches!(
                        self.ir.symbols().checks[check.id].kind,
                        FaultKind::Overflow(_)
                    ) =>
                {
                    trace.checks_overflow = true
                }
                _ => return None,
            }
        }
        Some(rest)
    }
}
