//! The devices that there are, and the context of one that is open.

use super::{Hazard, Properties, Result, native, opencl};

/// A device before any context exists.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Adapter {
    OpenCl(&'static opencl::Adapter),
    Native(&'static Properties),
}

/// Every usable device: the drivers' in the loader's order, and then the native one. The first call
/// starts the drivers.
pub(crate) fn adapters() -> Vec<Adapter> {
    opencl::adapters().iter().map(Adapter::OpenCl).chain(native_adapter()).collect()
}

/// It starts no driver.
#[inline]
pub(crate) fn native_adapter() -> Option<Adapter> {
    native::properties().ok().flatten().map(Adapter::Native)
}

/// Why this process must do without the native back end, or else without any driver. It starts the
/// drivers only if it gets as far as that.
pub(crate) fn barred() -> Option<Hazard> {
    native::properties().err().or_else(opencl::barred)
}

impl Adapter {
    pub fn properties(self) -> &'static Properties {
        match self {
            Adapter::OpenCl(adapter) => &adapter.properties,
            Adapter::Native(properties) => properties,
        }
    }
}

/// It lasts as long as the process.
#[derive(Debug)]
pub(crate) struct Context {
    pub properties: &'static Properties,
    pub(super) driver: Option<opencl::Context>,
}

impl Context {
    pub fn new(adapter: Adapter) -> Result<Context> {
        let driver = match adapter {
            Adapter::OpenCl(adapter) => Some(opencl::Context::new(adapter)?),
            Adapter::Native(_) => None,
        };
        Ok(Context { properties: adapter.properties(), driver })
    }

    /// # Panics
    /// If it is the native one.
    #[cfg(feature = "interop")]
    pub fn of_driver(&self) -> &opencl::Context {
        self.driver.as_ref().expect("the device is a driver's")
    }
}
