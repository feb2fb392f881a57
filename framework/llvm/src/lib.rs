//! Heddle's reader and writer for LLVM IR text.
//!
//! Both work a function at a time, so that the work can be spread over threads. [`Reader::new`] reads all but the
//! bodies, and [`Reader::read_body`] reads one of those. [`write_function`] writes one, and [`write_module`] joins them.
//!
//! This crate is internal to Heddle, and may change in any release.

mod float;
mod read;
mod spelling;
mod write;

pub use read::{BodyState, Reader, is_bitcode};
pub use write::{Annotations, FunctionText, write_function, write_module};
