//! Heddle is an optimising compiler back end that anyone can extend.
//!
//! A [`Compiler`] takes a [`Module`] to an object file, to LLVM IR text, or into memory.
//!
//! ```
//! use heddle::{Compiler, Imports, Module};
//!
//! let module = Module::from_bytes("double.ll", "define i32 @double(i32 %x) { %y = add i32 %x, %x  ret i32 %y }")?;
//! let jit = Compiler::default().jit(module, &Imports::new())?;
//! // SAFETY: that is the function's type, and `jit` outlives the call.
//! let double = unsafe { jit.function::<extern "C" fn(i32) -> i32>("double") }.unwrap();
//! assert_eq!(double(21), 42);
//! # Ok::<(), heddle::Error>(())
//! ```
//!
//! What is written against this library works with every later release.

#![warn(missing_docs)]
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports, reason = "much is there only for the commands"))]

mod artifact;
pub mod build;
mod cache;
#[cfg(feature = "cli")]
mod cli;
mod compiler;
mod counters;
mod driver;
mod error;
mod explain;
mod host_features;
mod input;
mod jit;
pub mod kernel;
mod merge;
mod options;
mod output;
mod pipeline;
mod plugins;
mod source;
mod statistics;
mod store;
mod system;
mod temporary;
mod trace;
mod unit;

/// The `main` of the `heddle` command, which is no part of the API.
#[doc(hidden)]
#[cfg(feature = "cli")]
pub use cli::main as command_line;
pub use compiler::Compiler;
pub use error::{Error, Place, Result};
pub use heddle_ir::ErrorKind;
/// The SDK, for passes that are part of the program: see [`Compiler::add_passes`].
pub use heddle_plugin as plugin;
pub use input::Module;
pub use jit::{Imports, Jit};
pub use options::Options;
pub use plugins::HOST_TARGET;
use statistics::Statistics;
/// The allocator of the `heddle` command, which is no part of the API.
#[doc(hidden)]
#[cfg(feature = "cli")]
pub use system::CommandAllocator;
pub use trace::Tracing;
