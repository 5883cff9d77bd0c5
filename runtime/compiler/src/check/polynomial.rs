//! Integers as polynomials in symbols.

use crate::id::ids;
use std::collections::BTreeMap;

ids! {
    /// A loop's counter, or a number that syntax does not give.
    Symbol;
}

/// No real index comes near these, and they keep products cheap.
const MOST_TERMS: usize = 48;
const HIGHEST_DEGREE: usize = 8;

/// Each term is a sorted product of symbols, with a factor that is not zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Polynomial(BTreeMap<Vec<Symbol>, i64>);

impl From<i64> for Polynomial {
    fn from(value: i64) -> Polynomial {
        Polynomial((value != 0).then_some((Vec::new(), value)).into_iter().collect())
    }
}

impl From<Symbol> for Polynomial {
    fn from(symbol: Symbol) -> Polynomial {
        Polynomial(BTreeMap::from([(vec![symbol], 1)]))
    }
}

/// Arithmetic gives `None` where a result is too large to hold.
impl Polynomial {
    pub fn literal(&self) -> Option<i64> {
        self.symbols().next().is_none().then(|| self.factor(&[]))
    }

    pub fn factor(&self, term: &[Symbol]) -> i64 {
        self.0.get(term).copied().unwrap_or(0)
    }

    pub fn terms(&self) -> impl Iterator<Item = (&[Symbol], i64)> {
        self.0.iter().map(|(term, factor)| (&term[..], *factor))
    }

    pub fn symbols(&self) -> impl Iterator<Item = Symbol> {
        self.0.keys().flatten().copied()
    }

    fn add_term(&mut self, term: Vec<Symbol>, factor: i64) -> Option<()> {
        match self.factor(&term).checked_add(factor)? {
            0 => self.0.remove(&term),
            sum => self.0.insert(term, sum),
        };
        (self.0.len() <= MOST_TERMS).then_some(())
    }

    /// `self + times * other`.
    pub fn plus(&self, times: i64, other: &Polynomial) -> Option<Polynomial> {
        let mut sum = self.clone();
        for (term, factor) in other.terms() {
            sum.add_term(term.to_vec(), factor.checked_mul(times)?)?;
        }
        Some(sum)
    }

    pub fn times(&self, other: &Polynomial) -> Option<Polynomial> {
        let mut product = Polynomial::default();
        for (left, a) in self.terms() {
            for (right, b) in other.terms() {
                let mut term = [left, right].concat();
                term.sort();
                (term.len() <= HIGHEST_DEGREE).then_some(())?;
                product.add_term(term, a.checked_mul(b)?)?;
            }
        }
        Some(product)
    }

    /// What multiplies `symbol`, in the terms that have it.
    pub fn stride(&self, symbol: Symbol) -> Polynomial {
        let without = |(term, factor): (&[Symbol], i64)| {
            let position = term.iter().position(|&other| other == symbol)?;
            Some(([&term[..position], &term[position + 1..]].concat(), factor))
        };
        Polynomial(self.terms().filter_map(without).collect())
    }

    /// The term that tends to be the largest.
    pub fn leading(&self) -> Option<(&[Symbol], i64)> {
        self.terms().max_by_key(|(term, _)| term.len())
    }
}
