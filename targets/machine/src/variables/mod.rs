//! Where the source's variables are in the machine code.
//!
//! The host says which IR value each variable has at each instruction, and selection which virtual register holds each
//! value. Nothing before emission knows of either, so debug information changes no code. Emission leaves a trace of
//! [`Event`]s, and then:
//!
//! 1. [`facts`] finds which register or spill slot holds which virtual register, dead ones included.
//! 2. [`replay`] follows the trace, and has [`describe`] write a DWARF expression wherever a variable's place changes.
//! 3. [`pieces`] joins the ranges of a variable's pieces.

mod describe;
mod facts;
mod pieces;
mod replay;

use heddle_plugin::Function;
use heddle_plugin::variables::{Span, VariableRecords};

use crate::buffer::Mark;
use crate::program::Program;
use crate::regalloc::Allocation;
use crate::{Buffer, Code, Flow, Isa};

/// What emission is about to write. It lasts until the next event.
#[derive(Clone, Copy)]
pub enum Event {
    Block(u32),
    /// An edge's moves, and whatever else stands between its ends.
    Edge(u32),
    /// The moves before an instruction.
    Moves(u32),
    Instruction(u32),
    /// The current instruction's call or tail call has just been written.
    Called {
        is_tail: bool,
    },
}

/// A function whose code is finished.
pub struct Finished<'a, 's, I: Isa> {
    pub function: &'a Function<'s>,
    pub flow: &'a Flow,
    pub code: &'a Code,
    pub program: &'a Program<I>,
    pub allocation: &'a Allocation,
    /// Where the [frame](crate::frame::Frame) starts: a register's DWARF number, and an offset.
    pub frame: (u16, i32),
    pub size: u32,
}

/// Where a piece of a variable is during some of the code.
#[derive(Clone, Copy)]
struct PieceRange {
    piece: u32,
    start: u32,
    end: u32,
    expression: Span,
}

/// One thread's buffers.
#[derive(Default)]
pub struct Tracker {
    entries: facts::Entries,
    replay: replay::Buffers,
}

impl Tracker {
    pub fn run<I: Isa>(
        &mut self,
        finished: &Finished<'_, '_, I>,
        trace: &[(Mark, Event)],
        buffer: &Buffer,
        records: &mut VariableRecords,
    ) {
        let variables = finished.function.variables();
        let trace = trace.iter().map(|&(mark, event)| (buffer.offset(mark), event));
        replay::run(finished, variables, trace, &mut self.entries, &mut self.replay, records);
        pieces::join(variables.pieces, &mut self.replay.ranges, &self.replay.bytes, records);
    }
}
