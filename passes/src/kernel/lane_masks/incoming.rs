//! The incoming analysis: which of a phi's incoming blocks may run after another has, and so must merge.

use heddle_plugin::{Block, Function, List};

use super::{Assignment, Facts};

/// Marks the assignments that are sources, and returns the blocks at whose end the phi's variable holds nothing.
/// `None` if the wave only ever runs one of the incoming blocks on its way to `home`, so that a plain phi is right.
pub fn analyse<'s>(
    function: &Function<'s>,
    facts: Facts<'s>,
    home: Block,
    assignments: &mut [Assignment],
) -> Option<List<'s, Block>> {
    let leads_to_others = |&block: &Block| {
        block != home && facts.uniformity.diverges(block) && facts.post_dominators.post_dominates(home, block)
    };
    let mut members = function.collect(assignments.iter().map(|assignment| assignment.block));
    let mut pending = function.list();
    pending.extend(members.iter().copied().filter(leads_to_others).flat_map(|block| function.successors(block)));
    if pending.is_empty() {
        return None;
    }
    let mut is_member = function.block_map(false);
    members.iter().for_each(|&member| is_member[member] = true);
    let mut is_seen = function.block_map(false);
    while let Some(block) = pending.pop() {
        if block != home && !std::mem::replace(&mut is_seen[block], true) {
            members.extend((!std::mem::replace(&mut is_member[block], true)).then_some(block));
            pending.extend(function.successors(block));
        }
    }

    // A block that no divergent branch leads to is the first of these that its wave runs.
    assignments.iter_mut().for_each(|assignment| assignment.is_source = !is_seen[assignment.block]);
    let entered = members.iter().copied().filter(|&member| is_seen[member]).chain([home]);
    Some(function.collect(entered.flat_map(|block| function.predecessors(block)).copied().filter(|&it| !is_member[it])))
}
