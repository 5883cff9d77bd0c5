//! Temporal blocking: several steps of a stencil in one pass over memory.
