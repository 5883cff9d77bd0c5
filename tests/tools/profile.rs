//! `OFFLOAD_PROFILE`.

use crate::{SMOOTH, assert_has, on_emulated_gpu, queued, smooth_once};
use offload_tests::*;
use serde_json::Value;
use std::collections::HashMap;
use std::fs;

/// The table's row for the smoothing loop, by heading.
pub fn row(report: &str) -> HashMap<&str, &str> {
    let cells = |start: &str| {
        let line = report.lines().find(|line| line.starts_with(start));
        let line = line.unwrap_or_else(|| panic!("no line starts with {start:?} in:\n{report}"));
        line.split("  ").map(str::trim).filter(|cell| !cell.is_empty())
    };
    cells("loop").zip(cells(&format!("tests/tools/main.rs:{SMOOTH}"))).collect()
}

#[test]
fn the_table_agrees_with_pocls_own_trace() {
    let trace = tempfile::NamedTempFile::new().unwrap();
    let Some(child) = on_emulated_gpu() else { return };
    let child = child.env("POCL_TRACING", "text").env("POCL_TRACING_OPT", trace.path());
    let Some(run) = child.env("OFFLOAD_PROFILE", "1").run(|| {
        (0..4).for_each(|_| smooth_once());
    }) else {
        return;
    };
    let (row, trace) = (row(&run.stderr), fs::read_to_string(trace.path()).unwrap());
    let count = |command: &str| queued(&trace, command);
    assert_eq!(row["kernels"], count("ndrange_kernel").to_string());
    assert_eq!(row["copies"], (count("read_buffer") + count("write_buffer")).to_string());
    assert_eq!([row["calls"], row["plain"], row["up"]], ["4", "0", "1.0 MiB"]);
    // Each cell takes two operations, and moves eight bytes.
    let [bytes, flops] = [row["GB/s"], row["GFLOP/s"]].map(|rate| rate.parse::<f64>().unwrap());
    assert!((bytes - 4.0 * flops).abs() <= 0.3 + bytes / 100.0, "{row:?}");
    assert_eq!(run.stdout, "");
}

#[test]
fn copies_that_several_threads_make_count_towards_their_loop() {
    let Some(child) = on_emulated_gpu() else { return };
    let large = || crate::smooth(&vec![0.0; 1 << 21], &mut vec![0.0; 1 << 21]);
    let Some(run) = child.env("OFFLOAD_PROFILE", "1").run(large) else { return };
    assert_eq!([row(&run.stderr)["up"], row(&run.stderr)["down"]], ["8.0 MiB"; 2]);
    assert!(!run.stderr.contains("(host code)"), "{run:?}");
}

#[test]
fn plain_calls_are_counted_without_a_device() {
    let child = Child::new().env("OFFLOAD_DEVICE", "host").env("OFFLOAD_PROFILE", "1");
    let Some(run) = child.run(smooth_once) else { return };
    let row = row(&run.stderr);
    assert_eq!([row["calls"], row["plain"], row["kernels"]], ["1", "1", "0"]);
}

#[test]
fn the_timeline_has_a_named_track_for_each_queue() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a \"trace\".json");
    let Some(child) = on_emulated_gpu() else { return };
    let Some(run) = child.env("OFFLOAD_PROFILE", &path).run(|| {
        smooth_once();
        std::thread::spawn(|| (0..2).for_each(|_| smooth_once())).join().unwrap();
    }) else {
        return;
    };
    assert_eq!((&*run.stdout, &*run.stderr), ("", ""));
    let trace: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    let kernels: Vec<_> = events.iter().filter(|event| event["cat"] == "kernel").collect();
    let [first, second, third] = kernels[..] else { panic!("{kernels:?}") };
    assert!(first["tid"] != second["tid"] && second["tid"] == third["tid"]);
    let [start, took, next] =
        [&second["ts"], &second["dur"], &third["ts"]].map(|time| time.as_f64().unwrap());
    assert!(took > 0.0 && start + took <= next);
    assert_eq!(first["name"], format!("kernel tests/tools/main.rs:{SMOOTH}"));
    for event in events {
        assert!(events.iter().any(|name| name["ph"] == "M" && name["tid"] == event["tid"]));
    }
    let uploads = events.iter().filter(|event| event["cat"] == "upload");
    assert_eq!(uploads.map(|event| event["args"]["bytes"].as_u64().unwrap()).sum::<u64>(), 3 << 18);
}

#[test]
fn a_timeline_that_cannot_be_written_is_a_warning() {
    let child = Child::new().env("OFFLOAD_PROFILE", "/nonexistent/trace.json");
    let Some(run) = child.run(smooth_once) else { return };
    assert_has(&run.stderr, &["warning", "/nonexistent/trace.json"]);
}
