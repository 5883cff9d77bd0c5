//! Tests: compile_fail.
