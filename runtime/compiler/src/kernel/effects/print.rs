//! Printed lines. Each takes the next place in a buffer, with the key by which the host sorts it.

use super::{Lowered, to_word, word};
use crate::ir::*;
use crate::kernel::Module;
use crate::kernel::records::{Role, print_layout};
use crate::kernel::rewrite;
use crate::scalar::{Constant, Scalar};

pub(super) fn lower(module: &mut Module, lowered: &mut Lowered) {
    for kernel in &module.kernels {
        walk(&kernel.body, &mut |stmt| {
            if let StmtKind::Print(message, operands) = &stmt.kind {
                let types = operands.iter().map(|&atom| module.symbols.ty(atom));
                lowered.messages.insert(*message, types.collect());
            }
        });
    }
    let Some(operands) = lowered.messages.values().map(Vec::len).max() else { return };
    // It is addressed in bytes, since its counters are narrower than its words.
    let buffer = module.reserve("lines", Scalar::U8, Role::Prints { operands });
    module.symbols.buffers[buffer].uniform = None;
    let room = module.symbols.named("room", Scalar::U32);
    lowered.lines = Some((room, operands));
    let update = |b: &mut Builder, at: usize, combine, old| {
        let address = Address::new(buffer, word(8 * at));
        let value = Constant::integer(Scalar::U32, 1).into();
        b.push(StmtKind::Atomic { address, combine, value, old });
    };
    for kernel in &mut module.kernels {
        let key = kernel.order.as_ref().map(|order| order.key);
        rewrite(&mut module.symbols, &mut kernel.body, &mut |b, stmt| {
            let StmtKind::Print(message, values) = &stmt.kind else { return b.block.push(stmt) };
            let line = b.symbols.named("line", Scalar::U32);
            update(b, print_layout::COUNT, Combine::Add, Some(line));
            let fits = b.compare(Comparison::Lt, line, room);
            let write = b.nested(|b| {
                let line = b.cast(Scalar::U64, line);
                let start = b.mul(line, word(8 * (print_layout::PREFIX + operands)));
                let key = b.read(key.expect("a kernel that prints is ordered"));
                let prefix = [key, word(message.0 as usize)];
                for (k, &value) in prefix.iter().chain(values).enumerate() {
                    let at = b.add(start, word(8 * (print_layout::HEADER + k)));
                    let value = to_word(b, value);
                    b.store(Address::new(buffer, at), value);
                }
            });
            let overflow = b.nested(|b| update(b, print_layout::OVERFLOW, Combine::Or, None));
            b.branch(fits, write, overflow);
        });
    }
}
