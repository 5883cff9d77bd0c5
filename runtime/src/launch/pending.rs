//! Stand-ins for interfaces that are about to land.
use crate::memory::{Host, Operands};
use offload_compiler::ir::*;
use offload_compiler::scalar::Constant;
use std::ops::Range;
pub(super) trait PendingHost {
    fn is_dense(&self) -> bool;
    unsafe fn load(&self, range: Range<usize>, to: *mut u8);
    unsafe fn store(&self, range: Range<usize>, from: *const u8);
}
impl PendingHost for Host {
    fn is_dense(&self) -> bool {
        true
    }
    unsafe fn load(&self, range: Range<usize>, to: *mut u8) {
        // SAFETY: by the caller.
        unsafe { to.copy_from(self.address().add(range.start), range.len()) }
    }
    unsafe fn store(&self, range: Range<usize>, from: *const u8) {
        // SAFETY: by the caller.
        unsafe { self.address().add(range.start).copy_from(from, range.len()) }
    }
}
pub(super) fn print(_: &Symbols, _: MessageId, _: &[Constant], _: &super::Places) {}
pub(super) fn raise(_: &Symbols, _: CheckId, _: &[Constant], _: &super::Places) -> ! {
    panic!("fault")
}
