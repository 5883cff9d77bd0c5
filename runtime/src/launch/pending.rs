//! Stand-ins for interfaces that are about to land.
use crate::memory::{Host, Operands};
use offload_compiler::ir::*;
use offload_compiler::scalar::Constant;
use std::ops::Range;
pub(super) fn print(_: &Symbols, _: MessageId, _: &[Constant], _: &super::Places) {}
pub(super) fn raise(_: &Symbols, _: CheckId, _: &[Constant], _: &super::Places) -> ! {
    panic!("fault")
}
