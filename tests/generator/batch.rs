//! Many loops in one program.

use crate::Result;
use crate::loops::Case;
use crate::options::Options;
use crate::toolchain::Toolchain;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub const FAILED: &str = "failed";

pub enum Verdict {
    /// With the harness's word for how.
    Agreed(String),
    Failed(String),
}

impl Verdict {
    pub fn heading(&self) -> String {
        match self {
            Verdict::Agreed(how) => how.clone(),
            Verdict::Failed(_) => FAILED.to_owned(),
        }
    }
}

/// By position in the batch.
pub type Verdicts = BTreeMap<usize, Verdict>;

pub struct Batch {
    program: PathBuf,
    /// The loops that did not compile, and were left out.
    rejected: Verdicts,
    /// The position of each loop of the program.
    included: Vec<usize>,
}

impl Batch {
    pub fn build(toolchain: &Toolchain, cases: &[Case]) -> Result<Batch> {
        let folder = toolchain.folder.path();
        let (file, program) = (folder.join("batch.rs"), folder.join("batch"));
        let checks =
            if cases[0].overflow_checks { "-Coverflow-checks=on" } else { "-Coverflow-checks=off" };
        let mut rejected = Verdicts::new();
        loop {
            let included: Vec<_> =
                (0..cases.len()).filter(|at| !rejected.contains_key(at)).collect();
            let (text, owners) = source(cases, &included);
            std::fs::write(&file, text)?;
            let rejections =
                toolchain.compile(&file, &program, &[checks, "-Cdebug-assertions=off"])?;
            let Some(first) = rejections.first() else {
                return Ok(Batch { program, rejected, included });
            };
            let before = rejected.len();
            for rejection in &rejections {
                if let Some(owner) =
                    rejection.lines.iter().find_map(|&line| *owners.get(line - 1)?)
                {
                    let why = format!("it does not compile: {}", rejection.message);
                    rejected.entry(owner).or_insert(Verdict::Failed(why));
                }
            }
            if rejected.len() == before {
                return Err(first.message.clone().into());
            }
        }
    }

    pub fn save(self, folder: &Path, number: usize) -> Result<Verdicts> {
        std::fs::create_dir_all(folder)?;
        std::fs::copy(&self.program, folder.join(format!("batch-{number}")))?;
        let saved = self.included.into_iter().map(|at| (at, Verdict::Agreed("saved".into())));
        Ok(saved.chain(self.rejected).collect())
    }

    pub fn run(self, options: &Options) -> Result<Verdicts> {
        self.run_with(options, &[])
    }

    /// The verdicts may end at the first failure.
    pub fn run_until_failure(self, options: &Options) -> Result<Verdicts> {
        self.run_with(options, &["--stop"])
    }

    fn run_with(self, options: &Options, flags: &[&str]) -> Result<Verdicts> {
        let mut command =
            Command::new(if options.oclgrind { Path::new("oclgrind") } else { &self.program });
        if options.oclgrind {
            // Its optimiser emits intrinsics, such as `llvm.abs`, that its interpreter lacks.
            command.args(["--data-races", "--build-options", "-cl-opt-disable"]);
            command.arg(&self.program).arg("--simulated");
            command.env("OFFLOAD_TESTS_MODES", "emulated");
        }
        command.args(["--jobs", &options.jobs.to_string()]).args(flags);
        // Each kernel is used once, so caches would only fill the disk.
        let cache = tempfile::tempdir()?;
        command.env("POCL_CACHE_DIR", cache.path());
        let output = command
            .args(options.thorough.then_some("--thorough"))
            .args(options.quick.then_some("--quick"))
            .args(options.copies.then_some("--copies"))
            .stderr(Stdio::inherit())
            .output()?;
        let mut verdicts = self.rejected;
        let mut reported = 0;
        for line in String::from_utf8_lossy(&output.stdout).lines() {
            let [number, _seed, word, detail] = line.splitn(4, '\t').collect::<Vec<_>>()[..] else {
                continue;
            };
            let verdict = match word {
                FAILED => Verdict::Failed(detail.replace("\\n", "\n")),
                _ => Verdict::Agreed(word.to_owned()),
            };
            verdicts.insert(self.included[number.parse::<usize>()?], verdict);
            reported += 1;
        }
        if flags.is_empty() && reported != self.included.len() {
            return Err(format!("a batch ended early, with {}", output.status).into());
        }
        Ok(verdicts)
    }
}

/// The program's text, and the case to which each of its lines belongs.
fn source(cases: &[Case], included: &[usize]) -> (String, Vec<Option<usize>>) {
    let mut lines = vec![("use harness::*; use offload::offload;".to_owned(), None)];
    let mut list = String::new();
    for &at in included {
        let Case { seed, may_conflict, source, .. } = &cases[at];
        lines.push((format!("mod case_{at} {{ use super::*;"), Some(at)));
        lines.extend(source.lines().chain(["}"]).map(|line| (line.to_owned(), Some(at))));
        list += &format!(
            "Case {{ seed: {seed}, may_conflict: {may_conflict}, run: case_{at}::case }},"
        );
    }
    lines.push((format!("fn main() -> std::process::ExitCode {{ supervise(&[{list}]) }}"), None));
    lines.into_iter().map(|(line, owner)| (line + "\n", owner)).unzip()
}
