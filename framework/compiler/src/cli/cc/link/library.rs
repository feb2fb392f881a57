//! The root of the shared library that the linker loads. `build.rs` compiles it, and the command carries the result.

#![allow(dead_code, reason = "Heddle uses the rest of `wire`")]

mod hooks;
mod wire;
