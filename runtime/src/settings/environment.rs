//! Reads the `OFFLOAD_*` variables.

use super::{Cache, Devices, Profile, Settings};
use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

/// A bad value in an `OFFLOAD_*` variable. Its message lists what is accepted.
///
/// ```
/// let error = "0,gpu".parse::<offload::Devices>().unwrap_err();
/// assert!(error.to_string().starts_with("OFFLOAD_DEVICE=\"0,gpu\" is not valid"));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SettingsError {
    variable: Variable,
    value: OsString,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Variable {
    name: &'static str,
    accepts: &'static str,
}

impl fmt::Display for SettingsError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Variable { name, accepts } = self.variable;
        write!(f, "{name}={:?} is not valid: expected {accepts}", self.value)
    }
}

impl std::error::Error for SettingsError {}

const DEVICE: Variable = Variable {
    name: "OFFLOAD_DEVICE",
    accepts: "`host`, `native`, `cpu`, `gpu`, `all`, an index, several indices such as `0,1`, or \
              part of a name",
};
const EMULATE: Variable = Variable { name: "OFFLOAD_EMULATE", accepts: "`gpu` or `off`" };
const MEMORY: Variable = Variable {
    name: "OFFLOAD_MEMORY",
    accepts: "a size above zero, such as `512M`, `512MiB`, `0.5G` or a number of bytes",
};
const PROFILE: Variable = Variable {
    name: "OFFLOAD_PROFILE",
    accepts: "`1` for a table, `0` for none, or the name of a file such as `trace.json`",
};
const KEEP: Variable = Variable { name: "OFFLOAD_KEEP", accepts: "a folder, or `off`" };
const CACHE: Variable = Variable { name: "OFFLOAD_CACHE", accepts: "a folder, `on` or `off`" };
const CANDIDATE: Variable = Variable { name: "OFFLOAD_CANDIDATE", accepts: "a number from 0" };

struct Environment<F>(F);

impl<F: Fn(&str) -> Option<OsString>> Environment<F> {
    /// `parse` gets the value as trimmed text, and as a path. An empty variable is as good as none.
    fn get<T: Default>(
        &self,
        variable: Variable,
        parse: impl FnOnce(&str, PathBuf) -> Option<T>,
    ) -> Result<T, SettingsError> {
        let value = self.0(variable.name).unwrap_or_default();
        let parsed = match value.to_string_lossy().trim() {
            "" => Some(T::default()),
            text => parse(text, PathBuf::from(&value)),
        };
        parsed.ok_or(SettingsError { variable, value })
    }

    fn switch(&self, name: &'static str) -> Result<bool, SettingsError> {
        let accepts = "`1`, `on`, `true` or `yes`, or `0`, `off`, `false` or `no`";
        self.get(Variable { name, accepts }, |text, _| switch(text))
    }
}

pub(super) fn read(variable: impl Fn(&str) -> Option<OsString>) -> Result<Settings, SettingsError> {
    let environment = Environment(variable);
    // The program may change its working folder before these are used.
    let anchored = |path: PathBuf| std::path::absolute(&path).unwrap_or(path);
    Ok(Settings {
        devices: environment.get(DEVICE, |text, _| text.parse().ok())?,
        strict: environment.switch("OFFLOAD_STRICT")?,
        emulate_gpu: environment.get(EMULATE, |text, _| match switch(text) {
            Some(false) => Some(false),
            _ => text.eq_ignore_ascii_case("gpu").then_some(true),
        })?,
        memory: environment.get(MEMORY, |text, _| size(text).map(Some))?,
        explain: environment.switch("OFFLOAD_EXPLAIN")?,
        profile: environment.get(PROFILE, |text, path| match switch(text) {
            Some(on) => Some(if on { Profile::Table } else { Profile::Off }),
            None => text.contains(['.', '/', '\\']).then(|| Profile::Trace(anchored(path))),
        })?,
        check: environment.switch("OFFLOAD_CHECK")?,
        keep: environment.get(KEEP, |text, path| match switch(text) {
            Some(on) => (!on).then_some(None),
            None => Some(Some(anchored(path))),
        })?,
        cache: environment.get(CACHE, |text, path| match switch(text) {
            Some(on) => Some(if on { Cache::User } else { Cache::Off }),
            None => Some(Cache::Folder(anchored(path))),
        })?,
        candidate: environment.get(CANDIDATE, |text, _| text.parse().ok().map(Some))?,
        failure: None,
    })
}

fn switch(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().as_str() {
        "1" | "on" | "true" | "yes" => Some(true),
        "0" | "off" | "false" | "no" => Some(false),
        _ => None,
    }
}

/// Every unit is a power of 1024, however it is spelt.
fn size(text: &str) -> Option<u64> {
    let digits = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
    let (number, unit) = text.split_at(digits);
    let shift = match unit.trim().to_ascii_lowercase().as_str() {
        "" | "b" => 0,
        "k" | "kb" | "kib" => 10,
        "m" | "mb" | "mib" => 20,
        "g" | "gb" | "gib" => 30,
        "t" | "tb" | "tib" => 40,
        _ => return None,
    };
    let bytes = number.parse::<f64>().ok()? * (1u64 << shift) as f64;
    (1.0..u64::MAX as f64).contains(&bytes).then_some(bytes as u64)
}

impl FromStr for Devices {
    type Err = SettingsError;

    fn from_str(text: &str) -> Result<Devices, SettingsError> {
        let indices = text.split(',').map(|index| index.trim().parse().ok()).collect();
        Ok(match (text.trim().to_lowercase().as_str(), indices) {
            ("" | "auto", _) => Devices::Automatic,
            ("host", _) => Devices::Host,
            ("native", _) => Devices::Native,
            ("cpu", _) => Devices::Cpu,
            ("gpu", _) => Devices::Gpu,
            ("all", _) => Devices::All,
            (_, Some(indices)) => Devices::Indices(indices),
            (name, None) if !name.contains(',') => Devices::Named(text.trim().to_owned()),
            _ => return Err(SettingsError { variable: DEVICE, value: text.into() }),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(name: &str, value: &str) -> Result<Settings, SettingsError> {
        read(|asked| (asked == name).then(|| value.into()))
    }

    #[test]
    fn sizes_are_taken_in_every_usual_spelling() {
        for text in ["512M", "512MiB", "512mb", "0.5G", " 512 m ", "524288k", "536870912"] {
            assert_eq!(with("OFFLOAD_MEMORY", text).unwrap().memory, Some(512 << 20), "{text}");
        }
    }

    #[test]
    fn letter_case_and_empty_values_do_not_matter() {
        assert!(with("OFFLOAD_EMULATE", "GPU").unwrap().emulate_gpu);
        assert!(with("OFFLOAD_STRICT", "True").unwrap().strict);
        assert_eq!(with("OFFLOAD_CACHE", "OFF").unwrap().cache, Cache::Off);
        assert_eq!(with("OFFLOAD_DEVICE", "Host").unwrap().devices, Devices::Host);
        assert_eq!(with("OFFLOAD_MEMORY", ""), Ok(Settings::default()));
    }

    #[test]
    fn a_bad_value_is_named_with_what_is_accepted() {
        let bad = [
            ("OFFLOAD_MEMORY", ["0", "-1G", "1.2.3M", "lots", "9999999999T"].as_slice()),
            ("OFFLOAD_DEVICE", &["0,", "cpu,gpu"]),
            ("OFFLOAD_EMULATE", &["1", "cpu"]),
            ("OFFLOAD_STRICT", &["2"]),
            ("OFFLOAD_EXPLAIN", &["please"]),
            ("OFFLOAD_CHECK", &["y e s"]),
            ("OFFLOAD_PROFILE", &["2", "tabel"]),
            ("OFFLOAD_KEEP", &["1"]),
        ];
        for (name, values) in bad {
            for value in values {
                let message = with(name, value).unwrap_err().to_string();
                assert!(message.starts_with(&format!("{name}={value:?} is not valid: expected ")));
            }
        }
    }
}
