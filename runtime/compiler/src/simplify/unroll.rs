//! Unrolls short loops over private arrays and constant tables. The arrays then become registers,
//! and the tables' entries become constants that the analysis can see.

use crate::ir::*;

/// Room for the 27 neighbours of a cell in three dimensions.
const MOST_TRIPS: i128 = 32;
/// The statements that one loop may become, and that one round may add to a nest.
const LARGEST_LOOP: usize = 2048;
const MOST_ADDED: usize = 8192;

/// Says whether it unrolled any.
pub fn short_loops(nest: &mut Nest) -> bool {
    let mut budget = MOST_ADDED;
    unroll_within(&mut nest.symbols, &mut nest.root.body, &mut budget);
    budget < MOST_ADDED
}

fn unroll_within(symbols: &mut Symbols, block: &mut Block, budget: &mut usize) {
    for mut stmt in std::mem::take(block) {
        stmt.blocks_mut().for_each(|inner| unroll_within(symbols, inner, budget));
        if let StmtKind::For(each) = &stmt.kind
            && let Some(size) = unrolled_size(symbols, each).filter(|size| size <= budget)
        {
            *budget -= size;
            let [start, end] = [each.start, each.end].map(|it| it.integer().unwrap_or(0) as u64);
            stmt.kind = each.unrolled(symbols, start..end);
            // Each copy of a check is proved on its own.
            walk_mut(std::slice::from_mut(&mut stmt), &mut |stmt| {
                if let StmtKind::Check(check) = &mut stmt.kind {
                    check.id = symbols.checks.push(symbols.checks[check.id].clone());
                }
            });
        }
        block.push(stmt);
    }
}

/// `None` unless unrolling pays.
fn unrolled_size(symbols: &Symbols, each: &For) -> Option<usize> {
    let trips = each.end.integer()? - each.start.integer()?;
    if !(1..=MOST_TRIPS).contains(&trips) || each.claim != Claim::None || each.collapsed {
        return None;
    }
    let (mut size, mut pays, mut holds_long_loop) = (0, false, false);
    walk(&each.body, &mut |stmt| {
        size += trips as usize;
        pays |= stmt.address().is_some_and(|address| {
            let storage = &symbols.buffers[address.buffer].storage;
            let fixed = matches!(storage, Storage::Private { .. } | Storage::Table(_));
            fixed && address.index.var().is_some()
        });
        holds_long_loop |= matches!(&stmt.kind, StmtKind::For(inner) if !may_be_short(each, inner));
    });
    (pays && !holds_long_loop && size <= LARGEST_LOOP).then_some(size)
}

/// Whether an inner loop's bounds could become constants, as in a small triangular nest.
fn may_be_short(outer: &For, inner: &For) -> bool {
    let end = inner.end;
    let is_local =
        |var| var == outer.counter || any(&outer.body, &mut |s| s.defines() == Some(var));
    end.integer().is_some_and(|end| end <= MOST_TRIPS) || end.var().is_some_and(is_local)
}
