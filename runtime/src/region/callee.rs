//! The callee's side of a call through which a region reaches. See [`super::call`].

use super::call;
use super::{Guard, Holding, Kind};
use crate::describe::slot::Slot;
use crate::holding::{Lender, Loan};
use crate::memory::{Access, Storage};
use crate::place::lent::{Argument, Call, Found, Passing};
use std::collections::BTreeSet;
use std::sync::LazyLock;

/// An `#[offload]` function that takes over what a caller holds.
///
/// A companion beside a free function would clash with a module of its name, and a trait's `impl`
/// has no room for one. So each lists itself when the program starts.
pub struct Function {
    /// Gives the name of a type that is declared in the function's body.
    pub inner_type: fn() -> &'static str,
}

inventory::collect!(Function);

impl Function {
    /// Its path without its own generic arguments, if the type of this name is such a function.
    pub(super) fn listed(name: &'static str) -> Option<&'static str> {
        static PATHS: LazyLock<BTreeSet<&str>> = LazyLock::new(|| {
            let path = |it: &Function| Some((it.inner_type)().rsplit_once("::")?.0);
            inventory::iter::<Function>.into_iter().filter_map(path).collect()
        });
        let stems = name.match_indices('<').map(|(at, _)| name.split_at(at));
        let mut paths = std::iter::once((name, "")).chain(stems);
        let found = paths
            .find(|(stem, rest)| PATHS.contains(stem) && (rest.is_empty() || is_one_list(rest)));
        found.map(|(path, _)| path)
    }
}

/// Whether the bracket that the text starts with closes at its end.
fn is_one_list(text: &str) -> bool {
    let (text, mut depth) = (text.replace("->", ""), 0);
    let closes = |letter| {
        depth += i32::from(letter == '<') - i32::from(letter == '>');
        depth == 0
    };
    text.find(closes) == Some(text.len() - 1)
}

/// The result of the companion of an `#[offload]` method, and of its stand-in for other methods.
pub struct Offloaded;
pub struct Plain;

pub trait Witness {
    fn is_offloaded(_: Slot<Self>) -> bool;
}

impl Witness for Offloaded {
    fn is_offloaded(_: Slot<Self>) -> bool {
        true
    }
}

impl Witness for Plain {
    fn is_offloaded(_: Slot<Self>) -> bool {
        false
    }
}

/// A parameter whose uses have hooks.
pub struct Parameter<'a> {
    holding: &'a Holding,
    position: usize,
    kind: Kind,
    elements: Option<Found>,
    is_mutable: bool,
}

impl<'a> Parameter<'a> {
    /// `is_mutable` says whether its variable is.
    ///
    /// # Safety
    /// `place` must be the parameter at `position`, and of this `kind`.
    #[inline(always)]
    pub unsafe fn new<T>(
        holding: &'a Holding,
        (position, is_mutable): (usize, bool),
        (place, kind): (*const T, Kind),
    ) -> Self {
        // SAFETY: the place is live, and of the type that the kind was made for.
        let elements = kind.elements.map(|(_, find)| unsafe { find(place.cast()) });
        Parameter { holding, position, kind, elements, is_mutable }
    }

    /// Whether it needs nothing more of the argument.
    ///
    /// # Safety
    /// The argument must be this parameter's, in the call that is running.
    unsafe fn take(&self, argument: &Argument) -> bool {
        if self.elements.as_ref().is_some_and(|found| !found.storage().is_null()) {
            return argument.array().is_some();
        }
        // SAFETY: the argument is that of the running call, which outlasts the loan.
        let Some(loan) = (unsafe { self.borrow(argument) }) else { return false };
        let is_indirect = self.kind.elements.is_some_and(|(pointers, _)| pointers > 1);
        self.holding.rebinds.set(self.is_mutable || is_indirect && !matches!(loan, Loan::Place(_)));
        self.holding.loan.replace(Some(loan));
        true
    }

    /// # Safety
    /// As for `take`.
    unsafe fn borrow(&self, argument: &Argument) -> Option<Loan> {
        // SAFETY: the caller has lent the elements for the call, and the loan ends before that.
        let [whole, window] = [&argument.elements, &self.elements]
            .map(|found| found.as_ref().map(|found| unsafe { found.window() }));
        if !(argument.is_plain && self.kind.only_refers) || whole.is_some() != window.is_some() {
            return None;
        }
        // Other threads may read what a shared slice shows.
        let access = if self.kind.is_unique { Access::Write } else { Access::Read };
        if argument.array().is_some() {
            // SAFETY: the borrowed array keeps its storage.
            let storage = unsafe { Storage::shared(argument.elements.as_ref()?.storage()) };
            return Some(Loan::Array(storage, access, window?));
        }
        let (lender, fields) = (argument.name.holding?, argument.name.fields);
        // The lender would not hear of it if this function pointed its variable elsewhere.
        let exposes =
            lender.rebinds.get() && argument.passing == Passing::Unique && fields.is_empty();
        if exposes && self.kind.elements.is_none_or(|(pointers, _)| pointers > 1) {
            return None;
        }
        let loan = match &*lender.loan.borrow() {
            Some(Loan::Array(storage, ..)) => Loan::Array(storage.clone(), access, window?),
            Some(Loan::Part(lender, whole, _)) => {
                Loan::Part(lender.clone(), whole.clone(), window?)
            }
            _ => {
                // SAFETY: the region that has these entries ends after the call.
                let lender = unsafe { Lender::new(lender.keeper(fields)?) };
                match argument.passing {
                    Passing::Range | Passing::Grid => Loan::Part(lender, whole?, window?),
                    _ => Loan::Place(lender),
                }
            }
        };
        Some(loan)
    }
}

/// Takes over what the caller of the function `name` holds, and gives each parameter's guard.
///
/// # Safety
/// It must be the first thing that the function does. Each later use of a parameter by host code
/// must have its hook.
#[inline(always)]
pub unsafe fn accept<'a, const N: usize>(
    name: &str,
    parameters: impl FnOnce() -> [Parameter<'a>; N],
) -> [Guard<'a>; N] {
    // SAFETY: by this function's contract, the call is this function's, or else it has strayed.
    unsafe {
        let Some(call) = call::take_followed() else { return [Guard(None); N] };
        guards(name, call, parameters())
    }
}

/// It is apart from [`accept`], so that it is not compiled again for each function.
///
/// # Safety
/// As for [`accept`].
#[inline]
unsafe fn guards<'a, const N: usize>(
    name: &str,
    call: &Call<[Argument]>,
    parameters: [Parameter<'a>; N],
) -> [Guard<'a>; N] {
    // SAFETY: the call is this function's own, and the parameters are live.
    unsafe { take_over(name, call, &parameters) };
    parameters.map(|it| Guard(Some(it.holding).filter(|it| it.loan.borrow().is_some())))
}

/// # Safety
/// As for [`accept`].
unsafe fn take_over(name: &str, call: &Call<[Argument]>, parameters: &[Parameter]) {
    if call.callee() != name {
        return call.strayed();
    }
    for argument in &call.arguments {
        let parameter = parameters.iter().find(|it| it.position == argument.position);
        // SAFETY: the two have one position in the running call.
        if !parameter.is_some_and(|parameter| unsafe { parameter.take(argument) }) {
            argument.settle();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::is_one_list;

    #[test]
    fn only_a_function_s_own_arguments_are_left_out() {
        assert!(is_one_list("<f32>") && is_one_list("<Vec<u8>, fn(u8) -> u8>"));
        assert!(!is_one_list("<f32>::{{closure}}") && !is_one_list("<f32>::inner<u8>"));
    }
}
