//! Whether the bits of a loop's results depend on where and how it runs.

use offload_compiler::ir::{self, Binary, Combine, Nest, Op, StmtKind, Unary};
use offload_compiler::scalar::Scalar;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rounding {
    /// Every place gives the plain loop's bits.
    Exact,
    /// An iteration may round otherwise on a device: in `exp` and its like, under `fast_math`, or
    /// in an inner reduction.
    ByPlace,
    /// Iterations add or multiply floats together, in an order that depends on the schedule too.
    ByOrder,
}

impl Rounding {
    pub fn of(nest: &Nest) -> Rounding {
        let symbols = &nest.symbols;
        let rounds = |ty: Scalar, how| ty.is_float() && matches!(how, Combine::Add | Combine::Mul);
        let of = |kind: &StmtKind| match *kind {
            StmtKind::Accumulate(id, _)
                if rounds(symbols.reductions[id].ty, symbols.reductions[id].combine) =>
            {
                Rounding::ByOrder
            }
            StmtKind::Atomic { combine, value, .. } if rounds(symbols.ty(value), combine) => {
                Rounding::ByOrder
            }
            StmtKind::Let(var, ref op)
                if symbols.vars[var].ty.is_float() && is_loose(op, nest.fast_math) =>
            {
                Rounding::ByPlace
            }
            StmtKind::For(ref each)
                if each.reorderable.iter().any(|&cell| symbols.cells[cell].ty.is_float()) =>
            {
                Rounding::ByPlace
            }
            _ => Rounding::Exact,
        };
        let mut rounding = Rounding::Exact;
        // The prologue and the epilogue are the interpreter's, and not the plain loop's own code.
        for block in [&nest.prologue, &nest.root.body, &nest.epilogue] {
            ir::walk(block, &mut |stmt| rounding = rounding.max(of(&stmt.kind)));
        }
        rounding
    }
}

/// Of an operation that gives a float.
fn is_loose(op: &Op, fast_math: bool) -> bool {
    use Binary::{Atan2, Hypot, Pow, PowInt};
    // Under `fast_math` a device may flush subnormals, which even a comparison can show.
    fast_math
        || matches!(op, Op::Unary(Unary::Math(_), _) | Op::Binary(Pow | PowInt | Atan2 | Hypot, ..))
}
