//! Teams: several items share one point, and split an inner reduction whose order may change.

use super::access::Accesses;
use super::jam::Jam;
use super::space::Space;
use super::sweep::{Cut, Sweep, Tile, digits};
use crate::interpret::identity;
use crate::ir::*;
use crate::kernel::{Kernel, Module, combine};
use crate::scalar::{Constant, Scalar};
use crate::schedule::restructure::Effects;
use std::collections::HashMap;
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Teams {
    pub reduction: Inner,
    /// The items in a team, and the teams in a group.
    pub size: u64,
    pub count: u64,
    /// If there are any, the scalars of one element are loaded together.
    pub accesses: Option<Accesses>,
}

/// An outermost loop of a body that only combines values into cells.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Inner {
    label: Label,
    pub cells: Vec<(Cell, Combine)>,
}

impl Inner {
    /// The first loop of the body, if it is such a loop and what comes before it can run twice.
    pub fn find<'a>(
        symbols: &Symbols,
        space: &'a Space,
        fast_math: bool,
    ) -> Option<(Inner, &'a For)> {
        let position = space.body.iter().position(|stmt| matches!(stmt.kind, StmtKind::For(_)))?;
        let StmtKind::For(each) = &space.body[position].kind else { return None };
        let (upto, inside) = (Effects::of(&space.body[..=position]), Effects::of(&each.body));
        let unsuited = any(&space.body, &mut |stmt| match &stmt.kind {
            StmtKind::Allocate(_) | StmtKind::Print(..) | StmtKind::Loop(..) => true,
            StmtKind::Accumulate(_, values) => values.len() > 1,
            _ => false,
        });
        if unsuited
            || each.claim == Claim::Seq
            || !upto.only_computes()
            || !inside.escapes.is_empty()
        {
            return None;
        }
        let reorders = |&cell: &Cell| {
            let how = combined(&each.body, cell)?;
            let exact =
                !symbols.cells[cell].ty.is_float() || matches!(how, Combine::Min | Combine::Max);
            let allowed = each.reorderable.contains(&cell) || fast_math && how == Combine::Add;
            (exact || allowed).then_some((cell, how))
        };
        let cells: Vec<_> = inside.written.iter().map(reorders).collect::<Option<_>>()?;
        (!cells.is_empty()).then_some((Inner { label: each.label, cells }, each))
    }
}

/// The one way in which `body` combines values into `cell`, if it has no other use for it.
fn combined(body: &[Stmt], cell: Cell) -> Option<Combine> {
    // For each running value, how many writes of the cell came before the read that it stems from.
    let mut running: HashMap<Atom, usize> = HashMap::new();
    let (mut how, mut sound, mut writes) = (None, true, 0);
    walk(body, &mut |stmt| {
        let uses: Vec<_> = stmt.operands().iter().map(|atom| running.get(atom).copied()).collect();
        let (read, step) = match (&stmt.kind, &uses[..]) {
            (StmtKind::Let(_, Op::Read(read)), _) if *read == cell => (writes, None),
            (StmtKind::Write(written, _), _) if *written == cell => {
                sound &= uses == [Some(writes)];
                return writes += 1;
            }
            // A value that is read outside a loop and written inside it would count many times.
            (StmtKind::For(_), [None, None]) => return writes += 1,
            _ if uses.iter().all(Option::is_none) => return,
            (StmtKind::Let(_, Op::Select(..)), &[None, Some(a), Some(b)]) if a == b => (a, None),
            (StmtKind::Let(_, Op::MulAdd(..)), &[None, None, Some(read)])
            | (StmtKind::Let(_, Op::Binary(Binary::Sub, ..)), &[Some(read), None]) => {
                (read, Some(Combine::Add))
            }
            (StmtKind::Let(_, Op::Binary(op, ..)), &([Some(read), None] | [None, Some(read)])) => {
                let step = match op {
                    Binary::Add => Combine::Add,
                    Binary::Mul => Combine::Mul,
                    Binary::And => Combine::And,
                    Binary::Or => Combine::Or,
                    Binary::Xor => Combine::Xor,
                    Binary::Min => Combine::Min,
                    Binary::Max => Combine::Max,
                    _ => return sound = false,
                };
                (read, Some(step))
            }
            _ => return sound = false,
        };
        sound &= step.is_none_or(|step| *how.get_or_insert(step) == step);
        running.extend(stmt.defines().map(|var| (var.into(), read)));
    });
    how.filter(|_| sound)
}

impl Teams {
    pub fn cut(&self, space: &Space) -> Cut {
        let mut spans = vec![1; space.axes.len()];
        spans[space.axes.len() - 1] = self.count;
        Cut { items: (self.size * self.count) as usize, spans, lead: 0, barriers: true }
    }

    pub fn kernel(&self, module: &mut Module, space: &Space, sweep: Sweep) -> Kernel {
        let is_inner = |stmt: &Stmt| stmt.label() == Some(self.reduction.label);
        let position = space.body.iter().position(is_inner).expect("the loop is in the body");
        let (before, after) = (&space.body[..position], &space.body[position + 1..]);
        let StmtKind::For(each) = &space.body[position].kind else { unreachable!("it is a `for`") };
        let cut = self.cut(space);
        sweep.kernel(module, space, &cut, |b, tile| {
            let at = digits(b, tile.item, &[self.count, self.size]);
            let mut point = tile.corner.clone();
            point[space.axes.len() - 1] = b.add(point[space.axes.len() - 1], at[0]);
            let inside = tile.contains(b, &point);
            let mut share = |&(cell, how): &(Cell, Combine)| {
                let ty = b.symbols.cells[cell].ty;
                let local = b.symbols.local("shares", ty, cut.items);
                Share { cell, how, ty, local, own: b.declare(identity(how, ty)) }
            };
            let shares: Vec<_> = self.reduction.cells.iter().map(&mut share).collect();
            let parts = b.nested(|b| {
                b.when(inside, |b| self.part(b, tile, &point, at[1], (before, each), &shares));
            });
            tile.section(b, parts);
            for share in &shares {
                let own = b.read(share.own);
                b.store(Address::new(share.local, tile.item), own);
            }
            b.push(StmtKind::Barrier);
            let first = b.compare(Comparison::Eq, at[1], tile.number(0));
            let leads = b.and(inside, first);
            let rest = b.nested(|b| {
                b.when(leads, |b| self.conclude(b, tile, &point, [before, after], &shares));
            });
            tile.section(b, rest);
            if sweep.limit.is_some() {
                b.push(StmtKind::Barrier);
            }
        })
    }

    /// One member's rounds of the loop.
    fn part(
        &self,
        b: &mut Builder,
        tile: &Tile,
        point: &[Atom],
        member: Atom,
        (before, each): (&[Stmt], &For),
        shares: &[Share],
    ) {
        tile.note_order(b, point);
        note_step(b, tile, Constant::u64(0).into());
        let mut renamer = tile.renamer(b, point);
        let before = renamer.block(b.symbols, before);
        b.block.extend(before);
        renamer.cells.extend(shares.iter().map(|share| (share.cell, share.own)));
        let (start, end) = (renamer.atom(each.start), renamer.atom(each.end));
        let [zero, one, size] = [0, 1, self.size.into()].map(|value| b.like(start, value));
        let member = b.cast(b.ty(start), member);
        let end = b.max(start, end);
        let trips = b.sub(end, start);
        let (whole, rest) = (b.div(trips, size), b.rem(trips, size));
        let extra = b.compare(Comparison::Lt, member, rest);
        let extra = b.select(extra, one, zero);
        let rounds = b.add(whole, extra);
        let mut own = b.make_for(zero, rounds, |b, round| {
            let first = b.mul(round, size);
            let offset = b.add(first, member);
            let step = b.add(offset, one);
            note_step(b, tile, step);
            renamer.vars.insert(each.counter, b.add(start, offset));
            if let Some(accesses) = &self.accesses {
                return Jam::new(&each.body, [vec![0], vec![0]], renamer, accesses)
                    .block(b, &each.body);
            }
            let body = renamer.block(b.symbols, &each.body);
            b.block.extend(body);
        });
        // It is polled if the whole loop is.
        own.label = each.label;
        b.push(StmtKind::For(own));
    }

    /// The first member adds up the shares, and runs what follows the loop.
    fn conclude(
        &self,
        b: &mut Builder,
        tile: &Tile,
        point: &[Atom],
        [before, after]: [&[Stmt]; 2],
        shares: &[Share],
    ) {
        note_step(b, tile, Constant::u64(u64::MAX).into());
        let mut renamer = tile.renamer(b, point);
        let mut before = renamer.block(b.symbols, before);
        retain(&mut before, &mut |stmt| !matches!(stmt.kind, StmtKind::Check(_)));
        b.block.extend(before);
        let mut sum = b.make_for(tile.number(0), tile.number(self.size), |b, member| {
            let item = b.add(tile.item, member);
            for share in shares {
                let cell = renamer.cell(share.cell);
                let (held, other) =
                    (b.read(cell), b.load(share.ty, Address::new(share.local, item)));
                let combined = combine(b, share.how, held, other);
                b.write(cell, combined);
            }
        });
        sum.unroll = self.size <= 32;
        b.push(StmtKind::For(sum));
        let after = renamer.block(b.symbols, after);
        b.block.extend(after);
    }
}

/// One item's part of a cell, and where the team's parts meet.
struct Share {
    cell: Cell,
    how: Combine,
    ty: Scalar,
    own: Cell,
    local: BufferId,
}

fn note_step(b: &mut Builder, tile: &Tile, step: Atom) {
    if let Some(order) = &tile.order {
        let step = b.cast(Scalar::U64, step);
        b.write(order.step, step);
    }
}

impl fmt::Display for Teams {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "groups of {} teams, whose {} items share an inner reduction",
            self.count, self.size
        )
    }
}
