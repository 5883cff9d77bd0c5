//! The context of one device. It lasts as long as the process.

use super::error::create;
use super::ffi;
use super::ledger::Ledger;
use super::{Adapter, Handle, Result, signals};
use crate::stack;
use std::ptr;

#[derive(Debug)]
pub(crate) struct Context {
    pub(super) handle: Handle,
    pub adapter: &'static Adapter,
    pub(super) ledger: Ledger,
}

impl Context {
    pub fn new(adapter: &'static Adapter) -> Result<Context> {
        let properties = [ffi::CL_CONTEXT_PLATFORM as isize, adapter.platform.0 as isize, 0];
        let make = || {
            // SAFETY: the list of properties ends in zero, and there is one device.
            create("clCreateContext", |code| unsafe {
                let device = &adapter.device.0;
                ffi::clCreateContext(properties.as_ptr(), 1, device, None, ptr::null_mut(), code)
            })
        };
        let handle = stack::with_enough(|| signals::keeping_handlers(make))?;
        Ok(Context { handle: Handle(handle), adapter, ledger: Ledger::default() })
    }
}
