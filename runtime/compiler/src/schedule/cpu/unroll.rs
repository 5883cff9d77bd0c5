//! Unrolls innermost loops, which no later compiler does for the native back end.

use super::cost;
use crate::interpret::identity;
use crate::ir::*;
use crate::kernel::rewrite;
use crate::scalar::Constant;
use crate::schedule::restructure::Effects;
use crate::schedule::structure::any_order;
use std::iter::once;
use std::ops::Range;

/// The statements of the longest body that is unrolled.
const SHORT_BODY: usize = 24;
/// A loop with constant bounds and no more rounds than this is written out.
const FEW_ROUNDS: i128 = 32;
/// The rounds that a longer one takes at a time.
pub const AT_ONCE: u64 = 4;

/// Whether counting the rounds of a loop is a good part of its work.
pub fn is_light(each: &For) -> bool {
    let mut is_heavy = |stmt: &Stmt| match &stmt.kind {
        StmtKind::Let(_, op) => cost::is_function(op),
        StmtKind::Allocate(_) | StmtKind::Print(..) => true,
        _ => stmt.label().is_some(),
    };
    size(&each.body) <= SHORT_BODY
        && !any(&each.body, &mut is_heavy)
        && Effects::of(&each.body).escapes.is_empty()
}

/// Writes out the light loops that have a few rounds, and unrolls the `long` ones in part.
pub fn unroll(symbols: &mut Symbols, body: &mut Block, long: &[Label], fast_math: bool) {
    rewrite(symbols, body, &mut |b, stmt| match stmt.kind {
        StmtKind::For(each) if is_light(&each) && !each.unroll => {
            let branches = each.body.iter().any(|stmt| stmt.blocks().next().is_some());
            match each.start.integer().zip(each.end.integer()) {
                Some((start, end)) if end - start <= FEW_ROUNDS && !branches => {
                    write_out(b, &each, start..end, fast_math);
                }
                _ if long.contains(&each.label) => in_steps(b, each, AT_ONCE, |_, _, _| {}),
                _ => b.push(StmtKind::For(each)),
            }
        }
        _ => b.block.push(stmt),
    });
}

/// Unrolls the loops that take tiles through their slabs. Cranelift's fused sums change registers,
/// and all of a tile is moved back at the end of each round.
pub fn unroll_tiles(symbols: &mut Symbols, body: &mut Block) {
    rewrite(symbols, body, &mut |b, stmt| match stmt.kind {
        StmtKind::For(each) if is_tile(b.symbols, &each) => {
            in_steps(b, each, AT_ONCE, |_, _, _| {})
        }
        _ => b.block.push(stmt),
    });
}

fn is_tile(symbols: &Symbols, each: &For) -> bool {
    let effects = Effects::of(&each.body);
    let is_straight = each.body.iter().all(|stmt| stmt.blocks().next().is_none());
    is_straight
        && each.body.len() <= 3 * SHORT_BODY
        && effects.only_computes()
        && effects.escapes.is_empty()
        && effects.written.iter().any(|&cell| symbols.cells[cell].lanes > 1)
}

/// The terms of a long sum whose order is free take turns among several parts, which do not wait
/// for each other.
fn write_out(b: &mut Builder, each: &For, rounds: Range<i128>, fast_math: bool) {
    let is_long = rounds.end - rounds.start >= 4 * i128::from(AT_ONCE);
    let mut sums = Vec::new();
    for cell in Effects::of(&each.body).written.into_iter().filter(|_| is_long) {
        let Register { ty, lanes, .. } = b.symbols.cells[cell];
        if ty.is_float() && any_order(b.symbols, each, cell, fast_math) == Some(Combine::Add) {
            let nothing = b.define(ty, lanes, Op::Copy(identity(Combine::Add, ty).into()));
            sums.push(Vec::from_iter(once(cell).chain((1..AT_ONCE).map(|_| b.declare(nothing)))));
        }
    }
    for (turn, round) in rounds.enumerate() {
        let mut names = Renamer::replacing(each.counter, b.like(each.start, round));
        names.cells.extend(sums.iter().map(|parts| (parts[0], parts[turn % parts.len()])));
        let copy = names.block(b.symbols, &each.body);
        b.block.extend(copy);
    }
    for parts in sums {
        let values: Vec<_> = parts.iter().map(|&part| b.read(part)).collect();
        let total = values[1..].iter().fold(values[0], |sum, &part| b.add(sum, part));
        b.write(parts[0], total);
    }
}

/// Appends a loop without jumps that takes so many `rounds` at a time. `adapt` gets the body of those, and
/// its place among them.
pub fn in_steps(
    b: &mut Builder,
    each: For,
    rounds: u64,
    adapt: impl Fn(&mut Builder, &mut Block, Atom),
) {
    let (zero, rounds) = (Constant::u64(0), Constant::u64(rounds));
    let end = b.max(each.start, each.end);
    let trips = b.sub(end, each.start);
    let steps = b.div(trips, rounds);
    let whole = b.make_for(zero, steps, |b, step| {
        let done = b.mul(step, rounds);
        let first = b.add(each.start, done);
        let turns = b.make_for(zero, rounds, |b, turn| {
            let counter = b.add(first, turn);
            let mut body = Renamer::replacing(each.counter, counter).block(b.symbols, &each.body);
            adapt(b, &mut body, turn);
            b.block.extend(body);
        });
        b.push(StmtKind::For(For { unroll: true, ..turns }));
    });
    // The label stays with the long loop, which may have to look for faults.
    let (label, done) = (whole.label, b.mul(steps, rounds));
    b.push(StmtKind::For(For { label: each.label, ..whole }));
    let start = b.add(each.start, done);
    b.push(StmtKind::For(For { label, start, ..each }));
}
