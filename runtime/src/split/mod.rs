//! Runs a loop in slabs, on one device or several.
