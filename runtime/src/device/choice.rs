//! Picks the devices that the settings ask for.

use super::Device;
use crate::backend::{self, Kind, Properties};
use crate::fork;
use crate::report;
use crate::settings::{Active, Devices, Settings};
use offload_compiler::target::Needs;
use std::borrow::Cow;
use std::cmp::Reverse;
use std::sync::OnceLock;

/// The devices that loops run on; none means the host. The first call may start the drivers.
///
/// # Panics
/// If the settings name a device that does not exist.
#[inline]
pub(crate) fn chosen(settings: &Active) -> &[&'static Device] {
    if fork::is_stranded() {
        let takes_the_cpu = matches!(
            settings.devices,
            Devices::Automatic | Devices::Native | Devices::Cpu | Devices::All
        );
        return if takes_the_cpu && !fork::is_interrupted() { native() } else { &[] };
    }
    settings.choice(choose).as_ref().unwrap_or_else(|message| panic!("{message}"))
}

/// The error is a message for the user.
pub(super) fn choose(settings: &Settings) -> Result<Vec<&'static Device>, String> {
    match (&settings.devices, backend::native_adapter()) {
        (Devices::Host, _) => return Ok(Vec::new()),
        (Devices::Native, Some(adapter)) => {
            let device = Device::open(None, adapter, settings.emulate_gpu);
            return device.map(|device| vec![device]).map_err(|error| error.to_string());
        }
        // Each loop then says what is in the way.
        (Devices::Gpu | Devices::Indices(_) | Devices::Named(_), _)
            if backend::drivers_barred().is_some() =>
        {
            return Ok(Vec::new());
        }
        (Devices::Native | Devices::Cpu | Devices::All, None)
            if backend::barred().is_some()
                && (settings.devices == Devices::Native || backend::adapters().is_empty()) =>
        {
            return Ok(Vec::new());
        }
        _ => {}
    }
    let adapters = backend::adapters();
    let listed: Vec<_> = adapters.iter().map(|adapter| adapter.properties()).collect();
    let open = |index: usize| {
        Device::open(Some(index), adapters[index], settings.emulate_gpu).map_err(|error| {
            format!("device {index} ({}) cannot be used: {error}", listed[index].name)
        })
    };
    if settings.devices == Devices::Automatic {
        let mut opened = ranked(&listed, local_rank()).into_iter().filter_map(|index| {
            open(index).inspect_err(|message| report::warn(None, message)).ok()
        });
        return Ok(opened.next().into_iter().collect());
    }
    match matching(&settings.devices, &listed, local_rank()) {
        Some(indices) => indices.into_iter().map(open).collect(),
        None => Err(no_match(&settings.devices, &listed)),
    }
}

/// The native back end, if there is one, whatever the settings choose. It starts no driver.
#[inline]
pub(crate) fn native() -> &'static [&'static Device] {
    static OPEN: OnceLock<Option<&'static Device>> = OnceLock::new();
    let open = || Device::open(None, backend::native_adapter()?, false).ok();
    fork::get_or_init(&OPEN, open).as_slice()
}

/// The chosen devices that have what a loop `needs`. If none has, it gives the best other one that
/// the settings allow, or else all the chosen, which then say what they lack.
#[inline]
pub(crate) fn able(settings: &Active, needs: Needs) -> Cow<'_, [&'static Device]> {
    let chosen = chosen(settings);
    let is_able = |device: &&Device| device.target.lacks(needs).is_none();
    if chosen.iter().all(is_able) {
        return chosen.into();
    }
    let mut able: Vec<_> = chosen.iter().copied().filter(is_able).collect();
    if able.is_empty() {
        able.extend(next_best(settings, needs));
    }
    if able.is_empty() { chosen.into() } else { able.into() }
}

fn next_best(settings: &Settings, needs: Needs) -> Option<&'static Device> {
    let adapters = backend::adapters();
    let listed: Vec<_> = adapters.iter().map(|adapter| adapter.properties()).collect();
    let is_allowed = |kind| match settings.devices {
        Devices::Automatic | Devices::All => true,
        Devices::Cpu => kind == Kind::Cpu,
        Devices::Gpu => kind == Kind::Gpu,
        Devices::Host | Devices::Native | Devices::Indices(_) | Devices::Named(_) => false,
    };
    ranked(&listed, local_rank())
        .into_iter()
        .filter(|&index| is_allowed(listed[index].kind))
        .filter(|&index| listed[index].target.lacks(needs).is_none())
        .find_map(|index| Device::open(Some(index), adapters[index], settings.emulate_gpu).ok())
}

/// This process's number among those of an MPI job on this machine. Slurm comes last, since it
/// may have started the launcher that started this process.
fn local_rank() -> usize {
    const VARIABLES: [&str; 6] = [
        "OMPI_COMM_WORLD_LOCAL_RANK",
        "MV2_COMM_WORLD_LOCAL_RANK",
        "MPI_LOCALRANKID",
        "PALS_LOCAL_RANKID",
        "FLUX_TASK_LOCAL_ID",
        "SLURM_LOCALID",
    ];
    VARIABLES.iter().find_map(|name| std::env::var(name).ok()?.parse().ok()).unwrap_or(0)
}

/// Best first: discrete GPUs by their size, integrated ones, CPUs, the rest, and the native back
/// end. Among equals each `rank` starts at another.
fn ranked(listed: &[&Properties], rank: usize) -> Vec<usize> {
    let merit = |&index: &usize| {
        let device = listed[index];
        let speed = u64::from(device.target.compute_units) * u64::from(device.megahertz.max(1));
        match device.kind {
            _ if device.target.native => (4, Reverse(0)),
            Kind::Gpu => (u8::from(device.unified_memory), Reverse(speed)),
            Kind::Cpu => (2, Reverse(0)),
            Kind::Other => (3, Reverse(0)),
        }
    };
    let mut order: Vec<usize> = (0..listed.len()).collect();
    order.sort_by_key(merit);
    for equals in order.chunk_by_mut(|a, b| merit(a) == merit(b)) {
        equals.rotate_left(rank % equals.len());
    }
    order
}

fn matching(wanted: &Devices, listed: &[&Properties], rank: usize) -> Option<Vec<usize>> {
    let of_kind =
        |kind| ranked(listed, rank).into_iter().filter(move |&index| listed[index].kind == kind);
    let found: Vec<usize> = match wanted {
        Devices::Automatic | Devices::Host | Devices::Native => Vec::new(),
        Devices::Cpu => of_kind(Kind::Cpu).take(1).collect(),
        Devices::Gpu => of_kind(Kind::Gpu).take(1).collect(),
        Devices::All if of_kind(Kind::Gpu).next().is_some() => of_kind(Kind::Gpu).collect(),
        Devices::All => {
            // The native back end would only compete with a driver for the same cores.
            let is_wanted = |&index: &usize| !listed[index].target.native || listed.len() == 1;
            ranked(listed, rank).into_iter().filter(is_wanted).collect()
        }
        Devices::Indices(indices) => {
            let is_new = |(at, index): &(usize, &usize)| !indices[..*at].contains(index);
            indices.iter().enumerate().filter(is_new).map(|(_, &index)| index).collect()
        }
        Devices::Named(part) => named(part, listed).into_iter().collect(),
    };
    match found.as_slice() {
        [] => None,
        // A model number such as `4090` is part of a name.
        &[index] if index >= listed.len() && index >= 100 => {
            named(&index.to_string(), listed).map(|index| vec![index])
        }
        _ => found.iter().all(|&index| index < listed.len()).then_some(found),
    }
}

fn named(part: &str, listed: &[&Properties]) -> Option<usize> {
    let part = part.to_lowercase();
    let holds = |name: &str| name.to_lowercase().contains(&part);
    let by_platform =
        |device: &&Properties| holds(&device.platform) || (part == "pocl" && device.is_pocl());
    listed
        .iter()
        .position(|device| holds(&device.name))
        .or_else(|| listed.iter().position(by_platform))
}

fn no_match(wanted: &Devices, listed: &[&Properties]) -> String {
    let value = match wanted {
        Devices::Named(part) => part.clone(),
        Devices::Indices(indices) => {
            indices.iter().map(usize::to_string).collect::<Vec<_>>().join(",")
        }
        other => format!("{other:?}").to_lowercase(),
    };
    let mut message = format!(
        "OFFLOAD_DEVICE={value:?} matches no device: expected `host`, `native`, `cpu`, `gpu`, `all`, \
         indices such as `0,1`, or part of a name. "
    );
    if *wanted == Devices::Native {
        message += "`native` needs offload's feature of that name, and a 64-bit Arm or an x86-64 \
                    with SSE4.1. ";
    }
    message += if listed.is_empty() { "There are no devices." } else { "The devices are:" };
    for (index, device) in listed.iter().enumerate() {
        message += &format!("\n  {index}: {} ({}, {})", device.name, device.kind, device.platform);
    }
    message
}
