//! The integers of one typical iteration, for estimates and guesses.

use crate::interpret::evaluate;
use crate::ir::*;
use crate::kernel::Given;
use crate::scalar::Constant;
use std::collections::HashMap;

/// The values that follow from the host's and the counters alone, whatever the branches.
pub struct Sample(HashMap<Var, Constant>);

impl Sample {
    /// Each counter is `tenths(counter)` of the way through its loop.
    pub fn new(
        symbols: &Symbols,
        block: &[Stmt],
        given: &Given,
        tenths: impl Fn(Var) -> i128,
    ) -> Sample {
        let mut sample = Sample(HashMap::new());
        walk(block, &mut |stmt| {
            for var in stmt.operands().into_iter().filter_map(Atom::var) {
                let value = given.value(var).filter(|value| !value.ty().is_float());
                sample.0.extend(value.map(|value| (var, value)));
            }
            let value = match &stmt.kind {
                StmtKind::Let(var, op) => evaluate(op, symbols.vars[*var].ty, |x| sample.value(x)),
                StmtKind::For(each) => {
                    sample.integer(each.start).zip(sample.trips(each)).map(|(start, trips)| {
                        let into = i128::from(trips) * tenths(each.counter) / 10;
                        Constant::u64((start + into) as u64)
                    })
                }
                _ => None,
            };
            sample.0.extend(stmt.defines().zip(value));
        });
        sample
    }

    fn value(&self, atom: Atom) -> Option<Constant> {
        atom.constant().or_else(|| self.0.get(&atom.var()?).copied())
    }

    pub fn knows(&self, var: Var) -> bool {
        self.0.contains_key(&var)
    }

    pub fn integer(&self, atom: Atom) -> Option<i128> {
        self.value(atom).map(Constant::as_integer)
    }

    pub fn trips(&self, each: &For) -> Option<u64> {
        Some((self.integer(each.end)? - self.integer(each.start)?).max(0) as u64)
    }
}
