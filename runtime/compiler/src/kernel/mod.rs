//! Kernels, and how to launch them.
