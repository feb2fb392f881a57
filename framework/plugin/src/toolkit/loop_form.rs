//! Brings a loop into the shape that its transformations need: a preheader, exit blocks of its own, and LCSSA.
//!
//! None of these changes which of the older blocks a loop holds, so one [`Loops`] serves throughout a pass.

use super::{EdgeKind, SsaRepair};
use crate::analysis::{LoopId, Loops};
use crate::{Block, Function, List, Opcode, Value};

/// How many steps for each block of the function [`form_lcssa`] may spend in all.
const STEPS_PER_BLOCK: usize = 64;

/// Whether any edge out of the block can be split, or sent to any other block.
#[inline]
pub fn has_plain_edges(function: &Function<'_>, block: Block) -> bool {
    matches!(function.opcode(function.terminator(block)), Opcode::Jump | Opcode::Branch | Opcode::Switch)
}

/// The one block from which a loop is entered, and which leads nowhere else. It is made if need be, and if it can be.
///
/// Blocks that are newer than `loops` count as outside, so outer loops must be asked before inner ones are changed.
pub fn preheader(function: &mut Function<'_>, loops: Loops<'_>, id: LoopId) -> Option<Block> {
    let found = loops.get(id);
    if found.irreducible != 0 {
        return None;
    }
    split_predecessors(function, found.header, |source| !loops.contains(id, source))
}

/// Leads the edges that reach `target` from the chosen blocks through one block that only jumps there, with
/// the phis that it needs. `None` if there is no such edge, or one cannot be moved.
pub fn split_predecessors(
    function: &mut Function<'_>,
    target: Block,
    is_chosen: impl Fn(Block) -> bool,
) -> Option<Block> {
    let mut edges = function.list();
    for (index, &source) in function.predecessors(target).iter().enumerate().filter(|&(_, &source)| is_chosen(source)) {
        let edge = function.successor_index(target, index);
        let is_normal_return = function.opcode(function.terminator(source)) == Opcode::Invoke && edge == 0;
        if !has_plain_edges(function, source) && !is_normal_return {
            return None;
        }
        edges.push((source, edge));
    }
    match edges[..] {
        [] => return None,
        [(source, _)] if function.opcode(function.terminator(source)) == Opcode::Jump => return Some(source),
        [(source, edge)] => return Some(function.split_edge(source, edge)),
        _ => {}
    }

    let phis = function.collect(function.phis(target));
    let mut incoming = function.list();
    for &phi in &phis {
        let on_edge =
            |&(source, edge): &(Block, usize)| function.operand(phi, function.predecessor_index(source, edge));
        incoming.extend(edges.iter().map(on_edge));
    }
    let join = function.add_block();
    for &(source, edge) in &edges {
        function.set_successor(source, edge, join);
    }
    function.set_jump(join, target);
    for (&phi, values) in phis.iter().zip(incoming.chunks(edges.len())) {
        let merged = phi_or_only(function, join, values);
        function.set_operand(phi, function.predecessor_index(join, 0), merged);
    }
    Some(join)
}

/// A new phi, unless it would have only one thing to choose from.
pub fn phi_or_only(function: &mut Function<'_>, block: Block, operands: &[Value]) -> Value {
    let is_trivial = operands.iter().all(|&operand| operand == operands[0]);
    if is_trivial { operands[0] } else { function.add_phi(block, function.ty(operands[0]), operands) }
}

/// Puts a new block on each edge out of a loop, if all can take one.
pub fn split_exits<'s>(function: &mut Function<'s>, loops: Loops<'_>, id: LoopId) -> Option<List<'s, Block>> {
    let mut edges = function.list();
    for &block in loops.blocks(id) {
        for (edge, &target) in function.successors(block).iter().enumerate() {
            if loops.contains(id, target) {
                continue;
            }
            if !has_plain_edges(function, block) {
                return None;
            }
            edges.push((block, edge));
        }
    }
    let mut exits = function.list();
    exits.extend(edges.iter().map(|&(block, edge)| function.split_edge(block, edge)));
    Some(exits)
}

/// Makes the values of a loop, or of any region, leave it only as operands of phis, on edges that start inside it.
///
/// `holds` says which blocks are among `blocks`. Closing one region may open another, so do it just before the change
/// that needs it.
///
/// A value takes time for each block in which it is live. So that a pass stays linear, this declines, and returns false,
/// once `repair` has gone over the whole function many times. That takes dozens of loops whose results are live together.
#[must_use]
pub fn form_lcssa<'s>(
    function: &mut Function<'s>,
    repair: &mut SsaRepair<'s>,
    blocks: &[Block],
    holds: impl Fn(Block) -> bool,
) -> bool {
    if repair.steps > STEPS_PER_BLOCK * (function.block_limit() + 256) {
        return false;
    }
    let kind = |from, to| if holds(from) && !holds(to) { EdgeKind::NeedsPhi } else { EdgeKind::Plain };
    let mut uses = function.list();
    for &block in blocks {
        let (mut walk, mut is_first) = (function.walk(block), true);
        while let Some(value) = walk.next(function) {
            uses.clear();
            uses.extend(function.uses(value).filter(|&found| !holds(function.block_of_use(found))));
            if uses.is_empty() {
                continue;
            }
            let poison = function.poison(function.ty(value));
            if std::mem::take(&mut is_first) {
                repair.start(poison)
            } else {
                repair.restart(function, poison)
            }
            repair.define(block, value);
            repair.rewrite_uses(function, value, &mut uses, kind);
        }
    }
    true
}

/// Which operand of the header's phis comes from the latch, if the loop has one way in and one way round.
pub fn back_operand(function: &Function<'_>, loops: Loops<'_>, id: LoopId) -> Option<usize> {
    let found = loops.get(id);
    match *function.predecessors(found.header) {
        [_, second] if found.irreducible == 0 => Some(loops.contains(id, second).into()),
        _ => None,
    }
}

/// The blocks that every whole trip runs, in order, of a reducible loop that has one latch and no inner loop.
pub fn blocks_on_every_trip<'s>(function: &Function<'s>, loops: Loops<'_>, id: LoopId) -> List<'s, Block> {
    let inside = |blocks: &[Block]| blocks.iter().filter(|&&block| loops.contains(id, block)).count();
    let mut found = function.list();
    // The edges from earlier blocks that have not arrived yet. The back edge leads to the first.
    let mut under_way = inside(function.predecessors(loops.get(id).header));
    for &block in loops.blocks(id) {
        under_way -= inside(function.predecessors(block));
        if under_way == 0 {
            found.push(block);
        }
        under_way += inside(function.successors(block));
    }
    found
}
