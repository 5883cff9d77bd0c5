//! The device report: what each device offers, and what to install if there is none.

use super::Device;
use crate::backend::{self, Adapter, Buffer, Kind, Lane, Pinned, Properties};
use crate::report::Bytes;
use crate::settings::{self, Devices};
use std::path::Path;
use std::time::{Duration, Instant};
use std::{fmt, fs, ptr};

/// The devices of this machine: those of OpenCL, and the native back end.
///
/// Showing it gives each device's limits and capabilities, says which one is chosen, and measures
/// their bandwidth, which takes a moment. With no driver it says what to install.
///
/// ```
/// let devices = offload::devices();
/// assert_eq!(devices.names().count() == 0, devices.is_empty());
/// println!("{devices}");
/// ```
#[derive(Debug)]
pub struct DeviceReport {
    adapters: Vec<Adapter>,
    /// The devices that the settings choose, or why there are none.
    chosen: Result<Vec<&'static Device>, String>,
}

/// Lists the devices of every OpenCL platform and then the native back end, whatever the settings choose.
///
/// ```
/// for (index, name) in offload::devices().names().enumerate() {
///     assert!(!name.is_empty(), "OFFLOAD_DEVICE={index}");
/// }
/// ```
pub fn devices() -> DeviceReport {
    let chosen = super::choice::choose(&settings::current());
    DeviceReport { adapters: backend::adapters(), chosen }
}

impl DeviceReport {
    /// The devices' names, in the order of their indices.
    ///
    /// ```
    /// let devices = offload::devices();
    /// assert!(offload::device_name().is_none_or(|chosen| devices.names().any(|it| it == chosen)));
    /// ```
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.adapters.iter().map(|adapter| adapter.properties().name.as_str())
    }

    /// Whether there is no device, so that the plain loops run.
    ///
    /// ```
    /// assert!(!offload::devices().is_empty() || offload::device_name().is_none());
    /// ```
    pub fn is_empty(&self) -> bool {
        self.adapters.is_empty()
    }

    /// Whether any of the devices is a GPU.
    ///
    /// ```
    /// let devices = offload::devices();
    /// assert!(!(devices.has_gpu() && devices.is_empty()));
    /// ```
    pub fn has_gpu(&self) -> bool {
        self.adapters.iter().any(|adapter| adapter.properties().kind == Kind::Gpu)
    }
}

impl fmt::Display for DeviceReport {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (index, adapter) in self.adapters.iter().enumerate() {
            let device = adapter.properties();
            let is_this = |chosen: &&Device| ptr::eq(chosen.properties(), device);
            let chosen = self.chosen.as_ref().is_ok_and(|chosen| chosen.iter().any(is_this));
            let mark = if chosen { ", chosen" } else { "" };
            writeln!(f, "{index}: {} ({}{mark})", device.name, device.kind)?;
            if device.target.native {
                let (cores, bits) = (device.target.compute_units, 8 * device.target.vector_bytes);
                writeln!(f, "   compute    {cores} cores, {bits}-bit vectors, with no driver")?;
                continue;
            }
            describe(device, f)?;
            match Device::open(Some(index), *adapter, false).and_then(bandwidth) {
                Ok(rates) => writeln!(f, "   bandwidth  {rates}")?,
                Err(error) => writeln!(f, "   bandwidth  not measured: {error}")?,
            }
        }
        if let Some(hazard) = backend::barred().filter(|_| self.is_empty()) {
            return writeln!(f, "No device is used, so the plain loops run: {hazard}.");
        } else if let Some(hazard) = backend::drivers_barred() {
            return writeln!(f, "No driver is used: {hazard}.");
        }
        if self.adapters.iter().all(|adapter| adapter.properties().target.native) {
            writeln!(f, "{}", what_to_install(self.is_empty()))?;
        }
        match &self.chosen {
            Err(message) => writeln!(f, "{message}")?,
            Ok(_) if settings::current().devices == Devices::Host => {
                writeln!(f, "The settings choose the host, so the plain loops run.")?;
            }
            Ok(_) => {}
        }
        let has_nvidia = self.adapters.iter().any(|adapter| adapter.properties().target.nvidia);
        match nvidia_advice(Path::new("/")).filter(|_| !has_nvidia) {
            Some(advice) => writeln!(f, "{advice}"),
            None => Ok(()),
        }
    }
}

fn describe(device: &Properties, f: &mut fmt::Formatter) -> fmt::Result {
    let target = &device.target;
    let [_, version, driver] = &device.versions;
    writeln!(f, "   platform   {}, driver {driver}, {version}", device.platform)?;
    writeln!(
        f,
        "   compute    {} units at {} MHz, {}-bit vectors, work-groups of up to {}",
        target.compute_units,
        device.megahertz,
        8 * target.vector_bytes,
        target.max_group
    )?;
    let sizes =
        [device.memory_bytes, device.buffer_bytes, target.local_bytes, target.constant_bytes];
    let [memory, buffer, local, constant] = sizes.map(Bytes);
    writeln!(f, "   memory     {memory}, {buffer} a buffer, {local} local, {constant} constant")?;
    let features = [
        (target.f64, "f64"),
        (target.subnormals, "f32 subnormals"),
        (target.atomics_64, "64-bit atomics"),
    ];
    let features = features.map(|(has, name)| if has { name.into() } else { format!("no {name}") });
    let watchdog = if device.watchdog { "; long launches are cut for a watchdog" } else { "" };
    writeln!(f, "   features   {}{watchdog}", features.join(", "))
}

/// A copy within the device counts what it reads and what it writes.
fn bandwidth(device: &'static Device) -> backend::Result<String> {
    let room = device.properties().buffer_bytes.min(device.memory_limit() / 2);
    let bytes = room.min(128 << 20) as usize;
    let queue = device.queue(Lane::Compute)?;
    let (from, to) = (Buffer::new(&device.context, bytes)?, Buffer::new(&device.context, bytes)?);
    queue.fill(&from, 0, bytes, &[1])?;
    let rate = |moved: usize, command: &mut dyn FnMut() -> backend::Result<()>| {
        let mut best = Duration::MAX;
        for _ in 0..4 {
            queue.finish()?;
            let start = Instant::now();
            command()?;
            queue.finish()?;
            best = best.min(start.elapsed());
        }
        backend::Result::Ok(moved as f64 / best.as_nanos().max(1) as f64)
    };
    let within = rate(2 * bytes, &mut || queue.copy((&from, 0), (&to, 0), bytes))?;
    if device.shares_memory {
        return Ok(format!("{within:.1} GB/s in a copy; kernels use host memory in place"));
    }
    let pinned = Pinned::new(queue, bytes)?;
    // SAFETY: the memory is this function's own, and is filled before the slice is made.
    let host = unsafe {
        pinned.address().write_bytes(0, bytes);
        std::slice::from_raw_parts_mut(pinned.address(), bytes)
    };
    let up = rate(bytes, &mut || queue.write(&to, 0, host))?;
    let down = rate(bytes, &mut || queue.read(&to, 0, host))?;
    Ok(format!("{within:.1} GB/s in a copy, {up:.1} GB/s up, {down:.1} GB/s down"))
}

fn what_to_install(is_plain: bool) -> String {
    let so = if is_plain { ", so the plain loops run" } else { "" };
    let missing = if backend::has_loader() { "driver" } else { "loader" };
    format!(
        "No OpenCL {missing} is installed{so}. On Debian or Ubuntu, install \
         `ocl-icd-libopencl1` and a driver: `pocl-opencl-icd` for the CPU, `intel-opencl-icd` or \
         `rocm-opencl-icd` for those GPUs. NVIDIA's comes with its graphics driver."
    )
}

/// The loader finds NVIDIA's driver only through a file, which containers often lack.
fn nvidia_advice(root: &Path) -> Option<&'static str> {
    let signs = ["proc/driver/nvidia/version", "dev/nvidiactl"];
    let names_nvidia = |file: fs::DirEntry| {
        fs::read_to_string(file.path()).is_ok_and(|text| text.contains("libnvidia-opencl"))
    };
    let vendors = fs::read_dir(root.join("etc/OpenCL/vendors"));
    let listed = vendors.is_ok_and(|files| files.flatten().any(names_nvidia));
    (signs.iter().any(|sign| root.join(sign).exists()) && !listed).then_some(
        "An NVIDIA driver is running, but no ICD file names it, so OpenCL does not see the GPU. \
         As root:\n  mkdir -p /etc/OpenCL/vendors\n  \
         echo libnvidia-opencl.so.1 > /etc/OpenCL/vendors/nvidia.icd",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_icd_file_is_noticed() {
        let root = tempfile::tempdir().unwrap();
        let put = |path: &str, text: &str| {
            let path = root.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        };
        assert_eq!(nvidia_advice(root.path()), None);
        put("proc/driver/nvidia/version", "");
        put("etc/OpenCL/vendors/pocl.icd", "libpocl.so.2");
        assert!(nvidia_advice(root.path()).unwrap().contains("nvidia.icd"));
        put("etc/OpenCL/vendors/any.icd", "libnvidia-opencl.so.1");
        assert_eq!(nvidia_advice(root.path()), None);
    }
}
