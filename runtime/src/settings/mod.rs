//! The settings, from the environment and from code.

mod active;
mod environment;

pub(crate) use active::{Active, current, injected_failure};
pub use environment::SettingsError;

use std::path::PathBuf;

/// How offloaded loops run, and what is reported of them.
///
/// Each `OFFLOAD_*` variable has a method here. Start from [`Settings::current`] to keep what the
/// environment says, or from [`Settings::default`] to ignore it, and end with
/// [`apply`](Settings::apply) or [`scope`](Settings::scope).
///
/// ```
/// use offload::{Devices, Settings};
///
/// Settings::current().device(Devices::Host).explain(true).apply();
/// assert_eq!(offload::device_name(), None);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use = "settings take effect through `apply` or `scope`"]
pub struct Settings {
    pub(crate) devices: Devices,
    pub(crate) strict: bool,
    pub(crate) emulate_gpu: bool,
    pub(crate) memory: Option<u64>,
    pub(crate) explain: bool,
    pub(crate) profile: Profile,
    pub(crate) check: bool,
    pub(crate) keep: Option<PathBuf>,
    pub(crate) cache: Cache,
    pub(crate) candidate: Option<usize>,
    pub(crate) failure: Option<Failure>,
}

/// Where loops run: the values of `OFFLOAD_DEVICE`.
///
/// ```
/// use offload::Devices;
///
/// assert_eq!("0,1".parse(), Ok(Devices::Indices(vec![0, 1])));
/// assert_eq!("GPU".parse(), Ok(Devices::Gpu));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Devices {
    /// The best GPU, else the CPU: natively or through a driver, whichever pays. A loop over host
    /// data stays on the host while that is faster.
    #[default]
    Automatic,
    /// The plain loops. OpenCL is never loaded.
    Host,
    /// Every core, through the library's own back end. OpenCL is never loaded.
    Native,
    /// The first CPU driver's device, or the native back end where there is none.
    Cpu,
    /// The best GPU.
    Gpu,
    /// Every GPU, or with no GPU every driver's device, or else the native back end.
    All,
    /// These devices, by their numbers in [`devices`](crate::devices).
    Indices(Vec<usize>),
    /// The first device with this in its name or its platform's, in any letter case.
    Named(String),
}

/// What is reported at exit: the values of `OFFLOAD_PROFILE`.
///
/// ```
/// use offload::{Profile, Settings};
///
/// assert_eq!(Settings::default().profile(Profile::Off), Settings::default());
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Profile {
    /// Nothing is timed.
    #[default]
    Off,
    /// A table with a row for each loop, on standard error.
    Table,
    /// A timeline in this file, for Perfetto.
    Trace(PathBuf),
}

/// Where built kernels are kept between runs: the values of `OFFLOAD_CACHE`.
///
/// ```
/// use offload::{Cache, Settings};
///
/// assert_eq!(Settings::default().cache(Cache::User), Settings::default());
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cache {
    /// In `offload`, under the user's cache folder.
    #[default]
    User,
    /// In this folder.
    Folder(PathBuf),
    /// Nowhere.
    Off,
}

/// A failure that the driver is made to seem to have, for tests.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Failure {
    Allocation,
    Build,
    /// Every command and every wait fails.
    Lost,
}

impl Settings {
    /// The settings in force on this thread.
    ///
    /// # Panics
    /// If they come from the environment, and a variable has a bad value.
    ///
    /// ```
    /// use offload::Settings;
    ///
    /// let strict = Settings::default().strict(true);
    /// assert_eq!(strict.clone().scope(Settings::current), strict);
    /// ```
    pub fn current() -> Settings {
        current().settings.clone()
    }

    /// Reads the `OFFLOAD_*` variables. A program that calls this first can report a bad value in
    /// its own way; otherwise the first offloaded loop panics with the same message.
    ///
    /// ```
    /// offload::Settings::from_env()?.apply();
    /// # Ok::<(), offload::SettingsError>(())
    /// ```
    pub fn from_env() -> Result<Settings, SettingsError> {
        environment::read(|name| std::env::var_os(name))
    }

    /// Puts these settings in force on every thread that is not in a [`scope`](Settings::scope).
    ///
    /// ```
    /// use offload::Settings;
    ///
    /// Settings::default().check(true).apply();
    /// let elsewhere = std::thread::spawn(Settings::current).join().unwrap();
    /// assert_eq!(elsewhere, Settings::default().check(true));
    /// ```
    pub fn apply(self) {
        active::apply(self);
    }

    /// Runs `work` with these settings in force on this thread alone.
    ///
    /// ```
    /// use offload::{Devices, Settings};
    ///
    /// let device = Settings::current().device(Devices::Host).scope(offload::device_name);
    /// assert_eq!(device, None);
    /// ```
    pub fn scope<R>(self, work: impl FnOnce() -> R) -> R {
        let _scope = active::activate(self).enter();
        work()
    }

    /// `OFFLOAD_DEVICE`: where loops run. If no device matches, the next loop panics with a list.
    ///
    /// ```
    /// # use offload::{Devices, Settings};
    /// assert_ne!(Settings::default().device(Devices::Host), Settings::default());
    /// ```
    pub fn device(self, devices: Devices) -> Settings {
        Settings { devices, ..self }
    }

    /// `OFFLOAD_STRICT`: every loop runs on the device, or panics where it would fall back.
    ///
    /// ```
    /// # use offload::Settings;
    /// assert_ne!(Settings::default().strict(true), Settings::default());
    /// ```
    pub fn strict(self, strict: bool) -> Settings {
        Settings { strict, ..self }
    }

    /// `OFFLOAD_EMULATE=gpu`: the device gets a discrete GPU's kernel shapes, and real copies.
    ///
    /// ```
    /// # use offload::Settings;
    /// assert_ne!(Settings::default().emulate_gpu(true), Settings::default());
    /// ```
    pub fn emulate_gpu(self, emulate_gpu: bool) -> Settings {
        Settings { emulate_gpu, ..self }
    }

    /// `OFFLOAD_MEMORY`: at most this many bytes are allocated on each device.
    ///
    /// ```
    /// # use offload::Settings;
    /// assert_ne!(Settings::default().memory(512 << 20), Settings::default());
    /// ```
    pub fn memory(self, bytes: impl Into<Option<u64>>) -> Settings {
        Settings { memory: bytes.into(), ..self }
    }

    /// `OFFLOAD_EXPLAIN`: each loop says once where and how it ran, and why.
    ///
    /// ```
    /// # use offload::Settings;
    /// assert_ne!(Settings::default().explain(true), Settings::default());
    /// ```
    pub fn explain(self, explain: bool) -> Settings {
        Settings { explain, ..self }
    }

    /// `OFFLOAD_PROFILE`: commands are timed, and reported at exit.
    ///
    /// ```
    /// # use offload::{Profile, Settings};
    /// assert_ne!(Settings::default().profile(Profile::Table), Settings::default());
    /// ```
    pub fn profile(self, profile: Profile) -> Settings {
        Settings { profile, ..self }
    }

    /// `OFFLOAD_CHECK`: the plain loop runs as well, and the first difference is reported.
    ///
    /// ```
    /// # use offload::Settings;
    /// assert_ne!(Settings::default().check(true), Settings::default());
    /// ```
    pub fn check(self, check: bool) -> Settings {
        Settings { check, ..self }
    }

    /// `OFFLOAD_KEEP`: each kernel's source, build log and binary are written to this folder.
    ///
    /// ```
    /// # use {offload::Settings, std::path::PathBuf};
    /// assert_ne!(Settings::default().keep(PathBuf::from("kernels")), Settings::default());
    /// ```
    pub fn keep(self, folder: impl Into<Option<PathBuf>>) -> Settings {
        Settings { keep: folder.into(), ..self }
    }

    /// `OFFLOAD_CACHE`: where built kernels are kept between runs.
    ///
    /// ```
    /// # use offload::{Cache, Settings};
    /// assert_ne!(Settings::default().cache(Cache::Off), Settings::default());
    /// ```
    pub fn cache(self, cache: Cache) -> Settings {
        Settings { cache, ..self }
    }

    /// `OFFLOAD_CANDIDATE`: uses this one of each loop's candidate schedules, counted round from
    /// the best, and no search. For tests and tuning.
    #[doc(hidden)]
    pub fn candidate(self, number: impl Into<Option<usize>>) -> Settings {
        Settings { candidate: number.into(), ..self }
    }

    /// Makes the driver seem to fail. For tests.
    #[doc(hidden)]
    pub fn inject(self, failure: impl Into<Option<Failure>>) -> Settings {
        Settings { failure: failure.into(), ..self }
    }
}
