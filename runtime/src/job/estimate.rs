//! A quick estimate of a launch's work, which needs neither the analysis nor a device.
//!
//! Only the operations that lead to the bounds of loops are evaluated, with each counter at the
//! middle of its range. That gives the true count for rectangles and triangles.

use offload_compiler::interpret::evaluate;
use offload_compiler::ir::{
    self, Atom, For, Input, Nest, Op, Stmt, StmtKind, Symbols, Values, Var,
};
use offload_compiler::scalar::{Constant, Scalar};
use offload_compiler::{Id, schedule};
use smallvec::SmallVec;
use std::collections::HashMap;

/// The rounds of a loop whose length depends on the data.
const GUESSED_ROUNDS: f64 = 64.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Estimate {
    /// Simple instructions of the plain loop.
    pub operations: f64,
    pub flops: f64,
    /// Some loop's length depends on the data.
    pub guessed: bool,
}

/// Where the values that the host has come from.
#[derive(Clone, Copy)]
pub(crate) enum Known<'a, F> {
    Inputs(F),
    Prologue(&'a Values),
}

/// A straight-line program. Each step fills the next slot, and its variables number slots.
#[derive(Default)]
pub(crate) struct Estimator {
    steps: Vec<Step>,
    /// Each comes after the loop around it.
    loops: Vec<Rounds>,
    /// A bound depends on a part of the prologue that is more than arithmetic.
    pub needs_prologue: bool,
    /// Floats are computed under a condition.
    pub branches: bool,
}

enum Step {
    Input(Var, Input, Scalar),
    Prologue(Var),
    Compute(Op, Scalar),
    Middle(Atom, Atom),
}

struct Rounds {
    parent: Option<usize>,
    bounds: Option<(Atom, Atom)>,
    /// The share of the parent's rounds that reach it.
    share: f64,
    /// Of one round, without the loops inside.
    operations: f64,
    flops: f64,
}

/// What is needed while the estimator is made.
struct Slicer<'a> {
    nest: &'a Nest,
    definitions: HashMap<Var, &'a StmtKind>,
    slots: HashMap<Var, Option<Atom>>,
    estimator: Estimator,
}

impl Estimator {
    pub fn new(nest: &Nest) -> Estimator {
        let mut slicer = Slicer {
            nest,
            definitions: HashMap::new(),
            slots: HashMap::new(),
            estimator: Estimator::default(),
        };
        for block in [&nest.prologue, &nest.root.body] {
            ir::walk(block, &mut |stmt| {
                slicer.definitions.extend(stmt.defines().map(|var| (var, &stmt.kind)));
            });
        }
        slicer.count(None, 1.0, Some(&nest.root), &nest.root.body);
        slicer.estimator
    }

    /// A digest of the inputs that the estimate depends on, unless it needs the prologue.
    #[inline]
    pub fn digest(&self, mut read: impl FnMut(Input, Scalar) -> u64) -> u64 {
        self.steps.iter().fold(1, |digest: u64, step| match *step {
            Step::Input(_, input, ty) => {
                (digest.rotate_left(23) ^ read(input, ty)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
            }
            _ => digest,
        })
    }

    pub fn given(&self, values: &Values) -> Estimate {
        self.estimate(Known::<fn(Input, Scalar) -> Constant>::Prologue(values))
    }

    #[inline]
    pub fn estimate(&self, mut known: Known<impl FnMut(Input, Scalar) -> Constant>) -> Estimate {
        let mut slots = SmallVec::<[Option<Constant>; 16]>::new();
        let value = |slots: &[Option<Constant>], atom| match atom {
            Atom::Const(constant) => Some(constant),
            Atom::Var(slot) => slots[slot.index()],
        };
        let range = |slots: &[Option<Constant>], (start, end)| {
            Some((value(slots, start)?.bits(), value(slots, end)?.bits()))
        };
        for step in &self.steps {
            let result = match (step, &mut known) {
                (Step::Input(_, input, ty), Known::Inputs(read)) => Some(read(*input, *ty)),
                (Step::Input(var, ..) | Step::Prologue(var), Known::Prologue(values)) => {
                    values[*var]
                }
                (Step::Prologue(_), Known::Inputs(_)) => None,
                (Step::Compute(op, ty), _) => evaluate(op, *ty, |atom| value(&slots, atom)),
                (Step::Middle(start, end), _) => range(&slots, (*start, *end))
                    .map(|(start, end)| Constant::u64(start.midpoint(end.max(start)))),
            };
            slots.push(result);
        }
        let (mut total, mut rounds) = (Estimate::default(), SmallVec::<[f64; 8]>::new());
        for each in &self.loops {
            let bounds = each.bounds.and_then(|bounds| range(&slots, bounds));
            let own =
                bounds.map_or(GUESSED_ROUNDS, |(start, end)| end.saturating_sub(start) as f64);
            let all = own * each.share * each.parent.map_or(1.0, |parent| rounds[parent]);
            total.operations += all * each.operations;
            total.flops += all * each.flops;
            total.guessed |= bounds.is_none();
            rounds.push(all);
        }
        total
    }
}

impl Slicer<'_> {
    fn count(&mut self, parent: Option<usize>, share: f64, each: Option<&For>, body: &[Stmt]) {
        let mut bounds = each.and_then(|each| Some((self.slot(each.start)?, self.slot(each.end)?)));
        if let Some(each) = each {
            let middle = bounds.map(|(start, end)| self.push(Step::Middle(start, end)));
            self.slots.insert(each.counter, middle);
            let leaves = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Break(to) if to == each.label);
            bounds = bounds.filter(|_| !ir::any(body, &mut { leaves }));
        }
        self.estimator.loops.push(Rounds { parent, bounds, share, operations: 1.0, flops: 0.0 });
        self.block(self.estimator.loops.len() - 1, 1.0, body);
    }

    fn block(&mut self, within: usize, share: f64, block: &[Stmt]) {
        for stmt in block {
            match &stmt.kind {
                StmtKind::For(each) => self.count(Some(within), share, Some(each), &each.body),
                StmtKind::Loop(_, body) => self.count(Some(within), share, None, body),
                StmtKind::Labelled(_, body) => self.block(within, share, body),
                StmtKind::If { then, otherwise, .. } => {
                    // A guard with no other side mostly holds.
                    let share = if otherwise.is_empty() { share } else { share / 2.0 };
                    let flops = |slicer: &Self| {
                        slicer.estimator.loops[within..].iter().map(|each| each.flops).sum::<f64>()
                    };
                    let before = flops(self);
                    self.block(within, share, then);
                    self.block(within, share, otherwise);
                    self.estimator.branches |= flops(self) > before;
                }
                kind => {
                    let (operations, flops) = weight(&self.nest.symbols, kind);
                    self.estimator.loops[within].operations += share * operations;
                    self.estimator.loops[within].flops += share * flops;
                }
            }
        }
    }

    /// The slot that holds `atom`, unless it depends on the data.
    fn slot(&mut self, atom: Atom) -> Option<Atom> {
        let Atom::Var(var) = atom else { return Some(atom) };
        if let Some(&slot) = self.slots.get(&var) {
            return slot;
        }
        let ty = self.nest.symbols.vars[var].ty;
        let step = match self.definitions.get(&var).copied() {
            None => {
                let input = self.nest.inputs.iter().find(|input| input.0 == var);
                input.map(|&(_, input)| Step::Input(var, input, ty))
            }
            Some(StmtKind::Let(_, op)) if op.is_pure() => {
                let (mut op, mut known) = (op.clone(), true);
                op.map_operands(|operand| {
                    let slot = self.slot(operand);
                    known &= slot.is_some();
                    slot.unwrap_or(operand)
                });
                known.then_some(Step::Compute(op, ty))
            }
            Some(_) => {
                let on_host = self.nest.prologue.iter().any(|stmt| stmt.defines() == Some(var));
                self.estimator.needs_prologue |= on_host;
                on_host.then_some(Step::Prologue(var))
            }
        };
        let slot = step.map(|step| self.push(step));
        self.slots.insert(var, slot);
        slot
    }

    fn push(&mut self, step: Step) -> Atom {
        self.estimator.steps.push(step);
        Var::new(self.estimator.steps.len() - 1).into()
    }
}

/// The instructions and the float operations of a simple statement.
fn weight(symbols: &Symbols, kind: &StmtKind) -> (f64, f64) {
    match kind {
        StmtKind::Let(var, op) => {
            let flops = match op {
                Op::Unary(..) | Op::Binary(..) => 1.0,
                Op::MulAdd(..) => 2.0,
                _ => 0.0,
            };
            (schedule::cost(op), if symbols.vars[*var].ty.is_float() { flops } else { 0.0 })
        }
        StmtKind::Accumulate(id, _) => (1.0, symbols.reductions[*id].ty.is_float().into()),
        StmtKind::Atomic { value, .. } => (2.0, symbols.ty(*value).is_float().into()),
        StmtKind::Store(..) => (1.0, 0.0),
        _ => (0.0, 0.0),
    }
}
