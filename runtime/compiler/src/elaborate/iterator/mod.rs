//! Iterators.
//!
//! As far as it can be, an iterator is a count and a function from a position to an item, and so
//! gives the same IR as an index loop. From a `filter` on, the adaptors are stages that each item
//! passes through in turn.

mod run;

use super::grid::{Axis, View};
use super::value::{Form, Place, Value};
use super::writer::{TRUE, Writer, count, number};
use super::{Elaborator, Flow};
use crate::ir::{self, Atom, StmtKind};
use crate::scalar::Scalar;
use std::rc::Rc;

#[derive(Clone)]
pub struct Chain {
    source: Indexed,
    stages: Vec<Stage>,
}

#[derive(Clone)]
struct Indexed {
    /// A `u64`. A range of 2^64 values counts one short, which no loop lives to see.
    count: Atom,
    /// Whether the count is the true one.
    exact: Atom,
    items: Rc<Items>,
}

enum Items {
    /// `first` is 64 bits wide. With `limits`, a loop between them counts in the numbers themselves.
    Numbers {
        ty: Scalar,
        first: Atom,
        limits: Option<(Atom, Atom)>,
        endless: bool,
    },
    Elements(Place),
    /// The last is cut short at `ragged`, the array's length.
    Slices {
        array: Place,
        size: Atom,
        step: Atom,
        ragged: Option<Atom>,
    },
    /// The views that are left where the `outer` axes are fixed, or the `cells` if those are all.
    Views {
        view: View,
        outer: Vec<usize>,
        cells: bool,
    },
    /// The coordinates in a grid of this shape.
    Indices(Vec<Atom>),
    /// One item of each producer of a `Zip`.
    Arguments(Vec<Indexed>),
    /// The same value at every position.
    Copies(Value),
    Zip(Indexed, Indexed),
    /// The first one's items, and then the second's.
    Both(Indexed, Indexed),
    Enumerate(Indexed),
    Take(Indexed),
    Strided {
        inner: Indexed,
        first: Atom,
        step: Atom,
        /// The step may come from data, where only a check tells the analysis that the items stay
        /// within their array.
        fenced: bool,
    },
    Reversed(Indexed),
    Map(Indexed, Value),
    Copied(Indexed),
    Cloned(Indexed),
}

#[derive(Clone)]
pub enum Stage {
    Map(Value),
    Filter(Value),
    FilterMap(Value),
    /// Each item, or what the closure makes of it, gives any number of items.
    Flatten(Option<Value>),
    /// In place of the one item before it, the items of one chain and then of another.
    Concatenate(Box<[Chain; 2]>),
    TakeWhile(Value),
    SkipWhile(Value),
    /// The closure of a `scan` also gets a reference to its state.
    MapWhile(Option<Value>, Value),
    Cloned,
    Copied,
    Enumerate,
    Skip(Atom),
    Take(Atom),
    StepBy(Atom),
    /// The other side has no stages. It gives the first of each pair if it `leads`.
    Zip {
        other: Box<Chain>,
        leads: bool,
    },
}

impl Stage {
    /// Whether it treats an item alike whatever came before.
    fn is_stateless(&self) -> bool {
        use Stage::*;
        matches!(
            self,
            Map(_) | Filter(_) | FilterMap(_) | Flatten(_) | Concatenate(_) | Copied | Cloned
        )
    }
}

/// How a slice is cut up.
#[derive(Clone, Copy, PartialEq)]
pub enum Cut {
    Windows,
    Chunks,
    ExactChunks,
}

impl Indexed {
    fn new(count: Atom, items: Items) -> Indexed {
        Indexed { count, exact: TRUE, items: Rc::new(items) }
    }

    /// As many items as `self`, made from its own.
    fn wrap(&self, items: impl FnOnce(Indexed) -> Items) -> Indexed {
        Indexed { items: Rc::new(items(self.clone())), ..*self }
    }

    fn limits(&self) -> Option<(Atom, Atom)> {
        match &*self.items {
            Items::Numbers { limits, .. } => *limits,
            Items::Map(inner, _) => inner.limits(),
            _ => None,
        }
    }

    fn inner(&self) -> Vec<&Indexed> {
        match &*self.items {
            Items::Numbers { .. } | Items::Elements(_) | Items::Slices { .. } => Vec::new(),
            Items::Copies(_) | Items::Views { .. } | Items::Indices(_) => Vec::new(),
            Items::Arguments(all) => all.iter().collect(),
            Items::Zip(a, b) | Items::Both(a, b) => vec![a, b],
            Items::Enumerate(inner)
            | Items::Take(inner)
            | Items::Strided { inner, .. }
            | Items::Reversed(inner)
            | Items::Map(inner, _)
            | Items::Cloned(inner)
            | Items::Copied(inner) => vec![inner],
        }
    }

    fn is_in_memory(&self) -> bool {
        matches!(*self.items, Items::Elements(_) | Items::Slices { .. } | Items::Views { .. })
            || self.inner().into_iter().any(Indexed::is_in_memory)
    }

    fn maps(&self) -> bool {
        matches!(*self.items, Items::Map(..)) || self.inner().into_iter().any(Indexed::maps)
    }
}

impl From<Indexed> for Chain {
    fn from(source: Indexed) -> Chain {
        Chain { source, stages: Vec::new() }
    }
}

impl From<Chain> for Value {
    fn from(chain: Chain) -> Value {
        Value::Iterator(Rc::new(chain))
    }
}

impl Chain {
    /// So many copies of an item, or copies without end.
    pub fn copies(item: Value, copies: Option<usize>) -> Chain {
        Indexed::new(copies.map_or(number(Scalar::U64, -1), count), Items::Copies(item)).into()
    }

    pub fn views(ir: &Writer, view: View, outer: Vec<usize>, cells: bool) -> Chain {
        let len = outer.iter().fold(count(1), |len, &axis| ir.mul(len, view.axes[axis].extent));
        Indexed::new(len, Items::Views { view, outer, cells }).into()
    }

    /// The extents of a producer of a `Zip`.
    pub fn shape(&self) -> Vec<Atom> {
        match &*self.source.items {
            Items::Views { view, outer, .. } => {
                outer.iter().map(|&axis| view.axes[axis].extent).collect()
            }
            Items::Indices(shape) => shape.clone(),
            Items::Arguments(all) => Chain::from(all[0].clone()).shape(),
            _ => vec![self.source.count],
        }
    }

    /// The axes that a producer of a `Zip` runs over.
    pub fn axes(&self) -> Vec<Axis> {
        match &*self.source.items {
            Items::Views { view, outer, .. } => outer.iter().map(|&axis| view.axes[axis]).collect(),
            _ => Vec::new(),
        }
    }

    /// The coordinates of a producer's items.
    pub fn indices(&self) -> Chain {
        Indexed::new(self.source.count, Items::Indices(self.shape())).into()
    }

    pub fn with_indices(self) -> Chain {
        self.source.wrap(|cells| Items::Zip(self.indices().source, cells)).into()
    }

    /// With one more producer, of the same shape. All then share one set of coordinates.
    pub fn and(&self, other: &Chain) -> Chain {
        let mut last = other.source.clone();
        if let Items::Views { view, outer, cells } = &*last.items {
            let mut view = view.clone();
            outer
                .iter()
                .zip(self.shape())
                .for_each(|(&axis, extent)| view.axes[axis].extent = extent);
            last.items = Rc::new(Items::Views { view, outer: outer.clone(), cells: *cells });
        }
        let all = match &*self.source.items {
            Items::Arguments(all) => all.clone(),
            _ => vec![self.source.clone()],
        };
        Indexed::new(self.source.count, Items::Arguments([all, vec![last]].concat())).into()
    }
    /// The counters of a loop over the source.
    pub fn range(&self) -> (Atom, Atom) {
        self.source.limits().unwrap_or((count(0), self.source.count))
    }

    /// The number of items, if it is known beforehand.
    pub fn count(&self) -> Option<Atom> {
        self.stages.is_empty().then_some(self.source.count)
    }
}

impl Writer {
    /// How many steps of `step` start below `len`.
    fn steps(&self, len: Atom, step: Atom) -> Atom {
        if step == count(1) {
            return len;
        }
        let steps = self.add(self.div(self.sub(len, count(1)), step), count(1));
        self.select(self.lt(count(0), len), steps, count(0))
    }

    fn numbers(&self, start: Atom, end: Option<Atom>, inclusive: bool) -> Indexed {
        let ty = self.ty(start);
        let wide = if ty.is_signed() { Scalar::I64 } else { Scalar::U64 };
        let first = self.cast(wide, start);
        let most = number(Scalar::U64, -1);
        let Some(mut end) = end.map(|end| self.cast(wide, end)) else {
            return Indexed::new(most, Items::Numbers { ty, first, limits: None, endless: true });
        };
        let numbers = |limits| Items::Numbers { ty, first, limits, endless: false };
        if inclusive {
            if ty.size() == 8 && end.integer().is_none_or(|end| end == ty.limits().1) {
                let (any, span) =
                    (self.le(first, end), self.cast(Scalar::U64, self.sub(end, first)));
                let trips = self.add(self.min(span, self.sub(most, count(1))), count(1));
                let exact = self.lt(self.select(any, span, count(0)), most);
                return Indexed {
                    exact,
                    ..Indexed::new(self.select(any, trips, count(0)), numbers(None))
                };
            }
            end = self.add(end, number(wide, 1));
        }
        let span = self.cast(Scalar::U64, self.sub(end, first));
        let trips = match first == count(0) {
            true => span,
            false => self.select(self.lt(first, end), span, count(0)),
        };
        Indexed::new(trips, numbers((!ty.is_signed()).then_some((first, end))))
    }
}

impl Elaborator<'_> {
    /// `IntoIterator::into_iter`.
    pub(super) fn iterate(&mut self, value: Value) -> Flow<Chain> {
        match value {
            Value::Iterator(chain) => Ok((*chain).clone()),
            Value::Parts(Form::Range { start: true, inclusive, .. }, limits) => {
                let limits = limits.into_iter().map(|limit| self.atom(limit));
                let limits = limits.collect::<Flow<Vec<_>>>()?;
                Ok(self.ir.numbers(limits[0], limits.get(1).copied(), inclusive).into())
            }
            Value::Choice(choice) => {
                let position = usize::from(matches!(choice.family, super::choice::Family::Option));
                let (some, item) =
                    (choice.is(self.ir, position), choice.payloads[position].clone());
                Ok(Indexed::new(
                    self.ir.cast(Scalar::U64, some),
                    Items::Copies(item.unwrap_or(Value::UNIT)),
                )
                .into())
            }
            Value::Ref(place) => {
                let array = self.peel(*place)?;
                if self.holds_choice(&array) {
                    return self.borrowed_payloads(&array).and_then(|it| self.iterate(it));
                }
                self.elements(array)
            }
            // A view of an `ndarray` lends its elements.
            Value::Host(host) if matches!(host.ty, crate::types::Type::Grid { .. }) => {
                self.elements(Place::Host(host))
            }
            array => {
                let array = self.peel(array.place())?;
                let elements = self.elements(array)?;
                Ok(elements.source.wrap(Items::Copied).into())
            }
        }
    }

    /// References to the elements of `array`.
    pub(super) fn elements(&mut self, array: Place) -> Flow<Chain> {
        if !self.holds_sequence(&array) {
            return self.ir.refuse(
                "a device cannot iterate over this; use a range, a slice, or an iterator that is \
                 built from them and used once",
            );
        }
        Ok(Indexed::new(self.len(&array)?, Items::Elements(array)).into())
    }

    pub(super) fn cut(&mut self, array: Place, how: Cut, size: Atom) -> Flow<Chain> {
        let (ir, len) = (self.ir, self.len(&array)?);
        let complaint = match how {
            Cut::Windows => "window size must be non-zero",
            _ => "chunk size must be non-zero",
        };
        ir.require(ir.ne(size, count(0)), complaint)?;
        let (slices, step) = match how {
            Cut::Windows => {
                let windows = ir.add(ir.sub(len, size), count(1));
                (ir.select(ir.le(size, len), windows, count(0)), count(1))
            }
            Cut::Chunks => (ir.steps(len, size), size),
            Cut::ExactChunks => (ir.div(len, size), size),
        };
        let ragged = (how == Cut::Chunks).then_some(len);
        Ok(Indexed::new(slices, Items::Slices { array, size, step, ragged }).into())
    }

    /// Whether passing over an item unseen could change what the loop does.
    fn has_effects(&mut self, indexed: &Indexed) -> Flow<bool> {
        if !indexed.maps() {
            return Ok(false);
        }
        let position = self.ir.symbols().var(Scalar::U64).into();
        let in_header = std::mem::replace(&mut self.in_header, false);
        let probe = self.nested(true, |this| this.item(indexed, position, false));
        self.in_header = in_header;
        let (block, _) = probe?;
        let faults =
            ir::any(&block.statements, &mut |stmt| matches!(stmt.kind, StmtKind::Check(_)));
        Ok(faults || self.ir.acts(&block.statements))
    }

    pub(super) fn adapt(&mut self, mut chain: Chain, stage: Stage) -> Flow<Chain> {
        let (ir, source) = (self.ir, &chain.source);
        if let Stage::StepBy(step) = stage {
            ir.require(ir.ne(step, count(0)), "assertion failed: step != 0")?;
        }
        let skips = matches!(stage, Stage::Skip(_) | Stage::StepBy(_));
        if !chain.stages.is_empty() || skips && self.has_effects(source)? {
            chain.stages.push(stage);
            return Ok(chain);
        }
        let (len, inner) = (source.count, source.clone());
        // An adaptor that passes over any of 2^64 values leaves few enough to count.
        let strided = |short: Atom, passes_over: Atom, items| {
            let missed = ir.cast(Scalar::U64, ir.and(ir.not(source.exact), passes_over));
            let exact = ir.or(source.exact, passes_over);
            Indexed { exact, ..Indexed::new(ir.add(short, missed), items) }
        };
        let adapted = match stage {
            Stage::Map(closure) => source.wrap(|inner| Items::Map(inner, closure)),
            Stage::Copied => source.wrap(Items::Copied),
            Stage::Cloned => source.wrap(Items::Cloned),
            Stage::Enumerate => source.wrap(Items::Enumerate),
            Stage::Take(most) => Indexed::new(ir.min(len, most), Items::Take(inner)),
            Stage::Skip(first) => {
                let left = ir.select(ir.lt(first, len), ir.sub(len, first), count(0));
                strided(
                    left,
                    ir.lt(count(0), first),
                    Items::Strided { inner, first, step: count(1), fenced: false },
                )
            }
            Stage::StepBy(step) => {
                // The value that the count leaves out is one of them if the step divides its place.
                let (steps, passes_over) = (ir.steps(len, step), ir.lt(count(1), step));
                let fenced = !self.in_header && step.constant().is_none() && inner.is_in_memory();
                let items = Items::Strided { inner, first: count(0), step, fenced };
                let last = ir.and(passes_over, ir.is_zero(ir.rem(number(Scalar::U64, -1), step)));
                Indexed { exact: ir.or(source.exact, passes_over), ..strided(steps, last, items) }
            }
            Stage::Zip { other, .. } => {
                let (len, exact) = (ir.min(len, other.source.count), other.source.exact);
                let exact = ir.or(source.exact, exact);
                Indexed { exact, ..Indexed::new(len, Items::Zip(inner, other.source)) }
            }
            Stage::Filter(_)
            | Stage::FilterMap(_)
            | Stage::Flatten(_)
            | Stage::Concatenate(_)
            | Stage::TakeWhile(_)
            | Stage::SkipWhile(_)
            | Stage::MapWhile(..) => {
                return Ok(Chain { source: inner, stages: vec![stage] });
            }
        };
        Ok(adapted.into())
    }

    pub(super) fn zip(&mut self, first: Chain, second: Chain) -> Flow<Chain> {
        match (first.stages.is_empty(), second.stages.is_empty()) {
            (_, true) => self.adapt(first, Stage::Zip { other: Box::new(second), leads: false }),
            (true, false) => self.adapt(second, Stage::Zip { other: Box::new(first), leads: true }),
            _ => self.ir.refuse("a device cannot `zip` two filtered iterators; filter the pairs"),
        }
    }

    pub(super) fn concatenate(&mut self, first: Chain, second: Chain) -> Flow<Chain> {
        if !first.stages.is_empty() || !second.stages.is_empty() {
            if self.in_header {
                return self.ir.refuse(
                    "each item of its header depends on those before; filter after `chain`",
                );
            }
            let stages = vec![Stage::Concatenate(Box::new([first, second]))];
            return Ok(Chain { stages, ..Chain::copies(Value::UNIT, Some(1)) });
        }
        let (ir, a, b) = (self.ir, first.source, second.source);
        let endless = ir.overflows(ir::Binary::Add, a.count, b.count);
        let len = ir.select(endless, number(Scalar::U64, -1), ir.add(a.count, b.count));
        Ok(Indexed::new(len, Items::Both(a, b)).into())
    }

    pub(super) fn reverse(&mut self, chain: Chain) -> Flow<Chain> {
        let turns = |stage: &Stage| {
            stage.is_stateless() && !matches!(stage, Stage::Flatten(_) | Stage::Concatenate(_))
        };
        if !chain.stages.iter().all(turns) || self.trims_effects(&chain.source)? {
            return self.ir.refuse("a device cannot reverse this iterator; put `rev` before `map`");
        }
        Ok(Chain { source: chain.source.wrap(Items::Reversed), ..chain })
    }

    /// From the back, `take` and `zip` first use up the items that they leave out.
    fn trims_effects(&mut self, indexed: &Indexed) -> Flow<bool> {
        if matches!(*indexed.items, Items::Take(_) | Items::Zip(..)) {
            return self.has_effects(indexed);
        }
        indexed
            .inner()
            .into_iter()
            .try_fold(false, |any, inner| Ok(any || self.trims_effects(inner)?))
    }
}
