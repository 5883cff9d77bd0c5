//! Prints IR, close enough to Rust to read beside the user's loop.

use super::*;
use std::fmt::{self, Display, Formatter};

/// A block, for printing.
pub struct Listing<'a>(pub &'a Symbols, pub &'a [Stmt]);

impl Display for Listing<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        Printer { symbols: self.0, f, depth: 0 }.statements(self.1)
    }
}

impl Display for Nest {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let mut printer = Printer { symbols: &self.symbols, f, depth: 0 };
        for &(var, input) in &self.inputs {
            printer.line(format!("let {} = {};", printer.typed(var), printer.input(input)))?;
        }
        printer.statements(&self.prologue)?;
        printer.line(if self.fast_math { "#[offload(fast_math)]" } else { "#[offload]" })?;
        printer.for_loop(&self.root)?;
        printer.statements(&self.epilogue)
    }
}

struct Printer<'a, 'f> {
    symbols: &'a Symbols,
    f: &'a mut Formatter<'f>,
    depth: usize,
}

impl Printer<'_, '_> {
    fn line(&mut self, text: impl Display) -> fmt::Result {
        writeln!(self.f, "{:indent$}{text}", "", indent = 4 * self.depth)
    }

    fn statements(&mut self, block: &[Stmt]) -> fmt::Result {
        block.iter().try_for_each(|stmt| self.statement(stmt))
    }

    /// Opens a brace, and leaves it to the caller to close it.
    fn open(&mut self, header: impl Display, body: &[Stmt]) -> fmt::Result {
        self.line(format!("{header} {{"))?;
        self.depth += 1;
        self.statements(body)?;
        self.depth -= 1;
        Ok(())
    }

    fn for_loop(&mut self, each: &For) -> fmt::Result {
        let mut clauses: Vec<String> =
            each.reorderable.iter().map(|&c| format!("reduction({})", self.cell(c))).collect();
        let flags = [
            (each.claim == Claim::Seq, "seq"),
            (each.claim == Claim::Independent, "independent"),
            (each.collapsed, "collapsed"),
            (each.unroll, "unroll"),
        ];
        clauses.extend(flags.iter().filter(|flag| flag.0).map(|flag| flag.1.to_owned()));
        if !clauses.is_empty() {
            self.line(format!("#[{}]", clauses.join(", ")))?;
        }
        let (counter, start) = (self.atom(each.counter.into()), self.atom(each.start));
        let header =
            format!("'l{}: for {counter} in {start}..{}", each.label.0, self.atom(each.end));
        self.open(header, &each.body)?;
        self.line("}")
    }

    fn statement(&mut self, stmt: &Stmt) -> fmt::Result {
        let text = match &stmt.kind {
            StmtKind::Let(var, op) => format!("let {} = {};", self.typed(*var), self.op(op)),
            StmtKind::Declare(cell, value) => {
                let ty = type_name(&self.symbols.cells[*cell]);
                format!("let mut {}: {ty} = {};", self.cell(*cell), self.atom(*value))
            }
            StmtKind::Write(cell, value) => {
                format!("{} = {};", self.cell(*cell), self.atom(*value))
            }
            StmtKind::Allocate(buffer) => {
                format!("let mut {};", self.symbols.buffers[*buffer].name)
            }
            StmtKind::Store(to, value) => format!("{} = {};", self.address(*to), self.atom(*value)),
            StmtKind::If { condition, then, otherwise } => {
                self.open(format!("if {}", self.atom(*condition)), then)?;
                if !otherwise.is_empty() {
                    self.open("} else", otherwise)?;
                }
                "}".to_owned()
            }
            StmtKind::For(each) => return self.for_loop(each),
            StmtKind::Loop(label, body) => {
                self.open(format!("'l{}: loop", label.0), body)?;
                "}".to_owned()
            }
            StmtKind::Labelled(label, body) => {
                self.open(format!("'l{}:", label.0), body)?;
                "}".to_owned()
            }
            StmtKind::Break(label) => format!("break 'l{};", label.0),
            StmtKind::Continue(label) => format!("continue 'l{};", label.0),
            StmtKind::Check(Check { id, holds, operands }) => {
                let (holds, kind) = (self.atom(*holds), &self.symbols.checks[*id].kind);
                format!("check!({holds}, {kind:?}, [{}]); // #{}", self.list(operands), id.0)
            }
            StmtKind::Accumulate(id, parts) => {
                let Reduction { name, combine, .. } = &self.symbols.reductions[*id];
                format!("reduce!({name}, {combine:?}, {});", self.list(parts))
            }
            StmtKind::Atomic { address, combine, value, old } => {
                let old = old.map(|old| format!("let {} = ", self.typed(old))).unwrap_or_default();
                let (address, value) = (self.address(*address), self.atom(*value));
                format!("{old}atomic!({address}, {combine:?}, {value});")
            }
            StmtKind::Print(id, operands) => format!("print!(#{}, {});", id.0, self.list(operands)),
            StmtKind::Barrier => "barrier();".to_owned(),
        };
        self.line(text)
    }

    fn op(&self, op: &Op) -> String {
        let operands = op.operands();
        let call = |name: String| format!("{}({})", name.to_lowercase(), self.list(&operands));
        let infix = |sign| format!("{} {sign} {}", self.atom(operands[0]), self.atom(operands[1]));
        match op {
            Op::Copy(a) => self.atom(*a),
            Op::Unary(Unary::Neg, a) => format!("-{}", self.atom(*a)),
            Op::Unary(Unary::Not, a) => format!("!{}", self.atom(*a)),
            Op::Unary(Unary::Math(function), _) => call(format!("{function:?}")),
            Op::Unary(op, _) => call(format!("{op:?}")),
            Op::Binary(op, ..) => op.sign().map_or_else(|| call(format!("{op:?}")), infix),
            Op::Compare(op, ..) => infix(op.sign()),
            Op::Overflows(op, ..) => call(format!("{op:?}_overflows")),
            Op::MulAdd(..) => call("mul_add".into()),
            Op::Select(..) => call("select".into()),
            Op::Cast(a) => format!("{} as _", self.atom(*a)),
            Op::Bits(_) => call("transmute".into()),
            Op::Read(cell) => self.cell(*cell),
            Op::Load(address) => self.address(*address),
            Op::Reduced(id, part) => {
                format!("reduced!({}).{part}", self.symbols.reductions[*id].name)
            }
            Op::WorkItem(question, axis) => format!("{question:?}({axis})"),
            Op::Pack(scalars) => format!("[{}]", self.list(scalars)),
            Op::Lane(a, lane) => format!("{}.{lane}", self.atom(*a)),
            Op::Shuffle(..) => call("shuffle".into()),
            Op::Matrix(..) => call("matrix".into()),
            Op::Any(_) => call("any".into()),
        }
    }

    fn atom(&self, atom: Atom) -> String {
        match atom {
            Atom::Const(constant) => constant.to_string(),
            Atom::Var(var) => {
                format!("{}_{}", self.symbols.vars[var].name.as_deref().unwrap_or(""), var.0)
            }
        }
    }

    fn list(&self, atoms: &[Atom]) -> String {
        atoms.iter().map(|&atom| self.atom(atom)).collect::<Vec<_>>().join(", ")
    }

    fn typed(&self, var: Var) -> String {
        format!("{}: {}", self.atom(var.into()), type_name(&self.symbols.vars[var]))
    }

    fn cell(&self, cell: Cell) -> String {
        format!("{}_c{}", self.symbols.cells[cell].name.as_deref().unwrap_or(""), cell.0)
    }

    fn address(&self, address: Address) -> String {
        format!("{}[{}]", self.symbols.buffers[address.buffer].name, self.atom(address.index))
    }

    fn input(&self, input: Input) -> String {
        match input {
            Input::Scalar(path, 0) => self.path(path),
            Input::Scalar(path, offset) => format!("{}.byte({offset})", self.path(path)),
            Input::Len(path) => format!("{}.len()", self.path(path)),
            Input::Exists(path) => format!("{}.is_some()", self.path(path)),
            Input::Extent(path, axis) => format!("{}.shape()[{axis}]", self.path(path)),
            Input::Stride(path, axis) => format!("{}.strides()[{axis}]", self.path(path)),
            Input::Slab => "slab!()".to_owned(),
            Input::First(path) => format!("{}.first()", self.path(path)),
        }
    }

    fn path(&self, id: PathId) -> String {
        let Some(path) = self.symbols.paths.get(id) else { return format!("path{}", id.0) };
        let parent = path.parent.map_or("captures".to_owned(), |parent| self.path(parent));
        match &path.step {
            Step::Capture(capture) => format!("{parent}.{}", capture.0),
            Step::Follow(_) => parent,
            Step::Project(_, name) | Step::Offset(_, name) => format!("{parent}.{name}"),
            Step::Element { .. } | Step::Each { .. } => format!("{parent}[..]"),
        }
    }
}

fn type_name(register: &Register) -> String {
    match register.lanes {
        1 => register.ty.to_string(),
        lanes => format!("{}x{lanes}", register.ty),
    }
}

impl Binary {
    /// The operator, if Rust has one.
    pub fn sign(self) -> Option<&'static str> {
        Some(match self {
            Binary::Add => "+",
            Binary::Sub => "-",
            Binary::Mul => "*",
            Binary::Div => "/",
            Binary::Rem => "%",
            Binary::And => "&",
            Binary::Or => "|",
            Binary::Xor => "^",
            Binary::Shl => "<<",
            Binary::Shr => ">>",
            _ => return None,
        })
    }
}

impl Comparison {
    pub fn sign(self) -> &'static str {
        match self {
            Comparison::Eq => "==",
            Comparison::Ne => "!=",
            Comparison::Lt => "<",
            Comparison::Le => "<=",
            Comparison::Gt => ">",
            Comparison::Ge => ">=",
        }
    }
}
