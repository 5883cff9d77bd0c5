//! Hand-written OpenCL on device buffers.
