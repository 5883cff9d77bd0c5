//! Tests: expansion.
