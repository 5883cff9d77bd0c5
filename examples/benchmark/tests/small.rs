//! Runs every row at a small size, which checks the outputs of the loops and of their peers.

use std::process::Command;

use offload_tests::{Mode, modes};

#[test]
fn every_row_gives_the_right_output() {
    for mode in modes() {
        let folder = tempfile::tempdir().unwrap();
        let (markdown, chart) = (folder.path().join("table.md"), folder.path().join("chart.svg"));
        let mut command = Command::new(env!("CARGO_BIN_EXE_benchmark"));
        command.envs(mode.environment()).args(["--small", "--skip", "pytorch", "--table"]);
        command.arg(match mode {
            Mode::Native => "native",
            Mode::Cpu => "cpu",
            Mode::EmulatedGpu | Mode::Gpu => "gpu",
        });
        let output = command.arg("--markdown").arg(&markdown).arg("--chart").arg(&chart).output();
        let output = output.unwrap();
        let [stdout, stderr] =
            [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
        assert!(output.status.success(), "{mode:?}:\n{stdout}{stderr}");
        let markdown = std::fs::read_to_string(markdown).unwrap();
        assert!(markdown.contains("| `himeno` |") && markdown.contains("| `everyday-argmax` |"));
        // Only rayon gives the everyday rows a ratio here.
        assert_eq!(markdown.contains("the geometric mean is"), !mode.copies());
        assert!(std::fs::read_to_string(chart).unwrap().contains("saxpy-iterator"));
    }
}
