//! The default pipeline: which pass runs in which stage, in what order, and from which level.
//!
//! Plugins find their own place in it by naming a stage, and the passes that they must follow or precede.

use heddle_plugin::{Pass, Stage};

/// Each stage's passes in order, with the lowest level at which they run there.
const PIPELINE: &[(Stage, &[(&str, u32)])] = &[
    (Stage::Early, &[("always-inline", 0), ("sroa", 1), ("simplify", 1)]),
    (Stage::Inline, &[("inline", 1), ("sroa", 1), ("sccp", 2), ("gvn", 1), ("simplify", 1)]),
    (
        Stage::Scalar,
        &[
            ("tail-recursion", 2),
            ("rotate", 1),
            ("licm", 1),
            ("unroll", 2),
            ("simplify", 2),
            ("sroa", 1),
            ("infer-attributes", 0),
        ],
    ),
    (Stage::Late, &[("gvn", 2), ("vectorize", 2), ("simplify-late", 1), ("tail-calls", 1), ("gcm", 1)]),
];

/// Declares each place that the pass has in the pipeline.
pub fn place(mut pass: Pass) -> Pass {
    for &(stage, steps) in PIPELINE {
        if let Some(position) = steps.iter().position(|&(name, _)| name == pass.name()) {
            pass = pass.stage(stage).from_level(steps[position].1);
            pass = steps[..position].iter().fold(pass, |pass, &(earlier, _)| pass.after(earlier));
        }
    }
    pass
}
