//! Lets rayon collect into an `Array`, which is the plain loop of a chain that does so.

use super::Array;
use rayon::iter::{FromParallelIterator, IntoParallelIterator, ParallelExtend};

impl<T: Copy + Send> FromParallelIterator<T> for Array<T> {
    fn from_par_iter<I: IntoParallelIterator<Item = T>>(elements: I) -> Self {
        Array::from(Vec::from_par_iter(elements))
    }
}

impl<T: Copy + Send> ParallelExtend<T> for Array<T> {
    fn par_extend<I: IntoParallelIterator<Item = T>>(&mut self, more: I) {
        self.extend_from_slice(&Vec::from_par_iter(more));
    }
}
