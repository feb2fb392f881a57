//! AArch64's instructions: their [table](op), the [immediates](immediate) that they can hold, their
//! [relocations](relocation), and an [assembler].
//!
//! This crate is internal to Heddle, and may change in any release.

#![forbid(unsafe_code)]

pub mod assembler;
pub mod immediate;
pub mod relocation;
mod table;
mod word;

pub use table::op;
pub use word::{Cond, Extend, Shift, Word, Writeback};
