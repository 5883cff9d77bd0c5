//! Drops the symbols that nothing names, so that a launch pays for none of them.

use crate::ir::*;
use crate::{Id, Table};
use std::mem::take;

/// Moves a table's entries to a new one, as they are asked for.
struct Kept<I, T> {
    old: Table<I, T>,
    new: Table<I, T>,
    moved: Table<I, Option<I>>,
}

impl<I: Id, T: Clone> Kept<I, T> {
    fn new(table: &mut Table<I, T>) -> Self {
        let moved = table.values().map(|_| None).collect();
        Kept { old: take(table), new: Table::default(), moved }
    }

    fn keep(&mut self, id: &mut I) {
        *id = *self.moved[*id].get_or_insert_with(|| self.new.push(self.old[*id].clone()));
    }
}

impl Kept<Var, Register> {
    fn atom(&mut self, mut atom: Atom) -> Atom {
        if let Atom::Var(var) = &mut atom {
            self.keep(var);
        }
        atom
    }
}

impl Kept<PathId, Path> {
    /// A parent comes before its children.
    fn path(&mut self, id: &mut PathId) {
        if self.moved[*id].is_none()
            && let Some(mut parent) = self.old[*id].parent
        {
            self.path(&mut parent);
            self.old[*id].parent = Some(parent);
            if let Step::Element { mut index, stride } = self.old[*id].step.clone() {
                self.term(&mut index);
                self.old[*id].step = Step::Element { index, stride };
            }
        }
        self.keep(id);
    }

    fn term(&mut self, term: &mut Term) {
        match term {
            Term::Constant(_) => {}
            Term::Input(input, _) => self.input(input),
            Term::Binary(_, operands) => operands.iter_mut().for_each(|term| self.term(term)),
            Term::Cast(_, operand) => self.term(operand),
        }
    }

    fn input(&mut self, input: &mut Input) {
        match input {
            Input::Scalar(path, _) | Input::Extent(path, _) | Input::Stride(path, _) => {
                self.path(path)
            }
            Input::Len(path) | Input::Exists(path) | Input::First(path) => self.path(path),
            Input::Slab => unreachable!("a nest is simplified before it is cut into slabs"),
        }
    }

    fn shown(&mut self, shown: &mut Shown) {
        match shown {
            Shown::Plain(_) => {}
            Shown::Option(payload) => self.shown(payload),
            Shown::Host(path) => self.path(path),
        }
    }
}

pub fn symbols(nest: &mut Nest) {
    let mut vars = Kept::new(&mut nest.symbols.vars);
    let mut cells = Kept::new(&mut nest.symbols.cells);
    let mut buffers = Kept::new(&mut nest.symbols.buffers);
    let mut checks = Kept::new(&mut nest.symbols.checks);
    nest.inputs.iter_mut().for_each(|(var, _)| vars.keep(var));
    vars.keep(&mut nest.root.counter);
    let mut rename = |stmt: &mut Stmt| {
        stmt.map_operands(|atom| vars.atom(atom));
        if let Some(address) = stmt.address_mut() {
            buffers.keep(&mut address.buffer);
        }
        match &mut stmt.kind {
            StmtKind::Let(var, op) => {
                vars.keep(var);
                if let Op::Read(cell) = op {
                    cells.keep(cell);
                }
            }
            StmtKind::Atomic { old: Some(var), .. } => vars.keep(var),
            StmtKind::Declare(cell, _) | StmtKind::Write(cell, _) => cells.keep(cell),
            StmtKind::Allocate(buffer) => buffers.keep(buffer),
            StmtKind::For(each) => {
                vars.keep(&mut each.counter);
                each.reorderable.iter_mut().for_each(|cell| cells.keep(cell));
            }
            StmtKind::Check(check) => checks.keep(&mut check.id),
            _ => {}
        }
    };
    super::blocks(nest).into_iter().for_each(|block| walk_mut(block, &mut rename));
    for atom in nest.group.iter_mut().chain([&mut nest.root.start, &mut nest.root.end]) {
        *atom = vars.atom(*atom);
    }
    let symbols = &mut nest.symbols;
    let writes = take(&mut symbols.writes).into_iter();
    symbols.writes = writes.filter_map(|(id, how)| Some((buffers.moved[id]?, how))).collect();
    (symbols.vars, symbols.cells) = (vars.new, cells.new);
    (symbols.buffers, symbols.checks) = (buffers.new, checks.new);
    paths(nest);
}

fn paths(nest: &mut Nest) {
    let mut paths = Kept::new(&mut nest.symbols.paths);
    for buffer in nest.symbols.buffers.values_mut() {
        if let Storage::Slice(path) | Storage::Inline { path, .. } = &mut buffer.storage {
            paths.path(path);
        }
    }
    for (_, input) in &mut nest.inputs {
        paths.input(input);
    }
    for message in nest.symbols.messages.values_mut() {
        message.arguments.iter_mut().for_each(|shown| paths.shown(shown));
    }
    nest.symbols.paths = paths.new;
}
