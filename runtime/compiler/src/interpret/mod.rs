//! Runs the IR on the host.
