//! Transformations of SSA values and of control flow.

pub mod arguments;
pub mod assumptions;
pub mod gcm;
pub mod gvn;
pub mod merge_tails;
pub mod ranges;
pub mod scalarize_phis;
pub mod sccp;
pub mod simplify;
pub mod tail_calls;
