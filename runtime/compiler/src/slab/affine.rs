//! The addresses of a nest, as sums of its variables times known numbers.

use super::Subject;
use crate::ir::{Atom, Binary, BufferId, Op, StmtKind, Var, walk};
use crate::scalar::{Constant, Scalar};
use std::collections::{BTreeMap, HashMap};

/// Larger numbers are no part of an address, and would only overflow here.
const LIMIT: i128 = 1 << 60;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Affine {
    pub constant: i128,
    /// Counters, and whatever else is no sum of others.
    pub terms: BTreeMap<Var, i128>,
}

impl Affine {
    fn number(&self) -> Option<i128> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// `self + other * factor`.
    fn plus(mut self, other: &Affine, factor: i128) -> Option<Affine> {
        let add = |sum: &mut i128, value: i128| {
            *sum = sum.checked_add(value.checked_mul(factor)?).filter(|sum| sum.abs() < LIMIT)?;
            Some(())
        };
        add(&mut self.constant, other.constant)?;
        for (&var, &coefficient) in &other.terms {
            add(self.terms.entry(var).or_default(), coefficient)?;
        }
        self.terms.retain(|_, coefficient| *coefficient != 0);
        Some(self)
    }
}

/// The buffer and the index of every access, in the order of [`walk`].
pub fn addresses(subject: Subject) -> Vec<(BufferId, Affine)> {
    let mut forms = Forms { subject, known: HashMap::new() };
    let mut found = Vec::new();
    walk(&subject.nest.root.body, &mut |stmt| {
        if let Some(address) = stmt.address() {
            found.push((address.buffer, forms.of(address.index)));
        } else if let StmtKind::Let(var, op) = &stmt.kind
            && let Some(form) = forms.define(*var, op)
        {
            forms.known.insert(*var, form);
        }
    });
    found
}

struct Forms<'a> {
    subject: Subject<'a>,
    known: HashMap<Var, Affine>,
}

impl Forms<'_> {
    fn of(&self, atom: Atom) -> Affine {
        let number =
            |constant: Constant| Affine { constant: constant.as_integer(), ..Affine::default() };
        match atom {
            Atom::Const(constant) => number(constant),
            Atom::Var(var) => match (self.subject.values[var], self.known.get(&var)) {
                (Some(constant), _) => number(constant),
                (_, Some(form)) => form.clone(),
                _ => Affine { constant: 0, terms: BTreeMap::from([(var, 1)]) },
            },
        }
    }

    /// A form that is right modulo 2^64, which is all that an address needs.
    fn define(&self, var: Var, op: &Op) -> Option<Affine> {
        let symbols = &self.subject.nest.symbols;
        let ty = symbols.vars[var].ty;
        let mut integers = ty.is_integer();
        op.for_each_operand(|atom| integers &= symbols.ty(atom).is_integer());
        if !integers || ty.bits() < 64 && !self.subject.proof.never_wraps(var) {
            return None;
        }
        // `c + (-1i64 as u64)` is a step back.
        let of = |atom| {
            let form = self.of(atom);
            Affine { constant: Constant::integer(Scalar::I64, form.constant).as_integer(), ..form }
        };
        let scaled = |atom, factor| Affine::default().plus(&of(atom), factor);
        match *op {
            Op::Copy(a) | Op::Cast(a) => scaled(a, 1),
            Op::Binary(Binary::Add, a, b) => scaled(a, 1)?.plus(&of(b), 1),
            Op::Binary(Binary::Sub, a, b) => scaled(a, 1)?.plus(&of(b), -1),
            Op::Binary(Binary::Mul, a, b) => match (of(a).number(), of(b).number()) {
                (Some(factor), _) => scaled(b, factor),
                (_, factor) => scaled(a, factor?),
            },
            Op::Binary(Binary::Shl, a, b) => {
                scaled(a, 1 << of(b).number()?.rem_euclid(ty.bits().into()))
            }
            _ => None,
        }
    }
}
