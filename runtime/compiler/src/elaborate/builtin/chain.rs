//! The methods of iterators and ranges.

use crate::elaborate::iterator::{Chain, Stage};
use crate::elaborate::loops::Directions;
use crate::elaborate::value::{Form, Place, Value};
use crate::elaborate::writer::{FALSE, TRUE, count, number};
use crate::elaborate::{Elaborator, Flow};
use crate::ir::Atom;
use crate::syntax::{Arithmetic, Method, Site};
use crate::types::{StructKind, Type};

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
            (Map, [closure], _) => Stage::Map(closure.clone()),
            (Filter, [closure], _) => Stage::Filter(closure.clone()),
            (Copied | Cloned, [], _) => Stage::Copied,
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
                let first = self.neutral(method, result)?;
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
            (Last, []) => self.fold(chain, Value::NONE, &mut |_, _, x| Ok((x.some(), FALSE))),
            (Any | All, [test]) => {
                let first = if method == All { TRUE } else { FALSE };
                self.fold(chain, first.into(), &mut |this, _, x| {
                    let answer = this.accepts(test, x)?;
                    Ok((answer.into(), if method == All { ir.not(answer) } else { answer }))
                })
            }
            (Position, [test]) => {
                let chain = self.adapt(chain.clone(), Stage::Enumerate)?;
                self.fold(&chain, Value::NONE, &mut |this, _, pair| {
                    let [position, x] = &this.parts(pair)?[..] else {
                        return this.no_method(method);
                    };
                    let found = this.accepts(test, x.clone())?;
                    Ok((position.clone().some_if(found), found))
                })
            }
            (Find, [test]) => self.fold(chain, Value::NONE, &mut |this, _, x| {
                let found = this.accepts(test, x.shared().place().reference())?;
                Ok((x.some_if(found), found))
            }),
            (Min | Max, []) => self.fold(chain, Value::NONE, &mut |this, best, item| {
                // Keeping the value, and not its address, leaves the array's accesses analysable.
                let borrowed = matches!(item, Value::Ref(_));
                let item = this.ordered(method, item)?;
                let best = match best {
                    Value::Option(any, Some(best)) => {
                        let best = this.data(*best)?;
                        let better = this.extreme(method == Max, best, item.shared())?;
                        this.branch(any, |_| Ok(better), |_| Ok(item))?
                    }
                    _ => item,
                };
                Ok((if borrowed { Place::Value(best).reference() } else { best }.some(), FALSE))
            }),
            _ => self.no_method(method),
        }
    }

    /// The sum or the product of nothing.
    fn neutral(&self, method: Method, result: Option<Site>) -> Flow<Value> {
        let value = i128::from(method == Method::Product);
        match self.result_type(result)? {
            Type::Scalar(ty) if ty.is_float() && value == 0 => {
                Ok(self.ir.neg(number(ty, 0)).into())
            }
            Type::Scalar(ty) => Ok(number(ty, value).into()),
            Type::Struct(layout) if layout.kind == StructKind::Complex => match layout.fields[0].ty
            {
                Type::Scalar(ty) => Ok(Value::complex(number(ty, value), number(ty, 0))),
                _ => self.no_method(method),
            },
            _ => self.no_method(method),
        }
    }
}
