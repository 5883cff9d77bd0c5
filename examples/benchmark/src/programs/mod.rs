//! Whole programs beside rayon and CUDA. A call goes from host data to host data, but for the
//! weather, whose state stays on the device.

pub mod conjugate_gradients;
pub mod kmeans;
pub mod wave;
pub mod weather;
