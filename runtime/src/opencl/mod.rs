//! Safe wrappers of OpenCL.
