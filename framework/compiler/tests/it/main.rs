//! Tests that use Heddle as its users do, and run what it compiles.

#![allow(unsafe_code)]

mod analyses;
mod assembly;
mod builder;
mod cache;
mod calls;
mod cargo;
mod closed_lists;
mod command_line;
mod embedding;
mod faults;
mod files;
mod foreign_target;
mod inspection;
mod instrumentation;
mod jit;
mod kernels;
mod lasting;
mod layering;
mod legalize;
mod linking;
mod merging;
mod passes;
mod plugins;
mod reduce;
mod saved;
mod scaling;
mod selection;
mod support;
mod vectorize;
mod x86_64;
