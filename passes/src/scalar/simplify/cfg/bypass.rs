//! Removes blocks that only pass control on.

use heddle_plugin::toolkit::LoopHints;
use heddle_plugin::toolkit::loop_form::has_plain_edges;
use heddle_plugin::{Block, Opcode};

use crate::scalar::simplify::editor::Editor;
use crate::scalar::simplify::rules::language::Graph;

/// A block with more predecessors than this is not bypassed: along a chain of joins, all would move at each link.
const MAX_MOVED_EDGES: usize = 32;

/// Sends the predecessors of a block that holds only phis and a jump straight to its target.
pub fn bypass_empty_block(editor: &mut Editor, block: Block) -> bool {
    let Some(target) = editor.jump_target(block).filter(|&target| can_bypass(editor, block, target)) else {
        return false;
    };
    let hints = LoopHints::at(editor, block);
    if hints != LoopHints::default() && editor.is_header(target) {
        match editor.sole_predecessor(block).filter(|&source| can_become_latch(editor, source)) {
            Some(source) => hints.set(editor.function, source),
            None if hints.is_directive() && !editor.is_late() => return false,
            None => {}
        }
    }
    let passed_on = editor.predecessor_index(block, 0);
    let phis = editor.collect(editor.phis(target));
    let mut incoming = editor.list();
    while let Some(edge) = editor.predecessors(block).len().checked_sub(1) {
        let (source, successor) = (editor.predecessors(block)[edge], editor.successor_index(block, edge));
        incoming.clear();
        incoming.extend(phis.iter().map(|&phi| editor.seen_from(block, edge, editor.function.operand(phi, passed_on))));
        let new_edge = editor.function.set_successor(source, successor, target);
        for (&phi, &value) in phis.iter().zip(&incoming) {
            editor.function.set_operand(phi, new_edge, value);
        }
        editor.revisit_block(source);
    }
    editor.delete_block(block);
    editor.did("empty block")
}

/// Whether a block can hold a loop's hints, and holds no other's.
fn can_become_latch(editor: &Editor, block: Block) -> bool {
    matches!(editor.opcode(editor.terminator(block)), Opcode::Jump | Opcode::Branch)
        && editor.successors(block).iter().all(|&next| editor.is_forward_edge(block, next))
}

fn can_bypass(editor: &Editor, block: Block, target: Block) -> bool {
    let sources = editor.predecessors(block);
    let is_empty = editor.previous(editor.terminator(block)).is_none_or(|last| editor.opcode(last) == Opcode::Phi);
    if !is_empty || block == Block::ENTRY || editor.is_header(block) || editor.label(block).is_some() {
        return false;
    }
    // A loop keeps its preheader, and the block that joins its back edges into one.
    if editor.is_header(target) && (sources.len() > 1 || editor.is_forward_edge(block, target)) {
        return false;
    }
    if sources.len() > MAX_MOVED_EDGES || !sources.iter().all(|&source| has_plain_edges(editor, source)) {
        return false;
    }
    let feeds_only_target = |phi| {
        editor.uses(phi).all(|used| editor.opcode(used.user) == Opcode::Phi && editor.block_of_use(used) == block)
    };
    editor.phis(block).all(feeds_only_target)
        && (editor.phis(target).next().is_none()
            || (0..sources.len()).all(|edge| edges_agree(editor, block, edge, target)))
}

/// Whether the source of an edge into `block` gives the phis of `target` the same values on any edge that it has
/// there already as it does by way of `block`.
fn edges_agree(editor: &Editor, block: Block, edge: usize, target: Block) -> bool {
    let source = editor.predecessors(block)[edge];
    if editor.successors(source).len() > MAX_MOVED_EDGES {
        return false;
    }
    let Some(direct) = editor.successors(source).iter().position(|&successor| successor == target) else {
        return true;
    };
    let (direct, indirect) = (editor.predecessor_index(source, direct), editor.predecessor_index(block, 0));
    editor
        .phis(target)
        .map(|phi| editor.operands(phi))
        .all(|it| it[direct] == editor.seen_from(block, edge, it[indirect]))
}
