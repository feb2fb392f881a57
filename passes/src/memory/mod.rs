//! Transformations of stack slots, loads and stores.

pub mod sroa;
