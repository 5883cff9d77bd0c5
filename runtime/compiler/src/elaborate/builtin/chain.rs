//! The methods of iterators and ranges.

use crate::elaborate::iterator::{Chain, Stage};
use crate::elaborate::loops::Directions;
use crate::elaborate::operator::{find, identity_of};
use crate::elaborate::value::{Form, Place, Value};
use crate::elaborate::writer::{FALSE, TRUE, count, number};
use crate::elaborate::{Elaborator, Flow};
use crate::ir::{Atom, Comparison};
use crate::syntax::{Arithmetic, Method, Site};
use crate::types::{Operand, StructKind, Type};

/// The new accumulator, from the old one and an item, and whether the search is over.
type Folder<'f, 'a> = &'f mut dyn FnMut(&mut Elaborator<'a>, Value, Value) -> Flow<(Value, Atom)>;

impl<'a> Elaborator<'a> {
    pub(super) fn chain_method(
        &mut self,
        method: Method,
        receiver: Value,
        arguments: &[Value],
        result: Option<Site>,
    ) -> Flow<Value> {
        use Method::*;
        if let (Contains, Value::Parts(form @ Form::Range { .. }, limits), [item]) =
            (method, &receiver, arguments)
        {
            return self.range_contains(form, limits.clone(), item.clone()).map(Value::from);
        }
        if method == Collect {
            return self.collect_vector(receiver, result);
        }
        let chain = self.iterate(receiver)?;
        let stage = match (method, arguments, chain.count()) {
            (IntoIter, [], _) => return Ok(chain.into()),
            (Len, [], Some(len)) => return Ok(self.usize(len)),
            (IsEmpty, [], Some(len)) => return Ok(self.ir.is_zero(len).into()),
            (Rev, [], _) => return self.reverse(chain).map(Value::from),
            (Zip, [other], _) => {
                let other = self.iterate(other.clone())?;
                return self.zip(chain, other).map(Value::from);
            }
            (ZipEq, [other], len) => {
                let other = self.iterate(other.clone())?;
                let Some((a, b)) = len.zip(other.count()) else {
                    return self
                        .ir
                        .refuse("a device cannot `zip_eq` a filtered iterator; use `zip`");
                };
                self.ir.doubt_unless(self.ir.eq(a, b), crate::ir::Doubt::Host)?;
                return self.zip(chain, other).map(Value::from);
            }
            (And, [other], _) => return self.and_producer(&chain, other.clone()).map(Value::from),
            (Method::Chain, [other], _) => {
                let other = self.iterate(other.clone())?;
                return self.concatenate(chain, other).map(Value::from);
            }
            (FlatMap, [closure], _) => Stage::Flatten(Some(closure.clone())),
            (Flatten, [], _) => Stage::Flatten(None),
            (Map, [closure], _) => Stage::Map(closure.clone()),
            (Filter, [closure], _) => Stage::Filter(closure.clone()),
            (FilterMap, [closure], _) => Stage::FilterMap(closure.clone()),
            (TakeWhile, [closure], _) => Stage::TakeWhile(closure.clone()),
            (SkipWhile, [closure], _) => Stage::SkipWhile(closure.clone()),
            (MapWhile, [closure], _) => Stage::MapWhile(None, closure.clone()),
            (Scan, [first, closure], _) => {
                let state = Place::Slot(self.variable(first.clone(), None)?);
                Stage::MapWhile(Some(state.reference()), closure.clone())
            }
            (Copied, [], _) => Stage::Copied,
            (Cloned, [], _) => Stage::Cloned,
            (Enumerate, [], _) => Stage::Enumerate,
            (Skip, [n], _) => Stage::Skip(self.size(n.clone())?),
            (Take, [n], _) => Stage::Take(self.size(n.clone())?),
            (StepBy, [n], _) => Stage::StepBy(self.size(n.clone())?),
            _ => return self.consume(method, &chain, arguments, result),
        };
        self.adapt(chain, stage).map(Value::from)
    }

    fn fold(&mut self, chain: &Chain, first: Value, step: Folder<'_, 'a>) -> Flow<Value> {
        let accumulator = self.variable(first, None)?;
        self.drive(chain, &Directions::NONE, &mut |this, item, trip| {
            let before = this.read_slot(accumulator)?;
            let (after, done) = step(this, before, item)?;
            this.write_slot(accumulator, after)?;
            this.jump_if(done, trip.out)
        })?;
        self.read_slot(accumulator)
    }

    /// Folds what `prepare` makes of the items, starting from the first.
    fn reduce(
        &mut self,
        chain: &Chain,
        prepare: &mut dyn FnMut(&mut Self, Value) -> Flow<Value>,
        step: &mut dyn FnMut(&mut Self, Value, Value) -> Flow<Value>,
    ) -> Flow<Value> {
        self.fold(chain, Value::none(), &mut |this, so_far, item| {
            let item = prepare(this, item)?;
            let next = match so_far.option() {
                Some((any, Some(so_far))) => this.branch(
                    any,
                    |this| step(this, so_far, item.shared()),
                    |_| Ok(item.shared()),
                )?,
                _ => item,
            };
            Ok((next.some(), FALSE))
        })
    }

    /// Makes references to numbers point to copies. Keeping the value from one trip to the next, and
    /// not its address, leaves the array's accesses analysable.
    fn detach(&mut self, item: Value) -> Flow<Value> {
        match item {
            Value::Ref(place) if matches!(place.ty(), Some(Type::Scalar(_))) => {
                Ok(Place::Value(self.load(&place)?).reference())
            }
            Value::Parts(Form::Tuple, parts) => {
                let parts = parts.into_iter().map(|part| self.detach(part));
                parts.collect::<Flow<Vec<_>>>().map(Value::tuple)
            }
            item => Ok(item),
        }
    }

    fn consume(
        &mut self,
        method: Method,
        chain: &Chain,
        arguments: &[Value],
        result: Option<Site>,
    ) -> Flow<Value> {
        use Method::*;
        let ir = self.ir;
        match (method, arguments) {
            (Sum | Product, []) => {
                let op = if method == Sum { Arithmetic::Add } else { Arithmetic::Mul };
                let ty = self.result_type(result)?;
                if let Type::Struct(layout) = &ty
                    && let Some(routine) = find(&layout.operators, identity_of(op), Operand::Own)
                {
                    return self.call_routine(routine, vec![chain.clone().into()]);
                }
                let first = self.neutral(method, &ty)?;
                self.fold(chain, first, &mut |this, total, x| {
                    Ok((this.apply(op, total, x)?, FALSE))
                })
            }
            (Fold, [first, step]) => self.fold(chain, first.clone(), &mut |this, total, x| {
                Ok((this.invoke(step, vec![total, x])?, FALSE))
            }),
            (ForEach, [action]) => self.fold(chain, Value::UNIT, &mut |this, _, x| {
                Ok((this.invoke(action, vec![x])?, FALSE))
            }),
            (Count, []) => self.fold(chain, self.usize(count(0)), &mut |this, seen, _| {
                let seen = this.atom(seen)?;
                Ok((ir.add(seen, ir.like(seen, 1)).into(), FALSE))
            }),
            (Last, []) => self.fold(chain, Value::none(), &mut |_, _, x| Ok((x.some(), FALSE))),
            (Any | All, [test]) => {
                let first = if method == All { TRUE } else { FALSE };
                self.fold(chain, first.into(), &mut |this, _, x| {
                    let answer = this.accepts(test, x)?;
                    Ok((answer.into(), if method == All { ir.not(answer) } else { answer }))
                })
            }
            (Position | Rposition, [test]) => {
                let mut chain = self.adapt(chain.clone(), Stage::Enumerate)?;
                if method == Rposition {
                    chain = self.reverse(chain)?;
                }
                self.fold(&chain, Value::none(), &mut |this, _, pair| {
                    let [position, x] = &this.parts(pair)?[..] else {
                        return this.no_method(method);
                    };
                    let found = this.accepts(test, x.clone())?;
                    Ok((position.clone().some_if(found), found))
                })
            }
            (Find, [test]) => self.fold(chain, Value::none(), &mut |this, _, x| {
                let found = this.accepts(test, x.shared().place().reference())?;
                Ok((x.some_if(found), found))
            }),
            (FindMap, [step]) => self.fold(chain, Value::none(), &mut |this, _, x| {
                let found = this.invoke(step, vec![x])?;
                found
                    .option()
                    .map_or_else(|| this.no_method(method), |(some, _)| Ok((found.clone(), some)))
            }),
            (Next, []) => self.fold(chain, Value::none(), &mut |_, _, x| Ok((x.some(), TRUE))),
            (Nth, [n]) => {
                let skip = Stage::Skip(self.size(n.clone())?);
                let rest = self.adapt(chain.clone(), skip)?;
                self.consume(Next, &rest, &[], result)
            }
            (Reduce, [step]) => self
                .reduce(chain, &mut |_, x| Ok(x), &mut |this, a, b| this.invoke(step, vec![a, b])),
            (Min | Max, []) => self.reduce(
                chain,
                &mut |this, x| this.ordered(method, x.shared()).and_then(|_| this.detach(x)),
                &mut |this, a, b| this.extreme(method == Max, a, b),
            ),
            (MinBy | MaxBy, [compare]) => {
                self.reduce(chain, &mut Self::detach, &mut |this, a, b| {
                    let pair = [&a, &b].map(|x| x.shared().place().reference());
                    let Value::Enum(_, order) = this.invoke(compare, pair.into())? else {
                        return this.no_method(method);
                    };
                    this.keep(method == MaxBy, ir.lt(ir.like(order, 0), order), a, b)
                })
            }
            (MinByKey | MaxByKey, [key]) => {
                let keyed = &mut |this: &mut Self, x: Value| {
                    let key = this.invoke(key, vec![x.shared().place().reference()])?;
                    Ok(Value::tuple([this.ordered(method, key)?, this.detach(x)?]))
                };
                let best = self.reduce(chain, keyed, &mut |this, a, b| {
                    let (first, second) =
                        (this.part(&a.shared().place(), 0)?, this.part(&b.shared().place(), 0)?);
                    let descends = this.compare(Comparison::Lt, second, first)?;
                    this.keep(method == MaxByKey, descends, a, b)
                })?;
                let Some((any, Some(best))) = best.option() else { return Ok(best) };
                let item = self.part(&best.place(), 1)?;
                Ok(self.load(&item)?.some_if(any))
            }
            _ => self.no_method(method),
        }
    }

    /// The sum or the product of nothing.
    fn neutral(&mut self, method: Method, ty: &Type) -> Flow<Value> {
        let value = i128::from(method == Method::Product);
        match ty {
            &Type::Scalar(ty) if ty.is_float() && value == 0 => {
                Ok(self.ir.neg(number(ty, 0)).into())
            }
            &Type::Scalar(ty) => Ok(number(ty, value).into()),
            Type::Struct(layout) if matches!(layout.kind, StructKind::Wide { .. }) => {
                self.widened(count(value as usize).into(), Form::of(layout))
            }
            Type::Struct(layout) if layout.kind == StructKind::Derived => self.ir.refuse(format!(
                "this `{}` is not a routine; mark its `impl` `#[offload(routine)]`",
                method.name()
            )),
            _ => self.no_method(method),
        }
    }
}
