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
mod extreme;
mod interior;
mod lanes;
mod patience;
mod split;
mod stretch;
mod widen;

pub use access::NEAR;
pub use interior::guesses;
pub use patience::endless_loops;

use crate::ir::*;
use crate::scalar::Constant;
use crate::schedule::restructure::{Effects, Freedom};
use crate::schedule::stride::Strides;
use chain::{Chain, chains};
use extreme::Best;
use interior::Guess;
use widen::Widener;

/// The most lanes that a vector of OpenCL C has.
pub const WIDEST: u8 = 16;

/// How to vectorise one loop.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Vectors {
    /// Powers of two, from the widest down. Each takes what the one before leaves over.
    pub lanes: Vec<u8>,
    /// A last vector of up to so many lanes steps back to end where the loop does. See [`is_repeatable`].
    pub overlap: u8,
    /// What holds away from the loop's ends.
    pub guesses: Vec<(Var, Guess)>,
    /// See [`endless_loops`].
    pub endless: Vec<Label>,
}

impl Vectors {
    /// One width, and a scalar loop for what is left.
    pub fn of(lanes: u8) -> Vectors {
        Vectors { lanes: vec![lanes], overlap: 0, guesses: Vec::new(), endless: Vec::new() }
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
    let own = Effects::of(body).allocated;
    let stores =
        |stmt: &Stmt| matches!(&stmt.kind, StmtKind::Store(to, _) if !own.contains(&to.buffer));
    let mut late = false;
    interior::until(body, stores, &mut |stmt, untouched| {
        let limited = stmt.label().is_some_and(|label| endless.contains(&label));
        late |= !untouched && (limited || matches!(stmt.kind, StmtKind::Check(_)));
    });
    late
}

/// What the lanes of a loop's vectors run.
pub struct Inside {
    pub body: Block,
    pub strides: Strides,
    /// See [`interior::assume`].
    quotients: Vec<Var>,
    chains: Vec<Chain>,
    extremes: Vec<Best>,
}

impl Inside {
    /// Readies `each` as well, for the iterations that vectors leave to it.
    pub fn new(
        b: &mut Builder,
        each: &mut For,
        how: &Vectors,
        freedom: &Freedom,
        fast_math: bool,
    ) -> Inside {
        let mut chains = chains(b.symbols, each, fast_math).expect("the loop was found legal");
        let (extremes, body) = Best::all(b, each);
        let body = For { body, ..each.clone() }.take_round(b.symbols);
        let (mut body, quotients) = interior::assume(b.symbols, &body, &how.guesses);
        if !how.endless.is_empty() {
            patience::limit(b.symbols, &mut body, &how.endless);
        }
        chain::into_cells(b.symbols, &mut body, &mut chains);
        let same = Vec::from_iter(extremes.iter().map(|it| it.now).chain(quotients.clone()));
        let strides = Strides::assuming(b.symbols, &body, each.counter, freedom, &same);
        Inside { body, strides, quotients, chains, extremes }
    }

    /// The body without what is settled before the vectors start.
    pub fn steady(&self, symbols: &mut Symbols, each: &For) -> Block {
        let mut b = Builder::new(symbols, each.origin);
        self.stretch(&mut b, each.counter, [each.start, each.end]).1
    }

    fn stretch(&self, b: &mut Builder, counter: Var, bounds: [Atom; 2]) -> (Atom, Block) {
        stretch::stretch(b, &self.body, (&self.strides, &self.quotients), counter, bounds)
    }
}

/// Appends the work of `each`, in vectors as far as they go.
pub fn vectorise(
    b: &mut Builder,
    mut each: For,
    how: &Vectors,
    freedom: &Freedom,
    fast_math: bool,
) {
    let inside = Inside::new(b, &mut each, how, freedom, fast_math);
    let Inside { body, strides, chains, extremes, .. } = &inside;
    let (counter, start, end) = (each.counter, each.start, b.max(each.start, each.end));
    let next = b.declare(start);
    let narrowest = b.like(end, how.lanes.last().copied().unwrap_or(1).into());
    let trips = b.sub(end, start);
    // Loops as short as the rows of many sparse matrices must not pay for vectors.
    let mut long = b.compare(Comparison::Ge, trips, narrowest);
    if !extremes.is_empty() {
        let countable = b.compare(Comparison::Le, trips, Constant::u64(extreme::MOST_TRIPS));
        long = b.and(long, countable);
    }
    let block = b.nested(|b| {
        let rungs: Vec<Rung> =
            how.lanes.iter().map(|&lanes| Rung::new(b, lanes, &inside)).collect();
        let descend = |b: &mut Builder, body: &[Stmt], start, end| {
            for rung in &rungs {
                let span = Span { counter, start, end, next, overlap: rung.lanes <= how.overlap };
                rung.run(b, &span, body, strides);
            }
        };
        if Effects::of(body).checks {
            repeat(b, |b, label| {
                let stop = b.declare(end);
                b.when(long, |b| {
                    let from = b.read(next);
                    let (until, body) = inside.stretch(b, counter, [from, end]);
                    descend(b, &body, from, until);
                    // The iteration that ends a stretch is left to the scalar loop too.
                    let at = b.read(next);
                    let left = b.sub(until, at);
                    let gave_up = b.compare(Comparison::Ge, left, narrowest);
                    let last = b.select(gave_up, at, until);
                    let (one_on, is_inside) =
                        (b.add(last, b.like(last, 1)), b.compare(Comparison::Lt, last, end));
                    let one_on = b.select(is_inside, one_on, end);
                    b.write(stop, one_on);
                });
                let (at, stop) = (b.read(next), b.read(stop));
                b.push(StmtKind::For(For { start: at, end: stop, ..each }));
                leave_if(b, label, Comparison::Ge, stop, end);
                b.write(next, stop);
            });
        } else {
            b.when(long, |b| {
                let (_, body) = inside.stretch(b, counter, [start, end]);
                descend(b, &body, start, end);
            });
            each.start = b.read(next);
            b.push(StmtKind::For(each));
        }
        b.when(long, |b| {
            for (at, chain) in chains.iter().enumerate() {
                chain.finish(b, rungs.iter().map(|rung| rung.parts[at].1));
            }
            for (at, best) in extremes.iter().enumerate() {
                let widths: Vec<_> = rungs.iter().map(|rung| &rung.extremes[at][..]).collect();
                best.finish(b, counter, start, &widths);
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
    /// For each chain, the cell that the body updates and the vector that stands for it.
    parts: Vec<(Cell, Cell)>,
    /// The same for the cells of each extreme.
    extremes: Vec<Vec<(Cell, Cell)>>,
    /// The cells that must not see an iteration twice.
    counting: Vec<Cell>,
}

impl Rung {
    fn new(b: &mut Builder, lanes: u8, Inside { chains, extremes, .. }: &Inside) -> Rung {
        let parts: Vec<_> = chains.iter().map(|chain| chain.begin(b, lanes)).collect();
        let counting = chains.iter().zip(&parts).filter(|it| it.0.counts()).map(|it| it.1.0);
        let extremes = extremes.iter().map(|best| best.begin(b, lanes)).collect();
        Rung { lanes, counting: counting.collect(), parts, extremes }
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
            let first = if span.overlap { b.min(next, last) } else { next };
            let mut widener = Widener::new(strides, self.lanes, span.counter, first);
            widener.give_up = Some(label);
            widener.names.cells.extend(self.extremes.iter().flatten().chain(&self.parts).copied());
            if span.overlap && !self.counting.is_empty() {
                let repeated = b.sub(next, first);
                widener.count_once(&self.counting, lanes::from(b, repeated, self.lanes));
            }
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
