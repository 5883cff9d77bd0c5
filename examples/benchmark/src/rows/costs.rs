//! What using the library costs apart from the loop: a launch, a halo, a first call, host memory.

use std::cell::OnceCell;
use std::time::Instant;

use anyhow::{Context, Result, anyhow};
use ocl::{Buffer, Kernel, ProQue};
use offload::Array;
use rayon::prelude::*;

use super::stream::{A, Saxpy, indexed, on_slices};
use crate::check::Check;
use crate::contest::Contest;
use crate::data::{Output, noise, noise_at};
use crate::device::Device;
use crate::outcome::{Outcome, Unit};
use crate::peer::Peer;
use crate::probe::Probe;
use crate::worker::Setup;

const SAXPY: &str = "kernel void saxpy(float a, global const float* x, global float* y) {
    y[get_global_id(0)] += a * x[get_global_id(0)];
}";

/// The same saxpy as a kernel whose arguments are set once.
struct Bare {
    queue: ocl::Queue,
    kernel: Kernel,
    y: Buffer<f32>,
    fetched: OnceCell<Vec<f32>>,
}

impl Bare {
    fn new(inputs: &Saxpy<f32>) -> Result<Self> {
        let Device { platform, id: device } = Device::chosen()?;
        let mut builder = ProQue::builder();
        let program =
            builder.platform(platform).device(device).src(SAXPY).dims(inputs.x.len()).build()?;
        let x = program.buffer_builder().copy_host_slice(&inputs.x).build()?;
        let y = program.buffer_builder().copy_host_slice(&inputs.y).build()?;
        let kernel = program.kernel_builder("saxpy").arg(A).arg(&x).arg(&y).build()?;
        Ok(Bare { queue: program.queue().clone(), kernel, y, fetched: OnceCell::new() })
    }
}

impl Output<f32> for Bare {
    fn output(&self) -> &[f32] {
        self.fetched.get_or_init(|| {
            let mut values = vec![0.0; self.y.len()];
            self.y.read(&mut values).enq().expect("reading the result");
            values
        })
    }
}

pub fn launch(setup: &Setup) -> Outcome {
    let inputs = Saxpy::new(setup.size(1024));
    let mut contest = Contest::new(setup, 1, Unit::Calls, inputs.check());
    let arrays = || (Array::from(inputs.y.clone()), Array::from(inputs.x.clone()));
    contest.enter(Peer::Offload, arrays, |(y, x)| indexed(A, x.view(..), y.view_mut(..)));
    let bare = match Bare::new(&inputs) {
        Ok(bare) => bare,
        Err(why) => return Outcome::Failed(format!("bare OpenCL: {why}")),
    };
    let queue = bare.queue.clone();
    let wait = move || queue.finish().expect("waiting for the queue");
    contest.enter_waiting(
        Peer::OpenCl,
        wait,
        || bare,
        |bare, clock| {
            while clock.running() {
                // SAFETY: the kernel has one item for each element of both buffers.
                unsafe { bare.kernel.enq() }.expect("launching the kernel");
            }
        },
    );
    contest.finish()
}

/// The same loop, shared out by rayon.
pub fn native_launch(setup: &Setup) -> Outcome {
    let inputs = Saxpy::<f32>::new(setup.size(1024));
    let mut contest = Contest::new(setup, 1, Unit::Calls, inputs.check());
    contest.enter(Peer::Offload, || inputs.y.clone(), |y| on_slices(A, &inputs.x, y));
    let shared = |y: &mut Vec<f32>| {
        y.par_iter_mut().zip(&inputs.x).with_min_len(256).for_each(|(y, x)| *y += A * x);
    };
    contest.enter(Peer::Rayon, || inputs.y.clone(), shared);
    contest.finish()
}

/// A loop over four rows, after which the host copies each inner row over the outer one beside it.
pub fn halo(setup: &Setup) -> Outcome {
    let n = setup.size(1024);
    let inputs = Saxpy::<f32>::new(4 * n);
    let exchanged = Check::exact(|i| {
        let from = (i / n).clamp(1, 2) * n + i % n;
        inputs.y[from] + A * inputs.x[from]
    });
    let mut contest = Contest::new(setup, 1, Unit::Calls, exchanged);
    let arrays = || (Array::from(inputs.y.clone()), Array::from(inputs.x.clone()));
    contest.enter(Peer::Offload, arrays, move |(y, x)| {
        indexed(A, x.view(..), y.view_mut(..));
        for (edge, halo) in [(n, 0), (2 * n, 3 * n)] {
            let edge = y[edge..edge + n].to_vec();
            y[halo..halo + n].copy_from_slice(&edge);
        }
    });
    contest.change_task(1, inputs.check());
    contest.enter(Peer::Resident, arrays, |(y, x)| indexed(A, x.view(..), y.view_mut(..)));
    contest.finish()
}

/// The same exchange while a long loop reads the array, beside the loops alone.
pub fn hidden_halo(setup: &Setup) -> Outcome {
    #[offload::offload]
    fn edges(n: usize, x: &mut Array<f32>) {
        let last = x.len() - n;
        for i in 0..n {
            x[n + i] += 0.0 * x[i];
            x[last - n + i] += 0.0 * x[last + i];
        }
    }
    let (n, rows) = (setup.size(1024), if setup.is_small() { 8 } else { 4096 });
    let (inputs, inner) = (Saxpy::<f32>::new(rows * n), n..(rows - 1) * n);
    let check =
        Check::exact(|i| inputs.y[i] + if inner.contains(&i) { A * inputs.x[i] } else { 0.0 });
    let mut contest = Contest::new(setup, 1, Unit::Calls, check);
    for peer in [Peer::Offload, Peer::Resident] {
        let arrays = || (Array::from(inputs.y.clone()), Array::from(inputs.x.clone()));
        let inner = inner.clone();
        contest.enter(peer, arrays, move |(y, x)| {
            indexed(A, x.view(inner.clone()), y.view_mut(inner.clone()));
            if peer == Peer::Offload {
                for (edge, halo) in [(n, 0), (inner.end - n, inner.end)] {
                    let edge = x[edge..edge + n].to_vec();
                    x[halo..halo + n].copy_from_slice(&edge);
                }
            }
            edges(n, x);
        });
    }
    contest.finish()
}

fn figure(measure: impl FnOnce() -> Result<String>) -> Outcome {
    measure().map_or_else(|why| Outcome::Failed(why.to_string()), Outcome::Figure)
}

pub fn first_call(setup: &Setup) -> Outcome {
    figure(|| {
        let caches = tempfile::tempdir()?;
        let variables = ["OFFLOAD_CACHE", "POCL_CACHE_DIR", "CUDA_CACHE_PATH"];
        let folders = variables.map(|name| caches.path().join(name));
        let environment = [0, 1, 2].map(|it| (variables[it], folders[it].as_os_str()));
        let cold = Probe::FirstCall.ask(setup.is_small(), &environment)?;
        let warm = Probe::FirstCall.ask(setup.is_small(), &environment)?;
        Ok(format!(
            "{:.0} ms with empty caches, {:.0} ms in the next run, {:.0} ms of it finding devices",
            cold[1] * 1e3,
            warm[1] * 1e3,
            warm[0] * 1e3,
        ))
    })
}

/// Runs a saxpy over host slices `calls` times, with no memory but its two arrays.
fn checked_saxpy(len: usize, calls: usize) -> Result<[Vec<f32>; 2]> {
    let (x, mut y) = (noise(1, len), noise(2, len));
    (0..calls).for_each(|_| on_slices(A, &x, &mut y));
    let check = Check::exact(|i| (0..calls).fold(noise_at(2, i), |y: f32, _| y + A * x[i]));
    check.verify(&y, true).map_err(|why| anyhow!(why))?;
    drop(check);
    Ok([x, y])
}

/// Seconds until the device is found, and until the first loop has run.
pub fn probe_first_call() -> Result<Vec<f64>> {
    let start = Instant::now();
    offload::device_name();
    let found = start.elapsed();
    checked_saxpy(4096, 1)?;
    Ok(vec![found.as_secs_f64(), start.elapsed().as_secs_f64()])
}

pub fn host_memory(setup: &Setup) -> Outcome {
    figure(|| {
        let peaks = Probe::HostMemory.ask(setup.is_small(), &[])?;
        let (idle, more) = (peaks[0], (peaks[1] - peaks[0]).max(0.0));
        Ok(format!("{more:.0} MiB (at most 256) above the {idle:.0} MiB of a 16-element loop"))
    })
}

/// The peak in MiB after a tiny loop, and after a large one without its arrays.
pub fn probe_host_memory(small: bool) -> Result<Vec<f64>> {
    let len = if small { 1 << 16 } else { 1 << 27 };
    let _tiny = checked_saxpy(16, 1)?;
    let idle = peak_mebibytes()?;
    let arrays = checked_saxpy(len, 3)?;
    let own: usize = arrays.iter().map(|array| size_of_val(&array[..])).sum();
    Ok(vec![idle, peak_mebibytes()? - own as f64 / f64::from(1 << 20)])
}

/// The resident set's peak, or its present size where the kernel keeps no peak.
fn peak_mebibytes() -> Result<f64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let field = |name| status.lines().find_map(|line| line.strip_prefix(name));
    let size = field("VmHWM:").or(field("VmRSS:")).context("no memory figures in /proc")?;
    Ok(size.trim_end_matches("kB").trim().parse::<f64>()? / 1024.0)
}
