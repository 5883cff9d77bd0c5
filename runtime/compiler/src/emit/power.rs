//! Powers with small constant exponents, from operations that are many times cheaper than `pow`.
//! Each stays within the 16 ulp that OpenCL allows it, and gives the same at zeros and infinities.

use super::Writer;
use super::expression::Expr;
use crate::ir::*;
use crate::scalar::{Constant, Scalar};
use std::collections::HashMap;

enum Power {
    /// A product of this many factors.
    Whole(u32),
    /// The reciprocal of one, which is how the host computes `powi`.
    Reciprocal(u32),
    /// A product of this many reciprocal square roots.
    Roots(u32),
}

fn power(op: Binary, exponent: Atom) -> Option<Power> {
    let exponent = match op {
        Binary::Pow => exponent.constant()?.as_float(),
        Binary::PowInt => exponent.integer()? as f64,
        _ => return None,
    };
    match exponent {
        -0.5 => Some(Power::Roots(1)),
        -1.5 => Some(Power::Roots(3)),
        1.0..=12.0 if exponent.fract() == 0.0 => Some(Power::Whole(exponent as u32)),
        -12.0..=-1.0 if op == Binary::PowInt => Some(Power::Reciprocal(-exponent as u32)),
        _ => None,
    }
}

pub(crate) fn is_simple_power(op: Binary, exponent: Atom) -> bool {
    power(op, exponent).is_some()
}

/// Lower bounds of the sums of squares and positive constants. As floats those have no sign, unless
/// they are NaN.
pub fn floors(block: &[Stmt]) -> HashMap<Atom, f64> {
    let mut found = HashMap::new();
    walk(block, &mut |stmt| {
        let StmtKind::Let(var, op) = &stmt.kind else { return };
        let of = |atom: Atom| match atom {
            Atom::Const(value) if value.ty().is_float() => {
                Some(value.as_float()).filter(|&x| x > 0.0)
            }
            _ => found.get(&atom).copied(),
        };
        let floor = match *op {
            Op::Binary(Binary::Mul, x, y) if x == y => Some(0.0),
            Op::Binary(Binary::Add, x, y) => of(x).zip(of(y)).map(|(x, y)| x.max(y)),
            Op::MulAdd(x, y, z) if x == y => of(z),
            _ => None,
        };
        found.extend(floor.map(|floor| (Atom::from(*var), floor)));
    });
    found
}

/// NVIDIA's instruction alone, without the three more that scale a subnormal operand for it.
const OF_NORMAL: &str = r#"float rsqrt_of_normal(float x)
{
    float root;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(x));
    return root;
}
"#;

impl Writer<'_> {
    pub(super) fn reciprocal_root(&mut self, x: Atom, lanes: u8) -> Expr {
        let normal = self.floors.get(&x).is_some_and(|&floor| floor >= f32::MIN_POSITIVE.into());
        let mut function = "rsqrt";
        if normal && self.target.nvidia && lanes == 1 && self.symbols.ty(x) == Scalar::F32 {
            function = "rsqrt_of_normal";
            self.preamble.definitions.insert(function.into(), OF_NORMAL.into());
        }
        Expr::tight(format!("{function}({})", self.spread(x, lanes).text))
    }
}

/// `unsigned` says that `x` is one of the [`floors`].
pub fn expand(
    b: &mut Builder,
    op: Binary,
    x: Atom,
    exponent: Atom,
    unsigned: bool,
) -> Option<Atom> {
    Some(match power(op, exponent)? {
        Power::Whole(factors) => product(b, x, factors),
        Power::Reciprocal(factors) => {
            let product = product(b, x, factors);
            b.div(Constant::float(b.ty(x), 1.0), product)
        }
        Power::Roots(factors) if unsigned => {
            let root = b.binary(Binary::Pow, x, Constant::float(b.ty(x), -0.5));
            product(b, root, factors)
        }
        Power::Roots(factors) => {
            // `pow` takes -0 for 0 and -∞ for ∞, and `rsqrt` does not. Adding 0 mends the first.
            let number = |value| Constant::float(b.ty(x), value);
            let [zero, lowest, root] = [0.0, f64::NEG_INFINITY, -0.5].map(number);
            let (is_lowest, base) = (b.compare(Comparison::Eq, x, lowest), b.add(x, zero));
            let root = b.binary(Binary::Pow, base, root);
            let root = b.select(is_lowest, zero, root);
            product(b, root, factors)
        }
    })
}

/// By repeated squaring, as the host computes `powi`.
fn product(b: &mut Builder, x: Atom, factors: u32) -> Atom {
    let (mut square, mut result) = (x, None);
    for bit in 0..=factors.ilog2() {
        if factors >> bit & 1 == 1 {
            result = Some(result.map_or(square, |result| b.mul(result, square)));
        }
        square = b.mul(square, square);
    }
    result.unwrap_or(x)
}
