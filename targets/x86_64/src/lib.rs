//! Heddle's x86-64 back end, for System V and processors with SSE2.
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
pub mod vex;

use std::cell::Cell;

use heddle_machine::Backend;
use heddle_machine::attributes::CodeOptions;
use heddle_plugin::{Attributes, Function, Pass, Result};

use crate::emit::{Emitter, Inlined};
use crate::encode::Assembler;
use crate::frame::{Pointers, Shape};
use crate::isa::X86;
pub use crate::legal::Baseline;

const EM_X86_64: u16 = 62;

/// Everything that this plugin declares.
pub fn passes() -> Vec<Pass> {
    let target = Pass::target("x86_64", compile)
        .help("Selects, allocates and encodes x86-64 instructions")
        .flag_option("pic", true, "Writes position-independent code; without it, code for a fixed address")
        .flag_option("stack-usage", false, "Reports the size of each function's frame in a note")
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

/// Compiles a function that is legal for [`Baseline`], except that it may also hold [`vex`] instructions, and phis,
/// loads, stores and constants of type [`vex::YMM`].
pub fn compile_with_avx(function: &mut Function<'_>) -> Result {
    compile_for(function, CodeOptions::of(function)?, true)
}

/// One thread's buffers.
#[derive(Default)]
struct Compiler {
    backend: Backend<X86>,
    assembler: Assembler,
    inlined: Inlined,
}

fn compile_for(function: &mut Function<'_>, options: CodeOptions, has_avx: bool) -> Result {
    thread_local!(static COMPILER: Cell<Option<Box<Compiler>>> = const { Cell::new(None) });
    // A panic drops the buffers, in whatever state it leaves them.
    let mut compiler = COMPILER.take().unwrap_or_default();
    let outcome = compiler.compile(function, options, has_avx);
    COMPILER.set(Some(compiler));
    outcome
}

impl Compiler {
    fn compile(&mut self, function: &mut Function<'_>, mut options: CodeOptions, has_avx: bool) -> Result {
        let Self { backend, assembler, inlined } = self;
        let always_saved = frame::saved_for_convention(function)?;
        options.allows_tail_calls &= always_saved.is_empty();
        inlined.assemblies.clear();
        backend.select(function, &options, |selection| select::select(selection, has_avx, &mut inlined.assemblies))?;
        inlined.start(function);

        let pointers = Pointers::new(&options, always_saved, has_avx, &backend.code, &mut backend.program)?;
        let written = backend.allocate(function, &options, &registers::register_file(pointers.reserved, has_avx))?;
        let shape = Shape::new(&options, pointers, &backend.program, written)?;
        if shape.bytes != 0 && function.signature().attributes().contains(Attributes::NAKED) {
            return Err(frame::unsupported("a `naked` function that needs a frame"));
        }
        options.report_frame(function, shape.bytes, backend.program.needs.dynamic_stack);

        assembler.has_avx = has_avx;
        backend.emit(function, &options, shape.can_be_deferred, |function, plan| {
            Emitter::new(function, plan, shape, assembler, inlined)
        })
    }
}
