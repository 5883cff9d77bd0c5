//! Cuts long inner loops into chunks, where the points alone are too few to fill the device.
//!
//! The chunks of a loop become an axis of a space of their own, which leaves their folds in scratch
//! memory. In the spaces after it, a short loop over those stands in the long loop's place.

use crate::interpret::identity;
use crate::ir::*;
use crate::kernel::combine;
use crate::scalar::{Constant, Scalar};
use crate::schedule::restructure::Effects;
use crate::schedule::structure::{Axis, Carry, Draft, Fold, Sharing, Space};

pub fn apply(draft: &mut Draft, space: &Space) -> Option<Vec<Space>> {
    let (mut rest, mut spaces) = (space.clone(), Vec::new());
    for (_, each) in space.loops().filter(|_| !space.ordered) {
        spaces.extend(cut(draft, &mut rest, each).into_iter().flatten());
    }
    prune(&mut rest.body);
    (!spaces.is_empty()).then(|| {
        spaces.into_iter().chain((!Effects::of(&rest.body).is_idle()).then_some(rest)).collect()
    })
}

/// The rounds in a chunk, if chunks pay.
fn chunk_len(draft: &Draft, space: &Space, each: &For) -> Option<u64> {
    let (trips, points, forms) =
        (draft.trips(each)?, space.points(&draft.given()), draft.forms(space));
    let (mut across, mut inner) = (true, 1);
    walk(&each.body, &mut |stmt| {
        if let StmtKind::For(nested) = &stmt.kind {
            inner = inner.max(draft.trips(nested).unwrap_or(1));
        }
        let index = stmt
            .address()
            .map(|address| address.index)
            .filter(|&index| forms.depends(index, each.counter));
        across &= index.is_none_or(|index| {
            forms.step(index, space.x().counter).is_some_and(|step| step.abs() <= 4)
        });
    });
    let wide = space.x().trips(&draft.given()) >= 32;
    // The points that fill the device, those to aim for, and the shortest chunk worth its overhead.
    let (enough, aim, shortest) = match Sharing::find(draft, space) {
        Some(sharing)
            if sharing.nest[0].label == each.label
                && sharing
                    .sides
                    .iter()
                    .all(|side| side[side.len() - 1].trips(&draft.given()) >= 8) =>
        {
            (2.0, 8.0, 128)
        }
        _ if across && wide => (0.5, 4.0, 64),
        _ => (1.0 / 512.0, 1.0 / 128.0, 4096u64.div_ceil(inner).next_power_of_two()),
    };
    let len = ((trips as f64 * points / (aim * draft.width())) as u64).next_power_of_two();
    match (1.0..enough * draft.width()).contains(&points) && trips >= 4 * len.max(shortest) {
        true => Some(len.max(shortest)),
        false => (draft.request.exhaustive && trips >= 8 && points * trips as f64 <= 1e7)
            .then(|| (trips / 8).next_power_of_two() * 2),
    }
}

/// The spaces that do the work of `each`, which `rest` loses.
fn cut(draft: &mut Draft, rest: &mut Space, each: &For) -> Option<Vec<Space>> {
    let position = rest.body.iter().position(|stmt| stmt.label() == Some(each.label))?;
    let len = chunk_len(draft, rest, each)?;
    let (Carry::Folds(folds), inside) = (Carry::of(draft, each)?, Effects::of(&each.body)) else {
        return None;
    };
    let chunk = Chunk::new(draft, &rest.body[..position], each, &folds);
    let (before, all) = (Effects::of(&rest.body[..position]), Effects::of(&rest.body));
    let needs = Effects::of(&chunk.prefix);
    let private = |&buffer: &BufferId| draft.symbols.buffers[buffer].is_private();
    let movable = needs.loaded.is_disjoint(&all.stored)
        && needs.stored.is_empty()
        && inside.stored.is_disjoint(&(&before.loaded | &before.stored))
        && inside.loaded.is_disjoint(&before.stored)
        && !inside.stored.iter().any(private);
    let repeats_work = chunk.prefix.iter().any(|stmt| matches!(&stmt.kind, StmtKind::For(earlier) if draft.trips(earlier).is_none_or(|trips| trips > len)));
    if !movable || !draft.wants(!repeats_work) {
        return None;
    }
    let (trips, ragged) = (draft.extent(each.start, each.end), draft.trips(each)? % len != 0);
    let len = Atom::from(Constant::u64(len));
    let (whole, left) = (draft.host(Binary::Div, trips, len), draft.host(Binary::Rem, trips, len));
    let count = draft.host(Binary::Add, whole, Constant::u64(ragged.into()));
    let (numbering, point, points) = draft.numbering(&rest.axes);
    let size = draft.host(Binary::Mul, points, count);
    let types: Vec<_> = chunk.kept.iter().map(|&cell| draft.symbols.cells[cell].ty).collect();
    // Neighbouring items take neighbouring chunks of a long list, and neighbouring points of a short one.
    let pitches = if draft.given().number(count) >= 32 {
        [count, Constant::u64(1).into()]
    } else {
        [Constant::u64(1).into(), points]
    };
    let partials = Partials {
        buffers: types.iter().map(|&ty| draft.scratch("partial folds", ty, size)).collect(),
        numbering,
        point,
        pitches,
    };
    let name = draft.symbols.labels[each.label].as_ref().map(|name| format!("{name} / chunk"));
    let mut spaces = Vec::new();
    for (first, end, rounds) in [(Constant::u64(0).into(), whole, len), (whole, count, left)]
        .into_iter()
        .take(1 + usize::from(ragged))
    {
        let axis = Axis { start: first, ..draft.axis(name.clone(), end) };
        let body = chunk.body(draft, axis.counter, [len, rounds], &partials);
        spaces.push(rest.with([axis].into_iter().chain(rest.axes.iter().copied()).collect(), body));
    }
    let mut b = draft.builder();
    let merge = b.make_for(Constant::u64(0), count, |b, number| partials.merge(b, number, &folds));
    let reorderable = folds.iter().flat_map(Fold::cells).copied().collect();
    rest.body[position].kind = StmtKind::For(For { reorderable, ..merge });
    Some(spaces)
}

/// The work of one chunk.
struct Chunk {
    /// What the loop needs of the statements before it.
    prefix: Block,
    each: For,
    /// The cells of each fold in turn. Those of an extreme end in one that says whether they changed.
    kept: Vec<Cell>,
}

impl Chunk {
    fn new(draft: &mut Draft, before: &[Stmt], each: &For, folds: &[Fold]) -> Chunk {
        let (mut b, mut kept, mut own, mut each) =
            (draft.builder(), Vec::new(), Renamer::default(), each.clone());
        b.block = before.to_vec();
        remove_checks(&mut b.block);
        for fold in folds {
            match fold {
                &Fold::Combine(cell, how) => {
                    kept.push(b.declare(identity(how, b.symbols.cells[cell].ty)));
                    own.cells.insert(cell, kept[kept.len() - 1]);
                }
                Fold::Extreme(extreme) => {
                    let changed = b.declare(Constant::bool(false));
                    each.body.extend(
                        b.nested(|b| extreme.follow(b, changed, Constant::bool(true).into())),
                    );
                    kept.extend(extreme.cells.iter().chain([&changed]));
                }
            }
        }
        let mut prefix = b.finish();
        let copy = draft.copy(&mut own, &[Stmt::new(StmtKind::For(each), Origin::NONE)]).pop();
        let Some(Stmt { kind: StmtKind::For(each), .. }) = copy else {
            unreachable!("it is a copy of a loop")
        };
        let Effects { mut free, read, .. } = Effects::of(&each.body);
        free.extend(each.start.var());
        keep_needed(&mut prefix, free, read.into_iter().chain(kept.iter().copied()).collect());
        Chunk { prefix, each, kept }
    }

    /// Runs `rounds` of the loop, from the start of the chunk with this number.
    fn body(
        &self,
        draft: &mut Draft,
        number: Var,
        [len, rounds]: [Atom; 2],
        partials: &Partials,
    ) -> Block {
        let (mut b, each) = (draft.builder(), &self.each);
        b.block.clone_from(&self.prefix);
        let before = b.mul(number, len);
        let first = b.add(each.start, before);
        let part = b.make_for(Constant::u64(0), rounds, |b, round| {
            b.push(StmtKind::Let(each.counter, Op::Binary(Binary::Add, first, round)));
            b.block.extend_from_slice(&each.body);
        });
        b.push(StmtKind::For(For {
            label: each.label,
            reorderable: each.reorderable.clone(),
            ..part
        }));
        let index = partials.index(&mut b, number.into());
        for (&cell, &buffer) in self.kept.iter().zip(&partials.buffers) {
            let value = b.read(cell);
            b.store(Address::new(buffer, index), value);
        }
        b.finish()
    }
}

/// Where the chunks leave their folds.
struct Partials {
    /// One for each of a chunk's kept cells.
    buffers: Vec<BufferId>,
    /// What computes `point`, the number of the space's present point.
    numbering: Block,
    point: Atom,
    /// From one point to the next, and from one chunk to the next.
    pitches: [Atom; 2],
}

impl Partials {
    fn index(&self, b: &mut Builder, chunk: Atom) -> Atom {
        let mut renamer = Renamer::default();
        let numbering = renamer.block(b.symbols, &self.numbering);
        b.block.extend(numbering);
        let (point, chunk) =
            (b.mul(renamer.atom(self.point), self.pitches[0]), b.mul(chunk, self.pitches[1]));
        b.add(point, chunk)
    }

    /// Folds in what one chunk left.
    fn merge(&self, b: &mut Builder, chunk: Atom, folds: &[Fold]) {
        let (index, mut buffers) = (self.index(b, chunk), self.buffers.iter());
        let mut next = |b: &mut Builder, ty| {
            b.load(ty, Address::new(*buffers.next().expect("each cell has one"), index))
        };
        for fold in folds {
            let parts: Vec<_> = fold
                .cells()
                .iter()
                .map(|&cell| (cell, b.read(cell), next(b, b.symbols.cells[cell].ty)))
                .collect();
            let (cell, held, part) = parts[0];
            match fold {
                &Fold::Combine(_, how) => {
                    let both = combine(b, how, held, part);
                    b.write(cell, both);
                }
                Fold::Extreme(extreme) => {
                    let (changed, better) =
                        (next(b, Scalar::Bool), b.compare(extreme.comparison, part, held));
                    let replaces = b.and(changed, better);
                    for (cell, held, part) in parts {
                        let value = b.select(replaces, part, held);
                        b.write(cell, value);
                    }
                }
            }
        }
    }
}
