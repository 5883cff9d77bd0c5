//! Runs the compilers so that a defect in them costs speed, and not the user's program.

use super::Stop;
use crate::settings;
use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::thread;

/// Enough for the deepest nest that is accepted, in a debug build, and for the driver's compiler.
const STACK: usize = 256 << 20;

/// Turns a panic into a fallback.
pub(crate) fn contained<T>(work: impl FnOnce() -> Result<T, Stop>) -> Result<T, Stop> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| Err(defect(&*payload)))
}

/// The same, on a stack of its own: the calling thread's may be small.
pub(crate) fn with_room<T: Send>(work: impl Fn() -> Result<T, Stop> + Sync) -> Result<T, Stop> {
    let settings = settings::current().shared();
    thread::scope(|scope| {
        let builder = thread::Builder::new().name("offload compiler".into()).stack_size(STACK);
        let spawned = builder.spawn_scoped(scope, || {
            let _scope = settings.enter();
            work()
        });
        match spawned {
            Ok(thread) => thread.join().unwrap_or_else(|payload| Err(defect(&*payload))),
            Err(_) => contained(&work),
        }
    })
}

fn defect(payload: &(dyn Any + Send)) -> Stop {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
    Stop::Fallback(format!("offload's compiler failed, which is a bug in offload: {text}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_a_fallback_that_keeps_its_message() {
        let fail = || -> Result<(), Stop> { panic!("no register {}", 7) };
        for result in [contained(fail), with_room(fail)] {
            assert!(matches!(result, Err(Stop::Fallback(why)) if why.ends_with("no register 7")));
        }
    }
}
