//! Heddle's AArch64 back end, for Linux. Each function uses the [`features`] that it is given.
//!
//! A function is made [`legal`], and then goes through the phases of the machine layer's [`Backend`], for which this
//! crate has the [`isa`], the patterns of [`select`], the [`frame`], and [`emit`].
//!
//! This crate is internal to Heddle, and may change in any release.

#![forbid(unsafe_code)]

mod abi;
mod description;
mod emit;
mod features;
mod frame;
mod isa;
mod legal;
mod registers;
mod select;
mod support;
mod vector;

use std::cell::Cell;

use heddle_machine::Backend;
use heddle_machine::attributes::CodeOptions;
use heddle_machine::reg::Class;
use heddle_plugin::{Attributes, Function, Pass, Result};

use crate::emit::{Emitter, Output};
use crate::features::Features;
use crate::frame::{Demands, Shape, unsupported};
use crate::isa::{Arm, Assembly};

const EM_AARCH64: u16 = 183;

/// Everything that this plugin declares.
pub fn passes() -> Vec<Pass> {
    let target = Pass::target("aarch64", compile)
        .help("Selects, allocates and encodes AArch64 instructions")
        .flag_option("pic", true, "Writes position-independent code; without it, code for a fixed address")
        .flag_option("stack-usage", false, "Reports the size of each function's frame in a note");
    let target = target.triple("aarch64-").machine(EM_AARCH64).describe(description::describe).cacheable();
    vec![legal::pass(), support::declare(target)]
}

/// One thread's buffers.
#[derive(Default)]
struct Compiler {
    backend: Backend<Arm>,
    output: Output,
    assemblies: Vec<Assembly>,
}

fn compile(function: &mut Function<'_>) -> Result {
    thread_local!(static COMPILER: Cell<Option<Box<Compiler>>> = const { Cell::new(None) });
    // A panic drops the buffers, in whatever state it leaves them.
    let mut compiler = COMPILER.take().unwrap_or_default();
    let outcome = compiler.compile(function);
    COMPILER.set(Some(compiler));
    outcome
}

impl Compiler {
    fn compile(&mut self, function: &mut Function<'_>) -> Result {
        let Self { backend, output, assemblies } = self;
        let (features, mut options) = (Features::of(function), CodeOptions::of(function)?);
        let always_saved = abi::also_preserved(function.signature().convention()).unwrap_or_default();
        (options.is_pic, options.reports_stack_usage) = (function.option("pic"), function.option("stack-usage"));
        options.tracks_branches = features.tracks_branches;
        options.allows_tail_calls &= always_saved.is_empty();

        assemblies.clear();
        backend.select(function, &options, |selection| select::select(selection, features, assemblies))?;
        let code = &backend.code;
        // Kernels and firmware are built without the floating-point unit, whose registers nobody saves for them.
        if !features.has_floats && code.operands.iter().any(|it| code.info(it.vreg).class == Class::Float) {
            return Err(unsupported("floats and vectors in a function without `neon`"));
        }

        let demands = Demands::new(&options, features, code, &backend.program)?;
        let written = backend.allocate(function, &options, &registers::register_file(demands.reserved))?;
        let shape = Shape::new(&options, demands, &backend.program, written | always_saved)?;
        if shape.bytes() != 0 && function.signature().attributes().contains(Attributes::NAKED) {
            return Err(unsupported("a `naked` function that needs a frame"));
        }
        options.report_frame(function, shape.bytes() as u64, backend.program.needs.dynamic_stack);

        backend.emit(function, &options, shape.can_be_deferred && always_saved.is_empty(), |function, plan| {
            Emitter::new(function, plan, shape, features, output, assemblies)
        })
    }
}
