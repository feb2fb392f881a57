//! Stack slots, copies, and the sizes of objects.

pub mod copies;
pub mod object_sizes;
pub mod sroa;
