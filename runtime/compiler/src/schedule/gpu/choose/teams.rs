//! The teams that suit a space.

use super::grids::{ACCESS, SCATTERED};
use super::{RESIDENT, Setting};
use crate::ir::*;
use crate::schedule::gpu::Shape;
use crate::schedule::gpu::access::Accesses;
use crate::schedule::gpu::teams::{Inner, Teams};
use crate::schedule::work::cost;
use std::collections::HashSet;

const ITEMS: u64 = 256;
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
        let local: usize =
            reduction.cells.iter().map(|&(c, _)| self.symbols.cells[c].ty.size()).sum();
        if any(&self.space.body, &mut |stmt| long(stmt))
            || self.must_run_alone() && !self.request.exhaustive
            || (local as u64 + 8) * items > self.request.target.local_bytes
        {
            return Vec::new();
        }
        let rounds = self.rounds(each);
        let start = self.space.x().start(self.given).into();
        let accesses = (!self.space.ordered)
            .then(|| Accesses::new(self.request, self.symbols, self.space, self.forms, start, 1));
        let priced = |size: u64| {
            let (reduction, accesses) = (reduction.clone(), accesses.clone());
            let teams = Teams { reduction, size, count: items / size, accesses };
            let busy = (rounds / size as f64).ceil() * size as f64;
            let cost = busy * self.round_cost(each, size) + MEMBER * size as f64;
            (cost * self.waste(&teams.cut(self.space), 1.5 * RESIDENT), Shape::Teams(teams))
        };
        [2, 4, 8, 16, 32, 256].into_iter().filter(|&size| size <= items).map(priced).collect()
    }

    /// The cost of one round, where `size` neighbouring items run neighbouring rounds.
    fn round_cost(&self, each: &For, size: u64) -> f64 {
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
                    if near { ACCESS + SCATTERED / 2.0 / size as f64 } else { SCATTERED }
                }
            };
        });
        total
    }
}
