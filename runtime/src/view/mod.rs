//! Borrowed parts of arrays.
