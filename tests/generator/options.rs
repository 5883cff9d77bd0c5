//! The command line.

use crate::Result;
use crate::loops::{Case, Family};
use std::ops::Range;
use std::path::PathBuf;

const USAGE: &str = "\
usage: campaign FIRST..END [OPTION].. | campaign SEED [OPTION]..
  --only A,B    keep the seeds of these families, as their files in loops/ are named
  --jobs N      run N loops at a time (default 1)
  --shrink N    shrink the first N loops that fail (default 3)
  --thorough    try every candidate schedule and setting on each loop, not one of them
  --quick       stop at the first set of data on which a loop runs kernels
  --copies      have the native back end work on copies
  --oclgrind    run under Oclgrind, at small sizes
  --show        print the loops
  --save DIR    build programs that run without cargo; they take --jobs, --thorough, --quick and --copies";

pub struct Options {
    pub seeds: Range<u64>,
    pub only: Option<Vec<Family>>,
    pub task: Task,
    pub jobs: usize,
    pub shrink: usize,
    pub thorough: bool,
    pub quick: bool,
    pub copies: bool,
    pub oclgrind: bool,
}

pub enum Task {
    Run,
    Show,
    Save(PathBuf),
}

impl Options {
    pub fn parse(arguments: impl Iterator<Item = String>) -> Result<Options> {
        Options::read(arguments).ok_or(USAGE.into())
    }

    /// The loops that are asked for, among these seeds.
    pub fn cases(&self, seeds: Range<u64>) -> impl Iterator<Item = Case> {
        let has = |all: &Vec<Family>, case: &Case| all.iter().any(|it| it.name == case.family.name);
        seeds.map(Case::new).filter(move |case| self.only.as_ref().is_none_or(|all| has(all, case)))
    }

    fn read(mut arguments: impl Iterator<Item = String>) -> Option<Options> {
        let seeds = arguments.next()?;
        let seeds = match seeds.split_once("..") {
            Some((first, end)) => first.parse().ok()?..end.parse().ok()?,
            None => seeds.parse().ok()?..seeds.parse::<u64>().ok()?.checked_add(1)?,
        };
        let task = Task::Run;
        let [thorough, quick, copies, oclgrind] = [false; 4];
        let mut options = Options {
            seeds,
            only: None,
            task,
            jobs: 1,
            shrink: 3,
            thorough,
            quick,
            copies,
            oclgrind,
        };
        while let Some(option) = arguments.next() {
            match option.as_str() {
                "--only" => {
                    options.only = Some(
                        arguments.next()?.split(',').map(Family::named).collect::<Option<_>>()?,
                    )
                }
                "--jobs" => options.jobs = arguments.next()?.parse().ok().filter(|&n| n > 0)?,
                "--shrink" => options.shrink = arguments.next()?.parse().ok()?,
                "--thorough" => options.thorough = true,
                "--quick" => options.quick = true,
                "--copies" => options.copies = true,
                "--oclgrind" => options.oclgrind = true,
                "--show" => options.task = Task::Show,
                "--save" => options.task = Task::Save(arguments.next()?.into()),
                _ => return None,
            }
        }
        (!options.seeds.is_empty()).then_some(options)
    }
}
