//! The macros of `offload-rs`. Depend on that crate, which documents and re-exports them.
//!
//! | step | module |
//! |---|---|
//! | parse the directives | `directive` |
//! | tell iterator chains by their syntax | `chain` |
//! | find the loops and regions in a function | `host` |
//! | lower a loop or a routine to the compiler's syntax tree, and write its shadow | `lower` |
//! | give routines their companions | `routine` |
#![forbid(unsafe_code)]

mod arguments;
mod attribute;
mod attributes;
mod cfg;
mod chain;
mod derive;
mod directive;
mod errors;
mod extent;
mod format;
#[cfg(test)]
mod fuzz;
mod groups;
mod host;
mod limits;
mod lower;
mod names;
mod place;
mod routine;
mod rustc;
mod scope;
mod search;
mod size;

use proc_macro::TokenStream;

/// Runs a function's loops on a device, or makes a function callable from such loops.
#[proc_macro_attribute]
pub fn offload(clauses: TokenStream, item: TokenStream) -> TokenStream {
    attribute::expand(clauses.into(), item.into()).into()
}

/// Lets offloaded loops use a struct or an enum.
#[proc_macro_derive(Value)]
pub fn value(item: TokenStream) -> TokenStream {
    derive::expand(item.into()).into()
}
