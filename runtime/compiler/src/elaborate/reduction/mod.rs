//! Reductions to scalars: what the loop accumulates, and how the epilogue then updates the operand.

mod checked;
mod complex;
mod lazy;

use super::update::{Step, extreme_of};
use super::value::{Memory, Place, Value};
use super::writer::Position;
use super::{Elaborator, Flow};
use crate::ir::{
    self, Atom, CheckId, Combine, Comparison, Op, Reduction, ReductionId, Stmt, StmtKind,
};
use crate::scalar::Scalar;
use std::collections::HashSet;

/// Updates of one kind to one operand.
#[derive(Clone)]
pub struct Pending {
    target: Memory,
    kind: Kind,
    ids: Vec<ReductionId>,
    /// Each spelling, and where it first appears.
    steps: Vec<(Step, Position)>,
    /// The other scalars that the epilogue writes.
    companions: Vec<Memory>,
    /// The checks that a lazy update defers, with the types of their operands.
    faults: Vec<(CheckId, Vec<Scalar>)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Plain(Combine),
    CheckedSum,
    CheckedProduct,
    ComplexProduct,
    /// An extreme, with the rest of its tuple or struct.
    Whole(Comparison),
    /// `&&` or `||`, whose right side can fault.
    Lazy(Combine),
}

fn same_scalar(a: &Memory, b: &Memory) -> bool {
    (a.buffer, a.index) == (b.buffer, b.index)
}

impl Elaborator<'_> {
    /// The entry for updates of `kind` to `target`, made of reductions of these `parts` if it is new.
    fn pending(
        &mut self,
        target: &Memory,
        kind: Kind,
        parts: &[(Combine, Scalar)],
        companions: &[Scalar],
    ) -> usize {
        let known = |other: &Pending| other.kind == kind && same_scalar(&other.target, target);
        self.reductions.iter().position(known).unwrap_or_else(|| {
            let mut symbols = self.ir.symbols();
            let name = symbols.buffers[target.buffer].name.clone();
            let ids = parts.iter().map(|&(combine, ty)| {
                let (name, companions) = (name.clone(), companions.to_vec());
                symbols.reductions.push(Reduction { name, combine, ty, companions })
            });
            self.reductions.push(Pending {
                target: target.clone(),
                kind,
                ids: ids.collect(),
                steps: Vec::new(),
                companions: Vec::new(),
                faults: Vec::new(),
            });
            self.reductions.len() - 1
        })
    }

    /// Gives one value to each of the reductions that stand for an update.
    fn contribute(
        &mut self,
        target: &Memory,
        kind: Kind,
        step: Step,
        values: &[(Combine, Atom)],
    ) -> usize {
        let parts: Vec<_> = values.iter().map(|&(how, value)| (how, self.ir.ty(value))).collect();
        let entry = self.pending(target, kind, &parts, &[]);
        self.note(entry, step);
        for (&id, &(_, value)) in self.reductions[entry].ids.iter().zip(values) {
            self.ir.push(StmtKind::Accumulate(id, vec![value]));
        }
        entry
    }

    fn note(&mut self, entry: usize, step: Step) {
        let steps = &mut self.reductions[entry].steps;
        if steps.iter().all(|(other, _)| *other != step) {
            steps.push((step, self.ir.position()));
        }
    }

    pub(super) fn accumulate(&mut self, target: Memory, step: Step, value: Atom) -> Flow<()> {
        let ir = self.ir;
        let (kind, values) = match step.combine {
            Combine::Add if step.checked => (Kind::CheckedSum, ir.sum_parts(value, step.negated)),
            Combine::Mul if step.checked => (Kind::CheckedProduct, ir.product_parts(value)),
            combine => {
                let value = if step.negated { ir.neg(value) } else { value };
                (Kind::Plain(combine), vec![(extreme_of(combine), value)])
            }
        };
        self.contribute(&target, kind, step, &values);
        Ok(())
    }

    /// `if value OP key { target = whole }`, where `key` is a part of `target`.
    pub(super) fn replace_whole(
        &mut self,
        op: Comparison,
        (key, value): (Place, Atom),
        (target, whole): (Place, Value),
    ) -> Flow<Value> {
        let key = self.reduced_place(&key)?;
        let (mut places, mut atoms) = (Vec::new(), Vec::new());
        self.scalars_of(&target, &mut places)?;
        self.flatten(whole, &mut atoms)?;
        let others = places.into_iter().zip(atoms).filter(|(place, _)| !same_scalar(place, &key));
        let (places, mut atoms): (Vec<_>, Vec<_>) = others.unzip();
        let types: Vec<_> = atoms.iter().map(|&atom| self.ir.ty(atom)).collect();
        let part = (Combine::Replace(op), self.ir.ty(value));
        let entry = self.pending(&key, Kind::Whole(op), &[part], &types);
        self.note(entry, Step::of(part.0));
        self.reductions[entry].companions = places;
        atoms.insert(0, value);
        self.ir.push(StmtKind::Accumulate(self.reductions[entry].ids[0], atoms));
        Ok(Value::UNIT)
    }

    fn scalars_of(&mut self, place: &Place, found: &mut Vec<Memory>) -> Flow<()> {
        self.ir.spend()?;
        let Some((_, len)) = self.form(place) else {
            return self.reduced_place(place).map(|memory| found.push(memory));
        };
        (0..len)
            .try_for_each(|k| self.part(place, k).and_then(|part| self.scalars_of(&part, found)))
    }

    /// One part of what a reduction came to.
    fn reduced(&self, id: ReductionId, part: usize) -> Atom {
        let reduction = self.ir.symbols().reductions[id].clone();
        let ty = match part {
            0 => reduction.ty,
            _ => reduction.companions.get(part - 1).copied().unwrap_or(Scalar::Bool),
        };
        self.ir.op(ty, Op::Reduced(id, part))
    }

    fn held(&mut self, target: &Memory) -> Flow<Atom> {
        self.atom(Place::Memory(target.clone()).reference())
    }

    fn put(&mut self, target: &Memory, value: Atom) -> Flow<()> {
        self.store(&Place::Memory(target.clone()), value.into())
    }

    /// The entries that share a scalar with an earlier one, each after that one.
    fn overlaps(&self) -> Vec<(Pending, Pending)> {
        let scalars =
            |entry: &Pending| [entry.companions.clone(), vec![entry.target.clone()]].concat();
        let mut pairs = Vec::new();
        for (k, later) in self.reductions.iter().enumerate() {
            let shares = |earlier: &&Pending| {
                scalars(earlier).iter().any(|a| scalars(later).iter().any(|b| same_scalar(a, b)))
            };
            let earlier = self.reductions[..k].iter().filter(shares);
            pairs.extend(earlier.map(|earlier| (earlier.clone(), later.clone())));
        }
        pairs
    }

    /// Refuses any access to an operand, which a routine can make out of the macro's sight.
    pub(super) fn forbid_other_uses(&self, body: &[Stmt]) -> Flow<()> {
        let operands = self.reductions.iter().flat_map(|e| e.companions.iter().chain([&e.target]));
        let buffers: HashSet<_> = operands.map(|operand| operand.buffer).collect();
        let mut found = None;
        ir::walk(body, &mut |stmt| {
            let address = stmt.address().filter(|address| buffers.contains(&address.buffer));
            found = found.or(address.map(|address| (address.buffer, stmt.origin)));
        });
        let Some((buffer, origin)) = found else { return Ok(()) };
        let name = self.ir.symbols().buffers[buffer].name.clone();
        self.ir.refuse_at(
            origin,
            format!("`{name}` is used here while a reduction updates it; use a copy made before the loop"),
        )
    }

    /// In the prologue. Where spellings differ on a NaN that is already there, their order counts.
    pub(super) fn guard_mixed_extremes(&mut self) -> Flow<()> {
        for (first, second) in self.overlaps() {
            self.ir.restore(second.steps[0].1);
            match (first.kind, second.kind) {
                (Kind::Whole(_), _) | (_, Kind::Whole(_)) => {
                    return self.ir.refuse(
                        "the updates of a reduction to a tuple or a struct must all replace it \
                         whole, under the same comparison",
                    );
                }
                (Kind::Plain(a), Kind::Plain(b)) if extreme_of(a) == extreme_of(b) => {
                    let held = self.held(&first.target)?;
                    self.ir.require(self.ir.eq(held, held), "a reduction starts from a NaN")?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub(super) fn epilogue(&mut self) -> Flow<()> {
        let position = self.ir.position();
        let flow = self.reductions.clone().iter().try_for_each(|entry| self.finish(entry));
        self.ir.restore(position);
        flow
    }

    fn finish(&mut self, entry: &Pending) -> Flow<()> {
        let ir = self.ir;
        ir.restore(entry.steps[0].1);
        let (held, id) = (self.held(&entry.target)?, entry.ids[0]);
        let results: Vec<_> = entry.ids.iter().map(|&id| self.reduced(id, 0)).collect();
        let result = match entry.kind {
            Kind::Plain(combine) => ir.combine(combine, held, results[0]),
            Kind::CheckedSum => ir.checked_sum(held, &results, &entry.steps)?,
            Kind::CheckedProduct => ir.checked_product(held, &results)?,
            Kind::ComplexProduct => return self.finish_complex_product(entry, held, &results),
            Kind::Lazy(combine) => self.finish_lazily(entry, combine, held)?,
            Kind::Whole(op) => {
                let any = self.reduced(id, entry.companions.len() + 1);
                return self.when(ir.and(any, ir.compare(op, results[0], held)), |this| {
                    let mut places =
                        std::iter::once(&entry.target).chain(&entry.companions).enumerate();
                    places.try_for_each(|(part, place)| this.put(place, this.reduced(id, part)))
                });
            }
        };
        self.put(&entry.target, result)
    }
}
