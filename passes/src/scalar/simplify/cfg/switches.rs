//! Switches with cases to spare, and switches that are really two-way branches.

use heddle_plugin::toolkit::fold::Int;
use heddle_plugin::toolkit::{Interval, fold, has_known_bits};
use heddle_plugin::{Block, IntPredicate, Opcode, Value};

use super::three_way;
use crate::scalar::simplify::editor::Editor;
use crate::scalar::simplify::rules::language::{Graph, Term};
use crate::scalar::simplify::rules::{Test, decide, membership};

pub fn simplify_switch(editor: &mut Editor, block: Block, switch: Term) -> bool {
    let selector = editor.operand(switch, 0);
    let default = editor.successors(block)[0];
    if let Some(taken) = fold::successor_taken(editor, switch.value, selector.value) {
        editor.set_jump(block, editor.successors(block)[taken]);
        return editor.did("decided switch");
    }
    if editor.successors(block).iter().all(|&target| target == default) {
        editor.set_jump(block, default);
        return editor.did("decided switch");
    }
    if !has_known_bits(selector.ty) {
        return false;
    }
    if prune_cases(editor, block, switch, selector) {
        return true;
    }
    if switch_on_select(editor, block, switch, selector) {
        return true;
    }
    if three_way::branch_on_operands(editor, block, switch, selector) {
        return true;
    }
    if switch_to_range_check(editor, block, switch, selector) {
        return true;
    }
    drop_default(editor, block, selector)
}

/// Each case of a switch on a word, with its target.
pub fn cases(editor: &Editor, block: Block) -> impl Iterator<Item = (Int, Block)> + Clone {
    let numbers = editor.operands(editor.terminator(block))[1..].iter().filter_map(|&case| Int::of(editor, case));
    numbers.zip(editor.successors(block)[1..].iter().copied())
}

/// Drops the cases that cannot happen or only do what the default does, and an offset added to the selector.
fn prune_cases(editor: &mut Editor, block: Block, switch: Term, selector: Term) -> bool {
    let default = editor.successors(block)[0];
    let is_needed = |&(number, target): &(Int, Block)| {
        target != default
            && !editor.is_dead_end(target)
            && decide(editor, IntPredicate::Eq, selector, number) != Some(false)
    };
    let offset = (selector.opcode == Opcode::Add).then(|| editor.operand(selector, 1).int()).flatten();
    if offset.is_none() && cases(editor, block).all(|case| is_needed(&case)) {
        return false;
    }
    let kept = editor.collect(cases(editor, block).filter(is_needed));
    let mut operands = editor.collect([if offset.is_some() { editor.operand(selector, 0) } else { selector }.value]);
    operands.extend(kept.iter().map(|&(number, _)| offset.map_or(number, |it| number - it).intern(editor.function)));
    let targets = editor.collect([default].into_iter().chain(kept.iter().map(|&(_, target)| target)));
    editor.set_terminator(block, switch.inst, &operands, &targets);
    editor.did("switch cases")
}

/// Where the cases, all possible, are as many as the selector has values, the default is never taken.
fn drop_default(editor: &mut Editor, block: Block, selector: Term) -> bool {
    let values = 1usize.checked_shl(editor.known(selector).open().bits.count_ones());
    if values != Some(editor.successors(block).len() - 1) || editor.is_dead_end(editor.successors(block)[0]) {
        return false;
    }
    let dead_end = editor.add_block_after(block);
    editor.function.set_unreachable(dead_end);
    editor.release_edge(block, 0);
    editor.function.set_successor(block, 0, dead_end);
    editor.revisit_block(block);
    editor.did("switch without a default")
}

fn switch_on_select(editor: &mut Editor, block: Block, switch: Term, selector: Term) -> bool {
    let (Opcode::Select, &[condition, yes, no]) = (selector.opcode, editor.operands(selector.value)) else {
        return false;
    };
    let target =
        |choice: Value| fold::successor_taken(editor, switch.value, choice).map(|it| editor.successors(block)[it]);
    let (Some(yes), Some(no)) = (target(yes), target(no)) else { return false };
    editor.set_branch(block, condition, [yes, no], None);
    editor.did("switch on a selection")
}

/// A switch whose cases are consecutive and all go to one block.
fn switch_to_range_check(editor: &mut Editor, block: Block, switch: Term, selector: Term) -> bool {
    let (default, target) = (editor.successors(block)[0], editor.successors(block)[1]);
    if cases(editor, block).any(|(_, other)| other != target) {
        return false;
    }
    let by_number = || cases(editor, block).map(|(number, _)| number);
    let (first, last) = (by_number().min_by_key(|it| it.signed()), by_number().max_by_key(|it| it.signed()));
    let Some(passing) = first.zip(last).map(|(first, last)| Interval { first, last }) else { return false };
    if passing.span() != editor.operands(switch.value).len() as u64 - 2 {
        return false;
    }
    let condition = membership(editor, Test { subject: selector, passing }, true);
    editor.set_branch(block, condition.value, [target, default], None);
    editor.did("switch on a range")
}
