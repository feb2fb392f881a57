//! Which values are still needed where.

use bytemuck::{Pod, Zeroable};

use crate::{Block, Component, Function, Opcode, Value};

/// Where a block's two sets stand in [`Liveness::VALUES`]: live-in first, then live-out.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct LiveSets {
    /// Where the live-in set starts.
    pub start: u32,
    /// Where the live-out set starts.
    pub middle: u32,
    /// Where the live-out set ends.
    pub end: u32,
}

/// The live ranges of arguments and instructions. Constants, and values in unreachable blocks, are never live.
///
/// Phis belong to the edges: a phi's operand is live out of its own predecessor, and a block's live-in set describes
/// the point just after its phis. The queries that take the function need it unchanged since the analysis.
#[derive(Clone, Copy)]
pub struct Liveness<'s> {
    sets: &'s [LiveSets],
    values: &'s [Value],
    positions: &'s [u32],
}

impl<'s> Liveness<'s> {
    /// The analysis to require.
    pub const NAME: &'static str = "liveness";
    /// Each block's live sets.
    pub const SETS: Component<LiveSets> = Component::per_block("liveness");
    /// The members of all sets, each set in increasing order.
    pub const VALUES: Component<Value> = Component::list("liveness.values");
    /// Where each value is defined, counting from 1 through the dominator tree's preorder; 0 for what is never live.
    /// The arguments share one position, as do the phis of a block.
    pub const POSITIONS: Component<u32> = Component::per_value("liveness.positions");

    /// The function's liveness.
    pub fn of(function: &Function<'s>) -> Self {
        Self {
            sets: function.snapshot(&Self::SETS),
            values: function.snapshot(&Self::VALUES),
            positions: function.snapshot(&Self::POSITIONS),
        }
    }

    /// The values live just after the block's phis, in increasing order.
    pub fn live_in(&self, block: Block) -> &'s [Value] {
        self.sets.get(block.index()).map_or(&[], |sets| &self.values[sets.start as usize..sets.middle as usize])
    }

    /// The values live just after the block's terminator, in increasing order.
    pub fn live_out(&self, block: Block) -> &'s [Value] {
        self.sets.get(block.index()).map_or(&[], |sets| &self.values[sets.middle as usize..sets.end as usize])
    }

    /// Whether a value is in [`Self::live_in`].
    pub fn is_live_in(&self, value: Value, block: Block) -> bool {
        self.live_in(block).binary_search(&value).is_ok()
    }

    /// Whether a value is in [`Self::live_out`].
    pub fn is_live_out(&self, value: Value, block: Block) -> bool {
        self.live_out(block).binary_search(&value).is_ok()
    }

    fn position(&self, value: Value) -> u32 {
        self.positions.get(value.index()).copied().unwrap_or(0)
    }

    /// Whether a value is live just after `point` is defined: for a phi or an argument, after all of its kind.
    pub fn is_live_at(&self, function: &Function<'_>, value: Value, point: Value) -> bool {
        let (defined, now) = (self.position(value), self.position(point));
        if defined == 0 || defined > now {
            return false;
        }
        let block = function.block_of(point).unwrap_or(Block::ENTRY);
        let reads_later = |user| function.block_of(user) == Some(block) && self.position(user) > now;
        self.is_live_out(value, block)
            || function.users(value).any(|user| function.opcode(user) != Opcode::Phi && reads_later(user))
    }

    /// Whether two values cannot share a register: one is live where the other is defined.
    pub fn interfere(&self, function: &Function<'_>, first: Value, second: Value) -> bool {
        first != second && (self.is_live_at(function, first, second) || self.is_live_at(function, second, first))
    }

    /// The values that are [live at](Self::is_live_at) a point, in increasing order.
    pub fn live_at(&self, function: &Function<'_>, point: Value) -> Vec<Value> {
        let (block, now) = (function.block_of(point).unwrap_or(Block::ENTRY), self.position(point));
        let later = function.instructions_reversed(block).take_while(|&later| self.position(later) > now);
        let needed = self.live_out(block).iter().chain(later.flat_map(|later| function.operands(later)));
        let mut live: Vec<Value> = needed.copied().filter(|&value| (1..=now).contains(&self.position(value))).collect();
        live.sort_unstable();
        live.dedup();
        live
    }
}
