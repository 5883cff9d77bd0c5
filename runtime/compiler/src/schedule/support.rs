//! Refuses what a device cannot do exactly.

use crate::ir::*;
use crate::kernel::Unsupported;
use crate::scalar::Scalar;
use crate::target::Target;

/// The most that the private arrays of one iteration may hold.
const PRIVATE_BYTES: u64 = 16 << 20;

pub fn check(nest: &Nest, target: &Target) -> Result<(), Unsupported> {
    let mut lack = None;
    walk(&nest.root.body, &mut |stmt| lack = lack.or_else(|| lacks(&nest.symbols, stmt, target)));
    if let Some(lack) = lack {
        return Err(Unsupported::new(format!("the device {lack}")));
    }
    let bytes = crate::emit::private_bytes(&nest.symbols, &nest.root.body);
    if bytes > PRIVATE_BYTES {
        return Err(Unsupported::new(format!(
            "the arrays declared in one iteration hold {bytes} bytes, and the limit is {} MiB",
            PRIVATE_BYTES >> 20
        )));
    }
    Ok(())
}

fn lacks(symbols: &Symbols, stmt: &Stmt, target: &Target) -> Option<&'static str> {
    let mut atoms = stmt.operands();
    atoms.extend(stmt.defines().map(Atom::from));
    let uses = |ty| atoms.iter().any(|&atom| symbols.ty(atom) == ty);
    if !target.f64 && uses(Scalar::F64) {
        return Some("has no `f64`");
    }
    let computes = match &stmt.kind {
        StmtKind::Let(_, op) => {
            !matches!(op, Op::Copy(_) | Op::Bits(_) | Op::Select(..) | Op::Load(_) | Op::Read(_))
        }
        StmtKind::Accumulate(..) | StmtKind::Atomic { .. } => true,
        _ => false,
    };
    if !target.subnormals && computes && uses(Scalar::F32) {
        return Some("flushes subnormal `f32` numbers to zero");
    }
    match stmt.kind {
        StmtKind::Let(_, Op::Binary(Binary::Div, ..) | Op::Unary(Unary::Sqrt, _))
            if !target.exact_division && uses(Scalar::F32) =>
        {
            Some("does not round `f32` division and square roots correctly")
        }
        StmtKind::Atomic { value, .. } if !target.atomics_64 && symbols.ty(value).size() == 8 => {
            Some("has no 64-bit atomic operations")
        }
        _ => None,
    }
}
