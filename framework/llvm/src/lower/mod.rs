//! From LLVM's constructs to Heddle's, whether they were decoded from text or from bitcode.
//!
//! Nothing here knows either encoding. Errors carry the place that the reader gave with the operands.

pub mod attributes;
pub mod body;
pub mod data;
pub mod debug;
mod flags;
pub mod intrinsics;
pub mod lasting;
pub mod layout;
mod loop_hints;
pub mod metadata;
pub mod promises;
pub mod special;
pub mod symbols;
pub mod types;
