//! The loop finder: which values are read after a loop that lanes leave on different trips.
//!
//! The search follows the chain of post-dominators from a definition's block. Level 0 is that block. Level `k` adds
//! all that can be reached up to the `k`th post-dominator, without passing through it. A reader's level is that of the
//! nearest block that post-dominates both it and the definition. If a divergent latch has led back round to the
//! definition by that level, the wave may run the definition again between a lane's running it and reading it.

use heddle_plugin::{Block, BlockMap, Function, List, Use, Value};

use super::Facts;

/// The search from one block, which goes only as deep as it is asked to.
pub struct LoopFinder<'s> {
    facts: Facts<'s>,
    home: Block,
    /// The blocks found so far, by level, and the block from whose search each was last found.
    blocks: List<'s, Block>,
    found_from: BlockMap<'s, Block>,
    /// For each level, its post-dominator and how many blocks it and those below it have.
    levels: List<'s, (Block, usize)>,
    /// The first level at which a divergent loop leads back.
    loop_level: Option<usize>,
}

/// A value that is seen outside a loop.
pub struct Found<'s> {
    pub value: Value,
    pub home: Block,
    facts: Facts<'s>,
    /// The post-dominator of the last level that is still inside the loop: its latch.
    latch: Block,
    /// The blocks up to the level of its farthest reader.
    blocks: &'s [Block],
}

impl<'s> LoopFinder<'s> {
    pub fn new(function: &Function<'s>, facts: Facts<'s>) -> Self {
        let (blocks, levels, found_from) = (function.list(), function.list(), function.block_map(Block::NONE));
        Self { facts, home: Block::NONE, blocks, found_from, levels, loop_level: None }
    }

    /// Values must come block by block.
    pub fn find(&mut self, function: &Function<'s>, value: Value) -> Option<Found<'s>> {
        let (home, post_dominators) = (function.block_of(value)?, self.facts.post_dominators);
        let mut readers = function.uses(value).map(|at| function.block_of_use(at));
        let bound = readers.try_fold(home, |bound, reader| post_dominators.common_post_dominator(bound, reader))?;
        if bound == home {
            return None;
        }
        if self.home != home {
            (self.home, self.found_from[home], self.loop_level) = (home, home, None);
            (self.blocks, self.levels) = (function.collect([home]), function.collect([(home, 1)]));
        }
        while self.levels.last().is_some_and(|&(last, _)| !post_dominators.post_dominates(last, bound)) {
            self.add_level(function);
        }
        let level = self.levels.iter().position(|&(last, _)| last == bound)?;
        let latch = self.levels[self.loop_level.filter(|&first| first <= level)? - 1].0;
        let blocks = function.scratch().alloc_slice_copy(&self.blocks[..self.levels[level].1]);
        Some(Found { value, home, facts: self.facts, latch, blocks })
    }

    fn add_level(&mut self, function: &Function<'s>) {
        let (Facts { dominators, post_dominators, uniformity }, home) = (self.facts, self.home);
        let (passed, _) = self.levels[self.levels.len() - 1];
        let last = post_dominators.parent(passed).expect("the bound is further on");
        let mut pending = function.collect([passed]);
        while let Some(block) = pending.pop() {
            for &next in function.successors(block) {
                // A loop that all lanes leave together overwrites nothing that any of them needs. The latch of a loop round
                // the definition post-dominates it, and so is where a level starts.
                if uniformity.diverges(block)
                    && dominators.dominates(next, home)
                    && block == passed
                    && dominators.dominates(next, block)
                {
                    self.loop_level.get_or_insert(self.levels.len());
                }
                if std::mem::replace(&mut self.found_from[next], home) != home {
                    self.blocks.push(next);
                    pending.extend((next != last).then_some(next));
                }
            }
        }
        self.levels.push((last, self.blocks.len()));
    }
}

impl<'s> Found<'s> {
    /// Whether a use of the value lies past the loop.
    pub fn is_outside(&self, function: &Function<'_>, at: Use) -> bool {
        !self.facts.post_dominators.post_dominates(self.latch, function.block_of_use(at))
    }

    /// The blocks at whose end a variable for the value holds nothing, so that it is not carried round outer loops.
    pub fn seeds(
        &self,
        function: &Function<'s>,
        facts: Facts<'s>,
        more: impl IntoIterator<Item = Block>,
    ) -> List<'s, Block> {
        let members = function.collect(self.blocks.iter().copied().chain(more));
        let top = members.iter().fold(self.home, |top, &block| facts.dominators.common_dominator(top, block));
        if members.contains(&top) {
            function.collect(function.predecessors(top).iter().copied().filter(|from| !members.contains(from)))
        } else {
            function.collect([top])
        }
    }
}
