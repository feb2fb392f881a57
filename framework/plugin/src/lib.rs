//! The SDK for Heddle passes and back ends.
//!
//! A plugin declares [`Pass`]es and [`export!`]s them. Each pass gets one [`Function`] at a time: a control-flow graph
//! in SSA form with LLVM's semantics. [`Opcode`] lists the operations, [`Builder`] makes them, [`analysis`]
//! reads what is known of them, and the [`toolkit`] holds what Heddle's own passes are made of. A
//! [module pass](Pass::module) gets the whole [`Module`]. Heddle's own passes and back ends reach the IR only through
//! this crate. What they have besides is algorithms of their own, such as the register allocator.
//!
//! A built plugin loads in every later Heddle, and its source builds against every later SDK. Enumerations such as
//! [`Opcode`] gain members, so give each `match` a default. Structs with only public fields are fixed, unless they are
//! `non_exhaustive`. [`bumpalo`] 3 and [`bytemuck`] 1 are part of the interface, and what is hidden here is not.

#![warn(missing_docs)]

// So that the macros' paths hold here too.
extern crate self as heddle_plugin;

#[macro_use]
mod macros;

#[doc(hidden)]
pub mod abi;
mod abi_host;
mod abi_registry;
mod abi_view;
pub mod analysis;
mod builder;
mod callee;
mod calls;

pub mod code;
mod component;
pub mod debug;
mod display;
mod edit;
mod entry;
pub mod expression;
mod findings;
#[doc(hidden)]
pub mod fragment;
mod function;
mod hook;
mod ids;
mod inst;
pub mod kernel;
pub mod lasting;
mod location;
mod module;
mod module_pass;
mod opcode;
mod pass;
mod predicate;
mod record;
mod report;
mod signature;
mod source;
mod symbol;
pub mod target;
pub mod toolkit;
mod types;
pub mod variables;

#[doc(hidden)]
pub use abi_stable;
pub use builder::Builder;
pub use bumpalo::{self, Bump};
pub use bytemuck::{self, Pod, Zeroable};
pub use callee::{Callee, CalleeBlock};
pub use code::MachineCode;
pub use component::Component;
#[doc(hidden)]
pub use edit::scalar_constant;
#[doc(hidden)]
pub use entry::{panic_message, register, register_library};
pub use findings::{Findings, ParamPart};
pub use function::{Function, List, Walk};
pub use hook::Hook;
pub use ids::{Block, BlockMap, Id, SideTable, Symbol, Use, Value, ValueMap};
pub use inst::{Access, AtomicOp, AtomicOrdering, Flags, Inst, Tail};
pub use location::{Location, LocationId, Scope, ScopeInfo};
pub use module::Module;
pub use opcode::{Effects, Math, Opcode};
pub use pass::{Outcome, Pass, Stage, Subject};
pub use predicate::{FloatPredicate, IntPredicate};
pub use record::{AliasTag, InlineAsm};
pub use report::{Error, Remark, Result};
pub use signature::{Attributes, Convention, Param, ParamFlags, Signature, SignatureParts};
#[doc(hidden)]
pub use source::SOURCE;
pub use symbol::{Linkage, Pointer, SymbolFlags, SymbolInfo, SymbolKind, ThreadLocalModel, Variable, Visibility};
pub use target::TargetInfo;
pub use toolkit::{Cloner, SsaRepair};
pub use types::{Type, TypeKind};
