//! Heddle's x86-64 back end, for System V and processors with SSE2.
//!
//! A function goes through [`legal`], [`survey`], [`select`], the register allocator and [`emit`], which writes through
//! [`encode`]. [`steps`] is the form that it has on the way.
//!
//! This crate is internal to Heddle, and may change in any release.

#![forbid(unsafe_code)]

mod abi;
mod description;
mod emit;
mod encode;
mod features;
mod frame;
mod legal;
mod registers;
mod select;
mod steps;
mod support;
mod survey;
pub mod vex;

use std::cell::Cell;

use heddle_machine::attributes::CodeOptions;
use heddle_machine::reg::RegSet;
use heddle_machine::regalloc::Options;
use heddle_machine::{Allocator, Code, Flow, Layout, Wrap};
use heddle_plugin::{Error, Function, MachineCode, Pass, Result};

use crate::emit::{Allocated, Cleared, Output, Plan, Wrapped};
use crate::frame::{Pointers, Shape};
pub use crate::legal::Baseline;
use crate::steps::Program;
use crate::survey::Survey;

const EM_X86_64: u16 = 62;

/// Everything that this plugin declares.
pub fn passes() -> Vec<Pass> {
    let target = Pass::target("x86_64", compile)
        .help("Selects, allocates and encodes x86-64 instructions")
        .flag_option("pic", true, "Writes position-independent code; without it, code for a fixed address")
        .flag_option("stack-usage", false, "Reports the size of each function's frame in a note");
    let target = target.triple("x86_64").machine(EM_X86_64).describe(description::describe).cacheable();
    vec![legal::pass(), support::declare(target)]
}

/// What the target and its options ask of every function.
#[derive(Clone, Copy)]
struct Settings {
    has_avx: bool,
    is_pic: bool,
    reports_stack_usage: bool,
}

/// One thread's buffers, kept from function to function.
#[derive(Default)]
struct Backend {
    flow: Flow,
    code: Code,
    program: Program,
    allocator: Allocator,
    wrap: Wrap,
    layout: Layout,
    output: Output,
    result: MachineCode,
}

fn compile(function: &mut Function<'_>) -> Result {
    let (is_pic, reports_stack_usage) = (function.option("pic"), function.option("stack-usage"));
    compile_for(function, Settings { has_avx: false, is_pic, reports_stack_usage })
}

/// Compiles a function that is legal for [`Baseline`], except that it may also hold [`vex`] instructions, and phis,
/// loads, stores and constants of type [`vex::YMM`].
pub fn compile_with_avx(function: &mut Function<'_>) -> Result {
    compile_for(function, Settings { has_avx: true, is_pic: true, reports_stack_usage: false })
}

fn compile_for(function: &mut Function<'_>, settings: Settings) -> Result {
    thread_local!(static BACKEND: Cell<Option<Box<Backend>>> = const { Cell::new(None) });
    // A panic drops the buffers, in whatever state it leaves them.
    let mut backend = BACKEND.take().unwrap_or_default();
    backend.program.needs.avx = settings.has_avx;
    let outcome = backend.compile(function, settings);
    BACKEND.set(Some(backend));
    outcome
}

impl Backend {
    fn compile(&mut self, function: &mut Function<'_>, settings: Settings) -> Result {
        let (mut options, always_saved) = (CodeOptions::of(function)?, frame::saved_for_convention(function)?);
        options.allows_tail_calls &= always_saved == RegSet::EMPTY;
        let survey = Survey::new(function, &options);
        self.flow.build(&survey);
        if options.optimize {
            self.flow.estimate_frequencies(&survey);
        }
        select::select(function, &survey, &self.flow, &mut self.code, &mut self.program, &options, settings.is_pic)?;
        let pointers = Pointers::new(&options, always_saved, &self.code, &mut self.program)?;
        self.allocate(function, &options, pointers)?;
        let shape = Shape::new(&options, pointers, &self.program, self.allocator.allocation.saved)?;
        if let Some(limit) = options.frame_limit.filter(|&limit| shape.bytes > limit) {
            let name = function.name();
            function.warn(None, &format!("stack frame size ({}) exceeds limit ({limit}) in '{name}'", shape.bytes));
        }
        if settings.reports_stack_usage {
            let kind = if self.program.needs.dynamic_stack { "dynamic" } else { "static" };
            function.note(None, &format!("stack usage: {} {kind}", shape.bytes));
        }
        self.emit(function, &options, shape)?;
        function.emit_code(&self.result);
        Ok(())
    }

    fn allocate(&mut self, function: &Function<'_>, options: &CodeOptions, pointers: Pointers) -> Result {
        let needs = self.program.needs;
        let registers = registers::register_file(pointers.reserved, needs.avx);
        self.allocator.run(
            &self.flow,
            &mut self.code,
            &registers,
            Options { optimize: options.optimize, share_slots: !needs.returns_twice },
        );
        if function.verifying() {
            let checked = self.allocator.check(&self.flow, &self.code, &registers);
            checked.map_err(|fault| Error::new(format!("the register allocation is wrong: {fault}")))?;
        }
        let allocation = &self.allocator.allocation;
        self.program.frame.lay_out(allocation.spill_bytes, allocation.spill_align);
        Ok(())
    }

    fn emit(&mut self, function: &Function<'_>, options: &CodeOptions, shape: Shape) -> Result {
        let mut exceptions = std::mem::take(&mut self.program.exceptions);
        let Self { flow, code, program, allocator, wrap, layout, output, result } = self;
        let input = Allocated { flow, code, program, allocation: &allocator.allocation };
        if options.optimize && shape.can_be_deferred {
            wrap.compute(flow, &input);
        } else {
            wrap.reset();
        }
        layout.compute(flow, &Wrapped(input, wrap), options.optimize);
        let cleared = options.zeroing.map(|zeroing| Cleared::new(function, zeroing, input, &shape)).transpose()?;
        result.clear();
        output.emit(function, Plan { input, shape, wrap, layout, options, cleared }, result);
        output.write_exception_table(input, layout, &mut exceptions, result);
        program.exceptions = exceptions;
        Ok(())
    }
}
