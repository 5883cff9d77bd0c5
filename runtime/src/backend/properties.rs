//! What a device says of itself.

use offload_compiler::target::Target;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Cpu,
    Gpu,
    /// An accelerator of another kind, or a simulator.
    Other,
}

#[derive(Clone, Debug)]
pub(crate) struct Properties {
    pub name: String,
    pub platform: String,
    /// The versions of the platform, the device and the driver.
    pub versions: [String; 3],
    pub kind: Kind,
    pub megahertz: u32,
    pub memory_bytes: u64,
    /// The largest single buffer.
    pub buffer_bytes: u64,
    /// The device's memory is the host's, as that of an integrated GPU is.
    pub unified_memory: bool,
    /// The 32-bit registers that one work-group may use, if the driver tells.
    pub registers: Option<u32>,
    /// The system may end a kernel that runs for long. Only NVIDIA's driver tells, so every other
    /// GPU is taken to have a watchdog.
    pub watchdog: bool,
    pub target: Target,
}

impl Properties {
    pub fn is_pocl(&self) -> bool {
        self.platform == "Portable Computing Language"
    }
}

impl std::fmt::Display for Kind {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.pad(match self {
            Kind::Cpu => "CPU",
            Kind::Gpu => "GPU",
            Kind::Other => "accelerator",
        })
    }
}
