//! Heddle's analyses and transformations. `pipeline.rs` says which of them run when.
//!
//! This crate is internal to Heddle, and may change in any release.

#![forbid(unsafe_code)]

// Analyses.
mod dominators;
mod liveness;
mod loops;

// Transformations.
mod attributes;
mod gcm;
mod gvn;
mod inline;
mod kernel;
mod licm;
mod rotate;
mod scalarize_phis;
mod sccp;
mod simplify;
mod sroa;
mod strength;
mod tail_calls;
mod unroll;
mod vectorize;

// What they share.
mod alias;
mod chains;
mod counted;
mod duplicate;
mod edges;
mod fold;
mod frequency;
mod interval;
mod loop_writes;
mod pipeline;

/// Everything that this plugin declares.
pub fn passes() -> Vec<heddle_plugin::Pass> {
    let all = [
        dominators::pass(),
        liveness::pass(),
        loops::pass(),
        sccp::analysis(),
        attributes::pass(),
        gcm::pass(),
        gvn::pass(),
        inline::pass(),
        inline::mandatory_pass(),
        licm::pass(),
        rotate::pass(),
        sccp::pass(),
        simplify::pass(),
        simplify::late_pass(),
        sroa::pass(),
        strength::pass(),
        tail_calls::pass(),
        tail_calls::recursion_pass(),
        unroll::pass(),
        vectorize::pass(),
    ];
    all.into_iter().map(pipeline::place).chain(kernel::passes()).collect()
}
