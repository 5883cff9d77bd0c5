//! Tests: time_block.
