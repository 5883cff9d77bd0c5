//! Runs several iterations of an axis at once: their sums then overlap in time, or share loads.

use super::chunk::end_of_chunk;
use super::search::Search;
use super::vector::Vectors;
use crate::ir::*;
use crate::scalar::Constant;
use crate::schedule::keeps_order;
use crate::schedule::restructure::{Axis, Effects, Freedom, jam};
use crate::schedule::structure::Space;

/// The statements of the longest body whose copies still fit the registers.
const LONGEST_BODY: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rows {
    pub axis: Label,
    pub copies: u8,
    /// An inner loop in which each copy runs one round ahead of the next, as in a convolution,
    /// where they then read the same line. It has at least as many rounds as there are copies.
    skewed: Option<Label>,
}

impl Rows {
    /// The rows that suit a space with these vectors, and how much quicker they make it.
    pub fn find(
        search: &Search,
        space: &Space,
        vectors: &[(Label, Vectors)],
    ) -> Option<(Rows, f64)> {
        let mut awkward =
            |stmt: &Stmt| matches!(stmt.kind, StmtKind::Allocate(_) | StmtKind::Loop(..));
        if keeps_order(&space.body)
            || size(&space.body) > LONGEST_BODY
            || any(&space.body, &mut awkward)
        {
            return None;
        }
        let (axis, lanes) = match (vectors, &space.axes[..]) {
            ([], [.., last]) => (last, None),
            ([(label, how)], [.., axis, last])
                if *label == last.label && how.guesses.is_empty() =>
            {
                (axis, Some(search.strides(&space.body, last.counter)))
            }
            _ => return None,
        };
        let enough = 4 * u64::from(search.request.target.compute_units);
        if search.given.trips(axis.start, axis.end) < enough && !search.request.exhaustive {
            return None;
        }
        let along = search.strides(&space.body, axis.counter);
        space.body.iter().enumerate().find_map(|(at, stmt)| {
            let StmtKind::For(inner) = &stmt.kind else { return None };
            let Effects { written, escapes, .. } = Effects::of(&inner.body);
            if along.diverges(inner.label) || !matches!(written.len(), 1 | 2) {
                return None;
            }
            let rows = Rows { axis: axis.label, copies: 4, skewed: None };
            let Some(lanes) = &lanes else {
                let waits = written.iter().any(|&cell| search.symbols.cells[cell].ty.is_float());
                return waits.then_some((rows, 2.5));
            };
            let shares = |body: &[Stmt]| {
                let along = search.strides(body, axis.counter);
                let shared = |at: Address| along.is_invariant(at.index) && !lanes.is_invariant(at.index);
                any(body, &mut |stmt| stmt.address().is_some_and(shared))
            };
            let before = &space.body[..at];
            if shares(&[before, &inner.body].concat()) {
                return Some((rows, 1.5));
            }
            let bounds = [inner.start, inner.end].map(|bound| search.given.value(bound));
            let long = matches!(bounds, [Some(start), Some(end)] if end.bits().saturating_sub(start.bits()) >= 4);
            let against = [against(axis, inner)];
            (long && escapes.is_empty() && shares(&[before, &against, &inner.body].concat()))
                .then_some((Rows { copies: 2, skewed: Some(inner.label), ..rows }, 1.3))
        })
    }

    /// Appends the work of `each`, which is the axis. `finish` appends a body of it.
    pub fn apply(
        &self,
        b: &mut Builder,
        mut each: For,
        freedom: &mut Freedom,
        finish: impl Fn(&mut Builder, Block, &mut Freedom),
    ) {
        let (copies, one) = (Constant::u64(self.copies.into()), Constant::u64(1).into());
        let trips = b.sub(each.end, each.start);
        let rounds = b.div(trips, copies);
        b.for_each(Constant::u64(0), rounds, |b, round| {
            // The driver would turn scalar loads of neighbouring rows into slow gathers.
            let (done, apart) = match self.skewed {
                Some(_) => (b.mul(round, copies), one),
                None => (round, rounds),
            };
            let mut counters = vec![b.add(each.start, done)];
            for copy in 1..usize::from(self.copies) {
                counters.push(b.add(counters[copy - 1], apart));
            }
            let mut body = each.body.clone();
            self.skew(b.symbols, &mut body, each.counter, counters[counters.len() - 1], freedom);
            let jammed = jam(b.symbols, &body, each.counter, &counters, freedom);
            let jammed = b.nested(|b| finish(b, jammed, freedom));
            let jammed = Renamer::default().block(b.symbols, &jammed);
            b.block.extend(jammed);
        });
        let done = b.mul(rounds, copies);
        each.start = end_of_chunk(b, each.start, done, each.end);
        each.body = b.nested(|b| finish(b, each.body, freedom));
        b.push(StmtKind::For(each));
    }

    /// Cuts the skewed loop in three: a head and a tail for each row alone, and between them the
    /// rounds that all rows take together. `last` is the last of the rows.
    fn skew(
        &self,
        symbols: &mut Symbols,
        body: &mut Block,
        row: Var,
        last: Atom,
        freedom: &mut Freedom,
    ) {
        crate::kernel::rewrite(symbols, body, &mut |b, stmt| match stmt.kind {
            StmtKind::For(inner) if Some(inner.label) == self.skewed => {
                let lead = b.sub(last, row);
                let together = b.sub(inner.end, Constant::u64(u64::from(self.copies) - 1));
                let (head, tail) = (b.add(inner.start, lead), b.add(together, lead));
                let none = Constant::u64(0).into();
                for (start, end, shift) in [
                    (inner.start, head, none),
                    (inner.start, together, lead),
                    (tail, inner.end, none),
                ] {
                    b.for_each(start, end, |b, round| {
                        let mut names = Renamer::replacing(inner.counter, b.add(round, shift));
                        let copy = names.block(b.symbols, &inner.body);
                        b.block.extend(copy);
                        freedom.inherit(&names);
                    });
                }
            }
            _ => b.block.push(stmt),
        });
    }
}

/// Defines the counter of `inner` as one that goes down as the axis goes up.
fn against(axis: &Axis, inner: &For) -> Stmt {
    let falling = Op::Binary(Binary::Sub, inner.start, axis.counter.into());
    Stmt::new(StmtKind::Let(inner.counter, falling), inner.origin)
}
