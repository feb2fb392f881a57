//! Transformations of loops.

pub mod licm;
pub mod rotate;
pub mod strength;
pub mod unroll;
pub mod vectorize;
