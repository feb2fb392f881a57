//! The default pipeline: which pass runs in which stage, from which level, and why in that order.
//!
//! What precedes the late stage is done again each time that a function is inlined, so it holds only what makes a
//! function smaller. `-O1` keeps what gains the most for its time: SSA form, local rules and inlining.
//!
//! The order comes from the constraints alone, and the rows are written in it. Plugins find their own place by naming
//! a stage and their neighbours, so a released instance keeps its name, its stage and its order among the others. A
//! further instance in a stage takes a name of its own.

use heddle_plugin::target::{HOOKS, KERNELS, WAVES};
use heddle_plugin::{Pass, Stage};

/// One run of a pass.
#[derive(Clone, Copy)]
struct Instance {
    pass: &'static str,
    name: Option<&'static str>,
    from_level: u32,
    /// The instances of its stage that it must follow, or precede, each with why.
    after: &'static [(&'static str, &'static str)],
    before: &'static [(&'static str, &'static str)],
    /// The earlier instance without whose changes it would find nothing to do.
    cleans_up_after: Option<&'static str>,
    /// What a target must declare to get it.
    capability: Option<&'static str>,
}

const fn run(pass: &'static str, from_level: u32) -> Instance {
    Instance { pass, name: None, from_level, after: &[], before: &[], cleans_up_after: None, capability: None }
}

impl Instance {
    const fn after(self, after: &'static [(&'static str, &'static str)]) -> Self {
        Self { after, ..self }
    }

    const fn before(self, before: &'static [(&'static str, &'static str)]) -> Self {
        Self { before, ..self }
    }

    const fn named(self, name: &'static str) -> Self {
        Self { name: Some(name), ..self }
    }

    const fn only_with(self, capability: &'static str) -> Self {
        Self { capability: Some(capability), ..self }
    }

    const fn cleaning_up(self, cause: &'static str) -> Self {
        Self { cleans_up_after: Some(cause), ..self }
    }
}

#[rustfmt::skip]
const PIPELINE: &[(Stage, &[Instance])] = &[
    (Stage::Start, &[
        run("instrument-functions", 0),
        run("kernel-entries", 0).only_with(KERNELS),
        run("kernel-builtins", 0).only_with(KERNELS)
            .after(&[("kernel-entries", "that finds barriers by their names in OpenCL")]),
        run("kernel-division", 0).only_with(KERNELS)
            .after(&[("kernel-builtins", "a builtin's divisions must not trap either")]),
    ]),
    (Stage::Early, &[
        run("always-inline", 0),
        run("sroa", 1)
            .after(&[("always-inline", "an inlined body's slots, and those that it was given, can be promoted")]),
        run("scalarize-phis", 1).only_with(KERNELS)
            .after(&[("sroa", "a vector variable must be a phi to be split")]),
        run("scalarize", 1).only_with(KERNELS)
            .after(&[("scalarize-phis", "it removes the vectors that are built around the new phis")]),
        run("narrow-booleans", 1).only_with(KERNELS)
            .after(&[("scalarize", "it narrows only scalars")])
            .before(&[("unroll", "a loop is weighed, and copied, as the scalar code that it will be")]),
        run("unroll", 2)
            .after(&[("sroa", "a counter must be a phi to be counted")]),
        run("simplify", 1)
            .after(&[("unroll", "it folds each copy's constant counter, and the inliner weighs what is left")]),
    ]),
    (Stage::Inline, &[
        run("inline", 1),
        run("sroa", 1)
            .after(&[("inline", "slots that were passed to a callee no longer escape")]),
        run("gvn", 2)
            .after(&[("sroa", "it need not search memory for what is an SSA value")]),
        run("simplify", 2).cleaning_up("inline")
            .after(&[("gvn", "it folds constant arguments, and the tests that gvn has decided")]),
        run("inline", 2).named("inline-again").cleaning_up("inline")
            .after(&[("simplify", "calls through slots and tables have become direct, and arguments constant")]),
        run("sroa", 2).named("sroa-again").cleaning_up("inline-again")
            .after(&[("inline-again", "slots that were passed to a callee no longer escape")]),
        run("gvn", 2).named("gvn-again").cleaning_up("inline-again")
            .after(&[("sroa-again", "it need not search memory for what is an SSA value")]),
        run("simplify", 2).named("simplify-again").cleaning_up("inline-again")
            .after(&[("gvn-again", "it folds constant arguments, and the tests that gvn has decided")]),
    ]),
    (Stage::Scalar, &[
        run("tail-recursion", 2),
        run("unroll", 2)
            .after(&[("tail-recursion", "the new loop may be counted")]),
        run("sroa", 2).named("sroa-simplified")
            .after(&[("unroll", "the same passes clean up after both")]),
        run("forward-copies", 2)
            .after(&[("sroa-simplified", "it need not follow the slots that simplifying has freed")]),
        run("ranges", 2)
            .after(&[("forward-copies", "the same passes clean up after both")]),
        run("simplify", 2).cleaning_up("unroll")
            .after(&[("unroll", "it folds the copies' indices"), ("ranges", "it folds the branches that are settled")]),
        run("sroa", 2).cleaning_up("unroll")
            .after(&[("simplify", "an array with constant indices can be split")]),
        run("gvn", 2).cleaning_up("unroll")
            .after(&[("sroa", "the copies repeat the loads that are left")]),
        run("infer-attributes", 2)
            .after(&[("gvn", "it describes the body that callers will see")]),
    ]),
    (Stage::Late, &[
        run("propagate-arguments", 2),
        run("sroa", 2).named("sroa-arguments").cleaning_up("propagate-arguments")
            .after(&[("propagate-arguments", "a slot that is passed by value no longer escapes")]),
        run("object-sizes", 1)
            .after(&[("propagate-arguments", "that needs each body as the survey has seen it"),
                     ("sroa-arguments", "such small changes are not worth the clean-ups that follow")]),
        run("simplify", 1).named("simplify-sizes").cleaning_up("object-sizes")
            .after(&[("object-sizes", "a checked call whose size is settled may become the plain operation")]),
        run("sroa", 1).named("sroa-sizes").cleaning_up("object-sizes")
            .after(&[("simplify-sizes", "a slot that was passed to a checked copy no longer escapes")]),
        run("gvn", 2).named("gvn-sizes").cleaning_up("object-sizes")
            .after(&[("sroa-sizes", "loads can be forwarded past a plain copy")]),
        run("drop-assumptions", 2)
            .after(&[("gvn-sizes", "that is the last to use them")])
            .before(&[("sccp", "from there on, loops are judged by what they hold")]),
        run("sccp", 2)
            .after(&[("gvn-sizes", "the settled sizes, and what they decide, are constants to propagate")]),
        run("rotate", 2)
            .after(&[("sccp", "dead exits would hide a loop's own test")]),
        run("licm", 2)
            .after(&[("rotate", "a rotated body is sure to run, so its loads may be hoisted")]),
        run("sroa", 2).cleaning_up("licm")
            .after(&[("licm", "that promotes memory to slots")]),
        run("unswitch", 2)
            .after(&[("sroa", "a test is known to be invariant once its operands have left the loop")]),
        run("peel", 2)
            .after(&[("unswitch", "a version may have no first trip that differs")]),
        run("licm", 2).named("licm-versions").cleaning_up("unswitch")
            .after(&[("peel", "more of a loop is sure to run once its tests are gone")]),
        run("sroa", 2).named("sroa-versions").cleaning_up("licm-versions")
            .after(&[("licm-versions", "that promotes memory to slots")]),
        run("loop-idioms", 2)
            .after(&[("sroa-versions", "a fill or a copy has no test left, and its pointers are not loaded")]),
        run("carry-stores", 2)
            .after(&[("loop-idioms", "a copy must still load what it stores")])
            .before(&[("vectorize", "a vector load of what was just stored, one element on, would stall")]),
        run("vectorize", 2)
            .after(&[("sroa", "a reduction must be a phi"),
                     ("loop-idioms", "the library's copies and fills are faster")]),
        run("unroll", 2)
            .after(&[("vectorize", "the vectoriser has first choice, and its loops may have few trips")]),
        run("simplify", 2).named("simplify-unrolled").cleaning_up("unroll")
            .after(&[("unroll", "it folds the copies' indices")]),
        run("gvn", 2).named("gvn-unrolled").cleaning_up("rotate")
            .after(&[("simplify-unrolled", "guards, preheaders and copies repeat loads, once indices are folded")]),
        run("hoist-checks", 2)
            .after(&[("gvn-unrolled", "a loop that is vectorised or unrolled needs no further copy")]),
        run("unroll-partly", 2)
            .after(&[("hoist-checks", "it takes the loops that are left, at the size that they have then")]),
        run("reduce-strength", 2)
            .after(&[("unroll", "stepped pointers would hide constant indices and strides"),
                     ("unroll-partly", "the copies' addresses can share a base")]),
        run("simplify-late", 1)
            .after(&[("reduce-strength", "it removes unused address arithmetic, and its tables would hide loops' values")]),
        run("merge-tails", 2)
            .after(&[("simplify-late", "threading jumps would copy the tails again")])
            .before(&[("tail-calls", "a call that is shared may still be a jump")]),
        run("tail-calls", 1)
            .after(&[("simplify-late", "that would merge the returns again")]),
        run("slp", 2)
            .after(&[("tail-calls", "it wants the final scalar code, and shares the analysis of loops with gcm")]),
        run("gcm", 2)
            .after(&[("tail-calls", "any later pass would undo its placement"),
                     ("slp", "it hoists the vectors that are gathered, and removes unused addresses")]),
    ]),
    (Stage::Codegen, &[
        run("instrument-late", 0).only_with(HOOKS)
            .before(&[("legalize", "its calls are lowered like any other")]),
        run("kernel-arguments", 0).only_with(KERNELS),
        run("scalarize", 0).only_with(KERNELS)
            .after(&[("kernel-arguments", "that assembles vector arguments from their lanes")]),
        run("narrow-booleans", 1).only_with(KERNELS)
            .after(&[("scalarize", "it narrows only scalars")]),
        run("unify-exits", 0).only_with(WAVES)
            .after(&[("narrow-booleans", "the phis that it adds for a boolean should be masks too")]),
        run("structurize", 0).only_with(WAVES)
            .after(&[("unify-exits", "it treats a loop as a stretch of blocks with one way out")]),
        run("lane-masks", 0).only_with(WAVES)
            .after(&[("structurize", "each divergent branch must guard one region")]),
        // The target widens the code here, and these clean up after it.
        run("gvn", 1).named("wave-gvn").only_with(WAVES)
            .after(&[("lane-masks", "masks and vectors are made anew for each use")]),
        run("gcm", 0).named("wave-gcm").only_with(WAVES)
            .after(&[("wave-gvn", "it places the values that are left, and hoists what all waves share")]),
    ]),
];

/// Declares each instance that the pass has in the pipeline.
pub fn place(mut pass: Pass) -> Pass {
    let name = pass.name();

    for &(stage, instances) in PIPELINE {
        for instance in instances.iter().filter(|instance| instance.pass == name) {
            pass = pass.stage(stage).from_level(instance.from_level);
            pass = instance.name.into_iter().fold(pass, Pass::instance);
            pass = instance.capability.into_iter().fold(pass, Pass::only_with);
            pass = instance.after.iter().fold(pass, |pass, &(other, reason)| pass.after(other).because(reason));
            pass = instance.before.iter().fold(pass, |pass, &(other, reason)| pass.before(other).because(reason));
            pass = instance.cleans_up_after.into_iter().fold(pass, Pass::cleans_up_after);
        }
    }
    pass
}
