//! Heddle's IR as the host holds it.
//!
//! A [`Module`] is symbols and data. A function's code is in one of two forms: an [`Archive`] at rest, or a [`Body`],
//! whose values and blocks are rows of bevy tables, while it is worked on. Passes see a body through `heddle-plugin`,
//! and [`host`] is the far side of that boundary.
//!
//! This crate is internal to Heddle, and may change in any release.

pub mod archive;
pub mod body;
mod data;
pub mod debug;
mod diagnostic;
pub mod host;
pub mod lasting;
pub mod limits;
mod module;
pub mod records;
pub mod shapes;
pub mod support;
mod verify;

pub use archive::Archive;
pub use body::Body;
pub use data::{Data, DataReloc, Target};
pub use diagnostic::{Diagnostic, ErrorKind, Renderer, Severity, SourcePlace};
pub use module::{
    Comdat, ComdatKind, Compiled, Definition, Initializer, Module, ModuleFlag, NamedMetadata, SymbolData,
};
pub use verify::Verifier;
