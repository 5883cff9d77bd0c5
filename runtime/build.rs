//! Lets a program link without an OpenCL loader.
//!
//! `ocl` asks the linker for the loader. An empty archive of that name satisfies the request, and
//! `src/opencl/entry_points.rs` defines the entry points.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    // macOS always has the framework.
    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "macos") {
        return Ok(());
    }
    let msvc = env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|abi| abi == "msvc");
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(folder.join(if msvc { "OpenCL.lib" } else { "libOpenCL.a" }), "!<arch>\n")?;
    println!("cargo::rustc-link-search=native={}", folder.display());
    Ok(())
}
