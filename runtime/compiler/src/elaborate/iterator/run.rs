//! Makes an iterator's items, and passes them through its stages.

use super::{Chain, Indexed, Items, Stage};
use crate::elaborate::flow::Exit;
use crate::elaborate::loops::{Body, Directions, Trip};
use crate::elaborate::value::{Form, Value};
use crate::elaborate::writer::count;
use crate::elaborate::{Elaborator, Flow, Stop};
use crate::ir::{Atom, Binary, Cell, StmtKind};
use crate::scalar::Scalar;
use crate::syntax::Arithmetic;

/// A stage, and the count of the items that it has been given, if it keeps one.
type Counted<'s> = (&'s Stage, Option<Cell>);

impl<'a> Elaborator<'a> {
    /// The item at position `k`, or at the counter `k` between the limits if that is `direct`.
    pub(super) fn item(&mut self, indexed: &Indexed, k: Atom, direct: bool) -> Flow<Value> {
        let ir = self.ir;
        Ok(match &*indexed.items {
            Items::Numbers { ty, .. } if direct => ir.cast(*ty, k).into(),
            Items::Numbers { ty, first, endless, .. } => {
                if *endless && ir.overflow_checks() {
                    let room = ir.cast(Scalar::U64, ir.sub(ir.like(*first, ty.limits().1), *first));
                    ir.check_overflow(Arithmetic::Add, ir.le(room, k))?;
                }
                ir.cast(*ty, ir.add(*first, ir.cast(ir.ty(*first), k))).into()
            }
            Items::Elements(array) if self.len(array)? == count(0) => {
                return Err(Stop::Diverged);
            }
            Items::Elements(array) => self.element(array, k)?.reference(),
            Items::Slices { array, size, step, ragged } => {
                let start = ir.mul(k, *step);
                let len = ragged.map_or(*size, |len| ir.min(*size, ir.sub(len, start)));
                self.slice(array, start, len)?.reference()
            }
            Items::Copies(item) => item.shared(),
            Items::Views { view, outer, cells } => {
                let extents: Vec<_> = outer.iter().map(|&axis| view.axes[axis].extent).collect();
                let part = view.at(ir, outer.iter().copied().zip(ir.unravel(k, &extents))).place();
                if *cells { self.cell(&part, &[])? } else { part }.reference()
            }
            Items::Indices(shape) => self.pattern_of(&ir.unravel(k, shape)),
            Items::Arguments(all) => Value::Parts(
                Form::Arguments,
                all.iter().map(|it| self.item(it, k, false)).collect::<Flow<_>>()?,
            ),
            Items::Both(a, b) => self.branch(
                ir.lt(k, a.count),
                |this| this.item(a, k, false),
                |this| this.item(b, ir.sub(k, a.count), false),
            )?,
            Items::Zip(a, b) => Value::tuple([self.item(a, k, false)?, self.item(b, k, false)?]),
            Items::Enumerate(inner) => Value::tuple([self.usize(k), self.item(inner, k, false)?]),
            Items::Take(inner) => self.item(inner, k, false)?,
            Items::Strided { inner, first, step, fenced } => {
                let fence = |holds| ir.require(holds, "a step has left its iterator");
                if *fenced {
                    fence(ir.not(ir.overflows(Binary::Mul, k, *step)))?;
                }
                let position = ir.add(*first, ir.mul(k, *step));
                if *fenced {
                    fence(ir.lt(position, inner.count))?;
                }
                self.item(inner, position, false)?
            }
            Items::Reversed(inner) => {
                let last = ir.sub(inner.count, ir.cast(Scalar::U64, inner.exact));
                self.item(inner, ir.sub(last, k), false)?
            }
            Items::Map(inner, closure) => {
                let item = self.item(inner, k, direct)?;
                self.invoke(closure, vec![item])?
            }
            Items::Copied(inner) => {
                let item = self.item(inner, k, false)?;
                self.copied(item)?
            }
            Items::Cloned(inner) => {
                let item = self.item(inner, k, false)?;
                self.cloned(item)?
            }
        })
    }

    /// The item at position `k` of a chain without stages.
    pub(in crate::elaborate) fn nth_item(&mut self, chain: &Chain, k: Atom) -> Flow<Value> {
        self.item(&chain.source, k, false)
    }
    /// What a reference points to.
    pub(in crate::elaborate) fn copied(&mut self, reference: Value) -> Flow<Value> {
        let target = self.deref(&reference.place())?;
        self.load(&target)
    }

    /// Passes an item through a stage, which has so far been given `seen`.
    fn pass(&mut self, stage: &Stage, item: Value, seen: Option<Cell>, trip: Trip) -> Flow<Value> {
        let ir = self.ir;
        let position = seen.map_or(count(0), |seen| {
            let position = ir.read(seen);
            ir.write(seen, ir.add(position, count(1)));
            position
        });
        let dropped = match stage {
            Stage::Map(closure) => return self.invoke(closure, vec![item]),
            Stage::Copied => return self.copied(item),
            Stage::Cloned => return self.cloned(item),
            Stage::Enumerate => return Ok(Value::tuple([self.usize(position), item])),
            Stage::Take(_) => return Ok(item),
            Stage::Flatten(None) | Stage::Concatenate(_) => return Ok(item),
            Stage::Flatten(Some(closure)) => return self.invoke(closure, vec![item]),
            Stage::Zip { other, leads } => {
                let other = self.item(&other.source, position, false)?;
                return Ok(Value::tuple(if *leads { [other, item] } else { [item, other] }));
            }
            Stage::Filter(closure) => {
                ir.not(self.accepts(closure, item.shared().place().reference())?)
            }
            Stage::FilterMap(closure) => {
                let option = self.invoke(closure, vec![item])?;
                return self.unwrap_or_else(option, |this| this.jump(trip.next, Value::UNIT));
            }
            Stage::MapWhile(state, closure) => {
                let option = self.invoke(closure, state.iter().cloned().chain([item]).collect())?;
                return self.unwrap_or_else(option, |this| this.jump(trip.out, Value::UNIT));
            }
            Stage::TakeWhile(closure) => {
                let goes_on = self.accepts(closure, item.shared().place().reference())?;
                return self.jump_if(ir.not(goes_on), trip.out).map(|()| item);
            }
            Stage::SkipWhile(closure) => {
                // The count stays at zero for as long as items are skipped.
                let test =
                    |this: &mut Self| this.accepts(closure, item.shared().place().reference());
                let skips = self.and_then(ir.is_zero(position), test)?;
                seen.into_iter()
                    .for_each(|seen| ir.write(seen, ir.select(skips, count(0), count(1))));
                skips
            }
            Stage::Skip(first) => ir.lt(position, *first),
            Stage::StepBy(step) => ir.ne(ir.rem(position, *step), count(0)),
        };
        self.jump_if(dropped, trip.next).map(|()| item)
    }

    /// What a predicate says of `argument`.
    pub(in crate::elaborate) fn accepts(
        &mut self,
        predicate: &Value,
        argument: Value,
    ) -> Flow<Atom> {
        let answer = self.invoke(predicate, vec![argument])?;
        self.atom(answer)
    }

    /// Runs `body` on the items of one iteration of the offloaded loop, which knows nothing of the
    /// others.
    pub(in crate::elaborate) fn independent_items(
        &mut self,
        chain: &Chain,
        counter: Atom,
        next: Exit,
        body: Body<'_, 'a, Value>,
    ) -> Flow<()> {
        if !chain.stages.iter().all(Stage::is_stateless) {
            return self.ir.refuse(
                "each item of its header depends on those before; move `filter` and `map` into \
                 the body",
            );
        }
        let item = self.item(&chain.source, counter, chain.source.limits().is_some())?;
        let stages: Vec<_> = chain.stages.iter().map(|stage| (stage, None)).collect();
        self.feed(&stages, item, Trip { out: next, next }, body)
    }

    /// Passes an item through the stages, and runs `body` on whatever comes out.
    fn feed(
        &mut self,
        stages: &[Counted],
        mut item: Value,
        trip: Trip,
        body: Body<'_, 'a, Value>,
    ) -> Flow<()> {
        for (at, (stage, seen)) in stages.iter().enumerate() {
            item = self.pass(stage, item, *seen, trip)?;
            let chains = match stage {
                Stage::Flatten(_) => vec![self.iterate(item)?],
                Stage::Concatenate(both) => both.to_vec(),
                _ => continue,
            };
            let rest = &stages[at + 1..];
            return chains.iter().try_for_each(|inner| {
                self.drive(inner, &Directions::NONE, &mut |this, item, Trip { next, .. }| {
                    // The next item is not to be made once the stages have had enough.
                    let (done, onwards) = (this.ir.label(None), Trip { out: trip.out, next });
                    let next = Exit::Break(done, None);
                    let (block, _) = this.nested(false, |this| {
                        this.feed(rest, item, Trip { next, ..onwards }, &mut *body)
                    })?;
                    this.ir.push(StmtKind::Labelled(done, block.statements));
                    this.stop_if_sated(rest, onwards)
                })
            });
        }
        body(self, item, trip)
    }

    /// A stage that has had enough stops the loop before another item is made.
    fn stop_if_sated(&mut self, stages: &[Counted], trip: Trip) -> Flow<()> {
        let ir = self.ir;
        for (stage, seen) in stages {
            let most = match stage {
                Stage::Take(most) => Some(*most),
                Stage::Zip { other, .. } => other.count(),
                _ => None,
            };
            if let Some((most, seen)) = most.zip(*seen) {
                self.jump_if(ir.le(most, ir.read(seen)), trip.out)?;
            }
        }
        Ok(())
    }

    /// Runs `body` on each item in order.
    pub(in crate::elaborate) fn drive(
        &mut self,
        chain: &Chain,
        how: &Directions,
        body: Body<'_, 'a, Value>,
    ) -> Flow<()> {
        let ir = self.ir;
        let counter = |stage: &Stage| (!stage.is_stateless()).then(|| ir.declare(count(0)));
        let stages: Vec<_> = chain.stages.iter().map(|stage| (stage, counter(stage))).collect();
        self.counted(chain.range(), how, &mut |this, k, trip| {
            this.stop_if_sated(&stages, trip)?;
            let item = this.item(&chain.source, k, chain.source.limits().is_some())?;
            this.feed(&stages, item, trip, &mut *body)
        })
    }
}
