//! Feeds the macro damaged input.
