//! Cuts a loop into slabs.
