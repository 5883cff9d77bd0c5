//! `OFFLOAD_KEEP`: writes a kernel's source, build log and binary.

use super::{Location, warn};
use offload_compiler::emit::Text;
use std::fs;
use std::path::Path;
use std::sync::Once;

/// The files are named after the loop, and after `digest`, which tells its programs apart.
pub(crate) fn write(
    folder: &Path,
    at: Location,
    digest: u64,
    (extension, text): (&str, &Text),
    log: &str,
    binary: Option<&[u8]>,
) {
    static WARNING: Once = Once::new();
    let file = Path::new(at.file).file_stem().unwrap_or_default().to_string_lossy();
    let file: String =
        file.chars().take(48).map(|c| if c.is_alphanumeric() { c } else { '_' }).collect();
    let path =
        |extension| folder.join(format!("{file}-{}-{:08x}.{extension}", at.line, digest as u32));
    let written = fs::create_dir_all(folder)
        .and_then(|()| fs::write(path(extension), &text.source))
        .and_then(|()| fs::write(path("log"), format!("options: {}\n{log}\n", text.options)))
        .and_then(|()| binary.map_or(Ok(()), |binary| fs::write(path("bin"), binary)));
    if let Err(error) = written {
        let folder = folder.display();
        WARNING.call_once(|| {
            warn(None, format_args!("OFFLOAD_KEEP: cannot write to {folder}: {error}"))
        });
    }
}
