//! Folds what the ranges of a space settle. They reach a little further than the proof's, since
//! they follow a cell that only ever holds one of a loop's indices.

use crate::analysis::Interval;
use crate::ir::*;
use crate::kernel::rewrite;
use crate::scalar::{Constant, Scalar};
use crate::schedule::keeps_order;
use crate::schedule::structure::{Draft, Forms, Space};
use std::collections::HashMap;

/// Drops the checks that cannot fail.
pub fn apply(draft: &mut Draft, space: &Space) -> Option<Vec<Space>> {
    let checks = |space: &Space| {
        let mut count = 0;
        walk(&space.body, &mut |stmt| {
            count += usize::from(matches!(stmt.kind, StmtKind::Check(_)))
        });
        count
    };
    let mut settled = space.ordered.then(|| space.clone())?;
    fold_ranges(draft, &mut settled);
    settled.ordered = keeps_order(&settled.body);
    (checks(&settled) < checks(space)).then(|| vec![settled])
}

/// Removes the branches and the checks whose conditions are constants, and what is then unused.
fn drop_constants(symbols: &mut Symbols, body: &mut Block) {
    rewrite(symbols, body, &mut |b, stmt| match stmt.kind {
        StmtKind::If { condition, then, otherwise } => b.branch(condition, then, otherwise),
        StmtKind::Check(check) if check.holds.integer() == Some(1) => {}
        kind => b.push(kind),
    });
    prune(body);
}

/// Folds the operations that the ranges of a space settle, and counts them.
pub fn fold_ranges(draft: &mut Draft, space: &mut Space) -> usize {
    let mut count = 0;
    loop {
        let (forms, before, mut same) =
            (Forms::with_cells(&draft.symbols, space, &draft.given()), count, HashMap::new());
        walk_mut(&mut space.body, &mut |stmt| {
            stmt.map_operands(|atom| same.get(&atom).copied().unwrap_or(atom));
            let StmtKind::Let(var, op) = &mut stmt.kind else { return };
            let ty = draft.symbols.vars[*var].ty;
            if let Some(simpler) = settled(&forms, &draft.symbols, ty, op) {
                (*op, count) = (simpler, count + 1);
            }
            same.extend(fold(&draft.symbols, ty, op).map(|atom| (Atom::from(*var), atom)));
        });
        drop_constants(&mut draft.symbols, &mut space.body);
        if count == before {
            return count;
        }
    }
}

fn settled(forms: &Forms, symbols: &Symbols, ty: Scalar, op: &Op) -> Option<Op> {
    let gap = |a: Atom, b: Atom| {
        let ty = Some(symbols.ty(a)).filter(|ty| ty.is_integer())?;
        forms.ordered(ty, a).and(forms.ordered(ty, b)).and(forms.gap(a, b))
    };
    match *op {
        Op::Binary(pick @ (Binary::Min | Binary::Max), a, b) => {
            let gap = gap(a, b).filter(|gap| gap.low >= 0 || gap.high <= 0)?;
            Some(Op::Copy(if (gap.high <= 0) == (pick == Binary::Min) { a } else { b }))
        }
        Op::Overflows(op, a, b) => {
            let ([a, b], ty) = ([forms.natural(a)?, forms.natural(b)?], symbols.ty(a));
            let (low, high) = match op {
                Binary::Add => (0, a.high + b.high),
                Binary::Sub => (a.low - b.high, a.high),
                Binary::Mul => (0, a.high * b.high),
                _ => return None,
            };
            Interval { low, high }.fits(ty).then(|| Op::Copy(Constant::bool(false).into()))
        }
        Op::Binary(Binary::Rem, a, period) => remainder(forms, a, period),
        Op::Binary(Binary::And, a, mask) if ty.is_integer() => {
            let (range, mask) = (forms.natural(a)?, forms.natural(mask)?.single()?);
            (mask & (mask + 1) == 0 && range.high <= mask).then_some(Op::Copy(a))
        }
        Op::Compare(test, a, b) => {
            let gap = gap(a, b)?;
            let holds = |gap: i128| match test {
                Comparison::Eq => gap == 0,
                Comparison::Ne => gap != 0,
                Comparison::Lt => gap < 0,
                Comparison::Le => gap <= 0,
                Comparison::Gt => gap > 0,
                Comparison::Ge => gap >= 0,
            };
            let all = [gap.low, 0.clamp(gap.low, gap.high), gap.high].map(holds);
            (all == [all[0]; 3]).then(|| Op::Copy(Constant::bool(all[0]).into()))
        }
        _ => None,
    }
}

/// `a % period`, if `a` stays within the first period or within the second.
fn remainder(forms: &Forms, a: Atom, period: Atom) -> Option<Op> {
    let (range, size) =
        (forms.natural(a)?, forms.natural(period)?.single().filter(|&size| size > 0)?);
    match [range.low / size, range.high / size] {
        [0, 0] => Some(Op::Copy(a)),
        [1, 1] => Some(Op::Binary(Binary::Sub, a, period)),
        _ => None,
    }
}
