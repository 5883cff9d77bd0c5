//! Keeps an element that an inner loop updates again and again in a cell, for the length of the loop.

use super::{Effects, Freedom, take_invariants};
use crate::ir::*;
use crate::scalar::Constant;
use std::collections::{BTreeMap, HashMap};

/// An element, or one scalar of it, that a loop stores to.
struct Slot {
    address: Address,
    first: Atom,
    /// Every iteration loads it, or stores it.
    loaded: bool,
    stored: bool,
    /// Some load may see the value from before the loop.
    exposed: bool,
}

pub fn promote(symbols: &mut Symbols, block: &mut Block, freedom: &Freedom) {
    for mut stmt in std::mem::take(block) {
        stmt.blocks_mut().for_each(|inner| promote(symbols, inner, freedom));
        let promoted = match &stmt.kind {
            StmtKind::For(each) => promoted(symbols, each.clone(), freedom),
            _ => None,
        };
        block.extend(promoted.unwrap_or_else(|| vec![stmt]));
    }
}

fn promoted(symbols: &mut Symbols, mut each: For, freedom: &Freedom) -> Option<Block> {
    let effects = Effects::of(&each.body);
    if effects.stored.is_empty() || !effects.escapes.is_empty() || freedom.is_parallel(each.label) {
        return None;
    }
    let before = take_invariants(&mut each.body, each.counter);
    let slots: Vec<Slot> = effects
        .stored
        .iter()
        .filter_map(|&b| slots(symbols, &before, &each, b))
        .flatten()
        .collect();
    if slots.is_empty() {
        return None;
    }
    let mut b = Builder::new(symbols, each.origin);
    let runs = match freedom.is_never_empty(each.label) {
        true => Constant::bool(true).into(),
        false => b.compare(Comparison::Lt, each.start, each.end),
    };
    b.when(runs, |b| {
        b.block.extend(before);
        let cells: Vec<(Cell, Option<Cell>)> = slots.iter().map(|slot| open(b, slot)).collect();
        let held = slots.iter().map(|slot| slot.address).zip(cells.iter().copied()).collect();
        redirect(&mut each.body, &held);
        b.push(StmtKind::For(each));
        for (slot, (cell, changed)) in slots.iter().zip(cells) {
            let value = b.read(cell);
            let changed = changed.map_or(Constant::bool(true).into(), |cell| b.read(cell));
            b.when(changed, |b| b.store(slot.address, value));
        }
    });
    Some(b.finish())
}

/// The cell for a slot, and one that says whether it was stored to, unless it always is.
fn open(b: &mut Builder, slot: &Slot) -> (Cell, Option<Cell>) {
    let first = if slot.exposed { b.load(b.ty(slot.first), slot.address) } else { slot.first };
    (b.declare(first), (!slot.stored).then(|| b.declare(Constant::bool(false))))
}

/// The places in `buffer` that a loop touches, if they are fixed, distinct and always touched.
fn slots(symbols: &Symbols, before: &[Stmt], each: &For, buffer: BufferId) -> Option<Vec<Slot>> {
    let outside = Effects::of(&each.body).free;
    let mut slots = BTreeMap::new();
    let mut fits = true;
    for outermost in &each.body {
        walk(std::slice::from_ref(outermost), &mut |stmt| {
            fits &= !matches!(stmt.kind, StmtKind::Allocate(own) if own == buffer);
            let Some(address) = stmt.address().filter(|address| address.buffer == buffer) else {
                return;
            };
            let (ty, stores) = match stmt.kind {
                StmtKind::Let(var, _) => (symbols.vars[var].ty, false),
                StmtKind::Store(_, value) => (symbols.ty(value), true),
                _ => return fits = false,
            };
            fits &= address.index.var().is_none_or(|v| v != each.counter && outside.contains(&v));
            let first = Constant::zero(ty).into();
            let blank = Slot { address, first, loaded: false, stored: false, exposed: false };
            let slot = slots.entry(split(before, address.index)).or_insert(blank);
            fits &= slot.address == address && slot.first == first;
            slot.exposed |= !stores && !slot.stored;
            if std::ptr::eq(stmt, outermost) {
                *(if stores { &mut slot.stored } else { &mut slot.loaded }) = true;
            }
        });
    }
    let base = slots.keys().next()?.0;
    fits &= slots.iter().all(|(key, slot)| key.0 == base && (slot.loaded || slot.stored));
    fits.then(|| slots.into_values().collect())
}

/// An index as a variable plus a constant.
fn split(definitions: &[Stmt], index: Atom) -> (Option<Var>, i128) {
    let sum = definitions.iter().find_map(|stmt| match stmt.kind {
        StmtKind::Let(var, Op::Binary(Binary::Add, Atom::Var(base), Atom::Const(offset)))
            if index == var.into() =>
        {
            Some((Some(base), offset.as_integer()))
        }
        _ => None,
    });
    sum.unwrap_or((index.var(), index.integer().unwrap_or(0)))
}

fn redirect(block: &mut Block, held: &HashMap<Address, (Cell, Option<Cell>)>) {
    for mut stmt in std::mem::take(block) {
        stmt.blocks_mut().for_each(|inner| redirect(inner, held));
        match (stmt.address().and_then(|address| held.get(&address)), &stmt.kind) {
            (Some(&(cell, _)), &StmtKind::Let(var, _)) => {
                stmt.kind = StmtKind::Let(var, Op::Read(cell))
            }
            (Some(&(cell, changed)), &StmtKind::Store(_, value)) => {
                stmt.kind = StmtKind::Write(cell, value);
                let mark = |cell| StmtKind::Write(cell, Constant::bool(true).into());
                block.extend(changed.map(|cell| Stmt::new(mark(cell), stmt.origin)));
            }
            _ => {}
        }
        block.push(stmt);
    }
}
