//! What the scheduler knows of a device.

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
    /// The driver's compiler takes NVIDIA's extensions.
    pub nvidia: bool,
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
    /// `f32` division and square root can be made to round correctly.
    pub exact_division: bool,
    /// `f32` keeps subnormal numbers.
    pub subnormals: bool,
    pub atomics_64: bool,
}
