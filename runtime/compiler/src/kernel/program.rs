//! A module in its final form: kernels that any back end can take, and what to pass to each kernel.

use super::module::Groups;
use super::records::{Role, ScratchId, parts};
use super::{Derived, Kernel, Module, Unsupported, effects, shuffle};
use crate::ir::*;
use crate::scalar::{Constant, Scalar};
use crate::target::Target;
use crate::{Id, Table, emit};
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

/// Kernels whose effects are lowered, with what is needed to launch them.
#[derive(Clone)]
pub struct Program {
    pub(crate) lowered: Arc<Lowered>,
    pub entries: Vec<Entry>,
    /// Items add or multiply floats atomically, so the rounding depends on which comes first.
    pub races_floats: bool,
    pub(super) scratch: Table<ScratchId, Role>,
    pub(super) window: Option<[Var; 2]>,
    pub(super) derived: Vec<(Var, Derived)>,
    pub(super) effects: effects::Lowered,
    /// The words in one record of all reductions.
    pub(super) record: usize,
}

/// What a back end writes its code from. The fields that it shares with [`Module`] mean the same.
pub(crate) struct Lowered {
    pub symbols: Symbols,
    pub fast_math: bool,
    pub constants: Vec<BufferId>,
    pub registers: Option<u64>,
    /// The record that a `Check` updates.
    pub fault: Option<BufferId>,
    /// For each entry, its body and its arena.
    bodies: Vec<(Block, Option<BufferId>)>,
}

/// An entry with its body.
pub(crate) struct Function<'a> {
    pub entry: &'a Entry,
    pub body: &'a Block,
    /// The buffer that its private arrays lie in, if they spill.
    pub arena: Option<BufferId>,
}

/// One kernel of a program.
#[derive(Clone)]
pub struct Entry {
    pub name: String,
    pub parameters: Vec<Parameter>,
    /// The items in a group. The kernel runs with no other number.
    pub items: usize,
    pub(super) groups: Groups,
    /// The scalars that arrive in a buffer.
    pub(super) packed: Vec<(Var, Scalar)>,
    /// The bytes of the arena that one item takes.
    pub(super) spilled: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    Buffer(BufferId),
    Origin(BufferId),
    Scratch(ScratchId, BufferId),
    /// A `bool` is passed as a `u8`.
    Value(Var, Scalar),
}

impl Program {
    pub(crate) fn functions(&self) -> impl Iterator<Item = Function<'_>> {
        let both = self.entries.iter().zip(&self.lowered.bodies);
        both.map(|(entry, (body, arena))| Function { entry, body, arena: *arena })
    }
}

/// The kernels as IR.
impl std::fmt::Debug for Program {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.functions().try_for_each(|Function { entry, body, .. }| {
            writeln!(f, "// {}\n{}", entry.name, Listing(&self.lowered.symbols, body))
        })
    }
}

impl Module {
    /// Lowers reductions, checks and prints, and lists each kernel's parameters.
    pub fn finish(mut self, target: &Target) -> Result<Program, Unsupported> {
        let effects = effects::lower(&mut self, target);
        self.move_large_tables(target);
        let mut kernels = std::mem::take(&mut self.kernels);
        let arena = kernels.iter().any(|kernel| kernel.spills);
        let arena = arena.then(|| self.reserve("private_arrays", Scalar::U8, Role::Arena));
        let mut entries = Vec::new();
        for (index, kernel) in kernels.iter_mut().enumerate() {
            prune(&mut kernel.body);
            if !target.nvidia {
                shuffle::through_local_memory(&mut self.symbols, &mut kernel.body, kernel.items);
            }
            entries.push(self.entry(index, kernel, arena, target)?);
        }
        let fault = self.scratch.iter().find(|(_, role)| matches!(role, Role::Fault { .. }));
        let fault = fault.map(|&(buffer, _)| buffer);
        let mut races = |stmt: &Stmt| match stmt.kind {
            StmtKind::Atomic { combine: Combine::Add | Combine::Mul, value, .. } => {
                self.symbols.ty(value).is_float()
            }
            _ => false,
        };
        let races_floats = kernels.iter().any(|kernel| any(&kernel.body, &mut races));
        let record = self.symbols.reductions.values().map(|each| parts(each).len()).sum();
        let bodies = kernels.into_iter().map(|it| (it.body, arena.filter(|_| it.spills))).collect();
        let Module { symbols, fast_math, constants, registers, .. } = self;
        Ok(Program {
            lowered: Arc::new(Lowered { symbols, fast_math, constants, registers, fault, bodies }),
            races_floats,
            entries,
            record,
            scratch: self.scratch.into_iter().map(|(_, role)| role).collect(),
            window: self.window,
            derived: self.derived,
            effects,
        })
    }

    /// Tables go in the kernels until half of constant memory is used, and in buffers after that.
    fn move_large_tables(&mut self, target: &Target) {
        let mut used = BTreeSet::new();
        for kernel in &self.kernels {
            walk(&kernel.body, &mut |stmt| used.extend(stmt.address().map(|at| at.buffer)));
        }
        let mut room = target.constant_bytes.min(64 << 10) / 2;
        for buffer in used {
            let Storage::Table(bytes) = &self.symbols.buffers[buffer].storage else { continue };
            if let Some(left) = room.checked_sub(bytes.len().next_multiple_of(16) as u64) {
                room = left;
            } else {
                self.scratch.push((buffer, Role::Table(bytes.clone())));
                self.symbols.buffers[buffer].storage = Storage::Scratch;
            }
        }
    }

    fn entry(
        &mut self,
        index: usize,
        kernel: &mut Kernel,
        arena: Option<BufferId>,
        target: &Target,
    ) -> Result<Entry, Unsupported> {
        let (mut used, mut defined) = (BTreeSet::new(), BTreeSet::new());
        let mut buffers: BTreeSet<_> = arena.filter(|_| kernel.spills).into_iter().collect();
        walk(&kernel.body, &mut |stmt| {
            stmt.for_each_operand(|atom| used.extend(atom.var()));
            defined.extend(stmt.defines());
            buffers.extend(stmt.address().map(|address| address.buffer));
        });
        let scratch: HashMap<_, _> =
            self.scratch.iter().enumerate().map(|(k, (id, _))| (*id, ScratchId::new(k))).collect();
        let (mut parameters, mut local) = (Vec::new(), 0);
        for buffer in buffers {
            match self.symbols.buffers[buffer].storage {
                Storage::Slice(_) | Storage::Inline { .. } => {
                    parameters.extend([Parameter::Buffer(buffer), Parameter::Origin(buffer)]);
                }
                Storage::Scratch => parameters.push(Parameter::Scratch(scratch[&buffer], buffer)),
                Storage::Local { bytes } => local += bytes.next_multiple_of(16) as u64,
                Storage::Table(_) | Storage::Private { .. } => {}
            }
        }
        if local > target.local_bytes {
            let most = target.local_bytes;
            return Err(Unsupported::new(format!(
                "it needs {local} bytes of local memory, and the device has {most}"
            )));
        }
        // No parameter is larger than a word, and one is kept for the buffer of further scalars.
        let most = (target.argument_bytes / 8).saturating_sub(1);
        let Some(room) = most.checked_sub(parameters.len()) else {
            let arrays = most / 2;
            return Err(Unsupported::new(format!(
                "it uses more than the {arrays} arrays that a kernel on this device can be given"
            )));
        };
        let mut values: Vec<_> =
            used.difference(&defined).map(|&var| (var, self.symbols.vars[var].ty)).collect();
        let packed = values.split_off(room.min(values.len()));
        parameters.extend(values.into_iter().map(|(var, ty)| Parameter::Value(var, ty)));
        if !packed.is_empty() {
            let id = ScratchId::new(self.scratch.len());
            let buffer = self.reserve("inputs", Scalar::U64, Role::Inputs(index));
            parameters.push(Parameter::Scratch(id, buffer));
            let mut b = Builder::new(&mut self.symbols, Origin::NONE);
            for (word, &(var, ty)) in packed.iter().enumerate() {
                let word = b.load(Scalar::U64, Address::new(buffer, Constant::u64(word as u64)));
                let value = effects::from_word(&mut b, ty, word);
                b.push(StmtKind::Let(var, Op::Copy(value)));
            }
            kernel.body.splice(0..0, b.finish());
        }
        let arguments = parameters.iter().filter_map(|parameter| match parameter {
            Parameter::Value(var, _) => Some(*var),
            _ => None,
        });
        debug_assert_eq!(validate_kernel(&self.symbols, arguments, &kernel.body), Ok(()));
        Ok(Entry {
            name: emit::kernel_name(&self.symbols, index),
            parameters,
            items: kernel.items,
            groups: kernel.groups.clone(),
            packed,
            spilled: if kernel.spills {
                emit::private_bytes(&self.symbols, &kernel.body)
            } else {
                0
            },
        })
    }
}
