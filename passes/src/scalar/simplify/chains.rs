//! Branches in a row that all test one value against constants: one range check, or one switch.

use heddle_plugin::{Block, Inst, Opcode, Type, Value};

use super::Simplifier;
use super::editing::{copy_incoming, has_known_bits};
use super::rules::language::Graph;
use super::rules::{Test, membership};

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

impl Simplifier<'_, '_> {
    /// The test that sends a block's branch to one of its successors.
    fn test_for(&self, block: Block, successor: usize) -> Option<Test> {
        let branch = Some(self.term(self.terminator(block))).filter(|branch| branch.opcode == Opcode::Branch)?;
        Test::of(self, self.operand(branch, 0), successor == 0)
    }

    /// Whether a block is nothing but a branch on a comparison, perhaps of a sum.
    #[inline]
    fn only_tests(&self, block: Block) -> bool {
        let mut body = self.instructions_reversed(block);
        let Some(mut user) = body.next().filter(|&last| self.opcode(last) == Opcode::Branch) else { return false };
        let mut shape = [Opcode::ICmp, Opcode::Add].into_iter();
        body.all(|value| {
            let is_part = shape.next() == Some(self.opcode(value))
                && self.operands(user)[0] == value
                && self.const_bits(self.operands(value)[1]).is_some()
                && self.use_count(value) == 1;
            user = value;
            is_part
        })
    }

    /// Makes one range check of `low <= x && x <= high` and its kin, where `block` holds the second comparison.
    pub(super) fn join_tests(&mut self, head: Block, block: Block) -> bool {
        // Each branch has one edge to a block that they share.
        let first_exit = usize::from(self.successors(head)[0] == block);
        let shared = self.successors(head)[first_exit];
        let Some(second_exit) = self.successors(block).iter().position(|&it| it == shared) else { return false };
        if !self.only_tests(block) || !self.is_forward_edge(head, block) {
            return false;
        }
        let tests = self.test_for(head, first_exit).zip(self.test_for(block, second_exit));
        let Some(joint) = tests.and_then(|(first, second)| first.or(second)) else { return false };
        let edges = [self.predecessor_index(head, first_exit), self.predecessor_index(block, second_exit)];
        if !self.phis(shared).map(|phi| self.operands(phi)).all(|it| it[edges[0]] == it[edges[1]]) {
            return false;
        }
        self.cursor = self.terminator(head);
        let check = membership(self, joint, first_exit == 0);
        self.set_operand(self.cursor, 0, check.value);
        self.revisit_block(head);
        self.set_jump(block, self.successors(block)[1 - second_exit]);
        self.did("range check")
    }

    fn link(&self, block: Block) -> Option<Link> {
        let is_unweighted = self.inst(self.terminator(block)).probability().is_none();
        (0..2).filter(|_| is_unweighted).find_map(|exit| {
            let test = self.test_for(block, exit).filter(|test| has_known_bits(test.subject.ty))?;
            (test.passing.span() < MAX_CASES_PER_TEST).then_some(Link { block, test, exit })
        })
    }

    /// Makes a switch of the tests that start at the end of `head`.
    pub(super) fn gather_tests(&mut self, head: Block) -> bool {
        let can_follow = |&block: &Block| {
            self.predecessors(block).len() == 1 && !self.info[block].is_header && self.only_tests(block)
        };
        let Some(first) = self.successors(head).iter().any(can_follow).then(|| self.link(head)).flatten() else {
            return false;
        };
        let next = |link: &Link| {
            let block = Some(self.successors(link.block)[1 - link.exit]).filter(can_follow)?;
            self.link(block).filter(|link| link.test.subject == first.test.subject)
        };
        let links = self.collect(std::iter::successors(Some(first), next).take(MAX_TESTS));
        if links.len() < MIN_TESTS {
            return false;
        }

        // Each later block stays, as the way to its own exit, so that no phi needs two values from the switch.
        let last = links[links.len() - 1];
        let (default, onward) = (self.add_block_like(last.block), self.successors(last.block)[1 - last.exit]);
        self.function.set_jump(default, onward);
        let (from, to) = (self.predecessor_index(last.block, 1 - last.exit), self.predecessor_index(default, 0));
        copy_incoming(self.function, onward, from, to);

        let (mut operands, mut targets) = (self.collect::<Value>([first.test.subject.value]), self.collect([default]));
        for (position, link) in links.iter().enumerate() {
            let exit = self.successors(link.block)[link.exit];
            for number in (0..=link.test.passing.span().bits).map(|offset| link.test.passing.first + offset) {
                if !links[..position].iter().any(|earlier| earlier.test.passing.contains(number)) {
                    operands.push(number.intern(self.function));
                    targets.push(if position == 0 { exit } else { link.block });
                }
            }
            if position > 0 {
                self.set_jump(link.block, exit);
            }
        }
        self.set_terminator(head, Inst::new(Opcode::Switch, Type::VOID), &operands, &targets);
        self.did("tests to a switch")
    }
}
