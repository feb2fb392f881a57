//! Instruction selection, apart from the patterns.
//!
//! Blocks and instructions are visited last first, so every use of a value is met before its definition. A use either
//! *folds* the value into its own instruction (an address, a load, a comparison) or *demands* it in a virtual register.
//! An instruction without effects that nothing has demanded by the time it is reached needs no code.
//!
//! In a register, the bits above an integer's width are garbage unless the target [knows](Isa::is_zero_extended) them
//! to be zero. An `i1` is 0 or 1 in its low byte.
//!
//! A target wraps a [`Selection`] in a type of its own, which has its patterns and implements [`Select`].

mod build;
mod callees;
mod constants;
pub mod constraint;
mod demotion;
mod edges;
mod held;
mod patterns;
mod slots;
mod switch;
mod values;

use std::ops::DerefMut;

pub use build::Virtual;
pub use constants::MAX_SYMBOL_OFFSET;
use heddle_plugin::{Attributes, Block, Error, Function, Inst, List, Opcode, Result, Symbol, Type, Value};
pub use patterns::small_offset;
pub use switch::{SwitchSteps, select_switch};

use crate::attributes::{CodeOptions, diagnose_call};
use crate::cfg::Cfg;
use crate::program::{Library, Program};
use crate::reg::Reg;
use crate::{Code, Flow, Isa, NONE};

/// Where an argument is.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Passed {
    Reg(Reg),
    /// At this offset from the first argument on the stack.
    Stack(u64),
}

pub struct Selection<'a, 's, I: Isa> {
    pub function: &'a Function<'s>,
    pub options: &'a CodeOptions,
    pub cfg: &'a Cfg<'a, 's>,
    pub flow: &'a Flow,
    pub code: &'a mut Code,
    pub program: &'a mut Program<I>,
    /// By value.
    pub known: &'s mut [values::Known],
    /// Where each of the function's own arguments arrives. The target sets this before the walk.
    pub passed: &'s [Passed],
    /// Whether each operation on floats runs just once, where it stands, even if only for its exceptions.
    pub is_strict: bool,
    /// The block and the instruction being selected.
    block: u32,
    root: Value,
    pub pending: build::Pending,
    /// By block: the latest edge into it that selection has met.
    edge_into: &'s mut [u32],
    /// How many more blocks values may cross: see [`demotion`].
    span_budget: usize,
    /// The lifetime markers with their blocks, last first.
    markers: List<'s, (u32, Value)>,
    /// Indexed by [`Library`]; `Symbol::NONE` until it is called.
    libraries: [Symbol; Library::COUNT],
    /// The calls that the user is to hear of, last first.
    diagnosed_calls: List<'s, Value>,
    refusal: Option<Error>,
}

/// A target's patterns.
pub trait Select<'a, 's: 'a>: DerefMut<Target = Selection<'a, 's, Self::Isa>> {
    type Isa: Isa;

    /// Builds the machine instructions for an instruction that needs code.
    fn select_instruction(&mut self, value: Value, inst: Inst);

    /// Builds what runs first, which defines the arguments that have been demanded.
    fn select_entry(&mut self);
}

/// Selects the whole function.
pub fn walk<'a, 's: 'a>(selector: &mut impl Select<'a, 's>) -> Result {
    if selector.options.optimize {
        selector.find_zero_extended_phis();
    }
    for block in (0..selector.flow.blocks.len() as u32).rev() {
        select_block(selector, block)?;
    }
    selector.share_slots();
    if selector.function.has_locations() {
        selector.list_held();
    }
    selector.code.finish();
    selector.diagnosed_calls.iter().rev().for_each(|&call| diagnose_call(selector.function, call));
    Ok(())
}

fn select_block<'a, 's: 'a>(selector: &mut impl Select<'a, 's>, block: u32) -> Result {
    selector.block = block;
    let (function, source) = (selector.function, selector.source_block());
    selector.root = function.terminator(source);
    selector.pass_phi_arguments(source);
    let mut upcoming = selector.cfg.tail_call(source).or(Some(selector.root));
    while let Some(value) = upcoming {
        let inst = function.inst(value);
        if inst.opcode == Opcode::Phi {
            break;
        }
        upcoming = function.previous(value);
        selector.store_if_demoted(value);
        if selector.needs_code(value, inst) {
            selector.root = value;
            selector.select_instruction(value, inst);
            selector.finish();
            selector.code.end_group();
            selector.check()?;
        }
    }
    if block == 0 {
        selector.root = function.first(source).unwrap_or(selector.root);
        function.arguments().iter().for_each(|&argument| selector.store_if_demoted(argument));
        selector.select_entry();
    }
    selector.start_block(source);
    selector.finish();
    selector.code.end_block(block);
    selector.check()
}

impl<'a, 's, I: Isa> Selection<'a, 's, I> {
    pub(crate) fn new(
        cfg: &'a Cfg<'a, 's>,
        options: &'a CodeOptions,
        flow: &'a Flow,
        code: &'a mut Code,
        program: &'a mut Program<I>,
    ) -> Self {
        let (function, blocks) = (cfg.function, flow.blocks.len());
        code.start(flow);
        program.start(blocks);
        Self {
            function,
            options,
            cfg,
            flow,
            code,
            program,
            known: function.scratch().alloc_slice_fill_copy(function.value_limit(), values::Known::NOTHING),
            passed: &[],
            is_strict: function.signature().attributes().contains(Attributes::STRICT_FP),
            block: 0,
            root: Value::NONE,
            pending: build::Pending::default(),
            edge_into: function.scratch().alloc_slice_fill_copy(blocks, NONE),
            span_budget: demotion::budget(blocks),
            markers: function.list(),
            libraries: [Symbol::NONE; Library::COUNT],
            diagnosed_calls: function.list(),
            refusal: None,
        }
    }

    #[inline]
    pub fn source_block(&self) -> Block {
        Block::from_raw(self.flow.blocks[self.block as usize].source)
    }

    /// Whether the size of the current block's code matters more than its speed.
    pub fn prefers_size(&self) -> bool {
        self.flow.blocks[self.block as usize].cold
            || self.function.signature().attributes().contains(Attributes::OPT_SIZE)
    }

    #[inline]
    pub fn operand_type(&self, value: Value, index: usize) -> Type {
        self.function.ty(self.function.operand(value, index))
    }

    /// Gives up on the function once the current instruction is done.
    #[cold]
    pub fn refuse(&mut self, what: impl std::fmt::Display) {
        self.refusal
            .get_or_insert_with(|| Error::at(self.root, format!("the {} back end does not support {what}", I::NAME)));
    }

    #[cold]
    pub fn refuse_operation(&mut self, inst: Inst) {
        let operands = self.function.operands(self.root);
        let ty = operands.first().map_or(inst.ty, |&first| self.function.ty(first));
        self.refuse(format_args!("`{}` on `{ty}`", inst.opcode.name()));
    }

    #[inline]
    fn check(&mut self) -> Result {
        self.refusal.take().map_or(Ok(()), Err)
    }
}
