//! Who takes part in a row.

use std::fmt;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::options::Table;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[value(rename_all = "lower")]
pub enum Peer {
    /// The offloaded loop that the row is about.
    #[value(skip)]
    Offload,
    /// The same work as an offloaded index loop
    IndexForm,
    /// The same offloaded loop with all its data on the device
    Resident,
    /// Plain Rust on one core
    Serial,
    /// Rust with rayon
    Rayon,
    /// C with `gcc -O3 -march=native -fopenmp`
    OpenMp,
    /// The same with `-ffast-math`
    FastMath,
    /// Hand-written CUDA
    Cuda,
    /// NVIDIA's matrix product
    Cublas,
    /// NVIDIA's scans and selections
    Cub,
    /// `cudaMemcpy` within the device
    Copy,
    /// C with GCC's OpenACC
    OpenAcc,
    /// A bare `clEnqueueNDRangeKernel`
    OpenCl,
    /// PyTorch, which `compiled` needs too
    PyTorch,
    /// PyTorch with `torch.compile`
    Compiled,
}

impl Peer {
    /// Whether the peer is worth showing in `table`, even in a row that is judged against others.
    pub fn suits(self, table: Table) -> bool {
        match self {
            Peer::Offload | Peer::IndexForm | Peer::Resident | Peer::OpenCl => true,
            Peer::Serial | Peer::Rayon => table != Table::Gpu,
            Peer::OpenMp | Peer::FastMath => table == Table::Cpu,
            Peer::Cuda | Peer::Cublas | Peer::Copy | Peer::OpenAcc => table == Table::Gpu,
            Peer::Cub | Peer::PyTorch | Peer::Compiled => table == Table::Gpu,
        }
    }

    /// Whether the peer is this library at work.
    pub fn is_offloaded(self) -> bool {
        matches!(self, Peer::Offload | Peer::IndexForm | Peer::Resident)
    }
}

impl fmt::Display for Peer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Peer::Offload => "offload",
            Peer::IndexForm => "index form",
            Peer::Resident => "resident",
            Peer::Serial => "plain Rust",
            Peer::Rayon => "rayon",
            Peer::OpenMp => "OpenMP",
            Peer::FastMath => "OpenMP -ffast-math",
            Peer::Cuda => "CUDA",
            Peer::Cublas => "cuBLAS",
            Peer::Cub => "CUB",
            Peer::Copy => "device copy",
            Peer::OpenAcc => "OpenACC",
            Peer::OpenCl => "bare OpenCL",
            Peer::PyTorch => "PyTorch",
            Peer::Compiled => "torch.compile",
        })
    }
}
