//! Proves what a launch relies on, from the real sizes: independence, bounds and footprints.
