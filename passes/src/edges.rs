//! Leads several edges through one block, such as the preheader that a loop's transformations need.

use heddle_plugin::analysis::{LoopId, Loops};
use heddle_plugin::{Block, Function, Opcode, Value};

/// Whether any edge out of the block can be split, or sent to any other block.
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
    funnel(function, found.header, |source| !loops.contains(id, source))
}

/// Leads the edges that reach `target` from the chosen blocks through one block that only jumps there.
pub fn funnel(function: &mut Function<'_>, target: Block, is_chosen: impl Fn(Block) -> bool) -> Option<Block> {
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
    let funnel = function.add_block();
    for &(source, edge) in &edges {
        function.set_successor(source, edge, funnel);
    }
    function.set_jump(funnel, target);
    for (&phi, values) in phis.iter().zip(incoming.chunks(edges.len())) {
        let merged = phi_or_only(function, funnel, values);
        function.set_operand(phi, function.predecessor_index(funnel, 0), merged);
    }
    Some(funnel)
}

/// A new phi, unless it would have only one thing to choose from.
pub fn phi_or_only(function: &mut Function<'_>, block: Block, operands: &[Value]) -> Value {
    let is_trivial = operands.iter().all(|&operand| operand == operands[0]);
    if is_trivial { operands[0] } else { function.add_phi(block, function.ty(operands[0]), operands) }
}
