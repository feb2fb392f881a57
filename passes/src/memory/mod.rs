//! Stack slots, and the sizes of objects.

pub mod object_sizes;
pub mod sroa;
