//! Works out beforehand how far a loop gets before a check on its counter fails.
//!
//! The vectors of that stretch then go without those checks, and share the quotients that were
//! guessed to stay the same. An index that is computed in a narrower type follows the counter.

use crate::ir::*;
use crate::scalar::{Constant, Scalar};
use crate::schedule::restructure::Effects;
use crate::schedule::stride::Strides;
use std::collections::{BTreeSet, HashMap};

/// Gives where the stretch that starts at `from` ends, and the body for it.
pub fn stretch(
    b: &mut Builder,
    body: &[Stmt],
    (strides, quotients): (&Strides, &[Var]),
    counter: Var,
    [from, end]: [Atom; 2],
) -> (Atom, Block) {
    let mut ahead = Ahead {
        strides,
        counter,
        known: Effects::of(body).free,
        names: Renamer::replacing(counter, from),
        tests: HashMap::new(),
    };
    let (whole, mut rest) = (b.sub(end, from), Block::new());
    let mut trips = whole;
    for mut stmt in body.iter().cloned() {
        match &mut stmt.kind {
            StmtKind::Let(var, op) => ahead.define(b, *var, op, quotients.contains(var)),
            StmtKind::Check(check) => {
                if let Some(fewer) = ahead.limit(b, check.holds, trips) {
                    trips = fewer;
                    continue;
                }
            }
            _ => {}
        }
        rest.push(stmt);
    }
    (if trips == whole { end } else { b.add(from, trips) }, rest)
}

/// The first iteration of a stretch, as far as it follows from the counter.
struct Ahead<'a> {
    strides: &'a Strides,
    counter: Var,
    /// The variables that have a value here, and a known step.
    known: BTreeSet<Var>,
    names: Renamer,
    tests: HashMap<Atom, Op>,
}

impl Ahead<'_> {
    fn knows(&self, atom: Atom) -> bool {
        atom.var().is_none_or(|var| self.known.contains(&var))
    }

    fn define(&mut self, b: &mut Builder, var: Var, op: &mut Op, is_quotient: bool) {
        if b.ty(var) == Scalar::Bool {
            self.tests.insert(var.into(), op.clone());
        }
        let mut first = op.clone();
        first.map_operands(|atom| self.names.atom(atom));
        if !op.is_pure()
            || self.strides.of(var).step().is_none()
            || !op.operands().into_iter().all(|atom| self.knows(atom))
        {
            return;
        }
        let value = match first {
            // The guess has a check that the divisor is positive.
            Op::Binary(Binary::Div, dividend, divisor) if is_quotient => {
                let divisor = b.max(divisor, b.like(divisor, 1));
                let quotient = b.div(dividend, divisor);
                *op = Op::Copy(quotient);
                quotient
            }
            Op::Binary(Binary::Div | Binary::Rem, ..) => return,
            Op::Cast(_) if b.ty(var) == Scalar::U64 && self.strides.of(var).step() == Some(1) => {
                let index = b.op(Scalar::U64, first);
                let offset = b.sub(index, self.names.atom(self.counter.into()));
                *op = Op::Binary(Binary::Add, self.counter.into(), offset);
                index
            }
            _ => b.op(b.ty(var), first),
        };
        self.names.vars.insert(var, value);
        self.known.insert(var);
    }

    /// How many of so many `trips` are sure to find that a condition `holds`.
    fn limit(&self, b: &mut Builder, holds: Atom, trips: Atom) -> Option<Atom> {
        let none = Constant::u64(0);
        if self.knows(holds) {
            return Some(b.select(self.names.atom(holds), trips, none));
        }
        let (how, ramp, bound) = match *self.tests.get(&holds)? {
            Op::Binary(Binary::And, x, y) => {
                let trips = self.limit(b, x, trips)?;
                return self.limit(b, y, trips);
            }
            Op::Compare(how, x, y) if self.strides.is_invariant(y) => (how, x, y),
            Op::Compare(how, x, y) if self.strides.is_invariant(x) => (how.mirrored(), y, x),
            _ => return None,
        };
        let step = self.strides.of(ramp).step().filter(|&step| step != 0)?;
        if !self.knows(ramp) || !self.knows(bound) {
            return None;
        }
        let (first, bound, ty) = (self.names.atom(ramp), self.names.atom(bound), b.ty(ramp));
        // The last value that the ramp may reach, with the test still true and without wrapping.
        let last = match if step > 0 { how } else { how.mirrored() } {
            Comparison::Lt | Comparison::Ne => b.sub(bound, b.like(bound, step.signum().into())),
            Comparison::Le | Comparison::Eq => bound,
            _ => b.like(bound, if step > 0 { ty.limits().1 } else { ty.limits().0 }),
        };
        let room = if step > 0 { b.sub(last, first) } else { b.sub(first, last) };
        let room = b.cast(ty.unsigned(), room);
        let room = b.cast(Scalar::U64, room);
        let further = b.div(room, Constant::u64(step.unsigned_abs()));
        let (all, ends_early) =
            (b.add(further, Constant::u64(1)), b.compare(Comparison::Lt, further, trips));
        let (trips, starts) = (b.select(ends_early, all, trips), b.compare(how, first, bound));
        Some(b.select(starts, trips, none))
    }
}
