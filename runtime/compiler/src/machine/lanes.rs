//! Puts scalars into vectors, takes them out again, and changes the width of lanes.

use super::{Pieces, Translator, VECTOR_BYTES, integer_type, lane_type, vector_of};
use crate::ir::*;
use crate::scalar::{Constant, Scalar};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8X16, I64X2};
use cranelift_codegen::ir::{InstBuilder, InstructionData, Opcode, Type, Value};

/// A lane of 64-bit integers is worked out alone through this many operations.
const MOST_STEPS: u8 = 3;

/// The width of the operands that most of a kernel's comparisons of vectors have.
pub fn usual_mask_bits(symbols: &Symbols, body: &[Stmt]) -> u32 {
    let mut counts = [0; 9];
    walk(body, &mut |stmt| {
        if let StmtKind::Let(var, Op::Compare(_, operand, _)) = stmt.kind
            && symbols.vars[var].lanes > 1
        {
            counts[symbols.ty(operand).size()] += 1;
        }
    });
    8 * [8, 1, 2, 4].into_iter().max_by_key(|&size| counts[size]).unwrap_or(4) as u32
}

/// The registers that so many lanes of this width take.
pub fn registers(lanes: u8, bits: u32) -> usize {
    (u32::from(lanes) * bits).div_ceil(8 * VECTOR_BYTES) as usize
}

/// The signed integer that a mask's lanes are.
fn mask_type(bits: u32) -> Scalar {
    match bits {
        8 => Scalar::I8,
        16 => Scalar::I16,
        32 => Scalar::I32,
        _ => Scalar::I64,
    }
}

impl Translator<'_> {
    pub(super) fn pieces(&mut self, atom: Atom) -> Pieces {
        match atom {
            Atom::Const(constant) => vec![self.constant(constant)],
            Atom::Var(var) => self.vars[&var].clone(),
        }
    }

    pub(super) fn scalar(&mut self, atom: Atom) -> Value {
        self.pieces(atom)[0]
    }

    /// `atom` in so many lanes. A mask's lanes then have `mask_bits`.
    pub(super) fn spread(&mut self, atom: Atom, lanes: u8, mask_bits: u32) -> Pieces {
        let (mut ty, mut pieces) = (self.symbols.ty(atom), self.pieces(atom));
        match (self.symbols.lanes(atom), ty) {
            _ if lanes == 1 => return pieces,
            (2.., Scalar::Bool) => return self.resize(pieces, lanes, mask_bits, true),
            (2.., _) => return pieces,
            (_, Scalar::Bool) => {
                ty = mask_type(mask_bits);
                pieces[0] = self.as_lane(pieces[0], ty);
            }
            _ => {}
        }
        vec![self.splat(ty, pieces[0]); registers(lanes, ty.bits())]
    }

    /// A `bool` as 0 or -1.
    fn as_lane(&mut self, flag: Value, ty: Scalar) -> Value {
        if let Some(bit) = self.g.integer(flag) {
            return self.constant(Constant::integer(ty, -i128::from(bit)));
        }
        let bit = self.cast(Scalar::U8, ty, flag);
        self.g.pure().ineg(bit)
    }

    pub(super) fn splat(&mut self, ty: Scalar, value: Value) -> Value {
        match self.known(ty, value) {
            Some(constant) => self.constants(ty, std::iter::repeat(constant)),
            None => self.g.pure().splat(vector_of(lane_type(ty)), value),
        }
    }

    /// One register of constants, and zeros after them.
    pub(super) fn constants(&mut self, ty: Scalar, lanes: impl Iterator<Item = Constant>) -> Value {
        let bytes = lanes.flat_map(|lane| lane.bits().to_le_bytes().into_iter().take(ty.size()));
        let bytes = bytes.chain(std::iter::repeat(0)).take(VECTOR_BYTES as usize).collect();
        let constant = self.g.builder.func.dfg.constants.insert(bytes);
        self.g.pure().vconst(vector_of(lane_type(ty)), constant)
    }

    /// One lane of `atom`, or the scalar that it is.
    pub(super) fn lane(&mut self, atom: Atom, lane: u8) -> Value {
        let (pieces, ty) = (self.pieces(atom), self.symbols.ty(atom));
        if self.symbols.lanes(atom) == 1 {
            return pieces[0];
        }
        let register = self.g.ty(pieces[0]);
        let each = register.lane_count() as u8;
        let held = if ty == Scalar::Bool { mask_type(register.lane_bits()) } else { ty };
        let value = self.extract(held, pieces[usize::from(lane / each)], lane % each, MOST_STEPS);
        if ty != Scalar::Bool {
            return value;
        }
        let zero = self.constant(Constant::zero(held));
        self.g.pure().icmp(IntCC::NotEqual, value, zero)
    }

    /// Takes the scalar from where the vector had it, if that is known.
    fn extract(&mut self, ty: Scalar, vector: Value, lane: u8, steps: u8) -> Value {
        match self.g.definition(vector) {
            Some(InstructionData::Unary { opcode: Opcode::Splat, arg }) => arg,
            Some(InstructionData::Unary { opcode: Opcode::ScalarToVector, arg }) if lane == 0 => {
                arg
            }
            Some(InstructionData::TernaryImm8 { opcode: Opcode::Insertlane, args, imm }) => {
                if imm == lane { args[1] } else { self.extract(ty, args[0], lane, steps) }
            }
            Some(InstructionData::UnaryConst { constant_handle, .. }) => {
                let bytes = self.g.dfg().constants.get(constant_handle).as_slice();
                self.constant(Constant::from_bytes(ty, &bytes[usize::from(lane) * ty.size()..]))
            }
            // Two lanes of addresses gain nothing from a vector.
            Some(InstructionData::Binary { opcode: op @ (Opcode::Iadd | Opcode::Imul), args })
                if self.g.ty(vector) == I64X2 && steps > 0 =>
            {
                let [x, y] = args.map(|operand| self.extract(ty, operand, lane, steps - 1));
                self.binary(if op == Opcode::Iadd { Binary::Add } else { Binary::Mul }, ty, x, y)
            }
            _ => self.g.pure().extractlane(vector, lane),
        }
    }

    pub(super) fn pack(&mut self, mut ty: Scalar, mut scalars: Vec<Value>) -> Pieces {
        if ty == Scalar::Bool {
            ty = mask_type(self.mask_bits);
            scalars.iter_mut().for_each(|flag| *flag = self.as_lane(*flag, ty));
        }
        let each = VECTOR_BYTES as usize / ty.size();
        scalars.chunks(each).map(|lanes| self.fill(ty, lanes)).collect()
    }

    fn fill(&mut self, ty: Scalar, lanes: &[Value]) -> Value {
        let register = vector_of(lane_type(ty));
        let known: Option<Vec<_>> = lanes.iter().map(|&lane| self.known(ty, lane)).collect();
        if let Some(known) = known {
            return self.constants(ty, known.into_iter());
        }
        let source = |&lane: &Value| match self.g.definition(lane)? {
            InstructionData::BinaryImm8 { opcode: Opcode::Extractlane, arg, imm } => {
                Some((arg, imm))
            }
            _ => None,
        };
        if let Some(sources) = lanes.iter().map(source).collect::<Option<Vec<_>>>() {
            return self.shuffle(register, &sources);
        }
        // On x86 Cranelift has no move of one byte into a vector.
        let first = match ty.size() {
            1 => self.splat(ty, lanes[0]),
            _ => self.g.pure().scalar_to_vector(register, lanes[0]),
        };
        let insert = |vector, (at, &lane)| self.g.pure().insertlane(vector, lane, at);
        (1..).zip(&lanes[1..]).fold(first, insert)
    }

    /// A register of these lanes of others. All are taken to have its type.
    pub(super) fn shuffle(&mut self, register: Type, sources: &[(Value, u8)]) -> Value {
        let (size, mut result) = (register.lane_bits() as u8 / 8, sources[0].0);
        let (mut sources, mut is_done) = (sources.to_vec(), false);
        while !is_done {
            let other = sources.iter().map(|it| it.0).find(|&it| it != result).unwrap_or(result);
            is_done = sources.iter().all(|source| source.0 == result || source.0 == other);
            // Lanes that are free stay where they are.
            let mut bytes: Vec<u8> = (0..VECTOR_BYTES as u8).collect();
            for (bytes, &(source, lane)) in bytes.chunks_mut(size.into()).zip(&sources) {
                if source == result || source == other {
                    let start = lane * size + if source == result { 0 } else { VECTOR_BYTES as u8 };
                    bytes.iter_mut().zip(start..).for_each(|(byte, from)| *byte = from);
                }
            }
            if is_done && bytes.iter().copied().eq(0..VECTOR_BYTES as u8) {
                break;
            }
            let [x, y] = [result, other].map(|operand| self.reinterpret(operand, I8X16));
            let pattern = self.g.builder.func.dfg.immediates.push(bytes.into());
            let merged = self.g.pure().shuffle(x, y, pattern);
            for (at, source) in (0..).zip(&mut sources) {
                if source.0 == result || source.0 == other {
                    *source = (merged, at);
                }
            }
            result = merged;
        }
        self.reinterpret(result, register)
    }

    /// The upper half of a register, in its lower half.
    pub(super) fn upper(&mut self, piece: Value) -> Value {
        let moved = self.shuffle(I64X2, &[(piece, 1), (piece, 1)]);
        self.reinterpret(moved, self.g.ty(piece))
    }

    /// Integers in lanes of another width: extended, or cut to their low bits.
    pub(super) fn resize(&mut self, pieces: Pieces, lanes: u8, bits: u32, signed: bool) -> Pieces {
        let own = self.g.ty(pieces[0]).lane_bits();
        let mut resized = Vec::new();
        if own == bits {
            return pieces;
        } else if own < bits {
            for piece in pieces {
                for half in [piece, self.upper(piece)] {
                    let ins = self.g.pure();
                    resized.push(if signed { ins.swiden_low(half) } else { ins.uwiden_low(half) });
                }
            }
            resized.truncate(registers(lanes, 2 * own));
        } else {
            let register = vector_of(integer_type(own / 2));
            for pair in pieces.chunks(2) {
                let evens =
                    |piece| (0..register.lane_count() as u8).step_by(2).map(move |k| (piece, k));
                let lows: Vec<_> = evens(pair[0]).chain(evens(pair[pair.len() - 1])).collect();
                resized.push(self.shuffle(register, &lows));
            }
        }
        self.resize(resized, lanes, bits, signed)
    }

    /// Whether any lane of a mask is set.
    pub(super) fn any(&mut self, mask: Atom) -> Value {
        let (pieces, lanes) = (self.pieces(mask), self.symbols.lanes(mask));
        let register = self.g.ty(pieces[0]);
        let merged = pieces.into_iter().reduce(|x, y| self.g.pure().bor(x, y));
        let mut merged = merged.expect("a vector has pieces");
        if lanes == 1 {
            return merged;
        }
        if u32::from(lanes) < register.lane_count() {
            let ty = mask_type(register.lane_bits());
            let real = std::iter::repeat_n(Constant::integer(ty, -1), lanes.into());
            let real = self.constants(ty, real);
            merged = self.g.pure().band(merged, real);
        }
        self.g.pure().vany_true(merged)
    }
}
