//! A nest on its way to kernels, with the values of the launch that it is made for.

use super::{Axis, Forms, Refusal, Space};
use crate::analysis::Window;
use crate::ir::*;
use crate::kernel::{Derived, Given, Module};
use crate::scalar::{Constant, Scalar};
use crate::schedule::Request;
use crate::schedule::restructure::{Distribute, Effects, Freedom, restructure};
use std::fmt;
use std::hash::{Hash, Hasher};

/// Spaces that run one after another. Sizes decide what they are, and appear in them only as the
/// host's variables, so they serve every launch that leads to the same.
#[derive(Clone)]
pub struct Normal {
    pub symbols: Symbols,
    pub spaces: Vec<Space>,
    /// Further variables of the host's.
    pub derived: Vec<(Var, Derived)>,
    /// Buffers between the spaces, and their lengths.
    pub scratch: Vec<(BufferId, Atom)>,
}

impl Normal {
    /// Readies a module for the kernels of these spaces.
    pub fn install(&self, module: &mut Module) {
        module.symbols.clone_from(&self.symbols);
        module.derived.clone_from(&self.derived);
        self.scratch.iter().for_each(|&(buffer, len)| module.provide(buffer, len));
    }

    /// The rest of the symbols are the nest's, or follow from these.
    fn identity(&self) -> impl Eq + Hash + fmt::Debug {
        let types: Vec<_> = self.symbols.vars.values().map(|register| register.ty).collect();
        (&self.spaces, &self.derived, &self.scratch, types)
    }
}

impl PartialEq for Normal {
    fn eq(&self, other: &Normal) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Normal {}

impl Hash for Normal {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

impl fmt::Debug for Normal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.identity().fmt(f)
    }
}

#[derive(Clone)]
pub struct Draft<'a> {
    pub request: &'a Request<'a>,
    pub symbols: Symbols,
    pub freedom: Freedom,
    /// Some loop must give up once an earlier iteration has faulted.
    pub polls: bool,
    /// Loops may change places, and each parallel one is worth an axis.
    pub reorders: bool,
    pub refusals: Vec<Refusal>,
    /// Those on which the proof depends, and the derived ones. Any other may differ at the next
    /// launch with this schedule.
    values: Values,
    window: Option<(Window, [Var; 2])>,
    derived: Vec<(Var, Derived)>,
    scratch: Vec<(BufferId, Atom)>,
}

impl<'a> Draft<'a> {
    pub fn new(request: &'a Request<'a>, nest: &Nest, given: &Given, polls: bool) -> Draft<'a> {
        let mut values: Values = nest.symbols.vars.ids().map(|_| None).collect();
        let bounds = given.window.iter().flat_map(|(_, bounds)| *bounds);
        for var in crate::analysis::relevant(request.nest).into_iter().chain(bounds) {
            values[var] = given.value(var);
        }
        Draft {
            request,
            symbols: nest.symbols.clone(),
            freedom: Freedom::of(nest, given.proof),
            polls,
            reorders: true,
            refusals: Vec::new(),
            values,
            window: given.window,
            derived: Vec::new(),
            scratch: Vec::new(),
        }
    }

    pub fn finish(self, spaces: Vec<Space>) -> Normal {
        Normal { symbols: self.symbols, spaces, derived: self.derived, scratch: self.scratch }
    }

    pub fn given(&self) -> Given<'_> {
        Given { values: &self.values, proof: self.request.proof, window: self.window }
    }

    pub fn forms(&self, space: &Space) -> Forms {
        Forms::new(&self.symbols, space, &self.given())
    }

    /// The iterations of a loop, if the host knows its bounds.
    pub fn trips(&self, each: &For) -> Option<u64> {
        let given = self.given();
        given.value(each.start).and(given.value(each.end))?;
        Some(given.trips(each.start, each.end))
    }

    /// The likely rounds of an inner loop. One over a row of a sparse matrix is taken to cover its
    /// largest array evenly.
    pub fn rounds(&self, space: &Space, forms: &Forms, each: &For) -> f64 {
        if forms.is_smooth(each.start) && forms.is_smooth(each.end) {
            return forms.gap(each.end, each.start).map_or(0, |gap| gap.high.max(0)) as f64;
        }
        let scalars = Effects::of(&each.body).loaded.into_iter().filter_map(|id| {
            let buffer = &self.symbols.buffers[id];
            let read = matches!(buffer.storage, Storage::Slice(_))
                .then(|| &self.request.proof.footprint(id).read)?;
            Some((read.end - read.start) as f64 / buffer.unit() as f64)
        });
        (scalars.fold(0.0, f64::max) / space.points(&self.given()).max(1.0)).max(4.0)
    }

    /// The statements that one point is likely to run.
    pub fn weight(&self, space: &Space) -> f64 {
        fn weigh(block: &[Stmt], rounds: &impl Fn(&For) -> f64) -> f64 {
            let one = |stmt: &Stmt| match &stmt.kind {
                StmtKind::For(each) => rounds(each) * weigh(&each.body, rounds),
                _ => 1.0 + stmt.blocks().map(|inner| weigh(inner, rounds)).sum::<f64>(),
            };
            block.iter().map(one).sum()
        }
        let forms = self.forms(space);
        weigh(&space.body, &|each| self.rounds(space, &forms, each))
    }

    /// The spaces with more axes that do the work of one which has a single axis.
    pub fn restructure(&mut self, space: &Space, distribute: Distribute) -> Vec<Space> {
        let root = space.x().around(space.body.clone());
        let stages = restructure(&mut self.symbols, root, &mut self.freedom, distribute);
        stages.into_iter().map(|stage| space.with(stage.axes, stage.body)).collect()
    }

    /// Notes why a transform is not made.
    pub fn refuse<T>(&mut self, refusal: Refusal) -> Option<T> {
        if !self.refusals.contains(&refusal) {
            self.refusals.push(refusal);
        }
        None
    }

    /// Whether a transform should be made, if it `pays` at these sizes.
    pub fn wants(&self, pays: bool) -> bool {
        pays || self.request.exhaustive
    }

    /// The items that keep the device's memory busy.
    pub fn width(&self) -> f64 {
        1024.0 * f64::from(self.request.target.compute_units)
    }

    /// Whether nothing but cells passes from one iteration of a loop to another.
    pub fn carries_only_cells(&self, each: &For) -> bool {
        let effects = Effects::of(&each.body);
        let free = effects.stored.is_empty() || self.freedom.carries_only_cells(each.label);
        let leaves = any(&each.body, &mut |stmt| stmt.kind == StmtKind::Break(each.label));
        free && each.claim != Claim::Seq
            && !leaves
            && effects.escapes.iter().all(|&to| to == each.label)
    }

    /// A variable that the host computes at each launch.
    pub fn derive(&mut self, how: Derived) -> Atom {
        if let Some((var, _)) = self.derived.iter().find(|(_, known)| *known == how) {
            return (*var).into();
        }
        let value = how.value(&self.given());
        let var = self.symbols.var(value.ty());
        Derived::record(&mut self.values, var, value);
        self.derived.push((var, how));
        var.into()
    }

    /// The operation on two integers of the host's.
    pub fn host(&mut self, op: Binary, a: impl Into<Atom>, b: impl Into<Atom>) -> Atom {
        let a = a.into();
        let (ty, op) = (self.symbols.ty(a), Op::Binary(op, a, b.into()));
        fold(&self.symbols, ty, &op).unwrap_or_else(|| self.derive(Derived::Op(ty, op)))
    }

    /// The host's count of `start..end`.
    pub fn extent(&mut self, start: Atom, end: Atom) -> Atom {
        let end = self.host(Binary::Max, end, start);
        self.host(Binary::Sub, end, start)
    }

    /// A new parallel loop from zero.
    pub fn axis(&mut self, name: Option<String>, end: impl Into<Atom>) -> Axis {
        let (label, counter) = (self.symbols.labels.push(name), self.symbols.var(Scalar::U64));
        Axis { label, counter, start: Constant::u64(0).into(), end: end.into() }
    }

    /// A buffer of `len` scalars that lasts for the launch.
    pub fn scratch(&mut self, name: &str, ty: Scalar, len: Atom) -> BufferId {
        let buffer = self.symbols.array(name, ty, Storage::Scratch);
        self.scratch.push((buffer, len));
        buffer
    }

    /// The host's size of a scratch buffer, in scalars.
    pub fn scratch_len(&self, buffer: BufferId) -> Option<Atom> {
        self.scratch.iter().find(|(id, _)| *id == buffer).map(|&(_, len)| len)
    }

    /// The number of a point among all of `axes`, which `b` computes, and how many there are.
    pub fn numbering(&mut self, axes: &[Axis]) -> (Block, Atom, Atom) {
        let extents: Vec<_> = axes.iter().map(|axis| self.extent(axis.start, axis.end)).collect();
        let one = Constant::u64(1).into();
        let count = extents.iter().fold(one, |all, &each| self.host(Binary::Mul, all, each));
        let (mut b, mut number) = (self.builder(), Atom::from(Constant::u64(0)));
        for (axis, extent) in axes.iter().zip(extents) {
            let (before, offset) = (b.mul(number, extent), b.sub(axis.counter, axis.start));
            number = b.add(before, offset);
        }
        (b.finish(), number, count)
    }

    pub fn builder(&mut self) -> Builder<'_> {
        Builder::new(&mut self.symbols, Origin::NONE)
    }

    /// A copy of `block` with names of its own.
    pub fn copy(&mut self, renamer: &mut Renamer, block: &[Stmt]) -> Block {
        let copy = renamer.block(&mut self.symbols, block);
        self.freedom.inherit(renamer);
        copy
    }
}
