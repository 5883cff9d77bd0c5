//! Branches, jumps, and the points where their paths join.

use super::value::{Integer, MAX_CONDITION, Value};
use super::{Flow, State, Tracer};
use crate::analysis::Interval;
use crate::analysis::model::{Context, Depth, Source};
use crate::analysis::solver::Formula;
use crate::ir::{Atom, Comparison, Label, Stmt};
use crate::scalar::Scalar;
use std::rc::Rc;

/// One way to reach a join.
pub struct Edge {
    state: State,
    depth: Depth,
}

/// The value that something has along one edge.
struct Arm {
    /// It holds if that edge is taken.
    guard: Formula,
    context: Context,
    value: Rc<Value>,
}

impl Tracer<'_> {
    pub(super) fn jump(&mut self, label: Label) -> Flow {
        self.jumps.push((label, self.edge()));
        Flow::Diverges
    }

    fn edge(&self) -> Edge {
        Edge { state: self.state.clone(), depth: self.depth }
    }

    pub(super) fn branch(&mut self, condition: Atom, then: &[Stmt], otherwise: &[Stmt]) -> Flow {
        let condition = match self.condition(condition) {
            Formula::Constant(holds) => return self.block(if holds { then } else { otherwise }),
            condition => condition,
        };
        let (before, jumps) = (self.state.clone(), self.jumps.len());
        let guards = [condition.clone(), condition.negated()];
        let mut edges = Vec::new();
        for (guard, block) in guards.iter().zip([then, otherwise]) {
            self.state = State { sure: false, ..before.clone() };
            self.assume(guard.clone(), Source::Control);
            if self.block(block) == Flow::Continues {
                edges.push(self.edge());
            }
        }
        self.join(before, edges, Some(&guards), jumps)
    }

    pub(super) fn labelled(&mut self, label: Label, body: &[Stmt]) -> Flow {
        let (before, jumps) = (self.state.clone(), self.jumps.len());
        let flow = self.block(body);
        let mut edges = self.take_jumps(label);
        if flow == Flow::Continues {
            edges.push(self.edge());
        }
        self.join(before, edges, None, jumps)
    }

    pub(super) fn take_jumps(&mut self, label: Label) -> Vec<Edge> {
        self.jumps.extract_if(.., |jump| jump.0 == label).map(|jump| jump.1).collect()
    }

    /// Continues from `edges`, which all started at `before`, when there were `jumps` open jumps.
    /// `guards` are the condition of an `if` and its negation.
    fn join(
        &mut self,
        before: State,
        mut edges: Vec<Edge>,
        guards: Option<&[Formula; 2]>,
        jumps: usize,
    ) -> Flow {
        let escaped = self.jumps.len() > jumps;
        let sure = before.sure && !escaped;
        // An edge out of an inner loop speaks of that loop's counter, which means nothing here.
        let level = edges.iter().all(|edge| edge.depth == self.depth);
        match edges.len() {
            0 => {
                self.state = before;
                return Flow::Diverges;
            }
            1 if level => {
                self.state = State { sure, ..edges.swap_remove(0).state };
                self.state.cells.truncate(before.cells.len());
                return Flow::Continues;
            }
            _ => self.state = State { sure, ..before },
        }
        let paths: Vec<Formula> = edges.iter().map(|edge| self.path(edge)).collect();
        let any_path = Formula::any(paths.iter().cloned());
        let paths_serve = level && any_path.size() <= MAX_CONDITION;
        for at in 0..self.state.cells.len() {
            let (cell, value) = &self.state.cells[at];
            if edges.iter().all(|edge| Rc::ptr_eq(&edge.state.cells[at].1, value)) {
                continue;
            }
            let ty = self.subject.nest.symbols.cells[*cell].ty;
            let arm = |(edge, guard): (&Edge, &Formula)| Arm {
                guard: guard.clone(),
                context: edge.state.context,
                value: edge.state.cells[at].1.clone(),
            };
            let arms: Vec<Arm> =
                edges.iter().zip(guards.map_or(&paths[..], |g| g)).map(arm).collect();
            let value = if guards.is_some() {
                self.either(&arms[0], &arms[1], ty)
            } else if paths_serve {
                Value::of(ty, self.one_of(&arms, Some(any_path.negated()), ty))
            } else {
                let bounds = arms.iter().filter_map(|arm| arm.value.bounds(ty));
                let bounds = bounds.reduce(Interval::hull).unwrap_or(Interval::of(ty));
                Value::of(ty, self.somewhere_in(bounds, self.depth))
            };
            self.state.cells[at].1 = Rc::new(value);
        }
        if escaped && paths_serve {
            self.assume(any_path, Source::Control);
        }
        Flow::Continues
    }

    /// The branches that `edge` has taken since the current point.
    fn path(&self, edge: &Edge) -> Formula {
        let facts = self.trace.model.chain(edge.state.context);
        let since = facts.take_while(|&(id, _)| Some(id) != self.state.context).map(|fact| fact.1);
        let branches = since.filter(|fact| fact.source == Source::Control);
        Formula::all(branches.map(|fact| fact.formula.clone()))
    }

    pub(super) fn select(&mut self, condition: Atom, a: Atom, b: Atom, ty: Scalar) -> Value {
        let condition = match self.condition(condition) {
            Formula::Constant(holds) => {
                return Value::clone(&self.value(if holds { a } else { b }));
            }
            condition => condition,
        };
        let [a, b] = [(condition.clone(), a), (condition.negated(), b)].map(|(guard, atom)| Arm {
            context: self.trace.model.assume(self.state.context, guard.clone(), Source::Control),
            value: self.value(atom),
            guard,
        });
        self.either(&a, &b, ty)
    }

    /// The guard of `b` is the negation of that of `a`.
    fn either(&mut self, a: &Arm, b: &Arm, ty: Scalar) -> Value {
        if let (Value::Bool(then), Value::Bool(otherwise)) = (&*a.value, &*b.value) {
            return self.boolean(a.guard.choose(then.clone(), otherwise.clone()), self.depth);
        }
        Value::Exact(self.one_of([a, b], None, ty))
    }

    /// A symbol that has the value of the arm whose edge is taken. Unless exactly one guard always
    /// holds, `otherwise` says that none does.
    fn one_of<'v>(
        &mut self,
        arms: impl IntoIterator<Item = &'v Arm>,
        otherwise: Option<Formula>,
        ty: Scalar,
    ) -> Integer {
        let context = self.state.context;
        let mut cases = Vec::new();
        for arm in arms {
            self.state.context = arm.context;
            let Integer { form, bounds } = self.exact(&arm.value, ty);
            let bounds = self.narrow(&form, bounds).unwrap_or(bounds);
            cases.push((&arm.guard, Integer { form, bounds }));
        }
        self.state.context = context;
        let hull = |of: &dyn Fn(&Integer) -> Interval| {
            cases.iter().map(|case| of(&case.1)).reduce(Interval::hull).expect("a join has edges")
        };
        let (bounds, range) = (hull(&|x| x.bounds), hull(&|x| self.range(x)));
        if let Some(value) = bounds.single() {
            return Integer::constant(value);
        }
        let is_function = otherwise.is_none();
        let result = self.defined(range, |value| {
            let case = |(guard, x): &(&Formula, Integer)| {
                Formula::all([(*guard).clone(), Formula::compare(value, Comparison::Eq, &x.form)])
            };
            Formula::any(cases.iter().map(case).chain(otherwise))
        });
        if !is_function {
            let meaning = &mut self.trace.model.symbols[result.form.terms[0].0];
            (meaning.depth, meaning.faithful) = (self.depth, false);
        }
        Integer { bounds, ..result }
    }
}
