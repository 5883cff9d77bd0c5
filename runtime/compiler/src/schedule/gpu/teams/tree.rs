//! Sums values over the members of a team that come before each.

use super::Member;
use crate::ir::*;
use crate::kernel::combine;
use crate::scalar::Scalar;
use std::collections::HashMap;

/// The most that a counter gains in a round.
const COUNTS: u64 = 64;

/// A team within one warp.
pub struct Tree {
    size: u64,
    /// This member's number in its group, and in its team.
    item: Atom,
    own: Atom,
}

#[derive(Clone, Copy)]
pub struct Sums {
    /// It means nothing to the first member.
    pub earlier: Atom,
    pub all: Atom,
}

impl Tree {
    pub(super) fn new(b: &mut Builder, member: &Member) -> Tree {
        let item = b.op(Scalar::U32, Op::WorkItem(WorkItem::LocalId, 0));
        Tree { size: member.teams.size, item, own: b.cast(Scalar::U32, member.number) }
    }

    pub fn sum(&self, b: &mut Builder, how: Combine, mut sum: Atom) -> Sums {
        let back = |b: &mut Builder, sum: Atom, distance: Atom| {
            let back = b.min(self.own, distance);
            let source = b.sub(self.item, back);
            b.op(b.ty(sum), Op::Shuffle(sum, source))
        };
        for level in 0..self.size.ilog2() {
            let distance = b.like(self.item, 1 << level);
            let (exists, earlier) =
                (b.compare(Comparison::Ge, self.own, distance), back(b, sum, distance));
            let both = combine(b, how, earlier, sum);
            sum = b.select(exists, both, sum);
        }
        let leader = b.sub(self.item, self.own);
        let last = b.add(leader, b.like(leader, i128::from(self.size) - 1));
        let one = b.like(leader, 1);
        Sums { earlier: back(b, sum, one), all: b.op(b.ty(sum), Op::Shuffle(sum, last)) }
    }

    /// Adds up each of several integers from zero to `most`, side by side in as few words as hold them.
    pub fn count(&self, b: &mut Builder, counts: &[Atom], most: u64) -> Vec<Sums> {
        let (bits, mut found) = ((most * self.size).ilog2() + 1, Vec::new());
        for counts in counts.chunks((u32::BITS / bits) as usize) {
            let shift =
                |b: &Builder, field: usize| b.like(self.item, field as i128 * i128::from(bits));
            let mut word = b.like(self.item, 0);
            for (field, &count) in counts.iter().enumerate() {
                let count = b.cast(Scalar::U32, count);
                let placed = b.binary(Binary::Shl, count, shift(b, field));
                word = b.or(word, placed);
            }
            let Sums { earlier, all } = self.sum(b, Combine::Add, word);
            for (field, &count) in counts.iter().enumerate() {
                let [earlier, all] = [earlier, all].map(|word| {
                    let low = b.binary(Binary::Shr, word, shift(b, field));
                    let sum = b.and(low, b.like(low, (1 << bits) - 1));
                    b.cast(b.ty(count), sum)
                });
                found.push(Sums { earlier, all });
            }
        }
        found
    }
}

/// The most that one run of `chain` adds to `cell`, if it only adds small constants, which cannot go round.
pub fn count(symbols: &Symbols, chain: &[Stmt], cell: Cell) -> Option<u64> {
    let (mut gains, mut total) = (HashMap::<Atom, u64>::new(), Some(0));
    walk(chain, &mut |stmt| match stmt.kind {
        StmtKind::Let(var, ref op) => {
            let gain = |atom| gains.get(&atom).copied();
            let plus = |a, b: Atom| {
                Some(gain(a)? + u64::try_from(b.integer()?).ok().filter(|&by| by <= COUNTS)?)
            };
            let gain = match *op {
                Op::Read(read) if read == cell => Some(0),
                Op::Binary(Binary::Add, a, b) => plus(a, b).or(plus(b, a)),
                Op::Select(_, a, b) => gain(a).zip(gain(b)).map(|(a, b)| a.max(b)),
                _ => None,
            };
            gains.extend(gain.map(|gain| (var.into(), gain)));
        }
        StmtKind::Write(written, value) if written == cell => {
            total = total.zip(gains.get(&value)).map(|(total, gain)| total + gain);
        }
        StmtKind::For(_) | StmtKind::Loop(..) => total = None,
        _ => {}
    });
    total.filter(|total| (1..=COUNTS).contains(total) && symbols.cells[cell].ty.size() >= 4)
}
