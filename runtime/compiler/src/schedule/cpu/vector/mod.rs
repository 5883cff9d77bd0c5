//! The vectoriser: runs neighbouring iterations of a loop in the lanes of vectors.
//!
//! Drivers vectorise only simple innermost loops. This takes any loop whose iterations are
//! independent, with its inner loops, branches, maths functions and reductions.
//!
//! Vector code never faults. Where a check would fail in some lane it gives up, and the scalar
//! loop takes over for one iteration. The edges of a stencil are left to it in the same way.

mod access;
mod chain;
mod control;
mod interior;
mod lanes;
mod patience;
mod split;
mod widen;

pub use access::NEAR;
pub use interior::{assume, guesses};
pub use patience::endless_loops;

use crate::ir::*;
use crate::scalar::Scalar;
use crate::schedule::restructure::{Effects, Freedom};
use crate::schedule::stride::Strides;
use crate::schedule::structure::{Extreme, Timed};
use chain::{Chain, chains};
use interior::Guess;
use widen::Widener;

/// The most lanes that a vector of OpenCL C has.
pub const WIDEST: u8 = 16;

/// How to vectorise one loop.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Vectors {
    /// Powers of two, from the widest down. Each takes what the one before leaves over.
    pub lanes: Vec<u8>,
    /// The last vector steps back to end where the loop does. See [`is_repeatable`].
    pub overlap: bool,
    /// What holds away from the loop's ends.
    pub guesses: Vec<(Var, Guess)>,
    /// See [`endless_loops`].
    pub endless: Vec<Label>,
}

impl Vectors {
    /// One width, and a scalar loop for what is left.
    pub fn of(lanes: u8) -> Vectors {
        Vectors { lanes: vec![lanes], overlap: false, guesses: Vec::new(), endless: Vec::new() }
    }
}

/// Whether [`vectorise`] can take a loop whose iterations do not conflict in memory.
pub fn is_legal(symbols: &Symbols, each: &For, fast_math: bool) -> bool {
    let effects = Effects::of(&each.body);
    let mut late = false;
    interior::while_undoable(&each.body, false, &mut |stmt, undoable| {
        late |= !undoable && matches!(stmt.kind, StmtKind::Check(_));
    });
    let mut breaks = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Break(to) if to == each.label);
    let leaves = effects.escapes.iter().any(|&to| to != each.label) || any(&each.body, &mut breaks);
    !(effects.prints || leaves || late) && chains(symbols, each, fast_math).is_some()
}

/// Whether running an iteration twice changes nothing, its reductions aside.
pub fn is_repeatable(body: &[Stmt]) -> bool {
    let spoils = interior::spoiler(body, false);
    !any(body, &mut |stmt| spoils(stmt) || matches!(stmt.kind, StmtKind::Atomic { .. }))
}

/// Whether vector code may give up after it has stored. A vector that stepped back could then
/// leave an iteration's first store over what that iteration had already finished with.
pub fn gives_up_late(body: &[Stmt], endless: &[Label]) -> bool {
    let mut own = Vec::new();
    walk(body, &mut |stmt| {
        if let StmtKind::Allocate(buffer) = stmt.kind {
            own.push(buffer);
        }
    });
    let stores =
        |stmt: &Stmt| matches!(&stmt.kind, StmtKind::Store(to, _) if !own.contains(&to.buffer));
    let mut late = false;
    interior::until(body, stores, &mut |stmt, untouched| {
        let limited = stmt.label().is_some_and(|label| endless.contains(&label));
        late |= !untouched && (limited || matches!(stmt.kind, StmtKind::Check(_)));
    });
    late
}

/// Appends the work of `each`, in vectors as far as they go.
pub fn vectorise(
    b: &mut Builder,
    mut each: For,
    how: &Vectors,
    freedom: &Freedom,
    fast_math: bool,
) {
    let mut chains = chains(b.symbols, &each, fast_math).expect("the loop was found legal");
    let extremes = Extreme::all(&each.body);
    let timed = |extreme: Extreme| extreme.timed(b, &mut each, Scalar::U64);
    let extremes: Vec<_> = extremes.into_iter().map(timed).collect();
    each.body = each.take_round(b.symbols);
    let (mut body, same) = assume(b.symbols, &each.body, &how.guesses);
    if !how.endless.is_empty() {
        patience::limit(b.symbols, &mut body, &how.endless);
    }
    chain::into_cells(b.symbols, &mut body, &mut chains);
    let strides = Strides::assuming(b.symbols, &body, each.counter, freedom, &same);
    let end = b.max(each.start, each.end);
    let next = b.declare(each.start);
    let span = Span { counter: each.counter, start: each.start, end, next, overlap: false };
    let narrowest = b.like(end, how.lanes.last().copied().unwrap_or(1).into());
    let trips = b.sub(end, each.start);
    // Loops as short as the rows of many sparse matrices must not pay for vectors.
    let long = b.compare(Comparison::Ge, trips, narrowest);
    let block = b.nested(|b| {
        let rungs: Vec<Rung> =
            how.lanes.iter().map(|&lanes| Rung::new(b, lanes, &chains, &extremes)).collect();
        let descend = |b: &mut Builder| {
            b.when(long, |b| {
                for rung in &rungs {
                    // A wide rung that stepped back would repeat more than a narrow one has to do.
                    let overlap = how.overlap && rung.lanes <= WIDEST;
                    rung.run(b, &Span { overlap, ..span }, &body, &strides);
                }
            });
        };
        if Effects::of(&body).checks {
            repeat(b, |b, label| {
                descend(b);
                let at = b.read(next);
                leave_if(b, label, Comparison::Ge, at, end);
                // One iteration where a vector gave up, and all of them where none fits.
                let (left, one_on) = (b.sub(end, at), b.add(at, b.like(at, 1)));
                let is_tail = b.compare(Comparison::Lt, left, narrowest);
                let stop = b.select(is_tail, end, one_on);
                b.push(StmtKind::For(For { start: at, end: stop, ..each }));
                leave_if(b, label, Comparison::Ge, stop, end);
                b.write(next, stop);
            });
        } else {
            descend(b);
            each.start = b.read(next);
            b.push(StmtKind::For(each));
        }
        b.when(long, |b| {
            for rung in &rungs {
                for (chain, &(_, partial)) in chains.iter().zip(&rung.partials) {
                    chain.finish(b, partial);
                }
                let mut pairs = &rung.partials[chains.len()..];
                for timed in &extremes {
                    let own = pairs.split_off(..timed.cells.len()).expect("each has its pairs");
                    chain::finish_extreme(b, timed, own);
                }
            }
        });
    });
    let block = split::split(b.symbols, block);
    b.block.extend(block);
}

/// Appends `lanes` iterations of `body`, from `first` on. It has no checks and no reductions.
pub fn one_vector(
    b: &mut Builder,
    body: &[Stmt],
    counter: Var,
    first: Atom,
    lanes: u8,
    freedom: &Freedom,
) {
    let strides = Strides::along(b.symbols, body, counter, freedom);
    let block = b.nested(|b| Widener::new(&strides, lanes, counter, first).block(b, body, None));
    let block = split::split(b.symbols, block);
    b.block.extend(block);
}

/// The iterations of a loop, and how far it has come.
struct Span {
    counter: Var,
    start: Atom,
    end: Atom,
    next: Cell,
    overlap: bool,
}

/// The loop of one vector width.
struct Rung {
    lanes: u8,
    /// For each chain and each cell of an extreme, the cell that the body updates and the vector that stands for it.
    partials: Vec<(Cell, Cell)>,
}

impl Rung {
    fn new(b: &mut Builder, lanes: u8, chains: &[Chain], extremes: &[Timed]) -> Rung {
        let mut partials: Vec<_> = chains.iter().map(|chain| chain.begin(b, lanes)).collect();
        partials.extend(extremes.iter().flat_map(|timed| chain::begin_extreme(b, timed, lanes)));
        Rung { lanes, partials }
    }

    fn run(&self, b: &mut Builder, span: &Span, body: &[Stmt], strides: &Strides) {
        let width = b.like(span.start, self.lanes.into());
        let (from, last) = (b.read(span.next), b.sub(span.end, width));
        let left = b.sub(span.end, from);
        let mut rounds = b.div(left, width);
        if span.overlap {
            let (ragged, room) = (b.rem(left, width), b.sub(span.end, span.start));
            let (ragged, room) = (b.min(ragged, b.like(left, 1)), b.div(room, width));
            let one_more = b.min(ragged, room);
            rounds = b.add(rounds, one_more);
        }
        let label = b.symbols.labels.push(None);
        let each = b.make_for(b.like(from, 0), rounds, |b, round| {
            let done = b.mul(round, width);
            let next = b.add(from, done);
            let (mut first, mut fresh) = (next, None);
            if span.overlap {
                first = b.min(next, last);
                let repeated = b.sub(next, first);
                fresh = (!self.partials.is_empty()).then(|| lanes::from(b, repeated, self.lanes));
            }
            let mut widener = Widener::new(strides, self.lanes, span.counter, first);
            widener.give_up = Some(label);
            widener.carry(&self.partials, fresh);
            widener.block(b, body, None);
            let after = b.add(first, width);
            b.write(span.next, after);
        });
        b.push(StmtKind::For(For { label, ..each }));
    }
}

fn repeat(b: &mut Builder, body: impl FnOnce(&mut Builder, Label)) {
    let label = b.symbols.labels.push(None);
    let body = b.nested(|b| body(b, label));
    b.push(StmtKind::Loop(label, body));
}

fn leave_if(b: &mut Builder, label: Label, comparison: Comparison, x: Atom, y: Atom) {
    let holds = b.compare(comparison, x, y);
    b.when(holds, |b| b.push(StmtKind::Break(label)));
}
