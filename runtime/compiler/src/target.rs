//! What the scheduler knows of a device, and what a loop needs of one.

use crate::ir::{Atom, Nest, Op, StmtKind, walk};
use crate::scalar::Scalar;

/// The bytes in a line of a CPU's cache.
pub(crate) const LINE: usize = 64;

/// Which kernel shapes suit a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Family {
    Cpu,
    Gpu,
}

/// A device's queried limits and capabilities.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub family: Family,
    /// The items of a group run one after another on a CPU thread, whatever the family says. Their
    /// private memory then shares that thread's stack.
    pub runs_on_cpu: bool,
    /// There is no driver: the kernels become machine code as they stand, with nothing unrolled or
    /// vectorised on the way. A group has one item, and maths functions are the host's own.
    pub native: bool,
    /// The driver's compiler takes NVIDIA's extensions.
    pub nvidia: bool,
    /// A warp can multiply matrices of `f64` in one instruction, as NVIDIA's do from Hopper on.
    pub matrix_units: bool,
    /// The driver is Intel's for CPUs, whose vectorisers change results.
    pub intel_cpu: bool,
    pub compute_units: u32,
    pub max_group: usize,
    pub max_items: [usize; 3],
    pub local_bytes: u64,
    pub constant_bytes: u64,
    pub constant_arguments: u32,
    pub argument_bytes: usize,
    /// The last level of cache.
    pub cache_bytes: u64,
    /// The width of a native vector.
    pub vector_bytes: u32,
    pub f64: bool,
    /// The driver can round `f32` division and square root correctly. If not, the kernels do.
    pub exact_division: bool,
    /// `f32` keeps subnormal numbers.
    pub subnormals: bool,
    pub atomics_64: bool,
}

/// What a loop asks of a device, and not every device has.
#[derive(Clone, Copy, Debug, Default)]
pub struct Needs {
    f64: bool,
    subnormals: bool,
    atomics_64: bool,
}

impl Needs {
    pub fn of(nest: &Nest) -> Needs {
        let (mut needs, symbols) = (Needs::default(), &nest.symbols);
        walk(&nest.root.body, &mut |stmt| {
            let mut atoms = stmt.operands();
            atoms.extend(stmt.defines().map(Atom::from));
            let uses = |ty| atoms.iter().any(|&atom| symbols.ty(atom) == ty);
            let computes = match &stmt.kind {
                StmtKind::Let(_, op) => !matches!(
                    op,
                    Op::Copy(_) | Op::Bits(_) | Op::Select(..) | Op::Load(_) | Op::Read(_)
                ),
                StmtKind::Accumulate(..) | StmtKind::Atomic { .. } => true,
                _ => false,
            };
            needs.f64 |= uses(Scalar::F64);
            needs.subnormals |= !nest.fast_math && computes && uses(Scalar::F32);
            if let StmtKind::Atomic { value, .. } = stmt.kind {
                needs.atomics_64 |= symbols.ty(value).size() == 8;
            }
        });
        needs
    }
}

impl Target {
    /// The most items in a group. Every kernel's grid has one axis.
    pub fn most_items(&self) -> usize {
        self.max_group.min(self.max_items[0])
    }

    /// What keeps the device from giving a loop's exact results, in words that follow "the device".
    #[inline]
    pub fn lacks(&self, needs: Needs) -> Option<&'static str> {
        if needs.f64 && !self.f64 {
            Some("has no `f64`")
        } else if needs.atomics_64 && !self.atomics_64 {
            Some("has no 64-bit atomic operations")
        } else if needs.subnormals && !self.subnormals {
            Some("flushes subnormal `f32` numbers to zero, which only `fast_math` allows")
        } else {
            None
        }
    }
}
