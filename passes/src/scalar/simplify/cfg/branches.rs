//! Two-way branches and invokes.

use heddle_plugin::{Attributes, Block, Effects, Inst, Opcode, Tail};

use super::{pads, switches};
use crate::scalar::simplify::editor::Editor;
use crate::scalar::simplify::rules::language::{Graph, Term};
use crate::scalar::simplify::values::library;

/// Makes at most one change to a block's terminator, and says whether it did.
pub fn simplify_terminator(editor: &mut Editor, block: Block) -> bool {
    let Some(last) = editor.last(block) else { return false };
    editor.cursor = last;
    match editor.opcode(last) {
        Opcode::Branch => simplify_branch(editor, block, editor.term(last)),
        Opcode::Switch => switches::simplify_switch(editor, block, editor.term(last)),
        Opcode::Invoke => simplify_invoke(editor, block, editor.term(last)),
        Opcode::IndirectJump => simplify_indirect_jump(editor, block, editor.term(last)),
        _ => false,
    }
}

fn simplify_branch(editor: &mut Editor, block: Block, branch: Term) -> bool {
    let (condition, yes, no) = (editor.operand(branch, 0), editor.successors(block)[0], editor.successors(block)[1]);
    let target = match condition.opcode {
        Opcode::Const if condition.is(1) => yes,
        Opcode::Const | Opcode::Undef | Opcode::Poison => no,
        _ if yes == no || editor.is_dead_end(no) => yes,
        _ if editor.is_dead_end(yes) => no,
        Opcode::Xor if editor.operand(condition, 1).is(1) => {
            let probability = branch.probability().map(|probability| 1.0 - probability);
            editor.set_branch(block, editor.operand(condition, 0).value, [no, yes], probability);
            return true;
        }
        Opcode::Select if editor.is_late() => {
            editor.deferred.push(branch.value);
            return false;
        }
        _ => return false,
    };
    editor.set_jump(block, target);
    editor.did("decided branch")
}

fn simplify_invoke(editor: &mut Editor, block: Block, invoke: Term) -> bool {
    library::describe_invoke(editor, invoke);
    editor.record_promise(invoke.value);
    let invoke = editor.term(invoke.value);
    if !editor.call_attributes(invoke.value).contains(Attributes::NO_UNWIND) && !pads::is_idle(editor, block) {
        return false;
    }
    let operands = editor.collect(editor.operands(invoke.value).iter().copied());
    let call = editor.insert(Inst::call(Opcode::Call, invoke.signature(), Tail::None), &operands);
    editor.function.copy_source(call, invoke.value);
    editor.function.replace_uses(invoke.value, call);
    editor.set_jump(block, editor.successors(block)[0]);
    editor.did("invoke that needs no landing pad")
}

fn simplify_indirect_jump(editor: &mut Editor, block: Block, jump: Term) -> bool {
    let address = editor.operand(jump, 0);
    let is_named =
        |&target: &Block| editor.label(target).is_some_and(|it| (editor.symbol(), it) == address.block_address());
    let target = match *editor.successors(block) {
        [only] => Some(only),
        ref targets if address.opcode == Opcode::BlockAddress => targets.iter().copied().find(is_named),
        _ => None,
    };
    let Some(target) = target else { return false };
    editor.set_jump(block, target);
    true
}

/// Moves what both sides of a branch begin with to just before the branch.
pub fn hoist_common_code(editor: &mut Editor, head: Block) -> bool {
    let &[yes, no] = editor.successors(head) else { return false };
    let mut hoisted = false;
    while let (Some(kept), Some(twin)) = (editor.first(yes), editor.first(no))
        && editor.inst(kept) == editor.inst(twin)
        && editor.operands(kept) == editor.operands(twin)
        && [yes, no].iter().all(|&side| editor.predecessors(side).len() == 1 && editor.is_swept(side))
        && !editor.effects(kept).contains(Effects::PINNED)
        && !editor.must_not_merge(kept)
    {
        editor.function.move_before(kept, editor.terminator(head));
        // What both sides promise holds before the branch too.
        editor.function.set_flags(kept, editor.flags(twin));
        editor.replace(twin, kept);
        editor.revisit_block(yes);
        hoisted = editor.did("hoisted common code");
    }
    hoisted
}
