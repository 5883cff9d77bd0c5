//! Has the rounds of a short loop take turns among several private copies of its bins.
//!
//! An update waits for the last one to the same bin, so skewed keys are slow in a single copy.

use super::cost;
use super::histogram::Bins;
use crate::ir::*;
use crate::kernel::rewrite;
use crate::scalar::Constant;
use crate::schedule::restructure::Effects;

/// The copies that an item keeps of bins that are few.
pub const WAYS: u64 = 4;
/// The rounds that are unrolled. Otherwise counting them is a third of the work.
const UNROLLED: u64 = 4 * WAYS;
/// The statements of the longest body that is unrolled.
const SHORT_BODY: usize = 24;

pub fn take_turns(symbols: &mut Symbols, body: &mut Block, bins: &[Bins]) {
    let updates = |stmt: &Stmt| stmt.address().is_some_and(|at| bins.iter().any(|it| it.holds(at)));
    let suits = |symbols: &Symbols, each: &For| {
        let mut is_wide = |stmt: &Stmt| stmt.defines().is_some_and(|it| symbols.vars[it].lanes > 1);
        each.claim != Claim::Independent
            && cost::size(&each.body) <= SHORT_BODY
            && any(&each.body, &mut |stmt| updates(stmt))
            && !any(&each.body, &mut |stmt| stmt.label().is_some())
            && !any(&each.body, &mut is_wide)
            && Effects::of(&each.body).escapes.is_empty()
    };
    rewrite(symbols, body, &mut |b, stmt| match stmt.kind {
        StmtKind::For(each) if suits(b.symbols, &each) => unroll(b, each, bins),
        _ => b.block.push(stmt),
    });
}

fn unroll(b: &mut Builder, each: For, bins: &[Bins]) {
    let (zero, unrolled) = (Constant::u64(0), Constant::u64(UNROLLED));
    let end = b.max(each.start, each.end);
    let trips = b.sub(end, each.start);
    let rounds = b.div(trips, unrolled);
    let whole = b.make_for(zero, rounds, |b, round| {
        let done = b.mul(round, unrolled);
        let first = b.add(each.start, done);
        let turns = b.make_for(zero, unrolled, |b, turn| {
            let (counter, way) = (b.add(first, turn), b.rem(turn, Constant::u64(WAYS)));
            let mut body = Renamer::replacing(each.counter, counter).block(b.symbols, &each.body);
            bins.iter().for_each(|bins| bins.move_to(b.symbols, &mut body, way));
            b.block.extend(body);
        });
        b.push(StmtKind::For(For { unroll: true, ..turns }));
    });
    // The label stays with the long loop, which may have to look for faults.
    let (label, done) = (whole.label, b.mul(rounds, unrolled));
    b.push(StmtKind::For(For { label: each.label, ..whole }));
    let start = b.add(each.start, done);
    b.push(StmtKind::For(For { label, start, ..each }));
}
