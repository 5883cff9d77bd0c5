//! The compiler behind `offload`: from a loop's syntax to OpenCL C. It does no I/O.
//!
//! | when | step | takes | gives |
//! |---|---|---|---|
//! | compile time | [`check`] | [`syntax`] | errors in the user's words |
//! | first launch | [`elaborate`] | syntax and [`facts`] | an [`ir::Nest`] |
//! | first launch | [`simplify`] | a nest | a nest whose invariants the host computes |
//! | new sizes | [`analysis`] | a nest and its values | a proof: parallel loops, bounds, footprints |
//! | new sizes | [`schedule`] | a proof and a [`target`] | a schedule, and its launches |
//! | new schedule | [`schedule`], [`emit`] | a nest and a schedule | [`kernel`]s, as OpenCL C |
//!
//! This crate is an internal part of `offload-rs`, and its interface may change in any release.
#![forbid(unsafe_code)]
#![allow(missing_docs)]

pub mod analysis;
pub mod blocking;
pub mod check;
pub mod elaborate;
pub mod emit;
pub mod facts;
mod id;
pub mod interpret;
pub mod ir;
pub mod kernel;
pub mod scalar;
pub mod schedule;
pub mod simplify;
pub mod slab;
pub mod syntax;
pub mod target;
pub mod types;

pub use id::{Id, Table};
