//! The final link, which the JIT and executables share.
//!
//! An image is one span of memory, so that its parts reach each other with 32-bit distances. [`resolve`] finds what it
//! imports, a [`MemoryMap`] places its sections, and a [`Linker`] fills it. What depends on where things are loaded is
//! left to the caller, as a [`Fixup`]: the JIT knows the answer, and an executable asks the dynamic loader.

pub mod file;
mod imports;
mod linker;
mod map;
mod perf_map;

pub use imports::{Import, resolve, sought_name, uses_handle};
pub use linker::{Fixup, Linker, Value};
pub use map::{MemoryMap, Output, merge_sections, positions};
pub use perf_map::write_perf_map;
