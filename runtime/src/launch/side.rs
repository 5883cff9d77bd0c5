//! With default settings: the host, the native back end or a driver, for one call.

use super::call::{Call, values};
use super::{Declined, Plain};
use crate::backend::Kind;
use crate::backlog::Backlog;
use crate::device;
use crate::job::worth::{Driver, Offer, Side};
use crate::job::{Estimate, Known, Prepared, Rounding, Stopwatch};
use crate::place::{self, Live, Places};
use crate::report::explain::Stayed;
use std::sync::atomic::Ordering::Relaxed;

impl Call<'_> {
    /// Declines a loop that is better off on the host. Any other gets its side, and may be timed.
    #[inline]
    pub(super) fn weigh(
        self,
        prepared: &'static Prepared,
        places: &Places,
    ) -> Result<(Side, Option<Stopwatch>), Declined> {
        let stay = |plain| Err(Declined::Stayed(Stayed::Small, plain));
        // Time must decide nothing that the bits depend on.
        let by_size = prepared.rounding != Rounding::Exact
            || self.backlog.is_some_and(Backlog::places_by_size);
        if !by_size && places.values().any(place::is_on_a_device) {
            return Ok((Side::Driver, None));
        }
        let estimate = estimate(prepared, places)?;
        let worth = &prepared.worth;
        if !by_size && worth.is_trivial(estimate) {
            if !prepared.estimator.needs_prologue && !device::any_has_own_memory() {
                let read = |input, ty| places.input(input, ty).bits();
                worth.trivial.store(prepared.estimator.digest(read), Relaxed);
            }
            return stay(Plain::Alone);
        }
        let driver = || match device::able(self.settings, prepared.needs).first() {
            Some(device) if device.target.native => Driver::None,
            Some(device) if device.properties().kind == Kind::Cpu => Driver::Cpu,
            _ => Driver::Other,
        };
        let cores = device::native().first().map(|native| native.target.compute_units);
        let offer = Offer { cores, driver: &driver };
        if by_size {
            let resident = prepared.resident_bytes(places);
            return match offer.side_by_size(
                estimate,
                resident,
                self.backlog.is_some_and(Backlog::is_of_steps),
            ) {
                Side::Host => stay(Plain::Alone),
                side => Ok((side, None)),
            };
        }
        match worth.side(estimate, offer) {
            Side::Host => stay(Plain::Timed(worth.start(Side::Host, estimate))),
            side => Ok((side, Some(worth.start(side, estimate)))),
        }
    }
}

/// Whether the loop has the sizes that were last too small even to time, and no device can have its
/// data. This reads those sizes alone, since the rest takes as long as a short loop.
#[inline]
pub(super) fn is_trivial_again(prepared: &Prepared, live: Live) -> bool {
    let last = prepared.worth.trivial.load(Relaxed);
    last != 0
        && !device::any_has_own_memory()
        && prepared.estimator.digest(|input, ty| live.input(input, ty).bits()) == last
}

#[inline]
fn estimate(prepared: &Prepared, places: &Places) -> Result<Estimate, Declined> {
    let estimator = &prepared.estimator;
    if estimator.needs_prologue {
        return Ok(estimator.given(&values(prepared, places)?));
    }
    Ok(estimator.estimate(Known::Inputs(|input, ty| places.input(input, ty))))
}
