//! Operations on one register. Those that [`super::vector`] passes on take a vector as well.

use super::host::Function;
use super::{Translator, lane_type};
use crate::interpret::evaluate;
use crate::ir::*;
use crate::scalar::{Constant, Scalar};
use cranelift_codegen::ir::condcodes::{CondCode, FloatCC, IntCC};
use cranelift_codegen::ir::immediates::{Ieee32, Ieee64};
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{
    Endianness, InstBuilder, InstructionData, MemFlags, Opcode, Type, Value,
};

impl Translator<'_> {
    pub(super) fn constant(&mut self, constant: Constant) -> Value {
        let (ins, bits) = (self.g.pure(), constant.bits());
        match constant.ty() {
            Scalar::F32 => ins.f32const(Ieee32::with_bits(bits as u32)),
            Scalar::F64 => ins.f64const(Ieee64::with_bits(bits)),
            ty => ins.iconst(lane_type(ty), bits as i64),
        }
    }

    /// The constant that a scalar is, or that every lane of a vector is.
    pub(super) fn known(&self, ty: Scalar, value: Value) -> Option<Constant> {
        let bits = match self.g.definition(value)? {
            InstructionData::UnaryIeee32 { imm, .. } => imm.bits().into(),
            InstructionData::UnaryIeee64 { imm, .. } => imm.bits(),
            InstructionData::UnaryConst { constant_handle, .. } => {
                let bytes = self.g.dfg().constants.get(constant_handle).as_slice();
                let first = Constant::from_bytes(ty, bytes);
                return bytes.ends_with(&bytes[..bytes.len() - ty.size()]).then_some(first);
            }
            _ => self.g.integer(value)?,
        };
        Some(Constant::from_bits(ty, bits))
    }

    /// A constant with as many lanes as `other`.
    pub(super) fn like(&mut self, other: Value, constant: Constant) -> Value {
        let scalar = self.constant(constant);
        if self.g.ty(other).is_vector() { self.splat(constant.ty(), scalar) } else { scalar }
    }

    pub(super) fn reinterpret(&mut self, value: Value, ty: Type) -> Value {
        match self.g.definition(value) {
            _ if self.g.ty(value) == ty => value,
            Some(InstructionData::LoadNoOffset { opcode: Opcode::Bitcast, arg, .. }) => {
                self.reinterpret(arg, ty)
            }
            _ => {
                let order = MemFlags::new().with_endianness(Endianness::Little);
                self.g.pure().bitcast(ty, order, value)
            }
        }
    }

    /// `op` on scalars, given the values of its operands in order.
    pub(super) fn on_scalars(&mut self, ty: Scalar, op: &Op, x: &[Value]) -> Value {
        let (operands, symbols) = (op.operands(), self.symbols);
        let known = |atom| {
            let value = x[operands.iter().position(|&other| other == atom)?];
            self.known(symbols.ty(atom), value)
        };
        if let Some(constant) = evaluate(op, ty, known) {
            return self.constant(constant);
        }
        match *op {
            Op::Copy(_) => x[0],
            Op::Unary(op, _) => self.unary(op, ty, x[0]),
            Op::Binary(op, ..) => self.binary(op, ty, x[0], x[1]),
            Op::Compare(how, a, _) => self.compare(how, symbols.ty(a), x[0], x[1]),
            Op::Overflows(_, a, _) => self.product_overflows(symbols.ty(a), x[0], x[1]),
            Op::MulAdd(..) if self.fuses => self.g.pure().fma(x[0], x[1], x[2]),
            Op::MulAdd(..) => self.call(Function::mul_add(ty), x),
            Op::Select(..) => self.select(x[0], x[1], x[2]),
            Op::Cast(a) => self.cast(symbols.ty(a), ty, x[0]),
            Op::Bits(_) => self.reinterpret(x[0], lane_type(ty)),
            Op::WorkItem(question, axis) => {
                use WorkItem::*;
                let answer = match (question, axis) {
                    (GlobalId | GroupId, 0) => self.grid[0],
                    (GlobalSize | Groups, 0) => self.grid[1],
                    (GlobalId | GroupId | LocalId, _) => self.word(0),
                    (GlobalSize | Groups | LocalSize, _) => self.word(1),
                };
                self.cast(Scalar::U64, ty, answer)
            }
            _ => unreachable!("{op:?} is no operation of a CPU's kernel on scalars"),
        }
    }

    pub(super) fn unary(&mut self, op: Unary, ty: Scalar, x: Value) -> Value {
        let ins = self.g.pure();
        match op {
            Unary::Neg if ty.is_float() => ins.fneg(x),
            Unary::Abs if ty.is_float() => ins.fabs(x),
            Unary::Neg => ins.ineg(x),
            Unary::Abs if ty.is_signed() => ins.iabs(x),
            Unary::Abs => x,
            Unary::Not if ty == Scalar::Bool => self.negation(x),
            Unary::Not => ins.bnot(x),
            Unary::CountOnes => ins.popcnt(x),
            Unary::LeadingZeros => ins.clz(x),
            Unary::TrailingZeros => ins.ctz(x),
            Unary::Sqrt => ins.sqrt(x),
            Unary::Floor => ins.floor(x),
            Unary::Ceil => ins.ceil(x),
            Unary::Trunc => ins.trunc(x),
            Unary::RoundTiesEven => ins.nearest(x),
            Unary::Round => {
                // Adding a whole half would carry the float just below a half up to 1.
                let below_half = Constant::from_bits(ty, Constant::float(ty, 0.5).bits() - 1);
                let step = self.like(x, below_half);
                let step = self.binary(Binary::CopySign, ty, step, x);
                let moved = self.g.pure().fadd(x, step);
                self.g.pure().trunc(moved)
            }
            Unary::Math(function) => self.call(Function::unary(function, ty), &[x]),
        }
    }

    fn negation(&mut self, x: Value) -> Value {
        match self.g.definition(x) {
            Some(InstructionData::IntCompare { cond, args: [a, b], .. }) => {
                self.g.pure().icmp(cond.complement(), a, b)
            }
            _ if self.g.ty(x).is_vector() => self.g.pure().bnot(x),
            _ => {
                let one = self.constant(Constant::bool(true));
                self.g.pure().bxor(x, one)
            }
        }
    }

    /// The count of a shift is a scalar.
    pub(super) fn binary(&mut self, op: Binary, ty: Scalar, x: Value, y: Value) -> Value {
        if ty.is_float() {
            return self.on_floats(op, ty, x, y);
        }
        match (op, self.g.integer(x), self.g.integer(y)) {
            (Binary::Mul, _, Some(factor)) => return self.multiple(x, factor),
            (Binary::Mul, Some(factor), _) => return self.multiple(y, factor),
            _ => {}
        }
        let ins = self.g.pure();
        match (op, ty.is_signed()) {
            (Binary::Add, _) => ins.iadd(x, y),
            (Binary::Sub, _) => ins.isub(x, y),
            (Binary::Mul, _) => ins.imul(x, y),
            (Binary::Div | Binary::Rem, _) => self.divide(op, ty, x, y),
            (Binary::And, _) => ins.band(x, y),
            (Binary::Or, _) => ins.bor(x, y),
            (Binary::Xor, _) => ins.bxor(x, y),
            (Binary::Shl, _) => ins.ishl(x, y),
            (Binary::Shr, true) => ins.sshr(x, y),
            (Binary::Shr, false) => ins.ushr(x, y),
            (Binary::RotateLeft, _) => ins.rotl(x, y),
            (Binary::Min, true) => ins.smin(x, y),
            (Binary::Min, false) => ins.umin(x, y),
            (Binary::Max, true) => ins.smax(x, y),
            (Binary::Max, false) => ins.umax(x, y),
            _ => unreachable!("{op:?} is no operation on integers"),
        }
    }

    /// An integer times a constant of its own width.
    pub(super) fn multiple(&mut self, x: Value, factor: u64) -> Value {
        let ty = self.g.ty(x);
        match factor {
            0 => self.g.pure().iconst(ty, 0),
            1 => x,
            u64::MAX => self.g.pure().ineg(x),
            _ if factor.is_power_of_two() => {
                let count = self.word(factor.ilog2().into());
                self.g.pure().ishl(x, count)
            }
            _ => {
                let factor = self.g.pure().iconst(ty, factor as i64);
                self.g.pure().imul(x, factor)
            }
        }
    }

    fn on_floats(&mut self, op: Binary, ty: Scalar, x: Value, y: Value) -> Value {
        let ins = self.g.pure();
        match op {
            Binary::Add => ins.fadd(x, y),
            Binary::Sub => ins.fsub(x, y),
            Binary::Mul => ins.fmul(x, y),
            Binary::Div => ins.fdiv(x, y),
            Binary::Min => self.extreme(Comparison::Lt, ty, x, y),
            Binary::Max => self.extreme(Comparison::Gt, ty, x, y),
            Binary::CopySign if self.g.ty(x).is_vector() => {
                let sign = self.like(x, Constant::float(ty, -0.0));
                self.g.pure().bitselect(sign, y, x)
            }
            Binary::CopySign => self.g.pure().fcopysign(x, y),
            Binary::Pow if self.is_short_power(self.known(ty, y)) => self.short_power(ty, x, y),
            _ => self.call(Function::binary(op, ty).expect("it takes floats"), &[x, y]),
        }
    }

    /// Whether a power is computed in place: those that rustc's optimiser would not call for, and
    /// the reciprocal root that `fast_math` makes others of.
    pub(super) fn is_short_power(&self, exponent: Option<Constant>) -> bool {
        match exponent.map(Constant::as_float) {
            Some(2.0 | 0.5 | -1.0) => self.fast_math || !cfg!(debug_assertions),
            Some(-0.5) => self.fast_math,
            _ => false,
        }
    }

    fn short_power(&mut self, ty: Scalar, x: Value, exponent: Value) -> Value {
        let [one, lowest, highest] =
            [1.0, f64::NEG_INFINITY, f64::INFINITY].map(|n| self.like(x, Constant::float(ty, n)));
        let root = self.g.pure().sqrt(x);
        match self.known(ty, exponent).map(Constant::as_float) {
            Some(2.0) => self.g.pure().fmul(x, x),
            Some(-1.0) => self.g.pure().fdiv(one, x),
            Some(-0.5) => self.g.pure().fdiv(one, root),
            _ => {
                let is_lowest = self.compare(Comparison::Eq, ty, x, lowest);
                let root = self.g.pure().fabs(root);
                self.select(is_lowest, highest, root)
            }
        }
    }

    /// A NaN loses. Of two zeros it takes the one that rustc's code does on x86.
    fn extreme(&mut self, better: Comparison, ty: Scalar, x: Value, y: Value) -> Value {
        let is_number = |value| self.known(ty, value).is_some_and(|it| !it.as_float().is_nan());
        let (held, other) = if is_number(y) { (y, x) } else { (x, y) };
        let is_certain = is_number(held);
        let wins = self.compare(better, ty, other, held);
        let extreme = self.select(wins, other, held);
        if is_certain {
            return extreme;
        }
        let is_nan = self.g.pure().fcmp(FloatCC::Unordered, held, held);
        if self.g.ty(x).is_vector() {
            return self.select(is_nan, other, extreme);
        }
        // This one is a branch, which is hardly ever taken.
        self.g.pure().select(is_nan, other, extreme)
    }

    pub(super) fn compare(&mut self, how: Comparison, ty: Scalar, x: Value, y: Value) -> Value {
        let (float, signed) = match how {
            Comparison::Eq => (FloatCC::Equal, IntCC::Equal),
            Comparison::Ne => (FloatCC::NotEqual, IntCC::NotEqual),
            Comparison::Lt => (FloatCC::LessThan, IntCC::SignedLessThan),
            Comparison::Le => (FloatCC::LessThanOrEqual, IntCC::SignedLessThanOrEqual),
            Comparison::Gt | Comparison::Ge => return self.compare(how.mirrored(), ty, y, x),
        };
        if ty.is_float() {
            return self.g.pure().fcmp(float, x, y);
        }
        self.g.pure().icmp(if ty.is_signed() { signed } else { signed.unsigned() }, x, y)
    }

    /// A mask has the lanes of the two values.
    pub(super) fn select(&mut self, condition: Value, x: Value, y: Value) -> Value {
        let ty = self.g.ty(x);
        if ty.is_vector() {
            if let Some(extreme) = self.as_extreme(condition, x, y) {
                return extreme;
            }
            let mask = self.reinterpret(condition, ty);
            return self.g.pure().bitselect(mask, x, y);
        }
        let is_extreme = matches!(
            self.g.definition(condition),
            Some(InstructionData::FloatCompare { cond: FloatCC::LessThan, args, .. })
                if args == [x, y] || args == [y, x]
        );
        if is_extreme || !ty.is_float() {
            return self.g.pure().select(condition, x, y);
        }
        // On x86 any other choice between floats would be a branch.
        let [x, y] = [x, y].map(|value| self.reinterpret(value, ty.as_int()));
        let chosen = self.g.pure().select(condition, x, y);
        self.reinterpret(chosen, ty)
    }

    /// A choice between the integers that were compared, where one instruction makes it.
    fn as_extreme(&mut self, condition: Value, x: Value, y: Value) -> Option<Value> {
        let InstructionData::IntCompare { cond, args, .. } = self.g.definition(condition)? else {
            return None;
        };
        if self.g.ty(x).lane_bits() == 64 || args != [x, y] && args != [y, x] {
            return None;
        }
        let ins = self.g.pure();
        Some(match if args == [x, y] { cond } else { cond.swap_args() } {
            IntCC::SignedLessThan | IntCC::SignedLessThanOrEqual => ins.smin(x, y),
            IntCC::SignedGreaterThan | IntCC::SignedGreaterThanOrEqual => ins.smax(x, y),
            IntCC::UnsignedLessThan | IntCC::UnsignedLessThanOrEqual => ins.umin(x, y),
            IntCC::UnsignedGreaterThan | IntCC::UnsignedGreaterThanOrEqual => ins.umax(x, y),
            IntCC::Equal | IntCC::NotEqual => return None,
        })
    }

    /// Of 64-bit integers.
    fn product_overflows(&mut self, ty: Scalar, x: Value, y: Value) -> Value {
        let (high, fits) = if ty.is_signed() {
            let (low, top) = (self.g.pure().imul(x, y), self.word(63));
            (self.g.pure().smulhi(x, y), self.g.pure().sshr(low, top))
        } else {
            (self.g.pure().umulhi(x, y), self.word(0))
        };
        self.compare(Comparison::Ne, ty, high, fits)
    }

    /// Rust's `as`, between scalars that are numbers.
    pub(super) fn cast(&mut self, from: Scalar, to: Scalar, x: Value) -> Value {
        if let Some(wide) = self.g.widened(x).filter(|_| !from.is_signed() && to == Scalar::U64) {
            return wide;
        }
        let (ins, ty) = (self.g.pure(), lane_type(to));
        match (from.is_float(), to.is_float()) {
            _ if lane_type(from) == ty => x,
            (true, true) if to == Scalar::F64 => ins.fpromote(ty, x),
            (true, true) => ins.fdemote(ty, x),
            (false, true) if from.is_signed() => ins.fcvt_from_sint(ty, x),
            (false, true) => ins.fcvt_from_uint(ty, x),
            (true, false) if to.size() < 4 => {
                let wide = ins.fcvt_to_sint_sat(I32, x);
                let clamped = self.clamp_to(to, wide);
                self.g.pure().ireduce(ty, clamped)
            }
            (true, false) if to.is_signed() => ins.fcvt_to_sint_sat(ty, x),
            (true, false) => ins.fcvt_to_uint_sat(ty, x),
            _ if to.size() < from.size() => ins.ireduce(ty, x),
            _ if from.is_signed() => ins.sextend(ty, x),
            _ => ins.uextend(ty, x),
        }
    }

    /// Holds an `i32` within the range of a narrower type.
    pub(super) fn clamp_to(&mut self, ty: Scalar, x: Value) -> Value {
        let limits = <[i128; 2]>::from(ty.limits());
        let [least, greatest] = limits.map(|n| self.like(x, Constant::integer(Scalar::I32, n)));
        let raised = self.g.pure().smax(x, least);
        self.g.pure().smin(raised, greatest)
    }
}
