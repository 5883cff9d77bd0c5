//! Writes kernels as OpenCL C.
