//! Where `vzeroupper` is due: before a call or a return that a 256-bit instruction may precede, with no call between.

use heddle_machine::code::{Inst, VReg};
use heddle_machine::regalloc::Move;

use super::Allocated;
use crate::isa::Step;

/// By instruction: whether the upper halves of the vector registers may be in use when its steps run.
pub fn find_dirty(Allocated { flow, code, program, allocation }: Allocated<'_>) -> Vec<bool> {
    let is_wide = |vreg: VReg| code.info(vreg).bytes == 32;
    let moves_wide = |moves: &[Move]| moves.iter().any(|step| is_wide(step.value));
    let dirties = |inst: &Inst| {
        code.operands_of(inst).iter().any(|operand| is_wide(operand.vreg))
            || program.steps_of(inst).iter().any(|step| matches!(step, Step::Assembly(_)))
    };
    let (mut dirty, mut on_entry) = (vec![false; code.insts.len()], vec![false; flow.blocks.len()]);
    // Each block is walked at most twice: clean, and then dirty.
    let mut pending: Vec<usize> = (0..flow.blocks.len()).rev().collect();
    while let Some(block) = pending.pop() {
        let mut is_dirty = on_entry[block];
        for index in code.bodies[block].insts.range() {
            let inst = &code.insts[index];
            dirty[index] = is_dirty || moves_wide(allocation.moves_before(index));
            is_dirty = dirty[index] && !inst.is_call || dirties(inst);
        }
        for edge in flow.blocks[block].edges.range() {
            let to = flow.edges[edge].to as usize;
            if (is_dirty || moves_wide(allocation.moves_on(edge as u32))) && !std::mem::replace(&mut on_entry[to], true)
            {
                pending.push(to);
            }
        }
    }
    dirty
}
