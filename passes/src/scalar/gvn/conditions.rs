//! What the branches that lead to a block say about values there.
//!
//! An edge that is the only way into its block proves its condition in all that the block dominates. Each fact is a
//! comparison, filed under the value on its left; a later comparison of that value is decided by a fact about the same
//! two values, or by the ranges that facts about constants leave.

use std::cmp::Ordering;

use heddle_plugin::analysis::Dominators;
use heddle_plugin::toolkit::Chains;
use heddle_plugin::{Block, Function, IntPredicate, Opcode, Type, Value, ValueMap};

/// How many of the latest facts about a value are consulted.
const MAX_FACTS: usize = 6;
/// How many `and`s and `or`s deep a condition is taken apart.
const MAX_DEPTH: u32 = 3;

/// Holds of the value that it is filed under, in the blocks that `scope` dominates.
#[derive(Clone, Copy)]
struct Fact {
    scope: Block,
    predicate: IntPredicate,
    right: Value,
}

pub struct Conditions<'s> {
    dominators: Dominators<'s>,
    facts: Chains<'s, Value, Fact>,
    /// For a condition, the latest block in which it is known, and its value there.
    truths: ValueMap<'s, (Block, bool)>,
}

impl<'s> Conditions<'s> {
    pub fn new(function: &Function<'s>, dominators: Dominators<'s>) -> Self {
        let facts = Chains::new(function.scratch(), function.value_limit());
        Self { dominators, facts, truths: function.value_map((Block::NONE, false)) }
    }

    /// Learns what the edge into a block proves.
    pub fn enter(&mut self, function: &Function<'s>, block: Block) {
        let &[source] = function.predecessors(block) else { return };
        let (terminator, edge) = (function.terminator(source), function.successor_index(block, 0));
        let operands = function.operands(terminator);
        match function.opcode(terminator) {
            Opcode::Branch => self.learn(function, operands[0], edge == 0, block, MAX_DEPTH),
            Opcode::Switch if edge != 0 => self.file(function, operands[0], IntPredicate::Eq, operands[edge], block),
            _ => {}
        }
    }

    /// Learns what an `Assume` says of the rest of its block, and of all that the block dominates.
    pub fn assume(&mut self, function: &Function<'s>, assumption: Value, block: Block) {
        self.learn(function, function.operand(assumption, 0), true, block, MAX_DEPTH);
    }

    fn learn(&mut self, function: &Function<'s>, condition: Value, truth: bool, scope: Block, depth: u32) {
        if self.truth(condition, scope).is_some() {
            return;
        }
        self.truths[condition] = (scope, truth);
        let inst = function.inst(condition);
        let is = |value, truth: bool| function.const_bits(value) == Some(truth.into());
        let both = match (inst.opcode, function.operands(condition)) {
            (Opcode::ICmp, &[left, right]) => {
                let predicate = if truth { inst.int_predicate() } else { inst.int_predicate().inverse() };
                self.file(function, left, predicate, right, scope);
                return self.file(function, right, predicate.swapped(), left, scope);
            }
            (Opcode::And, &[left, right]) if truth => [left, right],
            (Opcode::Or, &[left, right]) if !truth => [left, right],
            (Opcode::Select, &[left, right, otherwise]) if truth && is(otherwise, false) => [left, right],
            (Opcode::Select, &[left, otherwise, right]) if !truth && is(otherwise, true) => [left, right],
            _ => return,
        };
        for part in both.into_iter().filter(|_| depth > 0) {
            self.learn(function, part, truth, scope, depth - 1);
        }
    }

    fn file(&mut self, function: &Function<'s>, left: Value, predicate: IntPredicate, right: Value, scope: Block) {
        if !function.is_constant(left) {
            self.forget_stale(left, scope);
            self.facts.push(left, Fact { scope, predicate, right });
        }
    }

    /// Drops the facts whose scope the walk has left. Scopes nest, so those are on top.
    fn forget_stale(&mut self, value: Value, block: Block) {
        while self.facts.top(value).is_some_and(|fact| !self.dominators.dominates(fact.scope, block)) {
            self.facts.pop(value);
        }
    }

    fn truth(&self, condition: Value, block: Block) -> Option<bool> {
        let (scope, truth) = self.truths[condition];
        self.dominators.dominates(scope.some()?, block).then_some(truth)
    }

    /// Replaces the condition of a branch or select, or the selector of a switch, if its value is known here.
    pub fn fold_first_operand(&mut self, function: &mut Function<'s>, user: Value, block: Block) {
        let tested = function.operand(user, 0);
        if function.is_constant(tested) {
            return;
        }
        let known = if function.opcode(user) == Opcode::Switch {
            self.forget_stale(tested, block);
            let equal = self.facts.top(tested).filter(|fact| fact.predicate == IntPredicate::Eq);
            equal.map(|fact| fact.right).filter(|&right| function.const_bits(right).is_some())
        } else {
            // A comparison in this block has been tried already.
            let is_earlier = function.opcode(tested) == Opcode::ICmp && function.block_of(tested) != Some(block);
            let truth =
                self.truth(tested, block).or_else(|| is_earlier.then(|| self.decide(function, tested, block))?);
            truth.map(|truth| function.bool(truth))
        };
        if let Some(known) = known {
            function.set_operand(user, 0, known);
        }
    }

    /// Whether a test has shown that a value is not zero in `block`.
    pub fn is_not_zero(&mut self, function: &Function<'s>, value: Value, block: Block) -> bool {
        self.forget_stale(value, block);
        let mut facts = self.facts.iter(value).take(MAX_FACTS);
        facts.any(|fact| fact.predicate == IntPredicate::Ne && function.const_bits(fact.right) == Some(0))
    }

    /// The result of a comparison, if the facts that hold in `block` settle it.
    pub fn decide(&mut self, function: &Function<'s>, comparison: Value, block: Block) -> Option<bool> {
        let (asked, [left, right]) = (function.inst(comparison).int_predicate(), function.operand_array(comparison));
        self.compare(function, asked, [left, right], block).or_else(|| {
            let is_about_gap =
                function.opcode(left) == Opcode::Sub && asked.is_equality() && function.const_bits(right) == Some(0);
            is_about_gap.then(|| self.compare(function, asked, function.operand_array(left), block))?
        })
    }

    #[inline]
    fn compare(
        &mut self,
        function: &Function<'s>,
        asked: IntPredicate,
        operands: [Value; 2],
        block: Block,
    ) -> Option<bool> {
        let ([left, right], ty) = (operands, function.ty(operands[0]));
        self.forget_stale(left, block);
        self.facts.top(left)?;
        let constant = function.const_bits(right);
        let mut bounds = [Bounds::whole(ty, false), Bounds::whole(ty, true)];
        for fact in self.facts.iter(left).take(MAX_FACTS) {
            if fact.right == right
                && let Some(truth) = implication(fact.predicate, asked)
            {
                return Some(truth);
            }
            if let Some(limit) = constant.and(function.const_bits(fact.right)) {
                bounds.iter_mut().for_each(|bounds| bounds.narrow(ty, fact.predicate, limit));
            }
        }
        let constant = constant?;
        // A range of numbers that are not negative reads the same with and without a sign.
        let natural = bounds.into_iter().filter(|found| found.low >= 0 && found.high <= (ty.mask() >> 1).into());
        for Bounds { low, high, .. } in natural {
            bounds.iter_mut().for_each(|other| (other.low, other.high) = (other.low.max(low), other.high.min(high)));
        }
        bounds.iter().find_map(|bounds| bounds.decide(ty, asked, constant))
    }
}

const ORDERS: [Ordering; 3] = [Ordering::Less, Ordering::Equal, Ordering::Greater];

/// The one answer that `asked` gives for all these orders, if it is one.
fn unanimous(asked: IntPredicate, orders: impl Iterator<Item = Ordering>) -> Option<bool> {
    let mut answers = orders.map(|order| asked.holds_for(order));
    answers.next().filter(|&first| answers.all(|answer| answer == first))
}

/// What `asked` gives for two values of which `known` holds.
fn implication(known: IntPredicate, asked: IntPredicate) -> Option<bool> {
    let is_comparable = known.is_signed() == asked.is_signed() || known.is_equality() || asked.is_equality();
    unanimous(asked, ORDERS.into_iter().filter(|&order| is_comparable && known.holds_for(order)))
}

/// The least and the greatest that a value of at most 64 bits can be, read with or without a sign.
#[derive(Clone, Copy)]
struct Bounds {
    is_signed: bool,
    low: i128,
    high: i128,
}

impl Bounds {
    fn whole(ty: Type, is_signed: bool) -> Self {
        let high = i128::from(ty.mask() >> u32::from(is_signed));
        Self { is_signed, low: if is_signed { -high - 1 } else { 0 }, high }
    }

    /// The constant as a number, if the predicate reads it as these bounds do.
    fn read(&self, ty: Type, predicate: IntPredicate, bits: u64) -> Option<i128> {
        let number = if self.is_signed { ty.sign_extend(bits).into() } else { bits.into() };
        (predicate.is_equality() || predicate.is_signed() == self.is_signed).then_some(number)
    }

    fn narrow(&mut self, ty: Type, predicate: IntPredicate, bits: u64) {
        let Some(limit) = self.read(ty, predicate, bits) else { return };
        let [less, equal, greater] = ORDERS.map(|order| predicate.holds_for(order));
        if !less || self.low == limit {
            self.low = self.low.max(limit + i128::from(!equal));
        }
        if !greater || self.high == limit {
            self.high = self.high.min(limit - i128::from(!equal));
        }
    }

    fn decide(&self, ty: Type, asked: IntPredicate, bits: u64) -> Option<bool> {
        let limit = self.read(ty, asked, bits)?;
        let possible = self.low.cmp(&limit)..=self.high.cmp(&limit);
        unanimous(asked, ORDERS.into_iter().filter(|order| possible.contains(order)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every verdict about three-bit numbers is checked against all of them.
    #[test]
    fn verdicts_hold_for_every_value() {
        let ty = Type::int(3);
        let mut verdicts = 0;
        for (&known, &asked) in IntPredicate::ALL.iter().flat_map(|a| IntPredicate::ALL.iter().map(move |b| (a, b))) {
            for (limit, constant) in (0..64).map(|pair| (pair / 8, pair % 8)) {
                let by_range = [false, true].map(|is_signed| {
                    let mut bounds = Bounds::whole(ty, is_signed);
                    bounds.narrow(ty, known, limit);
                    bounds.decide(ty, asked, constant)
                });
                let by_order = implication(known, asked).filter(|_| limit == constant);
                for verdict in by_range.into_iter().chain([by_order]).flatten() {
                    let mut values = (0..8).filter(|&value| known.evaluate(ty, value, limit));
                    assert!(values.all(|value| asked.evaluate(ty, value, constant) == verdict));
                    verdicts += 1;
                }
            }
        }
        assert!(verdicts > 2000);
    }
}
