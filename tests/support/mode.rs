//! The ways in which a test's loops can run on this machine.

use offload::{Devices, Settings};

use crate::skip;

const NATIVE: &str = "native";

/// A device, and how it is treated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// The library's own back end.
    Native,
    /// A CPU driver's device, working on the host's memory.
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
            Mode::Native => Devices::Native,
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
            ("OFFLOAD_DEVICE", if self == Mode::EmulatedGpu { "cpu" } else { self.name() }),
            ("OFFLOAD_EMULATE", if self == Mode::EmulatedGpu { "gpu" } else { "" }),
            ("OFFLOAD_STRICT", "1"),
        ]
    }

    /// Whether the device works on copies of the host's memory.
    pub fn copies(self) -> bool {
        matches!(self, Mode::EmulatedGpu | Mode::Gpu)
    }

    fn name(self) -> &'static str {
        match self {
            Mode::Native => "native",
            Mode::Cpu => "cpu",
            Mode::EmulatedGpu => "emulated",
            Mode::Gpu => "gpu",
        }
    }
}

/// The modes that this machine has, or those of them in `OFFLOAD_TESTS_MODES=native,cpu,emulated,gpu`.
/// If there is none, the test is reported as skipped.
pub fn modes() -> Vec<Mode> {
    let devices = offload::devices();
    let has_cpu = cpu_device().is_some();
    let wanted = std::env::var("OFFLOAD_TESTS_MODES").ok();
    let mut modes = vec![Mode::Native, Mode::Cpu, Mode::EmulatedGpu, Mode::Gpu];
    modes.retain(|mode| match mode {
        Mode::Native => devices.names().any(|name| name == NATIVE),
        Mode::Cpu | Mode::EmulatedGpu => has_cpu,
        Mode::Gpu => devices.has_gpu(),
    });
    modes.retain(|mode| wanted.as_ref().is_none_or(|it| it.split(',').any(|it| it == mode.name())));
    if modes.is_empty() {
        skip("there is no device");
    }
    modes
}

/// The modes in which an OpenCL driver runs the loops.
pub fn driver_modes() -> Vec<Mode> {
    let mut modes = modes();
    modes.retain(|&mode| mode != Mode::Native);
    if modes.is_empty() {
        skip("there is no OpenCL device");
    }
    modes
}

/// A driver's device that is no GPU: a CPU, or Oclgrind, which is of no one kind.
fn cpu_device() -> Option<Devices> {
    use ocl::{Device, DeviceType, Platform};
    let devices = offload::devices();
    if !devices.has_gpu() {
        let has_driver = devices.names().any(|name| name != NATIVE);
        return has_driver.then(|| Devices::Indices(vec![0]));
    }
    let has_one = |it| Device::list(it, Some(DeviceType::CPU)).is_ok_and(|all| !all.is_empty());
    Platform::list().into_iter().any(has_one).then_some(Devices::Cpu)
}

/// Whether there is an OpenCL device. If not, the test is reported as skipped, and should return.
pub fn has_device() -> bool {
    !driver_modes().is_empty()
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
