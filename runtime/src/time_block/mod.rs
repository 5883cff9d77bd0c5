//! Runs several steps of a region in one pass.
