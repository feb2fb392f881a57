//! The register allocator.
//!
//! A global plan decides who deserves a register, and a local walk makes it so:
//!
//! 1. [`ranges`] cuts each value's live range into one segment a block, and weighs its uses and the calls it crosses.
//! 2. [`webs`] joins phis with their arguments, and results with their tied operands, where they do not interfere. A
//!    web shares one stack slot and tries to share one register.
//! 3. [`plan`] cuts webs at loop boundaries and gives the pieces *home* registers, the most valuable first.
//! 4. [`walk`] visits each block once, knowing what every register holds. It gives registers to results, honours
//!    fixed registers and calls, evicts when it must and reloads at the next use. [`joins`] decides what the registers
//!    hold where paths meet, and repairs each edge with a parallel move ([`moves`]).
//! 5. [`spills`] stores each value either where it is evicted or once where it is defined, whichever runs less often,
//!    and shares out stack slots.
//!
//! Only the walk matters for correctness; the plan is advice, binding at loop headers alone. A live range is split
//! wherever the walk departs from it: a value with a caller-saved home that meets a call on a cold path is stored and
//! reloaded on that path only. Without a plan the same walk is the quick allocator for unoptimised code.

mod checker;
mod joins;
mod moves;
mod plan;
mod ranges;
mod spills;
#[cfg(test)]
mod tests;
mod walk;
mod webs;

use crate::code::{Code, VReg};
use crate::flow::Flow;
use crate::reg::{Reg, RegSet, RegisterFile};
use crate::{NONE, Run};

/// Where a value is, or comes from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Place {
    Reg(Reg),
    /// An offset in the spill area. (Until slots are shared out, the number of a web.)
    Slot(u32),
    /// The target makes the constant anew.
    Constant(VReg),
}

/// A copy that the allocator inserted. It never goes from one slot to another, and takes a constant to a slot only if
/// that is [immediate](crate::code::Remat::Immediate).
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Move {
    pub to: Place,
    pub from: Place,
    /// Gives the class and the size.
    pub value: VReg,
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Whether to plan at all.
    pub optimize: bool,
    /// False when control can come back to a point that it has passed, as after `setjmp`.
    pub share_slots: bool,
}

/// What the allocator decided, besides the registers that it wrote into the operands.
#[derive(Default)]
pub struct Allocation {
    moves: Vec<Move>,
    /// Where each instruction's moves start; the next entry is where they end.
    first_move: Vec<u32>,
    edge_moves: Vec<Run>,
    /// Each value's slot.
    slots: Vec<u32>,
    /// The size of the spill area, and its alignment.
    pub spill_bytes: u32,
    pub spill_align: u32,
    /// The preserved registers that the function writes.
    pub saved: RegSet,
}

impl Allocation {
    #[inline]
    pub fn moves_before(&self, inst: usize) -> &[Move] {
        self.moves_in(Run::new(inst, inst + 1))
    }

    /// The moves before all of a run of instructions.
    #[inline]
    pub fn moves_in(&self, insts: Run) -> &[Move] {
        &self.moves[self.first_move[insts.start as usize] as usize..self.first_move[insts.end as usize] as usize]
    }

    #[inline]
    pub fn moves_on(&self, edge: u32) -> &[Move] {
        &self.moves[self.edge_moves[edge as usize].range()]
    }

    /// Where an operand that was left in memory is.
    #[inline]
    pub fn memory_of(&self, vreg: VReg) -> Place {
        match self.slots[vreg.index()] {
            NONE => Place::Constant(vreg),
            offset => Place::Slot(offset),
        }
    }
}

#[derive(Default)]
pub struct Allocator {
    ranges: ranges::Ranges,
    webs: webs::Webs,
    plan: plan::Plan,
    walk: walk::Scratch,
    spills: spills::Spills,
    pub allocation: Allocation,
}

impl Allocator {
    /// Gives every operand in `code` its register, and fills [`allocation`](Self::allocation).
    pub fn run(&mut self, flow: &Flow, code: &mut Code, registers: &RegisterFile, options: Options) {
        let scratch = moves::ScratchValues::new(code, registers);
        self.ranges.compute(flow, code, options.optimize);
        self.plan.start(flow, &self.ranges, options.optimize);
        if options.optimize {
            self.webs.build(flow, code, &mut self.ranges, options.share_slots);
            self.plan.assign_homes(flow, code, &mut self.ranges, registers);
        }
        self.spills.start(code);
        let walk = walk::Walk::new(
            flow,
            code,
            registers,
            &mut self.ranges,
            &self.plan,
            &mut self.spills,
            &mut self.walk,
            scratch,
        );
        self.allocation.saved = walk.run();
        self.spills.finish(flow, code, &self.ranges, options.share_slots, &mut self.allocation);
    }

    /// Proves that every use in the allocated `code` reads the value that it names.
    pub fn check(&self, flow: &Flow, code: &Code, registers: &RegisterFile) -> Result<(), String> {
        checker::check(flow, code, registers, &self.allocation, &self.ranges.liveness)
    }
}
