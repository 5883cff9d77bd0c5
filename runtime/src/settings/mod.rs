//! The settings, from the environment and from code.
