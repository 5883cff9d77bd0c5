//! An owned array that knows where its current elements are.
