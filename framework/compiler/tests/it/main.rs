//! Tests that use Heddle as its users do, and run what it compiles.

mod analyses;
mod builder;
mod command_line;
mod faults;
mod legalize;
mod linking;
mod passes;
mod plugins;
mod reduce;
mod support;
mod x86_64;
