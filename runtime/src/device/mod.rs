//! Finds and chooses devices.
