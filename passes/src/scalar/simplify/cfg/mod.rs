//! Rewrites of control flow. Each makes at most one change, and says whether it did.

pub mod branches;
pub mod bypass;
pub mod comparisons;
pub mod conjunctions;
pub mod diamonds;
mod pads;
mod switches;
pub mod tables;
pub mod threading;
mod three_way;
