//! The rows of both tables. Each file has one kind of loop: offloaded, then its Rust peers.

mod borders;
mod chains;
mod convolution;
pub mod costs;
mod diffusion;
pub mod dot;
mod himeno;
mod histogram;
mod matmul;
pub mod middling;
mod nbody;
pub mod out_of_core;
mod pairwise;
mod sparse;
mod stream;
mod transcendental;
mod values;

use crate::options::Table;
use crate::outcome::Outcome;
use crate::peer::Peer::{self, *};
use crate::programs::{conjugate_gradients, kmeans, wave, weather};
use crate::worker::Setup;

pub struct Row {
    pub name: String,
    pub about: String,
    pub run: fn(&Setup) -> Outcome,
    /// The length of an array, or the side of a grid.
    pub size: usize,
    /// The ratio is to the fastest of these.
    pub against: &'static [Peer],
    pub target: Option<f64>,
    pub settings: Settings,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Settings {
    /// A loop that does not run on the device is an error.
    Strict,
    /// The library chooses where each loop runs.
    Default,
}

/// The share of its target that a loop must keep at an awkward size, in `f64` or the like.
const VARIANT: f64 = 0.7;
/// The targets beside rayon where there is no driver: for every row, and for their geometric mean.
pub const NATIVE_TARGET: f64 = 0.85;
pub const NATIVE_MEAN: f64 = 1.2;
const MI: usize = 1 << 20;

/// The C peers of a loop that has no OpenACC version, and of one that has.
const HAND_WRITTEN: &[Peer] = &[OpenMp, Cuda];
const WITH_OPENACC: &[Peer] = &[OpenMp, Cuda, OpenAcc];

fn row(
    name: &str,
    about: &str,
    run: fn(&Setup) -> Outcome,
    size: usize,
    against: &'static [Peer],
    target: impl Into<Option<f64>>,
) -> Row {
    let (name, about) = (name.to_owned(), about.to_owned());
    Row { name, about, run, size, against, target: target.into(), settings: Settings::Strict }
}

pub fn all(table: Table) -> Vec<Row> {
    let mut rows = match table {
        Table::Cpu => cpu(),
        Table::Native => native(),
        Table::Gpu => gpu(),
    };
    rows.extend(crate::everyday::rows(table));
    rows
}

/// The first rows need no C peer and little of the host, so they run while the peers compile.
#[rustfmt::skip]
fn gpu() -> Vec<Row> {
    vec![
        row("saxpy-iterator", "saxpy with `zip`, 1 GiB arrays", stream::iterator_form, 256 * MI, &[IndexForm], 0.9),
        row("saxpy-ndarray", "saxpy on `Array2`, 16384²", stream::ndarray_form, 16384, &[IndexForm], 0.9),
        row("saxpy-zip", "the same by `Zip`", stream::zip_form, 16384, &[IndexForm], 0.9),
        row("glam", "distances of 2²⁶ `Vec3`s from an axis", values::vectors, 64 * MI, &[IndexForm], 0.9),
        row("enum", "areas of 2²⁶ shapes of three kinds", values::enums, 64 * MI, &[IndexForm], 0.9),
        row("closure", "a map of 2²⁸ `f32`s by a closure argument", values::closure, 256 * MI, &[IndexForm], 0.9),
        row("scratch", "2²⁶ medians of 9, each in a `Vec`", values::scratch, 64 * MI, &[IndexForm], None),
        row("matmul-nested", "4096³ on `Vec<Vec<f32>>`, copies included", values::nested_product, 4096, &[IndexForm], VARIANT),
        row("diffusion-iterator", "diffusion with `chunks` and `windows`, 16384²", diffusion::iterator_form, 16384, &[IndexForm], 0.9),
        row("diffusion-ndarray", "diffusion on `Array2`, 16384²", diffusion::ndarray_form, 16384, &[IndexForm], 0.9),
        row("saxpy", "saxpy, `f32`, 1 GiB arrays", stream::saxpy::<f32>, 256 * MI, &[Copy], 0.97),
        row("saxpy-odd", "the same, one element more", stream::saxpy::<f32>, 256 * MI + 1, &[Copy], 0.97 * VARIANT),
        row("triad", "triad, `f64`, 1 GiB arrays", stream::triad, 128 * MI, &[Copy], 0.97),
        row("saxpy-host", "saxpy from 1 GiB host slices, copies included", stream::from_host, 256 * MI, &[Cuda], 4.0),
        row("saxpy-host-64m", "the same, 64 MiB slices", stream::from_host, 16 * MI, &[Cuda], None),
        row("saxpy-host-4m", "the same, 4 MiB slices", stream::from_host, MI, &[Cuda], None),
        row("saxpy-streamed", "the same, 1 GiB slices through 256 MiB of device memory", stream::streamed, 256 * MI, &[Cuda], None),
        row("dot", "dot product, `f64`, 1 GiB arrays", dot::run::<f64>, 128 * MI, &[Cuda], 0.95),
        row("dot-f32", "the same in `f32`, odd length", dot::run::<f32>, 256 * MI - 1, &[Cuda], 0.95 * VARIANT),
        row("chain", "a dot product as a `fold`, `u32`, 1 GiB arrays", chains::fold, 256 * MI, &[IndexForm], 0.95),
        row("scan", "prefix sums of 2²⁸ `u32`s", chains::scan, 256 * MI, &[Cub], 0.8),
        row("scan-odd", "the same, one element fewer", chains::scan, 256 * MI - 1, &[Cub], 0.8 * VARIANT),
        row("select", "the odd half of 2²⁸ `u32`s, by `filter` and `collect`", chains::select, 256 * MI, &[Cub], 0.8),
        row("select-odd", "the same, one element fewer", chains::select, 256 * MI - 1, &[Cub], 0.8 * VARIANT),
        row("pack", "the same, by a counter under `scan`", chains::pack, 256 * MI, &[Cub], 0.8 * VARIANT),
        row("search", "the position of the last of 2²⁸ `u32`s", chains::search::<1>, 256 * MI, &[], None),
        row("search-early", "the same, with the answer a 64th of the way in", chains::search::<64>, 256 * MI, &[], None),
        row("diffusion", "5-point diffusion, 16384², one step", diffusion::one_step::<f32>, 16384, &[Cuda], 1.4),
        row("diffusion-odd", "the same, 16383²", diffusion::one_step::<f32>, 16383, &[Cuda], 1.4 * VARIANT),
        row("diffusion-f64", "the same in `f64`, 8192²", diffusion::one_step::<f64>, 8192, &[Cuda], 1.4 * VARIANT),
        row("time-block", "64 diffusion steps, `time_block`, 16384²", diffusion::blocked::<f32>, 16384, &[Cuda], 4.0),
        row("time-block-odd", "the same, 16383²", diffusion::blocked::<f32>, 16383, &[Cuda], 4.0 * VARIANT),
        row("time-block-f64", "the same in `f64`, 8192²", diffusion::blocked::<f64>, 8192, &[Cuda], 4.0 * VARIANT),
        row("time-block-torus", "the same in `f32` with periodic edges, 16384²", borders::run::<true>, 16384, &[Cuda], 3.0),
        row("time-block-clamped", "the same with clamped edges", borders::run::<false>, 16384, &[Cuda], 3.0),
        row("matmul", "4096³, ijk, `fast_math`", matmul::fast::<f32>, 4096, &[Cublas], 0.85),
        row("matmul-jli", "the same, column-major jli", matmul::column_major, 4096, &[Cublas], 0.85),
        row("matmul-exact", "4096³, ijk, bit for bit", matmul::exact, 4096, &[Cublas], 0.43),
        row("matmul-4095", "4095³, `fast_math`", matmul::fast::<f32>, 4095, &[Cublas], 0.85 * VARIANT),
        row("matmul-4097", "4097³, `fast_math`", matmul::fast::<f32>, 4097, &[Cublas], 0.85 * VARIANT),
        row("matmul-f64", "4096³ in `f64`, where cuBLAS may use tensor cores", matmul::fast::<f64>, 4096, &[Cublas], 0.85 * VARIANT),
        row("matmul-iterator", "4096³ with `chunks_mut` and `sum`", matmul::iterator_form, 4096, &[Cublas], 0.85 * VARIANT),
        row("min-plus", "min-plus product, 4096³, beside sgemm", pairwise::min_plus, 4096, &[Cublas], 0.43 * VARIANT),
        row("distances", "squared distances, 4096³, beside sgemm", pairwise::distances, 4096, &[Cublas], 0.43 * VARIANT),
        row("convolution", "9×9 filter on 4096², `fast_math`", convolution::run, 4096, &[Cuda], 1.0),
        row("himeno", "Himeno L", himeno::run, 256, &[Cuda], 1.0),
        row("nbody", "65,536 bodies, `fast_math`, `1.0 / sqrt`", nbody::with_sqrt, 65536, &[Cuda], 0.95),
        row("nbody-rsqrt", "the same with `powf(-0.5)`, beside `rsqrtf`", nbody::with_rsqrt, 65536, &[Cuda], 0.95),
        row("csr", "sparse product, 1 Mi rows of 16 to 111 entries", sparse::run, MI, &[Cuda], 0.9),
        row("histogram", "256 bins, 1 GiB of bytes", histogram::run, 1024 * MI, &[Cuda], 0.9),
        row("launch", "a resident loop of 1,024 elements, queued", costs::launch, 1024, &[OpenCl], 1.0 / 1.4),
        row("halo", "a small resident loop, and the host exchanging two rows of 256 KiB", costs::halo, 1 << 16, &[], None),
        row("halo-hidden", "the same exchange behind a loop over 2 GiB", costs::hidden_halo, 1 << 16, &[Resident], 0.95),
        row("program-cg", "conjugate gradients, 2048², whole program", conjugate_gradients::run, 2048, &[Cuda], 0.9),
        row("program-kmeans", "k-means, 4 Mi points, whole program", kmeans::run, 4 * MI, &[Cuda], 0.9),
        row("program-wave", "wave equation, 4096², whole program", wave::run, 4096, &[Cuda], 0.9),
        row("weather", "a step of a weather model in several functions, 2048 × 1024", weather::run, 2048, &[Cuda], 1.2),
        row("weather-128", "the same, 128 × 64", weather::run, 128, &[Cuda], 1.0),
        row("first-call", "a new process's first saxpy", costs::first_call, 0, &[], None),
        row("host-memory", "peak memory beyond 1 GiB of host arrays", costs::host_memory, 0, &[], None),
        row("out-of-core", "512 7-point steps on 1024×1024×3584, 28 GiB under `OFFLOAD_MEMORY=4G`; one run", out_of_core::run, 0, &[Resident], 0.8),
    ]
}

#[rustfmt::skip]
fn cpu() -> Vec<Row> {
    const BEST: &[Peer] = &[Rayon, OpenMp];
    let by_default = |name, about, size| Row {
        settings: Settings::Default,
        ..row(name, about, stream::any_size, size, &[Serial], 0.8)
    };
    vec![
        row("saxpy", "saxpy, `f32`, 256 MiB arrays", stream::saxpy::<f32>, 64 * MI, BEST, 0.95),
        row("saxpy-odd", "the same, one element more", stream::saxpy::<f32>, 64 * MI + 1, BEST, 0.95 * VARIANT),
        row("saxpy-iterator", "saxpy with `zip`", stream::iterator_form, 64 * MI, &[IndexForm], 0.9),
        row("saxpy-ndarray", "saxpy on `Array2`, 8192²", stream::ndarray_form, 8192, &[IndexForm], 0.9),
        row("saxpy-zip", "the same by `Zip`", stream::zip_form, 8192, &[IndexForm], 0.9),
        row("glam", "distances of 2²⁴ `Vec3`s from an axis", values::vectors, 16 * MI, &[IndexForm], 0.9),
        row("enum", "areas of 2²⁴ shapes of three kinds", values::enums, 16 * MI, &[IndexForm], 0.9),
        row("closure", "a map of 2²⁶ `f32`s by a closure argument", values::closure, 64 * MI, &[IndexForm], 0.9),
        row("scratch", "2²² medians of 9, each in a `Vec`", values::scratch, 4 * MI, &[IndexForm], None),
        row("matmul-nested", "1024³ on `Vec<Vec<f32>>`", values::nested_product, 1024, &[IndexForm], VARIANT),
        row("triad", "triad, `f64`, 256 MiB arrays", stream::triad, 32 * MI, BEST, 0.95),
        row("dot", "dot product, `f64`, 256 MiB arrays", dot::run::<f64>, 32 * MI, BEST, 0.95),
        row("dot-f32", "the same in `f32`, odd length", dot::run::<f32>, 64 * MI - 1, BEST, 0.95 * VARIANT),
        row("chain", "a dot product as a `fold`, `u32`, 256 MiB arrays", chains::fold, 64 * MI, &[IndexForm], 0.95),
        row("scan", "prefix sums of 2²⁶ `u32`s", chains::scan, 64 * MI, &[Serial], None),
        row("select", "the odd half of 2²⁶ `u32`s, by `filter` and `collect`", chains::select, 64 * MI, &[Rayon], None),
        row("diffusion", "5-point diffusion, 8192², one step", diffusion::one_step::<f32>, 8192, BEST, 0.95),
        row("diffusion-odd", "the same, 8191²", diffusion::one_step::<f32>, 8191, BEST, 0.95 * VARIANT),
        row("diffusion-f64", "the same in `f64`, 4096²", diffusion::one_step::<f64>, 4096, BEST, 0.95 * VARIANT),
        row("diffusion-iterator", "diffusion with `chunks` and `windows`, 8192²", diffusion::iterator_form, 8192, &[IndexForm], 0.9),
        row("diffusion-ndarray", "diffusion on `Array2`, 8192²", diffusion::ndarray_form, 8192, &[IndexForm], 0.9),
        row("time-block", "64 diffusion steps, `time_block`, 8192²", diffusion::blocked::<f32>, 8192, BEST, 2.0),
        row("time-block-odd", "the same, 8191²", diffusion::blocked::<f32>, 8191, BEST, 2.0 * VARIANT),
        row("time-block-f64", "the same in `f64`, 4096²", diffusion::blocked::<f64>, 4096, BEST, 2.0 * VARIANT),
        row("time-block-torus", "the same in `f32` with periodic edges, 8192²", borders::run::<true>, 8192, &[Rayon], 2.0 * VARIANT),
        row("time-block-clamped", "the same with clamped edges", borders::run::<false>, 8192, &[Rayon], 2.0 * VARIANT),
        row("himeno", "Himeno M", himeno::run, 128, BEST, 0.95),
        row("matmul", "1024³, ijk, `fast_math`", matmul::fast::<f32>, 1024, BEST, 3.0),
        row("matmul-jli", "the same, column-major jli", matmul::column_major, 1024, BEST, 3.0),
        row("matmul-exact", "1024³, ijk, bit for bit", matmul::exact, 1024, BEST, 1.5),
        row("matmul-1023", "1023³, `fast_math`", matmul::fast::<f32>, 1023, BEST, 3.0 * VARIANT),
        row("matmul-1025", "1025³, `fast_math`", matmul::fast::<f32>, 1025, BEST, 3.0 * VARIANT),
        row("matmul-f64", "1024³ in `f64`", matmul::fast::<f64>, 1024, BEST, 3.0 * VARIANT),
        row("matmul-iterator", "1024³ with `chunks_mut` and `sum`", matmul::iterator_form, 1024, BEST, 3.0 * VARIANT),
        row("min-plus", "min-plus product, 1024³", pairwise::min_plus, 1024, BEST, 3.0 * VARIANT),
        row("distances", "squared distances, 1024³, `fast_math`", pairwise::distances, 1024, BEST, 3.0 * VARIANT),
        row("convolution", "9×9 filter on 2048², `fast_math`", convolution::run, 2048, BEST, 3.0 * VARIANT),
        row("exp-sin", "`x.exp() * x.sin()`, 16 Mi elements", transcendental::run, 16 * MI, BEST, 2.0),
        row("nbody", "8,192 bodies, `fast_math`", nbody::with_sqrt, 8192, BEST, 2.0),
        row("csr", "sparse product, 256 Ki rows of 16 to 111 entries", sparse::run, MI / 4, BEST, 0.95),
        row("histogram", "256 bins, 128 MiB of bytes", histogram::run, 128 * MI, BEST, 0.95),
        row("launch", "a loop of 1,024 elements, which waits for its kernel as the peer does not", costs::launch, 1024, &[OpenCl], None),
        row("program-cg", "conjugate gradients, 1024², whole program", conjugate_gradients::run, 1024, &[Rayon], 1.1),
        row("program-kmeans", "k-means, 1 Mi points, whole program", kmeans::run, MI, &[Rayon], 1.1),
        row("program-wave", "wave equation, 2048², whole program", wave::run, 2048, &[Rayon], 1.1),
        row("first-call", "a new process's first saxpy", costs::first_call, 0, &[], None),
        row("host-memory", "peak memory beyond 1 GiB of host arrays", costs::host_memory, 0, &[], None),
        by_default("default-4k", "saxpy with default settings, 4 Ki elements", 4 << 10),
        by_default("default-32k", "the same, 32 Ki", 32 << 10),
        by_default("default-256k", "the same, 256 Ki", 256 << 10),
        by_default("default-1m", "the same, 1 Mi", MI),
        by_default("default-4m", "the same, 4 Mi", 4 * MI),
    ]
}

/// The CPU's rows with rayon as their yardstick, and loops in programs that run for a second.
fn native() -> Vec<Row> {
    let beside_rayon = |row: Row| match row.against {
        [OpenCl] => Row {
            about: "a loop of 1,024 elements".into(),
            run: costs::native_launch,
            against: &[Rayon],
            target: Some(NATIVE_TARGET),
            ..row
        },
        [Rayon, ..] => Row { against: &[Rayon], target: Some(NATIVE_TARGET), ..row },
        _ if row.settings == Settings::Default => Row { target: Some(0.9), ..row },
        _ => row,
    };
    let middling = [("50us", 1 << 15), ("400us", 1 << 18), ("10ms", 6 * MI)].map(|(time, size)| {
        let about = format!("a new process's first second of a loop over {size} `f32`s");
        let name = format!("middling-{time}");
        let row = row(&name, &about, middling::run, size, &[Rayon], NATIVE_TARGET);
        Row { settings: Settings::Default, ..row }
    });
    cpu().into_iter().map(beside_rayon).chain(middling).collect()
}
