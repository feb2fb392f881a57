//! Readers for the results of Heddle's own analyses.
//!
//! A pass [requires](crate::Pass::requires) the analysis by the reader's `NAME`. A reader is a snapshot in scratch
//! memory: it can be held across edits, and goes on describing the function as it was.

mod dominators;
mod frequencies;
mod lattice;
mod liveness;
mod loops;
mod post_dominators;
mod uniformity;

pub use dominators::{DominatorNode, Dominators};
pub use frequencies::Frequencies;
pub use lattice::{Exits, Lattice};
pub use liveness::{LiveSets, Liveness};
pub use loops::{Loop, LoopId, LoopNode, Loops};
pub use post_dominators::PostDominators;
pub use uniformity::{Spread, Uniformity};
