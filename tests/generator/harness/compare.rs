//! Runs one case with the plain loops and on each device, and compares what comes out.

use super::{Case, Run};
use fastrand::Rng;
use offload::{Cache, Devices, Settings};
use offload_tests::{Mode, Panic, counting_kernels, on_host, panic_of};

/// How many sets of sizes and data a case gets.
const TRIALS: u64 = 2;
const CANDIDATES: usize = 4;

#[derive(Clone, Copy)]
pub struct Effort {
    pub thorough: bool,
    /// One trial that runs kernels in every mode is enough.
    pub quick: bool,
    /// The device is Oclgrind: slow, and without an exact division of `f32`.
    pub simulated: bool,
    /// The native back end works on copies, as a GPU does.
    pub copies: bool,
}

/// A setting that must not change any result.
#[derive(Clone, Copy, Debug)]
enum Variation {
    Candidate(usize),
    /// Too little memory for the arrays, so that they stream.
    Streamed,
    TwoDevices,
}

/// What a case did, from the least telling.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Agreement {
    /// Its loops were empty or in conflict, or the host foresaw their faults.
    Trivial,
    OnResults,
    OnFault,
}

impl Agreement {
    pub fn words(self) -> &'static str {
        match self {
            Agreement::Trivial => "stayed on the host",
            Agreement::OnResults => "agreed",
            Agreement::OnFault => "agreed on a fault",
        }
    }
}

type Outcome = Result<Run, Panic>;

pub fn compare(case: &Case, modes: &[Mode], effort: Effort) -> Result<Agreement, String> {
    let mut agreement = Agreement::Trivial;
    for trial in 0..TRIALS {
        let run =
            || outcome(case, Run::new(case.seed.wrapping_mul(TRIALS) + trial, effort.simulated));
        let plain = on_host(run);
        let strict = !case.may_conflict && !effort.simulated;
        let bytes = plain.as_ref().map_or(0, |run| run.bytes);
        let mut ran_everywhere = true;
        for &mode in modes {
            for variation in variations(case.seed, mode, effort) {
                let mut settings = settings(mode, strict, variation, bytes);
                if effort.copies && mode == Mode::Native {
                    settings = settings.emulate_gpu(true);
                }
                let (found, kernels) = settings.scope(|| counting_kernels(run));
                if let Some(difference) = difference(&plain, &found) {
                    return Err(format!("{mode:?}, {variation:?}, trial {trial}: {difference}"));
                }
                ran_everywhere &= kernels > 0;
                if kernels > 0 {
                    let now = if plain.is_ok() { Agreement::OnResults } else { Agreement::OnFault };
                    agreement = agreement.max(now);
                }
            }
        }
        if effort.quick && ran_everywhere {
            break;
        }
    }
    Ok(agreement)
}

fn outcome(case: &Case, mut run: Run) -> Outcome {
    let mut finished = false;
    let fault = panic_of(|| {
        (case.run)(&mut run);
        finished = true;
        panic!("there was no fault");
    });
    if finished { Ok(run) } else { Err(fault) }
}

/// Building a kernel is most of a case's time, so a case usually gets one variation.
fn variations(seed: u64, mode: Mode, effort: Effort) -> Vec<Variation> {
    let mut all: Vec<_> = (0..CANDIDATES).map(Variation::Candidate).collect();
    let copies = mode.copies() || effort.copies && mode == Mode::Native;
    all.extend(copies.then_some(Variation::Streamed));
    let has_two = mode != Mode::Native && !offload::devices().has_gpu();
    all.extend(has_two.then_some(Variation::TwoDevices));
    let mut rng = Rng::with_seed(seed);
    if effort.thorough {
        all
    } else {
        vec![all[if rng.bool() { 0 } else { rng.usize(..all.len()) }]]
    }
}

fn settings(mode: Mode, strict: bool, variation: Variation, bytes: usize) -> Settings {
    let settings = mode.settings().cache(Cache::Off).strict(strict);
    match variation {
        Variation::Candidate(number) => settings.candidate(number),
        // Not every loop can be cut into slabs.
        Variation::Streamed => settings.memory((bytes as u64 / 2).max(1 << 13)).strict(false),
        Variation::TwoDevices => settings.device(Devices::All),
    }
}

fn difference(plain: &Outcome, found: &Outcome) -> Option<String> {
    match (plain, found) {
        (Ok(plain), Ok(found)) => plain.results.iter().zip(&found.results).find_map(|(a, b)| {
            let ((name, plain), (_, found)) = (a, b);
            let at =
                (0..plain.len().max(found.len())).find(|&at| plain.get(at) != found.get(at))?;
            let (len, plain, found) = (plain.len(), plain.get(at), found.get(at));
            Some(format!("word {at} of {len} in `{name}` is {found:x?}, not {plain:x?}"))
        }),
        // A standard method's own panic names a line of the standard library.
        (Err(plain), Err(found))
            if plain.file.contains("/library/") && plain.message == found.message =>
        {
            None
        }
        (Err(plain), Err(found)) if plain == found => None,
        _ => {
            Some(format!("the fault is {:?}, not {:?}", found.as_ref().err(), plain.as_ref().err()))
        }
    }
}
