//! Everything that goes to standard error.
