//! Built kernels, kept between runs.
