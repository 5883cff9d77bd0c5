//! What kernels leave for the host: reductions, the earliest fault, and printed lines.

use super::plan::line_bytes;
use super::records::{Role, ScratchId, fault_layout, parts, print_layout};
use super::{Plan, Program};
use crate::interpret::{self, Failure, Reduced};
use crate::ir::{CheckId, Combine, Comparison, MessageId, Nest, Reduction};
use crate::scalar::{Constant, Scalar};
use std::ops::Range;

/// The results of a loop so far.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// For [`interpret::epilogue`].
    pub reduced: Reduced,
    pub fault: Option<Failure>,
}

/// The lines of one launch, in the plain loop's order, up to its fault.
#[derive(Clone, Debug, Default)]
pub struct Printed {
    pub lines: Vec<Line>,
    /// The launch printed more than [`super::PRINT_BYTES`] holds, and `lines` is empty.
    pub overflowed: bool,
}

#[derive(Clone, Debug)]
pub struct Line {
    pub message: MessageId,
    pub operands: Vec<Constant>,
}

impl Outcome {
    /// The outcome of no iterations.
    pub fn new(nest: &Nest) -> Outcome {
        Outcome { reduced: interpret::nothing_reduced(nest), fault: None }
    }

    /// Adds what the launches of `plan` left. `read` waits for them, and gives a range of bytes of
    /// a scratch buffer. Windows come in ascending order, and none after a fault.
    pub fn absorb<E>(
        &mut self,
        nest: &Nest,
        program: &Program,
        plan: &Plan,
        mut read: impl FnMut(ScratchId, Range<u64>) -> Result<Vec<u8>, E>,
    ) -> Result<Printed, E> {
        let mut words = |id, range: Range<u64>| -> Result<Vec<u64>, E> {
            let bytes = if range.is_empty() { Vec::new() } else { read(id, range)? };
            Ok(bytes.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word)).collect())
        };
        let (mut printed, mut last) = (Printed::default(), u64::MAX);
        if plan.launches.is_empty() {
            return Ok(printed);
        }
        let totalled = program.effects.totals.is_some();
        // The fault's buffer comes before that of the lines, which it cuts short.
        for (id, role) in program.scratch.iter() {
            let whole = 0..plan.scratch[id].bytes;
            match *role {
                Role::Partials if !totalled && plan.partials > 0 => {
                    self.reduce(nest, &words(id, whole)?, program.record);
                }
                Role::Totals if plan.partials > 0 => {
                    self.reduce(nest, &words(id, whole)?, program.record);
                }
                Role::Fault { .. } => {
                    let record = words(id, whole)?;
                    if let Some(check) = record[fault_layout::CHECK].checked_sub(1) {
                        let id = CheckId(check as u32);
                        let types = &program.effects.checks[&id];
                        let operands = decode(types, &record[fault_layout::OPERANDS..]);
                        self.fault.get_or_insert(Failure { id, operands });
                        last = record[fault_layout::KEY];
                    }
                }
                Role::Prints { operands } => {
                    let start = 8 * print_layout::HEADER as u64;
                    let header = words(id, 0..start)?;
                    printed.overflowed = header[print_layout::OVERFLOW] != 0;
                    if !printed.overflowed {
                        let end = start + header[print_layout::COUNT] * line_bytes(operands);
                        let lines = words(id, start..end)?;
                        printed.lines = in_order(program, &lines, operands, last);
                    }
                }
                _ => {}
            }
        }
        Ok(printed)
    }

    /// Adds the outcome of the iterations that follow these.
    pub fn then(&mut self, nest: &Nest, later: Outcome) {
        self.fault = self.fault.take().or(later.fault);
        for (id, reduction) in nest.symbols.reductions.iter() {
            merge(reduction, &mut self.reduced[id], &later.reduced[id]);
        }
    }

    /// Combines records, each from later iterations than the one before.
    fn reduce(&mut self, nest: &Nest, records: &[u64], record: usize) {
        let mut offset = 0;
        for (id, reduction) in nest.symbols.reductions.iter() {
            let (types, held) = (parts(reduction), &mut self.reduced[id]);
            for words in records.chunks_exact(record) {
                let update = decode(&types[..held.len()], &words[offset..]);
                merge(reduction, held, &update);
            }
            offset += types.len();
        }
    }
}

/// Combines `held` with the result of later iterations.
fn merge(reduction: &Reduction, held: &mut [Constant], update: &[Constant]) {
    if reduction.companions.is_empty() {
        return held[0] = interpret::combine(reduction.combine, held[0], update[0]);
    }
    let any = |parts: &[Constant]| parts.last().is_some_and(|any| any.bits() != 0);
    let comparison = match reduction.combine {
        Combine::Replace(comparison) => comparison,
        Combine::Min => Comparison::Lt,
        _ => Comparison::Gt,
    };
    if any(update) && (!any(held) || interpret::compare(comparison, update[0], held[0])) {
        held.copy_from_slice(update);
    }
}

/// An item takes its places in the buffer in order, so a stable sort by key is the loop's order.
fn in_order(program: &Program, words: &[u64], operands: usize, last: u64) -> Vec<Line> {
    let lines = words.chunks_exact(print_layout::PREFIX + operands);
    let mut lines: Vec<_> = lines.filter(|line| line[0] <= last).collect();
    lines.sort_by_key(|line| line[0]);
    let line = |words: &[u64]| {
        let message = MessageId(words[1] as u32);
        let types = &program.effects.messages[&message];
        Line { message, operands: decode(types, &words[print_layout::PREFIX..]) }
    };
    lines.into_iter().map(line).collect()
}

fn decode(types: &[Scalar], words: &[u64]) -> Vec<Constant> {
    types.iter().zip(words).map(|(&ty, &word)| Constant::from_bits(ty, word)).collect()
}
