//! Arrays that a loop fills at the running value of a counter.

use super::is_private;
use super::taint::Taint;
use crate::ir::*;
use crate::scalar::Scalar;
use std::collections::{BTreeMap, HashMap};

/// The buffers that are stored at a counter's running value, each with its counter.
pub fn packed(nest: &mut Nest, running: &[Running]) -> BTreeMap<BufferId, usize> {
    let Nest { symbols, root, .. } = nest;
    let mut packed = BTreeMap::new();
    for (column, running) in running.iter().enumerate() {
        if let Some((_, buffer)) = running.sink {
            packed.insert(buffer, column);
        } else if running.combine == Combine::Add && symbols.ty(running.first).is_integer() {
            let taint = Taint::of(symbols, &mut root.body, [running.value], false);
            walk(&root.body, &mut |stmt| {
                if let StmtKind::Store(Address { buffer, index, .. }, _) = stmt.kind
                    && taint.has(index)
                    && !is_private(symbols, buffer)
                {
                    packed.entry(buffer).or_insert(column);
                }
            });
        }
    }
    packed
}

/// Whether the counter only ever grows, and each store to `buffer` is followed by steps of the
/// counter past its element. The chunk's checks keep the counter from going round.
pub fn is_stored_once(nest: &Nest, buffer: BufferId, counter: Cell) -> bool {
    let described = &nest.symbols.buffers[buffer];
    let stride = (described.element.plain_size().unwrap_or(0) / described.unit()).max(1);
    Packing { symbols: &nest.symbols, buffer, counter, stride: stride as i128 }
        .holds_in(&nest.root.body)
}

struct Packing<'a> {
    symbols: &'a Symbols,
    buffer: BufferId,
    counter: Cell,
    /// The units of an index in one element.
    stride: i128,
}

/// A multiple of the counter's value at the start of a straight piece of code, and a constant.
type Multiple = (i128, i128);

impl Packing<'_> {
    fn holds_in(&self, block: &[Stmt]) -> bool {
        // What the counter has gained in this piece, and must gain to pass all that it has stored.
        let (mut gained, mut owed) = (0, 0);
        let mut forms = HashMap::<Atom, Multiple>::new();
        for stmt in block {
            let form = |atom: Atom| {
                let small = atom.integer().filter(|value| (0..1 << 16).contains(value));
                small.map(|value| (0, value)).or_else(|| forms.get(&atom).copied())
            };
            match (&stmt.kind, stmt.address().filter(|it| it.buffer == self.buffer)) {
                (StmtKind::Store(..), Some(address)) => match form(address.index) {
                    Some((by, offset)) if by == self.stride && offset / by >= gained => {
                        owed = owed.max(offset / by + 1);
                    }
                    _ => return false,
                },
                (_, Some(_)) => return false,
                (&StmtKind::Write(cell, value), _) if cell == self.counter => match form(value) {
                    Some((1, sum)) if sum >= gained => gained = sum,
                    _ => return false,
                },
                (StmtKind::Let(var, op), _) => {
                    let found = match *op {
                        Op::Read(cell) if cell == self.counter => Some((1, gained)),
                        Op::Copy(a) => form(a),
                        Op::Cast(a) if self.symbols.vars[*var].ty == Scalar::U64 => {
                            form(a).filter(|&it| it == (1, gained))
                        }
                        Op::Binary(Binary::Add, a, b) => {
                            form(a).zip(form(b)).map(|(a, b)| (a.0 + b.0, a.1 + b.1))
                        }
                        Op::Binary(Binary::Mul, a, b) => match form(a).zip(form(b)) {
                            Some(((0, by), (x, y)) | ((x, y), (0, by))) => Some((by * x, by * y)),
                            _ => None,
                        },
                        _ => None,
                    };
                    forms.extend(
                        found.filter(|it| it.0.max(it.1) < 1 << 32).map(|it| ((*var).into(), it)),
                    );
                }
                (StmtKind::Break(_) | StmtKind::Continue(_), _) if gained < owed => return false,
                _ if stmt.blocks().next().is_some() => {
                    if gained < owed || !stmt.blocks().all(|inner| self.holds_in(inner)) {
                        return false;
                    }
                    (gained, owed) = (0, 0);
                    forms.clear();
                }
                _ => {}
            }
        }
        gained >= owed
    }
}
