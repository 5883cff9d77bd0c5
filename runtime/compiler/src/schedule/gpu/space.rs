//! The points that a kernel covers, and what it does at each.

use crate::emit::{Fusion, fuse};
use crate::ir::*;
use crate::kernel::Given;
use crate::scalar::{Constant, Scalar};
use crate::schedule::keeps_order;
use crate::schedule::restructure::{self, Distribute, Effects, Freedom, peel, slice};
use crate::target::{Family, Target};
use std::collections::BTreeSet;

/// `body`, once for each point of a box. Neighbours on the last axis are neighbours in memory,
/// unless the space is ordered: its axes are then in the plain loop's order.
#[derive(Clone)]
pub struct Space {
    pub axes: Vec<Axis>,
    pub body: Block,
    pub ordered: bool,
}

#[derive(Clone, Copy)]
pub struct Axis {
    pub label: Label,
    pub counter: Var,
    /// Without them the loop's bounds depend on outer indices. The counter then runs from zero over
    /// the most iterations that the loop can have, and the body is guarded.
    pub bounds: Option<[Atom; 2]>,
}

impl Axis {
    pub fn start(&self, given: &Given) -> u64 {
        self.bounds.map_or(0, |[start, _]| given.number(start))
    }

    pub fn trips(&self, given: &Given) -> u64 {
        match self.bounds {
            Some([start, end]) => given.trips(start, end),
            None => given.proof.max_trips(self.label),
        }
    }
}

impl From<restructure::Axis> for Axis {
    fn from(axis: restructure::Axis) -> Axis {
        Axis { label: axis.label, counter: axis.counter, bounds: Some([axis.start, axis.end]) }
    }
}

/// The spaces that do the work of `root`, one after another.
pub fn stages(symbols: &mut Symbols, root: For, freedom: &Freedom, target: &Target) -> Vec<Space> {
    let ordered = keeps_order(&root.body);
    if ordered || target.family == Family::Cpu {
        let (axis, body) = peel(symbols, root);
        return vec![Space { axes: vec![axis.into()], body, ordered }];
    }
    let stages = restructure::restructure(symbols, root, &mut freedom.clone(), Distribute::Freely);
    let space = |stage: restructure::Stage| Space {
        axes: stage.axes.into_iter().map(Axis::from).collect(),
        body: stage.body,
        ordered,
    };
    stages.into_iter().map(space).collect()
}

/// Gives each space variables of its own, and fuses its products. Both come before any shape, so
/// that all shapes compute the same.
pub fn separate(symbols: &mut Symbols, spaces: &mut [Space], fast_math: bool, target: &Target) {
    for (position, space) in spaces.iter_mut().enumerate() {
        if position > 0 {
            let mut renamer = Renamer::default();
            for axis in &mut space.axes {
                let fresh = symbols.vars.push(symbols.vars[axis.counter].clone());
                renamer.vars.insert(std::mem::replace(&mut axis.counter, fresh), fresh.into());
            }
            space.body = renamer.block(symbols, &space.body);
        }
        if fast_math && Fusion::of(target) == Fusion::Required {
            fuse(symbols, &mut space.body, Fusion::Required);
            restructure::prune(&mut space.body);
        }
    }
}

impl Space {
    /// The axis along which items are neighbours.
    pub fn x(&self) -> &Axis {
        self.axes.last().expect("a space has an axis")
    }

    /// The axis before that.
    pub fn y(&self) -> Option<&Axis> {
        self.axes.iter().rev().nth(1)
    }

    pub fn points(&self, given: &Given) -> f64 {
        self.axes.iter().map(|axis| axis.trips(given) as f64).product()
    }

    /// The variables that the host gives.
    pub fn host(&self) -> BTreeSet<Var> {
        let mut host = Effects::of(&self.body).free;
        self.axes.iter().for_each(|axis| _ = host.remove(&axis.counter));
        host
    }

    /// Makes axes of the loops that are perfectly nested in the body, as long as `spreads` agrees.
    pub fn deepen(&mut self, symbols: &mut Symbols, mut spreads: impl FnMut(&Space, &For) -> bool) {
        let mut inside = None;
        while let Some((last, lets)) = self.body.split_last()
            && let StmtKind::For(each) = &last.kind
            && self.can_sink(lets, each)
            && spreads(self, each)
        {
            let (each, host) = (each.clone(), self.host());
            self.body.pop();
            let (axis, body) = peel(symbols, each);
            if [axis.start, axis.end].iter().all(|a| a.var().is_none_or(|v| host.contains(&v))) {
                self.axes.push(axis.into());
            } else {
                let offset = symbols.var(Scalar::U64);
                self.axes.push(Axis { label: axis.label, counter: offset, bounds: None });
                inside.get_or_insert_with(Vec::new).push(self.guard(symbols, axis, offset));
            }
            self.body.extend(body);
        }
        for (position, holds) in inside.into_iter().flatten().rev() {
            let (then, otherwise) = (self.body.split_off(position), Block::new());
            self.body
                .push(Stmt::new(StmtKind::If { condition: holds, then, otherwise }, Origin::NONE));
        }
    }

    /// Appends the test that `offset` is within a loop's bounds, and its counter. Gives where the
    /// guarded statements begin, and the test.
    fn guard(
        &mut self,
        symbols: &mut Symbols,
        of: restructure::Axis,
        offset: Var,
    ) -> (usize, Atom) {
        let mut b = Builder::new(symbols, Origin::NONE);
        let end = b.max(of.start, of.end);
        let trips = b.sub(end, of.start);
        let holds = b.compare(Comparison::Lt, offset, trips);
        let position = self.body.len() + b.block.len();
        b.push(StmtKind::Let(of.counter, Op::Binary(Binary::Add, of.start, offset.into())));
        self.body.extend(b.finish());
        (position, holds)
    }

    /// Whether every iteration of `each` can compute `lets` for itself, and its bounds change so
    /// smoothly that a box around them is not much larger than they are.
    fn can_sink(&self, lets: &[Stmt], each: &For) -> bool {
        use Binary::*;
        let effects = Effects::of(&self.body);
        let repeatable =
            |stmt: &Stmt| matches!(&stmt.kind, StmtKind::Let(_, op) if effects.spares(op));
        let smooth = |stmt: &Stmt| match stmt.kind {
            StmtKind::Let(_, Op::Binary(op, ..)) => matches!(op, Add | Sub | Mul | Min | Max),
            StmtKind::Let(_, Op::Compare(op, ..)) => !matches!(op, Comparison::Eq | Comparison::Ne),
            StmtKind::Let(_, Op::Select(_, a, b)) => [a, b].contains(&Constant::u64(0).into()),
            _ => matches!(stmt.kind, StmtKind::Let(_, Op::Copy(_) | Op::Cast(_))),
        };
        lets.iter().all(repeatable) && slice(lets, &[each.start, each.end]).iter().all(smooth)
    }
}
