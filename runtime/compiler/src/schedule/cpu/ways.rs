//! Has the rounds of a short loop take turns among several private copies of its bins.
//!
//! An update waits for the last one to the same bin, so skewed keys are slow in a single copy.

use super::histogram::Bins;
use super::unroll::{in_steps, is_light};
use crate::ir::*;
use crate::kernel::rewrite;
use crate::scalar::Constant;

/// The copies that an item keeps of bins that are few.
pub const WAYS: u64 = 4;
/// The rounds that are unrolled. Otherwise counting them is a third of the work.
const UNROLLED: u64 = 4 * WAYS;

pub fn take_turns(symbols: &mut Symbols, body: &mut Block, bins: &[Bins]) {
    let updates = |stmt: &Stmt| stmt.address().is_some_and(|at| bins.iter().any(|it| it.holds(at)));
    let suits = |symbols: &Symbols, each: &For| {
        let mut is_wide = |stmt: &Stmt| stmt.defines().is_some_and(|it| symbols.vars[it].lanes > 1);
        each.claim != Claim::Independent
            && is_light(each)
            && any(&each.body, &mut |stmt| updates(stmt))
            && !any(&each.body, &mut is_wide)
    };
    rewrite(symbols, body, &mut |b, stmt| match stmt.kind {
        StmtKind::For(each) if suits(b.symbols, &each) => {
            in_steps(b, each, UNROLLED, |b, body, turn| {
                let way = b.rem(turn, Constant::u64(WAYS));
                bins.iter().for_each(|bins| bins.move_to(b.symbols, body, way));
            })
        }
        _ => b.block.push(stmt),
    });
}
