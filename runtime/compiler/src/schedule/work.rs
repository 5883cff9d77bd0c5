//! How much a launch computes and moves, for the cost model and the profile.

use crate::analysis::Proof;
use crate::ir::*;

/// The rounds that a loop is taken to run if the proof has no useful bound.
const GUESSED_ROUNDS: f64 = 32.0;

/// Estimates for one launch. Each loop counts with the most iterations that it can have, and each
/// branch with its dearer side.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Work {
    /// Simple instructions that the plain loop runs. Division and the like count as several.
    pub operations: f64,
    /// Operations on floats, each counted once.
    pub flops: f64,
    /// The bytes in the footprints, read and written.
    pub bytes: u64,
    /// Some loop's length depends on the data, so the work may be far more than this.
    pub guessed: bool,
}

pub fn work(nest: &Nest, proof: &Proof) -> Work {
    let mut work = block(&nest.symbols, &nest.root.body, proof);
    work.repeat(proof.max_trips(nest.root.label) as f64);
    for (id, buffer) in nest.symbols.buffers.iter() {
        if buffer.is_captured() {
            let footprint = proof.footprint(id);
            work.bytes += footprint.read.end - footprint.read.start;
            work.bytes += footprint.written.end - footprint.written.start;
        }
    }
    work
}

impl Work {
    fn repeat(&mut self, rounds: f64) {
        self.operations = (self.operations + 1.0) * rounds;
        self.flops *= rounds;
    }
}

fn block(symbols: &Symbols, stmts: &[Stmt], proof: &Proof) -> Work {
    let mut total = Work::default();
    for stmt in stmts {
        let inner = stmt.blocks().map(|inner| block(symbols, inner, proof));
        let mut work =
            inner.max_by(|a, b| a.operations.total_cmp(&b.operations)).unwrap_or_default();
        match &stmt.kind {
            StmtKind::For(each) if proof.max_trips(each.label) < (1 << 31) - 1 => {
                work.repeat(proof.max_trips(each.label) as f64);
            }
            StmtKind::For(_) | StmtKind::Loop(..) => {
                work.repeat(GUESSED_ROUNDS);
                work.guessed = true;
            }
            StmtKind::Let(var, op) => {
                work.operations = cost(op);
                if symbols.vars[*var].ty.is_float() {
                    work.flops = match op {
                        Op::Unary(..) | Op::Binary(..) => 1.0,
                        Op::MulAdd(..) => 2.0,
                        _ => 0.0,
                    };
                }
            }
            StmtKind::Accumulate(id, _) => {
                work.operations = 1.0;
                work.flops = symbols.reductions[*id].ty.is_float().into();
            }
            StmtKind::Store(..) | StmtKind::Atomic { .. } | StmtKind::If { .. } => {
                work.operations += 1.0;
            }
            _ => {}
        }
        total.operations += work.operations;
        total.flops += work.flops;
        total.guessed |= work.guessed;
    }
    total
}

/// The simple instructions that an operation is worth.
pub fn cost(op: &Op) -> f64 {
    match op {
        Op::Copy(_) | Op::Read(_) | Op::Bits(_) => 0.0,
        Op::Unary(Unary::Math(_), _) => 20.0,
        Op::Binary(op, _, exponent) if crate::emit::is_simple_power(*op, *exponent) => 4.0,
        Op::Binary(Binary::Pow | Binary::PowInt | Binary::Atan2 | Binary::Hypot, ..) => 30.0,
        Op::Unary(Unary::Sqrt, _) | Op::Binary(Binary::Div | Binary::Rem, ..) => 8.0,
        _ => 1.0,
    }
}

/// No launch prints more lines.
pub fn lines(nest: &Nest, proof: &Proof) -> u64 {
    fn count(block: &[Stmt], proof: &Proof) -> u64 {
        let lines = |stmt: &Stmt| {
            let inner = stmt.blocks().map(|inner| count(inner, proof)).max().unwrap_or(0);
            match &stmt.kind {
                StmtKind::Print(..) => 1,
                StmtKind::For(each) => inner.saturating_mul(proof.max_trips(each.label)),
                StmtKind::Loop(..) => inner.saturating_mul(u64::MAX),
                _ => inner,
            }
        };
        block.iter().map(lines).fold(0, u64::saturating_add)
    }
    count(&nest.root.body, proof).saturating_mul(proof.max_trips(nest.root.label))
}
