//! The mask of active lanes in each block.
//!
//! In a structurised function a block has the mask of its immediate dominator, with three exceptions. The region behind
//! a divergent guard has only the lanes that pass it. A loop with a divergent latch has a phi, which loses the lanes
//! that leave. The block after such a loop has the lanes that entered it. No block runs with an empty mask.

use heddle_plugin::analysis::Spread;
use heddle_plugin::kernel::Intrinsic;
use heddle_plugin::{Block, BlockMap, Error, Function, List, Opcode, Result, Type, Value, ValueMap};

use super::Facts;
use super::merge::{not, restrict};

/// How far to look for proof that one mask lies within another.
const MAX_DEPTH: u32 = 5;

pub struct Exec<'s> {
    masks: BlockMap<'s, Value>,
    /// For a block's mask, the one that it was narrowed from.
    wider: ValueMap<'s, Value>,
    is_header: BlockMap<'s, bool>,
    /// Each divergent branch, with the mask of the lanes that enter its region or go round its loop.
    branches: List<'s, (Block, Value)>,
}

/// The successor of a divergent branch that only some lanes go on to: a region's first block, or a loop's header.
fn masked_successor(function: &Function<'_>, facts: Facts<'_>, block: Block) -> usize {
    usize::from(facts.post_dominators.parent(block) == Some(function.successors(block)[0]))
}

pub fn check_structure(function: &Function<'_>, facts: Facts<'_>) -> Result {
    let Facts { dominators, post_dominators, uniformity } = facts;
    let is_structured = |block: Block| {
        let (&[first, second], Opcode::Branch) =
            (function.successors(block), function.opcode(function.terminator(block)))
        else {
            return false;
        };
        let (masked, join) =
            if masked_successor(function, facts, block) == 0 { (first, second) } else { (second, first) };
        if dominators.dominates(masked, block) {
            return post_dominators.post_dominates(block, masked)
                && function.predecessors(masked).len() == 2
                && function.predecessors(join).len() == 1;
        }
        let mut targets = dominators.subtree(masked).iter().flat_map(|&inside| function.successors(inside));
        post_dominators.parent(block) == Some(join)
            && function.predecessors(masked).len() == 1
            && targets.all(|&target| target == join || dominators.dominates(masked, target))
    };
    match dominators.preorder().iter().find(|&&block| uniformity.diverges(block) && !is_structured(block)) {
        Some(&block) => Err(Error::at(
            function.terminator(block),
            "this divergent branch is not structured: `unify-exits` and `structurize` must run first",
        )),
        None => Ok(()),
    }
}

impl<'s> Exec<'s> {
    /// Makes every block's mask, but leaves the branches as they are: their conditions may yet be merged.
    pub fn start(function: &mut Function<'s>, facts: Facts<'s>) -> Self {
        let (dominators, none) = (facts.dominators, Value::NONE);
        let mut exec = Self {
            masks: function.block_map(none),
            wider: function.value_map(none),
            is_header: function.block_map(false),
            branches: function.list(),
        };
        let first = function.first_insertion_point(Block::ENTRY);
        exec.masks[Block::ENTRY] = Intrinsic::Launched.call(&mut function.before(first), Type::I1, &[]);
        for &block in dominators.preorder() {
            if let (Value::NONE, Some(dominator)) = (exec.masks[block], dominators.parent(block)) {
                exec.masks[block] = exec.masks[dominator];
            }
            let latch = function.predecessors(block).iter().copied().find(|&from| dominators.dominates(block, from));
            exec.is_header[block] = latch.is_some();
            if let Some(latch) = latch.filter(|&latch| facts.uniformity.diverges(latch)) {
                let (entering, exit) = (exec.masks[block], 1 - masked_successor(function, facts, latch));
                exec.masks[function.successors(latch)[exit]] = entering;
                exec.masks[block] = function.add_phi(block, Type::I1, &[entering; 2]);
                exec.name(function, exec.masks[block], entering);
            }
            if facts.uniformity.diverges(block) {
                exec.narrow(function, facts, block);
            }
        }
        exec
    }

    fn name(&mut self, function: &mut Function<'s>, mask: Value, wider: Value) {
        self.wider[mask] = wider;
        function.set_value_name(mask, "exec");
    }

    /// Makes the mask of the lanes that take a divergent branch's masked successor. Until [`Self::finish`] its first
    /// operand is only a stand-in for the condition.
    fn narrow(&mut self, function: &mut Function<'s>, facts: Facts<'s>, block: Block) {
        let (edge, active) = (masked_successor(function, facts, block), self.masks[block]);
        let target = function.successors(block)[edge];
        let unknown = function.poison(Type::I1);
        let taking = function.at_end(block).binary(Opcode::And, unknown, active);
        self.name(function, taking, active);
        self.branches.push((block, taking));
        if facts.dominators.dominates(target, block) {
            function.set_operand(self.masks[target], function.predecessor_index(block, edge), taking);
        } else {
            self.masks[target] = taking;
        }
    }

    pub fn of(&self, block: Block) -> Value {
        self.masks[block]
    }

    /// Whether a phi may hold what an earlier trip of a loop computed, under that trip's masks.
    pub fn is_carried(&self, function: &Function<'_>, phi: Value) -> bool {
        function.block_of(phi).is_some_and(|block| self.is_header[block])
    }

    /// Whether `mask` is sure to be false wherever `active` is.
    pub fn is_within(&self, function: &Function<'_>, mask: Value, active: Value) -> bool {
        self.is_within_at(function, mask, active, MAX_DEPTH)
    }

    fn is_within_at(&self, function: &Function<'_>, mask: Value, active: Value, depth: u32) -> bool {
        let mut wider = std::iter::successors(Some(mask), |&mask| self.wider[mask].some());
        if function.const_bits(mask) == Some(0) || wider.any(|wider| wider == active) {
            return true;
        }
        let holds = |&operand: &Value| depth != 0 && self.is_within_at(function, operand, active, depth - 1);
        match function.opcode(mask) {
            Opcode::And => function.operands(mask).iter().any(holds),
            Opcode::Or | Opcode::Freeze => function.operands(mask).iter().all(holds),
            Opcode::Phi => !self.is_carried(function, mask) && function.operands(mask).iter().all(holds),
            _ => false,
        }
    }

    /// Makes the branches those of the wave, and says where the mask changes.
    pub fn finish(&mut self, function: &mut Function<'s>, facts: Facts<'s>) {
        for &block in facts.dominators.preorder() {
            if facts.dominators.parent(block).is_none_or(|dominator| self.masks[dominator] != self.masks[block]) {
                let start = function.first_insertion_point(block);
                let mut builder = if block == Block::ENTRY { function.after(start) } else { function.before(start) };
                Intrinsic::Activate.call(&mut builder, Type::VOID, &[self.masks[block]]);
            }
            let mut walk = function.walk(block);
            while let Some(promise) = walk.next(function) {
                if Intrinsic::of(function, promise) == Some(Intrinsic::Uniform) {
                    self.keep_promise(function, facts, block, promise);
                }
            }
        }
        let mut redundant = function.list();
        for &(block, taking) in &self.branches {
            let (branch, edge) = (function.terminator(block), masked_successor(function, facts, block));
            let (condition, mut builder) = (function.operand(branch, 0), function.at_end(block));
            let condition = if edge == 0 { condition } else { not(&mut builder, condition) };
            let (for_all, per_lane) = split_conjunction(&builder, facts, condition);
            let per_lane = builder.unary(Opcode::Freeze, per_lane);
            // The merges at the end of the block come first: one of them may be the condition.
            builder.move_before(taking, branch);
            builder.set_operand(taking, 0, per_lane);
            let any = Intrinsic::Any.call(&mut builder, Type::I1, &[taking]);
            let any = for_all.map_or(any, |for_all| restrict(&mut builder, for_all, any));
            let [masked, join] = [edge, 1 - edge].map(|edge| function.successors(block)[edge]);
            function.set_branch(block, any, masked, join);
            redundant.extend(self.is_within(function, per_lane, self.masks[block]).then_some(taking));
        }
        redundant.iter().for_each(|&taking| function.replace(taking, function.operand(taking, 0)));
    }

    /// Replaces a promise that a condition is uniform. Where the analysis cannot see why, an active lane is asked.
    fn keep_promise(&self, function: &mut Function<'s>, facts: Facts<'s>, block: Block, promise: Value) {
        let mut condition = function.operand(promise, 1);
        if !is_uniform(function, facts, condition) {
            let mut builder = function.before(promise);
            let active = restrict(&mut builder, condition, self.masks[block]);
            condition = Intrinsic::Any.call(&mut builder, Type::I1, &[active]);
        }
        function.replace(promise, condition);
    }
}

/// Uses after a loop have been given merged values by now, which count as varying.
fn is_uniform(function: &Function<'_>, facts: Facts<'_>, value: Value) -> bool {
    function.is_constant(value) || facts.uniformity.spread(value) == Spread::UNIFORM
}

/// Parts a condition into one that holds for the whole wave, if there is any, and one for each lane.
fn split_conjunction(function: &Function<'_>, facts: Facts<'_>, condition: Value) -> (Option<Value>, Value) {
    let parts = match (function.opcode(condition), function.operands(condition)) {
        (Opcode::And, &[first, second]) => [first, second],
        (Opcode::Select, &[first, second, otherwise]) if function.const_bits(otherwise) == Some(0) => [first, second],
        _ => return (None, condition),
    };
    match parts.iter().position(|&part| is_uniform(function, facts, part)) {
        Some(uniform) => (Some(parts[uniform]), parts[1 - uniform]),
        None => (None, condition),
    }
}
