//! Splits a value that some paths from its late block do not need.
//!
//! A block is *marked* if it uses the value, or if all its successors are marked: from there on every path needs it.
//! Unless the late block is marked, the uses fall into groups, one under each topmost marked block of the dominator
//! tree, and each group gets a copy.

use heddle_plugin::analysis::{Dominators, Loops};
use heddle_plugin::{Block, BlockMap, Function, List};

use super::Reader;

/// How many edges the marking may follow for each use.
const EDGES_PER_USE: usize = 24;

#[derive(Clone, Copy)]
struct Mark {
    /// The attempt that the count belongs to.
    attempt: u32,
    unmarked_successors: u32,
}

pub struct Splitter<'s> {
    dominators: Dominators<'s>,
    loops: Loops<'s>,
    marks: BlockMap<'s, Mark>,
    attempt: u32,
    pending: List<'s, Block>,
}

impl<'s> Splitter<'s> {
    pub fn new(function: &Function<'s>, dominators: Dominators<'s>, loops: Loops<'s>) -> Self {
        let marks = function.block_map(Mark { attempt: 0, unmarked_successors: 0 });
        Self { dominators, loops, marks, attempt: 0, pending: function.list() }
    }

    fn is_marked(&self, block: Block) -> bool {
        self.marks[block].attempt == self.attempt && self.marks[block].unmarked_successors == 0
    }

    /// The groups of readers, each with the block for its copy, if the value is worth splitting.
    pub fn split<'r>(
        &mut self,
        function: &Function<'s>,
        late: Block,
        readers: &'r mut [Reader],
    ) -> Option<&'r [(Block, &'r [Reader])]>
    where
        's: 'r,
    {
        self.mark(function, late, readers)?;
        let (dominators, loops) = (self.dominators, self.loops);
        readers.sort_unstable_by_key(|reader| (dominators.node(reader.block).preorder, reader.at.user));
        let mut groups = function.list();
        let mut rest = &*readers;
        while let Some(first) = rest.first() {
            let ancestors = |block| std::iter::successors(Some(block), move |&block| dominators.parent(block));
            let top = ancestors(first.block).take_while(|&block| self.is_marked(block)).last()?;
            let (group, others) = rest.split_at(rest.partition_point(|reader| dominators.dominates(top, reader.block)));
            let common = dominators.common_dominator(first.block, group[group.len() - 1].block);
            let path = ancestors(common).take_while(|&block| dominators.dominates(top, block));
            let block = path.min_by_key(|&block| loops.depth(block))?;
            // A copy must not run more often than the original did.
            if !loops.contains(loops.innermost(block), late) {
                return None;
            }
            groups.push((block, group));
            rest = others;
        }
        Some(groups.into_bump_slice())
    }

    /// `None` if every path from the late block needs the value, or if it takes too long to tell.
    fn mark(&mut self, function: &Function<'s>, late: Block, readers: &[Reader]) -> Option<()> {
        self.attempt += 1;
        self.pending.clear();
        for reader in readers {
            if !self.is_marked(reader.block) {
                self.marks[reader.block] = Mark { attempt: self.attempt, unmarked_successors: 0 };
                self.pending.push(reader.block);
            }
        }
        let mut budget = EDGES_PER_USE * readers.len();
        while let Some(block) = self.pending.pop().filter(|_| !self.is_marked(late)) {
            budget = budget.checked_sub(function.predecessors(block).len())?;
            for &source in function.predecessors(block) {
                let mark = &mut self.marks[source];
                if mark.attempt != self.attempt {
                    *mark =
                        Mark { attempt: self.attempt, unmarked_successors: function.successors(source).len() as u32 };
                }
                if mark.unmarked_successors == 1 {
                    self.pending.push(source);
                }
                mark.unmarked_successors = mark.unmarked_successors.saturating_sub(1);
            }
        }
        (!self.is_marked(late)).then_some(())
    }
}
