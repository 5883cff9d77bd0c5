//! Addresses, loads and stores.

use super::graph::Load;
use super::{Pieces, Translator, VECTOR_BYTES, integer_type, lane_type, vector_of};
use crate::ir::*;
use crate::scalar::{Constant, Scalar};
use crate::target::LINE;
use cranelift_codegen::ir::{InstBuilder, InstructionData, MemFlags, Opcode, Value};
use std::collections::{BTreeMap, HashSet};

/// Every access is inside its buffer, and none is known to be aligned.
pub const FLAGS: MemFlags = MemFlags::new().with_notrap();

/// An index is followed through this many operations.
const MOST_STEPS: usize = 32;

/// An offset in bytes, as a constant and multiples of values. All of it wraps, as the IR does.
#[derive(Default)]
struct Sum {
    constant: u64,
    terms: BTreeMap<Value, u64>,
    steps: usize,
}

/// The scalars that are extended to 64 bits with zeros. A load does that at no cost.
pub fn widened(symbols: &Symbols, body: &[Stmt]) -> HashSet<Var> {
    let mut vars = HashSet::new();
    walk(body, &mut |stmt| {
        if let StmtKind::Let(var, Op::Cast(narrow)) = stmt.kind
            && matches!(symbols.vars[var], Register { ty: Scalar::U64, lanes: 1, .. })
            && matches!(symbols.ty(narrow), Scalar::U8 | Scalar::U16 | Scalar::U32)
        {
            vars.extend(narrow.var());
        }
    });
    vars
}

impl Translator<'_> {
    fn buffer(&mut self, id: BufferId) -> Value {
        if let Some(&address) = self.buffers.get(&id) {
            return address;
        }
        let address = match &self.symbols.buffers[id].storage {
            Storage::Table(bytes) => self.word(bytes.as_ptr().expose_provenance() as u64),
            Storage::Private { bytes } | Storage::Local { bytes } => {
                let (workspace, taken) = self.workspace;
                self.workspace.1 += bytes.next_multiple_of(LINE);
                let taken = self.word(taken as u64);
                self.g.pure().iadd(workspace, taken)
            }
            _ => unreachable!("the other buffers are parameters"),
        };
        self.buffers.insert(id, address);
        address
    }

    pub(super) fn word(&mut self, value: u64) -> Value {
        self.constant(Constant::u64(value))
    }

    /// A pointer and a displacement. The pointer adds up its terms from the outermost loop's
    /// inwards, so that each loop is left with its own, and neighbours share all but the last.
    pub(super) fn address(&mut self, at: Address) -> (Value, i32) {
        let (index, unit) = (self.scalar(at.index), self.symbols.buffers[at.buffer].unit());
        let index = self.cast(self.symbols.ty(at.index), Scalar::U64, index);
        let (mut sum, base) = (Sum::default(), self.buffer(at.buffer));
        self.expand(&mut sum, index, unit as u64);
        match self.symbols.buffers[at.buffer].storage {
            Storage::Slice(_) | Storage::Inline { .. } => drop(sum.terms.insert(base, 1)),
            // Those in the workspace share a register.
            _ => self.expand(&mut sum, base, 1),
        }
        // A piece of a vector may lie a little further on.
        let near = i32::try_from(sum.constant as i64).ok().filter(|it| it.unsigned_abs() < 1 << 30);
        if near.is_none() {
            sum.terms.insert(self.word(sum.constant), 1);
        }
        let mut groups = BTreeMap::<usize, BTreeMap<u64, Value>>::new();
        for (term, factor) in sum.terms.into_iter().filter(|&(_, factor)| factor != 0) {
            let group = groups.entry(self.g.depth(term)).or_default().entry(factor);
            group.and_modify(|so_far| *so_far = self.g.pure().iadd(*so_far, term)).or_insert(term);
        }
        let mut parts = Vec::new();
        for group in groups.into_values() {
            let multiples: Vec<_> = group.into_iter().map(|(k, x)| self.multiple(x, k)).collect();
            parts.extend(multiples.into_iter().reduce(|x, y| self.g.pure().iadd(x, y)));
        }
        let pointer = parts.into_iter().reduce(|x, y| self.g.pure().iadd(x, y));
        (pointer.unwrap_or_else(|| self.word(0)), near.unwrap_or(0))
    }

    /// The two in one.
    pub(super) fn pointer(&mut self, at: Address) -> Value {
        let (pointer, offset) = self.address(at);
        let offset = self.word(i64::from(offset) as u64);
        self.g.pure().iadd(pointer, offset)
    }

    fn expand(&self, sum: &mut Sum, value: Value, factor: u64) {
        if let Some(constant) = self.g.integer(value) {
            return sum.constant = sum.constant.wrapping_add(constant.wrapping_mul(factor));
        }
        sum.steps += 1;
        if let Some(InstructionData::Binary { opcode, args: [x, y] }) = self.g.definition(value)
            && sum.steps <= MOST_STEPS
        {
            match (opcode, self.g.integer(y)) {
                (Opcode::Iadd | Opcode::Isub, _) => {
                    let second =
                        if opcode == Opcode::Iadd { factor } else { factor.wrapping_neg() };
                    self.expand(sum, x, factor);
                    return self.expand(sum, y, second);
                }
                (Opcode::Imul, Some(by)) => return self.expand(sum, x, factor.wrapping_mul(by)),
                (Opcode::Ishl, Some(by)) => return self.expand(sum, x, factor << (by % 64)),
                _ => {}
            }
        }
        let term = sum.terms.entry(value).or_default();
        *term = term.wrapping_add(factor);
    }

    pub(super) fn load(&mut self, at: Address, ty: Scalar, lanes: u8) -> Pieces {
        let ((address, first), lane) = (self.address(at), lane_type(ty));
        let bytes = u32::from(lanes) * lane.bytes();
        let mut load =
            |ty, offset| self.g.load(at.buffer, Load { ty, address, offset, widens: false });
        if lanes == 1 {
            return vec![load(lane, first)];
        }
        if bytes < VECTOR_BYTES {
            let whole = integer_type(8 * bytes);
            let loaded = load(whole, first);
            let vector = self.g.pure().scalar_to_vector(vector_of(whole), loaded);
            return vec![self.reinterpret(vector, vector_of(lane))];
        }
        let offsets = (first..first + bytes as i32).step_by(VECTOR_BYTES as usize);
        offsets.map(|offset| load(vector_of(lane), offset)).collect()
    }

    /// Loads one of the [`widened`] scalars.
    pub(super) fn load_wide(&mut self, var: Var, at: Address) -> Value {
        let ((address, offset), ty) = (self.address(at), lane_type(self.symbols.vars[var].ty));
        let wide = self.g.load(at.buffer, Load { ty, address, offset, widens: true });
        self.g.pure().ireduce(ty, wide)
    }

    pub(super) fn store(&mut self, at: Address, value: Atom) {
        let (lanes, lane) = (self.symbols.lanes(value), lane_type(self.symbols.ty(value)));
        let (mut pieces, bytes) = (self.pieces(value), u32::from(lanes) * lane.bytes());
        if lanes > 1 && bytes < VECTOR_BYTES {
            let vector = self.reinterpret(pieces[0], vector_of(integer_type(8 * bytes)));
            pieces[0] = self.g.pure().extractlane(vector, 0);
        }
        let (address, first) = self.address(at);
        for (piece, offset) in pieces.into_iter().zip((first..).step_by(VECTOR_BYTES as usize)) {
            let piece = self.g.place(piece);
            self.g.before_write(at.buffer);
            let address = self.g.place(address);
            self.g.builder.ins().store(FLAGS, piece, address, offset);
        }
    }
}
