//! Tests that use Heddle as its users do, and run what it compiles.

#![allow(unsafe_code)]

mod analyses;
mod builder;
mod cache;
mod command_line;
mod faults;
mod inspection;
mod kernels;
mod legalize;
mod linking;
mod passes;
mod plugins;
mod reduce;
mod saved;
mod support;
mod x86_64;
