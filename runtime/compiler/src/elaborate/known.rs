//! What the launch knows of a number: its value if it is invariant, or else about how large it gets.

use super::Elaborator;
use crate::ir::{Atom, Binary, Input, Op, Storage, Term, Var};
use crate::premise::Question;
use std::collections::{BTreeMap, HashMap};

/// Definitions are followed this far, which bounds the work on a long chain of them.
const DEEPEST: usize = 10;
const MOST_TERMS: usize = 64;

#[derive(Default)]
pub struct Known {
    /// The loops around this point: the depth of each, and its range if it counts.
    pub loops: Vec<(usize, Option<(Atom, Atom)>)>,
    limits: HashMap<Var, Limit>,
    /// The first atom that had each term.
    invariants: HashMap<Term, Atom>,
}

#[derive(Clone)]
pub enum Limit {
    Atom(Atom),
    Number(u64),
    Answer(Question),
}

/// The coefficient of each product of atoms.
type Polynomial = BTreeMap<Vec<Atom>, i128>;

impl Known {
    pub fn count(&mut self, counter: Var, end: Atom) {
        self.limit(counter.into(), Limit::Atom(end));
    }

    pub fn limit(&mut self, atom: Atom, limit: Limit) {
        self.limits.extend(atom.var().map(|var| (var, limit)));
    }
}

fn sum(mut a: Polynomial, sign: i128, b: Polynomial) -> Polynomial {
    for (product, coefficient) in b {
        let total = a.entry(product).or_default();
        *total = total.saturating_add(coefficient.saturating_mul(sign));
    }
    a
}

impl Elaborator<'_> {
    pub(super) fn ask(&mut self, question: Question) -> u64 {
        if let Some(known) = self.premises.answers.iter().find(|it| it.0.repeats(&question)) {
            return known.1;
        }
        let answer = self.oracle.answer(&self.ir.symbols().paths, &question);
        self.premises.answers.push((question, answer));
        answer
    }

    /// How the host can work out an integer, if it is the same in every iteration.
    pub(super) fn term(&mut self, atom: Atom) -> Option<Term> {
        self.term_within(atom, DEEPEST)
    }

    fn term_within(&mut self, atom: Atom, depth: usize) -> Option<Term> {
        let (ty, depth) = (self.ir.ty(atom), depth.checked_sub(1)?);
        let var = match atom {
            _ if !ty.is_integer() => return None,
            Atom::Const(constant) => return Some(Term::Constant(constant)),
            Atom::Var(var) => var,
        };
        if let Some(&(_, input)) = self.host.inputs.iter().find(|it| it.0 == var) {
            return (!self.lists.is_column(input)).then_some(Term::Input(input, ty));
        }
        Some(match self.ir.definition(atom)? {
            Op::Binary(op, a, b) => Term::Binary(
                op,
                Box::new([self.term_within(a, depth)?, self.term_within(b, depth)?]),
            ),
            Op::Cast(a) => Term::Cast(ty, Box::new(self.term_within(a, depth)?)),
            Op::Load(from) => {
                let buffer = self.ir.symbols().buffers[from.buffer].clone();
                let Storage::Inline { path, bytes } = buffer.storage else { return None };
                let offset =
                    usize::try_from(from.index.integer()?).ok()?.checked_mul(buffer.unit())?;
                (offset < bytes).then_some(())?;
                self.stand_in_for_copy(path);
                Term::Input(Input::Scalar(path, offset), ty)
            }
            _ => return None,
        })
    }

    /// An estimate of the greatest value of a count. It ignores wrapping, so a check must back it.
    pub(super) fn most(&mut self, atom: Atom) -> Option<u64> {
        self.most_within(atom, DEEPEST)
    }

    /// The same for `end - start`.
    pub(super) fn most_between(&mut self, start: Atom, end: Atom) -> Option<u64> {
        let difference = sum(self.expand(end, DEEPEST), -1, self.expand(start, DEEPEST));
        self.greatest(difference, DEEPEST)
    }

    fn most_within(&mut self, atom: Atom, depth: usize) -> Option<u64> {
        if let Some(value) = atom.integer() {
            return Some(value.max(0) as u64);
        }
        if let Some(term) = self.term(atom) {
            return Some(self.ask(Question::Magnitude(term)));
        }
        let depth = depth.checked_sub(1)?;
        match self.known.limits.get(&atom.var()?).cloned() {
            Some(Limit::Atom(end)) => return self.most_within(end, depth),
            Some(Limit::Number(most)) => return Some(most),
            Some(Limit::Answer(question)) => return Some(self.ask(question)),
            None => {}
        }
        let found = match self.ir.definition(atom) {
            Some(Op::Binary(Binary::Add | Binary::Sub | Binary::Mul, ..)) => {
                let polynomial = self.expand(atom, DEEPEST);
                self.greatest(polynomial, depth)
            }
            _ => None,
        };
        let ty = self.ir.ty(atom);
        found
            .or_else(|| self.most_by_operands(atom, depth))
            .or_else(|| (ty.size() == 1 && !ty.is_float()).then(|| ty.limits().1 as u64))
    }

    fn most_by_operands(&mut self, atom: Atom, depth: usize) -> Option<u64> {
        let definition = self.ir.definition(atom)?;
        let mut most = |atom| self.most_within(atom, depth);
        match definition {
            Op::Binary(Binary::Min | Binary::And, a, b) => most(a).into_iter().chain(most(b)).min(),
            Op::Binary(Binary::Max, a, b) | Op::Select(_, a, b) => Some(most(a)?.max(most(b)?)),
            Op::Binary(Binary::Rem, _, b) => most(b),
            Op::Binary(Binary::Div, a, b) => {
                Some(most(a)? / b.integer().unwrap_or(1).max(1) as u64)
            }
            Op::Binary(Binary::Shr, a, _) | Op::Cast(a) => most(a),
            _ => None,
        }
    }

    fn greatest(&mut self, polynomial: Polynomial, depth: usize) -> Option<u64> {
        polynomial.into_iter().filter(|it| it.1 > 0).try_fold(
            0u64,
            |total, (product, coefficient)| {
                let times =
                    |so_far: u64, atom| Some(so_far.saturating_mul(self.most_within(atom, depth)?));
                Some(total.saturating_add(
                    product.into_iter().try_fold(coefficient.try_into().ok()?, times)?,
                ))
            },
        )
    }

    /// Multiplies out, so that the length of `i * n..(i + 1) * n` is `n`.
    fn expand(&mut self, atom: Atom, depth: usize) -> Polynomial {
        if let Some(value) = atom.integer() {
            return [(Vec::new(), value)].into();
        }
        if let (Some(Op::Binary(op @ (Binary::Add | Binary::Sub | Binary::Mul), a, b)), 1..) =
            (self.ir.definition(atom), depth)
        {
            let (a, b) = (self.expand(a, depth - 1), self.expand(b, depth - 1));
            if op != Binary::Mul {
                return sum(a, if op == Binary::Add { 1 } else { -1 }, b);
            }
            if a.len() * b.len() <= MOST_TERMS {
                return a.iter().fold(Polynomial::new(), |total, (left, &coefficient)| {
                    let times = |(right, &factor): (&Vec<Atom>, &i128)| {
                        let mut product = [&left[..], right].concat();
                        product.sort();
                        (product, factor)
                    };
                    sum(total, coefficient, b.iter().map(times).collect())
                });
            }
        }
        let atom =
            self.term(atom).map_or(atom, |term| *self.known.invariants.entry(term).or_insert(atom));
        [(vec![atom], 1)].into()
    }
}
