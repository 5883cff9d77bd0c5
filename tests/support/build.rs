//! Makes each page of the manual the documentation of a module, so that its Rust runs as doctests.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let root = Path::new(&env::var_os("CARGO_MANIFEST_DIR").unwrap()).join("..");
    println!("cargo::rerun-if-changed=../docs");
    let mut pages = vec![root.join("README.md")];
    for entry in fs::read_dir(root.join("docs"))? {
        pages.push(entry?.path());
    }
    pages.retain(|page| page.is_file() && page.extension().is_some_and(|it| it == "md"));
    let module = |page: &PathBuf| {
        let name = page.file_stem().unwrap().to_string_lossy().to_lowercase();
        let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        format!("#[doc = include_str!({page:?})]\nmod {name}_page {{}}\n")
    };
    let modules: String = pages.iter().map(module).collect();
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap()).join("manual.rs"), modules)
}
