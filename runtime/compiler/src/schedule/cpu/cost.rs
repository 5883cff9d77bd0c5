//! Estimates of the cycles that a core spends on a block. Only their order matters.

use super::sample::Sample;
use super::vector::NEAR;
use crate::ir::*;
use crate::scalar::Scalar;
use crate::schedule::Request;
use crate::schedule::restructure::Effects;
use crate::schedule::stride::Strides;

/// One more kernel to launch.
pub const LAUNCH: f64 = 50_000.0;
/// A simple instruction, of which several issue at once.
pub const SIMPLE: f64 = 0.35;
/// From one update of a float to the next.
const LATENCY: f64 = 3.0;
/// The iterations of a loop whose length depends on the data.
const UNKNOWN_TRIPS: f64 = 16.0;

pub struct Costs<'a> {
    pub symbols: &'a Symbols,
    pub sample: &'a Sample,
    pub request: &'a Request<'a>,
}

/// Several iterations in the lanes of vectors.
#[derive(Clone, Copy)]
pub struct Lanes<'a> {
    pub strides: &'a Strides,
    pub lanes: u8,
    pub masked: bool,
}

impl Costs<'_> {
    pub fn trips(&self, each: &For) -> f64 {
        self.sample.trips(each).map_or(UNKNOWN_TRIPS, |trips| trips as f64)
    }

    /// One scalar run of `block`, in which `inner` prices each `for`.
    pub fn scalar(&self, block: &[Stmt], inner: &mut dyn FnMut(&For) -> f64) -> f64 {
        let cost = |stmt: &Stmt| match &stmt.kind {
            StmtKind::For(each) => inner(each),
            StmtKind::Loop(_, body) => UNKNOWN_TRIPS * self.round(body, self.scalar(body, inner)),
            StmtKind::If { then, otherwise, .. } => {
                1.0 + 0.6 * (self.scalar(then, inner) + self.scalar(otherwise, inner))
            }
            StmtKind::Labelled(_, body) => self.scalar(body, inner),
            _ => self.alone(stmt),
        };
        block.iter().map(cost).sum()
    }

    /// A round of a loop, which waits for the one before if it updates a float.
    pub fn round(&self, body: &[Stmt], cycles: f64) -> f64 {
        let effects = Effects::of(body);
        let waits = effects.written.iter().any(|&cell| self.symbols.cells[cell].ty.is_float());
        (cycles + SIMPLE).max(if waits || effects.accumulates { LATENCY } else { 0.0 })
    }

    fn alone(&self, stmt: &Stmt) -> f64 {
        match &stmt.kind {
            StmtKind::Let(_, Op::Copy(_) | Op::Read(_)) => 0.0,
            StmtKind::Declare(..) | StmtKind::Write(..) | StmtKind::Allocate(_) => 0.0,
            StmtKind::Let(_, op) if is_function(op) => 30.0,
            StmtKind::Let(
                _,
                Op::Unary(Unary::Sqrt, _) | Op::Binary(Binary::Div | Binary::Rem, ..),
            ) => 4.0,
            StmtKind::Atomic { .. } => 2.0,
            _ => SIMPLE,
        }
    }

    /// One run of `block` in all the lanes.
    pub fn vector(&self, block: &[Stmt], mut how: Lanes) -> f64 {
        let mut cycles = 0.0;
        for stmt in block {
            let apart = match stmt.kind {
                StmtKind::If { condition, .. } => !how.strides.is_invariant(condition),
                _ => stmt.label().is_some_and(|label| how.strides.diverges(label)),
            };
            let within = Lanes { masked: how.masked || apart, ..how };
            let inside: f64 = stmt.blocks().map(|inner| self.vector(inner, within)).sum();
            // Lanes that are done wait for the slowest.
            let rounds = |trips: f64, body| {
                trips * self.round(body, if apart { 1.5 * inside + 2.0 } else { inside })
            };
            cycles += match &stmt.kind {
                StmtKind::For(each) => rounds(self.trips(each), &each.body),
                StmtKind::Loop(_, body) => rounds(UNKNOWN_TRIPS, body),
                StmtKind::If { .. } | StmtKind::Labelled(..) => 1.0 + inside,
                _ => self.wide(stmt, how),
            };
            how.masked |=
                any(std::slice::from_ref(stmt), &mut |jump| how.strides.parts(&jump.kind));
        }
        cycles
    }

    /// The host's maths library has no vectors. The native back end has its own `exp` of an `f32`.
    fn is_called_by_lane(&self, op: &Op, ty: Scalar) -> bool {
        let is_own = match *op {
            Op::Unary(Unary::Math(Math::Exp), _) => {
                self.request.nest.fast_math && ty == Scalar::F32
            }
            Op::Binary(op, _, exponent) => {
                let may_round = self.request.nest.fast_math || op == Binary::PowInt;
                may_round && crate::emit::is_simple_power(op, exponent)
            }
            _ => false,
        };
        self.request.target.native && is_function(op) && !is_own
    }

    fn wide(&self, stmt: &Stmt, how: Lanes) -> f64 {
        let (lanes, alone) = (f64::from(how.lanes), self.alone(stmt));
        let value = stmt.defines().map(Atom::from).or(stmt.operands().last().copied());
        let Some(ty) = value.map(|value| self.symbols.ty(value)) else { return alone };
        let registers =
            (lanes * ty.size() as f64 / f64::from(self.request.target.vector_bytes)).max(1.0);
        match (&stmt.kind, stmt.address()) {
            (StmtKind::Atomic { old: None, .. }, Some(at))
                if !how.masked && how.strides.of(at.index).step() == Some(1) =>
            {
                alone * registers
            }
            (StmtKind::Atomic { .. }, _) => lanes * (alone + 1.0),
            (_, Some(address)) => {
                let buffer = &self.symbols.buffers[address.buffer];
                let loads = matches!(stmt.kind, StmtKind::Let(..));
                let width = (ty.size() / buffer.unit()) as u64;
                let step = how.strides.of(address.index).step().map(i64::unsigned_abs);
                let private = buffer.is_private();
                // Native code moves each scalar by an instruction of its own.
                let apart = lanes * if self.request.target.native { 2.0 } else { 1.0 };
                let whole = match step {
                    Some(0) if private => return registers,
                    Some(0) if loads => return alone,
                    Some(step) if step == width => 0.5 * registers,
                    Some(step) if loads && step <= NEAR as u64 * width => {
                        (step / width) as f64 * registers
                    }
                    Some(_) => 0.8 * apart,
                    None => 1.2 * apart,
                };
                let masking = if step == Some(width) { 3.0 * registers } else { 0.7 * apart };
                whole + if how.masked { masking } else { 0.0 }
            }
            (StmtKind::Let(var, _), _) if how.strides.of(*var).step().is_some() => alone,
            (StmtKind::Let(_, op), _) if self.is_called_by_lane(op, ty) => lanes * (alone + 4.0),
            (StmtKind::Let(_, Op::Binary(Binary::Div | Binary::Rem, _, by)), _)
                if !ty.is_float() && (ty.size() == 8 || by.constant().is_none()) =>
            {
                lanes * (alone + 1.0)
            }
            _ => 1.3 * alone * registers,
        }
    }
}

/// Whether an operation is a call into the maths library.
pub fn is_function(op: &Op) -> bool {
    use Binary::*;
    matches!(op, Op::Unary(Unary::Math(_), _) | Op::Binary(Pow | PowInt | Atan2 | Hypot, ..))
}
