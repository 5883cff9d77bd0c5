//! Runs part of a test in a new process, for what a process can set up or report only once.

use std::cell::Cell;
use std::ffi::OsStr;
use std::process::{Command, ExitStatus};

use crate::skip::POCL;
use crate::{Preload, has_program};

/// Tells a child which of its test's calls of [`Child::run`] it is there for.
const ROLE: &str = "OFFLOAD_TESTS_CHILD";
/// Separates the test harness's output from the work's.
const MARKER: &str = "-- the child's work begins --\n";

thread_local! {
    static CALLS: Cell<usize> = const { Cell::new(0) };
}

/// A new process that runs the calling test again, as far as one call of [`run`](Child::run).
///
/// It must be made on the test's own thread. It inherits no `OFFLOAD_*` setting.
pub struct Child {
    command: Option<Command>,
    /// Where Oclgrind reports.
    log: Option<tempfile::NamedTempFile>,
    _vendors: Option<tempfile::TempDir>,
    may_fail: bool,
}

/// What a child's work printed, and how the child ended.
#[derive(Debug)]
pub struct Finished {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Default for Child {
    fn default() -> Self {
        Child::new()
    }
}

impl Child {
    pub fn new() -> Child {
        Child::from_command(Command::new(test_binary()))
    }

    /// A child whose only device is Oclgrind, in the one mode `EmulatedGpu`. A data race or
    /// a stray access fails the test. Without Oclgrind the test is reported as skipped.
    pub fn under_oclgrind() -> Child {
        if !has_program("oclgrind") {
            return Child { command: None, log: None, _vendors: None, may_fail: false };
        }
        let log = tempfile::NamedTempFile::new().expect("creating Oclgrind's log");
        let mut command = Command::new("oclgrind");
        command.args(["--data-races", "--log"]).arg(log.path()).arg(test_binary());
        let child = Child { log: Some(log), ..Child::from_command(command) };
        // Only the GPU's shapes have barriers and local memory to get wrong.
        child.env("OFFLOAD_TESTS_MODES", "emulated").env("OFFLOAD_CACHE", "off")
    }

    fn from_command(mut command: Command) -> Child {
        for (name, _) in std::env::vars_os() {
            let text = name.to_string_lossy();
            if text.starts_with("OFFLOAD_") && !text.starts_with("OFFLOAD_TESTS_") {
                command.env_remove(&name);
            }
        }
        Child { command: Some(command), log: None, _vendors: None, may_fail: false }
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Child {
        if let Some(command) = &mut self.command {
            command.env(name, value);
        }
        self
    }

    pub fn preload(self, library: &Preload) -> Child {
        self.env("LD_PRELOAD", format!("{}:libOpenCL.so.1", library.0.display()))
    }

    /// Hides every driver but pocl, which shows these of its kinds of CPU device.
    pub fn with_pocl_alone(self, kinds: &str) -> Child {
        // Khronos's loader takes only a folder.
        let vendors = tempfile::tempdir().expect("creating a folder");
        std::fs::copy(POCL, vendors.path().join("pocl.icd")).expect("pocl is installed");
        let child = self.env("OCL_ICD_VENDORS", vendors.path().join(""));
        let child = child.env("OCL_ICD_FILENAMES", "").env("POCL_DEVICES", kinds);
        Child { _vendors: Some(vendors), ..child }
    }

    /// Makes the driver build every kernel anew.
    pub fn without_caches(self) -> Child {
        self.env("OFFLOAD_CACHE", "off").env("POCL_KERNEL_CACHE", "0")
    }

    /// Lets the child end with an error, for the test to look at.
    pub fn may_fail(self) -> Child {
        Child { may_fail: true, ..self }
    }

    /// Runs `work` in the child, which then exits. Gives `None` if that was skipped, or if this
    /// process is itself the child of a later call, which it must go on to reach.
    #[track_caller]
    pub fn run(self, work: impl FnOnce()) -> Option<Finished> {
        let call = CALLS.replace(CALLS.get() + 1).to_string();
        if let Some(role) = std::env::var_os(ROLE) {
            if role == *call {
                print!("{MARKER}");
                work();
                std::process::exit(0);
            }
            return None;
        }
        let thread = std::thread::current();
        let test = thread.name().expect("the harness names a test's thread after it");
        let mut command = self.command?;
        command.args([test, "--exact", "--nocapture", "--include-ignored"]).env(ROLE, call);
        // While another thread finds the devices, the loader's list of drivers may be cut short.
        offload::devices();
        let output = command.output().expect("starting the child");
        let [stdout, stderr] =
            [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
        let Some((_, stdout)) = stdout.split_once(MARKER) else {
            panic!("the child of `{test}` did not reach its work:\n{stdout}{stderr}");
        };
        let status = output.status;
        assert!(
            self.may_fail || status.success(),
            "the child ended with {status}:\n{stdout}{stderr}"
        );
        if let Some(log) = self.log {
            let log = std::fs::read_to_string(log.path()).expect("reading Oclgrind's log");
            let start: Vec<_> = log.lines().take(60).collect();
            assert!(log.trim().is_empty(), "Oclgrind reports:\n{}", start.join("\n"));
        }
        Some(Finished { status, stdout: stdout.to_owned(), stderr: stderr.into_owned() })
    }
}

pub(crate) fn is_child() -> bool {
    std::env::var_os(ROLE).is_some()
}

pub(crate) fn test_binary() -> std::path::PathBuf {
    std::env::current_exe().expect("finding the test binary")
}
