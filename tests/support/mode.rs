//! The ways in which a test's loops can run on this machine.

use offload::{Devices, Settings};

use crate::skip;

/// A device, and how it is treated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// A CPU device, working on the host's memory.
    Cpu,
    /// A CPU device with a GPU's kernel shapes and real copies.
    EmulatedGpu,
    /// A real GPU.
    Gpu,
}

impl Mode {
    /// Strict settings for this mode. Reports such as `OFFLOAD_EXPLAIN` follow the environment.
    pub fn settings(self) -> Settings {
        let devices = match self {
            Mode::Gpu => Devices::Gpu,
            _ => cpu_device().unwrap_or(Devices::Cpu),
        };
        Settings::current().device(devices).emulate_gpu(self == Mode::EmulatedGpu).strict(true)
    }

    /// Runs `work` in this mode, and fails if it launches no kernel.
    #[track_caller]
    pub fn run<R>(self, work: impl FnOnce() -> R) -> R {
        self.run_with(|settings| settings, work)
    }

    /// The same as [`run`](Mode::run), with the mode's settings changed by `adjust`.
    #[track_caller]
    pub fn run_with<R>(
        self,
        adjust: impl FnOnce(Settings) -> Settings,
        work: impl FnOnce() -> R,
    ) -> R {
        let (result, kernels) = adjust(self.settings()).scope(|| counting_kernels(work));
        assert!(kernels > 0, "no kernel ran in the mode {self:?}");
        result
    }

    /// The variables that put another program in this mode.
    pub fn environment(self) -> [(&'static str, &'static str); 3] {
        [
            ("OFFLOAD_DEVICE", if self == Mode::Gpu { "gpu" } else { "cpu" }),
            ("OFFLOAD_EMULATE", if self == Mode::EmulatedGpu { "gpu" } else { "" }),
            ("OFFLOAD_STRICT", "1"),
        ]
    }

    fn name(self) -> &'static str {
        match self {
            Mode::Cpu => "cpu",
            Mode::EmulatedGpu => "emulated",
            Mode::Gpu => "gpu",
        }
    }
}

/// The modes that this machine has, or those of them in `OFFLOAD_TESTS_MODES=cpu,emulated,gpu`.
/// If there is none, the test is reported as skipped.
pub fn modes() -> Vec<Mode> {
    let devices = offload::devices();
    let has_cpu = cpu_device().is_some();
    let wanted = std::env::var("OFFLOAD_TESTS_MODES").ok();
    let mut modes = vec![Mode::Cpu, Mode::EmulatedGpu, Mode::Gpu];
    modes.retain(|&mode| if mode == Mode::Gpu { devices.has_gpu() } else { has_cpu });
    modes.retain(|mode| wanted.as_ref().is_none_or(|it| it.split(',').any(|it| it == mode.name())));
    if modes.is_empty() {
        skip("there is no OpenCL device");
    }
    modes
}

/// A device that is no GPU: a CPU, or Oclgrind, which is of no one kind.
fn cpu_device() -> Option<Devices> {
    use ocl::{Device, DeviceType, Platform};
    let devices = offload::devices();
    if !devices.has_gpu() {
        return (!devices.is_empty()).then(|| Devices::Indices(vec![0]));
    }
    let has_one = |it| Device::list(it, Some(DeviceType::CPU)).is_ok_and(|all| !all.is_empty());
    Platform::list().into_iter().any(has_one).then_some(Devices::Cpu)
}

/// Whether there is a device. If not, the test is reported as skipped, and should return.
pub fn has_device() -> bool {
    !modes().is_empty()
}

/// Runs `work` with the plain loops.
pub fn on_host<R>(work: impl FnOnce() -> R) -> R {
    Settings::default().device(Devices::Host).scope(work)
}

/// Runs `work`, and also gives the number of kernels that this thread launched meanwhile.
pub fn counting_kernels<R>(work: impl FnOnce() -> R) -> (R, u64) {
    let before = offload::__private::kernels_launched();
    let result = work();
    (result, offload::__private::kernels_launched() - before)
}
