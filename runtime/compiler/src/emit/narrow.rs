//! Keeps narrow integers out of the 16-bit instructions that NVIDIA's assembler gets wrong.
//!
//! With driver 580 on Hopper, `neg.s16` of the least value is used as +32768, and a test for
//! equality that follows `max.s16` can answer for the register's other half. The compiler before it
//! narrows any operation that it can, so these are done on words whose origin it cannot see.

use super::Writer;
use super::expression::{Expr, integer_binary, unary};
use super::types::name;
use crate::ir::*;
use crate::scalar::Scalar;
use crate::target::Family;

impl Writer<'_> {
    /// Whether values of `ty` need this care. An emulated GPU takes it too, so that it is tested.
    pub(super) fn is_narrow(&self, ty: Scalar) -> bool {
        self.target.family == Family::Gpu && ty.is_integer() && ty.size() < 4
    }

    /// `None` for an operation that can become neither a 16-bit extreme nor a 16-bit negation.
    pub(super) fn in_words(&mut self, ty: Scalar, lanes: u8, op: &Op) -> Option<Expr> {
        let may_negate = ty == Scalar::I16 && self.is_narrow(ty);
        let result = match *op {
            Op::Compare(Comparison::Eq | Comparison::Ne, ..) => return None,
            Op::Compare(how, a, b) if self.is_narrow(self.symbols.ty(a)) => {
                let [a, b] = [a, b].map(|it| self.hidden_word(it, lanes));
                return Some(Expr::infix(a, how.sign(), b));
            }
            Op::Binary(op @ (Binary::Min | Binary::Max), a, b) if self.is_narrow(ty) => {
                let [a, b] = [a, b].map(|it| self.hidden_word(it, lanes));
                let extreme = integer_binary(op, Scalar::I32, lanes, false, a, b);
                return Some(extreme.convert(Scalar::I32, ty, lanes));
            }
            _ if !may_negate => return None,
            Op::Unary(Unary::Neg, a) => unary(Unary::Neg, Scalar::I32, lanes, self.word(a, lanes)),
            Op::Binary(op @ (Binary::Add | Binary::Sub | Binary::Mul | Binary::Div), a, b) => {
                let [a, b] = [a, b].map(|it| self.word(it, lanes));
                integer_binary(op, Scalar::I32, lanes, true, a, b)
            }
            Op::Cast(a) | Op::Bits(a) if self.symbols.ty(a).is_integer() => self.word(a, lanes),
            _ => return None,
        };
        Some(self.opaque(result, lanes).convert(Scalar::I32, ty, lanes))
    }

    fn word(&self, atom: Atom, lanes: u8) -> Expr {
        self.spread(atom, lanes).convert(self.symbols.ty(atom), Scalar::I32, lanes)
    }

    fn hidden_word(&mut self, atom: Atom, lanes: u8) -> Expr {
        let word = self.word(atom, lanes);
        if atom.var().is_some() { self.opaque(word, lanes) } else { word }
    }

    /// The same words, of which the compiler knows nothing.
    pub(super) fn opaque(&mut self, words: Expr, lanes: u8) -> Expr {
        let fog = if self.target.nvidia { r#"asm("" : "+r"(x)); "# } else { "" };
        // These keys sort before those of the definitions that call them.
        let definitions = &mut self.preamble.definitions;
        definitions.insert(" ".into(), format!("int opaque_int(int x) {{ {fog}return x; }}\n"));
        let ty = name(Scalar::I32, lanes);
        if lanes > 1 {
            let each: Vec<_> = (0..lanes).map(|k| format!("opaque_int(x.s{k:x})")).collect();
            let text =
                format!("{ty} opaque_{ty}({ty} x) {{ return ({ty})({}); }}\n", each.join(", "));
            definitions.insert(format!(" {ty}"), text);
        }
        Expr::tight(format!("opaque_{ty}({})", words.text))
    }
}
