//! What to enqueue for the sizes of one launch.

use super::records::{PRINT_BYTES, Role, ScratchId, fault_layout, print_layout};
use super::{Derived, Extras, Given, Parameter, Program};
use crate::Table;
use crate::analysis::{Proof, Window};
use crate::ir::{BufferId, Values, Var};
use crate::scalar::{Constant, Scalar};
use std::borrow::Cow;

/// Kernels to run in order, and the memory that they need besides the nest's buffers.
#[derive(Clone, Debug)]
pub struct Plan {
    /// None if the loop has no iterations.
    pub launches: Vec<Launch>,
    pub scratch: Table<ScratchId, Scratch>,
    /// The partial records of the reductions.
    pub(super) partials: u64,
}

/// One kernel on a one-dimensional grid.
#[derive(Clone, Debug)]
pub struct Launch {
    /// A position in [`Program::entries`].
    pub entry: usize,
    /// Never zero. The global size is `groups * items`.
    pub groups: u64,
    pub items: usize,
    pub arguments: Vec<Argument>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    /// The device memory of a slice or an inline buffer. It may be null if nothing is touched.
    Buffer(BufferId),
    /// An `i64`: the offset in bytes, from the start of the array, of that memory's first byte.
    Origin(BufferId),
    Scratch(ScratchId),
    /// Passed in the size of its type. A `bool` is one byte.
    Scalar(Constant),
}

#[derive(Clone, Debug)]
pub struct Scratch {
    /// Never zero.
    pub bytes: u64,
    /// What it must begin with before the first launch. The rest may hold anything.
    pub initial: Vec<u8>,
}

impl Program {
    /// The launches for these values. `lines` bounds the lines that the loop prints.
    pub fn plan(&self, values: &Values, proof: &Proof, window: Option<Window>, lines: u64) -> Plan {
        let (mut values, window) = (Cow::Borrowed(values), window.zip(self.window));
        for (var, how) in &self.derived {
            let value = how.value(&Given { values: &values, proof, window });
            Derived::record(values.to_mut(), *var, value);
        }
        let given = Given { values: &values, proof, window };
        let room = |operands: usize| lines.min(PRINT_BYTES / line_bytes(operands));
        let (mut launches, mut extras) =
            (Vec::with_capacity(self.entries.len()), Extras::with_capacity(16));
        let (mut partials, mut arena) = (0, 0);
        let mut packed = Vec::new();
        for (index, entry) in self.entries.iter().enumerate() {
            extras.clear();
            let mut groups = (entry.groups)(&given, &mut extras);
            extras.extend(self.effects.partials.map(|var| (var, partials)));
            extras.extend(self.effects.lines.map(|(var, operands)| (var, room(operands))));
            if self.effects.totals == Some(index) {
                groups = groups.min(partials);
            } else if self.effects.accumulating.contains(&index) {
                partials += groups;
            }
            if groups == 0 {
                continue;
            }
            arena = arena.max(groups * entry.items as u64 * entry.spilled);
            let value = |var: Var, ty: Scalar| match extras.iter().find(|extra| extra.0 == var) {
                Some(&(_, value)) => Constant::from_bits(ty, value),
                None => {
                    let value = given.value(var).expect("a kernel's parameters are the host's");
                    // A schedule may have given an index a narrower type.
                    let narrowed = || Constant::integer(ty, value.as_integer());
                    if value.ty() == ty { value } else { narrowed() }
                }
            };
            let arguments = entry.parameters.iter().map(|parameter| match *parameter {
                Parameter::Buffer(buffer) => Argument::Buffer(buffer),
                Parameter::Origin(buffer) => Argument::Origin(buffer),
                Parameter::Scratch(id, _) => Argument::Scratch(id),
                Parameter::Value(var, ty) => Argument::Scalar(value(var, ty)),
            });
            let arguments = arguments.collect();
            launches.push(Launch { entry: index, groups, items: entry.items, arguments });
            if !entry.packed.is_empty() {
                let words = entry.packed.iter().map(|&(var, ty)| value(var, ty).bits());
                packed.push((index, words.flat_map(u64::to_le_bytes).collect::<Vec<u8>>()));
            }
        }
        let record = 8 * self.record as u64;
        let scratch = self.scratch.values().map(|role| {
            let (bytes, initial) = match role {
                Role::Partials => (partials * record, Vec::new()),
                Role::Totals => (record, Vec::new()),
                Role::Fault { operands } => (0, vec![0; 8 * (fault_layout::OPERANDS + operands)]),
                Role::Prints { operands } => {
                    let header = 8 * print_layout::HEADER;
                    (header as u64 + room(*operands) * line_bytes(*operands), vec![0; header])
                }
                Role::Arena => (arena, Vec::new()),
                Role::Inputs(entry) => {
                    let words = packed.iter().find(|(index, _)| index == entry);
                    (0, words.map_or(Vec::new(), |(_, words)| words.clone()))
                }
                Role::Table(bytes) => (0, bytes.to_vec()),
                Role::Work(rule) => (rule(&given), Vec::new()),
            };
            Scratch { bytes: bytes.max(initial.len() as u64).max(8), initial }
        });
        Plan { launches, scratch: scratch.collect(), partials }
    }

    /// The scratch buffer in which the launches of `plan` leave one record of all the reductions.
    pub fn totals(&self, plan: &Plan) -> Option<ScratchId> {
        let totals = self.scratch.iter().find(|(_, role)| matches!(role, Role::Totals));
        totals.map(|(id, _)| id).filter(|_| plan.partials > 0)
    }

    /// Whether the kernels leave anything for [`super::Outcome::absorb`] to read.
    pub fn reports(&self) -> bool {
        let read =
            |role: &Role| matches!(role, Role::Partials | Role::Fault { .. } | Role::Prints { .. });
        self.scratch.values().any(read)
    }
}

pub(super) fn line_bytes(operands: usize) -> u64 {
    8 * (print_layout::PREFIX + operands) as u64
}
