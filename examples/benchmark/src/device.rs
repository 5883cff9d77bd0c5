//! The device that the library has chosen, as OpenCL knows it.

use anyhow::{Context, Result};
use ocl::enums::{DeviceInfo, DeviceInfoResult};
use ocl::{DeviceType, Platform};

pub struct Device {
    pub platform: Platform,
    pub id: ocl::Device,
}

impl Device {
    pub fn chosen() -> Result<Self> {
        let name =
            offload::device_name().context("no OpenCL device: run `examples/run devices`")?;
        let on = |platform: Platform| {
            let mut devices = ocl::Device::list_all(platform).into_iter().flatten();
            let id = devices.find(|id| id.name().is_ok_and(|it| it.trim() == name))?;
            Some(Device { platform, id })
        };
        Platform::list().into_iter().find_map(on).context("no platform has the chosen device")
    }

    pub fn is_gpu(&self) -> bool {
        let kind = self.id.info(DeviceInfo::Type);
        matches!(kind, Ok(DeviceInfoResult::Type(kind)) if kind.contains(DeviceType::GPU))
    }
}
