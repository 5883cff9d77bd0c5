//! When data moves, and that no copy of it is ever stale.

mod arrays;
mod calls;
mod containers;
mod failures;
mod grids;
mod memory;
mod meter;
mod model;
mod movement;
mod neighbours;
mod regions;
mod scalars;
