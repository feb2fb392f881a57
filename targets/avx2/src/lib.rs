//! Heddle's back end for OpenCL kernels on x86-64 processors with AVX2 and FMA.
//!
//! A kernel runs one work-item in each lane of a wave. It is first made `legal` as scalar code. The kernel passes then
//! turn its branches and phis into masks, `tune` trims those, and `versions` copies it for the usual kind of launch.
//! `widen` makes each value that varies a vector, the x86-64 back end's legaliser gives those their registers, and `launch`
//! puts the loops over groups and waves around the result. That back end then compiles it like any other function.
//!
//! This crate is internal to Heddle, and may change in any release.

#![forbid(unsafe_code)]

mod cleanup;
mod launch;
mod legal;
mod locals;
mod tune;
mod versions;
mod widen;

use heddle_plugin::analysis::{Dominators, Loops, Uniformity};
use heddle_plugin::target::{KERNELS, WAVES};
use heddle_plugin::{Convention, Function, Linkage, Module, Pass, Result, Stage, Subject, TargetInfo};

const TARGET: &str = "avx2";
const EM_X86_64: u16 = 62;

/// Everything that this plugin declares.
pub fn passes() -> Vec<Pass> {
    let name = Pass::module("avx2-names", name_launchers)
        .help("Exports each kernel as `NAME_launch`")
        .stage(Stage::Start)
        .after("kernel-entries")
        .because("a launcher copies the attributes that this gives its kernel")
        .before("kernel-builtins")
        .because("a module pass among function passes would be one more barrier");
    let legal = legal::pass()
        .stage(Stage::Codegen)
        .after("narrow-booleans")
        .because("vectors must be scalars by now, and booleans masks")
        .before("unify-exits")
        .because("it may add loops, which must be structurised too");
    let tune = tune::pass()
        .stage(Stage::Codegen)
        .from_level(1)
        .after("lane-masks")
        .because("it works on the masks")
        .before("avx2-versions")
        .because("it need not do the same work twice");
    let versions = versions::pass()
        .stage(Stage::Codegen)
        .from_level(2)
        .after("lane-masks")
        .because("both versions have the same masks")
        .before("avx2-widen")
        .because("each version is widened with what is known of its launches");
    let widen = Pass::new("avx2-widen", widen_and_launch)
        .help("Spreads work-items over vector lanes, and loops over the groups of a launch")
        .requires(Dominators::NAME)
        .requires(Loops::NAME)
        .requires(Uniformity::NAME)
        .choice_option("lanes", &["auto", "8", "16"], "How many work-items run in lockstep")
        .stage(Stage::Codegen)
        .after("lane-masks")
        .because("the control flow must be that of a whole wave")
        .before("wave-gvn")
        .because("it makes a vector anew for each use");
    let target = Pass::target(TARGET, heddle_x86_64::compile_for_avx2)
        .help("Runs kernels on the vector lanes of AVX2")
        .triple("spir64")
        .machine(EM_X86_64)
        .capability(KERNELS)
        .capability(WAVES)
        .describe(|_| &TargetInfo::WORK_ITEM)
        .accepts(Subject::Convention, "spir_kernel, spir_func")
        // A launcher takes over its kernel's attributes, and the x86-64 back end honours these.
        .accepts(Subject::FunctionAttribute, "frame-pointer, ssp, sspreq, sspstrong, stack-protector-buffer-size")
        .accepts(Subject::FunctionAttribute, "alignstack, stackrealign, noredzone, disable-tail-calls, no-jump-tables")
        .accepts(Subject::ModuleFlag, "frame-pointer");
    [name, legal, tune, versions, widen]
        .map(|pass| pass.for_target(TARGET))
        .into_iter()
        .chain([target])
        .map(Pass::cacheable)
        .collect()
}

fn name_launchers(module: &mut Module<'_>) {
    for &kernel in module.functions() {
        let mut info = *module.symbol_info(kernel);
        if info.signature.convention() == Convention::SpirKernel {
            let launcher = module.clone_function(kernel, &format!("{}_launch", module.symbol_name(kernel)));
            module.set_symbol_info(launcher, info);
            info.linkage = Linkage::Internal;
            module.set_symbol_info(kernel, info);
        }
    }
}

fn widen_and_launch(function: &mut Function<'_>) -> Result {
    let lanes = function.option_text("lanes").parse().unwrap_or_else(|_| widen::choose_lanes(function));
    let private_slots = widen::widen(function, lanes)?;
    // Only registers can be kept across a barrier.
    heddle_x86_64::legalize_for_avx2(function)?;
    launch::wrap(function, lanes, &private_slots)
}
