//! A loop without its effects, and without whatever depends on a running value.

use super::taint::Taint;
use super::{is_effect, is_exit};
use crate::ir::*;
use crate::kernel::rewrite;
use crate::scalar::{Constant, Scalar};

/// It still takes the loop's exits, and works out the gains if those are `wanted`. It meets only
/// some of the faults.
pub fn of(nest: &Nest, running: &[Running], wanted: bool) -> Result<Nest, String> {
    let mut nest = Nest { epilogue: Block::new(), group: Vec::new(), ..nest.clone() };
    let Nest { symbols, root, .. } = &mut nest;
    let mut taint = Taint::of(symbols, &mut root.body, running.iter().map(|it| it.value), true);
    if let Some(running) = running.iter().find(|it| wanted && taint.has_cell(it.gain)) {
        let what = if running.sink.is_some() { "what it pushes onto" } else { "each update of" };
        return Err(format!(
            "{what} `{}` depends on a running value or on an element that the loop has written, \
             so the iterations must run in order; compute it in a loop before this one",
            running.name
        ));
    }
    let (mut loses_exit, mut loses_check) = (false, false);
    taint.retain(symbols, &mut root.body, &mut |stmt, tainted| {
        if let (StmtKind::Check(check), true) = (&stmt.kind, tainted) {
            loses_exit |= is_exit(symbols, stmt);
            loses_check |= !matches!(symbols.checks[check.id].kind, FaultKind::Overflow(_));
        }
        !tainted && !is_effect(symbols, stmt)
    });
    if loses_exit {
        return Err("whether it leaves depends on what it has written; leave before writing".into());
    }
    symbols.reductions = Default::default();
    if loses_check {
        fence(&mut nest);
    }
    Ok(nest)
}

/// Gives each access a check of its own, since the one that it relied on may be gone.
fn fence(nest: &mut Nest) {
    let Nest { symbols, root, inputs, .. } = nest;
    rewrite(symbols, &mut root.body, &mut |b, stmt| {
        if let Some(Address { buffer, index, .. }) = stmt.address() {
            let buffer = b.symbols.buffers[buffer].clone();
            let units = |bytes: usize| Atom::from(Constant::u64((bytes / buffer.unit()) as u64));
            let size = match &buffer.storage {
                Storage::Slice(path) => {
                    let known = inputs.iter().find(|input| input.1 == Input::Len(*path));
                    let len = known.map(|input| input.0).unwrap_or_else(|| {
                        let len = b.symbols.var(Scalar::U64);
                        inputs.push((len, Input::Len(*path)));
                        len
                    });
                    b.mul(len, units(buffer.element.plain_size().unwrap_or(0)))
                }
                _ => units(buffer.fixed_bytes().expect("only kernels have scratch memory")),
            };
            let holds = b.compare(Comparison::Lt, index, size);
            b.check(FaultKind::Doubt(Doubt::Astray), holds, Vec::new());
        }
        b.block.push(stmt);
    });
}
