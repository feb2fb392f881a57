//! The writer. Each function becomes a [`template`] on its own; [`module`] joins them and numbers what they share.

mod alias;
mod data;
mod debug;
mod entries;
mod function;
mod instruction;
mod intrinsic;
mod lasting;
mod loop_hints;
mod module;
mod names;
mod symbol;
mod syntax;
mod template;
mod variables;

pub use function::{Annotations, FunctionText, write_function};
pub use module::write_module;
