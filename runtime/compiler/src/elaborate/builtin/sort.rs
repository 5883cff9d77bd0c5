//! Sorting and searching a slice.
//!
//! A stable sort by a total order has one result, so the algorithm is free. Where the standard
//! library's own would show, with a NaN or with ties in an unstable sort, the plain loop runs.

use crate::elaborate::choice::{Choice, Family};
use crate::elaborate::value::{Place, Value};
use crate::elaborate::writer::{FALSE, TRUE, count};
use crate::elaborate::{Elaborator, Flow};
use crate::ir::{Atom, Doubt};
use crate::syntax::Method;

impl Elaborator<'_> {
    /// The tag of the `Ordering` of two elements.
    fn sort_order(
        &mut self,
        method: Method,
        closure: Option<&Value>,
        a: &Value,
        b: &Value,
    ) -> Flow<Atom> {
        let [a, b] = [a, b].map(|it| it.shared().place().reference());
        let outer = std::mem::replace(&mut self.sorting, true);
        let order = self.speculated("the comparison of a sort", |this| {
            let (a, b) = match (method, closure) {
                (Method::SortBy | Method::SortUnstableBy, Some(compare)) => {
                    return this.invoke(compare, vec![a, b]).and_then(|order| this.ordinal(order));
                }
                (_, Some(key)) => (this.invoke(key, vec![a])?, this.invoke(key, vec![b])?),
                (_, None) => (a, b),
            };
            let (a, b) = (this.ordered(method, a)?, this.ordered(method, b)?);
            this.order(a.place(), b.place())
        });
        self.sorting = outer;
        order
    }

    pub(super) fn sort(
        &mut self,
        method: Method,
        array: &Place,
        len: Atom,
        closure: Option<&Value>,
    ) -> Flow<Value> {
        let ir = self.ir;
        // The bound tells the analysis that every access stays within the slice.
        let at = |this: &mut Self, k| this.element(array, ir.min(k, ir.sub(len, count(1))));
        let read = |this: &mut Self, k| at(this, k).and_then(|place| this.load(&place));
        let is_stable = matches!(method, Method::SortBy | Method::SortByKey);
        // Shell's sort, whose last round alone is insertion sort.
        let gap = ir.declare(count(1));
        if !is_stable {
            self.endless(&mut |this, (), trip| {
                this.jump_if(ir.le(ir.div(len, count(9)), ir.read(gap)), trip.out)?;
                ir.write(gap, ir.add(ir.mul(ir.read(gap), count(3)), count(1)));
                Ok(())
            })?;
        }
        self.endless(&mut |this, (), round| {
            let step = ir.read(gap);
            this.repeat(len, &mut |this, k, _| {
                let (moving, hole) = (read(this, k)?, ir.declare(k));
                this.endless(&mut |this, (), trip| {
                    let to = ir.read(hole);
                    this.jump_if(ir.lt(to, step), trip.out)?;
                    let before = read(this, ir.sub(to, step))?;
                    let order = this.sort_order(method, closure, &moving, &before)?;
                    this.jump_if(ir.not(ir.is_negative(order)), trip.out)?;
                    ir.write(hole, ir.sub(to, step));
                    at(this, to).and_then(|place| this.store(&place, before))
                })?;
                at(this, ir.read(hole)).and_then(|place| this.store(&place, moving))
            })?;
            ir.write(gap, ir.div(step, count(3)));
            this.jump_if(ir.eq(step, count(1)), round.out)
        })?;
        if !is_stable && closure.is_some() {
            self.repeat(len, &mut |this, k, _| {
                let (a, b) = (read(this, k)?, read(this, ir.add(k, count(1)))?);
                let (order, mut scalars) =
                    (this.sort_order(method, closure, &a, &b)?, [Vec::new(), Vec::new()]);
                let ty = at(this, k)?.ty().cloned();
                for (value, scalars) in [a, b].into_iter().zip(&mut scalars) {
                    match &ty {
                        Some(ty) => this.flatten_as(ty, value, scalars)?,
                        None => this.flatten(value, scalars)?,
                    }
                }
                let bits =
                    |x: Atom| if ir.ty(x).is_float() { ir.bits(ir.ty(x).unsigned(), x) } else { x };
                let pairs = scalars[0].iter().zip(&scalars[1]);
                let is_same =
                    pairs.fold(TRUE, |all, (&a, &b)| ir.and(all, ir.eq(bits(a), bits(b))));
                ir.doubt_unless(ir.or(is_same, ir.is_negative(order)), Doubt::Host)
            })?;
        }
        Ok(Value::UNIT)
    }

    /// It probes the same elements as the standard library, which decides among equal ones.
    pub(super) fn search(
        &mut self,
        method: Method,
        array: &Place,
        len: Atom,
        arguments: &[Value],
    ) -> Flow<Value> {
        let ir = self.ir;
        let probe = |this: &mut Self, k: Atom| {
            let item = this.element(array, ir.min(k, ir.sub(len, count(1))))?.reference();
            let (key, wanted) = match (method, arguments) {
                (Method::PartitionPoint, [test]) => {
                    let holds = this.accepts(test, item)?;
                    return Ok(ir.order(ir.not(holds), holds));
                }
                (Method::BinarySearchBy, [compare]) => {
                    return this.invoke(compare, vec![item]).and_then(|it| this.ordinal(it));
                }
                (_, [wanted, key]) => (this.invoke(key, vec![item])?, wanted),
                (_, arguments) => (item, &arguments[0]),
            };
            let key = this.ordered(method, key)?;
            this.order(key.place(), wanted.shared().place())
        };
        let search = |this: &mut Self| {
            let (base, size) = (ir.declare(count(0)), ir.declare(len));
            this.endless(&mut |this, (), trip| {
                let (start, half) = (ir.read(base), ir.div(ir.read(size), count(2)));
                this.jump_if(ir.is_zero(half), trip.out)?;
                let order = probe(this, ir.add(start, half))?;
                ir.write(
                    base,
                    ir.select(ir.lt(ir.like(order, 0), order), start, ir.add(start, half)),
                );
                ir.write(size, ir.sub(ir.read(size), half));
                Ok(())
            })?;
            let (base, order) = (ir.read(base), probe(this, ir.read(base))?);
            Ok(Value::tuple([
                ir.is_zero(order).into(),
                ir.add(base, ir.cast(ir.ty(base), ir.is_negative(order))).into(),
            ]))
        };
        let mut found = Vec::new();
        let outcome = self.branch(
            ir.is_zero(len),
            |_| Ok(Value::tuple([FALSE.into(), count(0).into()])),
            search,
        )?;
        self.flatten(outcome, &mut found)?;
        let position = self.usize(ir.min(found[1], len));
        Ok(match method {
            Method::PartitionPoint => position,
            _ => Choice::new(Family::Result, ir.not(found[0]), vec![Some(position); 2]).into(),
        })
    }
}
