//! What only rustc's command line tells a macro. The macro runs inside rustc, and can read it.

use std::path::Path;
use std::sync::LazyLock;

static ARGUMENTS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let given = std::env::args_os().map(|argument| argument.to_string_lossy().into_owned());
    given.flat_map(unfolded).collect()
});

/// `@path` stands for the lines of that file.
fn unfolded(argument: String) -> Vec<String> {
    match argument.strip_prefix('@').map(std::fs::read_to_string) {
        Some(Ok(file)) => file.lines().map(str::to_owned).collect(),
        _ => vec![argument],
    }
}

/// The values of an option, whether joined to it or after it.
fn values<'a>(arguments: &'a [String], names: &'a [&str]) -> impl Iterator<Item = &'a str> {
    arguments.iter().enumerate().filter_map(move |(k, argument)| {
        match names.iter().find_map(|name| argument.strip_prefix(name))? {
            "" => arguments.get(k + 1).map(String::as_str),
            joined => Some(joined.trim_start_matches('=')),
        }
    })
}

/// `None` where overflow checks follow debug assertions.
pub fn overflow_checks() -> Option<bool> {
    static SETTING: LazyLock<Option<bool>> = LazyLock::new(|| overflow_checks_in(&ARGUMENTS));
    *SETTING
}

fn overflow_checks_in(arguments: &[String]) -> Option<bool> {
    let setting = |option: &str| {
        let (name, value) = option.split_once('=').unwrap_or((option, "on"));
        matches!(name, "overflow-checks" | "overflow_checks")
            .then(|| matches!(value, "y" | "yes" | "on" | "true"))
    };
    values(arguments, &["-C", "--codegen"]).filter_map(setting).last()
}

fn program() -> &'static str {
    ARGUMENTS.first().and_then(|it| Path::new(it).file_stem()?.to_str()).unwrap_or_default()
}

/// Whether this is a compiler, and not `rustdoc` or an editor, which only show the items.
pub fn lints_bodies() -> bool {
    program() != "rustdoc" && !program().starts_with("rust-analyzer")
}

pub fn is_clippy() -> bool {
    program() == "clippy-driver"
}

/// The name under which the crate being compiled knows the runtime.
pub fn runtime_name() -> &'static str {
    static NAME: LazyLock<&str> = LazyLock::new(|| runtime_in(&ARGUMENTS).unwrap_or("offload"));
    &NAME
}

fn runtime_in(arguments: &[String]) -> Option<&str> {
    values(arguments, &["--extern"]).find_map(|option| {
        let (name, path) = option.split_once('=')?;
        let stem = Path::new(path).file_stem()?.to_str()?;
        let library = stem.split_once('-').map_or(stem, |(library, _hash)| library);
        // Modifiers such as `priv:` come before the name.
        (library == "liboffload").then(|| name.rsplit(':').next())?
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        line.split(' ').map(str::to_owned).collect()
    }

    #[test]
    fn the_last_setting_of_overflow_checks_counts() {
        let setting = |line| overflow_checks_in(&words(line));
        assert_eq!(setting("rustc -C opt-level=3 overflow-checks.rs"), None);
        assert_eq!(setting("rustc -C overflow-checks=off -Coverflow_checks"), Some(true));
        assert_eq!(setting("rustc -C overflow-checks --codegen=overflow-checks=no"), Some(false));
    }

    #[test]
    fn the_runtime_is_found_by_its_file() {
        let line = "rustc --extern a=/t/liboffload_compiler-1.rmeta --extern priv:gpu=/t/liboffload-2f.rlib";
        assert_eq!(runtime_in(&words(line)), Some("gpu"));
        assert_eq!(runtime_in(&words("rustc --extern proc_macro")), None);
    }
}
