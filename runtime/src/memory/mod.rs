//! Where the bytes are, and how they move.

/// The elements of an `Array`.
pub(crate) struct Storage;
