//! Lets a program link where the linker has no OpenCL loader.
//!
//! The library finds its functions at run time, but `ocl` asks the linker for the loader outright.
//! If there is one, nothing is done here. If not, an empty archive satisfies the request, and
//! `src/backend/opencl/forward.rs` stands in for the functions that `ocl` or the program may call.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// Those on which Rust 1.88 has `global_asm!`.
const WITH_ASSEMBLER: [&str; 8] =
    ["x86", "x86_64", "arm", "aarch64", "riscv32", "riscv64", "loongarch64", "s390x"];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=LIBRARY_PATH");
    println!(r#"cargo::rustc-check-cfg=cfg(stand_in, values(none(), "hidden", "named"))"#);
    let folder = PathBuf::from(variable("OUT_DIR"));
    // macOS always has the framework.
    if variable("CARGO_CFG_TARGET_OS") == "macos" || links_with_loader(&folder)? {
        return Ok(());
    }
    let msvc = variable("CARGO_CFG_TARGET_ENV") == "msvc";
    fs::write(folder.join(if msvc { "OpenCL.lib" } else { "libOpenCL.a" }), "!<arch>\n")?;
    println!("cargo::rustc-link-search=native={}", folder.display());

    let is_elf =
        env::var_os("CARGO_CFG_UNIX").is_some() && variable("CARGO_CFG_TARGET_VENDOR") != "apple";
    let hides = is_elf && WITH_ASSEMBLER.iter().any(|it| variable("CARGO_CFG_TARGET_ARCH") == *it);
    println!("cargo::rustc-cfg=stand_in");
    println!(r#"cargo::rustc-cfg=stand_in="{}""#, if hides { "hidden" } else { "named" });
    Ok(())
}

fn variable(name: &str) -> OsString {
    env::var_os(name).unwrap_or_default()
}

/// Links an empty program as cargo would.
fn links_with_loader(folder: &Path) -> io::Result<bool> {
    let source = folder.join("probe.rs");
    fs::write(&source, r#"#[link(name = "OpenCL")] extern "system" {} fn main() {}"#)?;
    let mut rustc = Command::new(variable("RUSTC"));
    let flags = variable("CARGO_ENCODED_RUSTFLAGS");
    rustc.args(flags.to_string_lossy().split_terminator('\x1f'));
    if let Some(linker) = env::var_os("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={}", linker.display()));
    }
    rustc.args(["--cap-lints=allow", "--target"]).arg(variable("TARGET"));
    Ok(rustc.arg("--out-dir").arg(folder).arg(source).output()?.status.success())
}
