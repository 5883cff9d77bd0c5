//! The profile as a table.

use super::Row;
use crate::report::{Bytes, Location, Time};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

const HEADINGS: [&str; 14] = [
    "loop", "calls", "plain", "builds", "build", "kernels", "kernel", "waits", "copies", "copy",
    "up", "down", "GB/s", "GFLOP/s",
];

/// The costliest loop comes first.
pub(super) fn render(rows: &BTreeMap<Option<Location>, Row>) -> String {
    let mut rows: Vec<_> = rows.iter().collect();
    rows.sort_by_key(|(_, row)| Reverse(row.kernel_time + row.copy_time));
    let mut lines = vec![HEADINGS.map(String::from)];
    lines.extend(rows.into_iter().map(|(at, row)| cells(*at, row)));
    let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max();
    let widths: [usize; HEADINGS.len()] = std::array::from_fn(|column| width(column).unwrap_or(0));
    let mut text = String::from("offload: profile\n");
    for line in &lines {
        text += &format!("{:<1$}", line[0], widths[0]);
        for (cell, width) in line.iter().zip(widths).skip(1) {
            text += &format!("  {cell:>width$}");
        }
        text.push('\n');
    }
    text
}

fn cells(at: Option<Location>, row: &Row) -> [String; HEADINGS.len()] {
    let or_dash = |shown: bool, text: String| if shown { text } else { "-".into() };
    let time = |time: Duration| or_dash(!time.is_zero(), Time(time).to_string());
    let bytes = |bytes: u64| or_dash(bytes > 0, Bytes(bytes).to_string());
    let rate = |mark: &str, amount: f64| {
        let nanoseconds = row.kernel_time.as_nanos() as f64;
        or_dash(amount > 0.0 && nanoseconds > 0.0, format!("{mark}{:.1}", amount / nanoseconds))
    };
    [
        at.map_or("(host code)".into(), |at| at.to_string()),
        row.calls.to_string(),
        row.plain_calls.to_string(),
        row.builds.to_string(),
        time(row.build_time),
        row.kernels.to_string(),
        time(row.kernel_time),
        row.waits.to_string(),
        row.copies.to_string(),
        time(row.copy_time),
        bytes(row.uploaded),
        bytes(row.downloaded),
        rate("", row.traffic.bytes),
        rate(if row.traffic.guessed { "~" } else { "" }, row.traffic.flops),
    ]
}
