//! Splits a loop's interior from its edges.
//!
//! A test of the index against a border, a clamp or a wrap-around comes out the same way almost
//! everywhere. The vector body assumes that it does, under a check, and its accesses become
//! contiguous again. A wrong guess costs time, and never changes a result.

use crate::ir::*;
use crate::scalar::Constant;
use crate::schedule::cpu::sample::Sample;
use crate::schedule::restructure::{Effects, Freedom};
use crate::schedule::stride::{Stride, Strides};
use std::collections::HashSet;

/// A quotient that changes more often than once in this many iterations is not worth a guess.
const LONG_RUN: i128 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Guess {
    /// A comparison has this outcome.
    Outcome(bool),
    /// A `Min` or `Max` gives its first operand, or its second.
    First(bool),
    /// A `Div` or `Rem` has the same quotient in all lanes.
    SameQuotient,
}

/// The guesses for a loop, from the values at two points in it.
pub fn guesses(
    symbols: &mut Symbols,
    each: &For,
    freedom: &Freedom,
    samples: &[Sample; 2],
) -> Vec<(Var, Guess)> {
    let mut guesses = Vec::new();
    loop {
        let (body, same) = assume(symbols, &each.body, &guesses);
        let strides = Strides::assuming(symbols, &body, each.counter, freedom, &same);
        let (known, mut open) = (guesses.len(), HashSet::new());
        in_all_lanes(&body, &strides, &mut open);
        while_undoable(&body, true, &mut |stmt, undoable| {
            if let StmtKind::Let(var, op) = &stmt.kind
                && undoable
                && open.contains(var)
                && samples[0].knows(*var)
            {
                guesses.extend(guess(*var, op, &strides, samples).map(|guess| (*var, guess)));
            }
        });
        if guesses.len() == known {
            return guesses;
        }
    }
}

fn guess(var: Var, op: &Op, strides: &Strides, samples: &[Sample; 2]) -> Option<Guess> {
    let (Op::Compare(_, x, y) | Op::Binary(_, x, y)) = *op else { return None };
    let (ramp, bound, step) = match (strides.of(x), strides.of(y)) {
        (Stride::Constant(step), Stride::Invariant) => (x, y, step),
        (Stride::Invariant, Stride::Constant(step)) => (y, x, step),
        _ => return None,
    };
    let guess_at = |sample: &Sample| match op {
        Op::Compare(..) => Some(Guess::Outcome(sample.integer(var.into())? != 0)),
        Op::Binary(Binary::Min | Binary::Max, ..) => {
            Some(Guess::First(sample.integer(var.into())? == sample.integer(x)?))
        }
        Op::Binary(Binary::Div | Binary::Rem, ..) if ramp == x && sample.integer(x)? >= 0 => {
            let runs = sample.integer(bound)? >= LONG_RUN * i128::from(step).abs();
            runs.then_some(Guess::SameQuotient)
        }
        _ => None,
    };
    guess_at(&samples[0]).filter(|&guess| guess_at(&samples[1]) == Some(guess))
}

/// Collects the variables that are computed without a mask.
fn in_all_lanes(block: &[Stmt], strides: &Strides, vars: &mut HashSet<Var>) {
    for stmt in block {
        vars.extend(stmt.defines());
        let together = match stmt.kind {
            StmtKind::If { condition, .. } => strides.is_invariant(condition),
            StmtKind::Labelled(..) => true,
            _ => stmt.label().is_some_and(|label| !strides.diverges(label)),
        };
        if together {
            stmt.blocks().for_each(|inner| in_all_lanes(inner, strides, vars));
        }
        if any(std::slice::from_ref(stmt), &mut |inner| strides.parts(&inner.kind)) {
            return;
        }
    }
}

/// Tells the statements that keep an iteration from being run again. After a fault only the way
/// to it matters, and otherwise `exactly` every result does.
pub fn spoiler(body: &[Stmt], exactly: bool) -> impl Fn(&Stmt) -> bool {
    let Effects { mut loaded, written, .. } = Effects::of(body);
    walk(body, &mut |stmt| {
        if let StmtKind::Allocate(own) = stmt.kind {
            loaded.remove(&own);
        }
    });
    move |stmt| match &stmt.kind {
        StmtKind::Store(address, _) => loaded.contains(&address.buffer),
        StmtKind::Atomic { address, .. } => exactly || loaded.contains(&address.buffer),
        StmtKind::Accumulate(..) => exactly,
        StmtKind::Write(cell, _) => exactly && written.contains(cell),
        _ => false,
    }
}

/// Visits each statement, and says whether the iteration could still start again there.
pub fn while_undoable(body: &[Stmt], exactly: bool, visit: &mut impl FnMut(&Stmt, bool)) {
    until(body, spoiler(body, exactly), visit);
}

/// Visits each statement, and says whether none that `spoils` can have run before it.
pub fn until(body: &[Stmt], spoils: impl Fn(&Stmt) -> bool, visit: &mut impl FnMut(&Stmt, bool)) {
    let mut undoable = true;
    walk(body, &mut |stmt| {
        if let StmtKind::For(For { body, .. }) | StmtKind::Loop(_, body) = &stmt.kind {
            undoable &= !any(body, &mut |inner| spoils(inner));
        }
        visit(stmt, undoable);
        undoable &= !spoils(stmt);
    });
}

/// The body where the guesses hold, with a check for each, and the quotients that must be taken
/// from the first lane. Its variables keep their names.
pub fn assume(symbols: &mut Symbols, body: &[Stmt], guesses: &[(Var, Guess)]) -> (Block, Vec<Var>) {
    let mut assumer = Assumer { guesses, names: Renamer::default(), quotients: Vec::new() };
    let mut b = Builder::new(symbols, Origin::NONE);
    assumer.block(&mut b, body, &mut Vec::new());
    let mut block = b.finish();
    prune(&mut block);
    (block, assumer.quotients)
}

struct Assumer<'a> {
    guesses: &'a [(Var, Guess)],
    names: Renamer,
    quotients: Vec<Var>,
}

impl Assumer<'_> {
    /// `held` has the values of the cells that this straight run of statements has written.
    fn block(&mut self, b: &mut Builder, block: &[Stmt], held: &mut Vec<(Cell, Atom)>) {
        for stmt in block {
            let mut stmt = stmt.clone();
            stmt.map_operands(|atom| self.names.atom(atom));
            b.origin = stmt.origin;
            match &stmt.kind {
                StmtKind::Let(var, op) => {
                    let guess = self.guesses.iter().find(|(guessed, _)| guessed == var);
                    let value = match (guess, op) {
                        (Some(&(_, guess)), _) => Some(self.guessed(b, op, guess)),
                        (_, Op::Read(cell)) => {
                            held.iter().rfind(|(c, _)| c == cell).map(|held| held.1)
                        }
                        _ => fold(b.symbols, b.ty(*var), op),
                    };
                    if let Some(value) = value {
                        self.names.vars.insert(*var, value);
                        continue;
                    }
                }
                StmtKind::Declare(cell, value) | StmtKind::Write(cell, value) => {
                    held.push((*cell, *value))
                }
                StmtKind::If { condition: Atom::Const(known), then, otherwise } => {
                    self.block(b, if known.bits() != 0 { then } else { otherwise }, held);
                    continue;
                }
                _ => {
                    let written = Effects::of_one(&stmt).written;
                    held.retain(|(cell, _)| !written.contains(cell));
                }
            }
            for inner in stmt.blocks_mut() {
                *inner = b.nested(|b| self.block(b, inner, &mut held.clone()));
            }
            b.block.push(stmt);
        }
    }

    fn guessed(&mut self, b: &mut Builder, op: &Op, guess: Guess) -> Atom {
        match (guess, op) {
            (Guess::Outcome(holds), &Op::Compare(how, x, y)) => {
                require(b, if holds { how } else { how.negated() }, x, y);
                Constant::bool(holds).into()
            }
            (Guess::First(first), &Op::Binary(op, x, y)) => {
                let (winner, loser) = if first { (x, y) } else { (y, x) };
                let how = if op == Binary::Min { Comparison::Le } else { Comparison::Ge };
                require(b, how, winner, loser);
                winner
            }
            (Guess::SameQuotient, &Op::Binary(op, x, divisor)) => {
                let quotient = b.define(b.ty(x), 1, Op::Binary(Binary::Div, x, divisor));
                self.quotients.push(quotient);
                let whole = b.mul(quotient, divisor);
                let rest = b.sub(x, whole);
                require(b, Comparison::Gt, divisor, b.like(x, 0));
                require(b, Comparison::Ge, x, b.like(x, 0));
                require(b, Comparison::Ge, x, whole);
                require(b, Comparison::Lt, rest, divisor);
                if op == Binary::Div { quotient.into() } else { rest }
            }
            _ => unreachable!("a guess suits its operation"),
        }
    }
}

/// The check becomes a jump to the scalar loop, so its fault is never raised.
pub fn require(b: &mut Builder, how: Comparison, x: Atom, y: Atom) {
    let holds = b.compare(how, x, y);
    b.check(FaultKind::Standard("outside the interior"), holds, Vec::new());
}
