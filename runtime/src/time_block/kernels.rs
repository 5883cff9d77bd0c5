//! The fused kernels that have been built.

use crate::device::Device;
use crate::job::{Built, Stop};
use crate::report::Location;
use offload_compiler::blocking::{Fused, Fusion, Signature};
use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

pub struct Kernel {
    pub fused: Fused,
    pub built: Built,
}

/// The kernel for `fusion`, unless the device cannot build it. A signature holds no size, so the
/// program's own text limits how many there are.
pub fn of(fusion: &Fusion, device: &'static Device, at: Location) -> Option<Arc<Kernel>> {
    type Slot = Arc<OnceLock<Option<Arc<Kernel>>>>;
    static KERNELS: LazyLock<Mutex<HashMap<(usize, Signature), Slot>>> =
        LazyLock::new(Mutex::default);
    let key = (device.id, fusion.signature());
    let slot =
        KERNELS.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone();
    let build = || -> Result<Kernel, Stop> {
        let fused = fusion.compile(&device.target)?;
        Ok(Kernel { built: Built::new(fused.program.clone(), device, at)?, fused })
    };
    slot.get_or_init(|| build().ok().map(Arc::new)).clone()
}
