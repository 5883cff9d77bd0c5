//! Loops inside the offloaded one.

use super::expr::Usage;
use super::flow::Exit;
use super::value::{Place, Value};
use super::writer::count;
use super::{Elaborator, Flow, Stop, reached};
use crate::ir::{self, Atom, Block, Cell, Claim, For, Label, StmtKind};
use crate::scalar::Scalar;
use crate::syntax::{self, Expr, PatternKind, Scope};

/// A loop with so few trips is unrolled if its body is small.
const FEW_TRIPS: i128 = 8;
/// One with up to so many is unrolled if that may turn variable indices into constants.
const MOST_TRIPS: i128 = 32;
/// The most statements that unrolling one loop may give.
const MOST_UNROLLED: usize = 4096;

#[derive(Clone, Copy)]
pub struct Exits {
    /// For `break`. The offloaded loop has none.
    pub out: Option<Exit>,
    /// For `continue`. A labelled block has none.
    pub next: Option<Exit>,
}

/// What a `collapse` clause says of the loops further in.
#[derive(Clone, Copy, Default)]
pub struct Collapse {
    loops: u32,
    independent: bool,
}

/// What the directives say of one loop.
pub struct Directions {
    pub name: Option<String>,
    pub claim: Claim,
    pub collapsed: bool,
    pub reorderable: Vec<Cell>,
}

impl Directions {
    pub const NONE: Directions =
        Directions { name: None, claim: Claim::None, collapsed: false, reorderable: Vec::new() };
}

/// The exits of one trip of an inner loop.
#[derive(Clone, Copy)]
pub struct Trip {
    pub out: Exit,
    pub next: Exit,
}

pub type Body<'b, 'a, T> = &'b mut dyn FnMut(&mut Elaborator<'a>, T, Trip) -> Flow<()>;

impl<'a> Elaborator<'a> {
    /// The body of a loop, elaborated until the slots around it keep their shapes.
    pub(super) fn settled(&mut self, run: &mut dyn FnMut(&mut Self) -> Flow<()>) -> Flow<Block> {
        let mut outgrown = self.outgrown.take();
        let body = loop {
            let body = self.nested(true, &mut *run);
            match self.outgrown.take().filter(|&depth| depth <= self.ir.depth()) {
                Some(depth) => outgrown = Some(outgrown.map_or(depth, |other| other.min(depth))),
                None => break body,
            }
        };
        self.outgrown = outgrown;
        Ok(body?.0.statements)
    }

    fn repeated(
        &mut self,
        range: Option<(Atom, Atom)>,
        run: &mut dyn FnMut(&mut Self) -> Flow<()>,
    ) -> Flow<Block> {
        self.known.loops.push((self.ir.depth(), range));
        let body = self.settled(run);
        self.known.loops.pop();
        body
    }
    /// `for counter in 0..trips`.
    pub(super) fn repeat(&mut self, trips: Atom, body: Body<'_, 'a, Atom>) -> Flow<()> {
        let each = self.rolled((count(0), trips), &Directions::NONE, body)?;
        self.ir.push(StmtKind::For(each));
        Ok(())
    }

    fn rolled(
        &mut self,
        range: (Atom, Atom),
        how: &Directions,
        body: Body<'_, 'a, Atom>,
    ) -> Flow<For> {
        let (label, counter) =
            (self.ir.label(how.name.clone()), self.ir.symbols().var(Scalar::U64));
        let trip = Trip { out: Exit::Break(label, None), next: Exit::Continue(label) };
        self.known.count(counter, range.1);
        let body = self.repeated(Some(range), &mut |this| body(this, counter.into(), trip))?;
        Ok(self.directed(For::new(label, counter, range.0, range.1, body, self.ir.origin()), how))
    }

    pub(super) fn directed(&self, each: For, how: &Directions) -> For {
        let reorderable = how.reorderable.clone();
        For { claim: how.claim, collapsed: how.collapsed, reorderable, ..each }
    }

    /// `for counter in start..end`, as a loop or unrolled.
    pub(super) fn counted(
        &mut self,
        (start, end): (Atom, Atom),
        how: &Directions,
        body: Body<'_, 'a, Atom>,
    ) -> Flow<()> {
        let range = start.integer().zip(end.integer()).map(|(start, end)| start..end);
        if range.as_ref().is_some_and(|range| range.is_empty()) && !how.collapsed {
            return Ok(());
        }
        let (indices, spilled) = (self.variable_indices, self.learnt.clone());
        let each = self.rolled((start, end), how, body);
        let may_spread = how.collapsed || how.claim == Claim::Independent;
        let range = range.filter(|range| {
            let trips = range.end - range.start;
            let worthwhile = match &each {
                // With constant indices, it may yet be possible.
                Err(_) => true,
                Ok(each) => {
                    let (mut size, mut loops) = (0, false);
                    ir::walk(&each.body, &mut |stmt| {
                        size += 1;
                        loops |= matches!(stmt.kind, StmtKind::For(_) | StmtKind::Loop(..));
                    });
                    let helps = self.variable_indices > indices;
                    let small = size * trips.min(MOST_TRIPS) as usize <= MOST_UNROLLED;
                    small && !loops && (helps || trips <= FEW_TRIPS)
                }
            };
            worthwhile && trips <= MOST_TRIPS && !may_spread
        });
        let Some(range) = range else {
            self.ir.push(StmtKind::For(each?));
            return Ok(());
        };
        (self.variable_indices, self.learnt) = (indices, spilled);
        self.labelled(|this, out| {
            for counter in range {
                let counter = super::writer::number(Scalar::U64, counter);
                this.labelled(|this, next| {
                    body(this, counter, Trip { out, next }).map(|()| Value::UNIT)
                })?;
            }
            Ok(Value::UNIT)
        })
        .map(drop)
    }

    /// `loop { body }`, until it takes its way out.
    pub(super) fn endless(&mut self, body: Body<'_, 'a, ()>) -> Flow<Value> {
        let (label, result): (Label, _) = (self.ir.label(None), self.slot(None));
        let trip = Trip { out: Exit::Break(label, Some(result)), next: Exit::Continue(label) };
        let body = self.repeated(None, &mut |this| body(this, (), trip))?;
        self.ir.push(StmtKind::Loop(label, body));
        self.read_slot(result)
    }

    /// `loop`, and `while`.
    pub(super) fn looping(
        &mut self,
        scope: Scope,
        condition: Option<&Expr>,
        body: &syntax::Block,
    ) -> Flow<Value> {
        self.endless(&mut |this, (), trip| {
            this.frame.scopes.insert(scope, Exits { out: Some(trip.out), next: Some(trip.next) });
            let body = &mut |this: &mut Self| this.block(body);
            match condition {
                Some(condition) => {
                    this.conditional(condition, body, &mut |this| this.jump(trip.out, Value::UNIT))
                }
                None => body(this),
            }
            .map(drop)
        })
    }

    /// What the clauses on and around `each` say of it, and of the loops inside it.
    pub(super) fn directions(&mut self, each: &syntax::For) -> Flow<(Directions, Collapse)> {
        let (clauses, outer) = (&each.clauses, self.frame.collapse);
        let loops = clauses.collapse.map_or(0, |(loops, _)| loops).max(outer.loops);
        let independent = clauses.independent.is_some() || outer.loops > 0 && outer.independent;
        let claim = match clauses.seq {
            Some(_) => Claim::Seq,
            None if independent => Claim::Independent,
            None => Claim::None,
        };
        let mut reorderable = Vec::new();
        for reduction in &clauses.reductions {
            let operand = self.place(&reduction.operand, Usage::Write)?;
            if let Some(Place::Slot(slot)) = reached(self.peel(operand))? {
                reorderable.extend(self.cells(slot));
            }
        }
        let name = match each.pattern.kind {
            PatternKind::Bind { local, .. } => Some(self.binding(local)?.name),
            _ => None,
        };
        let inner = Collapse { loops: loops.saturating_sub(1), independent };
        Ok((Directions { name, claim, collapsed: loops > 0, reorderable }, inner))
    }

    /// One trip of the user's `for`.
    pub(super) fn for_body(
        &mut self,
        each: &syntax::For,
        item: Value,
        exits: Exits,
        collapse: Collapse,
    ) -> Flow<()> {
        self.frame.scopes.insert(each.scope, exits);
        self.bind_value(&each.pattern, item)?;
        let outer = std::mem::replace(&mut self.frame.collapse, collapse);
        let flow = self.block(&each.body);
        self.frame.collapse = outer;
        flow.map(drop)
    }

    pub(super) fn inner_for(&mut self, each: &syntax::For) -> Flow<Value> {
        let source = self.value(&each.iterator)?;
        self.at(each.at, |this| {
            let chain = this.iterate(source)?;
            let (how, collapse) = this.directions(each)?;
            this.drive(&chain, &how, &mut |this, item, Trip { out, next }| {
                this.for_body(each, item, Exits { out: Some(out), next: Some(next) }, collapse)
            })?;
            Ok(Value::UNIT)
        })
    }

    pub(super) fn labelled_block(&mut self, scope: Scope, block: &syntax::Block) -> Flow<Value> {
        self.labelled(|this, out| {
            this.frame.scopes.insert(scope, Exits { out: Some(out), next: None });
            this.block(block)
        })
    }

    pub(super) fn break_from(&mut self, scope: Scope, value: Option<&Expr>) -> Flow<Value> {
        let value = self.optional(value)?;
        self.take_exit(self.frame.scopes.get(&scope).and_then(|exits| exits.out), value)
    }

    pub(super) fn continue_with(&mut self, scope: Scope) -> Flow<Value> {
        self.take_exit(self.frame.scopes.get(&scope).and_then(|exits| exits.next), Value::UNIT)
    }

    /// `return value`.
    pub(super) fn leave(&mut self, value: Value) -> Flow<Value> {
        self.take_exit(self.frame.returns, value)
    }

    fn take_exit(&mut self, exit: Option<Exit>, value: Value) -> Result<Value, Stop> {
        match exit {
            Some(exit) => self.jump(exit, value),
            None => {
                self.ir.refuse("nothing may leave the offloaded loop; use `continue` and a flag")
            }
        }
    }
}
