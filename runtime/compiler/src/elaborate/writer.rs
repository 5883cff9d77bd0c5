//! Writes statements into a stack of open blocks.
//!
//! Its methods take `&self`, so that a formula reads as one nested expression.

use super::{Flow, MAX_STEPS, Refusal, Stop};
use crate::Table;
use crate::facts::Described;
use crate::id::ids;
use crate::ir::{
    self, Atom, Binary, Block, Check, Comparison, Fault, FaultKind, Label, Op, Origin, Source,
    Stmt, StmtKind, Symbols, Unary, UnitId, Var,
};
use crate::scalar::{Constant, Scalar};
use crate::syntax::Mark;
use std::cell::{Cell, RefCell, RefMut};
use std::collections::HashMap;

ids! {
    BlockId;
}

/// A block that can still grow.
pub struct Open {
    id: BlockId,
    pub statements: Block,
    /// It is the body of a loop.
    repeats: bool,
}

/// The source that statements come from.
#[derive(Clone, Copy)]
pub struct Position {
    origin: Origin,
    overflow_checks: bool,
}

pub struct Writer {
    symbols: RefCell<Symbols>,
    stack: RefCell<Vec<Open>>,
    /// The block that each block was spliced into.
    merged: RefCell<Table<BlockId, Option<BlockId>>>,
    position: Cell<Position>,
    steps: Cell<usize>,
    definitions: RefCell<HashMap<Var, Op>>,
}

pub const TRUE: Atom = Atom::Const(Constant::bool(true));
pub const FALSE: Atom = Atom::Const(Constant::bool(false));

/// A count, an index or an address.
pub const fn count(value: usize) -> Atom {
    Atom::Const(Constant::u64(value as u64))
}

/// The number `value`, as a float or wrapped into an integer.
pub fn number(ty: Scalar, value: i128) -> Atom {
    match ty.is_float() {
        true => Constant::float(ty, value as f64).into(),
        false => Constant::integer(ty, value).into(),
    }
}

macro_rules! shorthands {
    ($method:ident, $kind:ident: $($name:ident = $op:ident),*) => {$(
        pub fn $name(&self, a: Atom, b: Atom) -> Atom {
            self.$method($kind::$op, a, b)
        }
    )*};
}

impl Writer {
    pub fn new() -> Writer {
        Writer {
            symbols: RefCell::default(),
            stack: RefCell::default(),
            merged: RefCell::default(),
            position: Cell::new(Position { origin: Origin::NONE, overflow_checks: false }),
            steps: Cell::new(0),
            definitions: RefCell::default(),
        }
    }

    pub fn symbols(&self) -> RefMut<'_, Symbols> {
        self.symbols.borrow_mut()
    }

    pub fn unit(&self, described: &Described) -> UnitId {
        self.symbols().units.push(Source {
            name: described.unit.name.clone(),
            file: described.file,
            reporter: described.reporter.clone(),
        })
    }

    pub fn point_at(&self, unit: UnitId, described: &Described, mark: Mark) {
        let line = described.unit.lines.get(mark).copied().unwrap_or(0);
        let overflow_checks = described.overflow_checks;
        self.restore(Position { origin: Origin { unit, mark, line }, overflow_checks });
    }

    pub fn point_to(&self, origin: Origin) {
        self.restore(Position { origin, ..self.position() });
    }

    pub fn position(&self) -> Position {
        self.position.get()
    }

    pub fn restore(&self, position: Position) {
        self.position.set(position);
    }

    pub fn origin(&self) -> Origin {
        self.position().origin
    }

    pub fn overflow_checks(&self) -> bool {
        self.position().overflow_checks
    }

    pub fn refusal(&self, message: impl Into<String>) -> Refusal {
        let Origin { unit, line, .. } = self.origin();
        Refusal { message: message.into(), file: self.symbols().units[unit].file, line }
    }

    pub fn refuse<T>(&self, message: impl Into<String>) -> Flow<T> {
        Err(Stop::Refused(Box::new(self.refusal(message))))
    }

    pub fn refuse_at<T>(&self, origin: Origin, message: String) -> Flow<T> {
        self.point_to(origin);
        self.refuse(message)
    }

    pub fn unsupported<T>(&self, what: impl std::fmt::Display) -> Flow<T> {
        self.refuse(format!("{what} cannot run on a device; compute it before the loop"))
    }

    pub fn is_spent(&self) -> bool {
        self.steps.get() > MAX_STEPS
    }

    /// Counts one step against [`MAX_STEPS`].
    pub fn spend(&self) -> Flow<()> {
        self.steps.set(self.steps.get() + 1);
        if self.is_spent() {
            return self.refuse(format!(
                "with its calls inlined it has more than {MAX_STEPS} operations; split the loop"
            ));
        }
        Ok(())
    }

    pub fn open(&self, repeats: bool) {
        let id = self.merged.borrow_mut().push(None);
        self.resume(Open { id, statements: Block::new(), repeats });
    }

    pub fn resume(&self, block: Open) {
        self.stack.borrow_mut().push(block);
    }

    pub fn close(&self) -> Open {
        self.stack.borrow_mut().pop().expect("blocks are opened and closed in pairs")
    }

    /// Appends the statements of `block`, whose variables then stay in scope.
    pub fn splice(&self, block: Open) {
        self.merged.borrow_mut()[block.id] = Some(self.block());
        self.append(block.statements);
    }

    pub fn append(&self, statements: Block) {
        let depth = self.depth();
        self.stack.borrow_mut()[depth].statements.extend(statements);
    }

    /// The innermost open block.
    pub fn block(&self) -> BlockId {
        self.stack.borrow()[self.depth()].id
    }

    pub fn depth(&self) -> usize {
        self.stack.borrow().len() - 1
    }

    /// How many blocks are around `block`, if it is open.
    pub fn depth_of(&self, mut block: BlockId) -> Option<usize> {
        while let Some(outer) = self.merged.borrow()[block] {
            block = outer;
        }
        self.stack.borrow().iter().rposition(|open| open.id == block)
    }

    /// The depth of the innermost loop body at or around `depth`.
    pub fn iteration_around(&self, depth: usize) -> Option<usize> {
        self.stack.borrow()[..=depth].iter().rposition(|open| open.repeats)
    }

    pub fn push(&self, kind: StmtKind) {
        self.push_at(self.depth(), kind);
    }

    /// Appends to an outer block, and so before the construct that is being written.
    pub fn push_at(&self, depth: usize, kind: StmtKind) {
        self.steps.set(self.steps.get() + 1);
        self.stack.borrow_mut()[depth].statements.push(Stmt::new(kind, self.origin()));
    }

    pub fn label(&self, name: Option<String>) -> Label {
        self.symbols().labels.push(name)
    }

    pub fn ty(&self, atom: Atom) -> Scalar {
        self.symbols.borrow().ty(atom)
    }

    /// Gives a variable the user's name for it, unless it has one.
    pub fn name(&self, atom: Atom, name: &str) {
        if let Atom::Var(var) = atom {
            self.symbols().vars[var].name.get_or_insert_with(|| name.to_owned());
        }
    }

    /// The number `value`, in the type of `model`.
    pub fn like(&self, model: Atom, value: i128) -> Atom {
        number(self.ty(model), value)
    }

    pub fn op(&self, ty: Scalar, op: Op) -> Atom {
        if let Some(atom) = ir::fold(&self.symbols.borrow(), ty, &op) {
            return atom;
        }
        let var = self.symbols().var(ty);
        self.definitions.borrow_mut().insert(var, op.clone());
        self.push(StmtKind::Let(var, op));
        var.into()
    }

    /// The operation that gave a variable its value.
    pub fn definition(&self, atom: Atom) -> Option<Op> {
        self.definitions.borrow().get(&atom.var()?).cloned()
    }

    pub fn unary(&self, op: Unary, a: Atom) -> Atom {
        self.op(self.ty(a), Op::Unary(op, a))
    }

    pub fn not(&self, a: Atom) -> Atom {
        self.unary(Unary::Not, a)
    }

    pub fn neg(&self, a: Atom) -> Atom {
        self.unary(Unary::Neg, a)
    }

    pub fn abs(&self, a: Atom) -> Atom {
        self.unary(Unary::Abs, a)
    }

    pub fn binary(&self, op: Binary, a: Atom, b: Atom) -> Atom {
        self.op(self.ty(a), Op::Binary(op, a, b))
    }

    shorthands!(binary, Binary: add = Add, sub = Sub, mul = Mul, div = Div, rem = Rem, and = And);
    shorthands!(binary, Binary: or = Or, xor = Xor, shl = Shl, shr = Shr, min = Min, max = Max);
    shorthands!(compare, Comparison: eq = Eq, ne = Ne, lt = Lt, le = Le);

    pub fn compare(&self, op: Comparison, a: Atom, b: Atom) -> Atom {
        self.op(Scalar::Bool, Op::Compare(op, a, b))
    }

    pub fn is_zero(&self, a: Atom) -> Atom {
        self.eq(a, self.like(a, 0))
    }

    pub fn is_negative(&self, a: Atom) -> Atom {
        self.lt(a, self.like(a, 0))
    }

    pub fn overflows(&self, op: Binary, a: Atom, b: Atom) -> Atom {
        self.op(Scalar::Bool, Op::Overflows(op, a, b))
    }

    pub fn select(&self, condition: Atom, a: Atom, b: Atom) -> Atom {
        // As `And` and `Or`, both operands stay visible to the analysis as guards.
        match (a, b) {
            (_, FALSE) => self.and(condition, a),
            (TRUE, _) => self.or(condition, b),
            _ => self.op(self.ty(a), Op::Select(condition, a, b)),
        }
    }

    pub fn cast(&self, ty: Scalar, a: Atom) -> Atom {
        self.op(ty, Op::Cast(a))
    }

    pub fn bits(&self, ty: Scalar, a: Atom) -> Atom {
        self.op(ty, Op::Bits(a))
    }

    pub fn declare(&self, first: Atom) -> ir::Cell {
        let ty = self.ty(first);
        let cell = self.symbols().cell(ty);
        self.push(StmtKind::Declare(cell, first));
        cell
    }

    pub fn read(&self, cell: ir::Cell) -> Atom {
        let ty = self.symbols().cells[cell].ty;
        self.op(ty, Op::Read(cell))
    }

    pub fn write(&self, cell: ir::Cell, value: Atom) {
        self.push(StmtKind::Write(cell, value));
    }

    /// Faults unless `holds`.
    pub fn check(&self, kind: FaultKind, holds: Atom, operands: &[Atom]) -> Flow<()> {
        if holds != TRUE {
            let id = self.symbols().checks.push(Fault { kind, origin: self.origin() });
            self.push(StmtKind::Check(Check { id, holds, operands: operands.to_vec() }));
        }
        if holds == FALSE { Err(Stop::Diverged) } else { Ok(()) }
    }

    /// Faults with one of the standard library's fixed messages unless `holds`.
    pub fn require(&self, holds: Atom, message: &'static str) -> Flow<()> {
        self.check(FaultKind::Standard(message), holds, &[])
    }
}
