//! The methods of arrays, slices and grids.

use crate::elaborate::iterator::Cut;
use crate::elaborate::loops::Directions;
use crate::elaborate::value::{Form, Place, Value};
use crate::elaborate::writer::{FALSE, TRUE, count};
use crate::elaborate::{Elaborator, Flow};
use crate::ir::{Atom, Comparison, FaultKind};
use crate::syntax::Method;

impl Elaborator<'_> {
    pub(super) fn array_method(
        &mut self,
        method: Method,
        array: Place,
        arguments: &[Value],
    ) -> Flow<Value> {
        use Method::*;
        let (ir, len) = (self.ir, self.len(&array)?);
        match (method, arguments) {
            (Len, []) => Ok(self.usize(len)),
            (IsEmpty, []) => Ok(ir.is_zero(len).into()),
            (Iter | IterMut | IntoIter, []) => self.elements(array).map(Value::from),
            (GetUnchecked | GetUncheckedMut | Uget | UgetMut, [index]) => {
                self.index(&array, index.clone()).map(Place::reference)
            }
            (Get | GetMut, [index]) => {
                let selection = self.selection(&array, index.clone())?;
                match selection.bounds.iter().fold(TRUE, |all, &holds| ir.and(all, holds)) {
                    FALSE => Ok(Value::none()),
                    inside => Ok(self.selected(&array, &selection)?.reference().some_if(inside)),
                }
            }
            (First | FirstMut | Last | LastMut, []) if len == count(0) => Ok(Value::none()),
            (First | FirstMut | Last | LastMut, []) => {
                let index = if matches!(method, First | FirstMut) {
                    count(0)
                } else {
                    ir.sub(len, count(1))
                };
                Ok(self.element(&array, index)?.reference().some_if(ir.lt(count(0), len)))
            }
            (Fill, [value]) => self.for_each_index(len, &mut |this, k| {
                Self::check_clone(ir, value)?;
                let element = this.element(&array, k)?;
                this.store(&element, value.shared())
            }),
            (Fold | ForEach, _) => {
                let elements = self.follows_memory(&array).and_then(|()| self.elements(array))?;
                self.chain_method(method, elements.into(), arguments, None)
            }
            _ if array.is_grid() => self.grid_method(method, &array, arguments),
            _ => self.slice_method(method, array, len, arguments),
        }
    }

    fn slice_method(
        &mut self,
        method: Method,
        array: Place,
        len: Atom,
        arguments: &[Value],
    ) -> Flow<Value> {
        use Method::*;
        let ir = self.ir;
        let mut cut = |how: Cut, size: &Value| {
            let size = self.size(size.clone())?;
            self.cut(array.clone(), how, size).map(Value::from)
        };
        match (method, arguments) {
            (Windows, [size]) => cut(Cut::Windows, size),
            (Chunks | ChunksMut, [size]) => cut(Cut::Chunks, size),
            (ChunksExact | ChunksExactMut, [size]) => cut(Cut::ExactChunks, size),
            (AsSlice | AsMutSlice, []) => Ok(array.reference()),
            (Sort | SortBy | SortByKey | SortUnstable | SortUnstableBy | SortUnstableByKey, _) => {
                self.sort(method, &array, len, arguments.first())
            }
            (BinarySearch | BinarySearchBy | BinarySearchByKey | PartitionPoint, [_, ..]) => {
                self.search(method, &array, len, arguments)
            }
            (Swap, [a, b]) => {
                let (a, b) = (self.index(&array, a.clone())?, self.index(&array, b.clone())?);
                self.swap(&a, &b)
            }
            (Reverse, []) => self.for_each_index(ir.div(len, count(2)), &mut |this, k| {
                let opposite = this.element(&array, ir.sub(ir.sub(len, count(1)), k))?;
                let near = this.element(&array, k)?;
                this.swap(&near, &opposite).map(drop)
            }),
            (SplitAt | SplitAtMut, [middle]) => {
                let middle = self.size(middle.clone())?;
                ir.require(ir.le(middle, len), "mid > len")?;
                let head = self.slice(&array, count(0), middle)?;
                let tail = self.slice(&array, middle, ir.sub(len, middle))?;
                Ok(Value::tuple([head.reference(), tail.reference()]))
            }
            (SplitFirst | SplitFirstMut | SplitLast | SplitLastMut, []) if len == count(0) => {
                Ok(Value::none())
            }
            (SplitFirst | SplitFirstMut | SplitLast | SplitLastMut, []) => {
                let (others, is_first) =
                    (ir.sub(len, count(1)), matches!(method, SplitFirst | SplitFirstMut));
                let end = self.element(&array, if is_first { count(0) } else { others })?;
                let rest = self.slice(&array, count(is_first.into()), others)?;
                Ok(Value::tuple([end.reference(), rest.reference()]).some_if(ir.lt(count(0), len)))
            }
            (StartsWith | EndsWith, [part]) => {
                let part = self.peel(part.clone().place())?;
                let wanted = self.len(&part)?;
                let start = if method == StartsWith { count(0) } else { ir.sub(len, wanted) };
                let is_same = |this: &mut Self| {
                    let end = this.slice(&array, start, wanted)?;
                    this.compare(Comparison::Eq, end, part)
                };
                self.and_then(ir.le(wanted, len), is_same).map(Value::from)
            }
            (CopyFromSlice, [source]) => {
                let source = self.peel(source.clone().place())?;
                let other = self.len(&source)?;
                ir.check(FaultKind::CopyLengths, ir.eq(len, other), &[len, other])?;
                let len = if other.constant().is_some() { other } else { len };
                self.for_each_index(len, &mut |this, k| {
                    let (to, from) = (this.element(&array, k)?, this.element(&source, k)?);
                    let value = this.load(&from)?;
                    this.store(&to, value)
                })
            }
            (Contains, [wanted]) => {
                let found = ir.declare(FALSE);
                self.counted((count(0), len), &Directions::NONE, &mut |this, k, trip| {
                    let element = this.element(&array, k)?;
                    let equal = this.compare(Comparison::Eq, element, wanted.shared().place())?;
                    ir.write(found, equal);
                    this.jump_if(equal, trip.out)
                })?;
                Ok(ir.read(found).into())
            }
            (Map, [closure]) if len.constant().is_some() => {
                let array = self.load(&array)?;
                let elements = self.parts(array)?.into_iter();
                let mapped = elements.map(|element| self.invoke(closure, vec![element]));
                Ok(Value::Parts(Form::Array, mapped.collect::<Flow<_>>()?))
            }
            _ => self.no_method(method),
        }
    }

    pub(in crate::elaborate) fn for_each_index(
        &mut self,
        len: Atom,
        body: &mut dyn FnMut(&mut Self, Atom) -> Flow<()>,
    ) -> Flow<Value> {
        self.counted((count(0), len), &Directions::NONE, &mut |this, k, _| body(this, k))?;
        Ok(Value::UNIT)
    }

    /// The elements of a slice whose length is a constant.
    pub(in crate::elaborate) fn slice_to_array(&mut self, slice: &Place) -> Flow<Value> {
        let len = self.len(slice)?.integer().unwrap_or(0) as usize;
        let elements =
            (0..len).map(|k| self.element(slice, count(k)).and_then(|at| self.load(&at)));
        Ok(Value::Parts(Form::Array, elements.collect::<Flow<_>>()?))
    }
}
