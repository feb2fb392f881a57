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
mod legal;
mod registers;
mod select;
mod steps;
mod support;
mod survey;
pub mod vex;

use std::cell::Cell;

use heddle_machine::regalloc::Options;
use heddle_machine::{Allocator, Code, Flow, Layout, Wrap};
use heddle_plugin::{Error, Function, MachineCode, Pass, Result, Symbol};

use crate::emit::{Allocated, Output, Plan, Shape, Wrapped};
pub use crate::legal::Baseline;
use crate::steps::{Library, Program};
use crate::survey::Survey;

const EM_X86_64: u16 = 62;

/// Everything that this plugin declares.
pub fn passes() -> Vec<Pass> {
    let target = Pass::target("x86_64", compile).help("Selects, allocates and encodes x86-64 instructions");
    let target = target.triple("x86_64").machine(EM_X86_64).describe(description::describe).cacheable();
    vec![legal::pass(), support::declare(target)]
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
    compile_for(function, false)
}

/// Compiles a function that is legal for [`Baseline`], except that it may also hold [`vex`] instructions, and phis,
/// loads, stores and constants of type [`vex::YMM`].
pub fn compile_with_avx(function: &mut Function<'_>) -> Result {
    compile_for(function, true)
}

fn compile_for(function: &mut Function<'_>, has_avx: bool) -> Result {
    thread_local!(static BACKEND: Cell<Option<Box<Backend>>> = const { Cell::new(None) });
    // A panic drops the buffers, in whatever state it leaves them.
    let mut backend = BACKEND.take().unwrap_or_default();
    backend.program.needs.avx = has_avx;
    let outcome = backend.compile(function);
    BACKEND.set(Some(backend));
    outcome
}

impl Backend {
    fn compile(&mut self, function: &mut Function<'_>) -> Result {
        let optimize = function.opt_level() > 0;
        let survey = Survey::new(function, optimize);
        self.flow.build(&survey);
        if optimize {
            self.flow.estimate_frequencies(&survey);
        }
        select::select(function, &survey, &self.flow, &mut self.code, &mut self.program, optimize)?;
        self.allocate(function, optimize)?;
        self.emit(function, optimize)?;
        function.emit_code(&self.result);
        Ok(())
    }

    fn allocate(&mut self, function: &Function<'_>, optimize: bool) -> Result {
        let needs = &mut self.program.needs;
        // So that no spilled vector straddles two cache lines.
        needs.outgoing_align = needs.outgoing_align.max(if needs.avx { 32 } else { 0 });
        needs.frame_pointer |= needs.outgoing_align > 16
            || match function.signature().attribute("frame-pointer") {
                Some("all") => true,
                Some("non-leaf") => needs.calls,
                _ => false,
            };
        let registers = registers::register_file(needs.frame_pointer, needs.avx);
        self.allocator.run(
            &self.flow,
            &mut self.code,
            &registers,
            Options { optimize, share_slots: !needs.returns_twice },
        );
        if function.verifying() {
            let checked = self.allocator.check(&self.flow, &self.code, &registers);
            checked.map_err(|fault| Error::new(format!("the register allocation is wrong: {fault}")))?;
        }
        let allocation = &self.allocator.allocation;
        self.program.frame.lay_out(allocation.spill_bytes, allocation.spill_align);
        Ok(())
    }

    fn emit(&mut self, function: &mut Function<'_>, optimize: bool) -> Result {
        let mut exceptions = std::mem::take(&mut self.program.exceptions);
        let Self { flow, code, program, allocator, wrap, layout, output, result } = self;
        let input = Allocated { flow, code, program, allocation: &allocator.allocation };
        let shape = Shape::new(function, program, input.allocation)?;
        if optimize && shape.can_be_deferred() {
            wrap.compute(flow, &input);
        } else {
            wrap.reset();
        }
        layout.compute(flow, &Wrapped(input, wrap), optimize);
        let is_needed = |library: Library| program.needs.libraries[library as usize];
        let libraries = Library::ALL.map(|it| if is_needed(it) { it.declare(function) } else { Symbol::NONE });
        result.clear();
        output.emit(function, Plan { input, shape, wrap, layout, libraries, optimize }, result);
        output.write_exception_table(input, layout, &mut exceptions, result);
        program.exceptions = exceptions;
        Ok(())
    }
}
