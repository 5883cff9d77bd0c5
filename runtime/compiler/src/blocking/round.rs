//! The stages that repeat, and how their loops come together in one kernel.
//!
//! A kernel cannot swap its buffers, so it holds one *round*: as many stages as it takes for the
//! arrays to return to their names. It runs round after round.

use super::stencil::{Point, Rings, Stencil, Tap, join};
use super::{ArrayId, Sequence, Stage};
use crate::Table;
use crate::ir::{
    Address, Atom, Block, BufferId, Builder, Import, Op, StmtKind, Storage, Symbols, Var,
};
use crate::kernel::Module;
use crate::scalar::{Constant, Scalar};
use crate::schedule::restructure::Effects;
use std::collections::BTreeMap;
use std::ops::Range;
use std::ptr;

/// A longer round would make too large a kernel.
const MAX_PERIOD: usize = 16;

crate::id::ids! {
    /// An array, numbered as a round first uses it.
    Slot;
}

impl Slot {
    /// The kernel's buffer for what the array holds before the pass.
    pub fn input(self) -> BufferId {
        BufferId(2 * self.0)
    }

    /// Its buffer for the results of a pass that does not work in place.
    pub fn output(self) -> BufferId {
        BufferId(2 * self.0 + 1)
    }
}

/// How a sequence repeats.
pub struct Period {
    pub stages: usize,
    /// For each of the first stages, the host's values that it uses and that change between rounds.
    varying: Vec<Vec<Var>>,
}

impl Period {
    pub fn of(sequence: &Sequence) -> Option<Period> {
        let all = sequence.stages;
        let alike = |a: &Stage, b: &Stage| {
            ptr::eq(a.nest, b.nest)
                && a.arrays == b.arrays
                && (ptr::eq(a.sweep, b.sweep) || a.sweep == b.sweep)
        };
        let repeats = |&period: &usize| all.iter().zip(&all[period..]).all(|(a, b)| alike(a, b));
        let stages = (1..=all.len().min(MAX_PERIOD)).find(repeats)?;
        let varying = |phase: usize| {
            let first = &all[phase];
            let (root, mut used) = (&first.nest.root, Effects::of(&first.nest.root.body).free);
            used.extend([root.start, root.end].into_iter().filter_map(Atom::var));
            let later = || all[phase..].iter().step_by(stages);
            let varies = |&var: &Var| later().any(|stage| stage.values[var] != first.values[var]);
            used.into_iter().filter(varies).collect()
        };
        // One buffer of the kernel serves every stage, so they must agree on its type.
        let mut types = BTreeMap::new();
        let agree = all[..stages].iter().all(|stage| {
            stage.buffers().all(|(buffer, array)| {
                let uniform = stage.nest.symbols.buffers[buffer].uniform;
                *types.entry(array).or_insert(uniform) == uniform
            })
        });
        agree.then(|| Period { stages, varying: (0..stages).map(varying).collect() })
    }
}

/// The round that starts at the first stage of a pass.
pub struct Round<'a> {
    pub stages: Vec<Stage<'a>>,
    pub text: Vec<StageText>,
    pub arrays: Table<Slot, ArrayId>,
    /// The stages of the pass.
    pub pass: Range<usize>,
}

/// What the text of a kernel takes from one stage, whatever the kind of kernel.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct StageText {
    /// The address of the nest.
    nest: usize,
    pub slots: Table<BufferId, Option<Slot>>,
    varying: Vec<Var>,
}

impl<'a> Round<'a> {
    pub fn new(sequence: &Sequence<'a>, period: &Period, pass: Range<usize>) -> Round<'a> {
        let phases = (pass.start..pass.start + period.stages).map(|stage| stage % period.stages);
        let mut arrays = Table::<Slot, ArrayId>::default();
        let mut slot = |array: ArrayId| {
            let known = arrays.ids().find(|&slot| arrays[slot] == array);
            known.unwrap_or_else(|| arrays.push(array))
        };
        let text = |phase: usize| StageText {
            nest: ptr::from_ref(sequence.stages[phase].nest).addr(),
            slots: sequence.stages[phase]
                .arrays
                .values()
                .map(|array| array.map(&mut slot))
                .collect(),
            varying: period.varying[phase].clone(),
        };
        let text = phases.clone().map(text).collect();
        Round { stages: phases.map(|phase| sequence.stages[phase]).collect(), text, arrays, pass }
    }

    /// Each stage's use of the array in `slot`.
    pub fn uses(&self, slot: Slot) -> impl Iterator<Item = (&Stage<'a>, BufferId)> {
        self.stages.iter().zip(&self.text).flat_map(move |(stage, text)| {
            text.slots
                .ids()
                .filter(move |&buffer| text.slots[buffer] == Some(slot))
                .map(move |buffer| (stage, buffer))
        })
    }

    /// The strides of the array in `slot`, if every stage uses it as a stencil does, with the same.
    pub fn strides(&self, slot: Slot) -> Option<Point> {
        let strides = self
            .uses(slot)
            .map(|(stage, buffer)| stage.sweep.stencil.as_ref()?.strides.get(&buffer));
        strides.reduce(|a, b| a.filter(|_| a == b)).flatten().copied()
    }

    /// The rings of the grid, if every stage is a stencil whose taps stay on them.
    pub fn rings(&self) -> Option<Rings> {
        let stencils = || self.stages.iter().map(|stage| stage.sweep.stencil.as_ref());
        let mut rings = Rings::default();
        stencils().try_for_each(|stencil| join(&mut rings, &stencil?.rings))?;
        let stays = |stencil: &Stencil| {
            let mut both = rings.iter().zip(&stencil.reached);
            both.all(|(ring, it)| {
                ring.as_ref().is_none_or(|ring| ring.start <= it.start && it.end <= ring.end)
            })
        };
        stencils().flatten().all(stays).then_some(rings)
    }

    /// The taps on the array in `slot`, each with its stencil.
    pub fn taps(&self, slot: Slot) -> impl Iterator<Item = (&'a Stencil, &'a Tap)> + Clone {
        (0..self.stages.len()).flat_map(move |at| self.stage_taps(at, slot))
    }

    /// Those of stage `at` alone.
    pub fn stage_taps(
        &self,
        at: usize,
        slot: Slot,
    ) -> impl Iterator<Item = (&'a Stencil, &'a Tap)> + Clone {
        self.stages[at].sweep.stencil.iter().flat_map(move |stencil| {
            let taps = stencil.form.taps.iter();
            taps.filter(move |(address, _)| self.text[at].slots[address.0] == Some(slot))
                .map(move |(_, tap)| (stencil, tap))
        })
    }

    /// In a kernel: how many stages of the pass come before stage `at` of round `round`.
    pub fn stage_number(&self, b: &mut Builder, round: Atom, at: usize) -> Atom {
        let first = b.mul(round, number(self.stages.len() as i64));
        b.add(first, number(at as i64))
    }

    /// The words that hold the values which change between rounds.
    pub fn scalars(&self, sequence: &Sequence) -> Vec<u8> {
        let stages = sequence.stages[self.pass.clone()].iter().zip(self.text.iter().cycle());
        let values =
            stages.flat_map(|(stage, text)| text.varying.iter().map(|&var| stage.values[var]));
        values.flat_map(|value| value.map_or(0, Constant::bits).to_le_bytes()).collect()
    }
}

/// A value that a kernel gets at each launch. `G` names the numbers of its geometry.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Parameter<G> {
    /// A value of the host's in this stage of the round.
    Host(usize, Var),
    Geometry(G),
}

/// A kernel in the making.
pub struct Draft<G> {
    pub parameters: BTreeMap<Parameter<G>, Var>,
    /// It holds [`Round::scalars`].
    pub scalars: BufferId,
}

impl<G: Ord> Draft<G> {
    pub fn new(round: &Round) -> (Module, Draft<G>) {
        let mut symbols = Symbols::default();
        for slot in round.arrays.ids() {
            let (stage, buffer) = round.uses(slot).next().expect("a slot is used");
            for _ in [slot.input(), slot.output()] {
                symbols.buffers.push(stage.nest.symbols.buffers[buffer].clone());
            }
        }
        let mut module =
            Module::new(symbols, round.stages.iter().all(|stage| stage.nest.fast_math));
        let scalars = module.scratch("scalars", Scalar::U64, |_| 0);
        (module, Draft { parameters: BTreeMap::new(), scalars })
    }

    /// An `i64`.
    pub fn number(&mut self, b: &mut Builder, name: G) -> Atom {
        let var = self.parameters.entry(Parameter::Geometry(name));
        (*var.or_insert_with(|| b.symbols.var(Scalar::I64))).into()
    }

    /// Moves `block`, which is code of stage `at` in the names of `from`, into the kernel's names.
    /// The variables `bound` are left for the caller to define, under the new names that it gets.
    pub fn import(
        &mut self,
        into: &mut Symbols,
        (round, at): (&Round, usize),
        from: &Symbols,
        block: &mut Block,
        bound: &[Var],
    ) -> Imported {
        let text = &round.text[at];
        let buffer = |(id, buffer): (BufferId, &crate::ir::Buffer)| match text.slots.get(id) {
            Some(Some(slot)) => slot.input(),
            // No access to it is ever reached.
            _ if buffer.is_captured() => {
                let storage = Storage::Table([0; 8].into());
                into.buffers.push(crate::ir::Buffer { storage, ..buffer.clone() })
            }
            _ => into.buffers.push(buffer.clone()),
        };
        let buffers: Table<BufferId, BufferId> = from.buffers.iter().map(buffer).collect();
        drop_unreached_stores(block, from, text);
        let import = Import::new(into, from);
        let vars = |var| import.var(var);

        let free = Effects::of(block).free;
        for var in
            free.into_iter().filter(|var| !bound.contains(var) && !text.varying.contains(var))
        {
            self.parameters.insert(Parameter::Host(at, var), vars(var));
        }
        import.rename(block, &buffers);
        let earlier: usize = round.text[..at].iter().map(|text| text.varying.len()).sum();
        Imported {
            bound: bound.iter().map(|&var| vars(var)).collect(),
            varying: (earlier as i64..).zip(text.varying.iter().map(|&var| vars(var))).collect(),
            words: round.text.iter().map(|text| text.varying.len() as i64).sum(),
            scalars: self.scalars,
        }
    }
}

/// The kernel's names for what one stage uses.
pub struct Imported {
    pub bound: Vec<Var>,
    /// Each value that changes between rounds, and its place among the `words` of a round.
    varying: Vec<(i64, Var)>,
    words: i64,
    scalars: BufferId,
}

impl Imported {
    /// Defines the values that change between rounds.
    pub fn read_scalars(&self, b: &mut Builder, round: Atom) {
        for &(word, var) in &self.varying {
            let first = b.mul(round, number(self.words));
            let at = b.add(first, number(word));
            let word = b.load(Scalar::U64, Address::new(self.scalars, at));
            let value = crate::kernel::from_word(b, b.ty(var), word);
            b.push(StmtKind::Let(var, Op::Copy(value)));
        }
    }
}

pub fn number(value: i64) -> Atom {
    Constant::integer(Scalar::I64, value.into()).into()
}

/// Removes the stores to arrays that the stage never touches at these sizes.
fn drop_unreached_stores(block: &mut Block, symbols: &Symbols, text: &StageText) {
    crate::ir::retain(block, &mut |stmt| match stmt.kind {
        StmtKind::Store(Address { buffer, .. }, _) => {
            symbols.buffers[buffer].is_private() || text.slots[buffer].is_some()
        }
        _ => true,
    });
}
