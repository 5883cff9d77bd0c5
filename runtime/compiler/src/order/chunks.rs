//! Running values, in chunks of iterations that run side by side.

use super::packing::{is_stored_once, packed};
use super::{Carried, Control, Controls, control, control_path, remove_declarations};
use crate::interpret;
use crate::ir::*;
use crate::kernel::{combine, from_word, rewrite, to_word};
use crate::scalar::{Constant, Scalar};
use crate::types::Type;
use std::collections::BTreeMap;

/// The carries, as the iterations of one chunk see them.
struct Carries {
    buffer: BufferId,
    chunk: Atom,
    width: usize,
}

impl Carries {
    /// The word of a running value, in the chunk's row or one further on.
    fn address(&self, b: &mut Builder, rows_on: usize, column: usize) -> Address {
        let row = b.mul(self.chunk, size(self.width));
        Address::new(self.buffer, b.add(row, size(rows_on * self.width + column)))
    }

    /// A running value at the start of a chunk.
    fn value(&self, b: &mut Builder, rows_on: usize, column: usize, running: &Running) -> Atom {
        let (address, ty) = (self.address(b, rows_on, column), b.ty(running.first));
        let word = b.load(Scalar::U64, address);
        let gain = from_word(b, ty, word);
        combine(b, running.combine, running.first, gain)
    }
}

fn size(value: usize) -> Atom {
    Constant::u64(value as u64).into()
}

/// Makes the root a loop over chunks. `body` is given the chunk's own iterations.
fn cut(
    nest: &mut Nest,
    controls: &Controls,
    width: usize,
    body: impl FnOnce(&mut Builder, &Carries, For),
) -> BufferId {
    let [from, to, length, chunks] = [Control::From, Control::To, Control::Length, Control::Chunks]
        .map(|which| control(nest, controls, which));
    let Nest { symbols, root, .. } = nest;
    let parent = Some(control_path(symbols, controls, Control::Carries));
    let path = symbols.paths.push(Path { parent, step: Step::Follow(controls.carries.clone()) });
    let buffer = symbols.buffers.push(Buffer {
        name: "the running values".to_owned(),
        storage: Storage::Slice(path),
        element: Type::Scalar(Scalar::U64),
        uniform: Some(Scalar::U64),
    });
    let (own, claim) = (root.clone(), root.claim);
    let outer = Builder::new(symbols, root.origin).make_for(size(0), chunks, |b, chunk| {
        let offset = b.mul(chunk, length);
        let start = b.add(from, offset);
        let left = b.sub(to, start);
        let trips = b.binary(Binary::Min, length, left);
        let end = b.add(start, trips);
        // No chunk ends later, but this way the scheduler sees it.
        let end = b.binary(Binary::Min, end, to);
        let own = For { start, end, claim: Claim::None, collapsed: false, ..own };
        body(b, &Carries { buffer, chunk, width }, own);
    });
    *root = For { claim, ..outer };
    buffer
}

/// Each chunk of a rehearsal stores its gains in its row.
pub fn store_totals(nest: &mut Nest, running: &[Running], controls: &Controls) {
    remove_declarations(&mut nest.root.body, running, |it| it.gain);
    cut(nest, controls, running.len(), |b, carries, mut own| {
        own.reorderable = running.iter().map(|it| it.gain).collect();
        for running in running {
            let nothing = no_gain(running.combine, b.ty(running.first));
            b.push(StmtKind::Declare(running.gain, nothing.into()));
        }
        b.push(StmtKind::For(own));
        for (column, running) in running.iter().enumerate() {
            let gain = b.read(running.gain);
            let (word, address) = (to_word(b, gain), carries.address(b, 0, column));
            b.store(address, word);
        }
    });
}

/// A comparison starts from a NaN, which no update can be mistaken for.
fn no_gain(combine: Combine, ty: Scalar) -> Constant {
    interpret::identity(if let Combine::Replace(_) = combine { Combine::Max } else { combine }, ty)
}

/// Turns each chunk's gains into those of all the chunks before it. The last row gets the total.
pub fn carry_over(carried: &[Carried], words: &mut [u64]) {
    for (column, &Carried { combine, ty, .. }) in carried.iter().enumerate() {
        let words = words.iter_mut().skip(column).step_by(carried.len());
        // The device waits for this, so the usual kind goes without the interpreter.
        if combine == Combine::Add && ty.is_integer() {
            words.fold(0u64, |sum, word| sum.wrapping_add(std::mem::replace(word, sum)));
            continue;
        }
        let mut sum = no_gain(combine, ty);
        for word in words {
            let gain = Constant::from_bits(ty, std::mem::replace(word, sum.bits()));
            let is_empty = matches!(combine, Combine::Replace(_)) && sum.as_float().is_nan();
            sum = if is_empty { gain } else { interpret::combine(combine, sum, gain) };
        }
    }
}

/// Each chunk starts from its row. Where a counter indexes what the loop writes, the chunk is held
/// to the elements between its own row and the next.
pub fn run_from_carries(nest: &mut Nest, running: &[Running], controls: &Controls) {
    let packed = packed(nest, running);
    for (&buffer, &column) in &packed {
        let fresh = running[column].sink.is_some();
        let once = fresh || is_stored_once(nest, buffer, running[column].value);
        nest.symbols.writes.insert(buffer, Writes { apart: true, once, fresh });
    }
    remove_declarations(&mut nest.root.body, running, |it| it.value);
    cut(nest, controls, running.len(), |b, carries, mut own| {
        let mut limits = BTreeMap::new();
        own.reorderable = running.iter().map(|it| it.value).collect();
        for (column, running) in running.iter().enumerate() {
            let first = carries.value(b, 0, column, running);
            b.push(StmtKind::Declare(running.value, first));
            if packed.values().any(|&it| it == column) {
                let last = carries.value(b, 1, column, running);
                let (low, high) = (b.cast(Scalar::U64, first), b.cast(Scalar::U64, last));
                let ascends = b.compare(Comparison::Le, low, high);
                b.check(FaultKind::Doubt(Doubt::Astray), ascends, Vec::new());
                limits.insert(column, (low, high, last));
            }
        }
        rewrite(b.symbols, &mut own.body, &mut |b, stmt| {
            if let Some(Address { buffer, index, .. }) = stmt.address()
                && let Some(column) = packed.get(&buffer)
            {
                let (buffer, (low, high, _)) = (&b.symbols.buffers[buffer], limits[column]);
                let stride = buffer.element.plain_size().unwrap_or(0) / buffer.unit();
                let element = b.binary(Binary::Div, index, size(stride.max(1)));
                let (offset, room) = (b.sub(element, low), b.sub(high, low));
                let within = b.compare(Comparison::Lt, offset, room);
                b.check(FaultKind::Doubt(Doubt::Astray), within, Vec::new());
            }
            b.block.push(stmt);
        });
        b.push(StmtKind::For(own));
        // Under `fast_math` or with `exp` and its like, two kernels may disagree on a condition.
        for (column, (.., last)) in limits {
            let reached = b.read(running[column].value);
            let agrees = b.compare(Comparison::Eq, reached, last);
            b.check(FaultKind::Doubt(Doubt::Astray), agrees, Vec::new());
        }
    });
}
