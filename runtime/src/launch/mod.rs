//! Runs one loop.
