//! The allocated code, and what shrink-wrapping and the layout ask about it.

use crate::code::{Inst, VReg};
use crate::layout::Contents;
use crate::reg::RegSet;
use crate::regalloc::{Allocation, Move, Place};
use crate::shrink_wrap::{Crossing, Demands};
use crate::{Code, Flow, Run, ShrinkWrap};

use crate::Isa;
use crate::program::{Control, Goal, Program, Recipe};

/// The most instructions in a way out that is copied to keep a path free of the prologue.
const MAX_EXIT_WEIGHT: usize = 8;

pub struct Allocated<'a, I: Isa> {
    pub flow: &'a Flow,
    pub code: &'a Code,
    pub program: &'a Program<I>,
    pub allocation: &'a Allocation,
}

impl<I: Isa> Clone for Allocated<'_, I> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<I: Isa> Copy for Allocated<'_, I> {}

impl<'a, I: Isa> Allocated<'a, I> {
    #[inline]
    pub fn recipe(&self, constant: VReg) -> Recipe {
        self.program.recipes[self.code.info(constant).recipe as usize]
    }

    /// The steps of a block's last instruction.
    #[inline]
    pub fn last_steps(&self, block: u32) -> &'a [I::Step] {
        self.program.steps_of(&self.code.insts[self.code.bodies[block as usize].insts.end as usize - 1])
    }

    /// The very last step of a block, if it is one of control.
    #[inline]
    pub fn ending(&self, block: u32) -> Option<&'a Control<I::Cond>> {
        self.last_steps(block).last().and_then(I::as_control)
    }

    #[inline]
    fn ends_in_plain_jump(&self, block: u32) -> bool {
        self.last_steps(block).len() == 1
            && matches!(self.ending(block), Some(Control::Jump(_)))
            && self.flow.outgoing(block).len() == 1
    }

    /// About how many instructions the block has, or some number above `limit` if it has more than that.
    pub fn weight(&self, block: u32, limit: usize) -> usize {
        let insts = self.code.bodies[block as usize].insts;
        let steps = || self.code.insts_of(block).iter().map(|inst| self.program.steps_of(inst).len()).sum::<usize>();
        if insts.len() > limit { insts.len() } else { steps() + self.allocation.moves_in(insts).len() }
    }

    pub fn weighs_at_most(&self, block: u32, limit: usize) -> bool {
        self.weight(block, limit) <= limit
    }

    /// Every register that the function's own instructions read or write.
    pub fn used_registers(&self) -> RegSet {
        let mut used = RegSet::EMPTY;
        self.code.operands.iter().for_each(|operand| used.insert(operand.reg));
        self.code.insts.iter().filter(|inst| !inst.is_call).for_each(|inst| used |= inst.clobbers);
        let on_edges = (0..self.flow.edges.len() as u32).flat_map(|edge| self.allocation.moves_on(edge));
        for step in self.allocation.moves_in(Run::new(0, self.code.insts.len())).iter().chain(on_edges) {
            if let Place::Reg(reg) = step.to {
                used.insert(reg);
            }
        }
        used
    }

    fn takes_code(&self, step: &Move) -> bool {
        !matches!(step.from, Place::Constant(constant) if matches!(self.recipe(constant), Recipe::Undefined))
    }

    fn place_needs_frame(&self, place: Place) -> bool {
        match place {
            Place::Reg(reg) => self.allocation.saved.contains(reg),
            Place::Slot(_) => true,
            Place::Constant(constant) => {
                matches!(self.recipe(constant), Recipe::AddressOf(it) | Recipe::Load(_, it) if it.is_in_frame())
            }
        }
    }

    fn moves_need_frame(&self, moves: &[Move]) -> bool {
        moves.iter().any(|step| self.place_needs_frame(step.to) || self.place_needs_frame(step.from))
    }

    fn inst_needs_frame(&self, inst: &Inst) -> bool {
        let mut places = self.code.operands_of(inst).iter().map(|operand| {
            if operand.reg.is_some() { Place::Reg(operand.reg) } else { self.allocation.memory_of(operand.vreg) }
        });
        inst.is_call
            || self.program.sequences[inst.payload as usize].uses_frame
            || !(inst.clobbers & self.allocation.saved).is_empty()
            || places.any(|place| self.place_needs_frame(place))
    }
}

impl<I: Isa> Demands for Allocated<'_, I> {
    fn block_needs_frame(&self, block: u32) -> bool {
        self.moves_need_frame(self.allocation.moves_in(self.code.bodies[block as usize].insts))
            || self.code.insts_of(block).iter().any(|inst| self.inst_needs_frame(inst))
    }

    fn edge_needs_frame(&self, edge: u32) -> bool {
        self.moves_need_frame(self.allocation.moves_on(edge))
    }

    fn can_copy(&self, block: u32) -> bool {
        (self.flow.outgoing(block).is_empty() || self.ends_in_plain_jump(block))
            && self.weighs_at_most(block, MAX_EXIT_WEIGHT)
    }
}

/// The allocated code, once the prologue has its place.
pub struct ShrinkWrapped<'a, I: Isa>(pub Allocated<'a, I>, pub &'a ShrinkWrap);

impl<I: Isa> Contents for ShrinkWrapped<'_, I> {
    #[inline]
    fn only_jumps(&self, block: u32) -> bool {
        let insts = self.0.code.bodies[block as usize].insts;
        insts.len() == 1 && self.0.ends_in_plain_jump(block) && self.0.allocation.moves_in(insts).is_empty()
    }

    #[inline]
    fn edge_has_code(&self, edge: u32) -> bool {
        let Allocated { flow, program, allocation, .. } = self.0;
        allocation.moves_on(edge).iter().any(|step| self.0.takes_code(step))
            || self.1.crossing(edge) != Crossing::Nothing
            || program.exception_for(flow.edges[edge as usize].to).is_some()
    }

    fn edges_agree(&self, first: u32, second: u32) -> bool {
        let meaning = |step: &Move| match step.from {
            Place::Constant(constant) => (step.to, Err(self.0.recipe(constant))),
            from => (step.to, Ok((from, step.value))),
        };
        let moves = |edge| self.0.allocation.moves_on(edge).iter().map(meaning);
        self.1.crossing(first) == self.1.crossing(second) && moves(first).eq(moves(second))
    }

    #[inline]
    fn edge_returns(&self, edge: u32) -> bool {
        self.1.crossing(edge) == Crossing::Returns
    }

    #[inline]
    fn can_fall_through(&self, edge: u32) -> bool {
        match self.0.ending(self.0.flow.edges[edge as usize].from) {
            Some(&Control::Jump(goal)) => goal == Goal::Edge(edge),
            Some(&Control::Branch { if_true, if_false, .. }) => edge == if_true || edge == if_false,
            _ => false,
        }
    }
}
