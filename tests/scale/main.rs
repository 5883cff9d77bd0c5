//! Tests: scale.
