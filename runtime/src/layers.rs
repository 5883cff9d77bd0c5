//! Tests that the folders of this crate form no circle.

use std::fs;
use std::path::Path;

/// Each uses only those before it.
#[rustfmt::skip]
const LAYERS: [&str; 22] = [
    "stack", "fork", "settings", "backend", "report", "cache", "device", "memory", "holding", "place",
    "array", "describe", "random", "job", "split", "later", "time_block", "backlog", "launch", "region",
    "chain", "interop",
];

/// The lines of a file, or of all the files in a folder, that are no comments.
fn code(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| code(&entry.unwrap().path())).collect(),
        Err(_) => {
            let text = fs::read_to_string(path).unwrap();
            text.split_inclusive('\n').filter(|line| !line.trim_start().starts_with("//")).collect()
        }
    }
}

/// The first words of the paths that start at the crate's root.
fn used(code: &str) -> impl Iterator<Item = &str> {
    let is_gap = |letter: char| !letter.is_alphanumeric() && letter != '_';
    code.split("crate::").skip(1).flat_map(move |rest| {
        let end = if rest.starts_with('{') { rest.find('}') } else { rest.find(is_gap) };
        rest[..end.unwrap()].split(is_gap)
    })
}

#[test]
fn each_folder_uses_only_those_before_it() {
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("src")).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        if matches!(name, "lib" | "private" | "layers") {
            continue;
        }
        let level = LAYERS.iter().position(|&it| it == name).expect("every folder has a layer");
        let code = code(&path);
        let later: Vec<_> = used(&code).filter(|it| LAYERS[level + 1..].contains(it)).collect();
        assert!(later.is_empty(), "`{name}` uses {later:?}");
    }
}
