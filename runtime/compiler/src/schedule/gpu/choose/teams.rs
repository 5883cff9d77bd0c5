//! The teams that suit a space.

use super::grids::{ACCESS, SCATTERED};
use super::{RESIDENT, Setting};
use crate::ir::*;
use crate::schedule::gpu::Shape;
use crate::schedule::gpu::access::Accesses;
use crate::schedule::gpu::inner::Inner;
use crate::schedule::gpu::speculate;
use crate::schedule::gpu::teams::Teams;
use crate::schedule::restructure::Effects;
use crate::schedule::work::cost;
use std::collections::HashSet;

const ITEMS: u64 = 256;
const WARP: u64 = 32;
/// The items and the points of a team.
const SHAPES: [(u64, u64); 7] = [(2, 1), (4, 1), (8, 1), (16, 1), (32, 1), (256, 1), (32, 4)];
/// What it costs a member to start, to wait at the barrier and to be added up.
const MEMBER: f64 = 140.0;

impl Setting<'_> {
    pub(super) fn teams(&self) -> Vec<(f64, Shape)> {
        let found = Inner::find(self.symbols, self.space, self.request.nest.fast_math);
        let Some((reduction, each)) = found else { return Vec::new() };
        // What follows the loop may run on a sum that a fault has cut short, so it must end.
        let long =
            |stmt: &Stmt| stmt.label().is_some_and(|l| l != each.label && self.polled.contains(&l));
        let items = 1 << ITEMS.min(self.most_items()).ilog2();
        if any(&self.space.body, &mut |stmt| long(stmt))
            || self.must_run_alone() && !self.request.exhaustive
        {
            return Vec::new();
        }
        let sizes =
            reduction.cells.iter().map(|&(cell, _)| self.symbols.cells[cell].ty.size() as u64);
        let bytes: u64 = sizes.clone().sum();
        let regular = self.given.value(each.start).and(self.given.value(each.end)).is_some();
        let rounds = self.rounds(each);
        let speculates = Effects::of(&each.body).checks
            && !self.polled.contains(&each.label)
            && speculate::suits(self.symbols, &each.body);
        let priced = |(size, points): (u64, u64)| {
            let shuffles = self.request.target.nvidia
                && size <= WARP
                && items >= WARP
                && sizes.clone().all(|size| size >= 4);
            let fits =
                size <= items && (points * bytes + 8) * items <= self.request.target.local_bytes;
            if !fits || points > 1 && (self.space.ordered || !regular || self.branches()) {
                return None;
            }
            let (reduction, accesses) = (reduction.clone(), self.shared_accesses(points));
            let teams = Teams {
                reduction,
                size,
                count: items / size,
                points,
                accesses,
                shuffles,
                speculates,
            };
            let batch = (size * if speculates { speculate::ROUNDS as u64 } else { 1 }) as f64;
            let busy = if regular { (rounds / batch).ceil() * batch } else { rounds + batch / 2.0 };
            // A warp takes as long as the longest of its teams' loops.
            let uneven =
                if regular { 1.0 } else { 1.0 + 0.15 * (WARP / size).max(1).ilog2() as f64 };
            let member = if shuffles { MEMBER / 2.0 } else { MEMBER };
            let cost = busy * uneven * self.round_cost(each, size, points) + member * size as f64;
            let needed = 1.5 * RESIDENT / (points as f64).sqrt();
            Some((cost * self.waste(&teams.cut(self.space), needed), Shape::Teams(teams)))
        };
        SHAPES.into_iter().filter_map(priced).collect()
    }

    /// With several points, only the accesses that are the same at all of them, since a point over
    /// the edge is not where its place says.
    fn shared_accesses(&self, points: u64) -> Option<Accesses> {
        let start = self.space.x().start(self.given).into();
        let all = Accesses::new(self.request, self.symbols, self.space, self.forms, start, 1);
        (!self.space.ordered).then(|| if points > 1 { all.fixed_along_x() } else { all })
    }

    /// The cost of one round, where `size` neighbouring items run neighbouring rounds.
    fn round_cost(&self, each: &For, size: u64, points: u64) -> f64 {
        let (mut total, mut consecutive) = (2.0, HashSet::from([Atom::from(each.counter)]));
        walk(&each.body, &mut |stmt| {
            let StmtKind::Let(var, op) = &stmt.kind else { return };
            if let Op::Binary(Binary::Add, ..) | Op::Cast(_) = op
                && op.operands().iter().any(|atom| consecutive.contains(atom))
            {
                consecutive.insert((*var).into());
            }
            total += match stmt.address() {
                None => cost(op),
                Some(address) => {
                    let step = self.forms.of(address.index).map(|index| index.along(each.counter));
                    let near = step.map_or(consecutive.contains(&address.index), |s| s.abs() <= 4);
                    let cost = if near {
                        ACCESS + SCATTERED / 2.0 / size.min(WARP) as f64
                    } else {
                        SCATTERED
                    };
                    if self.step(address) == Some(0) { cost / points as f64 } else { cost }
                }
            };
        });
        total
    }
}
