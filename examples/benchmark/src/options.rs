//! The command line.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Parser, ValueEnum};
use serde::{Deserialize, Serialize};

use crate::{peer::Peer, probe::Probe, rows::Row};

/// Times offloaded loops beside their peers. OFFLOAD_DEVICE chooses the device.
#[derive(Parser)]
pub struct Options {
    /// Rows to run, by name; `matmul*` takes every row that starts so [default: all]
    filters: Vec<String>,
    /// Rows to leave out
    #[arg(long, value_delimiter = ',', value_name = "ROWS")]
    except: Vec<String>,
    /// Peers to leave out
    #[arg(long, value_delimiter = ',', value_name = "PEERS")]
    pub skip: Vec<Peer>,
    /// Time the offloaded loops without any peer
    #[arg(long)]
    pub alone: bool,
    /// Which rows, sizes and peers to use [default: by the device's kind]
    #[arg(long)]
    pub table: Option<Table>,
    /// Use tiny sizes, to check the outputs quickly; the ratios mean nothing
    #[arg(long)]
    pub small: bool,
    /// List the rows and stop
    #[arg(long)]
    pub list: bool,
    /// Give up on a row after this long
    #[arg(long, default_value_t = 180, value_name = "SECONDS")]
    pub timeout: u64,
    /// Write the table here, between its markers if the file has them
    #[arg(long, value_name = "FILE")]
    pub markdown: Option<PathBuf>,
    /// Draw the ratios here, as SVG
    #[arg(long, value_name = "FILE")]
    pub chart: Option<PathBuf>,
    /// Keep the compiled peers here, and use those that are there already
    #[arg(long, value_name = "DIR")]
    pub peers: Option<PathBuf>,
    /// Compile the GPU peers into this folder, for a machine that lacks a compiler, and stop
    #[arg(long, value_name = "DIR")]
    pub build_peers: Option<PathBuf>,
    #[arg(long, hide = true)]
    pub worker: Option<String>,
    #[arg(long, hide = true)]
    pub probe: Option<Probe>,
}

impl Options {
    /// The rows that the filters ask for.
    pub fn select(&self, mut rows: Vec<Row>) -> Result<Vec<Row>> {
        for filter in self.filters.iter().chain(&self.except) {
            if !rows.iter().any(|row| matches(filter, row)) {
                let names: Vec<_> = rows.iter().map(|row| &*row.name).collect();
                bail!("no row matches `{filter}`; the rows are {}", names.join(", "));
            }
        }
        let any = |filters: &[String], row: &Row| filters.iter().any(|f| matches(f, row));
        rows.retain(|row| self.filters.is_empty() || any(&self.filters, row));
        rows.retain(|row| !any(&self.except, row));
        Ok(rows)
    }
}

fn matches(filter: &str, row: &Row) -> bool {
    filter.strip_suffix('*').map_or(row.name == filter, |start| row.name.starts_with(start))
}

/// A set of rows, sizes and peers.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
pub enum Table {
    /// Ordinary slices, beside rayon and OpenMP
    Cpu,
    /// The same loops with no OpenCL, beside rayon as `cargo build --release` builds it
    Native,
    /// Resident arrays, beside CUDA
    Gpu,
}

impl Table {
    pub fn name(self) -> &'static str {
        match self {
            Table::Cpu => "cpu",
            Table::Native => "native",
            Table::Gpu => "gpu",
        }
    }
}
