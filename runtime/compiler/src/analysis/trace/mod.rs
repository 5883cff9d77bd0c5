//! Walks a nest once, with symbols for its counters and its data, and builds the model.

mod arithmetic;
mod bits;
mod branches;
mod loads;
mod loops;
mod value;

use super::model::{AccessKind, Context, Depth, Model, Source};
use super::proof::VarFacts;
use super::relevance::Relevance;
use super::solver::{Budget, Formula, Linear, Symbol, Terms};
use super::survey::Survey;
use super::{Interval, Window};
use crate::Table;
use crate::ir::{Cell, Check, CheckId, Label, Nest, Stmt, StmtKind, Values, Var};
use branches::Edge;
use loops::Hypothesis;
use std::collections::HashMap;
use std::rc::Rc;
use value::{Function, Value};

/// What is to be traced.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub nest: &'a Nest,
    pub values: &'a Values,
    pub window: Option<Window>,
    pub survey: &'a Survey<'a>,
    pub relevance: &'a Relevance,
}

pub struct Trace {
    pub model: Model,
    pub vars: Table<Var, VarFacts>,
    pub max_trips: Table<Label, u64>,
    /// Those that may fail.
    pub checks: Vec<CheckId>,
}

/// What is known at one point of the nest.
#[derive(Clone)]
struct State {
    context: Context,
    /// The relevant cells in scope, in the order of their declaration.
    cells: Vec<(Cell, Rc<Value>)>,
    /// See [`super::model::Access::sure`].
    sure: bool,
}

/// Whether control can reach the end of a statement.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Flow {
    Continues,
    Diverges,
}

struct Tracer<'a> {
    subject: Subject<'a>,
    budget: &'a mut Budget,
    trace: Trace,
    state: State,
    depth: Depth,
    loops: Vec<(Label, Symbol)>,
    values: Table<Var, Option<Rc<Value>>>,
    /// Each variable keeps its value during one iteration of the loop at this depth.
    depths: Table<Var, Depth>,
    /// Whether the value in hand is relevant, and so worth the solver's time.
    thorough: bool,
    /// The jumps whose labels are still open.
    jumps: Vec<(Label, Edge)>,
    functions: HashMap<Function, Symbol>,
    narrowed: HashMap<(Context, Terms), Option<Interval>>,
    hypotheses: Vec<Hypothesis>,
    refuted: &'a mut Vec<(Label, Cell)>,
}

pub fn trace(subject: Subject, budget: &mut Budget) -> Trace {
    // A trace that refutes one of its own hypotheses is void, and the next does without that one.
    // The third does without any, so that there is no fourth.
    let mut refuted = Vec::new();
    for attempt in 1.. {
        let before = refuted.len();
        let mut tracer = Tracer::new(subject, budget, &mut refuted);
        tracer.for_loop(&subject.nest.root);
        let trace = tracer.trace;
        if refuted.len() == before {
            return trace;
        }
        if attempt == 2 {
            for (label, shape) in subject.survey.loops.iter() {
                refuted.extend(shape.carried.iter().map(|carried| (label, carried.0)));
            }
        }
    }
    unreachable!("a trace without hypotheses refutes none")
}

impl<'a> Tracer<'a> {
    fn new(
        subject: Subject<'a>,
        budget: &'a mut Budget,
        refuted: &'a mut Vec<(Label, Cell)>,
    ) -> Self {
        let symbols = &subject.nest.symbols;
        let mut tracer = Tracer {
            subject,
            budget,
            trace: Trace {
                model: Model::default(),
                vars: symbols.vars.ids().map(|_| VarFacts::default()).collect(),
                max_trips: symbols.labels.ids().map(|_| 0).collect(),
                checks: Vec::new(),
            },
            state: State { context: None, cells: Vec::new(), sure: true },
            depth: 0,
            loops: Vec::new(),
            values: symbols.vars.ids().map(|_| None).collect(),
            depths: symbols.vars.ids().map(|_| 0).collect(),
            thorough: true,
            jumps: Vec::new(),
            functions: HashMap::new(),
            narrowed: HashMap::new(),
            hypotheses: Vec::new(),
            refuted,
        };
        for &var in &subject.relevance.host {
            if let Some(Some(constant)) = subject.values.get(var) {
                tracer.bind(var, Rc::new(Value::constant(*constant)), 0);
            }
        }
        tracer
    }

    fn block(&mut self, block: &[Stmt]) -> Flow {
        let declared = self.state.cells.len();
        let diverges = block.iter().any(|stmt| self.statement(stmt) == Flow::Diverges);
        self.state.cells.truncate(declared);
        if diverges { Flow::Diverges } else { Flow::Continues }
    }

    fn statement(&mut self, stmt: &Stmt) -> Flow {
        let symbols = &self.subject.nest.symbols;
        match &stmt.kind {
            StmtKind::Let(var, op) => self.define(*var, op, stmt.origin),
            StmtKind::Declare(cell, value) if self.subject.relevance.cells[*cell] => {
                let value = self.value(*value);
                self.state.cells.push((*cell, value));
            }
            StmtKind::Write(cell, value) => {
                let value = self.value(*value);
                self.set_cell(*cell, value);
            }
            StmtKind::Store(address, value) => {
                self.access(*address, symbols.ty(*value), AccessKind::Store, stmt.origin);
            }
            StmtKind::Atomic { address, value, old, .. } => {
                let ty = symbols.ty(*value);
                self.access(*address, ty, AccessKind::Atomic, stmt.origin);
                if let Some(old) = old {
                    let value = self.unknown(ty, self.depth);
                    self.bind(*old, Rc::new(value), self.depth);
                }
            }
            StmtKind::If { condition, then, otherwise } => {
                return self.branch(*condition, then, otherwise);
            }
            StmtKind::For(each) => self.for_loop(each),
            StmtKind::Loop(label, body) => self.open_loop(*label, body),
            StmtKind::Labelled(label, body) => return self.labelled(*label, body),
            StmtKind::Break(label) => return self.jump(*label),
            StmtKind::Continue(label) => {
                self.test_hypotheses(*label);
                return self.jump(*label);
            }
            StmtKind::Check(check) => return self.check(check),
            StmtKind::Declare(..)
            | StmtKind::Allocate(_)
            | StmtKind::Accumulate(..)
            | StmtKind::Print(..)
            | StmtKind::Barrier => {}
        }
        Flow::Continues
    }

    fn check(&mut self, check: &Check) -> Flow {
        let holds = self.condition(check.holds);
        if self.proves(&holds) {
            return Flow::Continues;
        }
        self.trace.checks.push(check.id);
        if holds == Formula::Constant(false) {
            return Flow::Diverges;
        }
        self.assume(holds, Source::Check);
        Flow::Continues
    }

    fn cell(&self, cell: Cell) -> Option<Rc<Value>> {
        self.state.cells.iter().rfind(|held| held.0 == cell).map(|held| held.1.clone())
    }

    fn set_cell(&mut self, cell: Cell, value: Rc<Value>) {
        if let Some(held) = self.state.cells.iter_mut().rfind(|held| held.0 == cell) {
            held.1 = value;
        }
    }

    fn assume(&mut self, formula: Formula, source: Source) {
        self.state.context = self.trace.model.assume(self.state.context, formula, source);
    }

    fn proves(&mut self, goal: &Formula) -> bool {
        self.trace.model.proves(self.state.context, goal, self.budget)
    }

    /// Narrows `bounds` of `form` by the context. It is `None` if this point is never reached.
    fn narrow(&mut self, form: &Linear, bounds: Interval) -> Option<Interval> {
        let (model, context) = (&self.trace.model, self.state.context);
        if !self.thorough || bounds.single().is_some() || !model.constrains(context, form) {
            return Some(bounds);
        }
        // The accesses of a stencil differ only in their constants, and so share one answer.
        let divisor = form.divisor();
        let mut core = Linear { terms: form.terms.clone(), constant: 0 };
        core.divide(divisor);
        let Some(range) = model.range(&core) else { return Some(bounds) };
        let narrowed = (self.narrowed.entry((context, core.terms.clone())))
            .or_insert_with(|| model.narrow(context, &core, range, self.budget));
        let narrowed =
            (*narrowed)?.scaled(divisor).and_then(|n| n.plus(Interval::point(form.constant)));
        Some(narrowed.map_or(bounds, |narrowed| narrowed.within(bounds)))
    }
}
