//! The default pipeline: which pass runs in which stage, in what order, and from which level.
//!
//! What precedes the late stage is done again each time that a function is inlined, so it holds only what makes a
//! function smaller. `-O1` keeps what gains the most for its time: SSA form, local rules and inlining.
//!
//! Plugins find their own place by naming a stage, and the passes that they must follow or precede.

use heddle_plugin::{Pass, Stage};

struct Step {
    pass: &'static str,
    from_level: u32,
    /// The earlier pass of its stage without whose changes it would find nothing to do.
    cleans_up_after: Option<&'static str>,
}

const fn step(pass: &'static str, from_level: u32) -> Step {
    Step { pass, from_level, cleans_up_after: None }
}

const fn clean_up(pass: &'static str, after: &'static str) -> Step {
    Step { pass, from_level: 2, cleans_up_after: Some(after) }
}

#[rustfmt::skip]
const PIPELINE: &[(Stage, &[Step])] = &[
    (Stage::Early, &[
        step("always-inline", 0),
        step("sroa", 1),
        step("unroll", 2),
        step("simplify", 1),
    ]),
    (Stage::Inline, &[
        step("inline", 1),
        step("sroa", 1),
        step("gvn", 2),
        clean_up("simplify", "inline"),
    ]),
    (Stage::Scalar, &[
        step("tail-recursion", 2),
        step("unroll", 2),
        clean_up("simplify", "unroll"),
        clean_up("sroa", "unroll"),
        clean_up("gvn", "unroll"),
        step("infer-attributes", 2),
    ]),
    (Stage::Late, &[
        step("sccp", 2),
        step("rotate", 2),
        step("licm", 2),
        clean_up("sroa", "licm"),
        step("vectorize", 2),
        step("unroll", 2),
        step("reduce-strength", 2),
        step("simplify-late", 1),
        step("tail-calls", 1),
        step("gcm", 2),
    ]),
];

/// Declares each place that the pass has in the pipeline.
pub fn place(mut pass: Pass) -> Pass {
    for &(stage, steps) in PIPELINE {
        if let Some(position) = steps.iter().position(|step| step.pass == pass.name()) {
            pass = pass.stage(stage).from_level(steps[position].from_level);
            pass = steps[..position].iter().fold(pass, |pass, earlier| pass.after(earlier.pass));
            pass = steps[position].cleans_up_after.into_iter().fold(pass, Pass::cleans_up_after);
        }
    }
    pass
}
