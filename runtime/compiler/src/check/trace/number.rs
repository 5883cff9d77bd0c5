//! Arithmetic on polynomials. What is not polynomial becomes a new symbol.

use super::tracer::{Tracer, Value};
use super::*;
use crate::syntax::Arithmetic;

impl<'a> Tracer<'a> {
    pub fn symbol(&mut self, nature: Nature, depth: u32) -> Symbol {
        self.trace.symbols.push(Unknown { nature, depth })
    }

    pub fn named(&mut self, unit: UnitId, name: String, nature: Nature) -> Polynomial {
        let symbols = &mut self.trace.symbols;
        let new = || symbols.push(Unknown { nature, depth: 0 });
        (*self.named.entry((unit, name)).or_insert_with(new)).into()
    }

    /// A number of which nothing is known.
    pub fn unknown(&mut self) -> Polynomial {
        self.symbol(Nature::Opaque, self.depth).into()
    }

    pub fn opaque(&mut self) -> Value<'a> {
        Value::Number(self.unknown())
    }

    pub fn depth_of(&self, inputs: &[&Polynomial]) -> u32 {
        let symbols = inputs.iter().flat_map(|input| input.symbols());
        symbols.map(|symbol| self.trace.symbols[symbol].depth).max().unwrap_or(0)
    }

    pub fn source_of(&self, inputs: &[&Polynomial]) -> Option<Source> {
        let mut symbols = inputs.iter().flat_map(|input| input.symbols());
        symbols.find_map(|symbol| match self.trace.symbols[symbol].nature {
            Nature::Data { source, .. } => Some(source),
            _ => None,
        })
    }

    /// Some function of `inputs`.
    pub fn derived(&mut self, inputs: &[&Polynomial]) -> Polynomial {
        let unbounded = |symbol| {
            matches!(self.trace.symbols[symbol].nature, Nature::Data { bounded: false, .. })
        };
        let bounded = !inputs.iter().any(|input| input.symbols().any(unbounded));
        self.function(inputs, bounded)
    }

    /// A function of `inputs` whose range is narrow, such as a remainder.
    pub fn limited(&mut self, inputs: &[&Polynomial]) -> Polynomial {
        self.function(inputs, true)
    }

    fn function(&mut self, inputs: &[&Polynomial], bounded: bool) -> Polynomial {
        let has_stride = inputs.iter().any(|input| self.trace.has_stride(input));
        let nature = match self.source_of(inputs) {
            Some(source) if !has_stride => Nature::Data { source, bounded },
            _ => Nature::Opaque,
        };
        self.symbol(nature, self.depth_of(inputs)).into()
    }

    /// `a + times * b`.
    pub fn sum(&mut self, a: &Polynomial, times: i64, b: &Polynomial) -> Polynomial {
        a.plus(times, b).unwrap_or_else(|| self.derived(&[a, b]))
    }

    pub fn product(&mut self, a: &Polynomial, b: &Polynomial) -> Polynomial {
        a.times(b).unwrap_or_else(|| self.derived(&[a, b]))
    }

    pub fn arithmetic(&mut self, op: Arithmetic, a: &Polynomial, b: &Polynomial) -> Polynomial {
        let depth = self.depth_of(&[a, b]);
        match (op, b.literal()) {
            (Arithmetic::Add, _) => self.sum(a, 1, b),
            (Arithmetic::Sub, _) => self.sum(a, -1, b),
            (Arithmetic::Mul, _) => self.product(a, b),
            (Arithmetic::Shl, Some(count @ 0..32)) => self.product(a, &(1 << count).into()),
            (Arithmetic::BitXor, _) if depth > 0 => {
                let source = self.source_of(&[a, b]).unwrap_or(Source::Xor);
                self.symbol(Nature::Data { source, bounded: true }, depth).into()
            }
            (Arithmetic::Rem | Arithmetic::BitAnd | Arithmetic::Shr, _) => self.limited(&[a, b]),
            _ => self.derived(&[a, b]),
        }
    }

    /// A value as an operand, which Rust's operators and methods take by reference too.
    pub fn operand(&mut self, value: Value<'a>, at: Mark) -> Polynomial {
        let value = match value {
            Value::Reference(_) => self.dereference(value, at),
            Value::Item(ref location) => {
                self.record(location, Action::Read, at);
                self.opaque()
            }
            Value::Number(_) => value,
            Value::Parts(_) | Value::Closure(..) => self.escape(value, at),
        };
        match value {
            Value::Number(number) => number,
            _ => self.unknown(),
        }
    }
}
