//! The x86-64 instruction set: a [`table`] of its instructions, their [`Encoding`], an [`assembler`] and a
//! [`disassembler`].
//!
//! It knows nothing of the IR. This crate is internal to Heddle, and may change in any release.

#![forbid(unsafe_code)]

pub mod assembler;
pub mod disassembler;
mod encode;
mod feature;
mod register;
pub mod table;
mod text;

pub use encode::{Address, Encoding, Fields, Prefix, Rm, write_nops};
pub use feature::Feature;
pub use register::{Class, Register};
