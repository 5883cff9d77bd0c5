//! What the text of a nest says of its loops, whatever the values.

use super::model::Depth;
use crate::Table;
use crate::ir::{Atom, Binary, BufferId, Cell, For, Label, Nest, Op, Origin, Stmt, StmtKind, Var};

/// A write is followed back through this many operations in search of the cell's old value.
const MAX_LEVELS: u8 = 6;

pub struct Survey<'a> {
    pub loops: Table<Label, Shape>,
    /// The `for` loops, each before those inside it.
    pub fors: Vec<&'a For>,
    /// Whether the nest stores to each buffer.
    pub written: Table<BufferId, bool>,
}

#[derive(Clone, Debug, Default)]
pub struct Shape {
    /// That of its body.
    pub depth: Depth,
    /// The cells that are declared outside it and written in it.
    pub carried: Vec<(Cell, Updates)>,
    /// A jump that ends it early.
    pub leaves: Option<Origin>,
    pub continues: bool,
    pub prints: Option<Origin>,
    /// A store to a private buffer that is allocated outside it.
    pub private: Option<(BufferId, Origin)>,
}

/// How a loop changes a cell.
#[derive(Clone, Debug)]
pub enum Updates {
    /// An iteration takes some of these, each at most once.
    Steps(Vec<Step>),
    Irregular,
}

/// `cell = cell + by`, or `cell = cell - by`.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub by: Atom,
    pub subtracts: bool,
    /// Every iteration that runs to its end takes it.
    pub unconditional: bool,
}

struct Surveyor<'a> {
    survey: Survey<'a>,
    /// The labels in scope, and whether each is a loop's.
    open: Vec<(Label, bool)>,
    /// How many labels were in scope where each cell and private buffer came into scope.
    cells: Table<Cell, usize>,
    buffers: Table<BufferId, Option<usize>>,
    /// Each variable's operation, and the innermost loop around it.
    definitions: Table<Var, Option<(&'a Op, Label)>>,
}

pub fn survey(nest: &Nest) -> Survey<'_> {
    let symbols = &nest.symbols;
    let mut surveyor = Surveyor {
        survey: Survey {
            loops: symbols.labels.ids().map(|_| Shape::default()).collect(),
            fors: Vec::new(),
            written: symbols.buffers.ids().map(|_| false).collect(),
        },
        open: Vec::new(),
        cells: symbols.cells.ids().map(|_| 0).collect(),
        buffers: symbols.buffers.ids().map(|_| None).collect(),
        definitions: symbols.vars.ids().map(|_| None).collect(),
    };
    surveyor.for_loop(&nest.root);
    surveyor.survey
}

impl<'a> Surveyor<'a> {
    fn for_loop(&mut self, each: &'a For) {
        self.survey.fors.push(each);
        self.any_loop(each.label, &each.body);
    }

    fn any_loop(&mut self, label: Label, body: &'a [Stmt]) {
        self.open.push((label, true));
        self.survey.loops[label].depth = self.open.iter().filter(|scope| scope.1).count();
        body.iter().for_each(|stmt| self.statement(stmt, label, true));
        self.open.pop();
    }

    /// Visits the loops that were opened after the first `outside` labels.
    fn each_loop(&mut self, outside: usize, mut visit: impl FnMut(Label, &mut Shape)) {
        for &(label, _) in self.open[outside..].iter().filter(|scope| scope.1) {
            visit(label, &mut self.survey.loops[label]);
        }
    }

    fn statement(&mut self, stmt: &'a Stmt, innermost: Label, unconditional: bool) {
        let origin = stmt.origin;
        match &stmt.kind {
            StmtKind::Let(var, op) => self.definitions[*var] = Some((op, innermost)),
            StmtKind::Declare(cell, _) => self.cells[*cell] = self.open.len(),
            StmtKind::Allocate(buffer) => self.buffers[*buffer] = Some(self.open.len()),
            StmtKind::Write(cell, value) => {
                let steps = self.steps(*cell, *value, innermost, MAX_LEVELS);
                let steps = if unconditional { steps } else { steps.map(conditional) };
                self.each_loop(self.cells[*cell], |label, shape| {
                    shape.update(*cell, steps.as_deref().filter(|_| label == innermost));
                });
            }
            StmtKind::Store(address, _) | StmtKind::Atomic { address, .. } => {
                self.survey.written[address.buffer] = true;
                if let Some(outside) = self.buffers[address.buffer] {
                    self.each_loop(outside, |_, shape| {
                        shape.private.get_or_insert((address.buffer, origin));
                    });
                }
            }
            StmtKind::If { then, otherwise, .. } => {
                then.iter()
                    .chain(otherwise)
                    .for_each(|stmt| self.statement(stmt, innermost, false));
            }
            StmtKind::For(each) => self.for_loop(each),
            StmtKind::Loop(label, body) => self.any_loop(*label, body),
            StmtKind::Labelled(label, body) => {
                self.open.push((*label, false));
                body.iter().for_each(|stmt| self.statement(stmt, innermost, false));
                self.open.pop();
            }
            StmtKind::Break(target) | StmtKind::Continue(target) => {
                let continues = matches!(stmt.kind, StmtKind::Continue(_));
                let at = self.open.iter().position(|scope| scope.0 == *target);
                let at = at.expect("a jump's label is in scope");
                self.survey.loops[*target].continues |= continues;
                self.each_loop(at + usize::from(continues), |_, shape| {
                    shape.leaves.get_or_insert(origin);
                });
            }
            StmtKind::Print(..) => self.each_loop(0, |_, shape| {
                shape.prints.get_or_insert(origin);
            }),
            StmtKind::Check(_) | StmtKind::Accumulate(..) | StmtKind::Barrier => {}
        }
    }

    /// The steps by which `value` differs from what `cell` held earlier in this iteration.
    fn steps(&self, cell: Cell, value: Atom, innermost: Label, levels: u8) -> Option<Vec<Step>> {
        let (op, _) = self.definitions[value.var()?].filter(|defined| defined.1 == innermost)?;
        let steps = |value| self.steps(cell, value, innermost, levels.checked_sub(1)?);
        let then = |value, by, subtracts| {
            Some([steps(value)?, vec![Step { by, subtracts, unconditional: true }]].concat())
        };
        match *op {
            Op::Read(read) if read == cell => Some(Vec::new()),
            Op::Binary(Binary::Add, a, b) => then(a, b, false).or_else(|| then(b, a, false)),
            Op::Binary(Binary::Sub, a, b) => then(a, b, true),
            Op::Select(_, a, b) => Some(conditional([steps(a)?, steps(b)?].concat())),
            _ => None,
        }
    }
}

fn conditional(steps: Vec<Step>) -> Vec<Step> {
    steps.into_iter().map(|step| Step { unconditional: false, ..step }).collect()
}

impl Shape {
    fn update(&mut self, cell: Cell, more: Option<&[Step]>) {
        match (self.carried.iter_mut().find(|carried| carried.0 == cell), more) {
            (None, Some(steps)) => self.carried.push((cell, Updates::Steps(steps.to_vec()))),
            (None, None) => self.carried.push((cell, Updates::Irregular)),
            // A second write may start from an earlier value than the first left, and undo it.
            (Some((_, Updates::Steps(steps))), Some(more)) => {
                *steps = conditional([steps, more].concat());
            }
            (Some((_, updates)), _) => *updates = Updates::Irregular,
        }
    }
}
