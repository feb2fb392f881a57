//! Unrolling: [`full`] leaves no loop, and [`partial`] leaves one that does several trips at a time.

pub mod full;
pub mod partial;
mod trips;

/// The most instructions that a pragma may make of one loop.
const MAX_ASKED_SIZE: usize = 1 << 14;
