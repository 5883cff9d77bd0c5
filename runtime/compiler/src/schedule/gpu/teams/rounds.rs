//! Deals out the rounds of one loop to a team.
//!
//! In each step a member takes a few runs of neighbouring rounds, and computes all their terms before
//! it folds any in, so their loads are wide and overlap.

use super::Member;
use crate::ir::*;
use crate::scalar::Constant;
use crate::schedule::gpu::access::{plain_access, wide_lanes};
use crate::schedule::restructure::Effects;
use crate::schedule::structure::{Carry, Draft, Phases};
use crate::schedule::transform::mask;

/// The most statements in one step.
const BUDGET: u64 = 1024;
/// A member takes this many rounds without a loop, and so keeps their values for later loops.
const KEPT: u64 = 32;

/// One loop on its way to a team.
pub(super) struct Deal<'a> {
    pub member: &'a Member<'a>,
    counter: Var,
    pub phases: Phases,
    carry: &'a Carry,
}

/// The rounds of one member in one step.
#[derive(Clone, Copy)]
struct Share {
    run: u64,
    repeats: u64,
    /// Rounds from this one on do not exist.
    end: Option<Atom>,
}

pub(super) struct Round {
    pub renamer: Renamer,
    pub exists: Atom,
}

fn number(value: u64) -> Atom {
    Constant::u64(value).into()
}

impl Member<'_> {
    pub(super) fn share(&self, draft: &mut Draft, each: &For, carry: &Carry) -> Block {
        let body = each.clone().take_round(&mut draft.symbols);
        let relays = matches!(carry, Carry::InOrder(_));
        let deal = Deal { member: self, counter: each.counter, phases: Phases::of(&body), carry };
        let (size, mut statements) = (self.teams.size, 0);
        walk(&body, &mut |stmt| statements += if stmt.label().is_some() { BUDGET / 8 } else { 1 });
        let most = (BUDGET / statements.max(1)).max(1);
        let alignment = match carry {
            Carry::Running(running) if deal.packs(&draft.symbols, running, &body) => Some((1, 0)),
            _ => self.alignment(draft, each),
        };
        let Some(trips) = draft.trips(each) else {
            let longest = self.forms.gap(each.end, each.start).map_or(0, |gap| gap.high);
            let wide = |&(lanes, head): &(u64, u64)| {
                let smooth = self.forms.is_smooth(each.start) && self.forms.is_smooth(each.end);
                smooth && head == 0 && lanes <= most && longest >= (64 * size).into()
            };
            let (mut b, mut rest) = (draft.builder(), each.start);
            if let Some((run, _)) = alignment.filter(wide) {
                let share = Share { run, repeats: (16.min(most) / run).clamp(1, 8), end: None };
                rest = deal.whole_steps(&mut b, each.start, each.end, share);
            }
            deal.ragged(&mut b, rest, each.end, most.min(4));
            return b.finish();
        };
        let (lanes, head) = alignment
            .filter(|&(lanes, head)| lanes <= most && head + lanes * size <= trips)
            .unwrap_or((1, 0));
        // Handing over costs as much as several rounds do, but stores must fill whole lines.
        let stores = !Effects::of(&body).stored.is_empty();
        let run = if !relays || stores || trips < head + 8 * size { lanes } else { lanes.max(8) };
        let runs = (trips - head) / (run * size);
        let whole = !relays && runs * run <= KEPT.min(most);
        let repeats = if whole {
            runs
        } else {
            (if relays { 32 } else { 16 }.min(most) / run).clamp(1, 8).min(runs)
        };
        let (share, stride) = (Share { run, repeats, end: None }, number(run * repeats * size));
        let first = draft.host(Binary::Add, each.start, number(head));
        let steps = if whole || repeats == 0 {
            number(repeats.min(1))
        } else {
            let left = draft.host(Binary::Sub, each.end, first);
            draft.host(Binary::Div, left, stride)
        };
        let done = draft.host(Binary::Mul, steps, stride);
        let rest = draft.host(Binary::Add, first, done);
        let left = draft.given().trips(rest, each.end);
        let mut b = draft.builder();
        deal.ragged(&mut b, each.start, first, head.min(1));
        match steps.integer() {
            Some(0) => {}
            Some(1) => deal.step(&mut b, first, share),
            _ => deal.steps(&mut b, first, steps, share),
        }
        deal.ragged(&mut b, rest, each.end, left.div_ceil(size).min(most).min(4));
        b.finish()
    }

    /// The rounds that fill a wide access, and those before the first aligned one.
    fn alignment(&self, draft: &Draft, each: &For) -> Option<(u64, u64)> {
        each.body.iter().find_map(|stmt| {
            let (address, ty) = plain_access(&draft.symbols, stmt)?;
            let lanes = i128::from(wide_lanes(draft.request, &draft.symbols, address.buffer, ty)?);
            let index = self
                .forms
                .of(address.index)
                .filter(|index| index.along(each.counter) == Some(1))?;
            let first = self.forms.of(each.start)?.phase(lanes, &[])?;
            let phase = index.phase(lanes, &[(each.counter, first, lanes)])?;
            Some((lanes as u64, (-phase).rem_euclid(lanes) as u64))
        })
    }
}

impl Deal<'_> {
    /// Any rounds, one at a time, with `repeats` of them in flight.
    fn ragged(&self, b: &mut Builder, start: Atom, end: Atom, repeats: u64) {
        if repeats > 0 {
            let (stride, end) = (repeats * self.member.teams.size, b.max(start, end));
            let trips = b.sub(end, start);
            let padded = b.add(trips, number(stride - 1));
            let steps = b.div(padded, number(stride));
            self.steps(b, start, steps, Share { run: 1, repeats, end: Some(end) });
        }
    }

    /// As many steps as fit between two bounds that the host does not know. Gives the round after them.
    fn whole_steps(&self, b: &mut Builder, start: Atom, end: Atom, share: Share) -> Atom {
        let (stride, end) =
            (number(share.run * share.repeats * self.member.teams.size), b.max(start, end));
        let trips = b.sub(end, start);
        // This gives the count a range, and so the indices a form.
        let trips = b.min(trips, end);
        let steps = b.div(trips, stride);
        self.steps(b, start, steps, share);
        let done = b.mul(steps, stride);
        b.add(start, done)
    }

    fn steps(&self, b: &mut Builder, start: Atom, steps: Atom, share: Share) {
        b.for_each(number(0), steps, |b, step| {
            let done = b.mul(step, number(share.run * share.repeats * self.member.teams.size));
            let first = b.add(start, done);
            self.step(b, first, share);
        });
    }

    fn step(&self, b: &mut Builder, first: Atom, Share { run, repeats, end }: Share) {
        let before = b.mul(self.member.number, number(run));
        let own = b.add(first, before);
        let last = end.map(|end| b.sub(end, number(1)));
        let round = |k| {
            let counter = b.add(own, number(k / run * run * self.member.teams.size + k % run));
            // One that does not exist repeats the last.
            let exists = last.map_or(Constant::bool(true).into(), |last| {
                b.compare(Comparison::Le, counter, last)
            });
            let counter = last.map_or(counter, |last| b.min(counter, last));
            Round { renamer: Renamer::replacing(self.counter, counter), exists }
        };
        let mut rounds: Vec<_> = (0..run * repeats).map(round).collect();
        self.side_by_side(b, &self.phases.terms, &mut rounds);
        match self.carry {
            Carry::Folds(_) => self.conclude(b, &mut rounds),
            Carry::Running(cells) => self.scan(b, cells, &mut rounds, run),
            Carry::InOrder(cells) => {
                rounds.chunks_mut(run as usize).for_each(|run| self.relay(b, cells, run))
            }
        }
    }

    /// Each statement for all the rounds, before the next.
    fn side_by_side(&self, b: &mut Builder, block: &[Stmt], rounds: &mut [Round]) {
        for stmt in block {
            for round in &mut *rounds {
                let mut copy = round.renamer.block(b.symbols, std::slice::from_ref(stmt));
                if round.exists.var().is_some() {
                    mask(b.symbols, &mut copy, round.exists, &self.member.written);
                }
                b.block.extend(copy);
            }
        }
    }

    /// Takes the cells through the rounds, and does what follows from them.
    pub fn conclude(&self, b: &mut Builder, rounds: &mut [Round]) {
        let all_exist = rounds.iter().all(|round| round.exists.var().is_none());
        for round in &mut *rounds {
            let mut block = round.renamer.block(b.symbols, &self.phases.chain);
            if !all_exist {
                block.extend(round.renamer.block(b.symbols, &self.phases.results));
            }
            b.branch(round.exists, block, Block::new());
        }
        if all_exist {
            self.side_by_side(b, &self.phases.results, rounds);
        }
    }
}
