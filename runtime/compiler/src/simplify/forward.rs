//! One walk in order that folds, numbers values, forwards cells and stores, and hoists invariants.

use super::scoped::Scoped;
use crate::interpret::table_entry;
use crate::ir::*;
use crate::scalar::{Constant, Scalar};
use crate::{Id, Table};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::mem::take;

pub fn values(nest: &mut Nest) {
    let Nest { symbols, inputs, prologue, root, epilogue, group, .. } = nest;
    let mut pass = Forward {
        written: Effects::of(&root.body).buffers,
        versions: symbols.buffers.values().map(|_| 0).collect(),
        symbols,
        stage: Stage::Prologue,
        origin: root.origin,
        out: Block::new(),
        inputs: Vec::new(),
        by_input: HashMap::new(),
        hoisted: Block::new(),
        on_host: HashMap::new(),
        invariant: HashSet::new(),
        replaced: Vec::new(),
        definitions: HashMap::new(),
        known: Scoped::new(),
    };
    for (var, input) in take(inputs) {
        let value = pass.input(input, pass.symbols.vars[var].ty);
        pass.replace(var, value);
    }
    pass.statements(take(prologue));
    *prologue = take(&mut pass.out);
    let outermost = prologue.iter().filter(|stmt| matches!(stmt.kind, StmtKind::Let(..)));
    pass.invariant.extend(outermost.filter_map(Stmt::defines));
    for atom in group.iter_mut().chain([&mut root.start, &mut root.end]) {
        *atom = pass.atom(*atom);
    }
    pass.stage = Stage::Loop;
    pass.repeated(&mut root.body);
    prologue.append(&mut pass.hoisted);
    pass.stage = Stage::Epilogue;
    pass.statements(take(epilogue));
    (*epilogue, *inputs) = (pass.out, pass.inputs);
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Prologue,
    Loop,
    Epilogue,
}

/// Something whose value may be known at a point.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Key {
    /// For a load, the number is the version of its buffer.
    Op(Op, Scalar, u32),
    Cell(Cell),
    /// A `bool` that a guard or a check has settled.
    Condition(Var),
}

pub struct Forward<'a> {
    pub symbols: &'a mut Symbols,
    stage: Stage,
    pub origin: Origin,
    /// The block being written.
    pub out: Block,
    inputs: Vec<(Var, Input)>,
    by_input: HashMap<(Input, Scalar), Var>,
    /// What joins the prologue.
    hoisted: Block,
    on_host: HashMap<Key, Var>,
    invariant: HashSet<Var>,
    /// The buffers that the loop writes.
    written: BTreeSet<BufferId>,
    /// A buffer has a new version wherever it may have changed.
    versions: Table<BufferId, u32>,
    /// What stands for each of the old variables.
    replaced: Vec<Option<Atom>>,
    definitions: HashMap<Var, Op>,
    pub known: Scoped<Key, Atom>,
}

/// What statements change, of the things that outlast them.
#[derive(Default)]
pub struct Effects {
    pub cells: BTreeSet<Cell>,
    buffers: BTreeSet<BufferId>,
}

impl Effects {
    pub fn of<'a>(statements: impl IntoIterator<Item = &'a Stmt>) -> Effects {
        let (mut effects, mut declared) = (Effects::default(), HashSet::new());
        let mut visit = |stmt: &Stmt| match stmt.kind {
            StmtKind::Declare(cell, _) => _ = declared.insert(cell),
            StmtKind::Write(cell, _) if !declared.contains(&cell) => {
                effects.cells.insert(cell);
            }
            StmtKind::Store(address, _) | StmtKind::Atomic { address, .. } => {
                effects.buffers.insert(address.buffer);
            }
            _ => {}
        };
        statements.into_iter().for_each(|stmt| walk(std::slice::from_ref(stmt), &mut visit));
        effects
    }
}

/// Whether control never passes from this statement to the next.
pub fn diverges(stmt: &Stmt) -> bool {
    match &stmt.kind {
        StmtKind::Break(_) | StmtKind::Continue(_) => true,
        StmtKind::Check(check) => check.holds.integer() == Some(0),
        StmtKind::If { .. } => stmt.blocks().all(|side| side.last().is_some_and(diverges)),
        _ => false,
    }
}

impl Forward<'_> {
    pub fn push(&mut self, kind: StmtKind) {
        self.out.push(Stmt::new(kind, self.origin));
    }

    pub fn definition(&self, atom: Atom) -> Option<&Op> {
        self.definitions.get(&atom.var()?)
    }

    fn atom(&self, atom: Atom) -> Atom {
        let replaced = atom.var().and_then(|var| *self.replaced.get(var.index())?);
        self.settled(replaced.unwrap_or(atom))
    }

    fn settled(&self, atom: Atom) -> Atom {
        match atom {
            Atom::Var(var) if self.symbols.vars[var].ty == Scalar::Bool => {
                self.known.get(&Key::Condition(var)).unwrap_or(atom)
            }
            _ => atom,
        }
    }

    fn replace(&mut self, var: Var, value: Atom) {
        let name = self.symbols.vars[var].name.take();
        self.name(value, name);
        if self.replaced.len() <= var.index() {
            self.replaced.resize(var.index() + 1, None);
        }
        self.replaced[var.index()] = Some(value);
    }

    fn name(&mut self, value: Atom, name: Option<String>) {
        if let Atom::Var(var) = value
            && self.symbols.vars[var].name.is_none()
        {
            self.symbols.vars[var].name = name;
        }
    }

    pub fn statements(&mut self, block: Block) {
        for stmt in block {
            // The loop's variables must be defined even after a prologue's certain fault.
            if self.stage != Stage::Prologue && self.out.last().is_some_and(diverges) {
                return;
            }
            self.statement(stmt);
        }
    }

    fn statement(&mut self, mut stmt: Stmt) {
        stmt.map_operands(|atom| self.atom(atom));
        self.origin = stmt.origin;
        match &mut stmt.kind {
            StmtKind::Let(var, op) => {
                let value = self.value(self.symbols.vars[*var].ty, op.clone());
                return self.replace(*var, value);
            }
            StmtKind::Write(cell, value) if self.known.get(&Key::Cell(*cell)) == Some(*value) => {
                return;
            }
            StmtKind::Declare(cell, value) | StmtKind::Write(cell, value) => {
                self.known.set(Key::Cell(*cell), Some(*value));
            }
            StmtKind::Allocate(buffer) => self.versions[*buffer] += 1,
            StmtKind::Atomic { address, .. } => self.versions[address.buffer] += 1,
            StmtKind::Store(address, value) => {
                self.versions[address.buffer] += 1;
                let key = self.key(self.symbols.ty(*value), &Op::Load(*address));
                self.known.set(key, Some(*value));
            }
            StmtKind::If { condition, then, otherwise } => {
                return self.branch(*condition, take(then), take(otherwise));
            }
            StmtKind::For(each) => {
                let bounds = each.start.integer().zip(each.end.integer());
                if bounds.is_some_and(|(start, end)| start >= end) {
                    return;
                }
                self.repeated(&mut each.body);
            }
            StmtKind::Loop(_, body) => self.repeated(body),
            StmtKind::Labelled(_, body) => {
                let effects = Effects::of(&*body);
                *body = self.nested(|pass| pass.statements(take(body))).0;
                self.forget(&effects);
            }
            StmtKind::Check(check) if check.holds.integer() == Some(1) => return,
            StmtKind::Check(check) => self.assume(check.holds, true),
            _ => {}
        }
        self.out.push(stmt);
    }

    /// Writes a block apart. What is learnt in it is forgotten after it.
    pub fn nested<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> (Block, T) {
        let (outer, origin, checkpoint) =
            (take(&mut self.out), self.origin, self.known.checkpoint());
        let result = inside(self);
        self.known.restore(checkpoint);
        self.origin = origin;
        (std::mem::replace(&mut self.out, outer), result)
    }

    fn repeated(&mut self, body: &mut Block) {
        self.forget(&Effects::of(&*body));
        *body = self.nested(|pass| pass.statements(take(body))).0;
    }

    fn forget(&mut self, effects: &Effects) {
        effects.cells.iter().for_each(|&cell| self.known.set(Key::Cell(cell), None));
        effects.buffers.iter().for_each(|&buffer| self.versions[buffer] += 1);
    }

    pub fn assume(&mut self, condition: Atom, holds: bool) {
        let mut pending = vec![(condition, holds)];
        while let Some((condition, holds)) = pending.pop() {
            let Atom::Var(var) = self.settled(condition) else { continue };
            self.known.set(Key::Condition(var), Some(Constant::bool(holds).into()));
            match (self.definition(condition), holds) {
                (Some(&Op::Unary(Unary::Not, a)), _) => pending.push((a, !holds)),
                (Some(&Op::Binary(Binary::And, a, b)), true)
                | (Some(&Op::Binary(Binary::Or, a, b)), false) => {
                    pending.extend([(a, holds), (b, holds)]);
                }
                _ => {}
            }
        }
    }

    /// An atom that holds `op`, whose operands are new already. It is computed only if none does.
    pub fn value(&mut self, ty: Scalar, op: Op) -> Atom {
        let op = self.rewrite(ty, op);
        if let Some(atom) = fold(self.symbols, ty, &op).or_else(|| self.fixed_load(ty, &op)) {
            return atom;
        }
        let key = self.key(ty, &op);
        if let Some(atom) = self.known.get(&key).or(self.on_host.get(&key).map(|&var| var.into())) {
            return self.settled(atom);
        }
        let var = self.symbols.var(ty);
        if let Op::Read(cell) = op {
            self.name(var.into(), self.symbols.cells[cell].name.clone());
        }
        let stmt = Stmt::new(StmtKind::Let(var, op.clone()), self.origin);
        if self.stage == Stage::Loop && self.is_invariant(&op) {
            self.hoisted.push(stmt);
            self.invariant.insert(var);
            self.on_host.insert(key, var);
        } else {
            self.out.push(stmt);
            self.known.set(key, Some(var.into()));
        }
        self.definitions.insert(var, op);
        var.into()
    }

    fn key(&self, ty: Scalar, op: &Op) -> Key {
        match *op {
            Op::Read(cell) => Key::Cell(cell),
            Op::Load(address) => Key::Op(op.clone(), ty, self.versions[address.buffer]),
            Op::Binary(op, a, b) if op.commutes() && !ty.is_float() => {
                Key::Op(Op::Binary(op, a.min(b), a.max(b)), ty, 0)
            }
            Op::Compare(op, a, b) if b < a => Key::Op(Op::Compare(op.mirrored(), b, a), ty, 0),
            _ => Key::Op(op.clone(), ty, 0),
        }
    }

    /// The host faults on no operation, so it may compute one that a guard would have skipped.
    fn is_invariant(&self, op: &Op) -> bool {
        let mut invariant = match op {
            Op::Load(from) => {
                matches!(self.symbols.buffers[from.buffer].storage, Storage::Table(_))
            }
            _ => op.is_pure(),
        };
        op.for_each_operand(|atom| {
            invariant &= atom.var().is_none_or(|v| self.invariant.contains(&v))
        });
        invariant
    }

    /// A load from a fixed place that the loop cannot change: a constant or an input.
    fn fixed_load(&mut self, ty: Scalar, op: &Op) -> Option<Atom> {
        let Op::Load(address) = op else { return None };
        let buffer = &self.symbols.buffers[address.buffer];
        let offset = usize::try_from(address.index.integer()?).ok()?.checked_mul(buffer.unit())?;
        let unchanged = match self.stage {
            Stage::Prologue => true,
            Stage::Loop => !self.written.contains(&address.buffer),
            Stage::Epilogue => false,
        };
        match buffer.storage {
            Storage::Table(ref bytes) => table_entry(bytes, offset, ty).map(Atom::Const),
            Storage::Inline { path, bytes }
                if unchanged && offset <= bytes.checked_sub(ty.size())? =>
            {
                let name = (bytes == ty.size()).then(|| buffer.name.clone());
                let value = self.input(Input::Scalar(path, offset), ty);
                self.name(value, name);
                Some(value)
            }
            _ => None,
        }
    }

    fn input(&mut self, input: Input, ty: Scalar) -> Atom {
        let var = self.by_input.entry((input, ty)).or_insert_with(|| {
            let var = self.symbols.var(ty);
            self.inputs.push((var, input));
            self.invariant.insert(var);
            var
        });
        Atom::Var(*var)
    }
}
