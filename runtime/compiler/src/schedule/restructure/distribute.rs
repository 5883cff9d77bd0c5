//! Finds the axes of a nest, and splits an imperfect nest into stages that have more of them.

use super::{Axis, Distribute, Effects, Freedom, Stage, is_smooth};
use crate::ir::*;
use std::collections::BTreeSet;

/// A loop of so few iterations, by its constant bounds, is better unrolled than spread.
const SHORT: i128 = 4;
/// Each stage is a kernel to build and to launch.
const MOST_PARTS: usize = 4;

pub fn stages(
    symbols: &mut Symbols,
    root: For,
    freedom: &Freedom,
    distribute: Distribute,
) -> Vec<Stage> {
    let mut host = Effects::of(&root.body).free;
    host.remove(&root.counter);
    let mut splitter = Splitter { symbols, freedom, distribute, host, stages: Vec::new() };
    splitter.enter(Vec::new(), Block::new(), root);
    splitter.stages
}

/// Takes a loop apart. A `Continue` of it becomes a jump to the end of the body.
pub fn peel(symbols: &mut Symbols, mut each: For) -> (Axis, Block) {
    (Axis::of(&each), each.take_round(symbols))
}

struct Splitter<'a> {
    symbols: &'a mut Symbols,
    freedom: &'a Freedom,
    distribute: Distribute,
    host: BTreeSet<Var>,
    stages: Vec<Stage>,
}

impl Splitter<'_> {
    /// Makes an axis of `each`, and sinks the `lets` that come before it.
    fn enter(&mut self, mut axes: Vec<Axis>, mut body: Block, each: For) {
        let (axis, inside) = peel(self.symbols, each);
        axes.push(axis);
        body.extend(inside);
        prune(&mut body);
        let Some(parts) = self.parts(&body) else {
            return self.stages.push(Stage { axes, body });
        };
        for mut part in parts {
            match part.pop_if(|last| self.is_axis(last)) {
                Some(Stmt { kind: StmtKind::For(inner), .. }) => {
                    self.enter(axes.clone(), part, inner)
                }
                _ => {
                    prune(&mut part);
                    self.stages.push(Stage { axes: axes.clone(), body: part });
                }
            }
        }
    }

    fn is_axis(&self, stmt: &Stmt) -> bool {
        let StmtKind::For(each) = &stmt.kind else { return false };
        let known = |bound: Atom| bound.var().is_none_or(|var| self.host.contains(&var));
        let short =
            each.start.integer().zip(each.end.integer()).is_some_and(|(a, b)| b - a <= SHORT);
        self.freedom.is_parallel(each.label) && known(each.start) && known(each.end) && !short
    }

    /// Cuts `body` before and after each loop that could be an axis. Every part begins with the
    /// definitions from earlier parts that can be computed again, and must need no others.
    fn parts(&self, body: &[Stmt]) -> Option<Vec<Block>> {
        let is_ragged = |stmt: &Stmt| {
            let StmtKind::For(each) = &stmt.kind else { return false };
            let follows = |bound: Atom| bound.var().is_some_and(|var| !self.host.contains(&var));
            self.distribute == Distribute::Ragged
                && self.freedom.is_parallel(each.label)
                && (follows(each.start) || follows(each.end))
                && is_smooth(body, each)
        };
        if !body.iter().any(|stmt| self.is_axis(stmt) || is_ragged(stmt)) {
            return None;
        }
        let effects = Effects::of(body);
        let (mut parts, mut shared, mut open) = (Vec::new(), Block::new(), None::<Block>);
        let mut private = BTreeSet::new();
        for stmt in body {
            let repeatable = matches!(&stmt.kind, StmtKind::Let(_, op)
                if effects.spares(op) && !matches!(op, Op::Read(_))
                    && op.operands().iter().all(|atom| atom.var().is_none_or(|v| !private.contains(&v))));
            if matches!(stmt.kind, StmtKind::Allocate(_)) {
                return None;
            } else if repeatable {
                shared.push(stmt.clone());
                open.iter_mut().for_each(|part| part.push(stmt.clone()));
            } else if self.is_axis(stmt) || is_ragged(stmt) {
                parts.extend(open.take());
                parts.push(shared.iter().chain([stmt]).cloned().collect());
            } else {
                private.extend(stmt.defines());
                open.get_or_insert_with(|| shared.clone()).push(stmt.clone());
            }
        }
        parts.extend(open);
        let stands_alone = |part: &Block| {
            let Effects { free, read, written, .. } = Effects::of(part);
            free.is_disjoint(&private) && read.is_empty() && written.is_empty()
        };
        let splits = matches!(self.distribute, Distribute::Freely | Distribute::Ragged)
            && !effects.accumulates;
        let most = if splits { MOST_PARTS } else { 1 };
        (parts.len() <= most && parts.iter().all(stands_alone)).then_some(parts)
    }
}
