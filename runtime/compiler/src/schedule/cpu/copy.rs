//! Recognises a loop that only copies a run of memory. The native back end has the host do that,
//! with wider moves than its own.

use crate::ir::*;
use crate::schedule::restructure::Freedom;
use crate::schedule::stride::Strides;

/// Where each round copies a scalar from, and to.
pub struct Copying {
    pub from: Address,
    pub to: Address,
    pub bytes: usize,
}

impl Copying {
    pub fn of(symbols: &Symbols, each: &For) -> Option<Copying> {
        let (Stmt { kind: StmtKind::Store(to, value), .. }, lets) = each.body.split_last()? else {
            return None;
        };
        let mut from = None;
        for stmt in lets {
            match stmt.kind {
                StmtKind::Let(var, Op::Load(address)) if *value == var.into() => {
                    from = Some(address)
                }
                StmtKind::Let(_, ref op) if op.is_pure() => {}
                _ => return None,
            }
        }
        let (from, bytes) = (from?, symbols.ty(*value).size());
        let strides = Strides::along(symbols, &each.body, each.counter, &Freedom::default());
        let is_contiguous = |at: Address| {
            strides.of(at.index).step() == Some((bytes / symbols.buffers[at.buffer].unit()) as i64)
        };
        let suits = symbols.lanes(*value) == 1 && from.buffer != to.buffer;
        (suits && is_contiguous(from) && is_contiguous(*to)).then_some(Copying {
            from,
            to: *to,
            bytes,
        })
    }
}
