//! Takes the check of an inner loop's counter against a length out of the loop.
//!
//! The loop ends at the length instead, and the check is made once afterwards. It must come before
//! everything else that a round does, so that the fault is still the plain loop's.

use crate::ir::*;
use crate::kernel::rewrite;
use crate::schedule::restructure::Effects;
use crate::schedule::structure::Space;

pub fn check_once(symbols: &mut Symbols, body: &mut Block, space: &Space) {
    rewrite(symbols, body, &mut |b, stmt| match stmt.kind {
        StmtKind::For(each) if space.axes.iter().all(|axis| axis.counter != each.counter) => {
            shorten(b, each);
        }
        _ => b.block.push(stmt),
    });
}

fn shorten(b: &mut Builder, mut each: For) {
    let Some((at, length)) = first_check(&each) else { return b.push(StmtKind::For(each)) };
    let (head, end) = (each.body[..=at].to_vec(), each.end);
    each.body.remove(at);
    each.end = b.min(end, length);
    let (beyond, counter) = (b.max(each.start, length), each.counter);
    b.push(StmtKind::For(each));
    let reached = b.compare(Comparison::Lt, beyond, end);
    b.when(reached, |b| {
        let head = Renamer::replacing(counter, beyond).block(b.symbols, &head);
        b.block.extend(head);
    });
}

/// Where the check stands in a loop that runs to its end, and the length that it compares with.
fn first_check(each: &For) -> Option<(usize, Atom)> {
    let at = each.body.iter().position(|stmt| !matches!(stmt.kind, StmtKind::Let(..)))?;
    let StmtKind::Check(check) = &each.body[at].kind else { return None };
    let definition = |atom: Atom| {
        each.body[..at].iter().find(|stmt| stmt.defines().is_some_and(|var| atom == var.into()))
    };
    let StmtKind::Let(_, Op::Compare(Comparison::Lt, index, length)) =
        definition(check.holds)?.kind
    else {
        return None;
    };
    let counter = Atom::from(each.counter);
    let suits = index == counter && length != counter && definition(length).is_none();
    (suits && !Effects::of(&each.body).escapes.contains(&each.label)).then_some((at, length))
}
