//! Packages the three crates, and builds a user's programs on them outside the checkout.

#[cfg(target_os = "linux")]
mod neighbours;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const CRATES: [&str; 3] = ["offload-compiler", "offload-macros", "offload-rs"];
const VERSION: &str = env!("CARGO_PKG_VERSION");

#[track_caller]
fn output(command: &mut Command) -> (String, String) {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [out, err] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(output.status.success(), "{command:?}: {err}");
    (out, err)
}

fn cargo(folder: &Path, target: &Path) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(folder).env("CARGO_TARGET_DIR", target);
    command
}

/// Unpacks the packages into `folder`, and returns the lines that patch them in.
fn unpack(checkout: &Path, target: &Path, folder: &Path) -> String {
    let packages = CRATES.iter().flat_map(|name| ["--package", name]);
    output(
        cargo(checkout, target).args(["package", "--no-verify", "--allow-dirty"]).args(packages),
    );
    let patch = |name: &&str| {
        let package = format!("{name}-{VERSION}");
        let archive = target.join("package").join(format!("{package}.crate"));
        // Every packaged file has one date, by which cargo would keep an earlier build of it.
        output(Command::new("tar").arg("xmf").arg(archive).current_dir(folder));
        for file in ["LICENSE-MIT", "LICENSE-APACHE", "README.md"] {
            assert!(folder.join(&package).join(file).exists(), "{package} lacks {file}");
        }
        format!("{name} = {{ path = \"{package}\" }}\n")
    };
    CRATES.iter().map(patch).collect()
}

/// Writes a crate that knows the library as `gpu` if its edition is 2021, and else as `offload`.
fn user_crate(folder: &Path, edition: &str) {
    let (name, dependency) = match edition {
        "2021" => ("gpu", format!("gpu = {{ package = \"offload-rs\", version = \"{VERSION}\" }}")),
        _ => ("offload", format!("offload-rs = \"{VERSION}\"")),
    };
    let routines = if edition == "2021" { "" } else { "user2021 = { path = \"../user2021\" }" };
    let root = folder.join(format!("user{edition}"));
    fs::create_dir_all(root.join("src")).unwrap();
    let manifest = format!(
        "[package]\nname = \"user{edition}\"\nversion = \"1.0.0\"\nedition = \"{edition}\"\n\
         [dependencies]\n{dependency}\n{routines}\n"
    );
    fs::write(root.join("Cargo.toml"), manifest).unwrap();
    let write =
        |file, text: &str| fs::write(root.join("src").join(file), text.replace("library", name));
    write("main.rs", include_str!("user/main.rs")).unwrap();
    if edition == "2021" {
        write("lib.rs", include_str!("user/lib.rs")).unwrap();
    }
}

#[test]
fn the_packages_serve_a_crate_outside_the_checkout() {
    let checkout = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("..");
    let target = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("packaging");
    let (outside, no_platform) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let folder = outside.path();
    let patches = unpack(&checkout, &target, folder);
    let workspace = format!(
        "[workspace]\nmembers = [\"user*\"]\nexclude = {:?}\nresolver = \"3\"\n\
         [profile.dev]\ndebug = false\n[patch.crates-io]\n{patches}",
        CRATES.map(|name| format!("{name}-{VERSION}"))
    );
    fs::write(folder.join("Cargo.toml"), workspace).unwrap();
    fs::copy(checkout.join("Cargo.lock"), folder.join("Cargo.lock")).unwrap();
    ["2021", "2024"].into_iter().for_each(|edition| user_crate(folder, edition));
    output(cargo(folder, &target).arg("build"));

    for name in ["user2021", "user2024"] {
        let program = target.join("debug").join(name);
        if cfg!(target_os = "linux") {
            let (libraries, _) = output(Command::new("ldd").arg(&program));
            assert!(libraries.contains("libc") && !libraries.contains("OpenCL"), "{libraries}");
        }
        let run = |variable: &str, value: &std::ffi::OsStr| {
            output(Command::new(&program).env_remove("OFFLOAD_DEVICE").env(variable, value))
        };
        assert_eq!(run("OCL_ICD_VENDORS", no_platform.path().as_ref()).0, "[3, 9, 15] 27\n");
        if offload_tests::has_device() {
            assert_eq!(run("OFFLOAD_STRICT", "1".as_ref()).0, "[3, 9, 15] 27\n");
        }
    }
    #[cfg(target_os = "linux")]
    neighbours::are_left_as_they_were(folder, &target);
}
