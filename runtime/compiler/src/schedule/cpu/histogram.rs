//! Gathers an item's atomic updates of an array in a copy of its own, which a second kernel merges.
//!
//! An atomic update costs some twenty plain ones, and far more when cores fight over its line. The
//! copies are merged in the items' order, so that floats round in the same way on every call.

use super::chunk::{Grid, end_of_chunk, item};
use super::search::Search;
use super::ways::WAYS;
use crate::interpret::identity;
use crate::ir::*;
use crate::kernel::{Extras, Given, Kernel, Module, combine, rewrite};
use crate::scalar::{Constant, Scalar};
use std::collections::BTreeMap;
use std::ops::Range;

/// All the copies of one array together.
const MOST_BYTES: u64 = 64 << 20;
/// Copies lie this far apart at least, so that no two share a pair of cache lines.
const APART: u64 = 128;
/// The cycles to clear and to merge one element of one copy.
const MERGE: f64 = 4.0;
/// Several copies of so many bytes fit a core's first cache.
const FEW_BYTES: u64 = 4 << 10;

/// A buffer that each item gathers by itself first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Private {
    pub buffer: BufferId,
    /// How many copies an item has. See [`super::ways`].
    ways: u64,
}

/// The buffers to gather privately in a stage of so many `cycles`, and the items for each core.
pub fn choose(search: &Search, body: &[Stmt], cycles: f64, mut items: u64) -> (Vec<Private>, u64) {
    let cores = u64::from(search.request.target.compute_units);
    let mut chosen = Vec::new();
    for (buffer, (_, ty)) in targets(&search.symbols, body) {
        let bytes = search.given.proof.footprint(buffer).written.clone();
        let bytes = bytes.end - bytes.start;
        let merge = |items: u64| MERGE * (items * cores * bytes / ty.size() as u64) as f64;
        // A grid may have up to twice the items that it aims at, along each axis that it cuts.
        let fits = |items: u64| items * cores * (bytes + APART) <= MOST_BYTES / 2;
        // The merge fetches the copies from other cores, and beyond 16 items there is little to gain.
        let pays = |&(n, share): &(u64, f64)| n <= items && fits(n) && share * merge(n) < cycles;
        let cheap = [(items, 500.0), (16, 20.0), (4, 20.0)].into_iter().find(pays).map(|it| it.0);
        let bearable = fits(1) && (merge(1) < 2.0 * cycles || search.request.exhaustive);
        if let Some(fewer) = cheap.or(bearable.then_some(1)) {
            let repaid = 20.0 * merge(WAYS * fewer) < cycles || search.request.exhaustive;
            let several = bytes <= FEW_BYTES && fits(WAYS * fewer) && repaid;
            chosen.push(Private { buffer, ways: if several { WAYS } else { 1 } });
            items = fewer;
        }
    }
    (chosen, items)
}

/// The arrays of one type of scalar that `body` only updates, and in only one way.
fn targets(symbols: &Symbols, body: &[Stmt]) -> BTreeMap<BufferId, (Combine, Scalar)> {
    let mut uses = BTreeMap::new();
    walk(body, &mut |stmt| {
        let Some(Address { buffer, .. }) = stmt.address() else { return };
        let Buffer { storage, uniform, .. } = &symbols.buffers[buffer];
        let update = match (&stmt.kind, storage) {
            (
                &StmtKind::Atomic { combine, old: None, .. },
                Storage::Slice(_) | Storage::Inline { .. },
            ) => uniform.map(|ty| (combine, ty)),
            _ => None,
        };
        let known = uses.entry(buffer).or_insert(update);
        *known = known.filter(|&known| Some(known) == update);
    });
    uses.into_iter().filter_map(|(buffer, update)| Some((buffer, update?))).collect()
}

/// A private copy of the part of an array that a launch updates.
#[derive(Clone, Copy, Debug)]
pub struct Bins {
    buffer: BufferId,
    copies: BufferId,
    how: Combine,
    ty: Scalar,
    ways: u64,
    /// The kernel's parameters: where the part starts, its length, and the step between copies.
    parameters: [Var; 3],
}

/// The elements of `buffer` that a launch updates, and the step between their copies.
fn layout(given: &Given, buffer: BufferId, ty: Scalar) -> (Range<u64>, u64) {
    let (bytes, size) = (&given.proof.footprint(buffer).written, ty.size() as u64);
    (bytes.start / size..bytes.end / size, (bytes.end - bytes.start + APART) / size)
}

impl Bins {
    /// Adds the values of the parameters, and gives the number of bins.
    pub fn arguments(&self, given: &Given, extras: &mut Extras) -> u64 {
        let (part, pitch) = layout(given, self.buffer, self.ty);
        let len = part.end - part.start;
        extras.extend(self.parameters.into_iter().zip([part.start, len, pitch]));
        len
    }

    /// Whether `address` lies in the copies.
    pub fn holds(&self, address: Address) -> bool {
        address.buffer == self.copies
    }

    /// Has `block` update the item's copy with this number, if it has several.
    pub fn move_to(&self, symbols: &mut Symbols, block: &mut Block, way: Atom) {
        let [_, _, pitch] = self.parameters;
        rewrite(symbols, block, &mut |b, mut stmt| {
            if let StmtKind::Let(_, Op::Load(at)) | StmtKind::Store(at, _) = &mut stmt.kind
                && self.holds(*at)
                && self.ways > 1
            {
                let offset = b.mul(way, pitch);
                at.index = b.add(offset, at.index);
            }
            b.block.push(stmt);
        });
    }

    /// Has a kernel's `body` clear the item's copies first, and fold them into one in the end.
    pub fn surround(&self, symbols: &mut Symbols, body: &mut Block) {
        let ([_, len, pitch], zero) = (self.parameters, Atom::from(Constant::u64(0)));
        let mut b = Builder::new(symbols, Origin::NONE);
        let (own, all) = (self.own(&mut b), b.mul(pitch, Constant::u64(self.ways)));
        b.for_each(zero, all, |b, bin| {
            let at = b.add(own, bin);
            b.store(Address::new(self.copies, at), identity(self.how, self.ty));
        });
        b.block.append(body);
        for way in 1..self.ways {
            let offset = b.mul(pitch, Constant::u64(way));
            let from = b.add(own, offset);
            self.fold(&mut b, [zero, len.into()], from, own);
        }
        *body = b.finish();
    }

    /// Where the item's first copy starts.
    fn own(&self, b: &mut Builder) -> Atom {
        let (item, apart) = (item(b), b.mul(self.parameters[2], Constant::u64(self.ways)));
        b.mul(item, apart)
    }

    /// Combines the bins `start..end` of the copy at `from` into those of the copy at `to`.
    fn fold(&self, b: &mut Builder, [start, end]: [Atom; 2], from: Atom, to: Atom) {
        b.for_each(start, end, |b, bin| {
            let [part, total] = [from, to].map(|copy| Address::new(self.copies, b.add(copy, bin)));
            let (held, value) = (b.load(self.ty, total), b.load(self.ty, part));
            let merged = combine(b, self.how, held, value);
            b.store(total, merged);
        });
    }

    /// The kernel that follows the one of `grid`. Each of about `items` takes a share of the bins,
    /// gathers it in the first copy, and updates the array from there.
    pub fn merge(self, symbols: &mut Symbols, grid: Grid, items: u64) -> Kernel {
        let Bins { buffer, copies, how, ty, ways, parameters: [first, len, pitch] } = self;
        let [count, share] = ["copies", "share"].map(|name| symbols.named(name, Scalar::U64));
        let mut b = Builder::new(symbols, Origin::NONE);
        let item = item(&mut b);
        let start = b.mul(item, share);
        let end = end_of_chunk(&mut b, start, share.into(), len.into());
        let apart = b.mul(pitch, Constant::u64(ways));
        b.for_each(Constant::u64(1), count, |b, copy| {
            let from = b.mul(copy, apart);
            self.fold(b, [start, end], from, Constant::u64(0).into());
        });
        b.for_each(start, end, |b, bin| {
            let value = b.load(ty, Address::new(copies, bin));
            let bits = if ty.is_float() { ty.unsigned() } else { ty };
            let (held, untouched) = (b.bits(bits, value), b.bits(bits, identity(how, ty)));
            let touched = b.compare(Comparison::Ne, held, untouched);
            b.when(touched, |b| {
                let address = Address::new(buffer, b.add(first, bin));
                let held = b.load(ty, address);
                let merged = combine(b, how, held, value);
                b.store(address, merged);
            });
        });
        Kernel::new(b.finish(), 1, move |given, extras| {
            let (filled, len) =
                (grid.items(given, &mut Extras::new()), self.arguments(given, extras));
            let each = len.div_ceil(items).max(1).next_multiple_of(APART / ty.size() as u64);
            extras.extend([(count, filled), (share, each)]);
            if filled == 0 { 0 } else { len.div_ceil(each) }
        })
    }
}

/// Sends the updates of `buffer` in a kernel's `body` to the item's first copy. The body then
/// needs [`Bins::surround`].
pub fn privatise(
    module: &mut Module,
    body: &mut Block,
    Private { buffer, ways }: Private,
    grid: &Grid,
) -> Option<Bins> {
    let (how, ty) = *targets(&module.symbols, body).get(&buffer)?;
    let parameters =
        ["first_bin", "bins", "pitch"].map(|name| module.symbols.named(name, Scalar::U64));
    let grid = grid.clone();
    let copies = module.scratch("own_bins", ty, move |given| {
        grid.items(given, &mut Extras::new())
            * ways
            * layout(given, buffer, ty).1
            * ty.size() as u64
    });
    let bins = Bins { buffer, copies, how, ty, ways, parameters };
    let mut b = Builder::new(&mut module.symbols, Origin::NONE);
    let own = bins.own(&mut b);
    let shift = b.sub(own, parameters[0]);
    rewrite(b.symbols, body, &mut |b, stmt| match stmt.kind {
        StmtKind::Atomic { address, value, .. } if address.buffer == buffer => {
            let at = Address::new(copies, b.add(shift, address.index));
            let held = b.define(ty, b.symbols.lanes(value), Op::Load(at)).into();
            let updated = combine(b, how, held, value);
            b.store(at, updated);
        }
        _ => b.block.push(stmt),
    });
    body.splice(0..0, b.finish());
    Some(bins)
}
