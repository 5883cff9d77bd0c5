//! What the expansion uses to describe a loop: its types, its calls and its captures.
//!
//! The macro copies each loop into code that never runs, the *shadow*, where rustc infers the same
//! types as in the loop itself. Values pass through [`slot::Slot`]s there, and the types of the
//! slots answer every question that the macro had. Nothing in the shadow is borrow-checked, since
//! it cannot be reached, so a shared reference to a place can stand for any use of it.

pub(crate) mod answer;
pub(crate) mod call;
pub(crate) mod choice;
pub(crate) mod closure;
pub(crate) mod constant;
pub mod decoy;
pub(crate) mod derived;
pub(crate) mod elements;
pub(crate) mod foreign;
#[cfg(feature = "ndarray")]
pub(crate) mod grid;
pub(crate) mod index;
pub(crate) mod layer;
pub(crate) mod method;
pub(crate) mod number;
pub(crate) mod object;
pub(crate) mod operator;
pub(crate) mod pointer;
pub(crate) mod probe;
pub(crate) mod report;
pub mod rival;
pub mod search;
pub(crate) mod shape;
pub(crate) mod shown;
pub mod size;
pub(crate) mod slot;
pub(crate) mod value;

decoy::exports!([] [] [method, foreign, #[cfg(feature = "ndarray")] grid]);
