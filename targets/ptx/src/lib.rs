//! Heddle's back end for OpenCL kernels on NVIDIA GPUs. It writes PTX, which the driver compiles further.
//!
//! PTX describes one work-item, with as many registers as it likes. So there are no lane masks here and no register
//! allocation: a kernel is made [`legal`], and [`writer`] states each instruction. [`module`] writes what surrounds it.
//!
//! This crate is internal to Heddle, and may change in any release.

#![forbid(unsafe_code)]

mod legal;
mod module;
mod writer;

use heddle_plugin::analysis::Dominators;
use heddle_plugin::target::KERNELS;
use heddle_plugin::{Pass, Stage, Subject, TargetInfo};

const TARGET: &str = "ptx";

/// Everything that this plugin declares.
pub fn passes() -> Vec<Pass> {
    let legal = legal::pass()
        .for_target(TARGET)
        .stage(Stage::Codegen)
        .after("narrow-booleans")
        .because("vectors must be scalars by now, and booleans predicates");
    let target = Pass::text_target(TARGET, writer::write_kernel)
        .help("Writes kernels as PTX, for NVIDIA GPUs")
        .requires(Dominators::NAME)
        .prologue(module::write_prologue)
        .triple("spir64")
        .capability(KERNELS)
        .describe(|_| &TargetInfo::WORK_ITEM)
        .accepts(Subject::Convention, "spir_kernel, spir_func")
        // Clang always writes these. They are about frames, and PTX has none.
        .accepts(Subject::FunctionAttribute, "frame-pointer, stack-protector-buffer-size")
        .accepts(Subject::ModuleFlag, "frame-pointer");
    vec![legal.cacheable(), target.cacheable()]
}
