//! What the expansion uses to describe a loop: its types, its calls and its captures.

pub(crate) mod place;
