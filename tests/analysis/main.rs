//! The analysis: sound against enumeration, and strong enough for ordinary loops.

mod enumeration;
mod long_bodies;
mod ordinary;
mod random;
