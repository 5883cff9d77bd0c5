//! Answers what a nest asks of a launch's data. See [`offload_compiler::premise`].

use super::columns::{self, Rows};
use crate::describe::closure;
use crate::describe::object::Resolve;
use crate::place::{self, Capture};
use offload_compiler::Table;
use offload_compiler::facts::{Concrete, Described};
use offload_compiler::ir::{Path, PathId};
use offload_compiler::premise::{Oracle, Premises, Question, Spread};
use offload_compiler::types::Accessor;
use std::any::TypeId;
use std::sync::{Mutex, PoisonError};

/// Rows may be padded to this many times their elements, or to `ANY_PADDING` elements in all.
const MOST_PADDING: usize = 8;
const ANY_PADDING: usize = 1 << 22;

pub(super) struct Answers<'a> {
    captures: &'a [Capture<'a>],
    /// The types that it has given keys for.
    objects: Mutex<Vec<fn() -> Concrete>>,
}

impl<'a> Answers<'a> {
    /// # Safety
    /// `captures` must be live, and it may only be asked about paths of their loop.
    pub unsafe fn new(captures: &'a [Capture<'a>]) -> Self {
        Answers { captures, objects: Mutex::default() }
    }

    pub fn fulfil(&self, premises: &Premises) -> bool {
        premises
            .answers
            .iter()
            .all(|(question, answer)| self.answer(&premises.paths, question) == *answer)
    }
}

fn rounded(value: u64) -> u64 {
    value.checked_next_power_of_two().unwrap_or(u64::MAX)
}

impl Oracle for Answers<'_> {
    fn answer(&self, paths: &Table<PathId, Path>, question: &Question) -> u64 {
        // SAFETY: by the contract of `new`.
        let measure = |path| unsafe { Rows::new(paths, self.captures) }.measure(path);
        match question {
            Question::Spread(path) => {
                let sizes = measure(*path);
                let padded = sizes.rows.saturating_mul(sizes.longest);
                (match padded {
                    _ if padded == sizes.elements => Spread::Even,
                    _ if padded <= ANY_PADDING.max(sizes.elements.saturating_mul(MOST_PADDING)) => {
                        Spread::Ragged
                    }
                    _ => Spread::Skewed,
                }) as u64
            }
            Question::Longest(path) => rounded(measure(*path).longest as u64),
            Question::Magnitude(term) => {
                // SAFETY: by the contract of `new`.
                let value = unsafe { place::evaluate(term, paths, self.captures) };
                rounded(value.as_integer().max(0) as u64)
            }
            Question::Concrete(path, resolve) => {
                let resolve = resolve.0.downcast_ref::<Resolve>().expect("`Dispatched` makes it");
                // SAFETY: by the contract of `new`.
                let object = unsafe { place::find(paths, self.captures, *path) };
                if object.address.is_null() {
                    return 0;
                }
                // SAFETY: the path ends at an object of the type that `resolve` was made for.
                let concrete = unsafe { resolve(object.address, object.len) };
                self.objects.lock().unwrap_or_else(PoisonError::into_inner).push(concrete);
                concrete as usize as u64
            }
            Question::Switch(is_on) => is_on().into(),
        }
    }

    fn concrete(&self, key: u64) -> Option<Concrete> {
        let objects = self.objects.lock().unwrap_or_else(PoisonError::into_inner);
        objects.iter().find(|&&concrete| concrete as usize as u64 == key).map(|concrete| concrete())
    }

    fn closure(&self, id: TypeId) -> Option<Described> {
        closure::marked(id)
    }

    fn column(&self) -> Accessor {
        columns::elements()
    }
}
