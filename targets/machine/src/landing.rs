//! How an exception gets from the unwinder to its landing pad.
//!
//! It arrives in two registers, but an edge's moves run before the pad and may need those. So selection has the pad load
//! it from the frame, where each edge would leave it. After allocation nearly every pad turns out to need neither.

use crate::frame::Object;
use crate::program::Program;
use crate::reg::RegSet;
use crate::regalloc::{Allocation, Move, Place};
use crate::{Code, Flow, Isa, Run};

/// A landing pad that wants the exception or its selector.
#[derive(Clone, Copy)]
pub struct Pad {
    pub block: u32,
    /// The sequence that loads them, and the registers that it fills.
    pub sequence: u32,
    pub registers: RegSet,
}

impl<I: Isa> Program<I> {
    /// Keeps only the pads for which the exception has to go through the frame.
    pub(crate) fn settle_pads(&mut self, flow: &Flow, code: &Code, allocation: &Allocation) {
        self.pads.retain(|&Pad { block, sequence, registers }| {
            let first = code.bodies[block as usize].insts.start as usize;
            let on_edges = flow.incoming(block).iter().flat_map(|&edge| allocation.moves_on(edge));
            let overwrites = |step: &Move| matches!(step.to, Place::Reg(reg) if registers.contains(reg));
            let is_direct = code.insts[first].payload == sequence
                && !on_edges.chain(allocation.moves_before(first)).any(overwrites);
            if is_direct {
                self.sequences[sequence as usize].steps = Run::default();
            }
            !is_direct
        });
    }

    /// Where the edges into a block leave the exception, if they have to.
    #[inline]
    pub(crate) fn exception_for(&self, block: u32) -> Option<Object> {
        // Selection has met the blocks last first.
        self.exception.filter(|_| self.pads.binary_search_by(|pad| block.cmp(&pad.block)).is_ok())
    }
}
