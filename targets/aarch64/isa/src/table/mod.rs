//! The table of instructions. The selector names its rows, and the assembler searches them in order.
//!
//! A row is a name or `_`, the bits with every operand 0, and a pattern: a mnemonic, operands, and perhaps the sizes of
//! lane that it takes. `assembler/matcher.rs` explains each part of a pattern where it reads it.

macro_rules! rows {
    ($($name:tt $bits:literal $pattern:literal)*) => {
        $(#[doc = concat!("`", $pattern, "`")] pub const $name: $crate::Word = $crate::Word($bits);)*

        pub(crate) const ROWS: &[(u32, &str)] = &[$(($bits, $pattern)),*];
    };
}

mod float;
mod general;
mod memory;
mod vector;

/// The rows that have a name.
pub mod op {
    pub use super::float::*;
    pub use super::general::*;
    pub use super::memory::*;
    pub use super::vector::*;
}

pub fn rows() -> impl Iterator<Item = (u32, &'static str)> {
    [general::ROWS, memory::ROWS, float::ROWS, vector::ROWS].into_iter().flatten().copied()
}
