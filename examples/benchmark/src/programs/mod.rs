//! Whole programs beside rayon versions. A call goes from host data to host data.

pub mod conjugate_gradients;
pub mod kmeans;
pub mod wave;
