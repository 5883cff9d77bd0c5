//! Finds IR that breaks the rules, so that a faulty pass is named before a driver sees its output.

use super::*;
use std::collections::HashSet;

/// Checks scopes and types. The error shows the first statement at fault.
pub fn validate(nest: &Nest) -> Result<(), String> {
    let mut validator = Validator::new(&nest.symbols, false);
    for &(var, _) in &nest.inputs {
        validator.define(Name::Var(var))?;
    }
    validator.statements(&nest.prologue)?;
    nest.group.iter().try_for_each(|&atom| validator.operand(atom))?;
    validator.scoped(|validator| validator.for_loop(&nest.root))?;
    let mut leaves = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Break(l) if l == nest.root.label);
    require(!any(&nest.root.body, &mut leaves), "a `break` leaves the root")?;
    validator.statements(&nest.epilogue)
}

/// As [`validate`], for the body of a kernel, in which `arguments` are in scope.
pub fn validate_kernel(
    symbols: &Symbols,
    arguments: impl IntoIterator<Item = Var>,
    body: &[Stmt],
) -> Result<(), String> {
    let mut validator = Validator::new(symbols, true);
    arguments.into_iter().try_for_each(|var| validator.define(Name::Var(var)))?;
    validator.statements(body)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Name {
    Var(Var),
    Cell(Cell),
    Buffer(BufferId),
    Label(Label),
    /// A label that `continue` may name.
    Loop(Label),
}

struct Validator<'a> {
    symbols: &'a Symbols,
    kernel: bool,
    defined: HashSet<Name>,
    visible: HashSet<Name>,
    stack: Vec<Name>,
}

type Outcome = Result<(), String>;

fn require(holds: bool, otherwise: &str) -> Outcome {
    if holds { Ok(()) } else { Err(otherwise.to_owned()) }
}

impl<'a> Validator<'a> {
    fn new(symbols: &'a Symbols, kernel: bool) -> Self {
        let (defined, visible) = Default::default();
        Validator { symbols, kernel, defined, visible, stack: Vec::new() }
    }

    fn define(&mut self, name: Name) -> Outcome {
        if !self.defined.insert(name) {
            return Err(format!("{name:?} is defined twice"));
        }
        self.visible.insert(name);
        self.stack.push(name);
        Ok(())
    }

    fn uses(&self, name: Name) -> Outcome {
        if self.visible.contains(&name) { Ok(()) } else { Err(format!("{name:?} is not in scope")) }
    }

    fn operand(&self, atom: Atom) -> Outcome {
        atom.var().map_or(Ok(()), |var| self.uses(Name::Var(var)))
    }

    fn scoped(&mut self, inside: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let outer = self.stack.len();
        inside(self)?;
        for name in self.stack.drain(outer..) {
            self.visible.remove(&name);
        }
        Ok(())
    }

    fn statements(&mut self, block: &[Stmt]) -> Outcome {
        for stmt in block {
            self.statement(stmt).map_err(|why| {
                if why.contains('\n') {
                    return why;
                }
                let listing = Listing(self.symbols, std::slice::from_ref(stmt)).to_string();
                format!("{why}, in\n{}", listing.lines().next().unwrap_or_default())
            })?;
        }
        Ok(())
    }

    /// `atom` has type `ty`, and is a scalar or has `lanes` lanes.
    fn fits(&self, atom: Atom, ty: Scalar, lanes: u8) -> Outcome {
        if self.symbols.ty(atom) != ty {
            return Err(format!("{atom:?} is a {}, not a {ty}", self.symbols.ty(atom)));
        }
        require([1, lanes].contains(&self.symbols.lanes(atom)), "the lanes differ")
    }

    fn for_loop(&mut self, each: &For) -> Outcome {
        let ty = self.symbols.vars[each.counter].ty;
        require(
            ty == Scalar::U64 || self.kernel && ty.is_integer(),
            "the counter's type is wrong",
        )?;
        for bound in [each.start, each.end] {
            self.operand(bound)?;
            self.fits(bound, ty, 1)?;
        }
        for name in [Name::Var(each.counter), Name::Label(each.label), Name::Loop(each.label)] {
            self.define(name)?;
        }
        self.statements(&each.body)
    }

    fn statement(&mut self, stmt: &Stmt) -> Outcome {
        stmt.operands().into_iter().try_for_each(|atom| self.operand(atom))?;
        let symbols = self.symbols;
        match &stmt.kind {
            StmtKind::Let(var, op) => {
                self.op(op, &symbols.vars[*var])?;
                self.define(Name::Var(*var))
            }
            StmtKind::Declare(cell, value) | StmtKind::Write(cell, value) => {
                if matches!(stmt.kind, StmtKind::Declare(..)) {
                    self.define(Name::Cell(*cell))?;
                }
                self.uses(Name::Cell(*cell))?;
                self.fits(*value, symbols.cells[*cell].ty, symbols.cells[*cell].lanes)
            }
            StmtKind::Allocate(buffer) => self.define(Name::Buffer(*buffer)),
            StmtKind::Store(address, value) => self.address(*address, symbols.ty(*value)),
            StmtKind::Atomic { address, value, old, .. } => {
                self.address(*address, symbols.ty(*value))?;
                let Some(old) = *old else { return Ok(()) };
                self.fits(*value, symbols.vars[old].ty, symbols.vars[old].lanes)?;
                self.define(Name::Var(old))
            }
            StmtKind::If { condition, then, otherwise } => {
                self.fits(*condition, Scalar::Bool, 1)?;
                self.scoped(|validator| validator.statements(then))?;
                self.scoped(|validator| validator.statements(otherwise))
            }
            StmtKind::For(each) => self.scoped(|validator| validator.for_loop(each)),
            StmtKind::Loop(label, body) | StmtKind::Labelled(label, body) => self.scoped(|inner| {
                inner.define(Name::Label(*label))?;
                if matches!(stmt.kind, StmtKind::Loop(..)) {
                    inner.define(Name::Loop(*label))?;
                }
                inner.statements(body)
            }),
            StmtKind::Break(label) => self.uses(Name::Label(*label)),
            StmtKind::Continue(label) => self.uses(Name::Loop(*label)),
            StmtKind::Check(check) => {
                self.fits(check.holds, Scalar::Bool, symbols.lanes(check.holds))
            }
            StmtKind::Accumulate(id, parts) => {
                let reduction = &symbols.reductions[*id];
                let types = [reduction.ty].into_iter().chain(reduction.companions.iter().copied());
                let agree = parts.iter().map(|&part| symbols.ty(part)).eq(types);
                require(agree, "the parts are not the reduction's")
            }
            StmtKind::Print(..) => Ok(()),
            StmtKind::Barrier => require(self.kernel, "only a kernel has barriers"),
        }
    }

    fn address(&self, address: Address, ty: Scalar) -> Outcome {
        let buffer = &self.symbols.buffers[address.buffer];
        if buffer.is_private() {
            self.uses(Name::Buffer(address.buffer))?;
        }
        let index = self.symbols.ty(address.index);
        require(
            index == Scalar::U64 || self.kernel && index.is_integer(),
            "the index's type is wrong",
        )?;
        require(buffer.uniform.is_none_or(|held| held == ty), "the buffer holds another type")
    }

    fn op(&self, op: &Op, &Register { ty, lanes, .. }: &Register) -> Outcome {
        require(self.kernel || lanes == 1, "a nest is scalar")?;
        let of = |atom| self.symbols.ty(atom);
        let all =
            |atoms: &[Atom], ty| atoms.iter().try_for_each(|&atom| self.fits(atom, ty, lanes));
        let typed = |holds| require(holds, "the operation does not take or give this type");
        match *op {
            Op::Copy(a) => all(&[a], ty),
            Op::Unary(op, a) => all(&[a], ty).and(typed(takes_unary(op, ty))),
            Op::Binary(Binary::PowInt, a, b) => {
                all(&[a], ty).and(all(&[b], Scalar::I32)).and(typed(ty.is_float()))
            }
            Op::Binary(op, a, b) => all(&[a, b], ty).and(typed(takes_binary(op, ty))),
            Op::Compare(_, a, b) => all(&[a, b], of(a)).and(typed(ty == Scalar::Bool)),
            Op::Overflows(op, a, b) => {
                let known = matches!(op, Binary::Add | Binary::Sub | Binary::Mul);
                all(&[a, b], of(a)).and(typed(known && ty == Scalar::Bool && of(a).is_integer()))
            }
            Op::MulAdd(a, b, c) => all(&[a, b, c], ty).and(typed(ty.is_float())),
            Op::Select(condition, a, b) => all(&[condition], Scalar::Bool).and(all(&[a, b], ty)),
            Op::Cast(a) => all(&[a], of(a)),
            Op::Bits(a) => all(&[a], of(a)).and(typed(of(a).size() == ty.size())),
            Op::Read(cell) => {
                let held = &self.symbols.cells[cell];
                self.uses(Name::Cell(cell)).and(typed(held.ty == ty && held.lanes == lanes))
            }
            Op::Load(address) => {
                self.address(address, ty).and(all(&[address.index], of(address.index)))
            }
            Op::Reduced(..) => Ok(()),
            Op::WorkItem(..) => typed(self.kernel && ty.is_integer()),
            Op::Pack(ref scalars) => all(scalars, ty).and(typed(scalars.len() == lanes.into())),
            Op::Lane(a, lane) => typed(of(a) == ty && lanes == 1 && lane < self.symbols.lanes(a)),
            Op::Shuffle(a, item) => typed(of(a) == ty && lanes == 1 && of(item).is_integer()),
            Op::Matrix(a, b, c) => {
                let fits = [a, b, c].map(|part| self.symbols.lanes(part)) == [4, 2, 4];
                typed(fits && lanes == 4 && [of(a), of(b), of(c), ty] == [Scalar::F64; 4])
            }
            Op::Any(a) => typed(of(a) == Scalar::Bool && ty == Scalar::Bool && lanes == 1),
        }
    }
}

fn takes_unary(op: Unary, ty: Scalar) -> bool {
    match op {
        Unary::Neg | Unary::Abs => ty != Scalar::Bool,
        Unary::Not => !ty.is_float(),
        Unary::CountOnes | Unary::LeadingZeros | Unary::TrailingZeros => ty.is_integer(),
        _ => ty.is_float(),
    }
}

fn takes_binary(op: Binary, ty: Scalar) -> bool {
    use Binary::*;
    match op {
        Add | Sub | Mul | Div | Rem => ty != Scalar::Bool,
        Min | Max => true,
        And | Or | Xor => !ty.is_float(),
        Shl | Shr | RotateLeft => ty.is_integer(),
        CopySign | Pow | PowInt | Atan2 | Hypot => ty.is_float(),
    }
}
