//! Times offloaded loops beside their peers, checks every output, and prints the ratios.
//!
//! This process only supervises. The rows run in a worker, which is restarted if one crashes.

mod chart;
mod check;
mod clock;
mod contest;
mod data;
mod device;
mod everyday;
mod native;
mod options;
mod outcome;
mod peer;
mod probe;
mod process;
mod programs;
mod pytorch;
mod report;
mod rows;
mod supervisor;
mod worker;

use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;

use device::Device;
use options::{Options, Table};

fn main() -> Result<ExitCode> {
    process::remember_environment();
    let options = Options::parse();
    if let Some(probe) = options.probe {
        probe::serve(probe, options.small)?;
        return Ok(ExitCode::SUCCESS);
    }
    if let Some(orders) = &options.worker {
        worker::serve(serde_json::from_str(orders)?)?;
        return Ok(ExitCode::SUCCESS);
    }
    if let Some(directory) = &options.build_peers {
        native::build_all(directory)?;
        return Ok(ExitCode::SUCCESS);
    }

    let device = offload::device_name().context("no device: run `examples/run devices`")?;
    let table = match options.table {
        Some(table) => table,
        None if device == "native" => Table::Native,
        None if Device::chosen()?.is_gpu() => Table::Gpu,
        None => Table::Cpu,
    };
    let rows = options.select(rows::all(table))?;
    if options.list {
        rows.iter().for_each(|row| println!("{:24} {}", row.name, row.about));
        return Ok(ExitCode::SUCCESS);
    }

    let machine = report::machine(device, table, options.small);
    println!("{machine}\n{}", report::HEADING);
    let results = supervisor::run(&options, device, table, rows, |row, outcome| {
        println!("{}", report::line(row, outcome));
    })?;
    if let Some(summary) = report::summary(table, &results) {
        println!("{summary}");
    }
    if let Some(path) = &options.markdown {
        report::save(path, table, &report::markdown(&machine, table, &results))?;
    }
    if let Some(path) = &options.chart {
        let svg = chart::svg(device, &results);
        std::fs::write(path, svg).with_context(|| format!("writing {}", path.display()))?;
    }
    let sound = results.iter().all(|(_, outcome)| outcome.is_sound());
    Ok(if sound { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
