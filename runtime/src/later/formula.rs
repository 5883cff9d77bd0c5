//! The value of a scalar, in terms of what loops have left or will leave.

use crate::holding::pending;
use crate::memory::{Access, Storage, or_panic};
use crate::report::{Location, profile};
use offload_compiler::compose::{self, Term};
use offload_compiler::scalar::Constant;
use smallvec::SmallVec;
use std::sync::{Arc, OnceLock};

/// Each item of a kernel works a formula out for itself, so one that is longer is not built on.
const MAX_TERMS: usize = 24;

/// What the reductions of one call of a loop come to: a word for each.
pub(crate) struct Totals {
    at: Location,
    /// It is empty while the loop is recorded and has not run.
    words: OnceLock<Words>,
}

enum Words {
    Device(Arc<Storage>),
    Host(Vec<u64>),
}

#[derive(Default)]
pub struct Formula {
    pub(super) terms: SmallVec<[Term; 8]>,
    /// The leaves of the two kinds, in order.
    pub(super) given: SmallVec<[Constant; 4]>,
    pub(super) totals: SmallVec<[Arc<Totals>; 2]>,
    /// The statements and the loops that it comes from.
    sites: SmallVec<[usize; 4]>,
}

impl Totals {
    pub fn on_device(at: Location, storage: Arc<Storage>) -> Arc<Totals> {
        Arc::new(Totals { at, words: Words::Device(storage).into() })
    }

    /// Those of a loop in the current backlog, which must [`deliver`](Totals::deliver) them if
    /// anything else still has them.
    pub fn awaited(at: Location) -> Arc<Totals> {
        Arc::new(Totals { at, words: OnceLock::new() })
    }

    pub fn deliver(&self, words: Vec<u64>) {
        self.words.get_or_init(|| Words::Host(words));
    }

    pub(super) fn storage(&self) -> Option<&Arc<Storage>> {
        match self.words.get()? {
            Words::Device(storage) => Some(storage),
            Words::Host(_) => None,
        }
    }

    #[track_caller]
    fn word(&self, index: usize) -> u64 {
        if self.words.get().is_none() {
            pending::flush();
        }
        match self.words.get().expect("the loop has run") {
            Words::Host(words) => words[index],
            Words::Device(storage) => {
                if !storage.allows(Access::Read) {
                    let _row = profile::attribute(self.at);
                    profile::wait(Some(self.at));
                    or_panic(storage.prepare(&(0..storage.bytes()), Access::Read));
                }
                assert!(8 * index < storage.bytes());
                // SAFETY: the word lies in the storage and is current, and nothing writes it.
                unsafe { storage.address().cast::<u64>().add(index).read() }
            }
        }
    }
}

impl Formula {
    /// An empty one, for the statement or the loop that `site` stands for.
    pub(super) fn at(site: usize) -> Formula {
        Formula { sites: [site].into_iter().collect(), ..Formula::default() }
    }

    pub(super) fn push_given(&mut self, value: Constant) {
        self.terms.push(Term::Given(value.ty()));
        self.given.push(value);
    }

    /// Adds an operand. One that comes from the same site is waited for instead: a value that feeds
    /// itself would have a new shape in each round, and each shape needs a kernel.
    #[track_caller]
    pub(super) fn push(&mut self, operand: &Formula) {
        if operand.sites.contains(&self.sites[0]) || operand.terms.len() > MAX_TERMS {
            return self.push_given(operand.value());
        }
        self.append(operand);
    }

    pub(super) fn append(&mut self, operand: &Formula) {
        self.terms.extend_from_slice(&operand.terms);
        self.given.extend_from_slice(&operand.given);
        self.totals.extend(operand.totals.iter().cloned());
        self.sites.extend_from_slice(&operand.sites);
    }

    /// It waits for the loops.
    #[track_caller]
    pub(super) fn value(&self) -> Constant {
        let (mut given, mut totals) = (self.given.iter(), self.totals.iter());
        compose::evaluate(&self.terms, |term| match term {
            Term::Word(ty, index) => Constant::from_bits(
                ty,
                totals.next().expect("a word has totals").word(index as usize),
            ),
            _ => *given.next().expect("a leaf has a value"),
        })
    }
}
