//! Reductions to scalars. Each item keeps its own, a group combines them in a fixed tree, and the
//! groups' records are combined in a fixed order, so every run gives the same bits.

use super::{Lowered, from_word, named_cell, to_word, word};
use crate::Table;
use crate::interpret::identity;
use crate::ir::*;
use crate::kernel::records::{Role, parts};
use crate::kernel::rewrite;
use crate::kernel::{Kernel, Module};
use crate::scalar::{Constant, Scalar};
use crate::target::{Family, Target};

/// The items of the one group that combines the partial records.
const TOTAL_ITEMS: usize = 256;
/// The same where they meet in warps, and the items of one of those.
const TOTAL_ITEMS_IN_WARPS: usize = 1024;
const WARP: usize = 32;

/// `held` combined with `value`.
pub fn combine(b: &mut Builder, how: Combine, held: Atom, value: Atom) -> Atom {
    match how.operation() {
        Ok(op) => b.binary(op, held, value),
        Err(comparison) => {
            let replaces = b.compare(comparison, value, held);
            b.select(replaces, value, held)
        }
    }
}

pub(super) fn lower(module: &mut Module, target: &Target, lowered: &mut Lowered) {
    let accumulates = |kernel: &Kernel| {
        any(&kernel.body, &mut |stmt| matches!(stmt.kind, StmtKind::Accumulate(..)))
    };
    lowered.accumulating =
        (0..module.kernels.len()).filter(|&index| accumulates(&module.kernels[index])).collect();
    if lowered.accumulating.is_empty() {
        return;
    }
    let partials = module.reserve("partials", Scalar::U64, Role::Partials);
    let before = module.symbols.named("records", Scalar::U64);
    lowered.partials = Some(before);
    for &index in &lowered.accumulating {
        let kernel = &mut module.kernels[index];
        let key = kernel.order.as_ref().map(|order| order.key);
        let mut b = Builder::new(&mut module.symbols, Origin::NONE);
        let held = Accumulators::declare(&mut b);
        rewrite(b.symbols, &mut kernel.body, &mut |b, stmt| match stmt.kind {
            StmtKind::Accumulate(id, values) => held.0[id].update(b, values, key),
            _ => b.block.push(stmt),
        });
        b.block.append(&mut kernel.body);
        let group = b.op(Scalar::U64, Op::WorkItem(WorkItem::GroupId, 0));
        let record = b.add(before, group);
        held.close(&mut b, (target, kernel.items), partials, record);
        kernel.body = b.finish();
    }
    // A GPU has thousands of groups, and another kernel costs less than fetching their records.
    if target.family == Family::Gpu {
        let totals = module.reserve("totals", Scalar::U64, Role::Totals);
        let items = if target.nvidia { TOTAL_ITEMS_IN_WARPS } else { TOTAL_ITEMS };
        let items = items.min(target.most_items());
        let mut b = Builder::new(&mut module.symbols, Origin::NONE);
        let held = Accumulators::declare(&mut b);
        held.gather(&mut b, items, partials, before.into());
        held.close(&mut b, (target, items), totals, word(0));
        lowered.totals = Some(module.kernels.len());
        module.kernels.push(Kernel::new(b.finish(), items, |_, _| 1));
    }
}

/// One item's share of a reduction: a cell for each of its [`parts`].
struct Accumulator {
    combine: Combine,
    cells: Vec<Cell>,
}

impl Accumulator {
    fn update(&self, b: &mut Builder, mut values: Vec<Atom>, key: Option<Cell>) {
        if self.cells.len() > 1 {
            values.push(b.compare(Comparison::Eq, values[0], values[0]));
            values.push(b.read(key.expect("a reduction with companions is ordered")));
        }
        self.merge(b, &values);
    }

    /// Adds another share. Of two updates with one key, `other` is the later.
    fn merge(&self, b: &mut Builder, other: &[Atom]) {
        let held: Vec<_> = self.cells.iter().map(|&cell| b.read(cell)).collect();
        let (&[_, .., any, key], &[_, .., other_any, other_key], Combine::Replace(comparison)) =
            (&held[..], other, self.combine)
        else {
            let value = combine(b, self.combine, held[0], other[0]);
            return b.write(self.cells[0], value);
        };
        let (strictly, tie) = match comparison {
            Comparison::Le => (Comparison::Lt, Comparison::Ge),
            Comparison::Ge => (Comparison::Gt, Comparison::Ge),
            _ => (comparison, Comparison::Lt),
        };
        let better = b.compare(strictly, other[0], held[0]);
        let equal = b.compare(Comparison::Eq, other[0], held[0]);
        let preferred = b.compare(tie, other_key, key);
        let wins_tie = b.and(equal, preferred);
        let wins = b.or(better, wins_tie);
        let first = b.not(any);
        let wins = b.or(wins, first);
        let wins = b.and(other_any, wins);
        b.when(wins, |b| self.cells.iter().zip(other).for_each(|(&cell, &new)| b.write(cell, new)));
    }

    /// Merges the share whose parts lie at these addresses.
    fn merge_from(&self, b: &mut Builder, mut address: impl FnMut(&mut Builder, usize) -> Address) {
        let load = |(part, &cell): (usize, &Cell)| {
            let address = address(b, part);
            let word = b.load(Scalar::U64, address);
            from_word(b, b.symbols.cells[cell].ty, word)
        };
        let other: Vec<_> = self.cells.iter().enumerate().map(load).collect();
        self.merge(b, &other);
    }

    fn store(&self, b: &mut Builder, mut address: impl FnMut(&mut Builder, usize) -> Address) {
        for (part, &cell) in self.cells.iter().enumerate() {
            let value = b.read(cell);
            let (value, address) = (to_word(b, value), address(b, part));
            b.store(address, value);
        }
    }
}

struct Accumulators(Table<ReductionId, Accumulator>);

impl Accumulators {
    fn declare(b: &mut Builder) -> Accumulators {
        let reductions = b.symbols.reductions.clone();
        let declare = |reduction: &Reduction| {
            let mut first: Vec<_> = parts(reduction).into_iter().map(Constant::zero).collect();
            first[0] = identity(reduction.combine, reduction.ty);
            let cells = first.into_iter().map(|first| named_cell(b, &reduction.name, first));
            Accumulator { combine: reduction.combine, cells: cells.collect() }
        };
        Accumulators(reductions.values().map(declare).collect())
    }

    /// Calls `visit` with each accumulator and the position of its first word in a record.
    fn in_record(
        &self,
        b: &mut Builder,
        record: Atom,
        mut visit: impl FnMut(&mut Builder, &Accumulator, Atom),
    ) {
        let words = self.0.values().map(|each| each.cells.len()).sum();
        let mut start = b.mul(record, word(words));
        for each in self.0.values() {
            visit(b, each, start);
            start = b.add(start, word(each.cells.len()));
        }
    }

    /// Merges `count` records of `buffer`, shared out among the items of one group.
    fn gather(&self, b: &mut Builder, items: usize, buffer: BufferId, count: Atom) {
        let item = b.op(Scalar::U64, Op::WorkItem(WorkItem::LocalId, 0));
        let padded = b.add(count, word(items - 1));
        let left = b.sub(padded, item);
        let rounds = b.div(left, word(items));
        b.for_each(word(0), rounds, |b, round| {
            let first = b.mul(round, word(items));
            let record = b.add(first, item);
            self.in_record(b, record, |b, each, start| {
                each.merge_from(b, |b, part| Address::new(buffer, b.add(start, word(part))));
            });
        });
    }

    /// Combines the group's items, and writes the result as one record of `buffer`.
    fn close(
        &self,
        b: &mut Builder,
        (target, items): (&Target, usize),
        buffer: BufferId,
        record: Atom,
    ) {
        let item = b.op(Scalar::U32, Op::WorkItem(WorkItem::LocalId, 0));
        if items > 1 {
            let widest = self.0.values().map(|each| each.cells.len()).max().unwrap_or(1);
            let in_warps = target.nvidia && items.is_multiple_of(WARP);
            let members = if in_warps { items / WARP } else { items };
            let shares = b.symbols.local("shares", Scalar::U64, widest * members);
            for each in self.0.values() {
                if in_warps {
                    warps(b, each, members, item, shares)
                } else {
                    tree(b, each, items, item, shares)
                }
            }
        }
        let first = b.compare(Comparison::Eq, item, b.like(item, 0));
        b.when(first, |b| {
            self.in_record(b, record, |b, each, start| {
                each.store(b, |b, part| Address::new(buffer, b.add(start, word(part))));
            });
        });
    }
}

fn number(value: usize) -> Atom {
    Constant::integer(Scalar::U32, value as i128).into()
}

/// Where the parts of one of so many `members` lie.
fn place(shares: BufferId, members: usize, of: Atom) -> impl FnMut(&mut Builder, usize) -> Address {
    move |b, part| Address::new(shares, b.add(of, number(part * members)))
}

/// As [`tree`], with two barriers in all: each warp combines its own by shuffles.
fn warps(b: &mut Builder, each: &Accumulator, warps: usize, item: Atom, shares: BufferId) {
    for level in (0..WARP.ilog2()).rev() {
        let partner = b.binary(Binary::Xor, item, number(1 << level));
        let own: Vec<_> = each.cells.iter().map(|&cell| b.read(cell)).collect();
        let other: Vec<_> =
            own.iter().map(|&own| b.op(b.ty(own), Op::Shuffle(own, partner))).collect();
        each.merge(b, &other);
    }
    let (warp, lane) = (b.div(item, number(WARP)), b.and(item, number(WARP - 1)));
    let leads = b.compare(Comparison::Eq, lane, number(0));
    b.when(leads, |b| each.store(b, place(shares, warps, warp)));
    b.push(StmtKind::Barrier);
    let first = b.compare(Comparison::Eq, item, number(0));
    b.when(first, |b| {
        let others = b.make_for(number(1), number(warps), |b, other| {
            each.merge_from(b, place(shares, warps, other))
        });
        b.push(StmtKind::For(For { unroll: true, ..others }));
    });
    b.push(StmtKind::Barrier);
}

/// Leaves the whole group's share with its first item. At each level the upper half hands over.
fn tree(b: &mut Builder, each: &Accumulator, items: usize, item: Atom, shares: BufferId) {
    let place = |of| place(shares, items, of);
    let top = items.next_power_of_two() / 2;
    each.store(b, place(item));
    b.for_each(number(0), number(top.ilog2() as usize + 1), |b, level| {
        b.push(StmtKind::Barrier);
        let half = b.binary(Binary::Shr, number(top), level);
        let partner = b.add(item, half);
        let lower = b.compare(Comparison::Lt, item, half);
        let exists = b.compare(Comparison::Lt, partner, number(items));
        let takes = b.and(lower, exists);
        b.when(takes, |b| {
            each.merge_from(b, place(partner));
            each.store(b, place(item));
        });
    });
    b.push(StmtKind::Barrier);
}
