//! The guards of data regions.

/// The arrays that a region holds under one variable.
pub struct Holding;

/// A place under a variable.
#[derive(Clone, Copy)]
pub struct Name<'a> {
    pub holding: Option<&'a Holding>,
    pub fields: &'static [&'static str],
}
