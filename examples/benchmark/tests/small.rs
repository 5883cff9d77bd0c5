//! Runs every row at a small size, which checks the outputs of the loops and of their peers.

use std::process::Command;

use offload_tests::{Mode, modes};

/// A driver takes a second to build each loop, and the tests of schedules have these kinds.
const EVERYDAY: &str = "everyday-*";

/// Runs some rows of a table, and gives its Markdown and its chart.
fn run(environment: &[(&str, &str)], table: &str, rows: &[&str]) -> [String; 2] {
    let folder = tempfile::tempdir().unwrap();
    let (markdown, chart) = (folder.path().join("table.md"), folder.path().join("chart.svg"));
    let mut command = Command::new(env!("CARGO_BIN_EXE_benchmark"));
    command.envs(environment.iter().copied()).args(rows);
    command.args(["--small", "--skip", "pytorch", "--table", table]);
    let output = command.arg("--markdown").arg(&markdown).arg("--chart").arg(&chart).output();
    let output = output.unwrap();
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(output.status.success(), "{environment:?}:\n{stdout}{stderr}");
    [markdown, chart].map(|file| std::fs::read_to_string(file).unwrap())
}

#[test]
fn every_row_gives_the_right_output() {
    for mode in modes() {
        let (table, rows): (_, &[_]) = match mode {
            Mode::Native => ("native", &[]),
            Mode::Cpu => ("cpu", &["--except", EVERYDAY]),
            Mode::EmulatedGpu => ("gpu", &["--except", EVERYDAY]),
            Mode::Gpu => ("gpu", &[]),
        };
        let [markdown, chart] = run(&mode.environment(), table, rows);
        assert!(markdown.contains("| `himeno` |") && chart.contains("saxpy-iterator"));
        assert_eq!(markdown.contains("| `everyday-argmax` |"), rows.is_empty());
        // Only rayon gives the everyday rows a ratio here.
        assert_eq!(markdown.contains("the geometric mean is"), mode == Mode::Native);
    }
}

#[test]
fn the_everyday_rows_give_it_on_resident_arrays_too() {
    if modes().contains(&Mode::Native) {
        let on_copies = [("OFFLOAD_DEVICE", "native"), ("OFFLOAD_EMULATE", "gpu")];
        let [markdown, _] = run(&on_copies, "gpu", &[EVERYDAY]);
        assert!(markdown.contains("| `everyday-argmax` |"));
    }
}
