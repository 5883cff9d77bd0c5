//! Combines the members' parts of folds, in a fixed tree, and leaves the result with all of them.

use super::{Teams, WARP};
use crate::interpret::identity;
use crate::ir::*;
use crate::kernel::combine;
use crate::scalar::{Constant, Scalar};
use crate::schedule::structure::{Fold, Forms, Timed};

/// One member's part of a fold.
pub enum Part {
    /// The cell starts again from the identity, and the atom is what it held before.
    Combine(Cell, Combine, Atom),
    Extreme(Timed),
}

/// Appends what comes before the loop.
pub fn open(b: &mut Builder, folds: &[Fold], each: &mut For, forms: &Forms) -> Vec<Part> {
    let part = |fold: &Fold| match fold {
        &Fold::Combine(cell, how) => {
            let before = b.read(cell);
            b.write(cell, identity(how, b.ty(before)));
            Part::Combine(cell, how, before)
        }
        Fold::Extreme(extreme) => {
            let short = forms.natural(each.end).is_some_and(|end| end.high < 1 << 31);
            Part::Extreme(extreme.timed(b, each, if short { Scalar::U32 } else { Scalar::U64 }))
        }
    };
    folds.iter().map(part).collect()
}

/// Appends what comes after it.
pub fn close(b: &mut Builder, teams: &Teams, parts: &[Part]) {
    if parts.is_empty() {
        return;
    }
    let item = b.op(Scalar::U32, Op::WorkItem(WorkItem::LocalId, 0));
    let number = |value: u64| Atom::from(Constant::integer(Scalar::U32, value.into()));
    butterfly(b, parts, item, teams.size.min(WARP));
    if teams.size > WARP {
        let (warps, warp, lane) =
            (teams.size / WARP, b.div(item, number(WARP)), b.rem(item, number(WARP)));
        let cells = parts.iter().flat_map(Part::cells);
        let len = (warps * teams.count) as usize;
        let arrays: Vec<_> = cells
            .map(|&cell| (cell, b.symbols.local("parts", b.symbols.cells[cell].ty, len)))
            .collect();
        let first = b.compare(Comparison::Eq, lane, number(0));
        b.when(first, |b| {
            for &(cell, array) in &arrays {
                let value = b.read(cell);
                b.store(Address::new(array, warp), value);
            }
        });
        b.push(StmtKind::Barrier);
        let (team, other) =
            (b.and(warp, number(u64::from(u32::MAX) - (warps - 1))), b.rem(lane, number(warps)));
        let other = b.add(team, other);
        for &(cell, array) in &arrays {
            let value = b.load(b.symbols.cells[cell].ty, Address::new(array, other));
            b.write(cell, value);
        }
        butterfly(b, parts, item, warps);
    }
    for part in parts {
        if let &Part::Combine(cell, how, before) = part {
            let all = b.read(cell);
            let all = combine(b, how, before, all);
            b.write(cell, all);
        }
    }
}

/// Combines the parts of each `width` neighbouring items.
fn butterfly(b: &mut Builder, parts: &[Part], item: Atom, width: u64) {
    let levels = b.make_for(b.like(item, 0), b.like(item, width.ilog2().into()), |b, level| {
        let distance = b.binary(Binary::Shl, b.like(item, 1), level);
        let partner = b.binary(Binary::Xor, item, distance);
        for part in parts {
            let own: Vec<_> = part.cells().iter().map(|&cell| b.read(cell)).collect();
            let other: Vec<_> =
                own.iter().map(|&own| b.op(b.ty(own), Op::Shuffle(own, partner))).collect();
            part.merge(b, &own, &other);
        }
    });
    b.push(StmtKind::For(For { unroll: true, ..levels }));
}

impl Part {
    fn cells(&self) -> &[Cell] {
        match self {
            Part::Combine(cell, ..) => std::slice::from_ref(cell),
            Part::Extreme(timed) => &timed.cells,
        }
    }

    fn merge(&self, b: &mut Builder, own: &[Atom], other: &[Atom]) {
        match *self {
            Part::Combine(cell, how, _) => {
                let both = combine(b, how, own[0], other[0]);
                b.write(cell, both);
            }
            Part::Extreme(ref timed) => {
                let merged = timed.merge(b, own, other);
                timed.cells.iter().zip(merged).for_each(|(&cell, value)| b.write(cell, value));
            }
        }
    }
}
