//! `ndarray`'s arrays and views, their rows and columns, and `Zip`.

use super::iterator::Chain as Items;
use super::value::{Form, Host, Place, Value};
use super::writer::{TRUE, Writer, count};
use super::{Elaborator, Flow};
use crate::ir::{Atom, Doubt, Input};
use crate::scalar::Scalar;
use crate::syntax::Method;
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
            (Shape, []) => {
                let extents = extents.iter().map(|&extent| self.usize(extent)).collect();
                return Ok(Value::Parts(Form::Array, extents).place().reference());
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

    /// `ndarray` may pick another order than the logical one, unless `holds`.
    fn expect_logical_order(&mut self, holds: Atom) -> Flow<()> {
        if self.in_header {
            self.in_logical_order.push(holds);
            return Ok(());
        }
        self.ir.doubt_unless(holds, Doubt::Host)
    }

    /// For a method that visits the elements in the order of their addresses.
    fn follows_memory(&mut self, grid: &Place) -> Flow<()> {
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
