//! Runs each example at a small size, in every mode. They check their own results.

use std::path::Path;
use std::process::{Command, Output};

use offload_tests::{Mode, driver_modes, has_device, modes};

fn output(command: &mut Command) -> (bool, String) {
    let Output { status, stdout, stderr } = command.output().expect("starting the example");
    (status.success(), String::from_utf8_lossy(&[stdout, stderr].concat()).into_owned())
}

/// What the command prints in each mode, with no loop left to the host.
fn in_every_mode(command: &mut Command) -> Vec<String> {
    let run = |mode| {
        let (succeeded, text) = output(command.envs(Mode::environment(mode)));
        assert!(succeeded, "{command:?} failed:\n{text}");
        text
    };
    modes().into_iter().map(run).collect()
}

fn shows_speed_ups(example: &str, arguments: &[&str]) -> Vec<String> {
    let texts = in_every_mode(Command::new(example).args(arguments));
    for text in &texts {
        assert!(text.contains("with transfers") && text.contains("without transfers"), "{text}");
        assert!(!text.contains("device: none"), "{text}");
    }
    texts
}

macro_rules! small_runs {
    ($($name:ident: $arguments:expr;)*) => {$(
        #[test]
        fn $name() {
            shows_speed_ups(env!(concat!("CARGO_BIN_EXE_", stringify!($name))), &$arguments);
        }
    )*};
}

small_runs! {
    vector_add: ["10007"];
    saxpy: ["10007", "--times", "2"];
    matmul: ["67"];
    diffusion: ["131", "--steps", "70"];
    nbody: ["301", "--steps", "2"];
    libor: ["300"];
    conjugate_gradients: ["9"];
}

#[test]
fn interop() {
    for mode in driver_modes() {
        let mut command = Command::new(env!("CARGO_BIN_EXE_interop"));
        let (succeeded, text) = output(command.arg("75").envs(mode.environment()));
        assert!(succeeded && text.contains("without transfers"), "{text}");
    }
}

#[test]
fn from_rayon() {
    for text in in_every_mode(Command::new(env!("CARGO_BIN_EXE_from_rayon")).arg("61")) {
        assert!(text.contains("as with rayon") && !text.contains("device: none"), "{text}");
    }
}

#[test]
fn himeno_gives_the_reference_residuals() {
    for (size, reference) in [("XS", 6.229796e-3), ("s", 3.296794e-3), ("M", 1.693459e-3)] {
        for text in shows_speed_ups(env!("CARGO_BIN_EXE_himeno"), &[size, "--sweeps", "1"]) {
            let line = text.lines().find_map(|it| it.strip_prefix("residual after 3 sweeps: "));
            let residual: f64 = line.expect("a residual").parse().unwrap();
            assert!((residual / reference - 1.0).abs() < 1e-3, "{size}: {residual}");
        }
    }
}

#[test]
fn path_tracer_draws_a_red_ball() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("balls.png");
    let arguments = ["27", "--samples", "8", "--output", path.to_str().unwrap()];
    if !shows_speed_ups(env!("CARGO_BIN_EXE_path_tracer"), &arguments).is_empty() {
        let [red, green, _] = image::open(path).unwrap().into_rgb8().get_pixel(10, 10).0;
        assert!(red / 2 > green, "{red} {green}");
    }
}

#[test]
fn flow_draws_both_turns() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a picture");
    let arguments = ["24", "--steps", "60", "--output", path.to_str().unwrap()];
    if !shows_speed_ups(env!("CARGO_BIN_EXE_flow"), &arguments).is_empty() {
        let picture = image::load_from_memory(&std::fs::read(path).unwrap()).unwrap().into_rgb8();
        assert_eq!(picture.dimensions(), (94, 22));
        assert!(
            picture.pixels().any(|it| it[0] > it[2]) && picture.pixels().any(|it| it[0] < it[2])
        );
    }
}

#[test]
fn devices_marks_the_chosen_one() {
    if has_device() {
        let (succeeded, text) = output(&mut Command::new(env!("CARGO_BIN_EXE_devices")));
        assert!(succeeded && text.contains("chosen"), "{text}");
    }
}

#[test]
fn an_example_runs_without_a_device() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_vector_add"));
    let (succeeded, text) = output(command.arg("100").env("OFFLOAD_DEVICE", "host"));
    assert!(succeeded && text.contains("device: none"), "{text}");
}

#[test]
fn a_bad_size_is_explained() {
    let (succeeded, text) = output(Command::new(env!("CARGO_BIN_EXE_diffusion")).arg("2"));
    assert!(!succeeded && text.contains("2 is not in 3..="), "{text}");
}

#[test]
fn the_script_lists_the_examples() {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("run");
    let (succeeded, text) = output(Command::new(script).arg("../no such example"));
    assert!(!succeeded && text.contains("himeno") && text.contains("benchmark"), "{text}");
}

#[cfg(feature = "mpi")]
mod mpi {
    use super::*;

    fn mpirun(ranks: usize) -> Command {
        let mut command = Command::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("mpirun"));
        command.arg(ranks.to_string());
        command
    }

    fn agrees_on_several_ranks(example: &str, arguments: &[&str]) {
        for ranks in [1, 2, 4].into_iter().filter(|_| offload_tests::has_program("mpirun")) {
            for text in in_every_mode(mpirun(ranks).arg(example).args(arguments)) {
                assert!(text.contains(&format!("of {ranks} ranks is the serial one")), "{text}");
            }
        }
    }

    #[test]
    fn diffusion() {
        agrees_on_several_ranks(env!("CARGO_BIN_EXE_mpi_diffusion"), &["101", "--steps", "30"]);
    }

    #[test]
    fn matmul() {
        agrees_on_several_ranks(env!("CARGO_BIN_EXE_mpi_matmul"), &["67"]);
    }
}
