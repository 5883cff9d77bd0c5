//! What is worked out once for a loop, and once for each set of its sizes.

use super::candidates::{Catalogue, Choices};
use super::estimate::Estimator;
use super::execute::LastLaunches;
use super::explain::Explained;
use super::passed::Passed;
use super::rounding::Rounding;
use super::worth::Worth;
use super::{Stop, guard, lines};
use crate::describe::shape::Shape;
use crate::fork;
use crate::memory::{Footprint, Operands};
use crate::place::{self, Places};
use crate::report::Location;
use crate::report::explain::Reported;
use offload_compiler::analysis::{self, Proof, Sizes, Window};
use offload_compiler::compose::Map;
use offload_compiler::compose::late::Uses;
use offload_compiler::facts::Described;
use offload_compiler::ir::{self, Atom, BufferId, Nest, PathId, Shown, Storage, Values, Var};
use offload_compiler::order::{self, Controls, Passes};
use offload_compiler::premise::{Oracle, Premises};
use offload_compiler::schedule::{self, Work};
use offload_compiler::syntax::CaptureId;
use offload_compiler::target::Needs;
use offload_compiler::types::Type;
use offload_compiler::{Id, Table, elaborate, simplify};
use smallvec::SmallVec;
use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// A loop remembers the plans of up to twice this many sets of sizes.
const GENERATION: usize = 256;

pub(crate) struct Prepared {
    pub at: Location,
    pub(crate) site: &'static Reported,
    pub nest: Nest,
    /// If the loop has an order, these run, and the nest only gives its range and its cost.
    pub(crate) passes: Option<Box<Passes<Prepared>>>,
    /// The values that plans depend on.
    relevant: Vec<Var>,
    /// The places that messages show, which the host reads for itself.
    pub(crate) shown: Vec<PathId>,
    /// The most operands that a printed line has, if the loop prints.
    pub(crate) line_operands: Option<usize>,
    pub(crate) rounding: Rounding,
    pub(crate) needs: Needs,
    pub(crate) estimator: Estimator,
    pub(crate) worth: Worth,
    pub(crate) catalogue: Catalogue,
    pub(crate) explained: Explained,
    /// It was put off once, and then the device would not run it.
    pub(crate) has_let_down: AtomicBool,
    map: OnceLock<Option<Map>>,
    uses: OnceLock<Uses>,
    plans: Mutex<Plans>,
    variants: Mutex<HashMap<Key, &'static Prepared>>,
}

/// What holds of a loop at one set of sizes, over all of it or over one window.
pub(crate) struct Plan {
    pub proof: Proof,
    pub window: Option<Window>,
    pub footprints: Table<BufferId, Footprint>,
    pub work: Work,
    pub(crate) choices: Choices,
    /// For some device, at the least.
    pub(crate) is_built: AtomicBool,
    pub(crate) last_launches: Mutex<Option<LastLaunches>>,
    pub(crate) passed: Passed,
}

type Planned = Result<Arc<Plan>, Stop>;
type Key = SmallVec<[u64; 24]>;

/// When `recent` is full it becomes `older`, so what is in use stays.
#[derive(Default)]
struct Plans {
    last: Option<(Key, Planned)>,
    recent: HashMap<Key, Planned>,
    older: HashMap<Key, Planned>,
}

impl Prepared {
    pub(crate) fn new(
        site: &'static Reported,
        described: &Described,
        oracle: &dyn Oracle,
    ) -> (Result<Prepared, Stop>, Premises) {
        let (nest, premises) = elaborate::elaborate(described, oracle);
        let captures = described.captures.len() + premises.columns.len();
        (Prepared::elaborated(site, nest, captures), premises)
    }

    fn elaborated(
        site: &'static Reported,
        nest: Result<Nest, elaborate::Refusal>,
        captures: usize,
    ) -> Result<Prepared, Stop> {
        let at = site.at;
        let mut nest = nest.map_err(|refusal| {
            let from = Location { file: refusal.file, line: refusal.line };
            let from = if from == at { String::new() } else { format!(" (at {from})") };
            Stop::Fallback(format!("{}{from}", refusal.message))
        })?;
        let prepare = |nest| {
            let mut nest = simplify::simplify(nest);
            let line_operands = lines::prepare(&mut nest);
            Prepared::of(site, nest, line_operands)
        };
        let passes = order::passes(&mut nest, &controls(captures));
        let passes = passes.map_err(Stop::Fallback)?.map(|passes| Box::new(passes.map(prepare)));
        Ok(Prepared { passes, ..prepare(nest) })
    }

    fn of(site: &'static Reported, nest: Nest, line_operands: Option<usize>) -> Prepared {
        let mut relevant = analysis::relevant(&nest);
        let others = nest.group.iter().chain([&nest.root.start, &nest.root.end]);
        relevant.extend(others.filter_map(|atom| atom.var()));
        relevant.sort();
        relevant.dedup();
        let arguments = nest.symbols.messages.values().flat_map(|message| &message.arguments);
        Prepared {
            at: site.at,
            site,
            passes: None,
            relevant,
            shown: arguments.filter_map(shown_place).collect(),
            line_operands,
            rounding: Rounding::of(&nest),
            needs: Needs::of(&nest),
            estimator: Estimator::new(&nest),
            worth: Worth::new(),
            catalogue: Catalogue::default(),
            explained: Explained::default(),
            has_let_down: AtomicBool::new(false),
            map: OnceLock::new(),
            uses: OnceLock::new(),
            plans: Mutex::default(),
            variants: Mutex::default(),
            nest,
        }
    }

    /// The same loop with a rewritten nest, which is made once for each `key` and never freed.
    pub(crate) fn variant(&self, key: &Key, rewrite: impl FnOnce() -> Nest) -> &'static Prepared {
        let mut variants = self.variants.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = variants.get(key) {
            return known;
        }
        let new = Box::leak(Box::new(Prepared::of(self.site, rewrite(), self.line_operands)));
        variants.entry(key.clone()).or_insert(new)
    }

    pub(crate) fn map(&self) -> Option<&Map> {
        fork::get_or_init(&self.map, || Map::of(&self.nest)).as_ref()
    }

    pub(crate) fn uses(&self) -> &Uses {
        fork::get_or_init(&self.uses, || Uses::of(&self.nest))
    }

    /// The values of the root's counter.
    pub(crate) fn range(&self, values: &Values) -> Range<u64> {
        let value = |atom| match atom {
            Atom::Const(constant) => constant.bits(),
            Atom::Var(var) => values[var].expect("the host knows the root's bounds").bits(),
        };
        value(self.nest.root.start)..value(self.nest.root.end)
    }

    /// The size of the slices that an `Array` or a region may keep on a device.
    pub(crate) fn resident_bytes(&self, places: &Places) -> u64 {
        let bytes = |buffer: &ir::Buffer| match buffer.storage {
            Storage::Slice(path) if place::is_resident(&places[path]) => {
                Some((places[path].len * buffer.element.plain_size()?) as u64)
            }
            _ => None,
        };
        self.nest.symbols.buffers.values().filter_map(bytes).sum()
    }

    pub(crate) fn plan(
        &self,
        values: &Values,
        operands: &Operands,
        window: Option<Window>,
    ) -> Planned {
        let sizes = || self.nest.symbols.buffers.ids().map(|buffer| operands.bytes(buffer) as u64);
        let mut key = Key::new();
        for &var in &self.relevant {
            key.push(values[var].map_or(0, |value| value.bits()));
        }
        sizes().for_each(|size| key.push(size));
        if let Some(Window { label, start, end }) = window {
            key.extend([label.0.into(), start, end]);
        }
        let plans = || self.plans.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = plans().find(&key) {
            return known;
        }
        let planned = guard::contained(|| self.analyse(values, &sizes().collect(), window));
        plans().add(key, planned.clone());
        planned
    }

    fn analyse(&self, values: &Values, sizes: &Sizes, window: Option<Window>) -> Planned {
        let proof = analysis::analyse(&self.nest, values, sizes, window)
            .map_err(|conflict| Stop::Fallback(conflict.message))?;
        let footprints =
            self.nest.symbols.buffers.iter().map(|(id, buffer)| match buffer.storage {
                Storage::Slice(_) | Storage::Inline { .. } => proof.footprint(id).clone(),
                _ => Footprint::default(),
            });
        let (footprints, work) = (footprints.collect(), schedule::work(&self.nest, &proof));
        let (choices, is_built, last_launches, passed) = Default::default();
        Ok(Arc::new(Plan {
            proof,
            window,
            footprints,
            work,
            choices,
            is_built,
            last_launches,
            passed,
        }))
    }
}

/// The captures that the passes of a loop with an order have after its own.
fn controls(captures: usize) -> Controls {
    let Type::Pointer { follow, .. } = <Vec<u64>>::__shape() else {
        unreachable!("a vector leads to its elements")
    };
    Controls { first: CaptureId::new(captures), carries: follow }
}

/// All that a value would give to a hash, so two keys are equal only if their values are.
pub(crate) fn key(value: impl Hash) -> Key {
    struct Words(Key);
    impl Hasher for Words {
        fn write(&mut self, bytes: &[u8]) {
            let word =
                |bytes: &[u8]| bytes.iter().fold(0, |word, &byte| word << 8 | u64::from(byte));
            self.0.extend(bytes.chunks(8).map(word));
        }

        fn finish(&self) -> u64 {
            unreachable!("the words themselves are the result")
        }
    }
    let mut words = Words(Key::new());
    value.hash(&mut words);
    words.0
}

impl Plans {
    fn find(&mut self, key: &Key) -> Option<Planned> {
        if let Some((last, planned)) = &self.last
            && last == key
        {
            return Some(planned.clone());
        }
        let planned = self.recent.get(key).or_else(|| self.older.get(key))?.clone();
        self.add(key.clone(), planned.clone());
        Some(planned)
    }

    fn add(&mut self, key: Key, planned: Planned) {
        if self.recent.len() >= GENERATION {
            self.older = std::mem::take(&mut self.recent);
        }
        self.recent.insert(key.clone(), planned.clone());
        self.last = Some((key, planned));
    }
}

fn shown_place(shown: &Shown) -> Option<PathId> {
    match shown {
        Shown::Host(path) => Some(*path),
        Shown::Option(payload) => shown_place(payload),
        _ => None,
    }
}
