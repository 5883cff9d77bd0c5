//! Runs plain Rust loops on a GPU or on every CPU core.
