//! Lists the devices of every platform, with what they say of themselves.

use super::ffi::*;
use super::{Handle, Hazard, Kind, Properties, environment, hazard, info, signals};
use crate::fork;
use crate::stack;
use offload_compiler::target::{Family, Target};
use std::ptr;
use std::sync::OnceLock;

/// A device as its driver lists it, before any context exists.
#[derive(Debug)]
pub(crate) struct Adapter {
    pub(super) platform: Handle,
    pub(super) device: Handle,
    pub properties: Properties,
}

pub(crate) fn has_loader() -> bool {
    #[cfg(target_os = "macos")]
    return true;
    #[cfg(not(target_os = "macos"))]
    super::loader::is_present()
}

/// Every usable device, in the loader's order. The first call starts the drivers.
pub(crate) fn adapters() -> &'static [Adapter] {
    started().unwrap_or_default()
}

/// Why this process must do without any driver. The first call starts them otherwise.
pub(crate) fn barred() -> Option<Hazard> {
    started().err()
}

fn started() -> Result<&'static [Adapter], Hazard> {
    static ADAPTERS: OnceLock<Result<Vec<Adapter>, Hazard>> = OnceLock::new();
    if fork::is_stranded() {
        return Err(Hazard::Forked);
    }
    let discover = || {
        // SAFETY: `handles` passes room for as many handles as it says.
        let platforms = handles(|room, list, count| unsafe { clGetPlatformIDs(room, list, count) });
        platforms.into_iter().flat_map(devices).collect()
    };
    let start = || {
        hazard::of_starting()?;
        let tidily = || signals::keeping_handlers(|| environment::keeping_lists(discover));
        let adapters: Vec<Adapter> = stack::with_enough(tidily);
        if !adapters.is_empty() {
            fork::note_drivers();
        }
        Ok(adapters)
    };
    match fork::get_or_init(&ADAPTERS, start) {
        Ok(adapters) => Ok(adapters),
        Err(hazard) => Err(*hazard),
    }
}

/// A failure means that there are none: a broken driver must not hide the others.
fn handles(list: impl Fn(u32, *mut cl_device_id, *mut u32) -> i32) -> Vec<Handle> {
    let mut count = 0;
    if list(0, ptr::null_mut(), &mut count) != CL_SUCCESS || count == 0 {
        return Vec::new();
    }
    let mut found = vec![ptr::null_mut(); count as usize];
    if list(count, found.as_mut_ptr(), ptr::null_mut()) != CL_SUCCESS {
        return Vec::new();
    }
    found.into_iter().map(Handle).collect()
}

fn devices(platform: Handle) -> impl Iterator<Item = Adapter> {
    // SAFETY: the platform is the loader's, and `handles` passes the room that it says.
    let listed = handles(|room, list, count| unsafe {
        clGetDeviceIDs(platform.0, CL_DEVICE_TYPE_ALL, room, list, count)
    });
    let needs = [CL_DEVICE_AVAILABLE, CL_DEVICE_COMPILER_AVAILABLE, CL_DEVICE_ENDIAN_LITTLE];
    listed
        .into_iter()
        .filter(move |&device| {
            needs.iter().all(|&need| info::number::<u32>(ask(device, need)) != 0)
        })
        .map(move |device| Adapter { platform, device, properties: properties(platform, device) })
        .filter(|adapter| {
            // Fills, markers and barriers came with OpenCL 1.2.
            let is_old =
                |text: &String| matches!(text.get(..10), Some("OpenCL 1.0" | "OpenCL 1.1"));
            !adapter.properties.versions[..2].iter().any(is_old)
        })
}

fn ask(device: Handle, question: cl_device_info) -> impl info::Query {
    // SAFETY: devices are never released, and `info` passes the room that it says.
    move |room, answer, size| unsafe { clGetDeviceInfo(device.0, question, room, answer, size) }
}

fn properties(platform: Handle, device: Handle) -> Properties {
    const CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV: cl_device_info = 0x4000;
    const CL_DEVICE_REGISTERS_PER_BLOCK_NV: cl_device_info = 0x4002;
    const CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV: cl_device_info = 0x4005;
    const CORRECTLY_ROUNDED_DIVIDE_SQRT: u64 = 1 << 7;
    let platform_text = |question| {
        // SAFETY: platforms are never released, and `info` passes the room that it says.
        info::text(|room, answer, size| unsafe {
            clGetPlatformInfo(platform.0, question, room, answer, size)
        })
    };
    let text = |question| info::text(ask(device, question));
    let int = |question| info::number::<u32>(ask(device, question));
    let long = |question| info::number::<u64>(ask(device, question));
    let size = |question| info::number::<usize>(ask(device, question));
    let extensions = text(CL_DEVICE_EXTENSIONS);
    let has = |extension| extensions.split_whitespace().any(|name| name == extension);

    let kind = match long(CL_DEVICE_TYPE) & !CL_DEVICE_TYPE_DEFAULT {
        CL_DEVICE_TYPE_CPU => Kind::Cpu,
        CL_DEVICE_TYPE_GPU => Kind::Gpu,
        _ => Kind::Other,
    };
    let items = info::list::<usize>(ask(device, CL_DEVICE_MAX_WORK_ITEM_SIZES));
    let single = long(CL_DEVICE_SINGLE_FP_CONFIG);
    let target = Target {
        family: if kind == Kind::Cpu { Family::Cpu } else { Family::Gpu },
        runs_on_cpu: kind == Kind::Cpu,
        native: false,
        nvidia: has("cl_nv_compiler_options"),
        matrix_units: has("cl_nv_device_attribute_query")
            && int(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) >= 9,
        intel_cpu: kind == Kind::Cpu && platform_text(CL_PLATFORM_NAME).starts_with("Intel"),
        compute_units: int(CL_DEVICE_MAX_COMPUTE_UNITS).max(1),
        max_group: size(CL_DEVICE_MAX_WORK_GROUP_SIZE).max(1),
        max_items: std::array::from_fn(|axis| items.get(axis).copied().unwrap_or(1)),
        local_bytes: long(CL_DEVICE_LOCAL_MEM_SIZE),
        constant_bytes: long(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE),
        constant_arguments: int(CL_DEVICE_MAX_CONSTANT_ARGS),
        argument_bytes: size(CL_DEVICE_MAX_PARAMETER_SIZE),
        cache_bytes: long(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE),
        vector_bytes: 4 * int(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT).max(1),
        f64: has("cl_khr_fp64"),
        exact_division: single & CORRECTLY_ROUNDED_DIVIDE_SQRT != 0,
        subnormals: single & CL_FP_DENORM != 0,
        atomics_64: has("cl_khr_int64_base_atomics"),
    };
    Properties {
        name: text(CL_DEVICE_NAME),
        platform: platform_text(CL_PLATFORM_NAME),
        versions: [
            platform_text(CL_PLATFORM_VERSION),
            text(CL_DEVICE_VERSION),
            text(CL_DRIVER_VERSION),
        ],
        kind,
        megahertz: int(CL_DEVICE_MAX_CLOCK_FREQUENCY),
        memory_bytes: long(CL_DEVICE_GLOBAL_MEM_SIZE),
        buffer_bytes: long(CL_DEVICE_MAX_MEM_ALLOC_SIZE),
        unified_memory: int(CL_DEVICE_HOST_UNIFIED_MEMORY) != 0,
        registers: has("cl_nv_device_attribute_query")
            .then(|| int(CL_DEVICE_REGISTERS_PER_BLOCK_NV)),
        watchdog: kind == Kind::Gpu
            && (!has("cl_nv_device_attribute_query") || int(CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV) != 0),
        target,
    }
}
