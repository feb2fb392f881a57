//! Branches in a row that all test one value against constants: one range check, or one switch.

use heddle_plugin::toolkit::has_known_bits;
use heddle_plugin::{Block, Inst, Opcode, Type, Value};

use crate::scalar::simplify::editor::{Editor, copy_incoming};
use crate::scalar::simplify::rules::language::Graph;
use crate::scalar::simplify::rules::{Test, membership};

/// Fewer tests than this are as quick one after another.
const MIN_TESTS: usize = 4;
const MAX_TESTS: usize = 256;
/// A test that more numbers pass is not spelled out as cases.
const MAX_CASES_PER_TEST: u64 = 16;

/// A branch that picks out a few numbers.
#[derive(Clone, Copy)]
struct Link {
    block: Block,
    test: Test,
    /// The successor that they go to.
    exit: usize,
}

/// The test that sends a block's branch to one of its successors.
fn test_for(editor: &Editor, block: Block, successor: usize) -> Option<Test> {
    let branch = Some(editor.term(editor.terminator(block))).filter(|branch| branch.opcode == Opcode::Branch)?;
    Test::of(editor, editor.operand(branch, 0), successor == 0)
}

/// Whether a block is nothing but a branch on a comparison, perhaps of a sum.
#[inline]
fn only_tests(editor: &Editor, block: Block) -> bool {
    let mut body = editor.instructions_reversed(block);
    let Some(mut user) = body.next().filter(|&last| editor.opcode(last) == Opcode::Branch) else { return false };
    let mut shape = [Opcode::ICmp, Opcode::Add].into_iter();
    body.all(|value| {
        let is_part = shape.next() == Some(editor.opcode(value))
            && editor.operands(user)[0] == value
            && editor.const_bits(editor.operands(value)[1]).is_some()
            && editor.use_count(value) == 1;
        user = value;
        is_part
    })
}

/// Makes one range check of `low <= x && x <= high` and its kin, where `block` holds the second comparison.
pub fn join_tests(editor: &mut Editor, head: Block, block: Block) -> bool {
    // Each branch has one edge to a block that they share.
    let first_exit = usize::from(editor.successors(head)[0] == block);
    let shared = editor.successors(head)[first_exit];
    let &[yes, no] = editor.successors(block) else { return false };
    let second_exit = usize::from(yes != shared);
    if yes != shared && no != shared || !only_tests(editor, block) || !editor.is_forward_edge(head, block) {
        return false;
    }
    let tests = test_for(editor, head, first_exit).zip(test_for(editor, block, second_exit));
    let Some(joint) = tests.and_then(|(first, second)| first.or(second)) else { return false };
    let edges = [editor.predecessor_index(head, first_exit), editor.predecessor_index(block, second_exit)];
    if !editor.phis(shared).map(|phi| editor.operands(phi)).all(|it| it[edges[0]] == it[edges[1]]) {
        return false;
    }
    editor.cursor = editor.terminator(head);
    let check = membership(editor, joint, first_exit == 0);
    editor.set_operand(editor.cursor, 0, check.value);
    editor.revisit_block(head);
    editor.set_jump(block, editor.successors(block)[1 - second_exit]);
    editor.did("range check")
}

fn link_in(editor: &Editor, block: Block) -> Option<Link> {
    let is_unweighted = editor.inst(editor.terminator(block)).probability().is_none();
    (0..2).filter(|_| is_unweighted).find_map(|exit| {
        let test = test_for(editor, block, exit).filter(|test| has_known_bits(test.subject.ty))?;
        (test.passing.span() < MAX_CASES_PER_TEST).then_some(Link { block, test, exit })
    })
}

/// Makes a switch of the tests that start at the end of `head`.
pub fn gather_tests(editor: &mut Editor, head: Block) -> bool {
    let can_follow =
        |&block: &Block| editor.predecessors(block).len() == 1 && !editor.is_header(block) && only_tests(editor, block);
    let Some(first) = editor.successors(head).iter().any(can_follow).then(|| link_in(editor, head)).flatten() else {
        return false;
    };
    let next = |link: &Link| {
        let block = Some(editor.successors(link.block)[1 - link.exit]).filter(can_follow)?;
        link_in(editor, block).filter(|link| link.test.subject == first.test.subject)
    };
    let links = editor.collect(std::iter::successors(Some(first), next).take(MAX_TESTS));
    if links.len() < MIN_TESTS {
        return false;
    }

    // Each later block stays, as the way to its own exit, so that no phi needs two values from the switch.
    let last = links[links.len() - 1];
    let (default, onward) = (editor.add_block_like(last.block), editor.successors(last.block)[1 - last.exit]);
    editor.function.set_jump(default, onward);
    let (from, to) = (editor.predecessor_index(last.block, 1 - last.exit), editor.predecessor_index(default, 0));
    copy_incoming(editor.function, onward, from, to);

    let (mut operands, mut targets) = (editor.collect::<Value>([first.test.subject.value]), editor.collect([default]));
    for (position, link) in links.iter().enumerate() {
        let exit = editor.successors(link.block)[link.exit];
        for number in (0..=link.test.passing.span().bits).map(|offset| link.test.passing.first + offset) {
            if !links[..position].iter().any(|earlier| earlier.test.passing.contains(number)) {
                operands.push(number.intern(editor.function));
                targets.push(if position == 0 { exit } else { link.block });
            }
        }
        if position > 0 {
            editor.set_jump(link.block, exit);
        }
    }
    editor.set_terminator(head, Inst::new(Opcode::Switch, Type::VOID), &operands, &targets);
    editor.did("tests to a switch")
}
