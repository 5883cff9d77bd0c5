//! Libraries that a child loads before OpenCL, to change what its driver does.

use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Preload(pub(crate) PathBuf);

impl Preload {
    /// Compiles one file of Rust, whose path is given from the tests' folder. A child, which has
    /// the library already, does not.
    pub fn build(source: &str) -> Preload {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join(source);
        let name = source.file_name().expect("it names a file");
        let library = crate::child::test_binary().with_file_name(name).with_extension("so");
        if !crate::child::is_child() {
            // The same test may be running on another driver, with the library loaded.
            let folder = tempfile::tempdir_in(library.parent().unwrap()).unwrap();
            let built = folder.path().join("preload.so");
            let mut rustc = Command::new(Path::new(env!("CARGO")).with_file_name("rustc"));
            rustc.args(["--edition=2024", "--crate-type=cdylib", "-o"]).arg(&built).arg(source);
            assert!(rustc.status().expect("starting rustc").success());
            std::fs::rename(built, &library).expect("moving the library");
        }
        Preload(library)
    }
}
