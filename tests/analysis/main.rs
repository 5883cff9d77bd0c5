//! The analysis: sound against enumeration, and strong enough for ordinary loops.

mod enumeration;
mod ordinary;
mod random;
