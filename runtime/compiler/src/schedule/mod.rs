//! Chooses a schedule for a device, and applies it.
//!
//! [`choose`] looks at the sizes of a launch, and writes down in a [`Schedule`] whatever the kernels
//! may rely on. [`compile`] sees nothing but that, so its program serves every launch that chooses
//! the same schedule.

pub mod cpu;
mod gpu;
pub mod restructure;
pub mod stride;
mod structure;
mod support;
mod transform;
mod work;

pub use gpu::Feature;
pub use transform::Transform;
pub use work::{Work, cost, lines, work};

use crate::Table;
use crate::analysis::{Proof, Window};
use crate::ir::*;
use crate::kernel::{Given, Module, Plan, Program, Unsupported};
use crate::scalar::Scalar;
use crate::target::{Family, Target};

/// How a nest runs on one device. It holds everything that the source depends on, and no size.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Schedule {
    /// The checks that may fail, in ascending order.
    checks: Vec<CheckId>,
    /// The loop whose bounds are those of a window.
    window: Option<Label>,
    /// See [`Module::polled`].
    polled: Vec<Label>,
    shape: Shape,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Shape {
    Cpu(cpu::Plan),
    Gpu(gpu::Plan),
}

/// Where a slice or an inline buffer lies on the device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Placement {
    /// A power of two that divides the address which the array's first byte has, or would have.
    /// More than 16 makes no difference.
    pub alignment: u32,
    /// The whole device buffer is at most [`Placement::SMALL`] bytes.
    pub small: bool,
}

impl Placement {
    /// Buffers up to this size may go in constant memory.
    pub const SMALL: u64 = 4096;
    /// Holds of any buffer.
    pub const UNKNOWN: Placement = Placement { alignment: 1, small: false };
}

/// Everything that the choice of a schedule depends on.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub nest: &'a Nest,
    pub proof: &'a Proof,
    /// Only the [`relevant`](crate::analysis::relevant) ones and the `group` clause's are read.
    pub values: &'a Values,
    /// The proof's window. That of an ordered nest must be on its root.
    pub window: Option<Window>,
    pub target: &'a Target,
    /// Buffers past the end of the table are [`Placement::UNKNOWN`].
    pub placements: &'a Table<BufferId, Placement>,
    /// Offer every shape that is legal, whether or not it pays at these sizes. For tests and tuning.
    /// Reductions and `fast_math` may then round differently from one candidate to the next.
    pub exhaustive: bool,
}

impl Request<'_> {
    /// Whether the launch lasts long enough for its shape to matter.
    fn is_large(&self) -> bool {
        self.exhaustive || work(self.nest, self.proof).operations >= 2e6
    }

    pub fn placement(&self, buffer: BufferId) -> Placement {
        self.placements.get(buffer).copied().unwrap_or(Placement::UNKNOWN)
    }
}

/// At least one schedule, the most promising first. All give the same bits, so a runtime may time
/// each on a launch of its own. If one fails to compile or to launch, the next may not.
pub fn choose(request: &Request) -> Result<Vec<Schedule>, Unsupported> {
    let Request { nest, proof, values, window, target, .. } = *request;
    support::check(nest, target)?;
    let checks = proof.checks().to_vec();
    let polled = if checks.is_empty() { Vec::new() } else { long_loops(nest, proof) };
    let label = window.map(|window| window.label);
    let (prepared, bounds) = prepare(nest, &checks, label);
    if keeps_order(&prepared.root.body) && label.is_some_and(|label| label != nest.root.label) {
        return Err(Unsupported::new("its iterations must keep their order, so it cannot be cut"));
    }
    let given = Given { values, proof, window: window.zip(bounds) };
    let mut shapes = Vec::new();
    if target.family == Family::Cpu {
        shapes.extend(cpu::choose(request, &prepared, &given, &polled).into_iter().map(Shape::Cpu));
    }
    if shapes.is_empty() {
        shapes
            .extend(gpu::choose(request, &prepared, &given, &polled)?.into_iter().map(Shape::Gpu));
    }
    let schedule =
        |shape| Schedule { checks: checks.clone(), window: label, polled: polled.clone(), shape };
    Ok(shapes.into_iter().map(schedule).collect())
}

/// The kernels of a schedule.
pub fn compile(nest: &Nest, schedule: &Schedule, target: &Target) -> Result<Program, Unsupported> {
    let (nest, window) = prepare(nest, &schedule.checks, schedule.window);
    let mut module = Module::new(nest.symbols, nest.fast_math);
    module.window = window;
    module.polled.clone_from(&schedule.polled);
    match &schedule.shape {
        Shape::Cpu(plan) => cpu::compile(&mut module, plan, target),
        Shape::Gpu(plan) => gpu::compile(&mut module, plan),
    }
    module.finish(target)
}

/// The grids, arguments and scratch memory of a program, for the values at hand.
pub fn launches(
    nest: &Nest,
    program: &Program,
    proof: &Proof,
    values: &Values,
    window: Option<Window>,
) -> Plan {
    let lines = if nest.symbols.messages.is_empty() { 0 } else { work::lines(nest, proof) };
    program.plan(values, proof, window, lines)
}

impl Schedule {
    /// Whether the two are known to combine the terms of a reduction in the same order.
    pub fn rounds_like(&self, other: &Schedule) -> bool {
        matches!((&self.shape, &other.shape), (Shape::Cpu(a), Shape::Cpu(b)) if a.computes_like(b))
    }

    /// What the schedule is made of. That of a CPU lists only its transforms.
    pub fn features(&self) -> Vec<Feature> {
        match &self.shape {
            Shape::Cpu(plan) => plan.transforms.iter().copied().map(Feature::Made).collect(),
            Shape::Gpu(plan) => plan.features(),
        }
    }

    /// Sentences for a report, in the user's names.
    pub fn describe(&self, nest: &Nest) -> Vec<String> {
        let mut lines = match &self.shape {
            Shape::Cpu(plan) => plan.describe(),
            Shape::Gpu(plan) => plan.describe(),
        };
        let mut checked: Vec<_> =
            self.checks.iter().map(|&id| nest.symbols.checks[id].origin.line).collect();
        checked.sort_unstable();
        checked.dedup();
        if !checked.is_empty() {
            let plural = if checked.len() > 1 { "s" } else { "" };
            let checked: Vec<_> = checked.iter().map(u32::to_string).collect();
            lines.push(format!(
                "the kernel checks for faults at line{plural} {}",
                checked.join(", ")
            ));
        }
        lines
    }
}

/// Whether a body checks, prints or has a reduction with companions. Its results then depend on the
/// order of its iterations, so only the root and the loops perfectly nested in it spread.
fn keeps_order(body: &[Stmt]) -> bool {
    any(body, &mut |stmt| match &stmt.kind {
        StmtKind::Check(_) | StmtKind::Print(..) => true,
        StmtKind::Accumulate(_, values) => values.len() > 1,
        _ => false,
    })
}

/// The nest without the checks that cannot fail, and with two new variables as its window's bounds.
fn prepare(nest: &Nest, checks: &[CheckId], window: Option<Label>) -> (Nest, Option<[Var; 2]>) {
    let mut nest = nest.clone();
    retain(&mut nest.root.body, &mut |stmt| match &stmt.kind {
        StmtKind::Check(check) => checks.binary_search(&check.id).is_ok(),
        _ => true,
    });
    prune(&mut nest.root.body);
    let Some(label) = window else { return (nest, None) };
    let bounds = ["window_start", "window_end"].map(|name| nest.symbols.named(name, Scalar::U64));
    nest.root.walk_loops(|each| {
        if each.label == label {
            [each.start, each.end] = bounds.map(Atom::from);
        }
    });
    (nest, Some(bounds))
}

/// The inner loops that may run for longer than a fault's report should wait.
fn long_loops(nest: &Nest, proof: &Proof) -> Vec<Label> {
    let mut labels = Vec::new();
    walk(&nest.root.body, &mut |stmt| match &stmt.kind {
        StmtKind::For(each) if proof.max_trips(each.label) > 1 << 32 && !indexes(each, proof) => {
            labels.push(each.label);
        }
        _ => {}
    });
    labels
}

/// Whether each round first checks its counter against a modest length, as the row of a sparse
/// matrix does. The loop then ends or faults within that many rounds.
fn indexes(each: &For, proof: &Proof) -> bool {
    let mut straight = each
        .body
        .iter()
        .take_while(|stmt| matches!(stmt.kind, StmtKind::Let(..) | StmtKind::Check(_)));
    let mut bounds = Vec::new();
    straight.any(|stmt| match &stmt.kind {
        &StmtKind::Let(var, Op::Compare(Comparison::Lt, index, len)) => {
            let modest = proof.interval(len).is_some_and(|len| len.high <= 1 << 32);
            bounds.extend((index == each.counter.into() && modest).then_some(Atom::from(var)));
            false
        }
        StmtKind::Check(check) => bounds.contains(&check.holds),
        _ => false,
    })
}
