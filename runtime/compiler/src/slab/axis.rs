//! Finds the loops along which a nest can be cut.

use super::Subject;
use crate::analysis::{Proof, Window};
use crate::ir::{Atom, For, Label, Nest, Op, Stmt, StmtKind, Values, any, walk};
use std::ops::Range;

/// A loop, and the places at which it is cut.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Axis {
    pub label: Label,
    /// Values of its counter in ascending order, from its start to its end.
    bounds: Vec<u64>,
}

impl Axis {
    pub fn parts(&self) -> usize {
        self.bounds.len() - 1
    }

    pub fn part(&self, number: usize) -> Range<u64> {
        self.bounds[number]..self.bounds[number + 1]
    }

    pub fn trips(&self) -> u64 {
        self.bounds[self.parts()] - self.bounds[0]
    }

    /// The loop in up to `parts` parts of about the same length.
    pub fn evenly(&self, parts: usize) -> Axis {
        self.in_proportion(&vec![1; self.trips().clamp(1, parts as u64) as usize])
    }

    /// The loop in one part for each share, less those that would be empty.
    pub fn in_proportion(&self, shares: &[u64]) -> Axis {
        let (start, trips) = (self.bounds[0], self.trips());
        let total: u128 = shares.iter().map(|&share| u128::from(share)).sum();
        // Long parts start at round numbers, so that they suit the same vectors and tiles.
        let grain = 1 << (trips / shares.len() as u64 / 16).clamp(1, 256).ilog2();
        let (mut bounds, mut before) = (vec![start], 0);
        for &share in &shares[..shares.len() - 1] {
            before += u128::from(share);
            bounds.push(start + (u128::from(trips) * before / total) as u64 / grain * grain);
        }
        bounds.dedup();
        bounds.push(start + trips);
        Axis { label: self.label, bounds }
    }
}

/// A loop in one part, if the host knows its bounds.
fn whole(each: &For, values: &Values) -> Option<Axis> {
    let value = |atom| match atom {
        Atom::Const(constant) => Some(constant.bits()),
        Atom::Var(var) => values[var].map(|constant| constant.bits()),
    };
    let (start, end) = (value(each.start)?, value(each.end)?);
    Some(Axis { label: each.label, bounds: vec![start, end.max(start)] })
}

/// The root in one part. It can always be cut.
pub fn root(Subject { nest, values, window, .. }: Subject) -> Axis {
    match window {
        Some(Window { label, start, end }) => Axis { label, bounds: vec![start, end] },
        None => whole(&nest.root, values).expect("the host knows the bounds of the root"),
    }
}

/// The loops that can be cut, each in one part: the root, and then inner ones from the outside in.
pub fn axes(subject: Subject) -> Vec<Axis> {
    let Subject { nest, values, proof, .. } = subject;
    let mut axes = vec![root(subject)];
    if !keeps_order(nest, proof) {
        let all = effects(subject, &nest.root.body);
        walk(&nest.root.body, &mut |stmt| {
            // What lies outside the loop runs again in every slab, so it must have no effect.
            if let StmtKind::For(each) = &stmt.kind
                && proof.is_parallel(each.label)
                && effects(subject, &each.body) == all
                && let Some(axis) = whole(each, values)
                && proof.parallel_across(each.label, nest.root.label)
            {
                axes.push(axis);
            }
        });
    }
    axes
}

/// Whether the results depend on the order of iterations, which only cuts of the root keep.
fn keeps_order(nest: &Nest, proof: &Proof) -> bool {
    !proof.checks().is_empty()
        || any(&nest.root.body, &mut |stmt| match &stmt.kind {
            StmtKind::Print(..) => true,
            StmtKind::Accumulate(_, values) => values.len() > 1,
            _ => false,
        })
}

/// Counts the statements that change a result, or read what the nest changes.
fn effects(Subject { nest, proof, .. }: Subject, block: &[Stmt]) -> usize {
    let is_output = |buffer| {
        nest.symbols.buffers[buffer].is_captured() && !proof.footprint(buffer).written.is_empty()
    };
    let mut count = 0;
    walk(block, &mut |stmt| {
        count += usize::from(match &stmt.kind {
            StmtKind::Let(_, Op::Load(address))
            | StmtKind::Store(address, _)
            | StmtKind::Atomic { address, .. } => is_output(address.buffer),
            StmtKind::Accumulate(..) => true,
            _ => false,
        });
    });
    count
}

/// Whether an iteration after a fault might run for ever. No slab may then start before the
/// earlier ones are known to have ended well.
pub fn may_never_end(nest: &Nest, proof: &Proof) -> bool {
    !proof.checks().is_empty()
        && any(&nest.root.body, &mut |stmt| match &stmt.kind {
            StmtKind::Loop(..) => true,
            StmtKind::For(each) => proof.max_trips(each.label) > 1 << 32,
            _ => false,
        })
}
