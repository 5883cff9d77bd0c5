//! `OFFLOAD_CACHE`.

use crate::profile::row;
use crate::{on_emulated_gpu, smooth_once};
use std::ffi::OsStr;
use std::fs;

/// How many programs a new process builds, with this variable set.
fn builds(name: &str, value: impl AsRef<OsStr>) -> Option<u32> {
    let run = on_emulated_gpu()?.env(name, value).env("OFFLOAD_PROFILE", "1").run(smooth_once)?;
    assert!(!run.stderr.contains("warning"), "{run:?}");
    row(&run.stderr)["builds"].parse().ok()
}

#[test]
fn a_second_run_builds_nothing_and_damage_costs_one_build() {
    let folder = tempfile::tempdir().unwrap();
    let run = || builds("OFFLOAD_CACHE", folder.path());
    let (first, second) = (run(), run());
    for entry in fs::read_dir(folder.path()).unwrap() {
        let path = entry.unwrap().path();
        let mut bytes = fs::read(&path).unwrap();
        let near_the_end = bytes.len() - 9;
        bytes[near_the_end] ^= 0xff;
        fs::write(path, bytes).unwrap();
    }
    let [Some(a), Some(b), Some(c), Some(d)] = [first, second, run(), run()] else { return };
    assert_eq!([a, b, c, d], [1, 0, 1, 0]);
}

#[test]
fn a_cache_that_is_off_or_unwritable_costs_only_time() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let under_a_file = file.path().join("cache");
    let runs = [builds("OFFLOAD_CACHE", "off"), builds("OFFLOAD_CACHE", under_a_file)];
    let [Some(off), Some(unwritable)] = runs else { return };
    assert_eq!([off, unwritable], [1, 1]);
}

#[cfg(target_os = "linux")]
#[test]
fn the_default_is_the_users_cache_folder() {
    let folder = tempfile::tempdir().unwrap();
    let Some(built) = builds("XDG_CACHE_HOME", folder.path()) else { return };
    assert_eq!((built, fs::read_dir(folder.path().join("offload")).unwrap().count()), (1, 1));
}
