//! Switches with cases to spare, and switches that are really two-way branches.

use heddle_plugin::{Block, IntPredicate, Opcode, Value};

use super::Simplifier;
use super::editing::has_known_bits;
use super::rules::language::{Graph, Term};
use super::rules::{Test, decide, membership};
use crate::fold::Int;
use crate::interval::Interval;
use crate::scalar::sccp::successor_taken;

impl Simplifier<'_, '_> {
    pub(super) fn simplify_switch(&mut self, block: Block, switch: Term) -> bool {
        let selector = self.operand(switch, 0);
        let default = self.successors(block)[0];
        if let Some(taken) = successor_taken(self, switch.value, selector.value) {
            self.set_jump(block, self.successors(block)[taken]);
            return self.did("decided switch");
        }
        if self.successors(block).iter().all(|&target| target == default) {
            self.set_jump(block, default);
            return self.did("decided switch");
        }
        has_known_bits(selector.ty)
            && (self.prune_cases(block, switch, selector)
                || self.switch_on_select(block, switch, selector)
                || self.switch_to_range_check(block, switch, selector)
                || self.drop_default(block, selector))
    }

    /// Each case of a switch on a word, with its target.
    pub(super) fn cases(&self, block: Block) -> impl Iterator<Item = (Int, Block)> + Clone {
        let numbers = self.operands(self.terminator(block))[1..].iter().filter_map(|&case| Int::of(self, case));
        numbers.zip(self.successors(block)[1..].iter().copied())
    }

    /// Drops the cases that cannot happen or only do what the default does, and an offset added to the selector.
    fn prune_cases(&mut self, block: Block, switch: Term, selector: Term) -> bool {
        let default = self.successors(block)[0];
        let is_needed = |&(number, target): &(Int, Block)| {
            target != default && decide(self, IntPredicate::Eq, selector, number) != Some(false)
        };
        let offset = (selector.opcode == Opcode::Add).then(|| self.operand(selector, 1).int()).flatten();
        if offset.is_none() && self.cases(block).all(|case| is_needed(&case)) {
            return false;
        }
        let kept = self.collect(self.cases(block).filter(is_needed));
        let mut operands = self.collect([if offset.is_some() { self.operand(selector, 0) } else { selector }.value]);
        operands.extend(kept.iter().map(|&(number, _)| offset.map_or(number, |it| number - it).intern(self.function)));
        let targets = self.collect([default].into_iter().chain(kept.iter().map(|&(_, target)| target)));
        self.set_terminator(block, switch.inst, &operands, &targets);
        self.did("switch cases")
    }

    /// Where the cases, all possible, are as many as the selector has values, the default is never taken.
    fn drop_default(&mut self, block: Block, selector: Term) -> bool {
        let values = 1usize.checked_shl(self.known(selector).open().bits.count_ones());
        if values != Some(self.successors(block).len() - 1) || self.is_dead_end(self.successors(block)[0]) {
            return false;
        }
        let dead_end = self.add_block_after(block);
        self.function.set_unreachable(dead_end);
        self.release_edge(block, 0);
        self.function.set_successor(block, 0, dead_end);
        self.revisit_block(block);
        self.did("switch without a default")
    }

    fn switch_on_select(&mut self, block: Block, switch: Term, selector: Term) -> bool {
        let (Opcode::Select, &[condition, yes, no]) = (selector.opcode, self.operands(selector.value)) else {
            return false;
        };
        let target = |choice: Value| successor_taken(self, switch.value, choice).map(|it| self.successors(block)[it]);
        let (Some(yes), Some(no)) = (target(yes), target(no)) else { return false };
        self.set_branch(block, condition, [yes, no], None);
        self.did("switch on a selection")
    }

    /// A switch whose cases are consecutive and all go to one block.
    fn switch_to_range_check(&mut self, block: Block, switch: Term, selector: Term) -> bool {
        let (default, target) = (self.successors(block)[0], self.successors(block)[1]);
        if self.cases(block).any(|(_, other)| other != target) {
            return false;
        }
        let by_number = || self.cases(block).map(|(number, _)| number);
        let (first, last) = (by_number().min_by_key(|it| it.signed()), by_number().max_by_key(|it| it.signed()));
        let Some(passing) = first.zip(last).map(|(first, last)| Interval { first, last }) else { return false };
        if passing.span() != self.operands(switch.value).len() as u64 - 2 {
            return false;
        }
        let condition = membership(self, Test { subject: selector, passing }, true);
        self.set_branch(block, condition.value, [target, default], None);
        self.did("switch on a range")
    }
}
