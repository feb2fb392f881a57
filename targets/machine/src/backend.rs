//! The phases of a back end, in the order in which a target calls them.

use heddle_plugin::{Error, Function, MachineCode, Result};

use crate::attributes::CodeOptions;
use crate::cfg::Cfg;
use crate::emit::{self, Allocated, Encoder, Labels, Plan, Records, ShrinkWrapped};
use crate::exceptions::ExceptionTable;
use crate::program::Program;
use crate::reg::{RegSet, RegisterFile};
use crate::regalloc::Options;
use crate::schedule::sink_steps;
use crate::select::Selection;
use crate::variables::{Finished, Tracker};
use crate::{Allocator, Code, Flow, Isa, Layout, ShrinkWrap};

/// One thread's buffers, kept from function to function.
#[derive(Default)]
pub struct Backend<I: Isa> {
    flow: Flow,
    pub code: Code,
    pub program: Program<I>,
    allocator: Allocator,
    wrap: ShrinkWrap,
    layout: Layout,
    labels: Labels,
    records: Records,
    exceptions: ExceptionTable,
    tracker: Tracker,
    result: MachineCode,
}

impl<I: Isa> Backend<I> {
    /// Builds the flow graph. `select` is to wrap the selection in the target's patterns and
    /// [walk](crate::select::walk) it.
    pub fn select(
        &mut self,
        function: &mut Function<'_>,
        options: &CodeOptions,
        select: impl FnOnce(Selection<'_, '_, I>) -> Result,
    ) -> Result {
        if options.optimize {
            sink_steps(function);
        }
        function.zone("selection", |function| {
            let cfg = Cfg::new::<I>(function, options);
            self.flow.build(&cfg);
            if options.optimize {
                self.flow.estimate_frequencies(&cfg);
            }
            select(Selection::new(&cfg, options, &self.flow, &mut self.code, &mut self.program))
        })
    }

    /// Allocates registers and lays out the frame. Returns the preserved registers that the function writes.
    pub fn allocate(
        &mut self,
        function: &mut Function<'_>,
        options: &CodeOptions,
        registers: &RegisterFile,
    ) -> Result<RegSet> {
        let options = Options { optimize: options.optimize, share_slots: !self.program.needs.returns_twice };
        function.zone("allocation", |_| self.allocator.run(&self.flow, &mut self.code, registers, options));
        if function.verifying() {
            let checked = self.allocator.check(&self.flow, &self.code, registers);
            checked.map_err(|fault| Error::new(format!("the register allocation is wrong: {fault}")))?;
        }
        let allocation = &self.allocator.allocation;
        self.program.settle_pads(&self.flow, &self.code, allocation);
        self.program.frame.lay_out(allocation.spill_bytes, allocation.spill_align);
        Ok(allocation.saved)
    }

    /// Places the prologue, at the entry unless it `can_be_deferred`; orders the blocks; and hands over the code.
    pub fn emit<'a, E: Encoder<'a, I>>(
        &'a mut self,
        function: &mut Function<'_>,
        options: &'a CodeOptions,
        can_be_deferred: bool,
        encoder: impl FnOnce(&Function<'_>, &Plan<'a, I>) -> Result<E>,
    ) -> Result {
        function.zone("emission", |function| self.lay_out_and_encode(function, options, can_be_deferred, encoder))
    }

    fn lay_out_and_encode<'a, E: Encoder<'a, I>>(
        &'a mut self,
        function: &mut Function<'_>,
        options: &'a CodeOptions,
        can_be_deferred: bool,
        encoder: impl FnOnce(&Function<'_>, &Plan<'a, I>) -> Result<E>,
    ) -> Result {
        let Self { flow, code, program, allocator, wrap, layout, labels, records, exceptions, tracker, result } = self;
        // The table is completed while the rest of the program is only read.
        std::mem::swap(exceptions, &mut program.exceptions);
        let input = Allocated { flow, code, program, allocation: &allocator.allocation };
        if options.optimize && can_be_deferred {
            wrap.compute(input.flow, &input);
        } else {
            wrap.reset();
        }
        layout.compute(input.flow, &ShrinkWrapped(input, wrap), options.optimize);
        labels.find(function, input, layout);

        let plan = Plan { input, options, labels, wrap, layout };
        let mut encoder = emit::walk(function, &plan, records, encoder(function, &plan)?);
        result.clear();
        result.code.align = if plan.options.is_small { E::LEAST_ALIGN } else { E::CODE_ALIGN }.into();
        encoder.finish(result)?;
        records.write(&plan, encoder.buffer(), exceptions, result);
        if function.has_locations() {
            let Allocated { flow, code, program, allocation } = input;
            let (frame, size) = (encoder.frame_start(), result.code.bytes.len() as u32);
            let finished = Finished { function, flow, code, program, allocation, frame, size };
            tracker.run(&finished, &records.trace, encoder.buffer(), &mut result.variable_records);
        }
        function.emit_code(result);
        Ok(())
    }
}
