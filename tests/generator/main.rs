//! Generates random loops, builds them with the real macro, and compares each device with the
//! plain loop. A seed names a loop. What fails is shrunk and printed.

mod batch;
mod loops;
mod options;
mod shrink;
mod toolchain;

use batch::{Batch, Verdict};
use loops::Case;
use options::{Options, Task};
use std::collections::BTreeMap;
use std::process::ExitCode;
use std::time::Instant;
use toolchain::Toolchain;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The source of two programs: enough for each to repay its link, and little enough for rustc to stay
/// small.
const SOURCE_BYTES: usize = 1 << 20;

fn main() -> ExitCode {
    match Options::parse(std::env::args().skip(1)).and_then(|options| run(&options)) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}

/// Says whether every loop agreed.
fn run(options: &Options) -> Result<bool> {
    if let Task::Show = options.task {
        options.cases(options.seeds.clone()).for_each(|case| println!("{}", case.source));
        return Ok(true);
    }
    let toolchain = Toolchain::new()?;
    let (started, mut counts, mut shrunk) = (Instant::now(), BTreeMap::<_, u64>::new(), 0);
    for (number, cases) in batches(options).enumerate() {
        let batch = Batch::build(&toolchain, &cases)?;
        let verdicts = match &options.task {
            Task::Save(folder) => batch.save(folder, number)?,
            _ => batch.run(options)?,
        };
        for (position, verdict) in verdicts {
            *counts.entry(verdict.heading()).or_default() += 1;
            let Verdict::Failed(why) = verdict else { continue };
            let case = &cases[position];
            println!("seed {} fails: {why}", case.seed);
            if shrunk < options.shrink {
                shrunk += 1;
                let (case, why) = shrink::shrink(&toolchain, options, case.clone(), why)?;
                println!("{}shrunk, it fails so: {why}\n", case.source);
            }
        }
        let counts: Vec<_> = counts.iter().map(|(what, count)| format!("{count} {what}")).collect();
        println!("after {:.0?}: {}", started.elapsed(), counts.join(", "));
    }
    Ok(!counts.contains_key(batch::FAILED))
}

/// Overflow checks are on or off for a whole program, so loops are grouped by them.
fn batches(options: &Options) -> impl Iterator<Item = Vec<Case>> {
    let mut cases = options.cases(options.seeds.clone()).peekable();
    let groups = std::iter::from_fn(move || {
        cases.peek()?;
        let mut bytes = 0;
        let group = std::iter::from_fn(|| {
            cases.next_if(|_| bytes < SOURCE_BYTES).inspect(|case| bytes += case.source.len())
        });
        Some(<[Vec<Case>; 2]>::from(group.partition(|case| case.overflow_checks)))
    });
    groups.flatten().filter(|cases| !cases.is_empty())
}
