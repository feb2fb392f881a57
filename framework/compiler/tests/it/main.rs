//! Tests that use Heddle as its users do, and run what it compiles.

mod builder;
mod analyses;
mod command_line;
mod faults;
mod linking;
mod passes;
mod support;
