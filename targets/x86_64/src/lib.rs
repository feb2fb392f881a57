//! Heddle's x86-64 back end, for System V. Each function uses the [`features`] that it is given.
//!
//! A function is made [`legal`], and then goes through the phases of the machine layer's [`Backend`], for which this
//! crate has the [`isa`], the patterns of [`select`], the [`frame`], and [`emit`], which writes through [`encode`].
//!
//! This crate is internal to Heddle, and may change in any release.

#![forbid(unsafe_code)]

mod abi;
mod description;
mod emit;
mod encode;
mod features;
mod frame;
mod isa;
mod legal;
mod module_assembly;
mod registers;
mod select;
mod support;
mod vector;

use std::cell::Cell;

use heddle_machine::Backend;
use heddle_machine::attributes::CodeOptions;
use heddle_machine::reg::Class;
use heddle_plugin::{Attributes, Convention, Error, Function, Opcode, Pass, Result, Value};

use crate::emit::{Emitter, Inlined};
use crate::encode::Assembler;
use crate::features::{Feature, Features};
use crate::frame::{Pointers, Shape};
use crate::isa::X86;
pub use crate::legal::{Baseline, legalize_for_avx2};

const EM_X86_64: u16 = 62;

/// Everything that this plugin declares.
pub fn passes() -> Vec<Pass> {
    let target = Pass::target("x86_64", compile)
        .help("Selects, allocates and encodes x86-64 instructions")
        .flag_option("pic", true, "Writes position-independent code; without it, code for a fixed address")
        .flag_option("stack-usage", false, "Reports the size of each function's frame in a note")
        .flag_option("keep-assembly", false, "Keeps the text of every statement of inline assembly, as `-S` needs")
        .text_option("include", "", "The folders in which assembly looks for files, joined as in PATH")
        .assembler(module_assembly::assemble);
    let target = target.triple("x86_64").machine(EM_X86_64).describe(description::describe).cacheable();
    vec![legal::pass(), support::declare(target)]
}

fn compile(function: &mut Function<'_>) -> Result {
    let (is_pic, reports_stack_usage) = (function.option("pic"), function.option("stack-usage"));
    let options = CodeOptions { is_pic, reports_stack_usage, ..CodeOptions::of(function)? };
    compile_for(function, options, false)
}

/// Compiles a function that [`legalize_for_avx2`] has made legal.
pub fn compile_for_avx2(function: &mut Function<'_>) -> Result {
    compile_for(function, CodeOptions::of(function)?, true)
}

/// One thread's buffers.
#[derive(Default)]
struct Compiler {
    backend: Backend<X86>,
    assembler: Assembler,
    inlined: Inlined,
}

fn compile_for(function: &mut Function<'_>, options: CodeOptions, is_kernel: bool) -> Result {
    thread_local!(static COMPILER: Cell<Option<Box<Compiler>>> = const { Cell::new(None) });
    // A panic drops the buffers, in whatever state it leaves them.
    let mut compiler = COMPILER.take().unwrap_or_default();
    let outcome = compiler.compile(function, options, is_kernel);
    COMPILER.set(Some(compiler));
    outcome
}

/// Whether a legal function holds anything in a 256-bit register.
fn has_wide_values(function: &Function<'_>) -> bool {
    (0..function.value_limit()).map(Value::new).any(|value| match function.opcode(value) {
        Opcode::Removed => false,
        opcode if opcode.is_constant() => false,
        // A shuffle's last operand only numbers lanes.
        opcode => {
            let operands = function.operands(value);
            let held = if opcode == Opcode::Shuffle { &operands[..2] } else { operands };
            held.iter().chain([&value]).any(|&value| vector::machine::is_wide(function.ty(value)))
        }
    })
}

/// Kernels and firmware are built without the floating-point units, whose registers nobody saves for them.
fn check_without_floats(features: Features, backend: &Backend<X86>) -> Result {
    let code = &backend.code;
    if !features.has(Feature::Sse2) && code.operands.iter().any(|it| code.info(it.vreg).class == Class::Float) {
        return Err(frame::unsupported("floats and vectors in a function without SSE2"));
    }
    if !features.has(Feature::X87) && backend.program.steps.iter().any(emit::is_x87) {
        return Err(frame::unsupported("`x86_fp80` in a function without the x87 unit"));
    }
    Ok(())
}

impl Compiler {
    fn compile(&mut self, function: &mut Function<'_>, mut options: CodeOptions, is_kernel: bool) -> Result {
        let features = if is_kernel { Features::AVX2_AND_FMA } else { Features::of(function) };
        let has_ymm = is_kernel || features.has(Feature::Avx) && has_wide_values(function);
        let Self { backend, assembler, inlined } = self;
        let always_saved = frame::saved_for_convention(function)?;
        options.has_red_zone &= function.signature().convention() != Convention::Win64;
        options.allows_tail_calls &= always_saved.is_empty();
        inlined.assemblies.clear();
        backend.select(function, &options, |selection| {
            select::select(selection, features, has_ymm, &mut inlined.assemblies)
        })?;
        if !features.has(Feature::Sse2) || !features.has(Feature::X87) {
            check_without_floats(features, backend)?;
        }
        inlined.start(function, options.has_hooks);

        let pointers = Pointers::new(
            &options,
            (always_saved, frame::saved_vector_size(function, features)),
            is_kernel,
            &backend.code,
            &mut backend.program,
        )?;
        let written = backend.allocate(function, &options, &registers::register_file(pointers.reserved, has_ymm))?;
        let written = written - abi::also_clobbered(function.signature().convention());
        let shape = Shape::new(&options, pointers, &backend.program, written, !inlined.assemblies.is_empty())?;
        if shape.bytes != 0 && function.signature().attributes().contains(Attributes::NAKED) {
            return Err(frame::unsupported("a `naked` function that needs a frame"));
        }
        options.report_frame(function, shape.bytes, backend.program.needs.dynamic_stack);

        assembler.features = features;
        assembler.has_ymm = has_ymm;
        backend.emit(function, &options, shape.can_be_deferred, |function, plan| {
            Emitter::new(function, plan, shape, assembler, inlined)
        })?;
        if function.verifying()
            && let Some(feature) = assembler.needed.first_beyond(assembler.features)
        {
            return Err(Error::new(format!("the code needs `{}`, which the function does not have", feature.name())));
        }
        Ok(())
    }
}
