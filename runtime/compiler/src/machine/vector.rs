//! Operations of any number of lanes: a register at a time where Cranelift has the instruction on
//! every processor, and else a lane at a time.

use super::host::Function;
use super::lanes::registers;
use super::{Pieces, Translator, lane_type, vector_of};
use crate::ir::*;
use crate::scalar::{Constant, Scalar};
use cranelift_codegen::ir::types::{F32X4, F64X2, I32X4, I64X2};
use cranelift_codegen::ir::{InstBuilder, Value};

impl Translator<'_> {
    pub(super) fn operation(&mut self, &Register { ty, lanes, .. }: &Register, op: &Op) -> Pieces {
        match *op {
            Op::Load(address) => return self.load(address, ty, lanes),
            Op::Lane(vector, lane) => return vec![self.lane(vector, lane)],
            Op::Any(mask) => return vec![self.any(mask)],
            Op::Read(cell) => {
                let read = |&variable| {
                    let value = self.g.builder.use_var(variable);
                    self.g.fixed(value)
                };
                return self.cells[&cell].iter().map(read).collect();
            }
            _ => {}
        }
        if lanes > 1
            && let Some(pieces) = self.in_registers(ty, lanes, op)
        {
            return pieces;
        }
        let mut one = |lane| match op {
            Op::Pack(scalars) => self.scalar(scalars[usize::from(lane)]),
            _ => {
                let operands: Vec<_> =
                    op.operands().into_iter().map(|x| self.lane(x, lane)).collect();
                self.on_scalars(ty, op, &operands)
            }
        };
        let scalars = (0..lanes).map(&mut one).collect();
        if lanes == 1 { scalars } else { self.pack(ty, scalars) }
    }

    /// Applies `op` to the operands' registers in turn. Masks take the width of the other operands,
    /// or else of the first of them.
    fn each<const N: usize>(
        &mut self,
        lanes: u8,
        operands: [Atom; N],
        op: impl Fn(&mut Self, [Value; N]) -> Value,
    ) -> Pieces {
        let number = operands.iter().map(|&x| self.symbols.ty(x)).find(|&ty| ty != Scalar::Bool);
        let mask = operands.into_iter().find(|&x| self.symbols.lanes(x) > 1);
        let mask = mask.map(|mask| self.scalar(mask)).map(|piece| self.g.ty(piece).lane_bits());
        let bits = number.map(Scalar::bits).or(mask).unwrap_or(self.mask_bits);
        let operands = operands.map(|x| self.spread(x, lanes, bits));
        (0..operands[0].len()).map(|k| op(self, operands.each_ref().map(|x| x[k]))).collect()
    }

    fn in_registers(&mut self, ty: Scalar, lanes: u8, op: &Op) -> Option<Pieces> {
        use Unary::*;
        Some(match *op {
            Op::Copy(x) => self.each(lanes, [x], |_, [x]| x),
            Op::Unary(Math(_) | CountOnes | LeadingZeros | TrailingZeros, _) => return None,
            Op::Unary(op, x) => self.each(lanes, [x], |this, [x]| this.unary(op, ty, x)),
            Op::Binary(op, x, y) => self.binary_in_registers(op, ty, lanes, [x, y])?,
            Op::Compare(how, x, y) => {
                let ty = self.symbols.ty(x);
                self.each(lanes, [x, y], |this, [x, y]| this.compare(how, ty, x, y))
            }
            Op::MulAdd(x, y, z) if self.fuses => {
                self.each(lanes, [x, y, z], |this, [x, y, z]| this.g.pure().fma(x, y, z))
            }
            Op::Select(mask, x, y) => {
                self.each(lanes, [mask, x, y], |this, [mask, x, y]| this.select(mask, x, y))
            }
            Op::Bits(x) => {
                self.each(lanes, [x], |this, [x]| this.reinterpret(x, vector_of(lane_type(ty))))
            }
            Op::Cast(x) => {
                let pieces = self.spread(x, lanes, self.mask_bits);
                self.convert(self.symbols.ty(x), ty, lanes, pieces)?
            }
            _ => return None,
        })
    }

    fn binary_in_registers(
        &mut self,
        op: Binary,
        ty: Scalar,
        lanes: u8,
        [x, y]: [Atom; 2],
    ) -> Option<Pieces> {
        let power_of_two = y.integer().filter(|&n| n > 0 && n.count_ones() == 1);
        let (op, y) = match (op, power_of_two) {
            (Binary::Mul, Some(n)) => (Binary::Shl, Constant::integer(ty, n.ilog2().into()).into()),
            (Binary::Div, Some(n)) if !ty.is_signed() => {
                (Binary::Shr, Constant::integer(ty, n.ilog2().into()).into())
            }
            (Binary::Rem, Some(n)) if !ty.is_signed() => {
                (Binary::And, Constant::integer(ty, n - 1).into())
            }
            _ => (op, y),
        };
        match op {
            Binary::Pow if self.is_short_power(y.constant()) => {}
            _ if ty.is_float() && Function::binary(op, ty).is_some() => return None,
            Binary::Shl | Binary::Shr if self.symbols.lanes(y) == 1 => {
                let count = self.scalar(y);
                return Some(self.each(lanes, [x], |this, [x]| this.binary(op, ty, x, count)));
            }
            Binary::Shl | Binary::Shr | Binary::RotateLeft => return None,
            Binary::Div | Binary::Rem if !ty.is_float() => return None,
            Binary::Mul if ty.size() == 1 => return None,
            _ => {}
        }
        Some(self.each(lanes, [x, y], |this, [x, y]| this.binary(op, ty, x, y)))
    }

    /// Rust's `as`.
    fn convert(&mut self, from: Scalar, to: Scalar, lanes: u8, pieces: Pieces) -> Option<Pieces> {
        let mut converted = Vec::new();
        match (from, to) {
            _ if from == to => return Some(pieces),
            _ if from.is_integer() && to.is_integer() => {
                return Some(self.resize(pieces, lanes, to.bits(), from.is_signed()));
            }
            (Scalar::F32, Scalar::F64) => {
                for piece in pieces {
                    let halves = [piece, self.upper(piece)];
                    converted.extend(halves.map(|half| self.g.pure().fvpromote_low(half)));
                }
                converted.truncate(registers(lanes, 64));
            }
            (Scalar::F64, Scalar::F32) => {
                let halves: Vec<_> =
                    pieces.into_iter().map(|x| self.g.pure().fvdemote(x)).collect();
                for pair in halves.chunks(2) {
                    let both = self.shuffle(I64X2, &[(pair[0], 0), (pair[pair.len() - 1], 0)]);
                    converted.push(self.reinterpret(both, F32X4));
                }
            }
            (Scalar::F32, Scalar::U32) => {
                converted.extend(pieces.iter().map(|&x| self.g.pure().fcvt_to_uint_sat(I32X4, x)));
            }
            (Scalar::F32, _) if to.size() <= 4 => {
                for piece in pieces {
                    let whole = self.g.pure().fcvt_to_sint_sat(I32X4, piece);
                    converted.push(if to.size() < 4 { self.clamp_to(to, whole) } else { whole });
                }
                return Some(self.resize(converted, lanes, to.bits(), true));
            }
            _ if from.is_integer() && from.size() <= 4 => {
                let words = self.resize(pieces, lanes, 32, from.is_signed());
                let (signed, register) =
                    (from != Scalar::U32, if to.size() == 4 { F32X4 } else { F64X2 });
                for piece in self.resize(words, lanes, to.bits(), signed) {
                    let ins = self.g.pure();
                    converted.push(match signed {
                        true => ins.fcvt_from_sint(register, piece),
                        false => ins.fcvt_from_uint(register, piece),
                    });
                }
            }
            _ => return None,
        }
        Some(converted)
    }
}
