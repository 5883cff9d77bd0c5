//! Runs IR on the host: a nest's prologue and epilogue at each launch, and whole nests for checking.

mod evaluate;
mod machine;

pub use evaluate::{binary, cast, combine, compare, evaluate, identity, overflows, unary};
pub use machine::table_entry;

use crate::Table;
use crate::ir::{BufferId, CheckId, Input, Label, MessageId, Nest, Origin, ReductionId, Values};
use crate::scalar::{Constant, Scalar};
use machine::Machine;

/// The buffers that lie on the host: [`crate::ir::Storage::Slice`] and `Inline`. Tables and private
/// buffers are the interpreter's own. Offsets count in bytes from the start of the buffer.
pub trait Memory {
    fn load(&mut self, buffer: BufferId, offset: usize, ty: Scalar, origin: Origin) -> Constant;

    fn store(&mut self, buffer: BufferId, offset: usize, value: Constant, origin: Origin);

    /// An atomic update, which gives the old value.
    fn update(
        &mut self,
        buffer: BufferId,
        offset: usize,
        ty: Scalar,
        origin: Origin,
        change: impl FnOnce(Constant) -> Constant,
    ) -> Constant {
        let old = self.load(buffer, offset, ty, origin);
        self.store(buffer, offset, change(old), origin);
        old
    }

    /// An iteration of a `For` begins.
    fn iteration(&mut self, _label: Label, _counter: u64) {}

    /// A `For` has ended.
    fn leave(&mut self, _label: Label) {}

    fn print(&mut self, _message: MessageId, _operands: &[Constant]) {}
}

/// A check that failed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub id: CheckId,
    pub operands: Vec<Constant>,
}

/// The parts of each reduction's result. See [`crate::ir::Reduction`].
pub type Reduced = Table<ReductionId, Vec<Constant>>;

/// Reads the inputs, each as a value of the given type, and runs the prologue.
pub fn prologue(
    nest: &Nest,
    mut read: impl FnMut(Input, Scalar) -> Constant,
) -> Result<Values, Failure> {
    let mut values: Values = nest.symbols.vars.values().map(|_| None).collect();
    for &(var, input) in &nest.inputs {
        values[var] = Some(read(input, nest.symbols.vars[var].ty));
    }
    let mut memory = Untouched;
    let mut machine = Machine::new(&nest.symbols, values, Reduced::default(), &mut memory);
    machine.run(&nest.prologue)?;
    Ok(machine.values)
}

/// Runs the loop itself, in order.
pub fn root(nest: &Nest, values: &Values, memory: &mut impl Memory) -> Result<Reduced, Failure> {
    let mut machine = Machine::new(&nest.symbols, values.clone(), nothing_reduced(nest), memory);
    machine.run_for(&nest.root)?;
    Ok(machine.reduced)
}

/// Runs the epilogue, given what the loop's updates combined to.
pub fn epilogue(
    nest: &Nest,
    values: &Values,
    reduced: Reduced,
    memory: &mut impl Memory,
) -> Result<(), Failure> {
    if nest.epilogue.is_empty() {
        return Ok(());
    }
    Machine::new(&nest.symbols, values.clone(), reduced, memory).run(&nest.epilogue)
}

/// The results of a loop without iterations.
pub fn nothing_reduced(nest: &Nest) -> Reduced {
    let parts = |reduction: &crate::ir::Reduction| {
        let mut parts = vec![identity(reduction.combine, reduction.ty)];
        parts.extend(reduction.companions.iter().map(|&ty| Constant::zero(ty)));
        parts.extend((parts.len() > 1).then_some(Constant::bool(false)));
        parts
    };
    nest.symbols.reductions.values().map(parts).collect()
}

/// The memory of a prologue.
struct Untouched;

impl Memory for Untouched {
    fn load(&mut self, _: BufferId, _: usize, _: Scalar, _: Origin) -> Constant {
        unreachable!("a prologue loads only from tables")
    }

    fn store(&mut self, _: BufferId, _: usize, _: Constant, _: Origin) {
        unreachable!("a prologue stores nothing")
    }
}
