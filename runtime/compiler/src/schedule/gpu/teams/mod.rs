//! Teams: several items run one point together, and share out the rounds of its inner loops.
//!
//! Every member runs all the rest, so each has the results of one loop at hand for the next. The
//! first member alone stores there.

mod exchange;
mod rounds;
mod running;
mod tree;

use super::access::Accesses;
use super::jam::Jam;
use super::sweep::{Cut, Sweep, digits};
use crate::ir::*;
use crate::kernel::{Kernel, Module};
use crate::scalar::Constant;
use crate::schedule::restructure::Effects;
use crate::schedule::structure::{Axis, Carry, Draft, Fold, Forms, Space};
use crate::schedule::transform::{mask, number_values};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

/// The items that can read each other's registers.
pub const WARP: u64 = 32;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Teams {
    /// The items in a team, and the teams in a group. Both are powers of two.
    pub size: u64,
    pub count: u64,
    pub loops: BTreeMap<Label, Role>,
    /// Those of the space that [`Teams::expand`] makes.
    pub accesses: Accesses,
}

/// What a team does with a loop. Each member runs any other for itself.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Shared(Carry),
    /// The team runs each round together. The members' parts of these folds meet after the last.
    Entered(Vec<Fold>),
}

/// One item's view of its team, while the body is written.
struct Member<'a> {
    teams: &'a Teams,
    forms: Forms,
    written: BTreeSet<BufferId>,
    /// From zero to the team's size.
    number: Atom,
    leads: Atom,
    /// What the team has touched since its last barrier.
    touched: Effects,
}

impl Teams {
    /// Whether members can run a statement that is no shared loop, one of them for its effects.
    pub fn can_run(stmt: &Stmt) -> bool {
        let effects = Effects::of_one(stmt);
        effects.written.is_empty() || effects.loaded.is_disjoint(&effects.stored)
    }

    pub fn relays(&self) -> bool {
        self.loops.values().any(|role| matches!(role, Role::Shared(Carry::InOrder(_))))
    }

    pub fn scans(&self) -> bool {
        self.loops.values().any(|role| matches!(role, Role::Shared(Carry::Running(_))))
    }

    /// The space whose last axis is the members. The one before holds whole groups.
    pub fn expand(&mut self, draft: &mut Draft, space: &Space) -> Space {
        let members = draft.axis(None, Constant::u64(self.size));
        let (mut axes, mut b) = (space.axes.clone(), draft.builder());
        let leads = b.compare(Comparison::Eq, members.counter, Constant::u64(0));
        let mut body = b.finish();
        let (forms, written) = (draft.forms(space), Effects::of(&space.body).stored);
        let mut member = Member {
            teams: self,
            forms,
            written,
            number: members.counter.into(),
            leads,
            touched: Effects::default(),
        };
        let last = space
            .body
            .iter()
            .rposition(|stmt| member.role(stmt).is_some())
            .map_or(0, |last| last + 1);
        body.extend(member.block(draft, &space.body[..last], &[]));
        body.extend(member.barrier_before(&space.body[last..]));
        let mut b = draft.builder();
        b.branch(leads, space.body[last..].to_vec(), Block::new());
        body.extend(b.finish());
        let x = *space.x();
        if !x.trips(&draft.given()).is_multiple_of(self.count) {
            // The teams past the end repeat the last point.
            let last = draft.host(Binary::Sub, x.end, Constant::u64(1));
            let end = draft.host(Binary::Add, last, Constant::u64(self.count));
            let padded = Axis { counter: draft.axis(None, end).counter, end, ..x };
            let mut b = draft.builder();
            b.push(StmtKind::Let(x.counter, Op::Binary(Binary::Min, padded.counter.into(), last)));
            let valid = b.compare(Comparison::Le, padded.counter, last);
            mask(b.symbols, &mut body, valid, &member.written);
            body.splice(0..0, b.finish());
            axes[space.axes.len() - 1] = padded;
        }
        number_values(&draft.symbols, &mut body);
        axes.push(members);
        let mut expanded = space.with(axes, body);
        let forms = draft.forms(&expanded);
        self.accesses = Accesses::new(draft, &expanded, &forms, [(0, 1); 2]);
        expanded.axes[space.axes.len() - 1].end = x.end;
        expanded
    }

    /// For a space with so many axes, apart from the members.
    pub fn cut(&self, axes: usize) -> Cut {
        let mut spans = vec![1; axes - 1];
        spans.extend([self.count, self.size]);
        Cut { items: (self.size * self.count) as usize, spans, lead: 0, barriers: true }
    }

    pub fn kernel(&self, module: &mut Module, space: &Space, sweep: Sweep) -> Kernel {
        sweep.kernel(module, space, &self.cut(space.axes.len() - 1), |b, tile| {
            let (at, mut point) =
                (digits(b, tile.item, &[self.count, self.size]), tile.corner.clone());
            let x = point.len() - 2;
            (point[x], point[x + 1]) = (b.add(point[x], at[0]), at[1]);
            let shared = tile.renamer(b, &point);
            Jam::new(&space.body, [vec![0], vec![0]], shared, &self.accesses).block(b, &space.body);
            if sweep.limit.is_some() && self.size > WARP {
                b.push(StmtKind::Barrier);
            }
        })
    }
}

impl Member<'_> {
    fn role(&self, stmt: &Stmt) -> Option<&Role> {
        self.teams.loops.get(&stmt.label()?)
    }

    /// The members' parts of the `open` folds stay apart.
    fn block(&mut self, draft: &mut Draft, block: &[Stmt], open: &[Fold]) -> Block {
        let mut out = Block::new();
        for stmt in block {
            out.extend(self.barrier_before(std::slice::from_ref(stmt)));
            let (StmtKind::For(each), Some(role)) = (&stmt.kind, self.role(stmt).cloned()) else {
                out.extend(self.alone(draft, stmt));
                continue;
            };
            let folds = match &role {
                Role::Shared(Carry::Folds(folds)) | Role::Entered(folds) => &folds[..],
                Role::Shared(Carry::Running(_) | Carry::InOrder(_)) => &[],
            };
            let (own, mut each): (Vec<_>, _) =
                (folds.iter().filter(|fold| !open.contains(fold)).cloned().collect(), each.clone());
            let mut b = draft.builder();
            let parts = exchange::open(&mut b, &own, &mut each, &self.forms);
            out.extend(b.finish());
            match &role {
                Role::Shared(carry) => out.extend(self.share(draft, &each, carry)),
                Role::Entered(_) => {
                    let around = std::mem::take(&mut self.touched);
                    each.body = self.block(draft, &each.body, &[open, &own].concat());
                    let meets = any(&each.body, &mut |stmt| {
                        matches!(stmt.kind, StmtKind::Store(..) | StmtKind::Atomic { .. })
                    });
                    each.body.extend(meets.then(|| Stmt::new(StmtKind::Barrier, stmt.origin)));
                    out.push(Stmt::new(StmtKind::For(each), stmt.origin));
                    self.touched = around;
                }
            }
            let mut b = draft.builder();
            exchange::close(&mut b, self.teams, &parts);
            out.extend(b.finish());
        }
        out
    }

    /// A statement whose values every member needs, and whose effects happen once.
    fn alone(&self, draft: &mut Draft, stmt: &Stmt) -> Block {
        let (effects, mut block, mut b) =
            (Effects::of_one(stmt), vec![stmt.clone()], draft.builder());
        if effects.written.is_empty() && !effects.only_computes() {
            b.branch(self.leads, block, Block::new());
            return b.finish();
        }
        mask(b.symbols, &mut block, self.leads, &effects.stored);
        block
    }

    /// A barrier, if `next` may touch an element that another member has just touched.
    fn barrier_before(&mut self, next: &[Stmt]) -> Option<Stmt> {
        let (next, Effects { loaded, stored, .. }) = (Effects::of(next), &mut self.touched);
        let meets =
            !next.stored.is_disjoint(&(&*loaded | stored)) || !next.loaded.is_disjoint(stored);
        if meets {
            loaded.clear();
            stored.clear();
        }
        loaded.extend(next.loaded);
        stored.extend(next.stored);
        meets.then(|| Stmt::new(StmtKind::Barrier, Origin::NONE))
    }
}

impl fmt::Display for Teams {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Teams { count, size, .. } = *self;
        write!(f, "teams of {size} items share the inner loops, {count} to a group")?;
        if self.relays() {
            write!(f, ", and pass running values along in order")?;
        }
        if self.scans() {
            write!(f, ", and sum up running values in a tree")?;
        }
        Ok(())
    }
}
