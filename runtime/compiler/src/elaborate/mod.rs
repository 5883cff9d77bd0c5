//! From syntax and facts to a nest.
