//! Tidies a nest, and moves what is invariant to the host.
