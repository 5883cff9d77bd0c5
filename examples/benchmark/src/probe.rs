//! Measurements that need a process of their own, fresh or with other settings.

use std::ffi::OsStr;
use std::process::Stdio;

use anyhow::{Result, ensure};
use clap::ValueEnum;

use crate::peer::Peer;
use crate::rows::{costs, middling, out_of_core};

#[derive(Clone, Copy, ValueEnum)]
pub enum Probe {
    FirstCall,
    HostMemory,
    MiddlingOffload,
    MiddlingRayon,
    Streamed,
    Resident,
}

impl Probe {
    /// Runs the probe in a new process, and gives its figures.
    pub fn ask(self, small: bool, environment: &[(&str, &OsStr)]) -> Result<Vec<f64>> {
        let name = self.to_possible_value().expect("no probe is skipped");
        let mut command = crate::process::again()?;
        command.args(["--probe", name.get_name()]).args(small.then_some("--small"));
        let output = command.envs(environment.iter().copied()).stderr(Stdio::inherit()).output()?;
        ensure!(output.status.success(), "it ended with {}", output.status);
        Ok(serde_json::from_slice(&output.stdout)?)
    }
}

pub fn serve(probe: Probe, small: bool) -> Result<()> {
    let figures = match probe {
        Probe::FirstCall => costs::probe_first_call()?,
        Probe::HostMemory => costs::probe_host_memory(small)?,
        Probe::MiddlingOffload => middling::probe(Peer::Offload, small)?,
        Probe::MiddlingRayon => middling::probe(Peer::Rayon, small)?,
        Probe::Streamed => out_of_core::probe_streamed(small)?,
        Probe::Resident => out_of_core::probe_resident(small)?,
    };
    println!("{}", serde_json::to_string(&figures)?);
    Ok(())
}
