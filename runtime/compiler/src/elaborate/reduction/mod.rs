//! Reductions to scalars: what the loop accumulates, and how the epilogue then updates the operand.

mod checked;
mod complex;
mod zeros;

pub use checked::Overflows;
pub use complex::Complex;

use super::update::{Step, extreme_of};
use super::value::{Memory, Place, Value};
use super::writer::Position;
use super::{Elaborator, Flow};
use crate::ir::{
    self, Atom, BufferId, Combine, Comparison, Op, Reduction, ReductionId, Stmt, StmtKind, Symbols,
};
use crate::scalar::Scalar;
use std::collections::HashSet;

pub const MIXED: &str = "this mixes two operators on one value, so it is no reduction; use one";

/// Updates of one kind to one operand.
#[derive(Clone)]
pub struct Pending {
    target: Memory,
    kind: Kind,
    id: ReductionId,
    /// The second reduction of a complex product.
    angles: Option<ReductionId>,
    /// Of the first update.
    position: Position,
    /// The other scalars that the epilogue writes.
    companions: Vec<Memory>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Plain(Combine),
    ComplexProduct,
    /// An extreme, with the rest of its tuple or struct.
    Whole(Comparison),
}

fn same_scalar(a: &Memory, b: &Memory) -> bool {
    (a.buffer, a.index) == (b.buffer, b.index)
}

/// A new reduction, under the name of a buffer.
fn reduction(
    symbols: &mut Symbols,
    buffer: BufferId,
    combine: Combine,
    ty: Scalar,
    companions: &[Scalar],
) -> ReductionId {
    let (name, companions) = (symbols.buffers[buffer].name.clone(), companions.to_vec());
    symbols.reductions.push(Reduction { name, combine, ty, companions })
}

impl Elaborator<'_> {
    fn reduction(
        &self,
        buffer: BufferId,
        how: Combine,
        ty: Scalar,
        rest: &[Scalar],
    ) -> ReductionId {
        reduction(&mut self.ir.symbols(), buffer, how, ty, rest)
    }

    /// The entry for updates of `kind` to `target`. The rest describes its reduction, if it is new.
    fn pending(
        &mut self,
        target: &Memory,
        kind: Kind,
        combine: Combine,
        ty: Scalar,
        companions: &[Scalar],
    ) -> usize {
        let known = |other: &Pending| other.kind == kind && same_scalar(&other.target, target);
        self.reductions.iter().position(known).unwrap_or_else(|| {
            self.reductions.push(Pending {
                target: target.clone(),
                kind,
                id: self.reduction(target.buffer, combine, ty, companions),
                angles: None,
                position: self.ir.position(),
                companions: Vec::new(),
            });
            self.reductions.len() - 1
        })
    }

    pub(super) fn accumulate(&mut self, target: &Memory, step: Step, value: Atom) {
        let (ir, combine) = (self.ir, step.combine);
        let entry =
            self.pending(target, Kind::Plain(combine), extreme_of(combine), ir.ty(value), &[]);
        let operand = if step.negated { ir.neg(value) } else { value };
        ir.push(StmtKind::Accumulate(self.reductions[entry].id, vec![operand]));
        if step.checked {
            self.watch_scalar(target, step, value);
        }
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
        let ty = self.ir.ty(value);
        let entry = self.pending(&key, Kind::Whole(op), Combine::Replace(op), ty, &types);
        self.reductions[entry].companions = places;
        atoms.insert(0, value);
        self.ir.push(StmtKind::Accumulate(self.reductions[entry].id, atoms));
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
            self.ir.restore(second.position);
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
                (Kind::Plain(Combine::Mul), Kind::ComplexProduct)
                | (Kind::ComplexProduct, Kind::Plain(Combine::Mul) | Kind::ComplexProduct) => {}
                _ => return self.ir.refuse(MIXED),
            }
        }
        Ok(())
    }

    fn rule_out_nans(&mut self) -> Flow<()> {
        self.numbers.clone().iter().try_for_each(|target| {
            let held = self.held(target)?;
            self.ir.doubt_unless(self.ir.eq(held, held), ir::Doubt::Nan)
        })
    }

    pub(super) fn epilogue(&mut self, zeros: &[zeros::Zeros]) -> Flow<()> {
        let position = self.ir.position();
        let flow = (self.rule_out_overflow())
            .and_then(|()| self.rule_out_ties(zeros))
            .and_then(|()| self.rule_out_nans())
            .and_then(|()| self.reductions.clone().iter().try_for_each(|entry| self.finish(entry)));
        self.ir.restore(position);
        flow
    }

    fn finish(&mut self, entry: &Pending) -> Flow<()> {
        let ir = self.ir;
        ir.restore(entry.position);
        let (held, id) = (self.held(&entry.target)?, entry.id);
        let result = self.reduced(id, 0);
        match entry.kind {
            Kind::Plain(combine) => self.put(&entry.target, ir.combine(combine, held, result)),
            Kind::ComplexProduct => self.finish_complex_product(entry, held, result),
            Kind::Whole(op) => {
                let last = ir.symbols().reductions[id].companions.len() + 1;
                let any = self.reduced(id, last);
                self.when(ir.and(any, ir.compare(op, result, held)), |this| {
                    let mut places =
                        std::iter::once(&entry.target).chain(&entry.companions).enumerate();
                    places.try_for_each(|(part, place)| this.put(place, this.reduced(id, part)))
                })
            }
        }
    }
}
