//! Sums of symbols with integer coefficients.

use std::cmp::Ordering;

crate::id::ids! {
    /// An integer that differs between iterations, or that the analysis does not know.
    Symbol;
}

pub type Terms = Vec<(Symbol, i128)>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Linear {
    /// In ascending order of symbol. No coefficient is zero.
    pub terms: Terms,
    pub constant: i128,
}

/// No number in a form is larger, so negating one or adding a few cannot overflow.
const LIMIT: i128 = 1 << 120;

fn mul_add(a: i128, x: i128, b: i128, y: i128) -> Option<i128> {
    let sum = a.checked_mul(x)?.checked_add(b.checked_mul(y)?)?;
    (-LIMIT..=LIMIT).contains(&sum).then_some(sum)
}

pub fn gcd(a: i128, b: i128) -> i128 {
    let (mut a, mut b) = (a.abs(), b.abs());
    while b > 1 {
        (a, b) = (b, a % b);
    }
    if b == 1 { 1 } else { a }
}

impl Linear {
    pub fn constant(constant: i128) -> Linear {
        Linear { terms: Vec::new(), constant }
    }

    pub fn symbol(symbol: Symbol) -> Linear {
        Linear { terms: vec![(symbol, 1)], constant: 0 }
    }

    pub fn symbols(&self) -> impl Iterator<Item = Symbol> {
        self.terms.iter().map(|&(symbol, _)| symbol)
    }

    pub fn coefficient(&self, symbol: Symbol) -> i128 {
        self.terms.iter().find(|term| term.0 == symbol).map_or(0, |term| term.1)
    }

    /// The greatest common divisor of the coefficients, or 0 if there are none.
    pub fn divisor(&self) -> i128 {
        self.terms.iter().fold(0, |divisor, term| gcd(term.1, divisor))
    }

    /// `a * self + b * other`, unless its numbers are too large.
    pub fn combine(&self, a: i128, other: &Linear, b: i128) -> Option<Linear> {
        let mut terms = Vec::with_capacity(self.terms.len() + other.terms.len());
        let (mut left, mut right) = (self.terms.as_slice(), other.terms.as_slice());
        loop {
            let order = match (left.first(), right.first()) {
                (None, None) => break,
                (Some(_), None) => Ordering::Less,
                (None, Some(_)) => Ordering::Greater,
                (Some(x), Some(y)) => x.0.cmp(&y.0),
            };
            let (symbol, x, y) = match order {
                Ordering::Less => (left[0].0, left[0].1, 0),
                Ordering::Greater => (right[0].0, 0, right[0].1),
                Ordering::Equal => (left[0].0, left[0].1, right[0].1),
            };
            left = &left[usize::from(order.is_le())..];
            right = &right[usize::from(order.is_ge())..];
            match mul_add(a, x, b, y)? {
                0 => {}
                sum => terms.push((symbol, sum)),
            }
        }
        Some(Linear { terms, constant: mul_add(a, self.constant, b, other.constant)? })
    }

    pub fn scaled(&self, factor: i128) -> Option<Linear> {
        self.combine(factor, &Linear::default(), 0)
    }

    /// For the forms of the program's values, whose numbers lie far below the limit.
    pub fn minus(&self, other: &Linear) -> Linear {
        self.combine(1, other, -1).expect("the forms of values are small")
    }

    pub fn offset(mut self, by: i128) -> Linear {
        self.constant += by;
        self
    }

    pub fn negated(mut self) -> Linear {
        self.terms.iter_mut().for_each(|term| term.1 = -term.1);
        self.constant = -self.constant;
        self
    }

    /// Divides by a common divisor of the coefficients. The constant rounds down.
    pub fn divide(&mut self, divisor: i128) {
        if divisor > 1 {
            self.terms.iter_mut().for_each(|term| term.1 /= divisor);
            self.constant = self.constant.div_euclid(divisor);
        }
    }

    /// The form with the smallest numbers that has the same value modulo `2^bits`.
    pub fn reduced(mut self, bits: u32) -> Linear {
        let reduce = |value: i128| value << (128 - bits) >> (128 - bits);
        self.terms.retain_mut(|term| {
            term.1 = reduce(term.1);
            term.1 != 0
        });
        self.constant = reduce(self.constant);
        self
    }

    /// `rename` gives different symbols for different ones.
    pub fn renamed(&self, mut rename: impl FnMut(Symbol) -> Symbol) -> Linear {
        let mut terms: Terms = self.terms.iter().map(|&(symbol, c)| (rename(symbol), c)).collect();
        terms.sort_unstable();
        Linear { terms, constant: self.constant }
    }
}
