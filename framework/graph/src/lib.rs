//! Heddle's graph algorithms, shared by the IR and the machine layer.
//!
//! This crate is internal to Heddle, and may change in any release.

pub mod dominators;
pub mod frequency;
pub mod liveness;
pub mod loops;
