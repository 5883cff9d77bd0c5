//! Replaces parts of a failing loop by the simplest of their kind, for as long as it still fails.

use crate::Result;
use crate::batch::{Batch, Verdict};
use crate::loops::{Case, Part};
use crate::options::Options;
use crate::toolchain::Toolchain;
use std::collections::HashSet;

/// The simplifications that share one compilation.
const AT_ONCE: usize = 8;

pub fn shrink(
    toolchain: &Toolchain,
    options: &Options,
    mut case: Case,
    mut why: String,
) -> Result<(Case, String)> {
    let mut tried = HashSet::<Part>::new();
    loop {
        // A part comes before those inside it, so the largest go first.
        let untried = case.parts.iter().copied().filter(|part| !tried.contains(part));
        let parts: Vec<_> = untried.take(AT_ONCE).collect();
        if parts.is_empty() {
            return Ok((case, why));
        }
        let mut candidates: Vec<_> = parts.iter().map(|&part| case.without(part)).collect();
        let verdicts = Batch::build(toolchain, &candidates)?.run_until_failure(options)?;
        let failure = verdicts.into_iter().find_map(|(position, verdict)| match verdict {
            Verdict::Failed(why) => Some((position, why)),
            Verdict::Agreed(_) => None,
        });
        tried.extend(&parts[..failure.as_ref().map_or(parts.len(), |failure| failure.0 + 1)]);
        if let Some((position, still)) = failure {
            (case, why) = (candidates.swap_remove(position), still);
        }
    }
}
