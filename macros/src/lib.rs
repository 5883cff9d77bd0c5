//! The macros of `offload-rs`.
