//! The results as text and as Markdown.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::everyday::PREFIX;
use crate::options::Table;
use crate::outcome::{Entry, Outcome};
use crate::peer::Peer;
use crate::rows::{NATIVE_MEAN, NATIVE_TARGET, Row};

pub const HEADING: &str =
    "row                            offload   ratio  against       target        peers";

/// Says what the figures were measured on.
pub fn machine(device: &str, table: Table, small: bool) -> String {
    let threads = rayon::current_num_threads();
    let mut text = format!("Device: {device}. Host: {threads} threads.");
    if table == Table::Cpu && option_env!("BENCHMARK_NATIVE").is_none() {
        text += " The Rust peers may not be built for this CPU: use `examples/run benchmark`.";
    }
    if table == Table::Native && option_env!("BENCHMARK_NATIVE").is_some() {
        text += " The Rust peers are built for this CPU, as `cargo build --release` would not.";
    }
    if small || cfg!(debug_assertions) {
        text += " With small sizes or a debug build, the ratios mean nothing.";
    }
    text
}

/// A row's columns.
#[derive(Default)]
struct Cells {
    offload: String,
    ratio: String,
    against: String,
    target: String,
    peers: String,
}

fn cells(row: &Row, outcome: &Outcome) -> Cells {
    let (unit, entries) = match outcome {
        Outcome::Rates { unit, entries } => (unit, entries),
        Outcome::Figure(text) => return Cells { peers: text.clone(), ..Cells::default() },
        Outcome::Failed(why) => {
            return Cells { offload: "FAILED".into(), peers: why.clone(), ..Cells::default() };
        }
    };
    let describe = |(peer, entry): &(Peer, Entry)| match entry {
        Entry::Rate(_) if *peer == Peer::Offload => None,
        Entry::Rate(rate) => Some(format!("{peer} {}", unit.show(*rate))),
        Entry::Missing(why) => Some(format!("{peer} is missing ({why})")),
        Entry::Wrong(why) => Some(format!("{peer} is WRONG: {why}")),
    };
    let mut cells = Cells {
        offload: outcome.rate(Peer::Offload).map_or("WRONG".into(), |rate| unit.show(rate)),
        target: row.target.map(|target| format!("{target:.2}×")).unwrap_or_default(),
        peers: entries.iter().filter_map(describe).collect::<Vec<_>>().join("; "),
        ..Cells::default()
    };
    if let Some((peer, ratio)) = outcome.ratio(row.against) {
        (cells.ratio, cells.against) = (format!("{ratio:.2}×"), peer.to_string());
        cells.target += row.target.map_or("", |it| if ratio >= it { " met" } else { " short" });
    }
    cells
}

pub fn line(row: &Row, outcome: &Outcome) -> String {
    if let Outcome::Figure(text) = outcome {
        return format!("{:24}{text}", row.name);
    }
    let Cells { offload, ratio, against, target, peers } = cells(row, outcome);
    format!("{:24}{offload:>14} {ratio:>7}  {against:13} {target:13} {peers}", row.name)
}

/// The geometric mean and the worst of the everyday rows' ratios, if there are any. In the native
/// table they are of all the rows that are timed beside rayon, but for the cost of a launch.
pub fn summary(table: Table, results: &[(Row, Outcome)]) -> Option<String> {
    let (counts, kind): (fn(&Row) -> bool, _) = match table {
        Table::Native => {
            (|row| row.against == [Peer::Rayon] && row.name != "launch", "rows beside rayon".into())
        }
        _ => (|row| row.name.starts_with(PREFIX), format!("`{PREFIX}*` rows")),
    };
    let rows = || results.iter().filter(|(row, _)| counts(row));
    let ratios: Vec<_> =
        rows().filter_map(|(row, it)| Some((&row.name, it.ratio(row.against)?.1))).collect();
    let (name, worst) = ratios.iter().min_by(|a, b| a.1.total_cmp(&b.1))?;
    let mean = (ratios.iter().map(|it| it.1.ln()).sum::<f64>() / ratios.len() as f64).exp();
    let (counted, all) = (ratios.len(), rows().count());
    let which =
        if counted == all { format!("the {all}") } else { format!("{counted} of the {all}") };
    let targets = format!(" The targets are {NATIVE_MEAN:.2}× and {NATIVE_TARGET:.2}×.");
    let targets = if table == Table::Native { &targets } else { "" };
    Some(format!(
        "Over {which} {kind} the geometric mean is {mean:.2}×, \
         and the worst is `{name}` at {worst:.2}×.{targets}"
    ))
}

pub fn markdown(machine: &str, table: Table, results: &[(Row, Outcome)]) -> String {
    let mut text = format!("{machine}\n\n");
    text += "| row | work | offload | ratio | against | target | peers and notes |\n";
    text += "|---|---|--:|--:|---|---|---|\n";
    for (row, outcome) in results {
        let Cells { offload, ratio, against, target, peers } = cells(row, outcome);
        let peers = peers.replace('|', "\\|").replace('\n', " ");
        let (name, about) = (&row.name, &row.about);
        text += &format!("| `{name}` | {about} | {offload} | {ratio} | {against} ");
        text += &format!("| {target} | {peers} |\n");
    }
    text + &summary(table, results).map(|it| format!("\n{it}\n")).unwrap_or_default()
}

/// Puts `markdown` between the table's markers in the file, adding them at its end if need be.
pub fn save(path: &Path, table: Table, markdown: &str) -> Result<()> {
    let page = if path.exists() { fs::read_to_string(path)? } else { String::new() };
    fs::write(path, splice(&page, table, markdown))
        .with_context(|| format!("writing {}", path.display()))
}

fn splice(page: &str, table: Table, markdown: &str) -> String {
    let [open, close] = ["", "/"].map(|slash| format!("<!-- {slash}{} table -->\n", table.name()));
    let (before, rest) = page.split_once(&open).unwrap_or((page, ""));
    let after = rest.split_once(&close).map_or(rest, |(_, after)| after);
    format!("{before}{open}{markdown}{close}{after}")
}

#[test]
fn a_table_replaces_only_its_own_part_of_a_page() {
    let page = splice(&splice("Intro\n", Table::Cpu, "old\n"), Table::Gpu, "other\n");
    assert_eq!(splice(&page, Table::Cpu, "new\n"), page.replace("old", "new"));
    assert!(page.starts_with("Intro\n") && page.contains("old") && page.contains("other"));
}

#[test]
fn the_summary_counts_everyday_rows_and_owns_up_to_those_without_a_ratio() {
    let beside_rayon = |ratio| {
        let entries = vec![(Peer::Offload, Entry::Rate(ratio)), (Peer::Rayon, Entry::Rate(1.0))];
        Outcome::Rates { unit: crate::outcome::Unit::Bytes, entries }
    };
    let other = crate::rows::all(Table::Cpu).into_iter().take(1);
    let outcomes =
        [0.1, 8.0, 0.5].map(beside_rayon).into_iter().chain([Outcome::Failed("".into())]);
    let results: Vec<_> = other.chain(crate::everyday::rows(Table::Cpu)).zip(outcomes).collect();
    let expected = format!(
        "Over 2 of the 3 `everyday-*` rows the geometric mean is 2.00×, \
         and the worst is `{}` at 0.50×.",
        results[2].0.name
    );
    assert_eq!(summary(Table::Cpu, &results), Some(expected));
    assert_eq!(summary(Table::Cpu, &results[..1]), None);
}
