//! Divides work among MPI ranks, and collects their results.

use std::ops::Range;

use mpi::Rank;
use mpi::traits::*;

/// The part of `all` that falls to `rank`.
pub fn share(world: &impl Communicator, rank: Rank, all: Range<usize>) -> Range<usize> {
    let start = |rank: Rank| all.start + all.len() * rank as usize / world.size() as usize;
    start(rank)..start(rank + 1)
}

/// Every rank's `part` in order, on rank 0 alone.
pub fn gather(world: &impl Communicator, part: &[f32]) -> Option<Vec<f32>> {
    if world.rank() > 0 {
        world.process_at_rank(0).send(part);
        return None;
    }
    let others = (1..world.size()).flat_map(|rank| world.process_at_rank(rank).receive_vec().0);
    Some(part.iter().copied().chain(others).collect())
}
