//! The function under edit, with the worklists that its edits feed.
//!
//! Every rewrite edits through the [`Editor`], which queues whatever was swept before and may now be simpler.
//!
//! No analysis is kept up to date. A block's *rank*, its place in reverse postorder, stands in for them:
//!
//! - An edge to a rank that is no higher is a *back edge*, and its target is a *header*. Edits make no new headers.
//! - Every block but the entry has a forward edge into it, so whatever dominates a block has no higher rank.
//! - A header that loses its last forward edge may be unreachable, and there a rewrite could make an instruction its
//!   own operand. It is left alone until the blocks are ranked again.

mod blocks;
mod promises;
mod values;

use std::collections::VecDeque;

use heddle_plugin::{Attributes, Block, BlockMap, Function, List, SideTable, TargetInfo, Value, ValueMap};

pub use blocks::copy_incoming;

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// The sweep has yet to come here.
    Ahead,
    Settled,
    Queued,
}

#[derive(Clone, Copy)]
struct BlockInfo {
    rank: u32,
    is_header: bool,
    state: State,
}

pub struct Editor<'f, 's> {
    /// For the edits that make nothing simpler, or whose caller queues what they do.
    pub function: &'f mut Function<'s>,
    /// New instructions go before this one.
    pub cursor: Value,
    /// The instruction that the sweep visits next. Removing it moves this on.
    pub upcoming: Value,
    /// What the late run has put off until [the end](super::finish).
    pub deferred: List<'s, Value>,
    /// Whether the sweep has left an `Assume` standing.
    pub has_assumptions: bool,
    is_late: bool,
    target: &'s TargetInfo,
    /// Whether some header has lost its last forward edge.
    has_stranded_loop: bool,

    states: ValueMap<'s, State>,
    /// The bits of each integer that are sure to be clear, and sure to be set.
    bits: ValueMap<'s, [u64; 2]>,
    info: BlockMap<'s, BlockInfo>,

    queued_values: List<'s, Value>,
    queued_blocks: VecDeque<Block>,
    lost_use: List<'s, Value>,
    lost_predecessor: List<'s, Block>,
}

/// Reading needs no bookkeeping, so it goes straight to the function.
impl<'s> std::ops::Deref for Editor<'_, 's> {
    type Target = Function<'s>;

    #[inline]
    fn deref(&self) -> &Function<'s> {
        self.function
    }
}

impl<'f, 's> Editor<'f, 's> {
    pub fn new(function: &'f mut Function<'s>, is_late: bool) -> Self {
        // Room for the values that rules make, which saves copying the tables.
        let values = function.value_limit() + function.instruction_count() / 2 + 16;
        Self {
            cursor: Value::NONE,
            upcoming: Value::NONE,
            deferred: function.list(),
            has_assumptions: false,
            is_late,
            target: function.target(),
            has_stranded_loop: false,
            states: SideTable::new(function.scratch(), values, State::Ahead),
            bits: SideTable::new(function.scratch(), values, [0; 2]),
            info: function.block_map(BlockInfo { rank: 0, is_header: false, state: State::Ahead }),
            queued_values: function.list(),
            queued_blocks: VecDeque::new(),
            lost_use: function.list(),
            lost_predecessor: function.list(),
            function,
        }
    }

    /// Whether [`Self::next_value`] has anything to do.
    #[inline(always)]
    pub fn has_pending_values(&self) -> bool {
        self.lost_predecessor.len() | self.lost_use.len() | self.queued_values.len() != 0
    }

    /// Removes what the edits so far have left unreachable or unused, and gives an instruction to visit again.
    #[inline]
    pub fn next_value(&mut self) -> Option<Value> {
        loop {
            if let Some(block) = self.lost_predecessor.pop() {
                self.check_reachable(block);
            } else if let Some(value) = self.lost_use.pop() {
                self.check_needed(value);
            } else {
                return self.queued_values.pop().inspect(|&value| self.settle(value));
            }
        }
    }

    /// A block to visit again. It may have been removed.
    pub fn next_block(&mut self) -> Option<Block> {
        self.queued_blocks.pop_front().inspect(|&block| self.settle_block(block))
    }

    /// From now on, an edit that concerns the value queues it.
    #[inline]
    pub fn settle(&mut self, value: Value) {
        self.states[value] = State::Settled;
    }

    #[inline]
    pub fn settle_block(&mut self, block: Block) {
        self.info[block].state = State::Settled;
    }

    pub fn has_attribute(&self, attribute: Attributes) -> bool {
        self.signature().attributes().contains(attribute)
    }

    /// Counts a rewrite for `--stats`, and says that one was made.
    pub fn did(&mut self, rewrite: &str) -> bool {
        self.function.count(rewrite, 1);
        true
    }
}
