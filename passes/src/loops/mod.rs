//! Transformations of loops.

pub mod carry;
pub mod checks;
mod deletion;
pub mod idioms;
pub mod licm;
pub mod peel;
mod region;
pub mod rotate;
pub mod strength;
pub mod unroll;
pub mod unswitch;
pub mod vectorize;
