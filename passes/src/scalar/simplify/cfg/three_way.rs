//! A switch on a three-way comparison: two branches on its operands.

use heddle_plugin::toolkit::fold;
use heddle_plugin::{Block, Inst, IntPredicate, Opcode, Type};

use crate::scalar::simplify::editor::{Editor, copy_incoming};
use crate::scalar::simplify::rules::language::{Graph, Term};

pub fn branch_on_operands(editor: &mut Editor, block: Block, switch: Term, outcome: Term) -> bool {
    if !matches!(outcome.opcode, Opcode::SCmp | Opcode::UCmp) || !editor.has_one_use(outcome) {
        return false;
    }
    let edges = [-1, 0, 1].map(|number| {
        let number = editor.function.int(outcome.ty, number);
        fold::successor_taken(editor, switch.value, number)
    });
    let [Some(less), Some(equal), Some(greater)] = edges else { return false };
    let [on_less, on_equal, on_greater] = [less, equal, greater].map(|edge| editor.successors(block)[edge]);
    let (left, right) = editor.pair(outcome);
    let below = if outcome.opcode == Opcode::SCmp { IntPredicate::Slt } else { IntPredicate::Ult };
    let is_equal = editor.insert(Inst::icmp(IntPredicate::Eq, left.ty), &[left.value, right.value]);

    let unequal = editor.add_block_after(block);
    editor.cursor = editor.function.set_unreachable(unequal);
    let is_less = editor.insert(Inst::icmp(below, left.ty), &[left.value, right.value]);
    editor.function.set_terminator(unequal, Inst::new(Opcode::Branch, Type::VOID), &[is_less], &[on_less, on_greater]);
    for (new, (old, target)) in [(less, on_less), (greater, on_greater)].into_iter().enumerate() {
        let (from, to) = (editor.predecessor_index(block, old), editor.predecessor_index(unequal, new));
        copy_incoming(editor.function, target, from, to);
    }
    editor.set_branch(block, is_equal, [on_equal, unequal], None);
    editor.did("switch on an order")
}
