//! Heddle's analyses and transformations. `pipeline.rs` says which of them run when.
//!
//! This crate is internal to Heddle, and may change in any release.

#![forbid(unsafe_code)]

mod analysis;
mod inline;
mod instrument;
mod kernel;
mod loops;
mod memory;
mod scalar;
mod slp;

mod pipeline;

/// Everything that this plugin declares.
pub fn passes() -> Vec<heddle_plugin::Pass> {
    let all = [
        analysis::dominators::pass(),
        analysis::frequencies::pass(),
        analysis::liveness::pass(),
        analysis::loops::pass(),
        scalar::sccp::analysis(),
        analysis::attributes::pass(),
        scalar::assumptions::pass(),
        scalar::arguments::pass(),
        scalar::merge_tails::pass(),
        scalar::gcm::pass(),
        scalar::gvn::pass(),
        inline::pass(),
        inline::mandatory_pass(),
        instrument::pass(),
        instrument::late_pass(),
        loops::licm::pass(),
        loops::rotate::pass(),
        scalar::ranges::pass(),
        scalar::sccp::pass(),
        scalar::simplify::pass(),
        scalar::simplify::late_pass(),
        memory::copies::pass(),
        memory::object_sizes::pass(),
        memory::sroa::pass(),
        loops::strength::pass(),
        scalar::tail_calls::pass(),
        scalar::tail_calls::recursion_pass(),
        loops::unroll::full::pass(),
        loops::unroll::partial::pass(),
        loops::unswitch::pass(),
        loops::carry::pass(),
        loops::checks::pass(),
        loops::peel::pass(),
        loops::idioms::pass(),
        loops::vectorize::pass(),
        slp::pass(),
    ];
    all.into_iter().map(pipeline::place).chain(kernel::passes()).collect()
}
