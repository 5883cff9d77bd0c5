//! Loads, stores and atomic updates of several lanes. A lane outside the mask touches no memory.

use super::lanes::{self, any_of, lane, pack, splat};
use super::widen::Widener;
use crate::ir::*;
use crate::scalar::{Constant, Scalar};

/// Up to this many scalars apart, loading all that lies between and shuffling beats gathering.
pub const NEAR: i64 = 4;

impl Widener<'_> {
    /// Interleaves the lanes' copies of a private buffer, so that a common index is one vector.
    pub fn allocate(&mut self, b: &mut Builder, buffer: BufferId) {
        let mut wide = b.symbols.buffers[buffer].clone();
        if let Storage::Private { bytes } = &mut wide.storage {
            *bytes *= usize::from(self.lanes);
        }
        let wide = b.symbols.buffers.push(wide);
        self.names.buffers.insert(buffer, wide);
        b.push(StmtKind::Allocate(wide));
    }

    /// The address in an interleaved buffer: that of the first lane, or those of all.
    fn interleaved(
        &self,
        b: &mut Builder,
        ty: Scalar,
        address: Address,
        mask: Option<Atom>,
    ) -> Option<Address> {
        let buffer = *self.names.buffers.get(&address.buffer)?;
        let mut index = self.all(b, address.index);
        let gathers = b.symbols.lanes(index) > 1;
        if let (Some(mask), true) = (mask, gathers) {
            index = b.select(mask, index, b.like(index, 0));
        }
        index = b.mul(index, b.like(index, self.lanes.into()));
        if gathers {
            let offsets = lanes::ramp(b, b.like(index, 0), width(b, ty, buffer), self.lanes);
            index = b.add(index, offsets);
        }
        Some(Address::new(buffer, index))
    }

    /// The distance between the addresses of neighbouring lanes, in the buffer's units.
    fn step(&self, b: &Builder, address: Address) -> Option<i64> {
        let same = b.symbols.lanes(self.first(address.index)) == 1;
        self.strides.of(address.index).step().or(same.then_some(0))
    }

    pub fn load(
        &mut self,
        b: &mut Builder,
        ty: Scalar,
        address: Address,
        mask: Option<Atom>,
    ) -> Atom {
        if let Some(address) = self.interleaved(b, ty, address, mask) {
            return b.define(ty, self.lanes, Op::Load(address)).into();
        }
        let first = Address::new(address.buffer, self.first(address.index));
        match (self.step(b, address), mask) {
            (Some(0), _) => b.load(ty, first),
            (Some(step), None) => self.load_strided(b, ty, first, step),
            (Some(step), Some(mask)) => {
                let zeros = splat(b, Constant::zero(ty).into(), self.lanes);
                let loaded = b.declare(zeros);
                let whole = b.nested(|b| {
                    let values = self.load_strided(b, ty, first, step);
                    b.write(loaded, values);
                });
                let partial = b.nested(|b| {
                    let values = match step == width(b, ty, first.buffer) {
                        true => self.load_masked(b, ty, first, mask),
                        false => self.gather(b, ty, address, Some(mask)),
                    };
                    b.write(loaded, values);
                });
                branch_on_all(b, mask, whole, partial);
                b.read(loaded)
            }
            (None, _) => self.gather(b, ty, address, mask),
        }
    }

    fn load_masked(&self, b: &mut Builder, ty: Scalar, first: Address, mask: Atom) -> Atom {
        let loaded = self.spill(b, Constant::zero(ty).into());
        self.contiguous(b, ty, first, [], mask, |b, address, [], lane| {
            let value = b.load(ty, address);
            b.store(Address::new(loaded, lane), value);
        });
        b.define(ty, self.lanes, Op::Load(Address::new(loaded, Constant::u64(0)))).into()
    }

    /// A loop over the lanes of a contiguous access, of which the driver makes one masked access.
    fn contiguous<const N: usize>(
        &self,
        b: &mut Builder,
        ty: Scalar,
        first: Address,
        operands: [Atom; N],
        mask: Atom,
        act: impl FnOnce(&mut Builder, Address, [Atom; N], Atom),
    ) {
        self.each_lane(b, operands, Some(mask), |b, operands, lane| {
            let offset = b.mul(lane, b.like(lane, width(b, ty, first.buffer).into()));
            let address = Address::new(first.buffer, b.add(first.index, offset));
            act(b, address, operands, lane);
        });
        if let Some(Stmt { kind: StmtKind::For(each), .. }) = b.block.last_mut() {
            each.claim = Claim::Independent;
        }
    }

    /// Lanes outside the mask load what some lane inside it does.
    fn gather(&self, b: &mut Builder, ty: Scalar, address: Address, mask: Option<Atom>) -> Atom {
        let mut index = self.all(b, address.index);
        if let Some(mask) = mask {
            let wanted = b.select(mask, index, b.like(index, 0));
            let safe = lanes::meet(b, vec![vec![wanted]], |b, x, y| vec![b.max(x[0], y[0])])[0];
            index = b.select(mask, index, safe);
        }
        b.load(ty, Address::new(address.buffer, index))
    }

    fn load_strided(&self, b: &mut Builder, ty: Scalar, first: Address, step: i64) -> Atom {
        let (width, lanes) = (width(b, ty, first.buffer), i64::from(self.lanes));
        let apart = step / width;
        if step % width != 0 || apart.abs() > NEAR {
            let scalars = (0..lanes).map(|at| {
                let address = offset(b, first, step.wrapping_mul(at));
                b.load(ty, address)
            });
            let scalars = scalars.collect();
            return pack(b, scalars);
        }
        // Vectors that cover the scalars from the lowest lane's to the highest's, and no more.
        let lowest = (apart * (lanes - 1)).min(0);
        let last_start = lowest + (apart.abs() - 1) * (lanes - 1);
        let starts = (0..apart.abs()).map(|part| (lowest + part * lanes).min(last_start));
        let parts: Vec<(i64, Atom)> = starts
            .map(|start| {
                let address = offset(b, first, start * width);
                (start, b.define(ty, self.lanes, Op::Load(address)).into())
            })
            .collect();
        if apart == 1 {
            return parts[0].1;
        }
        let scalars = (0..lanes).map(|at| {
            let (start, part) = parts[((at * apart - lowest) / lanes) as usize];
            lane(b, part, (at * apart - start) as u8)
        });
        let scalars = scalars.collect();
        pack(b, scalars)
    }

    pub fn store(&mut self, b: &mut Builder, address: Address, value: Atom, mask: Option<Atom>) {
        let ty = b.ty(value);
        let mut values = self.vector(b, value);
        if let Some(address) = self.interleaved(b, ty, address, mask) {
            let gathers = b.symbols.lanes(address.index) > 1;
            if let (Some(_), true) = (mask, gathers) {
                return self.each_lane(b, [address.index, values], mask, |b, [index, value], _| {
                    b.store(Address::new(address.buffer, index), value);
                });
            }
            if let Some(mask) = mask {
                let held = b.define(ty, self.lanes, Op::Load(address));
                values = b.select(mask, values, held);
            }
            return b.store(address, values);
        }
        let first = Address::new(address.buffer, self.first(address.index));
        let whole = b.nested(|b| match self.step(b, address) {
            Some(step) => self.store_strided(b, first, step, values),
            None => b.store(first, values),
        });
        let Some(mask) = mask else { return b.block.extend(whole) };
        let partial = b.nested(|b| {
            if self.step(b, address) == Some(width(b, ty, first.buffer)) {
                return self.contiguous(b, ty, first, [values], mask, |b, at, [value], _| {
                    b.store(at, value)
                });
            }
            let indices = self.all(b, address.index);
            self.each_lane(b, [indices, values], Some(mask), |b, [index, value], _| {
                b.store(Address::new(address.buffer, index), value);
            });
        });
        branch_on_all(b, mask, whole, partial);
    }

    fn store_strided(&self, b: &mut Builder, first: Address, step: i64, values: Atom) {
        let width = width(b, b.ty(values), first.buffer);
        if step == width {
            return b.store(first, values);
        }
        let mut scalars: Vec<Atom> = (0..self.lanes).map(|at| lane(b, values, at)).collect();
        if step == -width {
            scalars.reverse();
            let (lowest, values) =
                (offset(b, first, step * i64::from(self.lanes - 1)), pack(b, scalars));
            return b.store(lowest, values);
        }
        for (at, scalar) in (0..).zip(scalars) {
            let address = offset(b, first, step.wrapping_mul(at));
            b.store(address, scalar);
        }
    }

    pub fn atomic(
        &mut self,
        b: &mut Builder,
        address: Address,
        combine: Combine,
        value: Atom,
        old: Option<Var>,
        mask: Option<Atom>,
    ) {
        let ty = b.ty(value);
        let is_shared = !self.names.buffers.contains_key(&address.buffer);
        let is_contiguous = self.step(b, address) == Some(width(b, ty, address.buffer));
        if is_shared && is_contiguous && old.is_none() && mask.is_none() {
            let address = Address::new(address.buffer, self.first(address.index));
            let value = self.vector(b, value);
            return b.push(StmtKind::Atomic { address, combine, value, old });
        }
        let olds = old.map(|_| self.spill(b, Constant::zero(ty).into()));
        let target =
            self.interleaved(b, ty, address, mask).map(|Address { buffer, index, .. }| {
                match b.symbols.lanes(index) {
                    1 => (buffer, lanes::ramp(b, index, width(b, ty, buffer), self.lanes)),
                    _ => (buffer, index),
                }
            });
        let (buffer, indices) =
            target.unwrap_or_else(|| (address.buffer, self.all(b, address.index)));
        let values = self.all(b, value);
        self.each_lane(b, [indices, values], mask, |b, [index, value], lane| {
            let old = olds.map(|_| b.symbols.var(ty));
            b.push(StmtKind::Atomic { address: Address::new(buffer, index), combine, value, old });
            if let Some((olds, old)) = olds.zip(old) {
                b.store(Address::new(olds, lane), old);
            }
        });
        if let Some((olds, old)) = olds.zip(old) {
            let all = b.define(ty, self.lanes, Op::Load(Address::new(olds, Constant::u64(0))));
            self.names.vars.insert(old, all.into());
        }
    }

    /// A scalar loop over the lanes of the mask. It keeps kernels far shorter than a test a lane.
    fn each_lane<const N: usize>(
        &self,
        b: &mut Builder,
        operands: [Atom; N],
        mask: Option<Atom>,
        act: impl FnOnce(&mut Builder, [Atom; N], Atom),
    ) {
        let mut spill = |atom| (atom, (b.symbols.lanes(atom) > 1).then(|| self.spill(b, atom)));
        let (operands, mask) = (operands.map(&mut spill), mask.map(&mut spill));
        b.for_each(Constant::u64(0), Constant::u64(self.lanes.into()), |b, lane| {
            let mut fetch = |(atom, spilt): (Atom, Option<BufferId>)| {
                spilt.map_or(atom, |buffer| b.load(b.ty(atom), Address::new(buffer, lane)))
            };
            let operands = operands.map(&mut fetch);
            let active = mask.map_or(Constant::bool(true).into(), fetch);
            b.when(active, |b| act(b, operands, lane));
        });
    }

    fn spill(&self, b: &mut Builder, values: Atom) -> BufferId {
        let ty = b.ty(values);
        let bytes = ty.size() * usize::from(self.lanes);
        let buffer = b.symbols.array("lanes", ty, Storage::Private { bytes });
        b.push(StmtKind::Allocate(buffer));
        let values = splat(b, values, self.lanes);
        b.store(Address::new(buffer, Constant::u64(0)), values);
        buffer
    }
}

/// The units of `buffer` that one scalar takes.
fn width(b: &Builder, ty: Scalar, buffer: BufferId) -> i64 {
    (ty.size() / b.symbols.buffers[buffer].unit()) as i64
}

pub fn offset(b: &mut Builder, address: Address, units: i64) -> Address {
    Address::new(address.buffer, b.add(address.index, b.like(address.index, units.into())))
}

fn branch_on_all(b: &mut Builder, mask: Atom, whole: Block, partial: Block) {
    let absent = b.not(mask);
    let some_absent = any_of(b, absent);
    b.branch(some_absent, partial, whole);
}
