//! Heddle's graph algorithms, shared by the IR and the machine layer.

pub mod dominators;
pub mod liveness;
