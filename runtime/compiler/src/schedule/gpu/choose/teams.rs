//! The teams that suit a space.

use super::grids::{ACCESS, SCATTERED};
use super::{RESIDENT, Setting};
use crate::ir::*;
use crate::schedule::Request;
use crate::schedule::gpu::Shape;
use crate::schedule::gpu::access::Accesses;
use crate::schedule::gpu::teams::{Role, Teams, WARP};
use crate::schedule::restructure::Effects;
use crate::schedule::stride::{Stride, Strides};
use crate::schedule::structure::{Carry, Fold, Refusal};
use crate::schedule::work::cost;
use std::collections::BTreeMap;

/// The items in a group of several teams, and in the largest team.
const ITEMS: u64 = 128;
const LARGEST: u64 = 512;
/// The team that passes cells along. Its members all run every round's part of that.
const RELAY: u64 = 8;
/// What it costs a member to start, and to take part in one level of a fold's tree.
const MEMBER: f64 = 40.0;
const LEVEL: f64 = 6.0;

impl Setting<'_> {
    pub(super) fn teams(&self, refusals: &mut Vec<Refusal>) -> Vec<(f64, Shape)> {
        let (request, mut loops) = (self.draft.request, BTreeMap::new());
        if !self.cast(&self.space.body, &mut loops, refusals) || loops.is_empty() {
            return Vec::new();
        }
        let (mut rounds, mut regular, mut relays) = (0.0, true, false);
        // Teams that scan different numbers of rounds cannot wait for each other in one group.
        let (mut scans, mut apart) = (false, false);
        walk(&self.space.body, &mut |stmt| {
            if let (StmtKind::For(each), Some(Role::Shared(carry))) =
                (&stmt.kind, stmt.label().and_then(|label| loops.get(&label)))
            {
                rounds = self.rounds(each).max(rounds);
                regular &= self.draft.trips(each).is_some();
                relays |= matches!(carry, Carry::InOrder(_));
                scans |= matches!(carry, Carry::Running(_));
                apart |= matches!(carry, Carry::Running(_)) && self.draft.trips(each).is_none();
            }
        });
        let (points, most) = (self.space.points(&self.given), 1 << self.most_items().ilog2());
        let mut size = match (regular, relays) {
            (_, true) => RELAY,
            (true, _) => ((rounds / 32.0).ceil() as u64).max((rounds as u64 / 4).min(8)),
            (false, _) => ((rounds / 8.0) as u64).min(WARP),
        }
        .clamp(2, if loops.len() > 1 { LARGEST } else { LARGEST / 2 })
        .next_power_of_two();
        let largest = if relays || scans { WARP } else { LARGEST }.min(most);
        while size < largest
            && points * (size as f64) < self.draft.width() * if relays { 0.75 } else { 0.25 }
            && rounds >= 8.0 * size as f64
        {
            size *= 2;
        }
        let mut sizes = vec![size.min(largest), size / 2, size * 2];
        sizes.extend(
            [4, 64]
                .into_iter()
                .filter(|other| request.exhaustive && !(size / 2..=size * 2).contains(other)),
        );
        sizes.dedup();
        if apart {
            sizes = vec![largest];
        }
        let priced = |(rank, size): (usize, u64)| {
            let count = if apart { 1 } else { (ITEMS.min(most) / size).max(1) };
            let teams = Teams { size, count, loops: loops.clone(), accesses: Accesses::default() };
            let cost = (MEMBER * size as f64 + self.team_cost(&self.space.body, &teams))
                * (1.0 + rank as f64 / 2.0);
            let filled =
                points * size as f64 / (RESIDENT / 4.0 * f64::from(request.target.compute_units));
            let along = self.space.x().trips(&self.given).max(1);
            (
                cost * along.next_multiple_of(count) as f64 / along as f64 / filled.min(1.0),
                Shape::Teams(teams),
            )
        };
        let whole_warps =
            |size: &u64| (2..=largest).contains(size) && (most >= WARP || !request.target.nvidia);
        sizes.into_iter().filter(whole_warps).enumerate().map(priced).collect()
    }

    /// Gives the outermost loops of `block` their roles, and says whether a team can run the rest.
    fn cast(
        &self,
        block: &[Stmt],
        loops: &mut BTreeMap<Label, Role>,
        refusals: &mut Vec<Refusal>,
    ) -> bool {
        block.iter().all(|stmt| {
            let StmtKind::For(each) = &stmt.kind else { return Teams::can_run(stmt) };
            let (carry, regular) = (Carry::of(self.draft, each), self.draft.trips(each).is_some());
            let (mut inside, plain) = (BTreeMap::new(), Effects::of(&each.body).escapes.is_empty());
            let enters = regular && plain && self.cast(&each.body, &mut inside, refusals) && !inside.is_empty();
            let long = |stmt: &Stmt| matches!(&stmt.kind, StmtKind::For(inner) if inside.contains_key(&inner.label) && self.rounds(inner) >= self.rounds(each).min(32.0));
            refusals.extend(match &carry {
                Some(carry) => carry.refusal(self.draft, each),
                None => Some(Refusal::Sequential(each.label)),
            });
            // Passing cells along takes shuffles that the whole group reaches together. In their place
            // other drivers get barriers, and pocl takes minutes to build so many.
            let Request { target, exhaustive, .. } = *self.draft.request;
            let relays = regular && (target.nvidia || exhaustive && !target.runs_on_cpu);
            let carry = carry.filter(|carry| match carry {
                Carry::Folds(_) => true,
                Carry::Running(_) => !target.runs_on_cpu,
                Carry::InOrder(_) => relays,
            });
            let role = match carry {
                _ if enters && (carry.is_none() || each.body.iter().any(long)) => {
                    let folds = self.kept_open(each, carry, &inside);
                    loops.append(&mut inside);
                    Role::Entered(folds)
                }
                Some(carry) if self.rounds(each) >= 4.0 => Role::Shared(carry),
                _ => return Teams::can_run(stmt),
            };
            loops.insert(each.label, role);
            true
        })
    }

    /// The folds of an entered loop that only the shared loops inside it touch.
    fn kept_open(
        &self,
        each: &For,
        carry: Option<Carry>,
        inside: &BTreeMap<Label, Role>,
    ) -> Vec<Fold> {
        let Some(Carry::Folds(mut folds)) = carry else { return Vec::new() };
        folds.retain(|fold| {
            let shares = |stmt: &Stmt| match stmt.label().and_then(|label| inside.get(&label)) {
                Some(Role::Shared(Carry::Folds(own)) | Role::Entered(own))
                    if own.contains(fold) =>
                {
                    true
                }
                _ => !Effects::of_one(stmt).read.contains(&fold.cells()[0]),
            };
            matches!(fold, Fold::Combine(..)) && each.body.iter().all(shares)
        });
        folds
    }

    /// What one point costs all the members together.
    fn team_cost(&self, block: &[Stmt], teams: &Teams) -> f64 {
        let size = teams.size as f64;
        let one = |stmt: &Stmt| match (
            &stmt.kind,
            stmt.label().and_then(|label| teams.loops.get(&label)),
        ) {
            (StmtKind::For(each), Some(Role::Entered(_))) => {
                self.rounds(each) * self.team_cost(&each.body, teams)
            }
            (StmtKind::For(each), Some(Role::Shared(carry))) => {
                let strides =
                    Strides::along(self.symbols, &each.body, each.counter, &self.draft.freedom);
                let (passed, tree) = match carry {
                    Carry::Running(cells) => (size.log2() * cells.len() as f64, 0.0),
                    Carry::InOrder(cells) => (0.75 * size * cells.len() as f64, 0.0),
                    Carry::Folds(folds) => (0.0, LEVEL * size * size.log2() * folds.len() as f64),
                };
                (self.rounds(each) / size).ceil()
                    * size
                    * (self.round_cost(&each.body, &strides) + passed)
                    + tree
            }
            _ => {
                size * self
                    .block_cost(std::slice::from_ref(stmt), &[[0, 0]], &Accesses::default())
                    .min(if stmt.label().is_some() { f64::MAX } else { 8.0 })
            }
        };
        block.iter().map(one).sum()
    }

    /// The cost of one round, where neighbouring items run neighbouring rounds.
    fn round_cost(&self, block: &[Stmt], strides: &Strides) -> f64 {
        let one = |stmt: &Stmt| match (
            &stmt.kind,
            stmt.address().map(|address| strides.of(address.index)),
        ) {
            (_, Some(Stride::Invariant)) => 1.0,
            (_, Some(Stride::Constant(1))) => ACCESS / 2.0,
            (_, Some(Stride::Constant(-4..=4))) => ACCESS,
            (_, Some(_)) => SCATTERED,
            (StmtKind::Let(var, _), _) if self.is_index(*var) => 0.5,
            (StmtKind::Let(_, op), _) => cost(op),
            (StmtKind::For(each), _) => {
                self.rounds(each) * (2.0 + self.round_cost(&each.body, strides))
            }
            _ => stmt.blocks().map(|inner| self.round_cost(inner, strides)).sum(),
        };
        block.iter().map(one).sum()
    }
}
