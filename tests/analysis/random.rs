//! Small random nests, made of the index shapes, guards and jumps that the analysis reasons about.

use fastrand::Rng;
use offload_compiler::ir::{
    Address, Atom, Binary, Buffer, BufferId, Builder, Cell, Combine, Comparison, FaultKind, For,
    Label, Nest, Origin, PathId, StmtKind, Storage, Symbols, Unary,
};
use offload_compiler::scalar::{Constant, Scalar};
use offload_compiler::types::Type;

/// Two that are written, one that is only read, and a constant table.
const WRITTEN: [BufferId; 2] = [BufferId(0), BufferId(1)];
const INPUT: BufferId = BufferId(2);
const TABLE: BufferId = BufferId(3);
const ENTRIES: [u8; 6] = [1, 0, 3, 2, 5, 9];

/// The elements in each slice.
pub const LEN: u64 = 400;

const TYPES: [Scalar; 6] =
    [Scalar::U8, Scalar::I8, Scalar::I16, Scalar::U32, Scalar::I32, Scalar::I64];
const COMPARISONS: [Comparison; 6] = [
    Comparison::Eq,
    Comparison::Ne,
    Comparison::Lt,
    Comparison::Le,
    Comparison::Gt,
    Comparison::Ge,
];

fn number(value: u64) -> Atom {
    Constant::u64(value).into()
}

#[derive(Clone, Default)]
struct Scope {
    counters: Vec<Atom>,
    /// All of type `u64`.
    values: Vec<Atom>,
    cells: Vec<Cell>,
    /// Each label, with whether it can be left and whether it can be continued.
    labels: Vec<(Label, bool, bool)>,
    nesting: usize,
}

struct Writer {
    rng: Rng,
}

pub fn nest(seed: u64) -> Nest {
    let mut symbols = Symbols::default();
    let slice = Storage::Slice(PathId(0));
    let table = Storage::Table(ENTRIES.into());
    for (storage, ty) in [
        (slice.clone(), Scalar::U32),
        (slice.clone(), Scalar::U32),
        (slice, Scalar::U8),
        (table, Scalar::U8),
    ] {
        let name = format!("b{}", symbols.buffers.len());
        symbols.buffers.push(Buffer {
            name,
            storage,
            element: Type::Scalar(ty),
            uniform: Some(ty),
        });
    }
    let mut writer = Writer { rng: Rng::with_seed(seed) };
    let mut builder = Builder::new(&mut symbols, Origin::NONE);
    // The root runs once, so that it never conflicts and every loop of interest gets a verdict.
    let root = builder.make_for(number(0), number(1), |b, _| {
        let each = writer.for_loop(b, &Scope::default());
        b.push(StmtKind::For(each));
    });
    Nest::new(symbols, Vec::new(), root)
}

impl Writer {
    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())]
    }

    fn for_loop(&mut self, b: &mut Builder, scope: &Scope) -> For {
        let mut bound = |writer: &mut Self, constant| {
            if scope.counters.is_empty() || writer.rng.u8(..3) > 0 {
                return number(constant);
            }
            let bound = writer.value(b, scope, 1);
            b.binary(Binary::Min, bound, number(7))
        };
        let (start, end) = (self.rng.u64(..3), self.rng.u64(2..8));
        let (start, end) = (bound(self, start), bound(self, end));
        let (label, counter) = (b.symbols.labels.push(None), b.symbols.var(Scalar::U64));
        let mut inner = scope.clone();
        inner.counters.push(counter.into());
        inner.labels.push((label, !scope.counters.is_empty(), true));
        let body = b.nested(|b| self.block(b, inner));
        For::new(label, counter, start, end, body, Origin::NONE)
    }

    fn block(&mut self, b: &mut Builder, mut scope: Scope) {
        scope.nesting += 1;
        for _ in 0..self.rng.u8(1..5) {
            self.statement(b, &mut scope);
        }
    }

    fn statement(&mut self, b: &mut Builder, scope: &mut Scope) {
        let nests = scope.nesting < 4;
        match self.rng.u8(..20) {
            0..=2 if nests && scope.counters.len() < 3 => {
                let each = self.for_loop(b, scope);
                b.push(StmtKind::For(each));
            }
            3..=4 if nests => {
                let condition = self.condition(b, scope, 2);
                let then = b.nested(|b| self.block(b, scope.clone()));
                let otherwise = match self.rng.bool() {
                    true => b.nested(|b| self.block(b, scope.clone())),
                    false => Vec::new(),
                };
                b.branch(condition, then, otherwise);
            }
            5 if nests => {
                let (label, mut inner) = (b.symbols.labels.push(None), scope.clone());
                inner.labels.push((label, true, false));
                let body = b.nested(|b| self.block(b, inner));
                b.push(StmtKind::Labelled(label, body));
            }
            6 if nests => self.while_loop(b, scope),
            7..=8 => {
                let condition = self.condition(b, scope, 1);
                let (label, leaves, continues) = self.pick(&scope.labels);
                let leaves = !continues || (leaves && self.rng.bool());
                b.when(condition, |b| {
                    self.update(b, scope);
                    b.push(if leaves { StmtKind::Break(label) } else { StmtKind::Continue(label) });
                });
            }
            9..=10 => {
                let first = self.value(b, scope, 1);
                scope.cells.push(b.declare(first));
            }
            11..=13 => self.update(b, scope),
            14..=15 => scope.values.push(self.value(b, scope, 3)),
            _ => self.access(b, scope),
        }
    }

    /// A `while` over a new cell, with fuel so that it ends.
    fn while_loop(&mut self, b: &mut Builder, scope: &Scope) {
        let (label, mut inner) = (b.symbols.labels.push(None), scope.clone());
        let (first, limit) = (self.value(b, scope, 1), self.value(b, scope, 2));
        let (cell, fuel) = (b.declare(first), b.declare(number(0)));
        inner.cells.push(cell);
        inner.labels.push((label, true, true));
        let body = b.nested(|b| {
            let (now, used) = (b.read(cell), b.read(fuel));
            let done = b.compare(self.pick(&COMPARISONS), now, limit);
            let dry = b.compare(Comparison::Ge, used, number(4));
            let stop = b.binary(Binary::Or, done, dry);
            b.when(stop, |b| b.push(StmtKind::Break(label)));
            let used = b.binary(Binary::Add, used, number(1));
            b.write(fuel, used);
            self.block(b, inner.clone());
            self.update(b, &inner);
        });
        b.push(StmtKind::Loop(label, body));
    }

    fn update(&mut self, b: &mut Builder, scope: &Scope) {
        if scope.cells.is_empty() {
            return;
        }
        let (cell, by) = (self.pick(&scope.cells), number(self.rng.u64(1..4)));
        let old = b.read(cell);
        let stepped = b.binary(self.pick(&[Binary::Add, Binary::Add, Binary::Sub]), old, by);
        let new = match self.rng.u8(..4) {
            0 => self.value(b, scope, 2),
            1 => {
                let condition = self.condition(b, scope, 1);
                b.select(condition, stepped, old)
            }
            _ => stepped,
        };
        b.write(cell, new);
    }

    fn address(&mut self, b: &mut Builder, buffer: BufferId, index: Atom, len: u64) -> Address {
        let holds = b.compare(Comparison::Lt, index, number(len));
        b.check(FaultKind::Index, holds, Vec::new());
        Address::new(buffer, index)
    }

    fn access(&mut self, b: &mut Builder, scope: &Scope) {
        let index = if self.rng.bool() { self.affine(b, scope) } else { self.value(b, scope, 2) };
        let buffer = self.pick(&WRITTEN);
        let (address, value) = (self.address(b, buffer, index, LEN), Constant::zero(Scalar::U32));
        match self.rng.u8(..8) {
            0 => b.push(StmtKind::Atomic {
                address,
                combine: Combine::Add,
                value: value.into(),
                old: None,
            }),
            1..=2 => drop(b.load(Scalar::U32, address)),
            _ => b.store(address, value),
        }
    }

    fn affine(&mut self, b: &mut Builder, scope: &Scope) -> Atom {
        let mut sum = number(self.rng.u64(..4));
        for &counter in &scope.counters {
            let stride = self.pick(&[0, 1, 1, 2, 3, 5, 6, 7, 8, 12, 30, 49]);
            let term = b.binary(Binary::Mul, counter, number(stride));
            sum = b.binary(Binary::Add, sum, term);
        }
        sum
    }

    fn condition(&mut self, b: &mut Builder, scope: &Scope, depth: u8) -> Atom {
        if depth > 0 && self.rng.u8(..4) == 0 {
            let [x, y] = [(); 2].map(|()| self.condition(b, scope, depth - 1));
            let y = if self.rng.bool() { b.not(y) } else { y };
            return b.binary(self.pick(&[Binary::And, Binary::Or, Binary::Xor]), x, y);
        }
        let (x, y) = (self.value(b, scope, depth), self.value(b, scope, 0));
        b.compare(self.pick(&COMPARISONS), x, y)
    }

    /// A `u64`.
    fn value(&mut self, b: &mut Builder, scope: &Scope, depth: u8) -> Atom {
        if depth == 0 {
            return match self.rng.u8(..8) {
                0..=1 => number(self.rng.u64(..9)),
                2..=3 if !scope.cells.is_empty() => b.read(self.pick(&scope.cells)),
                4 if !scope.values.is_empty() => self.pick(&scope.values),
                _ => self.pick(&scope.counters),
            };
        }
        let [x, y] = [depth - 1, self.rng.u8(..depth)].map(|depth| self.value(b, scope, depth));
        match self.rng.u8(..12) {
            0..=1 => self.affine(b, scope),
            2 => {
                let condition = self.condition(b, scope, depth - 1);
                if self.rng.u8(..4) == 0 {
                    b.cast(Scalar::U64, condition)
                } else {
                    b.select(condition, x, y)
                }
            }
            3 => {
                let (buffer, len) = self.pick(&[(INPUT, LEN), (TABLE, ENTRIES.len() as u64)]);
                let address = self.address(b, buffer, x, len);
                let loaded = b.load(Scalar::U8, address);
                b.cast(Scalar::U64, loaded)
            }
            4..=6 => {
                let ty = self.pick(&TYPES);
                let (x, y) = (b.cast(ty, x), b.cast(ty, y));
                let shift = b.like(x, self.pick(&[0, 0, 3, -120, 120, ty.limits().1 - 4]));
                let x = b.binary(Binary::Sub, x, shift);
                let result = self.operation(b, x, y);
                b.cast(Scalar::U64, result)
            }
            _ => self.operation(b, x, y),
        }
    }

    fn operation(&mut self, b: &mut Builder, x: Atom, y: Atom) -> Atom {
        use Binary::{Add, And, Div, Max, Min, Mul, Or, Rem, Shl, Shr, Sub, Xor};
        if self.rng.u8(..10) == 0 {
            let signed = if b.ty(x).is_signed() { Unary::Abs } else { Unary::CountOnes };
            return b.unary(self.pick(&[Unary::Not, Unary::Neg, signed]), x);
        }
        let how = self.pick(&[
            Add, Add, Add, Sub, Sub, Mul, Mul, Div, Rem, Rem, Min, Max, And, Or, Xor, Shl, Shr,
        ]);
        let constant = self.pick(&[1, 2, 2, 3, 4, 6, 7, 8, 12, 64, -1, -4]);
        let y = if self.rng.bool() { b.like(x, constant) } else { y };
        if matches!(how, Add | Sub | Mul) && self.rng.u8(..4) == 0 {
            let overflows = b.overflows(how, x, y);
            let holds = b.not(overflows);
            b.check(FaultKind::NegOverflow, holds, Vec::new());
        }
        b.binary(how, x, y)
    }
}
