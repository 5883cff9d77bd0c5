//! Cuts a sequence whose arrays fit the device into passes, and makes a kernel of each.

use super::round::{Draft, Parameter, Period, Round, Slot, StageText};
use super::{ArrayId, Sequence, cache, registers};
use crate::ir::{BufferId, Values, Var};
use crate::kernel::{self, Module, Plan, Program, Unsupported};
use crate::scalar::{Constant, Scalar};
use crate::target::{Family, Target};
use std::collections::BTreeMap;
use std::ops::Range;

/// The private arrays of a fused kernel are never moved to device memory, so they must be small.
const MAX_PRIVATE_BYTES: u64 = 1 << 10;

/// One pass over memory.
pub enum Pass<'a> {
    /// This stage, as an ordinary launch.
    Single(usize),
    Fused(Fusion<'a>),
}

/// Several stages in one kernel.
pub struct Fusion<'a> {
    sequence: &'a Sequence<'a>,
    round: Round<'a>,
    tiling: Tiling,
}

enum Tiling {
    Cache(cache::Tiles),
    Registers(Box<registers::Tiles>),
}

/// Everything that the source of a fused kernel depends on, besides the device.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature(Vec<StageText>, Shape);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Shape {
    Cache(cache::Shape),
    Registers(registers::Shape),
}

/// A fused kernel, for every pass with the same [`Signature`].
pub struct Fused {
    pub program: Program,
    parameters: Vec<(Parameter<Number>, Var)>,
    scalars: BufferId,
    vars: usize,
}

/// A number that a kernel gets at each launch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Number {
    Groups,
    Stages,
    Rounds,
    Cache(cache::Number),
    Registers(registers::Number),
}

/// Which memory of an array a kernel's buffer stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// Where it lies before the pass.
    Before,
    /// Where it lies afterwards, which is the same place unless [`Fusion::moves`] it.
    After,
}

/// The passes that run `sequence`, each of at most `depth` stages if that is given.
/// `aligned` says whether the start of an array is aligned to 16 bytes on the device.
///
/// Each is worked out when it is asked for, so that the device can run the one before meanwhile.
pub fn passes<'a>(
    sequence: &'a Sequence<'a>,
    depth: Option<usize>,
    target: &Target,
    aligned: &dyn Fn(ArrayId) -> bool,
) -> impl Iterator<Item = Pass<'a>> {
    let period = Period::of(sequence).filter(|period| {
        sequence.stages[..period.stages].iter().all(|stage| {
            let private = crate::emit::private_bytes(&stage.nest.symbols, &stage.nest.root.body);
            private <= MAX_PRIVATE_BYTES && stage.nest.group.is_empty()
        })
    });
    let mut shapes = BTreeMap::new();
    let mut fuse = move |start: usize| {
        let most = (sequence.stages.len() - start).min(depth.unwrap_or(usize::MAX));
        let (period, asked) = (period.as_ref().filter(|_| most > 1)?, depth.is_some());
        let mut round = Round::new(sequence, period, start..start + most);
        let (stages, tiling) = match target.family {
            Family::Cpu => {
                let tiles = cache::Tiles::choose(sequence, &round, asked, target)?;
                (tiles.stages, Tiling::Cache(tiles))
            }
            Family::Gpu => {
                let choose = || registers::Shape::choose(sequence, &round, target, aligned);
                let shape = shapes.entry(start % period.stages).or_insert_with(choose).clone()?;
                let tiles = registers::Tiles::choose(sequence, &round, shape, asked)?;
                (tiles.stages, Tiling::Registers(Box::new(tiles)))
            }
        };
        round.pass.end = start + stages;
        (stages > 1).then_some(Fusion { sequence, round, tiling })
    };
    let mut next = 0;
    std::iter::from_fn(move || {
        let start = Some(next).filter(|&start| start < sequence.stages.len())?;
        let fusion = fuse(start);
        next = fusion.as_ref().map_or(start + 1, |fusion| fusion.round.pass.end);
        Some(fusion.map_or(Pass::Single(start), Pass::Fused))
    })
}

impl Fusion<'_> {
    pub fn stages(&self) -> Range<usize> {
        self.round.pass.clone()
    }

    pub fn signature(&self) -> Signature {
        let shape = match &self.tiling {
            Tiling::Cache(tiles) => Shape::Cache(tiles.shape.clone()),
            Tiling::Registers(tiles) => Shape::Registers(tiles.shape.clone()),
        };
        Signature(self.round.text.clone(), shape)
    }

    /// A clause for a report.
    pub fn describe(&self) -> String {
        match &self.tiling {
            Tiling::Cache(tiles) => tiles.describe(),
            Tiling::Registers(tiles) => tiles.describe(),
        }
    }

    /// The arrays that it cannot write in place. Their two places must agree on every cell that no
    /// stage writes.
    pub fn moves(&self) -> Vec<ArrayId> {
        match &self.tiling {
            Tiling::Cache(_) => Vec::new(),
            Tiling::Registers(tiles) => tiles.moves().map(|slot| self.round.arrays[slot]).collect(),
        }
    }

    /// What an array parameter of the kernel stands for.
    pub fn array(&self, buffer: BufferId) -> (ArrayId, Side) {
        let slot = Slot(buffer.0 / 2);
        (self.round.arrays[slot], if buffer == slot.input() { Side::Before } else { Side::After })
    }

    pub fn compile(&self, target: &Target) -> Result<Fused, Unsupported> {
        let (mut module, mut draft): (Module, Draft<Number>) = Draft::new(&self.round);
        let symbols = &mut module.symbols;
        let (body, items) = match &self.tiling {
            Tiling::Cache(tiles) => (tiles.shape.kernel(symbols, &mut draft, &self.round), 1),
            Tiling::Registers(tiles) => {
                module.registers = Some(registers::PER_ITEM);
                (tiles.shape.kernel(symbols, &mut draft, &self.round), tiles.shape.items())
            }
        };
        let groups = symbols.var(Scalar::I64);
        draft.parameters.insert(Parameter::Geometry(Number::Groups), groups);
        let vars = symbols.vars.len();
        module.kernels.push(kernel::Kernel::new(body, items, move |given, _| given.number(groups)));
        let parameters = draft.parameters.into_iter().collect();
        Ok(Fused { program: module.finish(target)?, parameters, scalars: draft.scalars, vars })
    }

    pub fn plan(&self, fused: &Fused) -> Plan {
        let plan = |geometry: &dyn Fn(Number) -> i64| {
            let mut values: Values = (0..fused.vars).map(|_| None).collect();
            let (stages, period) = (self.round.pass.len(), self.round.stages.len());
            for &(parameter, var) in &fused.parameters {
                let number = |value: i64| Some(Constant::integer(Scalar::I64, value.into()));
                values[var] = match parameter {
                    Parameter::Host(stage, var) => self.round.stages[stage].values[var],
                    Parameter::Geometry(Number::Stages) => number(stages as i64),
                    Parameter::Geometry(Number::Rounds) => number(stages.div_ceil(period) as i64),
                    Parameter::Geometry(name) => number(geometry(name)),
                };
            }
            fused.program.plan(&values, self.round.stages[0].proof, None, 0)
        };
        let mut plan = match &self.tiling {
            Tiling::Registers(tiles) => plan(&|name| tiles.number(name, &self.round)),
            Tiling::Cache(tiles) => {
                let [mut first, second] =
                    cache::PHASES.map(|phase| plan(&|name| tiles.number(name, phase, &self.round)));
                first.launches.extend(second.launches);
                first
            }
        };
        for parameter in &fused.program.entries[0].parameters {
            if let kernel::Parameter::Scratch(id, buffer) = *parameter
                && buffer == fused.scalars
            {
                let initial = self.round.scalars(self.sequence);
                plan.scratch[id] = kernel::Scratch { bytes: initial.len().max(8) as u64, initial };
            }
        }
        plan
    }
}
