//! The SDK's own files, which `heddle plugin new` writes out. Only a program that names them carries them.

macro_rules! files {
    ($($path:literal,)*) => { &[$(($path, include_str!(concat!("../", $path)))),*] };
}

/// Each file's path in the package, and its text.
pub const SOURCE: &[(&str, &str)] = files![
    "include/heddle.h",
    "src/abi.rs",
    "src/analysis/dominators.rs",
    "src/analysis/liveness.rs",
    "src/analysis/loops.rs",
    "src/analysis/mod.rs",
    "src/analysis/post_dominators.rs",
    "src/analysis/uniformity.rs",
    "src/builder.rs",
    "src/callee.rs",
    "src/calls.rs",
    "src/cloning.rs",
    "src/code.rs",
    "src/component.rs",
    "src/display.rs",
    "src/edit.rs",
    "src/entry.rs",
    "src/expression.rs",
    "src/function.rs",
    "src/ids.rs",
    "src/inst.rs",
    "src/kernel.rs",
    "src/lib.rs",
    "src/location.rs",
    "src/macros.rs",
    "src/module.rs",
    "src/module_pass.rs",
    "src/opcode.rs",
    "src/pass.rs",
    "src/predicate.rs",
    "src/record.rs",
    "src/report.rs",
    "src/signature.rs",
    "src/source.rs",
    "src/symbol.rs",
    "src/target.rs",
    "src/types.rs",
];
