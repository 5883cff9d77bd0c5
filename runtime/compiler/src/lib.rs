//! The compiler behind `offload`: from a loop's syntax to OpenCL C or machine code. It does no I/O.
//!
//! | when | step | takes | gives |
//! |---|---|---|---|
//! | compile time | [`check`] | [`syntax`] | errors in the user's words |
//! | first launch | [`elaborate`] | syntax and [`facts`] | an [`ir::Nest`] |
//! | first launch | [`order`] | a nest with scans, pushes or exits | nests without |
//! | first launch | [`simplify`] | a nest | a nest whose invariants the host computes |
//! | new sizes | [`analysis`] | a nest and its values | a proof: parallel loops, bounds, footprints |
//! | new sizes | [`schedule`] | a proof and a [`target`] | a schedule, and its launches |
//! | new schedule | [`schedule`] | a nest and a schedule | [`kernel`]s |
//! | new schedule | [`emit`], or `machine` | kernels | OpenCL C, or machine code |
//!
//! This crate is an internal part of `offload-rs`, and its interface may change in any release.
#![forbid(unsafe_code)]
#![allow(missing_docs)]

#[cfg(feature = "check")]
pub mod check;
mod id;
pub mod scalar;
pub mod spelling;
pub mod syntax;

pub use id::{Id, Table};
#[cfg(feature = "launch")]
pub mod analysis;
#[cfg(feature = "launch")]
pub mod blocking;
#[cfg(feature = "launch")]
pub mod compose;
#[cfg(feature = "launch")]
pub mod elaborate;
#[cfg(feature = "launch")]
pub mod emit;
#[cfg(feature = "launch")]
pub mod facts;
#[cfg(feature = "launch")]
pub mod interpret;
#[cfg(feature = "launch")]
pub mod ir;
#[cfg(feature = "launch")]
pub mod kernel;
#[cfg(feature = "machine")]
pub mod machine;
#[cfg(feature = "launch")]
pub mod order;
#[cfg(feature = "launch")]
pub mod premise;
#[cfg(feature = "launch")]
pub mod schedule;
#[cfg(feature = "launch")]
pub mod simplify;
#[cfg(feature = "launch")]
pub mod slab;
#[cfg(feature = "launch")]
pub mod target;
#[cfg(feature = "launch")]
pub mod types;
