//! Heddle's readers for LLVM IR, as text and as bitcode, and its writer for the text.
//!
//! All work a function at a time, so that the work can be spread over threads. [`Reader::new`] reads all but the
//! bodies, and [`Reader::read_body`] reads one of those. [`write_function`] writes one, and [`write_module`] joins them.
//!
//! This crate is internal to Heddle, and may change in any release.

mod bitcode;
mod debug_words;
mod error;
mod float;
mod lower;
mod reader;
mod spelling;
mod text;
mod write;

pub use bitcode::{NEWEST_LLVM, is_bitcode};
pub use reader::{BodyState, Reader};
pub use write::{Annotations, FunctionText, write_function, write_module};
