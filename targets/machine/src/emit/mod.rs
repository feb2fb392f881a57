//! Emission: the allocated blocks, in the order of their layout, become bytes and the records that go with them.
//!
//! The [walk](walk) decides what is written where, and a target's [`Encoder`] writes it.

mod allocated;
mod hooks;
mod records;
mod walk;

pub use allocated::Allocated;
pub(crate) use allocated::ShrinkWrapped;
use heddle_plugin::{MachineCode, Result};
pub use hooks::Hooks;
pub use records::Labels;
pub(crate) use records::Records;
pub(crate) use walk::walk;

use crate::attributes::CodeOptions;
use crate::buffer::Label;
use crate::code::Operand;
use crate::frame::Object;
use crate::program::{Arg, Callee};
use crate::regalloc::Move;
use crate::{Buffer, Isa, Layout, ShrinkWrap};

/// What has been decided about a function.
pub struct Plan<'a, I: Isa> {
    pub input: Allocated<'a, I>,
    pub options: &'a CodeOptions,
    pub labels: &'a Labels,
    pub(crate) wrap: &'a ShrinkWrap,
    pub layout: &'a Layout,
}

/// A target's side of emission, for one function.
pub trait Encoder<'a, I: Isa> {
    /// Functions and hot loops start at a multiple of this.
    const CODE_ALIGN: u8;
    /// What a function that is to be small is aligned to.
    const LEAST_ALIGN: u8 = Self::CODE_ALIGN;
    /// Whether a processor that checks where indirect jumps land does so for those by a table too.
    const TRACKS_TABLES: bool = false;

    /// Starts afresh, with so many labels.
    fn start(&mut self, labels: usize);
    fn buffer(&mut self) -> &mut Buffer;
    /// Settles the branches, and writes the code. It fails if a step has.
    fn finish(&mut self, result: &mut MachineCode) -> Result;

    /// The steps that follow name these operands.
    fn start_instruction(&mut self, index: usize, operands: &'a [Operand]);
    /// Any step but one of control. `is_final` says that it is the last of its instruction.
    fn step(&mut self, step: &I::Step, is_final: bool);
    fn moves(&mut self, moves: &[Move]);

    fn jump(&mut self, label: Label);
    fn jump_if(&mut self, cond: I::Cond, label: Label);
    fn jump_indirect(&mut self, address: Arg);
    /// Gives the condition under which `address` is that of a label.
    fn test_address(&mut self, address: Arg, label: Label, spare: Arg) -> I::Cond;
    fn call(&mut self, callee: Callee);
    /// The epilogue if there is a frame, and then a return or else a jump to the callee.
    fn leave(&mut self, tail_callee: Option<Callee>);
    /// Marks a place where an indirect jump or call may land.
    fn mark_branch_target(&mut self);
    /// Stores the exception and its selector, as the unwinder has left them, in 16 bytes of the frame.
    fn save_exception(&mut self, object: Object);

    /// What the function's [hooks](CodeOptions::has_hooks) put at its entry.
    fn enter(&mut self);
    fn prologue(&mut self);
    /// Makes the code that follows run with or without the frame, whatever came before it.
    fn assume_frame(&mut self, is_framed: bool);
    /// About how many instructions [`Self::leave`] adds to a return.
    fn exit_weight(&self, is_framed: bool) -> usize;
    /// Where the [frame](crate::frame::Frame) starts once it is set up: a register's DWARF number, and an offset.
    fn frame_start(&self) -> (u16, i32);

    /// Whether the encoder remembers what the flags hold, to leave out a comparison.
    fn knows_flags(&self) -> bool;
    fn forget_flags(&mut self);
}
