//! Gathers a group's atomic updates of a small array in local memory, and passes them on once.

use crate::analysis::Proof;
use crate::interpret::identity;
use crate::ir::*;
use crate::kernel::{Kernel, combine, rewrite};
use crate::scalar::{Constant, Scalar};
use crate::schedule::structure::Space;
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bins {
    pub buffer: BufferId,
    ty: Scalar,
    combine: Combine,
    /// No update lies further in the array. It is a power of two.
    pub len: u64,
    /// Of each bin, side by side. With one for each bank, a warp's updates never wait for each other.
    pub copies: u64,
}

/// The banks of a GPU's local memory.
pub const BANKS: u64 = 32;

impl Bins {
    pub fn bytes(&self) -> u64 {
        self.len * self.copies * self.ty.size() as u64
    }

    /// Whether an update is a loop around an exchange, as a float's is in local memory.
    pub fn retries(&self) -> bool {
        self.ty.is_float()
    }

    /// The index of a bin's copy, of which only the low bits count.
    fn slot(&self, b: &mut Builder, bin: Atom, copy: Atom) -> Atom {
        let bin = b.cast(Scalar::U32, bin);
        let first = b.mul(bin, number(self.copies));
        let copy = b.and(copy, number(self.copies - 1));
        b.add(first, copy)
    }
}

fn number(value: u64) -> Atom {
    Constant::integer(Scalar::U32, value.into()).into()
}

/// The arrays that are only ever updated, in one way, as far as `room` bytes go.
pub fn choose(symbols: &Symbols, space: &Space, proof: &Proof, mut room: u64) -> Vec<Bins> {
    let mut uses = BTreeMap::new();
    walk(&space.body, &mut |stmt| {
        let Some(address) = stmt.address() else { return };
        let how = match stmt.kind {
            StmtKind::Atomic { combine, value, old: None, .. } => {
                Some((combine, symbols.ty(value)))
            }
            _ => None,
        };
        uses.entry(address.buffer)
            .and_modify(|all| *all = how.filter(|_| *all == how))
            .or_insert(how);
    });
    let bins = |(buffer, how): (BufferId, Option<(Combine, Scalar)>)| {
        let (combine, ty) = how?;
        if symbols.buffers[buffer].uniform != Some(ty) || !symbols.buffers[buffer].is_captured() {
            return None;
        }
        let bytes = proof.footprint(buffer).touched().end.max(256).next_power_of_two();
        room = room.checked_sub(bytes)?;
        Some(Bins { buffer, ty, combine, len: bytes / ty.size() as u64, copies: 1 })
    };
    uses.into_iter().filter_map(bins).collect()
}

pub fn apply(symbols: &mut Symbols, kernel: &mut Kernel, all: &[Bins]) {
    let items = kernel.items as u64;
    for bins in all {
        let name = format!("{} bins", symbols.buffers[bins.buffer].name);
        let local = symbols.local(&name, bins.ty, (bins.len * bins.copies) as usize);
        let nothing = identity(bins.combine, bins.ty);
        rewrite(symbols, &mut kernel.body, &mut |b, mut stmt| {
            if let StmtKind::Atomic { address, value, .. } = &mut stmt.kind
                && address.buffer == bins.buffer
            {
                let item = b.op(Scalar::U32, Op::WorkItem(WorkItem::LocalId, 0));
                *address = Address::new(local, bins.slot(b, address.index, item));
                if items == 1 {
                    let held = b.load(bins.ty, *address);
                    let combined = combine(b, bins.combine, held, *value);
                    return b.store(*address, combined);
                }
            }
            b.block.push(stmt);
        });
        let mut b = Builder::new(symbols, Origin::NONE);
        each_bin(&mut b, bins.len * bins.copies, items, |b, bin| {
            b.store(Address::new(local, bin), nothing)
        });
        b.push(StmtKind::Barrier);
        b.block.append(&mut kernel.body);
        b.push(StmtKind::Barrier);
        // Only a bin that was updated is known to lie in the array's footprint.
        each_bin(&mut b, bins.len, items, |b, bin| {
            let total = b.declare(nothing);
            b.for_each(number(0), number(bins.copies), |b, turn| {
                let copy = b.add(bin, turn);
                let slot = bins.slot(b, bin, copy);
                let (held, part) = (b.read(total), b.load(bins.ty, Address::new(local, slot)));
                let both = combine(b, bins.combine, held, part);
                b.write(total, both);
            });
            let value = b.read(total);
            let [bits, untouched] = [value, nothing.into()].map(|a| b.bits(bins.ty.unsigned(), a));
            let updated = b.compare(Comparison::Ne, bits, untouched);
            let (address, combine) = (Address::new(bins.buffer, bin), bins.combine);
            b.when(updated, |b| b.push(StmtKind::Atomic { address, combine, value, old: None }));
        });
        kernel.body = b.finish();
    }
}

/// Shares out the bins among a group's items.
fn each_bin(b: &mut Builder, len: u64, items: u64, visit: impl FnOnce(&mut Builder, Atom)) {
    let item = b.op(Scalar::U32, Op::WorkItem(WorkItem::LocalId, 0));
    b.for_each(number(0), number(len.div_ceil(items)), |b, round| {
        let first = b.mul(round, number(items));
        let bin = b.add(first, item);
        let exists = b.compare(Comparison::Lt, bin, number(len));
        b.when(exists, |b| visit(b, bin));
    });
}
