//! `ndarray`'s arrays and views, their rows and columns, and `Zip`.

use super::iterator::Chain as Items;
use super::value::{Form, Host, Place, Value};
use super::writer::{FALSE, TRUE, Writer, count};
use super::{Elaborator, Flow};
use crate::ir::{Atom, Doubt, Input};
use crate::scalar::Scalar;
use crate::syntax::{Arithmetic, Method};
use crate::types::Type;
use std::rc::Rc;

#[derive(Clone)]
pub struct View {
    /// The slice that spans the whole grid's elements.
    pub span: Host,
    /// Where in the span the element at index zero lies, as an `i64`.
    pub first: Atom,
    pub axes: Vec<Axis>,
}

#[derive(Clone, Copy)]
pub struct Axis {
    pub extent: Atom,
    /// In elements, as an `i64`.
    pub stride: Atom,
}

impl Place {
    pub fn is_grid(&self) -> bool {
        matches!(self.sample(), Place::View(_)) || matches!(self.ty(), Some(Type::Grid { .. }))
    }
}

impl View {
    /// What is left where each of these axes, in ascending order, is fixed at an index.
    pub fn at(
        &self,
        ir: &Writer,
        fixed: impl DoubleEndedIterator<Item = (usize, Atom)> + Clone,
    ) -> View {
        let mut view = self.clone();
        for (axis, index) in fixed.clone() {
            view.first =
                ir.add(view.first, ir.mul(ir.cast(Scalar::I64, index), self.axes[axis].stride));
        }
        fixed.rev().for_each(|(axis, _)| _ = view.axes.remove(axis));
        view
    }

    pub fn extents(&self) -> Vec<Atom> {
        self.axes.iter().map(|axis| axis.extent).collect()
    }

    pub fn place(self) -> Place {
        Place::View(Rc::new(self))
    }
}

impl Writer {
    /// The coordinates of a position in logical order.
    pub fn unravel(&self, position: Atom, extents: &[Atom]) -> Vec<Atom> {
        let (mut indices, mut rest) = (extents.to_vec(), position);
        for (axis, extent) in indices.iter_mut().enumerate().rev() {
            let divisor = self.max(*extent, count(1));
            *extent = if axis == 0 { rest } else { self.rem(rest, divisor) };
            rest = self.div(rest, divisor);
        }
        indices
    }
}

impl Elaborator<'_> {
    pub(super) fn view(&mut self, grid: &Place) -> Flow<View> {
        let (host, element, rank, follow) = match grid {
            Place::View(view) => return Ok((**view).clone()),
            Place::Host(
                host @ Host { ty: Type::Grid { element, rank, follow }, row: None, .. },
            ) => (host, element, *rank, follow),
            _ => return self.ir.refuse(
                "a device cannot choose among several `ndarray`s here; give one array another axis",
            ),
        };
        let span = self.follow(host, follow, &Type::Slice(element.clone()));
        let axis = |axis| Axis {
            extent: self.input(Input::Extent(span.path, axis), Scalar::U64),
            stride: self.input(Input::Stride(span.path, axis), Scalar::I64),
        };
        let axes = (0..rank).map(axis).collect();
        Ok(View { first: self.input(Input::First(span.path), Scalar::I64), axes, span })
    }

    /// The length of each axis of a grid.
    pub(super) fn extents(&mut self, place: &Place) -> Flow<Vec<Atom>> {
        if let Place::Either(condition, a, b) = place {
            let pairs = self.extents(a)?.into_iter().zip(self.extents(b)?);
            return Ok(pairs.map(|(a, b)| self.ir.select(*condition, a, b)).collect());
        }
        Ok(self.view(place)?.extents())
    }

    pub(super) fn cell(&mut self, grid: &Place, indices: &[Atom]) -> Flow<Place> {
        let View { span, first, .. } =
            self.view(grid)?.at(self.ir, indices.iter().copied().enumerate());
        self.element(&Place::Host(span), self.ir.cast(Scalar::U64, first))
    }

    /// A number on one axis, and else a tuple.
    pub(super) fn pattern_of(&self, indices: &[Atom]) -> Value {
        match indices {
            &[only] => self.usize(only),
            _ => Value::tuple(indices.iter().map(|&index| self.usize(index))),
        }
    }

    fn axis(&mut self, axis: &Value, rank: usize) -> Flow<usize> {
        let mut number = Vec::new();
        self.flatten(axis.clone(), &mut number)?;
        match number[0].integer() {
            Some(axis) if axis < rank as i128 => Ok(axis as usize),
            Some(_) => self.leave_to_host(),
            None => self
                .ir
                .refuse("a device must know the axis; write it as a literal, as in `Axis(0)`"),
        }
    }

    pub(super) fn grid_method(
        &mut self,
        method: Method,
        grid: &Place,
        arguments: &[Value],
    ) -> Flow<Value> {
        use Method::*;
        let (ir, extents) = (self.ir, self.extents(grid)?);
        let rank = extents.len();
        let mut views =
            |outer: Vec<usize>| Ok(Items::views(ir, self.view(grid)?, outer, false).into());
        let (axis, index) = match (method, arguments) {
            (Rows | RowsMut, []) => return views((0..rank - 1).collect()),
            (Columns | ColumnsMut, []) => return views((1..rank).collect()),
            (OuterIter | OuterIterMut, []) => return views(vec![0]),
            (AxisIter | AxisIterMut, [axis]) => {
                let outer = vec![self.axis(axis, rank)?];
                return Ok(Items::views(ir, self.view(grid)?, outer, false).into());
            }
            (IndexedIter | IndexedIterMut, []) => {
                let cells = Items::views(ir, self.view(grid)?, (0..rank).collect(), true);
                return Ok(cells.with_indices().into());
            }
            (Dim, []) => return Ok(self.pattern_of(&extents)),
            (Nrows | Ncols, []) => return Ok(self.usize(extents[usize::from(method == Ncols)])),
            (LenOf, [axis]) => return self.axis(axis, rank).map(|axis| self.usize(extents[axis])),
            (Ndim, []) => return Ok(self.usize(count(rank))),
            (Shape, []) => {
                let extents = extents.iter().map(|&extent| self.usize(extent)).collect();
                return Ok(Value::Parts(Form::Array, extents).place().reference());
            }
            (AsSlice | AsSliceMut | AsSliceMemoryOrder, []) => {
                return self.unbroken(grid, method == AsSliceMemoryOrder);
            }
            (Slice | SliceMut, [Value::Parts(Form::Tuple, parts)]) if parts.len() == rank => {
                return self
                    .distribute(grid, &mut |this, grid| this.sliced(grid, parts))
                    .map(Place::reference);
            }
            (Method::View | ViewMut, []) => return Ok(grid.clone().reference()),
            (T, []) => {
                let mut view = self.view(grid)?;
                view.axes.reverse();
                return Ok(view.place().reference());
            }
            // Without its closure, it is the header of the offloaded loop.
            (MapInplace | MapvInplace, []) => {
                self.follows_memory(grid)?;
                return self.elements(grid.clone()).map(Value::from);
            }
            (MapInplace | MapvInplace, [step]) => {
                self.follows_memory(grid)?;
                let len = self.len(grid)?;
                return self.for_each_index(len, &mut |this, k| {
                    let cell = this.element(grid, k)?;
                    if method == MapInplace {
                        return this.invoke(step, vec![cell.reference()]).map(drop);
                    }
                    let new = this.load(&cell).and_then(|old| this.invoke(step, vec![old]))?;
                    this.store(&cell, new)
                });
            }
            (Row | RowMut, [index]) => (0, index),
            (Column | ColumnMut, [index]) => (1, index),
            (IndexAxis | IndexAxisMut, [axis, index]) => (self.axis(axis, rank)?, index),
            _ => return self.no_method(method),
        };
        let index = self.size(index.clone())?;
        ir.require(ir.lt(index, extents[axis]), "assertion failed: index < dim")?;
        let part = self.distribute(grid, &mut |this, grid| {
            Ok(this.view(grid)?.at(ir, [(axis, index)].into_iter()).place())
        });
        part.map(Place::reference)
    }

    /// What `s![..]` picks, given its index or range for each axis. The host has any panic.
    fn sliced(&mut self, grid: &Place, parts: &[Value]) -> Flow<Place> {
        let (ir, mut view, mut fixed) = (self.ir, self.view(grid)?, Vec::new());
        for (position, part) in parts.iter().enumerate() {
            let Axis { extent, stride } = view.axes[position];
            // A negative number counts from the end.
            let mut place_of = |number: &Value| {
                let number = self.atom(number.clone())?;
                let is_back =
                    if ir.ty(number).is_signed() { ir.is_negative(number) } else { FALSE };
                let number = ir.cast(Scalar::U64, number);
                Ok(ir.select(is_back, ir.add(extent, number), number))
            };
            let &Value::Parts(Form::Range { start, end, inclusive }, ref limits) = part else {
                let index = place_of(part)?;
                ir.doubt_unless(ir.lt(index, extent), Doubt::Host)?;
                fixed.push((position, index));
                continue;
            };
            let low = if start { place_of(&limits[0])? } else { count(0) };
            let high = match limits.last().filter(|_| end) {
                Some(last) => ir.add(place_of(last)?, count(inclusive.into())),
                None => extent,
            };
            ir.doubt_unless(ir.le(high, extent), Doubt::Host)?;
            ir.doubt_unless(ir.le(low, high), Doubt::Host)?;
            view.first = ir.add(view.first, ir.mul(ir.cast(Scalar::I64, low), stride));
            view.axes[position] = Axis { extent: ir.sub(high, low), stride };
        }
        Ok(view.at(ir, fixed.into_iter()).place())
    }

    /// The elements as a slice, if they have no gaps, and lie in logical order unless any will do.
    fn unbroken(&mut self, grid: &Place, in_any_order: bool) -> Flow<Value> {
        let (ir, len, View { span, mut first, axes }) =
            (self.ir, self.len(grid)?, self.view(grid)?);
        let step = |axis: &Axis| {
            ir.cast(Scalar::U64, if in_any_order { ir.abs(axis.stride) } else { axis.stride })
        };
        let mut holds = TRUE;
        for (position, axis) in axes.iter().enumerate() {
            // Each axis steps over all those that are inside it.
            let inner = axes.iter().enumerate().filter(|it| it.0 != position).map(|(other, it)| {
                let is_inside = match (in_any_order, other > position) {
                    (true, true) => ir.le(step(it), step(axis)),
                    (true, false) => ir.lt(step(it), step(axis)),
                    (false, true) => TRUE,
                    (false, false) => FALSE,
                };
                ir.select(is_inside, it.extent, count(1))
            });
            let fits = ir.eq(step(axis), inner.fold(count(1), |len, extent| ir.mul(len, extent)));
            let is_flat = ir.le(axis.extent, count(1));
            holds = ir.and(holds, ir.or(is_flat, fits));
            if in_any_order {
                let last = ir.cast(Scalar::I64, ir.sub(ir.max(axis.extent, count(1)), count(1)));
                first = ir.add(first, ir.mul(last, ir.min(axis.stride, ir.like(last, 0))));
            }
        }
        // Without elements, the answer hangs on strides that mean nothing.
        if in_any_order && axes.len() > 1 {
            ir.doubt_unless(ir.lt(count(0), len), Doubt::Host)?;
        }
        let all = self.slice(&Place::Host(span), ir.cast(Scalar::U64, first), len)?;
        Ok(all.reference().some_if(ir.or(holds, ir.is_zero(len))))
    }

    /// `grid op= operand`, with a number or a grid. The host does any broadcasting.
    pub(super) fn update_grid(
        &mut self,
        op: Arithmetic,
        grid: &Place,
        operand: Value,
    ) -> Flow<Value> {
        let (ir, operand) = (self.ir, self.peel(operand.place())?);
        if operand.is_grid() {
            let (ours, theirs) = (self.extents(grid)?, self.extents(&operand)?);
            if ours.len() != theirs.len() {
                return ir.refuse("a device does not broadcast; update each row in a loop");
            }
            ours.into_iter()
                .zip(theirs)
                .try_for_each(|(a, b)| ir.doubt_unless(ir.eq(a, b), Doubt::Host))?;
        }
        let len = self.len(grid)?;
        self.for_each_index(len, &mut |this, k| {
            let from = if operand.is_grid() { this.element(&operand, k)? } else { operand.clone() };
            let (value, cell) = (this.load(&from)?, this.element(grid, k)?);
            this.assign_with(op, &cell, value).map(drop)
        })
    }

    /// `ndarray` may pick another order than the logical one, unless `holds`.
    fn expect_logical_order(&mut self, holds: Atom) -> Flow<()> {
        if self.in_header {
            self.in_logical_order.push(holds);
            return Ok(());
        }
        self.ir.doubt_unless(holds, Doubt::Host)
    }

    /// For a method that visits the elements in the order of their addresses.
    pub(super) fn follows_memory(&mut self, grid: &Place) -> Flow<()> {
        let (ir, axes) = (self.ir, self.view(grid)?.axes);
        let (mut holds, mut least) = (TRUE, ir.like(axes[0].stride, 1));
        for Axis { extent, stride } in axes.into_iter().rev() {
            let is_flat = ir.le(extent, count(1));
            holds = ir.and(holds, ir.or(is_flat, ir.le(least, stride)));
            least = ir.select(is_flat, least, stride);
        }
        self.expect_logical_order(holds)
    }

    /// What `Zip` makes of an array, a view, a slice, or the rows of an array.
    pub(super) fn producer(&mut self, operand: Value) -> Flow<Items> {
        let items = match operand {
            Value::Iterator(items) => (*items).clone(),
            operand => {
                let array = self.peel(operand.place())?;
                if !array.is_grid() {
                    return self.elements(array);
                }
                let view = self.view(&array)?;
                Items::views(self.ir, view.clone(), (0..view.axes.len()).collect(), true)
            }
        };
        // `Zip` goes down the columns where an axis before the last is contiguous.
        let (ir, axes, mut holds) = (self.ir, items.axes(), TRUE);
        for (position, axis) in axes.iter().enumerate() {
            let later =
                axes[position + 1..].iter().fold(count(1), |len, it| ir.mul(len, it.extent));
            let is_flat = ir.le(ir.min(axis.extent, later), count(1));
            holds = ir.and(holds, ir.or(is_flat, ir.ne(axis.stride, ir.like(axis.stride, 1))));
        }
        self.expect_logical_order(holds).map(|()| items)
    }

    /// `Zip::and`, which panics unless the shapes are the same.
    pub(super) fn and_producer(&mut self, zip: &Items, operand: Value) -> Flow<Items> {
        let (ir, other) = (self.ir, self.producer(operand)?);
        for (a, b) in zip.shape().into_iter().zip(other.shape()) {
            ir.doubt_unless(ir.eq(a, b), Doubt::Host)?;
        }
        Ok(zip.and(&other))
    }
}
