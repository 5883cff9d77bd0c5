//! Turns a loop with an order into loops without one, which every schedule can run.
//!
//! | pass | for | what it does |
//! |---|---|---|
//! | search | exits | Finds the earliest exit, as if it were a fault. It has no effects, so the runtime can run it over growing windows. |
//! | totals | scans, pushes | Cuts the iterations into chunks, and stores what each adds to the running values. The host makes these the chunks' first values. |
//! | work | effects | The loop itself, up to the exit. Each chunk runs in order from its first values. |
//!
//! Where every iteration pushes the same number of items, a length follows from the position, and the
//! work is an ordinary loop that stores at that index.

mod chunks;
mod packing;
mod rehearsal;
mod taint;

pub use chunks::carry_over;

use crate::ir::*;
use crate::scalar::Scalar;
use crate::syntax::CaptureId;
use crate::types::Accessor;

/// What the runtime adds to the loop's captures, in this order. All but the last are `u64`s.
#[derive(Clone, Copy)]
pub enum Control {
    /// The values of the original counter at which the pass starts and ends.
    From,
    To,
    /// The iterations in a chunk, and the number of chunks.
    Length,
    Chunks,
    /// Words, which hold a row of running values for each chunk and one for the end.
    Carries,
}

/// Where the passes find their [`Control`]s.
pub struct Controls {
    pub first: CaptureId,
    /// From the capture of the carries to their slice.
    pub carries: Accessor,
}

pub struct Passes<N> {
    pub search: Option<N>,
    pub totals: Option<N>,
    pub work: Option<N>,
    /// In the order of a row of the carries.
    pub carried: Vec<Carried>,
    pub seed: Option<Seed>,
    pub position_suffices: bool,
}

/// What the host must know of a running value.
pub struct Carried {
    pub combine: Combine,
    pub ty: Scalar,
    pub sink: Option<CaptureId>,
    /// The pushes of each iteration, if there are no totals.
    pub pushes: u64,
}

impl<N> Passes<N> {
    pub fn map<M>(self, map: impl Fn(N) -> M) -> Passes<M> {
        let Passes { search, totals, work, carried, seed, position_suffices } = self;
        let (search, totals, work) = (search.map(&map), totals.map(&map), work.map(&map));
        Passes { search, totals, work, carried, seed, position_suffices }
    }
}

/// The passes of a nest that has an order, or why it has to run in order. What is left of `nest`
/// shows the loop's range and its cost, and must never run.
pub fn passes(nest: &mut Nest, controls: &Controls) -> Result<Option<Passes<Nest>>, String> {
    let Some(Sequence { running, seed, position_suffices }) = nest.order.take() else {
        return Ok(None);
    };
    let mut work = nest.clone();
    let exits = remove_exits(&mut work);
    let search = exits.then(|| rehearsal::of(nest, &running, false)).transpose()?;
    let search = search.map(|mut search| {
        between_controls(&mut search, controls);
        search
    });
    if seed.is_some() {
        remove_exits(nest);
    }
    let pushes: Option<Vec<_>> = running.iter().map(|it| steady_pushes(&work.root, it)).collect();
    let carried = running.iter().enumerate().map(|(k, running)| Carried {
        combine: running.combine,
        ty: work.symbols.ty(running.first),
        sink: running.sink.map(|sink| sink.0),
        pushes: pushes.as_ref().map_or(0, |pushes| pushes[k]),
    });
    let carried = carried.collect();
    let mut totals = None;
    if let Some(pushes) = &pushes {
        place_by_position(&mut work, &running, pushes);
        if exits {
            between_controls(&mut work, controls);
        }
    } else {
        let mut rehearsal = rehearsal::of(&work, &running, true)?;
        chunks::store_totals(&mut rehearsal, &running, controls);
        chunks::run_from_carries(&mut work, &running, controls);
        totals = Some(rehearsal);
    }
    let work = (!exits || seed.is_some() || has_effects(&work)).then_some(work);
    Ok(Some(Passes { search, totals, work, carried, seed, position_suffices }))
}

fn is_exit(symbols: &Symbols, stmt: &Stmt) -> bool {
    matches!(&stmt.kind, StmtKind::Check(check)
        if matches!(symbols.checks[check.id].kind, FaultKind::Exit))
}

/// Says whether there were any.
fn remove_exits(nest: &mut Nest) -> bool {
    let Nest { symbols, root, .. } = nest;
    let found = any(&root.body, &mut |stmt| is_exit(symbols, stmt));
    retain(&mut root.body, &mut |stmt| !is_exit(symbols, stmt));
    found
}

/// Whether it does more than a search, which meets its faults too.
fn has_effects(nest: &Nest) -> bool {
    any(&nest.root.body, &mut |stmt| is_effect(&nest.symbols, stmt))
}

fn is_effect(symbols: &Symbols, stmt: &Stmt) -> bool {
    match stmt.kind {
        StmtKind::Store(address, _) => !is_private(symbols, address.buffer),
        StmtKind::Atomic { .. } | StmtKind::Accumulate(..) | StmtKind::Print(..) => true,
        _ => false,
    }
}

fn is_private(symbols: &Symbols, buffer: BufferId) -> bool {
    symbols.buffers[buffer].is_private()
}

fn control_path(symbols: &mut Symbols, controls: &Controls, which: Control) -> PathId {
    let step = Step::Capture(CaptureId(controls.first.0 + which as u32));
    symbols.paths.push(Path { parent: None, step })
}

fn control(nest: &mut Nest, controls: &Controls, which: Control) -> Atom {
    let (path, var) =
        (control_path(&mut nest.symbols, controls, which), nest.symbols.var(Scalar::U64));
    nest.inputs.push((var, Input::Scalar(path, 0)));
    var.into()
}

fn between_controls(nest: &mut Nest, controls: &Controls) {
    nest.root.start = control(nest, controls, Control::From);
    nest.root.end = control(nest, controls, Control::To);
}

/// How often every iteration pushes onto a sink, if that is fixed.
fn steady_pushes(root: &For, running: &Running) -> Option<u64> {
    running.sink?;
    let is_push =
        |stmt: &Stmt| matches!(stmt.kind, StmtKind::Write(cell, _) if cell == running.gain);
    let mut skips = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Continue(it) if it == root.label);
    let (mut pushes, mut may_have_skipped) = (0, false);
    for stmt in &root.body {
        if stmt.blocks().any(|block| any(block, &mut |inner| is_push(inner)))
            || is_push(stmt) && may_have_skipped
        {
            return None;
        }
        pushes += u64::from(is_push(stmt));
        may_have_skipped |= any(std::slice::from_ref(stmt), &mut skips);
    }
    Some(pushes)
}

fn place_by_position(nest: &mut Nest, running: &[Running], pushes: &[u64]) {
    let Nest { symbols, root, .. } = nest;
    remove_declarations(&mut root.body, running, |it| it.value);
    let mut b = Builder::new(symbols, root.origin);
    let position = b.sub(root.counter, root.start);
    for (running, &pushes) in running.iter().zip(pushes) {
        let len = b.mul(position, b.like(position, pushes.into()));
        b.push(StmtKind::Declare(running.value, len));
        let fresh = Writes { apart: false, once: false, fresh: true };
        b.symbols.writes.extend(running.sink.map(|sink| (sink.1, fresh)));
    }
    root.body.splice(0..0, b.finish());
}

fn remove_declarations(body: &mut Block, running: &[Running], cell: fn(&Running) -> Cell) {
    body.retain(|stmt| {
        !matches!(stmt.kind, StmtKind::Declare(it, _) if running.iter().any(|each| cell(each) == it))
    });
}
