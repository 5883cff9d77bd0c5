//! Seeded batches of random loops agree with the plain loop. `generator/` writes and runs them.

use offload_tests::{has_device, has_program};
use std::process::Command;

// Generated programs link to it. Here it is only formatted and linted.
#[allow(dead_code, unused_imports)]
#[path = "../generator/harness/mod.rs"]
mod harness;

/// Runs a campaign, and gives the number of loops whose kernels agreed with the plain loop.
fn agreeing(arguments: &[&str]) -> u32 {
    let output = Command::new(env!("CARGO_BIN_EXE_campaign")).args(arguments).output().unwrap();
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(output.status.success(), "{stdout}{stderr}");
    let (_, counts) = stdout.lines().last().and_then(|line| line.split_once(": ")).unwrap();
    let counts = counts.split(", ").filter_map(|count| count.split_once(" agreed"));
    counts.map(|(count, _)| count.parse::<u32>().unwrap()).sum()
}

#[test]
fn a_batch_agrees_in_each_mode() {
    if has_device() {
        assert!(agreeing(&["0..32", "--shrink", "0", "--jobs", "2"]) >= 24);
    }
}

#[test]
fn a_batch_has_no_race_and_no_stray_access() {
    if has_program("oclgrind") {
        assert!(agreeing(&["32..96", "--shrink", "0", "--oclgrind"]) >= 40);
    }
}
