//! Atomic updates of every type, and the update of the fault record.

use super::memory::FLAGS;
use super::{Translator, integer_type, lane_type};
use crate::ir::*;
use crate::kernel::fault_layout;
use crate::scalar::{Constant, Scalar};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{AtomicRmwOp, InstBuilder, Value};

fn instruction(combine: Combine, ty: Scalar) -> Option<AtomicRmwOp> {
    use Comparison::*;
    Some(match (combine, ty.is_signed()) {
        _ if ty.is_float() => return None,
        (Combine::Add, _) => AtomicRmwOp::Add,
        (Combine::And, _) => AtomicRmwOp::And,
        (Combine::Or, _) => AtomicRmwOp::Or,
        (Combine::Xor, _) => AtomicRmwOp::Xor,
        (Combine::Min | Combine::Replace(Lt | Le), true) => AtomicRmwOp::Smin,
        (Combine::Min | Combine::Replace(Lt | Le), false) => AtomicRmwOp::Umin,
        (Combine::Max | Combine::Replace(Gt | Ge), true) => AtomicRmwOp::Smax,
        (Combine::Max | Combine::Replace(Gt | Ge), false) => AtomicRmwOp::Umax,
        (Combine::Mul | Combine::Replace(_), _) => return None,
    })
}

impl Translator<'_> {
    /// The placed address of a scalar that is about to change.
    fn target(&mut self, at: Address) -> Value {
        let address = self.pointer(at);
        self.g.before_write(at.buffer);
        self.g.place(address)
    }

    /// Makes the update, and gives the old value.
    pub(super) fn atomic(&mut self, at: Address, combine: Combine, value: Atom) -> Value {
        let (ty, looks) = (self.symbols.ty(value), value.integer() == Some(0));
        let (address, value) = (self.target(at), self.scalar(value));
        let (placed, bits) = (self.g.place(value), integer_type(ty.bits()));
        let held = match instruction(combine, ty) {
            // Threads that only look must not take the line from each other.
            Some(AtomicRmwOp::Or) if looks => {
                self.g.builder.ins().atomic_load(bits, FLAGS, address)
            }
            Some(op) => self.g.builder.ins().atomic_rmw(bits, FLAGS, op, address, placed),
            None => self.exchange(address, combine, ty, value),
        };
        let held = self.g.fixed(held);
        self.reinterpret(held, lane_type(ty))
    }

    /// Retries a compare-and-exchange, and gives the old bits.
    fn exchange(&mut self, address: Value, combine: Combine, ty: Scalar, value: Value) -> Value {
        let ([attempt, done], bits) = (self.blocks(), integer_type(ty.bits()));
        let seen = self.g.builder.append_block_param(attempt, bits);
        let first = self.g.builder.ins().atomic_load(bits, FLAGS, address);
        self.g.builder.ins().jump(attempt, &[first.into()]);
        self.g.builder.switch_to_block(attempt);
        let held = self.g.fixed(seen);
        let held = self.reinterpret(held, lane_type(ty));
        let next = match combine {
            Combine::Add => self.binary(Binary::Add, ty, held, value),
            Combine::Min => self.binary(Binary::Min, ty, held, value),
            Combine::Max => self.binary(Binary::Max, ty, held, value),
            Combine::Replace(comparison) => {
                let replaces = self.compare(comparison, ty, value, held);
                self.select(replaces, value, held)
            }
            _ => self.binary(Binary::Mul, ty, held, value),
        };
        let next = self.reinterpret(next, bits);
        let next = self.g.place(next);
        let found = self.g.builder.ins().atomic_cas(FLAGS, address, seen, next);
        let lost = self.g.builder.ins().icmp(IntCC::NotEqual, found, seen);
        self.g.builder.ins().brif(lost, attempt, &[found.into()], done, &[]);
        self.g.builder.seal_block(attempt);
        self.enter(done);
        seen
    }

    /// Replaces the record's words from the check's number on, unless it holds an earlier fault.
    pub(super) fn record_fault(&mut self, words: &[Atom]) {
        let buffer = self.fault.expect("a kernel that checks has a record");
        let [record, lock] = [0, fault_layout::LOCK]
            .map(|half| self.target(Address::new(buffer, Constant::u64(half as u64))));
        let words: Vec<_> = words.iter().map(|&word| self.scalar(word)).collect();
        let words: Vec<_> = words.into_iter().map(|word| self.g.place(word)).collect();
        let [wait, locked, write, unlock] = self.blocks();
        let b = &mut self.g.builder;
        b.ins().jump(wait, &[]);
        b.switch_to_block(wait);
        let one = b.ins().iconst(I32, 1);
        let taken = b.ins().atomic_rmw(I32, FLAGS, AtomicRmwOp::Xchg, lock, one);
        b.ins().brif(taken, wait, &[], locked, &[]);
        b.seal_block(wait);
        self.enter(locked);

        let b = &mut self.g.builder;
        let [check, key, step] = [fault_layout::CHECK, fault_layout::KEY, fault_layout::STEP]
            .map(|word| b.ins().load(I64, FLAGS, record, 8 * word as i32));
        let is_empty = b.ins().icmp_imm(IntCC::Equal, check, 0);
        let tied = b.ins().icmp(IntCC::Equal, words[1], key);
        let by_key = b.ins().icmp(IntCC::UnsignedLessThan, words[1], key);
        let by_step = b.ins().icmp(IntCC::UnsignedLessThan, words[2], step);
        let is_earlier = b.ins().select(tied, by_step, by_key);
        let wins = b.ins().bor(is_empty, is_earlier);
        b.ins().brif(wins, write, &[], unlock, &[]);
        self.enter(write);
        for (at, word) in (fault_layout::CHECK as i32..).zip(words) {
            self.g.builder.ins().store(FLAGS, word, record, 8 * at);
        }
        self.fall_into(unlock);
        let zero = self.g.builder.ins().iconst(I32, 0);
        self.g.builder.ins().atomic_store(FLAGS, zero, lock);
    }
}
