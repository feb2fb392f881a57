//! What is found out about a function, for other passes and for its callers.

pub mod attributes;
pub mod dominators;
mod findings;
pub mod frequencies;
pub mod liveness;
pub mod loops;
pub mod sum;
