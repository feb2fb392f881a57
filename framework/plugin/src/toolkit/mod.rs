//! The tools that Heddle's own passes are made of.
//!
//! | To | Use |
//! |---|---|
//! | Give a value several definitions | [`SsaRepair`] |
//! | Copy blocks, peel a loop or thread a jump | [`Cloner`] |
//! | Give a loop a preheader, exit blocks or LCSSA form | [`loop_form`] |
//! | Know how values change from trip to trip, and how many trips there are | [`Evolution`], [`Induction`], [`CountedLoop`] |
//! | Read or set a loop's pragmas | [`LoopHints`] |
//! | Ask whether accesses overlap | [`alias`], [`LoopWrites`] |
//! | Know something of an integer | [`KnownBits`], [`Interval`] |
//! | Use what the front end promises of a value | [`promises`] |
//! | Evaluate an operation on constants | [`fold`] |
//! | Find constants across branches and phis | The [`Lattice`](crate::analysis::Lattice) analysis |
//! | Inline a call | [`inline_call`], [`CallSite`] |
//! | Know who calls whom | [`CallGraph`] |
//! | Know what the machine can do cheaply | [`TargetInfo`](crate::TargetInfo) |
//! | Write a computation as a formula | [`expression`](crate::expression) |
//! | Know how often code runs | [`branches`], [`Counts`], and the [`Frequencies`](crate::analysis::Frequencies) analysis |
//!
//! Unlike an [analysis](crate::analysis), a tool is compiled into the plugin and works on the function as it now is.

pub mod alias;
pub mod branches;
mod call_graph;
mod chains;
mod cloner;
mod counts;
mod dead_writes;
mod evolution;
pub mod fold;
mod induction;
mod inline;
mod interval;
mod known_bits;
pub mod loop_form;
mod loop_hints;
mod loop_writes;
pub mod promises;
mod restricts;
mod scopes;
mod ssa;
mod trips;

pub use call_graph::CallGraph;
pub use chains::Chains;
pub use cloner::Cloner;
pub use counts::Counts;
pub use dead_writes::remove_dead_write;
pub use evolution::{Affine, Evolution, Trip};
pub use induction::{Induction, Recurrence};
pub use inline::{CallSite, inline_call, needs_own_frame};
pub use interval::Interval;
pub use known_bits::{KnownBits, has_known_bits};
pub use loop_hints::{LoopHints, Unroll};
pub use loop_writes::{LoopWrites, Write};
pub use restricts::splice_restricted;
pub use scopes::AliasScopes;
pub use ssa::{EdgeKind, SsaRepair};
pub use trips::CountedLoop;
