//! Runs rustc against the libraries that cargo has built, so that a program costs one compilation.

use crate::Result;
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use tempfile::TempDir;

pub struct Toolchain {
    pub folder: TempDir,
    /// Where rustc finds the libraries.
    arguments: Vec<String>,
}

/// A compile error, and the lines that it points at.
pub struct Rejection {
    pub message: String,
    pub lines: Vec<usize>,
}

fn messages(output: &[u8]) -> Vec<Value> {
    output
        .split(|&byte| byte == b'\n')
        .filter_map(|line| serde_json::from_slice(line).ok())
        .collect()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

impl Toolchain {
    pub fn new() -> Result<Toolchain> {
        let package = Path::new(env!("CARGO_MANIFEST_DIR"));
        let mut cargo = Command::new(env!("CARGO"));
        // The same features as `tests/run` chooses, so that nothing is built twice.
        cargo.args(["build", "--quiet", "--workspace", "--all-features", "--test=generated"]);
        cargo.args((!cfg!(debug_assertions)).then_some("--release")).arg("--message-format=json");
        let output = cargo.current_dir(package).stderr(Stdio::inherit()).output()?;
        if !output.status.success() {
            return Err("cargo could not build the workspace".into());
        }
        let mut arguments = Vec::new();
        for message in messages(&output.stdout) {
            let paths = items(&message["linked_paths"]).filter_map(Value::as_str);
            arguments.extend(paths.map(|path| format!("-L{path}")));
            let mut files = items(&message["filenames"]).filter_map(Value::as_str);
            if let Some(name @ ("fastrand" | "offload" | "offload_tests")) =
                message["target"]["name"].as_str()
                && let Some(library) = files.find(|file| file.ends_with(".rlib"))
            {
                let folder = Path::new(library).parent().ok_or("a library has no folder")?;
                let folder =
                    if folder.ends_with("deps") { folder.into() } else { folder.join("deps") };
                arguments.push(format!("--extern={name}={library}"));
                arguments.push(format!("-Ldependency={}", folder.display()));
            }
        }
        let mut toolchain = Toolchain { folder: tempfile::tempdir()?, arguments };
        let harness = toolchain.folder.path().join("libharness.rlib");
        let flags = ["--crate-type=rlib", "--crate-name=harness", "-Copt-level=1"];
        let source = package.join("generator/harness/mod.rs");
        if let Some(rejection) = toolchain.compile(&source, &harness, &flags)?.first() {
            return Err(format!("the harness does not compile: {}", rejection.message).into());
        }
        toolchain.arguments.push(format!("--extern=harness={}", harness.display()));
        Ok(toolchain)
    }

    /// Gives no rejection if it succeeds.
    pub fn compile(&self, source: &Path, product: &Path, flags: &[&str]) -> Result<Vec<Rejection>> {
        let beside_cargo = Path::new(env!("CARGO")).with_file_name("rustc");
        let mut rustc =
            Command::new(if beside_cargo.exists() { beside_cargo } else { PathBuf::from("rustc") });
        rustc.args([
            "--edition=2024",
            "--cap-lints=allow",
            "--error-format=json",
            "-Cstrip=symbols",
        ]);
        let output =
            rustc.args(flags).args(&self.arguments).arg(source).arg("-o").arg(product).output()?;
        let errors =
            messages(&output.stderr).into_iter().filter(|message| message["level"] == "error");
        let rejections: Vec<_> = errors
            .map(|error| Rejection {
                message: error["rendered"].as_str().unwrap_or_default().to_owned(),
                lines: items(&error["spans"])
                    .filter(|span| span["file_name"].as_str() == source.to_str())
                    .filter_map(|span| Some(span["line_start"].as_u64()? as usize))
                    .collect(),
            })
            .collect();
        if rejections.is_empty() && !output.status.success() {
            return Err(format!("rustc failed: {}", String::from_utf8_lossy(&output.stderr)).into());
        }
        Ok(rejections)
    }
}
