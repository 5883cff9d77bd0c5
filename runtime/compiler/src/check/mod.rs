//! The errors that a loop's syntax alone shows.
