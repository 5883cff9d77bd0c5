//! Starts this program again, as a worker or a probe.

use std::ffi::OsString;
use std::process::Command;
use std::sync::LazyLock;

/// Some OpenCL loaders cut their list of drivers short in place, and would hide a GPU from children.
static ENVIRONMENT: LazyLock<Vec<(OsString, OsString)>> =
    LazyLock::new(|| std::env::vars_os().collect());

/// Must come before any use of OpenCL.
pub fn remember_environment() {
    LazyLock::force(&ENVIRONMENT);
}

/// This program, with the environment that this process began with.
pub fn again() -> std::io::Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.envs(ENVIRONMENT.iter().cloned());
    Ok(command)
}
